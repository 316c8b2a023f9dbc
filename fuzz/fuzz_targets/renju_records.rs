//! Every format of Renju records: a game that is read is written and read back the same.
#![no_main]

use xqrl_games::renju::Renju;
use xqrl_records::Recorded;
use xqrl_records::testing::assert_round_trips;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let games = Renju::read_records(bytes);
    assert!(!games.is_empty());
    games.iter().flatten().take(3).for_each(assert_round_trips);
});
