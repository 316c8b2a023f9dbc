//! Seeded properties of positions reached by random play.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use xqrl_games::xiangqi::{Fen, Move, Notation, Rules, Square, Xiangqi};
use xqrl_games::{Game, PositionLine};

fn games() -> impl Strategy<Value = Xiangqi> {
    prop::collection::vec(any::<Index>(), 0..250).prop_map(|choices| {
        let mut game = Xiangqi::new(Rules::default());
        for choice in choices {
            if !game.legal_moves().is_empty() {
                game.play(*choice.get(game.legal_moves()));
            }
        }
        game
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn undo_restores_everything(mut game in games()) {
        let before = game.clone();
        for &mv in before.legal_moves() {
            game.play(mv);
            prop_assert_ne!(game.board().key(), before.board().key());
            prop_assert_eq!(game.undo(), Some(mv));
            prop_assert_eq!(game.board(), before.board());
            prop_assert_eq!(game.fen(), before.fen());
            prop_assert_eq!(game.legal_moves(), before.legal_moves());
        }
    }

    #[test]
    fn shortcuts_agree_with_playing_each_move(mut game in games()) {
        let mut replayed = game.start();
        prop_assert_eq!(replayed.legal_moves().len(), 44);
        replayed.play_line(game.moves());
        for &mv in replayed.legal_moves() {
            let foreseen = game.outcome_after(mv);
            prop_assert_eq!(game.legal_moves(), replayed.legal_moves());
            game.play(mv);
            prop_assert_eq!(game.outcome(), foreseen);
            game.undo();
        }
        prop_assert_eq!(replayed.sample(), game.sample());
    }

    #[test]
    fn fen_gives_back_the_board_and_its_incremental_key(game in games()) {
        let fen: Fen = game.fen().parse().unwrap();
        prop_assert_eq!(fen.board.key(), game.board().key());
        prop_assert_eq!(&fen.board, game.board());
        prop_assert_eq!(fen.to_string(), game.fen());
    }

    #[test]
    fn chinese_notation_reads_back_to_its_one_move(game in games()) {
        for &mv in game.legal_moves() {
            let text = game.board().chinese(mv);
            prop_assert_eq!(Notation::read(&text).unwrap().0.readings(game.board()), [mv], "{}", text);
        }
    }

    #[test]
    fn attackers_are_the_pieces_that_control_a_square(game in games()) {
        let board = game.board();
        for ((target, _), (from, piece)) in board.pieces().flat_map(|a| board.pieces().map(move |b| (a, b))) {
            let attackers = board.attackers(target, piece.side, board.occupied());
            prop_assert_eq!(attackers.contains(from), board.controls(piece, from).contains(target));
        }
    }

    #[test]
    fn samples_and_lines_give_back_the_game(game in games()) {
        prop_assert_eq!(&game.sample().board(), game.board());
        let replayed: Xiangqi = PositionLine::of(&game).replay(Rules::default()).unwrap();
        prop_assert_eq!(replayed.fen(), game.fen());
    }

    #[test]
    fn the_generator_agrees_with_testing_every_move_in_slot_order(game in games()) {
        let every_move = Square::all().flat_map(|from| Square::all().map(move |to| Move { from, to }));
        let legal: Vec<_> = every_move.filter(|&mv| game.board().is_legal(mv)).collect();
        prop_assert_eq!(game.legal_moves(), legal);
    }

    #[test]
    fn a_mirrored_game_has_mirrored_moves(game in games()) {
        let mut mirror = Xiangqi::new(Rules::default());
        game.moves().iter().for_each(|mv| mirror.play(mv.mirrored()));
        prop_assert_eq!(mirror.board(), &game.board().mirrored());
        prop_assert_eq!(mirror.outcome(), game.outcome());
        prop_assert_eq!(mirror.legal_moves().len(), game.legal_moves().len());
    }

    #[test]
    fn damaged_fens_never_panic(game in games(), place: Index, letter: char) {
        let mut letters: Vec<char> = game.fen().chars().collect();
        *place.get_mut(&mut letters) = letter;
        if let Ok(fen) = String::from_iter(letters).parse::<Fen>() {
            prop_assert_eq!(fen.to_string().parse(), Ok(fen));
        }
    }
}
