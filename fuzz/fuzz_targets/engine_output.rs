//! What an outside engine reports of its search.
#![no_main]

use std::time::Duration;

use xqrl_arena::{read_info, read_message};
use xqrl_games::renju::Renju;
use xqrl_games::xiangqi::Xiangqi;

libfuzzer_sys::fuzz_target!(|line: &str| {
    let info = read_info::<Xiangqi>(line, Duration::ZERO, |word| word.parse().ok());
    let message = read_message::<Renju>(line, Duration::ZERO);
    for score in [info.and_then(|it| it.score), message.and_then(|it| it.score)].iter().flatten() {
        assert!((0.0..=1.0).contains(&score.expected_points(250.0)));
    }
});
