//! Renju's alpha-beta, against a prover that knows only the rules.

use std::sync::Arc;

use rayon::prelude::*;
use xqrl_games::renju::{BLACK, Board, Point, Renju, Rules, Shape, WHITE};
use xqrl_games::{Ending, Game, Outcome, Seed, Side};
use xqrl_search::renju::AlphaBeta;
use xqrl_search::{Assessment, GreedyPlayer, Orders, Player, Turn, consult};

use crate::support::{alpha_beta_spec, depth};

fn depth_eight() -> AlphaBeta {
    AlphaBeta::new(&alpha_beta_spec(depth(8), 1), Arc::new(())).unwrap()
}

fn opinion(mut player: impl Player<Renju>, game: &Renju) -> (Point, Option<Assessment>) {
    let game = &mut game.clone();
    let random = &mut Seed::new(0).random();
    let orders = &Orders::default();
    let turn = &mut Turn { game, seat: 0, random, orders };
    let opinion = consult(&mut player, turn, Orders::default()).unwrap();
    (opinion.mv, opinion.progress.unwrap().score)
}

fn after(board: &Board, point: Point, side: Side) -> Board {
    let mut next = *board;
    next.toggle(point, side);
    next
}

fn fives(board: &Board, side: Side) -> impl Iterator<Item = Point> {
    board.empty().filter(move |&point| board.makes_five(point, side))
}

/// Whether `side`, to move, has a five within `moves` of its own, against every defence. Each of
/// its moves but the last is a threat or a forced block, or could not lead to a five in time.
fn can_win(board: &Board, side: Side, moves: u32) -> bool {
    if moves <= 1 || fives(board, side).next().is_some() {
        return moves >= 1 && fives(board, side).next().is_some();
    }
    let least = [Shape::Four, Shape::Three, Shape::Three][moves as usize - 2];
    let blocks: Vec<_> = fives(board, !side).collect();
    let is_worth_trying = |point: &Point| match blocks[..] {
        [] => board.shapes(*point, side).iter().any(|&shape| shape >= least),
        _ => blocks.contains(point),
    };
    board.playable(side).filter(is_worth_trying).any(|point| wins_with(board, point, side, moves))
}

fn wins_with(board: &Board, point: Point, side: Side, moves: u32) -> bool {
    let next = after(board, point, side);
    // Any reply but a block loses to a five, so a block is the only one that needs a look.
    let blocks: Vec<_> = fives(&next, side).collect();
    let mut replies: Vec<_> =
        next.playable(!side).filter(|reply| blocks.is_empty() || blocks.contains(reply)).collect();
    replies.sort_by_cached_key(|&reply| std::cmp::Reverse(next.prospect(reply, side).threat));
    board.makes_five(point, side)
        || moves > 1
            && fives(&next, !side).next().is_none()
            && replies.iter().all(|&reply| can_win(&after(&next, reply, !side), side, moves - 1))
}

#[test]
fn depth_eight_finds_every_proved_win_of_up_to_seven_plies() {
    let rows: Vec<_> = include_str!("renju-wins.tsv").lines().skip(1).collect();
    assert_eq!(rows.len(), 50);
    rows.into_par_iter().filter_map(|row| row.split_once('\t')).for_each(|(plies, fen)| {
        let plies = plies.parse::<u32>().unwrap();
        let game = Renju::from_fen(fen, Rules::default()).unwrap();
        let (point, score) = opinion(depth_eight(), &game);
        assert_eq!(score, Some(Assessment::WinIn(plies)), "{fen}");
        let moves = plies.div_ceil(2);
        assert!(wins_with(game.board(), point, game.side_to_move(), moves), "{fen}: {point}");
    });
}

fn greedy_game(seed: u64) -> Renju {
    let mut game = Renju::new(Rules::default());
    game.play_randomly(4, &mut Seed::new(seed).random());
    while game.outcome().is_none() {
        game.play(opinion(GreedyPlayer, &game).0);
    }
    game
}

/// The row of a position in which the quickest win takes so many `moves`.
fn row_if_won_in(game: &Renju, moves: u32) -> Option<String> {
    let board = game.board();
    let side = game.side_to_move();
    (!can_win(board, side, moves - 1) && can_win(board, side, moves))
        .then(|| format!("{}\t{}\n", 2 * moves - 1, game.fen()))
}

/// The table has the first such positions of games between `greedy` players, whatever alpha-beta
/// makes of them. In its last ten, White wins only because a point is forbidden.
#[test]
#[ignore = "takes a while, and checks only the table"]
fn the_table_is_what_the_prover_finds() {
    let before_end = |mut game: Renju, moves: u32| {
        (1..2 * moves).try_for_each(|_| game.undo().map(drop)).map(|()| game)
    };
    let plain = |moves: u32| {
        (0..).filter_map(move |seed| {
            row_if_won_in(&before_end(greedy_game(seed), moves)?, moves)
                .filter(|_| !ends_by_foul(&greedy_game(seed)))
        })
    };
    let by_foul = |moves: u32| {
        let games = (0..).map(greedy_game).filter(ends_by_foul);
        let games = games.filter_map(move |game| before_end(game, moves));
        games.filter_map(move |game| {
            row_if_won_in(&game, moves).filter(|_| needs_a_foul(&game, moves))
        })
    };
    let plain = plain(3).take(10).chain(plain(4).take(30));
    let rows = plain.chain(by_foul(2).take(3)).chain(by_foul(3).take(5)).chain(by_foul(4).take(2));
    let table = format!("plies\tfen\n{}", rows.collect::<String>());
    assert!(table == include_str!("renju-wins.tsv"), "the table should be:\n{table}");
}

/// Whether White's five is on a point that Black was not allowed to block.
fn ends_by_foul(game: &Renju) -> bool {
    let mut before = game.clone();
    let five = before.undo().unwrap();
    before.side_to_move() == WHITE && before.board().foul(five, BLACK).is_some()
}

fn needs_a_foul(game: &Renju, moves: u32) -> bool {
    let freestyle = Renju::from_fen(&game.fen(), Rules { freestyle: true }).unwrap();
    game.side_to_move() == WHITE && !can_win(freestyle.board(), WHITE, moves)
}

#[test]
fn greedy_takes_a_five_before_it_blocks_one() {
    let game = |moves: &str| {
        let mut game = Renju::new(Rules::default());
        moves.split(' ').for_each(|point| game.play(point.parse().unwrap()));
        game
    };
    assert_eq!(opinion(GreedyPlayer, &game("A1 A3 B1 B3 C1 C3 D1 D3")).0.to_string(), "E1");
    assert_eq!(opinion(GreedyPlayer, &game("A1 H8 B1 I8 C1 J8 D1")).0.to_string(), "E1");
}

#[test]
fn a_board_without_a_playable_point_ends_the_game() {
    // No five anywhere; the one empty point would give Black six in the top row.
    let rows = (1..Point::SIDE).map(|row| {
        (0..Point::SIDE).map(|column| ['x', 'o'][(column / 2 + row) % 2]).collect::<String>()
    });
    let rows = rows.collect::<Vec<_>>().join("/");
    let mut game = Renju::from_fen(&format!("xxx1xxooxxooxxo/{rows} b"), Rules::default()).unwrap();
    assert_eq!(game.outcome(), Some(Outcome::loss(BLACK, Ending::NoPlayablePoint)));
    game = Renju::from_fen(&format!("xxx1xxooxxooxxo/{rows} w"), Rules::default()).unwrap();
    game.play(opinion(depth_eight(), &game).0);
    assert_eq!(game.outcome(), Some(Outcome::draw(Ending::FullBoard)));
}
