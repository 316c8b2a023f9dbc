//! Every fact against a slow, obvious version, and the whole input under mirroring and both colours.

use std::collections::HashSet;

use ndarray::s;
use rand::RngExt;
use rand::seq::IndexedRandom;
use xqrl_games::xiangqi::{Bitboard, Board, Due, Move, Piece, Repetition, Rules, Threats, Verdict};
use xqrl_games::{Game, Outcome, PositionLine, Seed, Side};

use super::*;
use crate::Batch;

/// Positions of random games, in which moves are often checks, and are often taken back.
fn positions() -> impl Iterator<Item = Xiangqi> {
    (0..40).flat_map(|seed| {
        let repetition_count = if seed % 4 == 0 { 4 } else { 3 };
        let rules = Rules { repetition_count, chase_rule: seed % 5 > 0, no_capture_limit: 120 };
        let mut game = Xiangqi::new(rules);
        let mut random = Seed::new(seed).random();
        game.play_randomly(4 * seed as usize, &mut random);
        std::iter::repeat_with(move || {
            let legal = game.legal_moves().iter().copied();
            let playable: Vec<_> =
                legal.filter(|&mv| after(&game, mv).outcome().is_none()).collect();
            let back = game.moves().iter().nth_back(1).map(|mv| Move { from: mv.to, to: mv.from });
            let back = back.filter(|mv| playable.contains(mv) && random.random_bool(0.8));
            let check = playable.iter().copied().find(|&mv| after(&game, mv).in_check());
            let check = check.filter(|_| random.random_bool(0.6));
            game.play(back.or(check).or(playable.choose(&mut random).copied())?);
            Some(game.clone())
        })
        .take(24)
        .map_while(|game| game)
    })
}

fn after(game: &Xiangqi, mv: Move) -> Xiangqi {
    let mut game = game.clone();
    game.play(mv);
    game
}

fn made(board: &Board, mv: Move) -> Board {
    let mut board = board.clone();
    board.make(mv);
    board
}

fn passed(board: &Board) -> Board {
    let mut board = board.clone();
    board.pass();
    board
}

/// The pieces of `side` that could take on `target`, cheapest first.
fn attackers(board: &Board, target: Square, side: Side) -> Vec<(Square, Piece)> {
    let attackers = board.attackers(target, side, board.occupied());
    let mut pieces: Vec<_> = board.pieces().filter(|&(from, _)| attackers.contains(from)).collect();
    pieces
        .sort_by_key(|(_, piece)| Kind::CHEAPEST_FIRST.iter().position(|&kind| kind == piece.kind));
    pieces
}

/// Plays the captures out on the board.
fn exchange(board: &Board, mv: Move) -> i32 {
    board.worth_at(mv.to) - best_capture(&made(board, mv), mv.to)
}

fn best_capture(board: &Board, to: Square) -> i32 {
    let all = attackers(board, to, board.side_to_move());
    let cheapest = all.iter().filter(|(_, piece)| *piece == all[0].1);
    cheapest.map(|&(from, _)| exchange(board, Move { from, to })).fold(0, i32::max)
}

fn mobility(board: &Board, from: Square) -> usize {
    let Some(piece) = board.piece_at(from) else { return 0 };
    let is_free = |&to: &Square| board.piece_at(to).is_none_or(|other| other.side != piece.side);
    board.controls(piece, from).filter(is_free).count()
}

fn tension(board: &Board) -> Tension {
    let threats = [board, &passed(board)].map(|board| threats(board, board.occupied()));
    Tension { in_check: board.in_check(), threats }
}

fn threats(board: &Board, pieces: Bitboard) -> Threats {
    let mut moves = board.legal_moves();
    moves.retain(|mv| pieces.contains(mv.from) && mv.to != board.king(!board.side_to_move()));
    let best_on = |to| moves.iter().filter(|mv| mv.to == to).map(|&mv| exchange(board, mv)).max();
    let mut gains: Vec<_> = board.occupied().filter_map(best_on).chain([0, 0]).collect();
    gains.sort_by_key(|&gain| -gain);
    let is_check = |&&mv: &&Move| !passed(board).in_check() && made(board, mv).in_check();
    let checks = moves.iter().filter(is_check);
    let is_major = |&(from, piece): &(Square, Piece)| {
        pieces.contains(from)
            && piece.side == board.side_to_move()
            && [Kind::Chariot, Kind::Cannon, Kind::Horse].contains(&piece.kind)
    };
    Threats {
        mobility: board.pieces().filter(is_major).map(|(from, _)| mobility(board, from)).sum(),
        gains: [gains[0], gains[1]],
        safe_checks: checks.clone().filter(|&&mv| exchange(board, mv) >= 0).count(),
        can_check: checks.clone().map(|mv| mv.from).collect(),
        has_mate: checks.clone().any(|&mv| made(board, mv).legal_moves().is_empty()),
    }
}

/// Asks the game's own rules, after playing the move, each reply, or the whole cycle again.
fn repetition(game: &Xiangqi, mv: Move) -> Option<Repetition> {
    let verdict = |outcome: Outcome| match outcome.value_for(game.side_to_move()).0 {
        0.0 => Verdict::Draw,
        1.0 => Verdict::Win,
        _ => Verdict::Loss,
    };
    let ruling =
        |game: &Xiangqi| game.outcome().filter(|_| !game.legal_moves().is_empty()).map(verdict);
    let mut next = after(game, mv);
    let mut earlier = next.clone();
    let mut plies = Vec::new();
    while earlier.undo().is_some()
        && earlier.board().occupied().len() == next.board().occupied().len()
    {
        plies.extend((earlier.board() == next.board()).then_some(earlier.moves().len()));
    }
    let times = plies.len().min(2) as u8;
    if let Some(verdict) = ruling(&next) {
        return Some(Repetition { due: Due::Now, verdict, times });
    }
    let on_reply = next.legal_moves().to_vec().into_iter().filter_map(|reply| {
        next.play(reply);
        let verdict = ruling(&next);
        next.undo();
        verdict
    });
    if let Some(verdict @ (Verdict::Loss | Verdict::Draw)) = on_reply.min() {
        return Some(Repetition { due: Due::OnReply, verdict, times });
    }
    let cycle = &next.moves()[*plies.last()?..];
    let outcome = next.board().rule_repetition(cycle, game.rules().chase_rule);
    Some(Repetition { due: Due::Later, verdict: verdict(outcome), times })
}

fn move_facts(game: &Xiangqi) -> Vec<MoveFacts> {
    let history = game.sample().history;
    let mut board = game.board().clone();
    let before = Tension::of(&mut board);
    let facts = |(slot, &mv)| MoveFacts::of(&mut board, &before, mv, history.repetition(slot));
    game.legal_moves().iter().enumerate().map(facts).collect()
}

#[test]
fn move_facts_are_those_found_by_playing_each_move() {
    let mut repetitions = HashSet::new();
    let mut mates = [0; 3];
    for game in positions() {
        let board = game.board();
        let mover = game.side_to_move();
        let Tension { in_check, threats: [own, other] } = tension(board);
        for (&mv, facts) in game.legal_moves().iter().zip(move_facts(&game)) {
            let next = made(board, mv);
            let king = board.king(!mover);
            let most_escapes = if next.in_check() { moves::MANY_ESCAPES } else { 1 };
            let mut expected = MoveFacts {
                kind: board.piece_at(mv.from).unwrap().kind.index(),
                captured: board.piece_at(mv.to).map(|piece| piece.kind),
                rank: if mover == Side::First { 9 - mv.to.row() } else { mv.to.row() },
                approach: king.distance(mv.from) as i32 - king.distance(mv.to) as i32,
                exchange: exchange(board, mv),
                is_check: next.in_check(),
                escapes: next.legal_moves().len().min(most_escapes),
                mobility_gain: mobility(&next, mv.to) as i32 - mobility(board, mv.from) as i32,
                replies: threats(&next, next.occupied()),
                follow_ups: threats(&passed(&next), own.can_check | Bitboard::of(mv.to)),
                repetition: repetition(&game, mv),
            };
            if expected.exchange < 0 {
                expected.follow_ups = Threats::default();
            }
            if expected.exchange < -100
                && ![expected.is_check, in_check, other.has_mate].contains(&true)
            {
                let loss = best_capture(&next, mv.to).max(other.gains[0]);
                expected.replies = Threats { gains: [loss, 0], ..other };
                expected.escapes = 1;
            }
            assert_eq!(facts, expected, "{mv} in {:?}", PositionLine::of(&game));
            repetitions.extend(facts.repetition.map(|it| (it.due as u8, it.verdict as u8)));
            let seen = [facts.escapes == 0, facts.replies.has_mate, facts.follow_ups.has_mate];
            mates.iter_mut().zip(seen).for_each(|(count, is_seen)| *count += usize::from(is_seen));
        }
    }
    // All but a win on the reply, which the opponent would not choose, and a loss at once, which
    // is tested by hand.
    assert_eq!(repetitions.len(), 7, "{repetitions:?}");
    assert!(!mates.contains(&0), "{mates:?}");
}

#[test]
fn square_facts_are_those_found_square_by_square() {
    for game in positions() {
        let board = game.board();
        let mover = game.side_to_move();
        for (square, facts) in Square::all().zip(SquareFacts::of_all(board)) {
            let both = [mover, !mover].map(|side| attackers(board, square, side));
            let piece = board.piece_at(square);
            let owner = piece.map(|piece| usize::from(piece.side != mover));
            let to_take = if owner == Some(0) { passed(board) } else { board.clone() };
            let expected = SquareFacts {
                cheapest_attackers: both.each_ref().map(|all| Some(all.first()?.1.kind)),
                attackers: both.each_ref().map(|all| all.len() as u8),
                owner,
                loss: piece.map_or(0, |_| best_capture(&to_take, square)),
                mobility: mobility(board, square),
            };
            assert_eq!(facts, expected, "{square} in {}", game.fen());
        }
    }
}

#[test]
fn position_facts_are_those_counted_piece_by_piece() {
    for game in positions() {
        let board = game.board();
        let mover = game.side_to_move();
        let moves = move_facts(&game);
        let count =
            |side, kind| board.pieces().filter(|&(_, piece)| piece == Piece { side, kind }).count();
        let signed = |piece: Piece| {
            if piece.side == mover { piece.kind.worth() } else { -piece.kind.worth() }
        };
        let verdicts = moves.iter().map(MoveFacts::verdict);
        let safe = moves.iter().filter(|facts| facts.verdict() != Some(Verdict::Loss));
        let expected = PositionFacts {
            pieces: [mover, !mover].map(|side| Kind::ALL.map(|kind| count(side, kind))),
            lead: board.pieces().map(|(_, piece)| signed(piece)).sum(),
            tension: tension(board),
            clock: (game.position().quiet_plies * 100 / 120) as u8,
            best_net_gain: safe.map(MoveFacts::net_gain).max().unwrap_or(0),
            verdict: verdicts
                .max_by_key(|verdict| verdict.map_or(3, |verdict| 2 * verdict as u8))
                .unwrap(),
        };
        let found = Tension::of(&mut board.clone());
        assert_eq!(PositionFacts::of(board, found, &game.sample().history, &moves), expected);
    }
}

#[test]
fn sight_is_what_a_walk_along_each_line_meets() {
    for game in positions().step_by(7) {
        let batch = Batch::of::<Xiangqi>(Encoding::Planes, &[game.sample()]);
        for ((_, square, place), &row) in batch.square_features.indexed_iter() {
            let (down, right) = [(-1, 0), (1, 0), (0, -1), (0, 1)][place / 2];
            let mut met = (1..10).filter_map(|steps| {
                let row = (square / 9).checked_add_signed(down * steps)?;
                let column = (square % 9).checked_add_signed(right * steps)?;
                (0..PLANES).find(|&plane| batch.planes.get([0, plane, row, column]) == Some(&1))
            });
            let case = met.nth(place % 2).map_or(0, |plane| 1 + plane);
            assert_eq!(usize::from(row), 15 * place + case);
        }
    }
}

/// Checks that `twin`, in which each move is its `image`, looks like `game` through `symmetry`.
fn assert_alike(game: &Xiangqi, symmetry: Symmetry, twin: &Xiangqi, image: impl Fn(Move) -> Move) {
    let seen =
        Batch::transformed::<Xiangqi>(Encoding::Tactical, [(&game.sample(), symmetry)].into_iter());
    let played = Batch::of::<Xiangqi>(Encoding::Tactical, &[twin.sample()]);
    assert_eq!((&seen.planes, &seen.legal), (&played.planes, &played.legal));
    assert_eq!(seen.position_features, played.position_features, "{}", game.fen());
    assert_eq!(seen.square_features, played.square_features, "{}", game.fen());
    for (slot, &mv) in game.legal_moves().iter().enumerate() {
        let other = twin.slot_of(image(mv)).unwrap();
        assert_eq!(seen.slots[[0, slot]], played.slots[[0, other]]);
        let features = [(&seen, slot), (&played, other)]
            .map(|(batch, slot)| batch.slot_features.slice(s![0, slot, ..]));
        assert_eq!(features[0], features[1], "{mv} in {}", game.fen());
    }
}

#[test]
fn a_mirrored_game_is_the_game_seen_in_a_mirror() {
    for game in positions() {
        let mut twin = Xiangqi::new(game.rules());
        game.moves().iter().for_each(|mv| twin.play(mv.mirrored()));
        assert_alike(&game, Symmetry(1), &twin, Move::mirrored);
    }
}

#[test]
fn both_colours_are_told_the_same() {
    let flip = |square: Square| Square::new(square.column(), 9 - square.row()).unwrap();
    let image = |mv: Move| Move { from: flip(mv.from), to: flip(mv.to) };
    for game in positions() {
        let black_first = game.start().bare_fen().replace(" w", " b");
        let mut twin = Xiangqi::from_fen(&black_first, game.rules()).unwrap();
        game.moves().iter().for_each(|&mv| twin.play(image(mv)));
        assert_alike(&game, Symmetry::IDENTITY, &twin, image);
    }
}

#[test]
fn an_abridged_game_has_the_same_history() {
    for game in positions() {
        let line = PositionLine::of(&game.abridged());
        assert_eq!(line.moves.len(), game.position().quiet_plies as usize);
        assert_eq!(line.replay::<Xiangqi>(game.rules()).unwrap().sample(), game.sample());
    }
}

#[test]
fn the_check_that_would_lose_by_repetition_counts_as_a_loss() {
    let verdict = |fen: &str, moves: &str| {
        let mut game = xqrl_games::testing::play(fen, moves, Rules::default());
        let last = game.undo().unwrap();
        move_facts(&game)[game.slot_of(last).unwrap()].verdict()
    };
    let before_check = "3k5/R8/9/9/9/9/9/9/9/5K3 w";
    let in_check = "R2k5/9/9/9/9/9/9/9/9/5K3 b";
    assert_eq!(verdict(in_check, &["d9d8 a9a8 d8d9 a8a9"; 2].join(" ")), Some(Verdict::Loss));
    assert_eq!(verdict(before_check, "a8a9 d9d8 a9a8 d8d9 a8a9"), None);
    assert_eq!(verdict(before_check, "a8a9 d9d8 a9a8 d8d9 a8a9 d9d8 a9a8"), Some(Verdict::Loss));
    assert_eq!(
        verdict(before_check, "a8a9 d9d8 a9a8 d8d9 a8a9 d9d8 a9a8 d8d9"),
        Some(Verdict::Win)
    );
}

#[test]
fn black_sees_its_own_pieces_first_with_rows_flipped_and_columns_kept() {
    let game = Xiangqi::from_fen("3k5/9/9/9/9/9/9/9/R8/5K3 b", Rules::default()).unwrap();
    let batch = Batch::of::<Xiangqi>(Encoding::Planes, &[game.sample()]);
    let set = batch.planes.indexed_iter().filter(|&(_, &bit)| bit == 1);
    let set: Vec<_> = set.map(|((_, plane, row, column), _)| (plane, row, column)).collect();
    assert_eq!(set, [(3, 9, 3), (10, 0, 5), (13, 1, 0)]);
    assert_eq!(format!("{:?}", game.legal_moves()), "[d9d8, d9e9]");
    assert_eq!(batch.legal, [2]);
    assert_eq!(batch.slots[[0, 0]], MoveSquares { from: 84, to: 75 });
    assert_eq!(batch.slots[[0, 1]], MoveSquares { from: 84, to: 85 });
}
