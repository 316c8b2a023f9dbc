//! Compiles the LibTorch shim, and records where LibTorch is.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "tch")]
    libtorch();
}

#[cfg(feature = "tch")]
fn libtorch() {
    const SHIM: &str = "src/backend/torch/cuda.cpp";
    println!("cargo::rerun-if-changed={SHIM}");
    println!("cargo::rerun-if-env-changed=LIBTORCH");
    let Some(root) = std::env::var_os("LIBTORCH").map(std::path::PathBuf::from) else {
        println!("cargo::error=feature `tch` needs LIBTORCH; scripts/build-torch sets it up");
        return;
    };
    let mut shim = cc::Build::new();
    shim.cpp(true).std("c++17").warnings(false).include(root.join("include"));
    shim.file(SHIM).compile("xqrl_cuda");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", root.join("lib").display());
}
