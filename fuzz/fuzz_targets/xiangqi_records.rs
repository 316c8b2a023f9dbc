//! Every format of xiangqi records: a game that is read is written and read back the same.
#![no_main]

use xqrl_games::xiangqi::Xiangqi;
use xqrl_records::Recorded;
use xqrl_records::testing::assert_round_trips;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let games = Xiangqi::read_records(bytes);
    assert!(!games.is_empty());
    games.iter().flatten().take(3).for_each(assert_round_trips);
});
