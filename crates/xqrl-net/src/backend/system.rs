//! What a machine has to compute with.

use std::thread;

use sysinfo::{CpuRefreshKind, RefreshKind, System};

use super::device::{DeviceChoice, cuda_devices};
use super::{cpu, memory, nvidia};

/// What this build finds on this machine.
#[derive(Clone, Debug)]
pub struct SystemInfo {
    /// The values of `--device` that work.
    pub devices: Vec<String>,
    /// The cards that the driver shows, whether or not they can be used.
    pub cards: Vec<String>,
    /// Whether LibTorch is built in.
    pub has_libtorch: bool,
    /// The vector instructions that our kernels use.
    pub instruction_set: &'static str,
    /// The cores that this process may use.
    pub threads: usize,
    /// The machine's.
    pub cores: usize,
    /// Free main memory.
    pub free_bytes: u64,
}

impl SystemInfo {
    /// Asks the operating system and the driver.
    pub fn read() -> SystemInfo {
        let has_libtorch = cfg!(feature = "tch");
        let devices =
            [DeviceChoice::Cpu].into_iter().chain(has_libtorch.then_some(DeviceChoice::TchCpu));
        let devices = devices.chain((0..cuda_devices()).map(DeviceChoice::Cuda));
        let system =
            System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        let threads = thread::available_parallelism().map_or(1, usize::from);
        let devices = devices.map(|device| device.to_string()).collect();
        let cards = (0..).map_while(nvidia::card).map(|card| card.name).collect();
        let instruction_set = cpu::simd::instruction_set();
        let cores = system.cpus().len().max(threads);
        let free_bytes = memory::free_main_memory();
        SystemInfo { devices, cards, has_libtorch, instruction_set, threads, cores, free_bytes }
    }

    /// Names the cores that this process may use. Processes that share them get the same name.
    pub fn name_of_cores() -> String {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let cores = status.lines().find(|line| line.starts_with("Cpus_allowed:"));
        format!("{} {}\n", System::host_name().unwrap_or_default(), cores.unwrap_or_default())
    }
}
