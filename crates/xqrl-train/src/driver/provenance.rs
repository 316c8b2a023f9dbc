//! What made a net. Checkpoints keep it in their headers, exports too.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The most earlier invocations that are kept; the oldest stay.
const EARLIER: usize = 20;

/// A call of the program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invocation {
    /// The program's version.
    pub version: String,
    /// The commit that it was built from.
    pub commit: String,
    /// The command, quoted as for a shell.
    pub command: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Provenance {
    /// The one that wrote the checkpoint.
    #[serde(flatten)]
    pub(super) newest: Invocation,
    /// Those before it in the same run, oldest first and without repeats.
    pub(super) earlier: Vec<Invocation>,
    pub start: Option<Start>,
    /// Fingerprints of the contents of what it learned from.
    pub records: Option<String>,
    pub labels: Option<String>,
    pub openings: Option<String>,
}

/// The checkpoint that a run began with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Start {
    pub path: PathBuf,
    pub weights_sha256: String,
    /// Those of its rounds that the run counts as its own.
    pub(super) rounds: i64,
}

impl Provenance {
    pub(super) fn add(&mut self, invocation: Invocation) {
        let before = std::mem::replace(&mut self.newest, invocation);
        let is_news = before != Invocation::default() && !self.earlier.contains(&before);
        if is_news && before != self.newest && self.earlier.len() < EARLIER {
            self.earlier.push(before);
        }
    }
}
