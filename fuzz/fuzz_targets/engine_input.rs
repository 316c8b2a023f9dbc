//! What a GUI sends our engine, in UCI, UCCI and Piskvork's protocol.
#![no_main]

use std::sync::Arc;

use xqrl_arena::engine::{Output, Setup};
use xqrl_arena::knowledge::Knowledge;
use xqrl_arena::{PlayerError, Searchable};
use xqrl_games::{GameName, Seed, with_game};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // That option starts any program, so the fuzzer must never get to set it.
    let letters: Vec<_> = bytes.iter().copied().filter(u8::is_ascii_alphabetic).collect();
    if letters.windows(6).any(|word| word.eq_ignore_ascii_case(b"player")) {
        return;
    }
    for name in GameName::ALL {
        with_game!(name, G => {
            let setup = Setup::<G> {
                player: "random",
                load: &|_| Err(PlayerError::TakesNoAdvice),
                knowledge: Knowledge::default(),
                recall: &|_| Err(PlayerError::TakesNoAdvice),
                rules: Default::default(),
                seed: Seed::new(0),
            };
            let output = Output(Arc::new(|line| assert!(!line.contains(['\r', '\n']), "{line:?}")));
            G::speak(setup, bytes, &output).unwrap();
        });
    }
});
