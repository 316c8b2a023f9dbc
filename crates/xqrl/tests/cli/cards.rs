//! A machine whose card cannot be used.

use std::process::Command;

use crate::harness::{Sandbox, finish};

/// A driver for CUDA 12.4 that names one card, and can run nothing on it.
const DRIVER: &str = r#"
    #include <string.h>
    int cuInit(unsigned flags) { return 0; }
    int cuDriverGetVersion(int *version) { *version = 12040; return 0; }
    int cuDeviceGet(int *card, int index) { *card = 7; return index == 0 ? 0 : 101; }
    int cuDeviceGetName(char *name, int size, int card) { strncpy(name, "NVIDIA A100", size); return card != 7; }
    int cuDeviceGetAttribute(int *value, int attribute, int card) { *value = 8; return attribute != 75; }
"#;

#[test]
fn a_build_for_cuda_stops_at_an_unusable_card_and_any_other_announces_it() {
    let sandbox = Sandbox::new();
    sandbox.write("driver.c", DRIVER);
    let mut compile = Command::new("cc");
    compile.args(["-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1"]);
    assert!(compile.current_dir(sandbox.path("")).status().unwrap().success());
    let run = |arguments| {
        finish(sandbox.command(arguments).env("LD_LIBRARY_PATH", sandbox.path("")), b"")
    };
    assert!(run("doctor").stdout.contains("nvidia_cards: NVIDIA A100\n"));

    let has_cuda = option_env!("LIBTORCH")
        .filter(|_| cfg!(feature = "tch"))
        .is_some_and(|root| std::path::Path::new(root).join("lib/libtorch_cuda.so").exists());
    let by_default = run("train ppo --updates 0 --preset cpu");
    match has_cuda {
        true => by_default.assert_ended(2, "and the driver for CUDA 12.4"),
        false => by_default.assert_ended(0, "has an NVIDIA A100"),
    }
    assert!(by_default.stderr.contains("scripts/build-torch cuda"));
    let on_cpu = run("train ppo --updates 0 --device cpu");
    assert!(on_cpu.status == 0 && !on_cpu.stderr.contains("A100"), "{}", on_cpu.stderr);
}
