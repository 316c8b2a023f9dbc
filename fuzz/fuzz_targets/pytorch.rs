//! One of MyCChessRL's files is refused, or can be written as a checkpoint of ours.
#![no_main]

use std::sync::LazyLock;

use tempfile::NamedTempFile;
use xqrl_net::Checkpoint;

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(FILE.path(), bytes).unwrap();
    let Ok(checkpoint) = Checkpoint::load(FILE.path()) else { return };
    assert_eq!(Checkpoint::from_bytes(&checkpoint.to_bytes()).unwrap().weights, checkpoint.weights);
});
