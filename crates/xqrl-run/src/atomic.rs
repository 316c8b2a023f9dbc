use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::RunError;
use crate::error::Context;

/// Ends the name of a file that is still being written.
pub(crate) const PARTIAL: &str = ".partial";

/// Replaces `path` with `bytes`, making its folder if need be. After a crash or a full disk the
/// file is the old one or the new one, whole.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), RunError> {
    replace(path, |file| file.write_all(bytes)).during("write", path)
}

pub(crate) fn replace(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut name = OsString::from(".");
    name.push(path.file_name().unwrap_or_default());
    name.push(format!(".{}{PARTIAL}", std::process::id()));
    let partial = folder.join(name);
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut file = File::create(&partial)?;
        fill(&mut file)?;
        file.sync_all()?;
        fs::rename(&partial, path)?;
        // The new name lasts once its folder is synced, which only Unix can ask for.
        if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
    };
    write().inspect_err(|_| drop(fs::remove_file(&partial)))
}
