//! Reading and writing records, and the corpus.

mod conformance;
mod corpus;
mod fixtures;
mod formats;
mod labels;
mod mutations;
mod pasted;
mod renju;
mod sources;
