//! A file of JSON lines that only grows, so that a crash can damage nothing but its last line.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::Serialize;
use xqrl_run::{FileLock, IfLocked};

/// Such a file, open for adding to.
#[derive(Debug)]
pub struct Journal {
    file: File,
    lock: FileLock,
}

impl Journal {
    /// Opens the file, making it and its folder if need be. Only one process has it at a time.
    pub fn open(path: &Path, if_locked: IfLocked) -> io::Result<Journal> {
        path.parent().map(fs::create_dir_all).transpose()?;
        let file = File::options().read(true).append(true).create(true).open(path)?;
        // A lock of Windows' would keep readers out too.
        let lock = match cfg!(windows) {
            true => FileLock::lease(path, if_locked)?,
            false => FileLock::take(&file, path, if_locked)?,
        };
        Ok(Journal { file, lock })
    }

    /// Adds a line, which a torn one before it does not swallow.
    pub fn append(&mut self, entry: &impl Serialize) -> io::Result<()> {
        let mut last = [b'\n'];
        if self.file.seek(SeekFrom::End(-1)).is_ok() {
            self.file.read_exact(&mut last)?;
        }
        let mut line = if last == *b"\n" { Vec::new() } else { vec![b'\n'] };
        serde_json::to_writer(&mut line, entry)?;
        line.push(b'\n');
        self.file.write_all(&line)
    }

    /// Waits until the lines are on the disk.
    pub fn sync(&self) -> io::Result<()> {
        self.lock.check().and_then(|()| self.file.sync_data())
    }
}
