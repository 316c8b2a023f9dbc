//! Damaged files give faults, or games that are legal; never a panic or a hang. Whatever is written
//! reads back the same.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use xqrl_games::renju::Renju;
use xqrl_games::xiangqi::Xiangqi;
use xqrl_games::{Game, Seed};
use xqrl_records::testing::assert_round_trips;
use xqrl_records::{GameResult, Record, Recorded};

use crate::fixtures::{self, read};
use crate::renju::{PSQ, RIF, SGF, TEXT};

fn files() -> Vec<Vec<u8>> {
    fixtures::all().into_iter().chain([PSQ, SGF, RIF, TEXT].map(Into::into)).collect()
}

/// Text that is made of every format's own marks.
fn users_text() -> impl Strategy<Value = String> {
    let marks = "\n|\r| |\"|“|”|]|[|\\|{|}|(;|<|&|#|:|：|H8|h2e2|1,1|FEN|Result|Format|Foul|Piskvorky|a|棋|/";
    prop::collection::vec(select(Vec::from_iter(marks.split('|'))), 0..8)
        .prop_map(|parts| parts.concat())
}

fn tagged<G: Recorded>(seed: u64, tags: &[(String, String)]) -> Record<G> {
    let mut game = G::new(Default::default());
    game.play_randomly(seed as usize % 30, &mut Seed::new(seed).random());
    let mut record = Record::of(&game);
    record.result = [GameResult::Unknown, GameResult::Draw][seed as usize % 2];
    let known = tags.iter().map(|(_, value)| ("Black".to_owned(), value.clone()));
    record.tags = known.chain(tags.iter().cloned()).collect();
    record
}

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
    fn any_edit_is_survived(mut bytes in select(files()), edits in edits(), cut in any::<Option<Index>>()) {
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
        prop_assert!(!Renju::read_records(&bytes).is_empty());
    }

    #[test]
    fn users_text_stays_text_in_every_writer(seed: u64, tags in prop::collection::vec((users_text(), users_text()), 0..3)) {
        assert_round_trips(&tagged::<Xiangqi>(seed, &tags));
        assert_round_trips(&tagged::<Renju>(seed, &tags));
    }
}
