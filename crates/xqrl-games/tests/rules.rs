//! Rules, samples and rewards on small positions worked out by hand.

use xqrl_games::testing::play;
use xqrl_games::xiangqi::{BLACK, Fen, RED, Rules, START_FEN};
use xqrl_games::{Ending, Game, Outcome, PositionLine, Shaping};

fn outcome(fen: &str, moves: &str) -> Option<Outcome> {
    play(fen, moves, Rules::default()).outcome()
}

#[test]
fn repetition_is_ruled_at_the_chosen_occurrence() {
    let shuffle = |times| "b0c2 b9c7 c2b0 c7b9 ".repeat(times);
    let draw = Some(Outcome::draw(Ending::Repetition));
    assert_eq!(outcome(START_FEN, &shuffle(1)), None);
    assert_eq!(outcome(START_FEN, &shuffle(2)), draw);
    let fourth = Rules { repetition_count: 4, ..Rules::default() };
    assert_eq!(play(START_FEN, &shuffle(2), fourth).outcome(), None);
    assert_eq!(play(START_FEN, &shuffle(3), fourth).outcome(), draw);
}

#[test]
fn perpetual_chase_loses_unless_the_prey_is_protected_or_the_rule_is_off() {
    let fen = "3k5/9/9/1c7/9/9/9/9/R8/5K3 w";
    let chase = "a1b1 b6a6 b1a1 a6b6 ".repeat(2);
    let draw = Some(Outcome::draw(Ending::Repetition));
    assert_eq!(outcome(fen, &chase), Some(Outcome::loss(RED, Ending::PerpetualChase)));
    assert_eq!(outcome("3k5/9/9/1c6r/9/9/9/9/R8/5K3 w", &chase), draw);
    assert_eq!(play(fen, &chase, Rules { chase_rule: false, ..Rules::default() }).outcome(), draw);
}

#[test]
fn the_no_capture_limit_draws_but_yields_to_mates_and_captures() {
    let fen = "3k5/R8/9/9/9/9/9/9/p7R/4K4 w - - 119 90";
    assert_eq!(outcome(fen, ""), None);
    assert_eq!(outcome(fen, "i1i2"), Some(Outcome::draw(Ending::NoCaptureLimit)));
    assert_eq!(outcome(fen, "a8a1"), None);
    assert_eq!(outcome(fen, "i1i9"), Some(Outcome::loss(BLACK, Ending::Checkmate)));
    let longer = Rules { no_capture_limit: 121, ..Rules::default() };
    assert_eq!(play(fen, "i1i2", longer).outcome(), None);
}

#[test]
fn checks_past_the_tenth_do_not_count_towards_the_limit() {
    // Twelve checks, with repetition out of the way: the last two and their replies are not counted.
    let after_twelve_checks = |no_capture_limit| {
        let rules = Rules { no_capture_limit, repetition_count: 99, ..Rules::default() };
        play("3k5/R8/9/9/9/9/9/9/9/5K3 w", &"a8a9 d9d8 a9a8 d8d9 ".repeat(6), rules).outcome()
    };
    assert_eq!(after_twelve_checks(20), Some(Outcome::draw(Ending::NoCaptureLimit)));
    assert_eq!(after_twelve_checks(21), None);
}

#[test]
fn impossible_fens_are_refused_with_the_reason() {
    for (fen, reason) in [
        ("3k5/9/9/9/9/9/9/9/9/4K4", "expected 2 to 6 fields"),
        ("3k5/9/9/9/9/9/9/9/4K4 w", "found 9"),
        ("3k6/9/9/9/9/9/9/9/9/4K4 w", "rank 9 has 10 squares"),
        ("3k5/9/9/9/9/9/9/9/9/3QK4 w", "`Q` is not a piece"),
        ("3k5/9/9/9/9/9/9/9/9/4K4 x", "found `x`"),
        ("3k5/9/9/9/9/9/9/9/9/4K4 w - - -1 1", "found `-1`"),
        ("9/9/9/9/9/9/9/9/9/4K4 w", "black has no king"),
        ("3k5/9/9/9/9/9/9/9/9/RRR1K4 w", "red has 3 chariots"),
        ("3k5/9/9/9/9/9/1P7/9/9/4K4 w", "a red soldier can never stand on b3"),
        ("3k5/9/9/9/9/9/9/9/9/2b1K4 w", "a black elephant can never stand on c0"),
        ("4k4/9/9/9/9/9/9/9/9/4K4 w", "the kings face each other"),
        ("3k5/9/9/9/9/9/9/9/9/3RK4 w", "black is in check but is not to move"),
    ] {
        let message = fen.parse::<Fen>().unwrap_err().to_string();
        assert!(message.contains(reason), "{fen}: {message}");
    }
}

#[test]
fn a_misspelt_key_does_not_pass_for_the_initial_position() {
    assert_eq!(PositionLine::from_json("{}").unwrap(), PositionLine::default());
    assert!(PositionLine::from_json(r#"{"moves": [], "result": "red"}"#).is_ok());
    for bad in
        [r#"{"position": "x"}"#, r#"{"FEN": "x", "moves": []}"#, "[]", r#"{"moves": "h2e2"}"#]
    {
        assert!(PositionLine::from_json(bad).is_err(), "{bad}");
    }
}

#[test]
fn shaping_pays_the_side_that_is_ahead_on_both_sides_plies() {
    let reward = |moves| {
        let game = play("3k5/9/9/9/9/r8/9/9/R8/5K3 w", moves, Rules::default());
        game.shaping_reward(Shaping { lead: 0.5, ..Shaping::default() })
    };
    let chariot = 0.5 * 1_f32.tanh();
    let lines = ["a1a2", "a1a4", "a1a4 d9d8", "a1a4 d9d8 a4a5", "a1a2 a4a2"];
    assert_eq!(lines.map(reward), [0.0, chariot, -chariot, chariot, chariot]);
}

#[test]
fn shaping_pays_either_mover_for_proximity_and_checks() {
    // The first move checks from 5 squares away, and the second lands 11 squares away.
    let near = 12.0 / 17.0;
    for (fen, moves) in [
        ("3k5/9/9/9/9/3c5/9/9/3R5/5K3 w", ["d1d4", "d1a1"]),
        ("5k3/3r5/9/9/3C5/9/9/9/9/3K5 b", ["d8d5", "d8a8"]),
    ] {
        let games = moves.map(|mv| play(fen, mv, Rules::default()));
        for (game, expected) in games.iter().zip([near + 0.4 + 0.6 * near, 6.0 / 17.0]) {
            let reward = game.shaping_reward(Shaping { king: 0.5, ..Shaping::default() });
            assert!((reward - 0.5 * expected).abs() < 1e-6, "{fen}: {reward}");
            assert_eq!(game.shaping_reward(Shaping::default()), 0.0);
        }
    }
}

#[test]
fn shaping_pays_for_a_capture_by_the_kind_taken() {
    let by_capture = Shaping { capture: 0.5, ..Shaping::default() };
    let by_material = Shaping { material: 2.0, ..Shaping::default() };
    for (fen, mv, capture, material) in [
        ("3k5/9/9/9/9/p8/9/9/R8/5K3 w", "a1a2", 0.0, 0.0),
        ("3k5/9/9/9/9/p8/9/9/R8/5K3 w", "a1a4", 1.0, 0.1),
        ("3k5/R3a4/9/9/9/9/9/9/9/5K3 w", "a8e8", 1.35, 0.17),
        ("3k5/9/b8/9/9/9/9/9/R8/5K3 w", "a1a7", 1.35, 0.17),
        ("3k5/9/9/9/9/n8/9/9/R8/5K3 w", "a1a4", 1.85, 0.45),
        ("3k5/9/9/9/9/c8/9/9/R8/5K3 w", "a1a4", 2.6, 0.45),
        ("3k5/9/9/9/9/r8/9/9/R8/5K3 b", "a4a1", 3.2, 1.0),
    ] {
        let game = play(fen, mv, Rules::default());
        assert_eq!(game.shaping_reward(by_capture), 0.5 * capture, "{fen}");
        assert_eq!(game.shaping_reward(by_material), 2.0 * material, "{fen}");
    }
}
