//! Damaged files give faults, or games that are legal; never a panic or a hang.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use xqrl_games::Game;

use crate::fixtures::{self, read};

/// Where to edit, how many bytes to remove, and what to put there.
fn edits() -> impl Strategy<Value = Vec<(Index, bool, usize, Vec<u8>)>> {
    let syntax = "{ } ( ) [ \"] < </Move> & \n 1. + 前 ｛ \u{3000} [DhtmlXQ_ START{".split(' ');
    let insertion = prop_oneof![
        prop::collection::vec(any::<u8>(), 0..5),
        select(Vec::from_iter(syntax)).prop_map(|text| text.as_bytes().to_vec()),
    ];
    prop::collection::vec((any::<Index>(), any::<bool>(), 0..6_usize, insertion), 1..6)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_edit_is_survived(mut bytes in select(fixtures::all()), edits in edits(), cut in any::<Option<Index>>()) {
        for (place, overwrites, removed, inserted) in edits {
            // Binary formats are mostly padding, so only bytes that say something are edited.
            let busy: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at] != 0).collect();
            let start = *place.get(&busy);
            let removed = if overwrites { inserted.len() } else { removed };
            bytes.splice(start..bytes.len().min(start + removed), inserted);
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        let games = read(&bytes);
        prop_assert!(!games.is_empty());
        for record in games.into_iter().flatten() {
            record.replay(Default::default(), |game, mv| assert!(game.legal_moves().contains(&mv)));
        }
    }
}
