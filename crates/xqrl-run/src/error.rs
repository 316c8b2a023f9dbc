use std::io;
use std::path::{Path, PathBuf};

/// Why a run folder could not be used.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum RunError {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("another process is training in {}; stop it, or choose another --save-dir", .0.display())]
    Locked(PathBuf),
    #[error("{} was moved or deleted while this run was using it; if it was moved, --resume with its new --save-dir", .0.display())]
    Gone(PathBuf),
}

/// Names the file and the action in an I/O error.
pub(crate) trait Context<T> {
    fn during(self, action: &'static str, path: &Path) -> Result<T, RunError>;
}

impl<T> Context<T> for io::Result<T> {
    fn during(self, action: &'static str, path: &Path) -> Result<T, RunError> {
        self.map_err(|cause| RunError::Io { action, path: path.to_owned(), cause })
    }
}
