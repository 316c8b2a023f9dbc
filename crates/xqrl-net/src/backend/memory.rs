//! How much memory work will need, and how much is in use.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

use super::device::Device;
use super::dispatch::{Backend, INFERENCE_BATCH};
#[cfg(feature = "tch")]
use super::torch::cuda;
use crate::model::config::NetConfig;

const GIGABYTE: f64 = 1e9;

/// Work to be checked against the memory before anything is allocated.
#[derive(Clone, Copy, Debug)]
pub struct MemoryNeed<'a> {
    /// The net's shape.
    pub config: &'a NetConfig,
    /// Positions in one backward pass.
    pub training_batch: usize,
    /// Further nets of this shape that are kept for inference.
    pub other_nets: usize,
    /// Main memory for everything but the nets.
    pub data_bytes: f64,
}

/// The work cannot fit.
#[derive(Debug, thiserror::Error)]
#[error(
    "this needs about {:.1} GB of {place} memory ({:.1} for the nets, {:.1} for a backward pass, \
     {:.1} for positions), and {:.1} GB is free",
    parts.iter().sum::<f64>() / GIGABYTE, parts[0] / GIGABYTE, parts[1] / GIGABYTE, parts[2] / GIGABYTE,
    free / GIGABYTE
)]
pub struct MemoryError {
    place: &'static str,
    parts: [f64; 3],
    free: f64,
}

/// Memory in use, in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryUse {
    /// The process's resident set.
    pub resident: u64,
    /// Its largest so far, where the system tells.
    pub peak_resident: Option<u64>,
    /// On a CUDA card: in tensors now, at the peak, and held by the allocator.
    pub cuda: Option<[u64; 3]>,
}

impl Device {
    /// Refuses work that clearly cannot fit. Sizes are floats, so that absurd ones cannot overflow.
    pub fn check_memory(&self, need: MemoryNeed<'_>) -> Result<(), MemoryError> {
        let (nets, pass) = self.estimate(need);
        let fits = |place, parts: [f64; 3], free: u64| {
            let free = free as f64;
            let needed: f64 = parts.iter().sum();
            if needed <= free { Ok(()) } else { Err(MemoryError { place, parts, free }) }
        };
        if let Some(card) = self.card_in_use() {
            fits("GPU", [nets, pass, 0.0], card.free_bytes().unwrap_or(u64::MAX))?;
        }
        let pass = if self.is_cuda() { 0.0 } else { pass };
        fits("main", [nets, pass, need.data_bytes], free_main_memory() / self.processes as u64)
    }

    /// What the process uses now.
    pub fn memory_use(&self) -> MemoryUse {
        let resident = own_process(&mut System::new()).map(Process::memory);
        let cuda = cfg_select! {
            feature = "tch" => self.cuda_index().and_then(cuda::allocator_bytes),
            _ => None,
        };
        MemoryUse { resident: resident.unwrap_or(0), peak_resident: peak_resident(), cuda }
    }

    /// Starts CUDA's peak afresh, so that it leaves out what cuDNN borrowed to tune itself.
    pub fn reset_peak_memory(&self) {
        #[cfg(feature = "tch")]
        if let Some(index) = self.cuda_index() {
            cuda::reset_peak(index);
        }
    }

    /// Bytes for the nets and for one pass.
    fn estimate(&self, need: MemoryNeed<'_>) -> (f64, f64) {
        /// Weights, gradients, Adam's two moments, its temporaries and the copies being saved.
        const TRAINING_COPIES: f64 = 12.0;
        /// The weights in two orders, and their Winograd form, which has 35 numbers for every 9.
        const INFERENCE_COPIES: f64 = 6.0;
        let filters = need.config.filters as f64;
        let squares = need.config.squares() as f64;
        let layers = 1.0 + 2.0 * need.config.blocks as f64;
        let copies = TRAINING_COPIES + INFERENCE_COPIES * (1.0 + need.other_nets as f64);
        let nets = 4.0 * 9.0 * filters * filters * layers * copies;

        let kept_per_layer = if matches!(self.backend(), Backend::Reference) { 3.0 } else { 1.0 };
        let boards = (layers * kept_per_layer + 4.0) * need.training_batch as f64;
        let boards = boards.max(4.0 * INFERENCE_BATCH as f64);
        let bytes_per_number = if self.is_bf16() { 2.0 } else { 4.0 };
        // All but our own kernels spell out which row of a table each square and slot picks.
        let rows = need.config.table_rows();
        let picks = squares * rows.square as f64 + (need.config.slots * rows.slot) as f64;
        let picks = if matches!(self.backend(), Backend::Cpu) { 0.0 } else { 4.0 * picks };
        let tower = boards * squares * filters.max(32.0) * bytes_per_number;
        (nets, tower + picks * need.training_batch.max(INFERENCE_BATCH) as f64)
    }
}

/// Whether a panic is LibTorch's report of a full card.
pub fn is_out_of_memory(cause: &(dyn Any + Send)) -> bool {
    let signs = ["CUDA out of memory", "_STATUS_ALLOC_FAILED"];
    cause.downcast_ref::<String>().is_some_and(|text| signs.iter().any(|sign| text.contains(sign)))
}

/// The result of `work`, or `None` if a card ran out of memory in it.
pub fn unless_out_of_memory<T>(work: impl FnOnce() -> T) -> Option<T> {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => Some(result),
        Err(cause) if is_out_of_memory(&*cause) => None,
        Err(cause) => panic::resume_unwind(cause),
    }
}

fn own_process(system: &mut System) -> Option<&Process> {
    let pid = sysinfo::get_current_pid().ok()?;
    let memory_only = ProcessRefreshKind::nothing().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory_only);
    system.process(pid)
}

fn peak_resident() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}

pub(crate) fn free_main_memory() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    // A container's or a job's file cache can be reclaimed, so only resident memory counts as used.
    let limits =
        [system.cgroup_limits(), own_process(&mut system).and_then(Process::cgroup_limits)];
    let left =
        limits.into_iter().flatten().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let known = left.chain([system.available_memory()]);
    known.filter(|&bytes| bytes > 0).min().unwrap_or(u64::MAX)
}
