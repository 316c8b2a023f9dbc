//! Every fact against a slow, obvious version, and the whole input under symmetry and both colours.

use std::collections::HashSet;

use ndarray::s;
use rand::seq::IteratorRandom;
use xqrl_games::renju::{BLACK, Board, Direction, Rules, Shape, Threat, WHITE};
use xqrl_games::{Game, Seed, Side};

use super::points::winning;
use super::*;
use crate::Batch;

/// Positions of random games in a small part of the board, where shapes cross.
fn positions() -> impl Iterator<Item = Renju> {
    (0..60).map(|seed| {
        let mut game = Renju::new(Rules { freestyle: seed % 6 == 0 });
        let mut random = Seed::new(seed).random();
        for _ in 0..5 + seed * 2 / 3 {
            let is_open = |point: &Point| {
                point.row() < 8
                    && point.column() < 9
                    && !game.board().makes_five(*point, game.side_to_move())
            };
            let open = game.legal_moves().iter().copied().filter(is_open);
            game.play(open.choose(&mut random).unwrap());
        }
        game
    })
}

fn threat(board: &Board, point: Point, side: Side) -> Threat {
    let is_legal = board.stone_at(point).is_none() && board.foul(point, side).is_none();
    if is_legal { board.prospect(point, side).threat } else { Threat::Quiet }
}

fn best(board: &Board, side: Side) -> Threat {
    Point::all().map(|point| winning(threat(board, point, side))).max().unwrap()
}

#[test]
fn point_and_position_facts_are_those_found_point_by_point() {
    let mut fouls = HashSet::new();
    for game in positions() {
        let board = game.board();
        let sides = [game.side_to_move(), !game.side_to_move()];
        let all = PointFacts::of_all(board, sides[0]);
        for (point, &facts) in Point::all().zip(&all) {
            let expected = board.stone_at(point).is_none().then(|| PointFacts {
                shapes: sides.map(|side| board.shapes(point, side)),
                threats: sides.map(|side| threat(board, point, side)),
                foul: board.foul(point, BLACK),
            });
            assert_eq!(facts, expected.unwrap_or_default(), "{point} in {}", game.fen());
            fouls.extend(facts.foul.map(|foul| foul.name()));
        }
        let count = |side, wanted| {
            Point::all().filter(|&point| threat(board, point, side) as usize == wanted).count()
        };
        let expected = PositionFacts {
            points: sides.map(|side| std::array::from_fn(|wanted| count(side, wanted))),
            best: sides.map(|side| best(board, side)),
        };
        assert_eq!(PositionFacts::of(&all), expected);
    }
    assert_eq!(fouls.len(), 3);
}

#[test]
fn move_facts_are_those_found_by_playing_each_stone() {
    let mut traps = 0;
    let mut foul_changes = HashSet::new();
    for game in positions() {
        let before = *game.board();
        let mover = game.side_to_move();
        let legal = game.legal_moves();
        let points = PointFacts::of_all(&before, mover);
        for (&stone, facts) in legal.iter().zip(MoveFacts::of_all(before, mover, &points, legal)) {
            let mut board = before;
            board.toggle(stone, mover);
            let lines = |side| -> Vec<Point> {
                let is_on = |point, direction| {
                    before.shape(stone, side, direction) >= Shape::OpenTwo
                        && (-4..=4).any(|steps| stone.step(direction, steps) == Some(point))
                };
                let is_near = |&point: &Point| Direction::ALL.iter().any(|&way| is_on(point, way));
                board.empty().filter(is_near).collect()
            };
            let follow_ups: Vec<_> =
                lines(mover).iter().map(|&point| threat(&board, point, mover)).collect();
            let fouls = |board: &Board| {
                lines(BLACK).iter().filter_map(|&point| board.foul(point, BLACK)).count() as i32
            };
            let is_trap = |&point: &Point| {
                board.makes_five(point, WHITE) && board.foul(point, BLACK).is_some()
            };
            let expected = MoveFacts {
                reply: best(&board, !mover),
                follow_up: follow_ups.iter().copied().map(winning).max().unwrap_or_default(),
                forcing_points: follow_ups.iter().filter(|&&it| it >= Threat::Three).count(),
                new_fouls: fouls(&board) - fouls(&before),
                is_trap: mover == WHITE && lines(WHITE).iter().any(is_trap),
            };
            assert_eq!(facts, expected, "{stone} in {}", game.fen());
            traps += usize::from(facts.is_trap);
            foul_changes.insert(facts.new_fouls.signum());
        }
    }
    assert!(traps > 0 && foul_changes.len() == 3, "{traps} {foul_changes:?}");
}

#[test]
fn a_turned_game_is_the_game_seen_through_that_symmetry() {
    for game in positions() {
        let sample = game.sample();
        let symmetries = (0..8).map(|number| (&sample, Symmetry(number)));
        let seen = Batch::transformed::<Renju>(Encoding::Tactical, symmetries.clone());
        for (index, (_, symmetry)) in symmetries.enumerate() {
            let mut twin = Renju::new(game.rules());
            game.moves().iter().for_each(|point| twin.play(point.transformed(symmetry)));
            let seen = seen.select(&[index]);
            let played = Batch::of::<Renju>(Encoding::Tactical, &[twin.sample()]);
            assert_eq!((&seen.planes, &seen.legal), (&played.planes, &played.legal));
            assert_eq!(seen.position_features, played.position_features);
            assert_eq!(seen.square_features, played.square_features);
            for (slot, point) in game.legal_moves().iter().enumerate() {
                let image = point.transformed(symmetry);
                assert_eq!(usize::from(seen.slots[[0, slot]].to), image.index());
                let rows = played.slot_features.slice(s![0, twin.slot_of(image).unwrap(), ..]);
                assert_eq!(seen.slot_features.slice(s![0, slot, ..]), rows);
            }
        }
        assert_eq!(seen.planes.outer_iter().collect::<HashSet<_>>().len(), 8);
    }
}

#[test]
fn without_fouls_both_colours_are_told_the_same() {
    for game in positions().filter(|game| game.rules().freestyle) {
        let mut twin = Renju::starting_at(Board::new(game.rules()), WHITE);
        game.moves().iter().for_each(|&point| twin.play(point));
        let [own, other] =
            [game, twin].map(|game| Batch::of::<Renju>(Encoding::Tactical, &[game.sample()]));
        assert_eq!(own, other);
    }
}
