//! Fitting the evaluation's weights, so that its scores foretell the results of games.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use xqrl_games::xiangqi::{Board, Move, Sample, Xiangqi};
use xqrl_games::{Game, MoverValue, Seed, Side};
use xqrl_records::{Example, LabelSet, Record};
use xqrl_search::Assessment;
use xqrl_search::xiangqi::evaluation::{
    FULL_CHANCES, FULL_PHASE, for_each_term, phase, winning_chances,
};
use xqrl_search::xiangqi::{WEIGHT_COUNT, Weights};

/// One game in this many is held out.
const HELD_OUT_EVERY: u64 = 10;
const BATCH: usize = 4096;
/// A batch is summed in pieces of this size, in order, so that threads change nothing.
const PIECE: usize = 512;
/// The most points that a weight moves in the first step; it falls to 0 in the last.
const FIRST_STEP: f32 = 2.0;
/// The pull of each weight towards its start, which holds those that few positions speak to.
const PULL: f32 = 1.5e-8;

type Vector = [[f32; 2]; WEIGHT_COUNT];

/// A quiet position, as the evaluation sees it.
struct QuietPosition {
    /// Each weight that applies, and how often.
    terms: Box<[(u16, i16)]>,
    /// The opening weights' share.
    phase: f32,
    /// The share of a lead that counts, for the mover and for the other side.
    chances: [f32; 2],
    /// The mover's points: 1, a half or 0.
    result: f32,
}

/// Positions with known results, gathered for fitting.
#[derive(Default)]
pub struct Fit {
    training: Vec<QuietPosition>,
    held_out: Vec<QuietPosition>,
}

/// What a fit achieved. An error is the mean squared one of the expected points.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct FitReport {
    /// Those fitted on.
    positions: usize,
    /// Those of the games that were held out.
    held_out_positions: usize,
    train_error_before: f64,
    train_error: f64,
    held_out_error_before: f64,
    held_out_error: f64,
}

impl Fit {
    /// Adds the quiet positions of the games that have a result.
    pub fn add(&mut self, records: &[&Record<Xiangqi>]) {
        let games = records.par_iter().map(|record| (record.split_key(), quiet_positions(record)));
        for (key, positions) in games.collect::<Vec<_>>() {
            self.set_for(key).extend(positions);
        }
    }

    /// Adds the quiet positions of a teacher's, each with its value in place of a result.
    pub fn add_labels(&mut self, labels: &LabelSet<Sample>, most: usize) {
        for (key, &Example { sample, slot, value }) in labels.examples() {
            let board = sample.board();
            let legal = board.legal_moves();
            if self.positions() < most && is_quiet(&board, &legal, legal[usize::from(slot)]) {
                self.set_for(key).extend(value.map(|value| QuietPosition::valued(&board, value)));
            }
        }
    }

    fn set_for(&mut self, split_key: u64) -> &mut Vec<QuietPosition> {
        let is_held_out = split_key.is_multiple_of(HELD_OUT_EVERY);
        if is_held_out { &mut self.held_out } else { &mut self.training }
    }

    /// The positions so far.
    pub fn positions(&self) -> usize {
        self.training.len() + self.held_out.len()
    }

    /// Descends from `start` with Adam, keeping each weight within its bounds.
    /// `None` if there is no position to fit on, or none held out.
    pub fn run(mut self, start: &Weights, epochs: u32, seed: Seed) -> Option<(Weights, FitReport)> {
        if self.training.is_empty() || self.held_out.is_empty() {
            return None;
        }
        let as_vector = |weights: &Weights| weights.0.map(|pair| pair.map(|weight| weight as f32));
        let origin = as_vector(start);
        let bounds = Weights::bounds();
        let mut weights = origin;
        let mut moments = [[0.0_f32; 2]; 2 * WEIGHT_COUNT];
        let steps = epochs as usize * self.training.len().div_ceil(BATCH);
        let mut step = 0;
        for epoch in 0..epochs {
            self.training.shuffle(&mut seed.child(epoch.into()).random());
            for batch in self.training.chunks(BATCH) {
                let slopes = gradient(batch, &weights);
                let rate = FIRST_STEP * (1.0 - step as f32 / steps as f32);
                step += 1;
                let correction = (1.0 - 0.999_f32.powi(step)).sqrt() / (1.0 - 0.9_f32.powi(step));
                for (index, [mean, square]) in moments.iter_mut().enumerate() {
                    let term = index / 2;
                    let phase = index % 2;
                    let weight = &mut weights[term][phase];
                    let slope = slopes[term][phase] + PULL * (*weight - origin[term][phase]);
                    *mean = 0.9 * *mean + 0.1 * slope;
                    *square = 0.999 * *square + 0.001 * slope * slope;
                    *weight -= rate * correction * *mean / (square.sqrt() + 1e-10);
                    *weight =
                        weight.clamp(*bounds[term].start() as f32, *bounds[term].end() as f32);
                }
            }
        }
        let fitted = Weights(weights.map(|pair| pair.map(|weight| weight.round() as i32)));
        let report = FitReport {
            positions: self.training.len(),
            held_out_positions: self.held_out.len(),
            train_error_before: mean_error(&self.training, &origin),
            train_error: mean_error(&self.training, &as_vector(&fitted)),
            held_out_error_before: mean_error(&self.held_out, &origin),
            held_out_error: mean_error(&self.held_out, &as_vector(&fitted)),
        };
        Some((fitted, report))
    }
}

fn quiet_positions(record: &Record<Xiangqi>) -> Vec<QuietPosition> {
    let mut positions = Vec::new();
    if record.result.value_for(Side::First).is_some() {
        record.replay(Default::default(), |game, played| {
            let value = record.result.value_for(game.side_to_move());
            let value = value.filter(|_| is_quiet(game.board(), game.legal_moves(), played));
            positions.extend(value.map(|value| QuietPosition::valued(game.board(), value)));
        });
    }
    positions
}

/// The evaluation is only ever trusted where no capture is about to change it.
fn is_quiet(board: &Board, legal: &[Move], best: Move) -> bool {
    let wins_material = |&mv: &Move| board.piece_at(mv.to).is_some() && board.exchange(mv) > 0;
    !board.in_check() && board.piece_at(best.to).is_none() && !legal.iter().any(wins_material)
}

impl QuietPosition {
    fn valued(board: &Board, value: MoverValue) -> QuietPosition {
        QuietPosition::of(board, f32::midpoint(value.0, 1.0))
    }

    fn of(board: &Board, result: f32) -> QuietPosition {
        let mut counts = [0; WEIGHT_COUNT];
        for_each_term(board, |index, count| counts[index] += count as i16);
        let mover = board.side_to_move();
        let terms = (0..).zip(counts).filter(|&(_, count)| count != 0).collect();
        let phase = phase(board) as f32 / FULL_PHASE as f32;
        let chances =
            [mover, !mover].map(|side| winning_chances(board, side) as f32 / FULL_CHANCES as f32);
        QuietPosition { terms, phase, chances, result }
    }

    /// The expected points less the real ones, and how fast the first rise with the raw score.
    fn error(&self, weights: &Vector) -> (f32, f32) {
        let term = |&(index, count): &(u16, i16)| {
            let [opening, endgame] = weights[usize::from(index)];
            f32::from(count) * (endgame + self.phase * (opening - endgame))
        };
        let score: f32 = self.terms.iter().map(term).sum();
        let scale = self.chances[usize::from(score <= 0.0)] / Assessment::SCALE;
        let expected = 1.0 / (1.0 + (-score * scale).exp());
        (expected - self.result, expected * (1.0 - expected) * scale)
    }
}

fn mean_error(set: &[QuietPosition], weights: &Vector) -> f64 {
    set.iter().map(|position| f64::from(position.error(weights).0).powi(2)).sum::<f64>()
        / set.len() as f64
}

fn gradient(batch: &[QuietPosition], weights: &Vector) -> Vector {
    let of_piece = |piece: &[QuietPosition]| {
        let mut sum = [[0.0; 2]; WEIGHT_COUNT];
        for position in piece {
            let (error, steepness) = position.error(weights);
            let slope = 2.0 * error * steepness / batch.len() as f32;
            for &(index, count) in &position.terms {
                let [opening, endgame] = &mut sum[usize::from(index)];
                *opening += slope * f32::from(count) * position.phase;
                *endgame += slope * f32::from(count) * (1.0 - position.phase);
            }
        }
        sum
    };
    let mut total = [[0.0; 2]; WEIGHT_COUNT];
    for sum in batch.par_chunks(PIECE).map(of_piece).collect::<Vec<Vector>>() {
        let pairs = total.as_flattened_mut().iter_mut().zip(sum.as_flattened());
        pairs.for_each(|(total, part)| *total += part);
    }
    total
}

#[cfg(test)]
mod tests {
    use xqrl_games::xiangqi::{Fen, Kind, START_FEN};
    use xqrl_search::xiangqi::Term;
    use xqrl_search::xiangqi::evaluation::evaluate;

    use super::*;

    fn a_horse_up(result: f32) -> QuietPosition {
        QuietPosition::of(&START_FEN.replacen('n', "1", 1).parse::<Fen>().unwrap().board, result)
    }

    #[test]
    fn the_model_is_the_evaluation() {
        let weights = Weights::load(None).unwrap();
        let board = START_FEN.replacen('n', "1", 1).parse::<Fen>().unwrap().board;
        let (expected, _) = a_horse_up(0.0).error(&weights.0.map(|pair| pair.map(|it| it as f32)));
        let score = Assessment::SCALE * (expected / (1.0 - expected)).ln();
        assert!((score - evaluate(&board, &weights) as f32).abs() < 1.5);
    }

    #[test]
    fn a_piece_that_only_loses_falls_within_its_bounds() {
        let start = Weights::load(None).unwrap();
        let fit = Fit { training: vec![a_horse_up(0.0)], held_out: vec![a_horse_up(0.0)] };
        let (fitted, report) = fit.run(&start, 2000, Seed::new(0)).unwrap();
        let horse = Term::Material.at(Kind::Horse.index());
        assert!(fitted.0[horse][0] < start.0[horse][0] - 50);
        assert!(report.held_out_error_before > 0.5 && report.held_out_error < 0.05, "{report:?}");
        assert_eq!(fitted.0[Term::Tempo.at(0)][0], 0);
    }
}
