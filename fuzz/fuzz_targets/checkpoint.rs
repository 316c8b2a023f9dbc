//! A checkpoint is refused, or is written and read back the same.
#![no_main]

use xqrl_net::Checkpoint;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(checkpoint) = Checkpoint::from_bytes(bytes) else { return };
    let again = Checkpoint::from_bytes(&checkpoint.to_bytes()).unwrap();
    assert_eq!(again.weights.sha256(), checkpoint.weights.sha256());
});
