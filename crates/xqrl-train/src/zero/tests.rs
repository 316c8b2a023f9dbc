use std::sync::atomic::Ordering::SeqCst;

use xqrl_env::Evaluator;
use xqrl_games::xiangqi::{RED, Sample, Xiangqi};
use xqrl_games::{Game, testing};
use xqrl_run::Stop;
use xqrl_search::testing::PieceCounter;

use super::actor::Played;
use super::*;
use crate::settings::{Choices, Layers};

fn choices(flags: &str) -> Choices {
    Choices::of(&format!("device=cpu blocks=1 filters=8 full_search_share=1 {flags}"))
}

fn settings(flags: &str) -> Settings {
    Layers::new(&SPEC.schema, &choices(flags)).unwrap().get()
}

/// Plays `flags`' steps of two games from `fen`.
fn play(fen: &str, spared: Option<Side>, flags: &str) -> (Played<Xiangqi>, [Table<Xiangqi>; 2]) {
    let game: Xiangqi = testing::play(fen, "", Default::default());
    let mut tables = [0, 1].map(|number| Table { number, game: game.clone(), spared });
    let net = PieceCounter::default();
    let played = actor::play(
        &mut tables,
        &[game],
        (&net, 1),
        &settings(flags),
        Seed::new(0),
        &Stop::default(),
    );
    assert!(net.largest_batch.load(SeqCst) != 1, "the games share their batches");
    (played.unwrap(), tables)
}

/// The value's targets, in rising order.
fn targets(window: &Window, lambda: f32, gamma: f32) -> Vec<f32> {
    let drawn =
        window.draw::<Sample>(window.samples(), [lambda, gamma], &mut Seed::new(0).random());
    let mut values: Vec<_> = drawn.iter().map(|drawn| drawn.read::<Sample>().value.0).collect();
    values.sort_by(f32::total_cmp);
    values
}

/// Adds an update of `(game, value, moves, result)`, where a result ends the game.
fn push(window: &mut Window, plies: &[(u32, f32, u16, Option<u8>)], size: usize) {
    let sample = Xiangqi::new(Default::default()).sample();
    let mut records = Vec::new();
    for &(game, value, moves, result) in plies {
        let is_last = result.is_some().into();
        let ply = Ply { game, value, moves, is_last, result: result.unwrap_or(Ply::NO_RESULT) };
        ply.write(&sample, &[0.25, 0.75][..moves.into()], &mut records);
    }
    window.push::<Sample>(records.into(), size);
}

#[test]
fn a_result_reaches_back_through_its_own_game_with_alternating_signs() {
    let mut window = Window::default();
    push(&mut window, &[(0, 0.25, 2, None), (1, 0.125, 2, Some(Ply::NO_RESULT))], 4);
    push(&mut window, &[(0, -0.5, 0, None), (0, 0.5, 2, Some(2)), (0, 0.0, 0, None)], 4);
    push(&mut window, &[(1, -0.75, 2, None)], 4);
    assert_eq!(targets(&window, 0.0, 1.0), [-0.75, 0.125, 0.25, 0.5]);
    assert_eq!(targets(&window, 1.0, 0.5), [-0.75, 0.125, 0.25, 1.0]);
    // Game 0 backwards: 0.75, then -0.625, then 0.4375.
    assert_eq!(targets(&window, 0.5, 1.0), [-0.75, 0.125, 0.4375, 0.75]);

    let drawn = window.draw::<Sample>(3, [0.0; 2], &mut Seed::new(0).random());
    assert_eq!((drawn.len(), drawn[0].read::<Sample>().policy), (3, vec![0.25, 0.75]));
    push(&mut window, &[(2, 1.0, 2, None)], 3);
    assert_eq!(targets(&window, 0.0, 1.0), [-0.75, 0.5, 1.0]);
}

#[test]
fn a_lost_side_resigns_unless_it_is_spared_and_then_its_result_is_checked() {
    let lost = "rnbakabnr/9/1c5c1/9/9/9/9/9/9/3K5 w";
    let won = "3k4c/R8/9/9/9/9/9/9/8R/4K4 w";
    let results = |played: Played<Xiangqi>| {
        let mut window = Window::default();
        window.push::<Sample>(played.records.into(), 99);
        targets(&window, 1.0, 1.0)
    };
    let (played, _) = play(lost, None, "steps=1 sims=2 resign_check_share=0");
    assert_eq!((played.endings.resigned, played.shown[0].1), (2, Some(RED)));
    assert_eq!(results(played), [-1.0; 2]);
    for (flags, spared) in [("resign_check_share=1", Some(RED)), ("resign_value=-1", None)] {
        let (played, tables) = play(lost, None, &format!("steps=1 sims=2 {flags}"));
        assert_eq!((played.endings.games(), tables[0].spared), (0, spared));
    }
    assert_eq!(play(lost, Some(RED), "steps=1 sims=2 max_game_plies=1").0.checks, [2, 2]);
    for (spared, checks) in [(None, [0, 0]), (Some(!RED), [2, 0]), (Some(RED), [2, 2])] {
        let (played, tables) = play(won, spared, "steps=1");
        assert_eq!((played.checks, tables[0].spared), (checks, None));
        assert_eq!(results(played), [1.0; 2]);
    }
}

#[test]
fn only_full_searches_become_samples_and_each_is_used_as_often_as_asked() {
    let flags =
        "n_env=3 steps=8 full_search_share=0.25 reuse=1.5 window=10 max_game_plies=8 sims=2";
    let (mut zero, _, mut run) =
        Setup::dry(&SPEC, &choices(flags)).unwrap().start::<Zero<Xiangqi>>().unwrap();
    for counts in [[6, 9, 3], [12, 9, 3], [12, 9, 3]] {
        let row = zero.round(&mut run).unwrap().unwrap().metrics;
        assert_eq!(["window", "samples", "ended_truncated"].map(|key| row[key].clone()), counts);
    }
}

#[test]
fn groups_do_not_change_the_games() {
    let starts = [Xiangqi::new(Default::default())];
    let [one, three] = [1, 3].map(|groups| {
        let table = |number| Table { number, game: starts[0].clone(), spared: None };
        let mut tables: Vec<_> = (0..5).map(table).collect();
        let (net, settings) = ((&PieceCounter::default(), groups), settings("steps=6"));
        actor::play(&mut tables, &starts, net, &settings, Seed::new(0), &Stop::default())
            .unwrap()
            .records
    });
    assert!(!one.is_empty() && one == three);
}

#[test]
fn steps_move_the_policy_and_the_value_to_their_targets() {
    let flags = "n_env=1 steps=1 mirror_share=0 optimizer=adam lr=3e-3";
    let (zero, _, mut run) =
        Setup::dry(&SPEC, &choices(flags)).unwrap().start::<Zero<Xiangqi>>().unwrap();
    let mut window = Window::default();
    push(&mut window, &[(0, -0.5, 2, None)], 1);
    let Settings { optimizer, .. } = &zero.settings;
    let schedule = (optimizer.step(0.0), optimizer.trained(0));
    for _ in 0..150 {
        let random = &mut Seed::new(0).random();
        learn::learn::<Xiangqi>(&mut run, &window, &zero.settings, schedule, random).unwrap();
    }
    let view =
        Evaluator::<Xiangqi>::evaluate(&run.learner.net, &[zero.starts[0].sample()]).remove(0);
    let errors = [view.policy[0] - 0.25, view.policy[1] - 0.75, view.value.0 + 0.5];
    assert!(errors.iter().all(|error| error.abs() < 0.05), "{errors:?}");
}
