//! Ctrl+C, SIGTERM, SIGHUP, the SIGUSR1 by which a scheduler warns of the end, and SIGXFSZ.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use signal_hook::consts;
use xqrl_run::Stop;

use crate::failure::{Failure, INTERRUPTED};

/// How long a run has to stop by itself. One pass of a large net on a CPU can take minutes, and
/// is not worth waiting for: the last checkpoint is whole without it.
const GRACE: Duration = Duration::from_secs(3);

/// Ranks stop together, and one that left by itself would take the job down.
const GRACE_AMONG_RANKS: Duration = Duration::from_secs(100);

const SIGNALS: &[i32] = &[
    consts::SIGINT,
    consts::SIGTERM,
    #[cfg(unix)]
    consts::SIGUSR1,
];

/// Makes a write past `ulimit -f` fail as any other, instead of ending the program. Unlike
/// `SIG_IGN`, a handler is not inherited by outside engines.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    drop(signal_hook::flag::register(consts::SIGXFSZ, Arc::default()));
}

/// A [`Stop`] that any such signal requests.
pub fn stop_on_signal() -> Result<Stop, Failure> {
    watch(if xqrl_train::ranks::launched() > 1 { GRACE_AMONG_RANKS } else { GRACE })
}

/// For a command with nothing to save: any such signal ends it, and any outside engine, at once.
pub fn exit_on_signal() -> Result<(), Failure> {
    watch(Duration::ZERO).map(drop)
}

fn watch(grace: Duration) -> Result<Stop, Failure> {
    let stop = Stop::default();
    let received = Arc::new(AtomicBool::new(false));
    for signal in SIGNALS.iter().copied().chain(hangup()) {
        signal_hook::flag::register(signal, Arc::clone(&received)).map_err(Failure::failed)?;
    }
    let run = stop.clone();
    xqrl_run::logging::spawn(move || {
        wait_until(|| received.load(Ordering::SeqCst));
        run.request();
        thread::sleep(grace);
        wait_until(|| !run.is_saving());
        tracing::info!("interrupted; what was saved is whole");
        xqrl_arena::kill_engines();
        // `process::exit` would run LibTorch's destructors under the threads that still use it.
        signal_hook::low_level::exit(INTERRUPTED.into());
    });
    Ok(stop)
}

/// SIGHUP, unless `nohup` has had it ignored, which a handler would undo.
#[cfg(unix)]
#[expect(unsafe_code, reason = "no safe crate reads a signal's disposition")]
fn hangup() -> Option<i32> {
    // SAFETY: zeros are a valid `sigaction`, and with no new one the call only fills in the old.
    let current = unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(consts::SIGHUP, std::ptr::null(), &raw mut current);
        current
    };
    (current.sa_sigaction != libc::SIG_IGN).then_some(consts::SIGHUP)
}

#[cfg(not(unix))]
fn hangup() -> Option<i32> {
    None
}

fn wait_until(is_ready: impl Fn() -> bool) {
    while !is_ready() {
        thread::sleep(Duration::from_millis(50));
    }
}
