use std::fs;
use std::path::Path;

use xqrl_games::Game;
use xqrl_games::xiangqi::{BLACK, RED, Xiangqi};
use xqrl_records::{Corpus, GameResult, Record, Split, to_pgn};

use crate::fixtures::{random_game, source, write};

fn store(root: &Path, name: &str, games: impl IntoIterator<Item = Record<Xiangqi>>) {
    let text: String = games.into_iter().map(|game| to_pgn(&game)).collect();
    write(&root.join("games").join(name), text);
}

fn build(root: &Path) -> Corpus<Xiangqi> {
    let source = source(&root.join("games"));
    Corpus::build(&source, &source.list::<Xiangqi>().unwrap(), &root.join("cache"), &|_| true)
        .unwrap()
}

fn cached(root: &Path) -> Option<Corpus<Xiangqi>> {
    let source = source(&root.join("games"));
    Corpus::cached(&source, &source.list::<Xiangqi>().unwrap(), &root.join("cache"))
}

fn ended(seed: u64, result: GameResult) -> Record<Xiangqi> {
    let mut game = random_game(seed, 3);
    game.result = result;
    game
}

#[test]
fn copies_are_dropped_and_their_results_pooled() {
    use GameResult::{Draw, Unknown, Win};
    let root = tempfile::tempdir().unwrap();
    let copies = [(1, Unknown), (2, Win(RED)), (1, Win(BLACK)), (2, Draw), (2, Draw), (3, Draw)];
    store(root.path(), "a.pgn", copies.map(|(seed, result)| ended(seed, result)));
    let [all, none] = build(root.path()).split(1.0, 0);
    let examples: Vec<_> = (0..all.len()).map(|index| all.get(index)).collect();
    let kept = [ended(1, Win(BLACK)), ended(2, Unknown), ended(3, Draw)];
    assert_eq!(examples, kept.map(|game| game.examples()).concat());
    let values: Vec<_> =
        examples[..4].iter().map(|example| example.value.map(|value| value.0)).collect();
    assert_eq!((values, none.len()), (vec![Some(-1.0), Some(1.0), Some(-1.0), None], 0));
}

#[test]
fn values_are_the_movers_when_black_starts() {
    let root = tempfile::tempdir().unwrap();
    let pgn = "[FEN \"3k5/9/9/9/9/9/9/9/R8/5K3 b\"]\n1. ... d9d8 2. a1a2 d8d9 0-1";
    write(&root.path().join("games/a.pgn"), pgn);
    let [all, _] = build(root.path()).split(1.0, 0);
    let values = [0, 1, 2].map(|index| all.get(index).value.map(|value| value.0));
    assert_eq!(values, [1.0, -1.0, 1.0].map(Some));
}

#[test]
fn the_cache_keeps_each_positions_history() {
    let root = tempfile::tempdir().unwrap();
    let mut game = Xiangqi::new(Default::default());
    let mut samples = Vec::new();
    for mv in ["b0c2", "b9c7", "c2b0", "c7b9", "h2e2"] {
        samples.push(game.sample());
        game.play(mv.parse().unwrap());
    }
    store(root.path(), "a.pgn", [Record::of(&game)]);
    build(root.path());
    let [all, _] = cached(root.path()).unwrap().split(1.0, 0);
    assert_eq!((0..5).map(|index| all.get(index).sample).collect::<Vec<_>>(), samples);
    assert_ne!(samples[0], samples[4]);
}

#[test]
fn cut_off_copies_stay_together_and_adding_files_moves_no_game() {
    let root = tempfile::tempdir().unwrap();
    store(root.path(), "b.pgn", (0..100).map(|seed| random_game(seed, 41)));
    let last_positions = |split: &Split<Xiangqi>| {
        (0..split.len()).map(|index| split.get(index).sample).collect::<Vec<_>>()
    };
    let before = build(root.path());
    let [[_, validation], [_, reseeded]] = [0, 1].map(|seed| before.split(0.75, seed));
    // Pinned, since a change of the hash would move users' games.
    assert_eq!(validation.games(), 22);
    assert_ne!(last_positions(&validation), last_positions(&reseeded));

    store(root.path(), "a.pgn", (0..100).map(|seed| random_game(seed, 50)));
    let [_, grown] = build(root.path()).split(0.75, 0);
    assert_eq!(grown.games(), 2 * validation.games());
    assert!(last_positions(&grown).ends_with(&last_positions(&validation)));
}

#[test]
fn the_cache_serves_until_a_file_or_the_cache_changes() {
    let root = tempfile::tempdir().unwrap();
    store(root.path(), "a.pgn", [random_game(1, 10)]);
    assert!(cached(root.path()).is_none());
    let first = build(root.path()).digest();
    assert_eq!(cached(root.path()).unwrap().digest(), first);
    for name in ["a.pgn", "b.pgn"] {
        store(root.path(), name, [random_game(1, 12)]);
        assert!(cached(root.path()).is_none());
        assert_ne!(build(root.path()).digest(), first);
    }
    let files = fs::read_dir(root.path().join("cache")).unwrap().map(|entry| entry.unwrap().path());
    let file = files.into_iter().find(|path| path.extension().unwrap() == "corpus").unwrap();
    let whole = fs::read(&file).unwrap();
    for damaged in [&whole[..whole.len() / 2], &[&[0xFF], &whole[1..]].concat(), &[]] {
        fs::write(&file, damaged).unwrap();
        assert!(cached(root.path()).is_none());
    }
}
