//! Keeping other processes from a file, also on a cluster's file system that has no locks.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::{Duration, SystemTime};

use same_file::Handle;

use crate::lock::absent_is_none;

/// How often a lease's owner touches it.
const HEARTBEAT: Duration = Duration::from_millis(500);
/// A lease that misses this many heartbeats has lost its owner.
const MOST_MISSED: u32 = 30;
const LOOKS_PER_BEAT: u32 = 5;

/// What to do about another process that has the lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfLocked {
    /// Wait for it to be done.
    Wait,
    /// Fail with [`ErrorKind::WouldBlock`].
    Refuse,
}

/// A lock, which lasts while both this and its file are kept.
#[derive(Debug)]
pub struct FileLock(Option<Lease>);

/// A hidden file beside the locked one, which only one process can make. No clocks are compared:
/// it is alive as long as its time keeps changing.
#[derive(Debug)]
struct Lease {
    path: PathBuf,
    file: Handle,
    /// The heartbeat stops with this.
    _alive: Sender<()>,
}

impl FileLock {
    /// Takes the system's lock on `file`, which is at `path`, or where there is none a lease.
    pub fn take(file: &File, path: &Path, if_locked: IfLocked) -> io::Result<FileLock> {
        let taken = match if_locked {
            IfLocked::Wait => file.lock().map_err(TryLockError::Error),
            IfLocked::Refuse => file.try_lock(),
        };
        match taken {
            Ok(()) => Ok(FileLock(None)),
            Err(TryLockError::WouldBlock) => Err(locked()),
            Err(TryLockError::Error(error)) if error.kind() == ErrorKind::Interrupted => Err(error),
            Err(TryLockError::Error(_)) => FileLock::lease(path, if_locked),
        }
    }

    /// Takes a lease, whatever the system offers.
    pub fn lease(path: &Path, if_locked: IfLocked) -> io::Result<FileLock> {
        Lease::take(path, if_locked, HEARTBEAT).map(Some).map(FileLock)
    }

    /// False if this process stood still for so long that another has taken over its lease.
    pub fn is_held(&self) -> bool {
        self.0.as_ref().is_none_or(Lease::is_held)
    }

    /// Fails unless it [is held](FileLock::is_held).
    pub fn check(&self) -> io::Result<()> {
        self.is_held().then_some(()).ok_or_else(locked)
    }
}

impl Lease {
    fn take(locked_file: &Path, if_locked: IfLocked, heartbeat: Duration) -> io::Result<Lease> {
        let name = [".".as_ref(), locked_file.file_name().unwrap_or_default(), ".lease".as_ref()];
        let path = locked_file.with_file_name(OsString::from_iter(name));
        let mut is_contested = false;
        loop {
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                made => {
                    let lease = Lease::keep_alive(path.clone(), made?, heartbeat)?;
                    // Another that watched the same dead lease may remove this one in its place.
                    thread::sleep(heartbeat * u32::from(is_contested));
                    if lease.is_held() {
                        return Ok(lease);
                    }
                }
            }
            is_contested = true;
            if has_owner(&path, heartbeat)? && if_locked == IfLocked::Refuse {
                return Err(locked());
            }
        }
    }

    fn keep_alive(path: PathBuf, file: File, heartbeat: Duration) -> io::Result<Lease> {
        let (_alive, is_alive) = channel();
        let touched = file.try_clone()?;
        thread::spawn(move || {
            while is_alive.recv_timeout(heartbeat) == Err(RecvTimeoutError::Timeout) {
                drop(touched.set_modified(SystemTime::now()));
            }
        });
        Ok(Lease { path, file: Handle::from_file(file)?, _alive })
    }

    fn is_held(&self) -> bool {
        Handle::from_path(&self.path).is_ok_and(|there| there == self.file)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.is_held() {
            drop(fs::remove_file(&self.path));
        }
    }
}

/// Watches a lease until it is touched or goes, and removes it if neither happens.
fn has_owner(lease: &Path, heartbeat: Duration) -> io::Result<bool> {
    // Opening it makes NFS look again.
    let touched = || absent_is_none(File::open(lease).and_then(|file| file.metadata()?.modified()));
    let before = touched()?;
    for look in 1..=LOOKS_PER_BEAT * MOST_MISSED {
        thread::sleep(heartbeat / LOOKS_PER_BEAT);
        if look == LOOKS_PER_BEAT * 3 {
            let wait = heartbeat * MOST_MISSED;
            tracing::info!(
                "{} seems to be left from a crash; watching it for {wait:?}",
                lease.display()
            );
        }
        match touched()? {
            None => return Ok(false),
            now if now != before => return Ok(true),
            _ => {}
        }
    }
    absent_is_none(fs::remove_file(lease)).map(|_| false)
}

fn locked() -> io::Error {
    io::Error::new(ErrorKind::WouldBlock, "another xqrl is writing to it")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lease_is_refused_while_it_beats_and_taken_over_once_it_does_not() {
        let folder = tempfile::tempdir().unwrap();
        let take = |heartbeat| Lease::take(&folder.path().join("a"), IfLocked::Refuse, heartbeat);
        let beating = take(Duration::from_millis(1)).unwrap();
        assert_eq!(take(HEARTBEAT).unwrap_err().kind(), ErrorKind::WouldBlock);
        drop(beating);

        let still = take(Duration::from_secs(3600)).unwrap();
        let successor = take(Duration::from_millis(1)).unwrap();
        assert!(!still.is_held());
        drop(still);
        assert!(successor.is_held());
        drop(successor);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
