//! Records the commit and the features for `--version`, and where LibTorch is, so that the binary
//! starts without environment variables.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-env-changed=LIBTORCH");
    if let (Some(_), Some(root)) = (env::var_os("CARGO_FEATURE_TCH"), env::var_os("LIBTORCH")) {
        // NVRTC opens its builtins by name, and a wheel has them beside `torch`. Only the old kind
        // of run path also serves what libraries open.
        println!("cargo::rustc-link-arg=-Wl,--disable-new-dtags");
        for folder in ["lib", "../nvidia/cu13/lib", "../nvidia/cuda_nvrtc/lib"] {
            println!(
                "cargo::rustc-link-arg=-Wl,-rpath,{}",
                Path::new(&root).join(folder).display()
            );
        }
    }
    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        // Windows gives the main thread 1 or 2 MB of stack, where other systems give 8.
        let is_msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|name| name == "msvc");
        let flag = if is_msvc { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={flag}{}", 8 << 20);
    }
    let features = env::var("CARGO_CFG_FEATURE").ok().filter(|features| !features.is_empty());
    println!("cargo::rustc-env=XQRL_FEATURES={}", features.as_deref().unwrap_or("none"));

    // The log of HEAD grows with every commit and checkout.
    if let Some(log) =
        git(&["rev-parse", "--git-path", "logs/HEAD"]).filter(|log| Path::new(log).exists())
    {
        println!("cargo::rerun-if-changed={log}");
    }
    let commit = git(&["rev-parse", "--short=10", "HEAD"]);
    println!("cargo::rustc-env=XQRL_COMMIT={}", commit.as_deref().unwrap_or("unknown"));
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
