//! The players that do not search.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rand::seq::IndexedRandom;
use rayon::prelude::*;
use xqrl_env::{Evaluation, Evaluator};
use xqrl_games::Game;

use crate::{Assessment, Forfeit, Player, Progress, Turn};

/// Plays a uniformly random legal move.
pub struct RandomPlayer;

impl<G: Game> Player<G> for RandomPlayer {
    fn play(&mut self, turn: Turn<'_, G>) -> Result<G::Move, Forfeit> {
        Ok(any_of(&turn.allowed(), turn))
    }
}

/// Mates if it can, and else takes the best [`Game::greedy_score`]. Ties are broken at random.
pub struct GreedyPlayer;

impl<G: Game> Player<G> for GreedyPlayer {
    fn play(&mut self, turn: Turn<'_, G>) -> Result<G::Move, Forfeit> {
        let allowed = turn.allowed();
        Ok(any_of(&greedy_moves(turn.game, allowed), turn))
    }

    fn play_all(&mut self, turns: Vec<Turn<'_, G>>) -> Vec<Result<G::Move, Forfeit>> {
        turns.into_par_iter().map(|turn| GreedyPlayer.play(turn)).collect()
    }
}

fn greedy_moves<G: Game>(game: &mut G, moves: Vec<G::Move>) -> Vec<G::Move> {
    let mover = game.side_to_move();
    let mut score = |mv| {
        let mates = game.outcome_after(mv).is_some_and(|outcome| outcome.winner == Some(mover));
        if mates { i32::MAX } else { game.greedy_score(mv) }
    };
    let scored: Vec<_> = moves.into_iter().map(|mv| (score(mv), mv)).collect();
    let best = scored.iter().map(|&(score, _)| score).max();
    scored.into_iter().filter(|&(score, _)| Some(score) == best).map(|(_, mv)| mv).collect()
}

fn any_of<G: Game>(moves: &[G::Move], turn: Turn<'_, G>) -> G::Move {
    let mv = *moves.choose(turn.random).expect("a turn has an allowed move");
    report(&turn, mv, None, Duration::ZERO)
}

/// Reports a move that took no search, and returns it.
fn report<G: Game>(
    turn: &Turn<'_, G>,
    mv: G::Move,
    score: Option<Assessment>,
    time: Duration,
) -> G::Move {
    (turn.orders.report)(&Progress { rank: 0, depth: 1, score, nodes: 1, time, pv: vec![mv] });
    mv
}

/// Plays a net's policy.
pub struct NetPlayer<G> {
    /// The net.
    pub net: Arc<dyn Evaluator<G>>,
    /// 0 plays the top move, 1 draws from the policy as it is.
    pub temperature: f32,
}

impl<G: Game> Player<G> for NetPlayer<G> {
    fn play(&mut self, turn: Turn<'_, G>) -> Result<G::Move, Forfeit> {
        self.play_all(vec![turn]).remove(0)
    }

    fn play_all(&mut self, turns: Vec<Turn<'_, G>>) -> Vec<Result<G::Move, Forfeit>> {
        let started = Instant::now();
        let games: Vec<&G> = turns.iter().map(|turn| &*turn.game).collect();
        let samples: Vec<_> = games.into_par_iter().map(G::sample).collect();
        let choose = |(evaluation, turn): (Evaluation, Turn<'_, G>)| {
            let slots = turn.game.legal_moves().iter().zip(evaluation.policy);
            let (moves, policy): (Vec<G::Move>, _) =
                slots.filter(|(mv, _)| !turn.orders.banned.contains(mv)).unzip();
            let mv =
                moves[Evaluation { policy, ..evaluation }.draw_slot(self.temperature, turn.random)];
            let score = Some(Assessment::of_value(evaluation.value.0 / self.net.win_value()));
            Ok(report(&turn, mv, score, started.elapsed()))
        };
        self.net.evaluate(&samples).into_iter().zip(turns).map(choose).collect()
    }
}

#[cfg(test)]
mod tests {
    use xqrl_games::xiangqi::Xiangqi;

    use super::*;

    fn greedy_choices(fen: &str) -> String {
        let mut game = Xiangqi::from_fen(fen, Default::default()).unwrap();
        let moves = game.legal_moves().to_vec();
        format!("{:?}", greedy_moves(&mut game, moves))
    }

    #[test]
    fn greedy_takes_the_most_material_but_mates_first() {
        assert_eq!(greedy_choices("3k5/9/9/9/9/n2p5/9/9/R2c5/5K3 w"), "[a1d1]");
        assert_eq!(greedy_choices("3k5/R8/9/9/9/9/9/9/p7R/4K4 w"), "[i1a1, i1d1, i1i9]");
    }
}
