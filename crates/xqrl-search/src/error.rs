/// Why a search cannot be set up.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum SearchError {
    #[error("cannot use the weights in {path}: {reason}")]
    Weights { path: String, reason: String },
    #[error("not enough memory for a table of {0} MB")]
    Memory(usize),
}
