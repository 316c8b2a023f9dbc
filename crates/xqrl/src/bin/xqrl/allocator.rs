//! Tuning the system's allocator for training.

/// Keeps freed memory for the next optimiser step.
///
/// glibc gives a large block straight back to the system, so each step would pay a page fault for
/// every 4 KB of each of its copies of the weights: a third of a large net's step on a CPU.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "no safe crate offers mallopt")]
    // SAFETY: `mallopt` takes no pointers, and holds the allocator's lock while it sets a limit.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 1 << 30);
    }
}
