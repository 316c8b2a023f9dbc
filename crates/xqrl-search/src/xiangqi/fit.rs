//! Fitting the evaluation's weights, so that its scores foretell the results of games.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use xqrl_games::xiangqi::{Board, Move, Sample, Xiangqi};
use xqrl_games::{Game, MoverValue, Seed, Side};
use xqrl_records::{Example, LabelSet, Record};

use super::evaluation::{FULL_CHANCES, FULL_PHASE, for_each_term, phase, winning_chances};
use super::weights::{GROUPS, WEIGHT_COUNT, Weights};
use crate::Assessment;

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
struct Observation {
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
    training: Vec<Observation>,
    held_out: Vec<Observation>,
}

/// What a fit achieved. An error is the mean squared one of the expected points.
#[derive(Clone, Copy, Debug)]
pub struct FitReport {
    /// Positions fitted on.
    pub positions: usize,
    /// Positions of the games that were held out.
    pub held_out_positions: usize,
    /// The error on the first, before and after.
    pub training_error: [f64; 2],
    /// The error on the second, before and after.
    pub held_out_error: [f64; 2],
}

impl Fit {
    /// Adds the quiet positions of the games that have a result.
    pub fn add(&mut self, records: &[&Record<Xiangqi>]) {
        let observed: Vec<_> =
            records.par_iter().map(|record| (record.split_key(), observe(record))).collect();
        for (key, observations) in observed {
            self.set_for(key).extend(observations);
        }
    }

    /// Adds the quiet positions of a teacher's, each with its value in place of a result.
    pub fn add_labels(&mut self, labels: &LabelSet<Sample>, most: usize) {
        for (key, &Example { sample, slot, value }) in labels.examples() {
            let board = sample.board();
            let legal = board.legal_moves();
            if self.positions() < most && is_quiet(&board, &legal, legal[usize::from(slot)]) {
                self.set_for(key).extend(value.map(|value| Observation::valued(&board, value)));
            }
        }
    }

    fn set_for(&mut self, split_key: u64) -> &mut Vec<Observation> {
        if split_key.is_multiple_of(HELD_OUT_EVERY) {
            &mut self.held_out
        } else {
            &mut self.training
        }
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
        let bounds: Vec<_> =
            GROUPS.iter().flat_map(|group| std::iter::repeat_n(&group.bounds, group.len)).collect();
        let (mut weights, mut moments) = (origin, [[0.0_f32; 2]; 2 * WEIGHT_COUNT]);
        let (steps, mut step) = (epochs as usize * self.training.len().div_ceil(BATCH), 0);
        for epoch in 0..epochs {
            self.training.shuffle(&mut seed.child(epoch.into()).random());
            for batch in self.training.chunks(BATCH) {
                let slopes = gradient(batch, &weights);
                let rate = FIRST_STEP * (1.0 - step as f32 / steps as f32);
                step += 1;
                let correction = (1.0 - 0.999_f32.powi(step)).sqrt() / (1.0 - 0.9_f32.powi(step));
                for (index, [mean, square]) in moments.iter_mut().enumerate() {
                    let (term, phase) = (index / 2, index % 2);
                    let weight = &mut weights[term][phase];
                    let slope = slopes[term][phase] + PULL * (*weight - origin[term][phase]);
                    (*mean, *square) =
                        (0.9 * *mean + 0.1 * slope, 0.999 * *square + 0.001 * slope * slope);
                    *weight -= rate * correction * *mean / (square.sqrt() + 1e-10);
                    *weight =
                        weight.clamp(*bounds[term].start() as f32, *bounds[term].end() as f32);
                }
            }
        }
        let fitted = Weights(weights.map(|pair| pair.map(|weight| weight.round() as i32)));
        let errors = |set| [origin, as_vector(&fitted)].map(|weights| mean_error(set, &weights));
        let report = FitReport {
            positions: self.training.len(),
            held_out_positions: self.held_out.len(),
            training_error: errors(&self.training),
            held_out_error: errors(&self.held_out),
        };
        Some((fitted, report))
    }
}

fn observe(record: &Record<Xiangqi>) -> Vec<Observation> {
    let mut observations = Vec::new();
    if record.result.value_for(Side::First).is_some() {
        record.replay(Default::default(), |game, played| {
            let value = record.result.value_for(game.side_to_move());
            let value = value.filter(|_| is_quiet(game.board(), game.legal_moves(), played));
            observations.extend(value.map(|value| Observation::valued(game.board(), value)));
        });
    }
    observations
}

/// The evaluation is only ever trusted where no capture is about to change it.
fn is_quiet(board: &Board, legal: &[Move], best: Move) -> bool {
    let wins_material = |&mv: &Move| board.piece_at(mv.to).is_some() && board.exchange(mv) > 0;
    !board.in_check() && board.piece_at(best.to).is_none() && !legal.iter().any(wins_material)
}

impl Observation {
    fn valued(board: &Board, value: MoverValue) -> Observation {
        Observation::of(board, f32::midpoint(value.0, 1.0))
    }

    fn of(board: &Board, result: f32) -> Observation {
        let mut counts = [0; WEIGHT_COUNT];
        for_each_term(board, |index, count| counts[index] += count as i16);
        let mover = board.side_to_move();
        Observation {
            terms: (0..).zip(counts).filter(|&(_, count)| count != 0).collect(),
            phase: phase(board) as f32 / FULL_PHASE as f32,
            chances: [mover, !mover]
                .map(|side| winning_chances(board, side) as f32 / FULL_CHANCES as f32),
            result,
        }
    }

    /// The expected points less the real ones, and how fast the first rise with the raw score.
    fn miss(&self, weights: &Vector) -> (f32, f32) {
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

fn mean_error(set: &[Observation], weights: &Vector) -> f64 {
    set.iter().map(|observation| f64::from(observation.miss(weights).0).powi(2)).sum::<f64>()
        / set.len() as f64
}

fn gradient(batch: &[Observation], weights: &Vector) -> Vector {
    let of_piece = |piece: &[Observation]| {
        let mut sum = [[0.0; 2]; WEIGHT_COUNT];
        for observation in piece {
            let (miss, steepness) = observation.miss(weights);
            let slope = 2.0 * miss * steepness / batch.len() as f32;
            for &(index, count) in &observation.terms {
                let [opening, endgame] = &mut sum[usize::from(index)];
                *opening += slope * f32::from(count) * observation.phase;
                *endgame += slope * f32::from(count) * (1.0 - observation.phase);
            }
        }
        sum
    };
    let mut total = [[0.0; 2]; WEIGHT_COUNT];
    for sum in batch.par_chunks(PIECE).map(of_piece).collect::<Vec<Vector>>() {
        total
            .as_flattened_mut()
            .iter_mut()
            .zip(sum.as_flattened())
            .for_each(|(total, part)| *total += part);
    }
    total
}

#[cfg(test)]
mod tests {
    use xqrl_games::xiangqi::{Fen, Kind, START_FEN};

    use super::super::evaluation::evaluate;
    use super::super::weights::Term;
    use super::*;

    fn a_horse_up(result: f32) -> Observation {
        Observation::of(&START_FEN.replacen('n', "1", 1).parse::<Fen>().unwrap().board, result)
    }

    #[test]
    fn the_model_is_the_evaluation() {
        let weights = Weights::load(None).unwrap();
        let score =
            evaluate(&START_FEN.replacen('n', "1", 1).parse::<Fen>().unwrap().board, &weights);
        let (expected, _) =
            a_horse_up(0.0).miss(&weights.0.map(|pair| pair.map(|weight| weight as f32)));
        assert!(
            (Assessment::SCALE * (expected / (1.0 - expected)).ln() - score as f32).abs() < 1.5
        );
    }

    #[test]
    fn a_piece_that_only_loses_falls_within_its_bounds() {
        let start = Weights::load(None).unwrap();
        let fit = Fit { training: vec![a_horse_up(0.0)], held_out: vec![a_horse_up(0.0)] };
        let (fitted, report) = fit.run(&start, 2000, Seed::new(0)).unwrap();
        let horse = Term::Material.at(Kind::Horse.index());
        assert!(fitted.0[horse][0] < start.0[horse][0] - 50);
        assert!(report.held_out_error[0] > 0.5 && report.held_out_error[1] < 0.05, "{report:?}");
        assert_eq!(fitted.0[Term::Tempo.at(0)][0], 0);
    }
}
