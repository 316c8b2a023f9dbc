//! Asking any player for its move together with its reasons.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, PoisonError};

use xqrl_games::Game;

use crate::{Alternatives, Forfeit, Orders, Player, Progress, Turn};

/// A player's move, and its last report on that move.
pub struct Opinion<G: Game> {
    /// The move.
    pub mv: G::Move,
    /// The report, unless the search was ended before it made one.
    pub progress: Option<Progress<G>>,
    /// The last reports on other moves, best first, if several lines were asked for.
    pub others: Vec<Progress<G>>,
}

/// Lets `player` take a turn under `orders` in place of the turn's own.
pub fn consult<G: Game>(
    player: &mut dyn Player<G>,
    turn: &mut Turn<'_, G>,
    orders: Orders<G>,
) -> Result<Opinion<G>, Forfeit> {
    // By move: a search that ends between two of its lines has not yet come back to some.
    let last = Arc::new(Mutex::new(Vec::<Progress<G>>::new()));
    let heard = Arc::clone(&last);
    let (report, wanted) = (orders.report, orders.lines);
    let listen = move |progress: &Progress<G>| {
        report(progress);
        let mut heard = heard.lock().unwrap_or_else(PoisonError::into_inner);
        heard.retain(|line| line.pv.first() != progress.pv.first());
        heard.push(progress.clone());
    };
    let orders = &Orders { report: Arc::new(listen), ..orders };
    let mv = player.play(Turn { game: turn.game, seat: turn.seat, random: turn.random, orders })?;
    let mut others = std::mem::take(&mut *last.lock().unwrap_or_else(PoisonError::into_inner));
    let best = others.iter().rfind(|line| line.rank == 0);
    let progress = best.filter(|best| best.pv.first() == Some(&mv)).cloned();
    others.retain(|line| line.pv.first().is_some_and(|&first| first != mv));
    others.reverse();
    others.sort_by_key(|line| (Reverse(line.depth), line.rank));
    others.truncate(wanted.saturating_sub(1));
    Ok(Opinion { mv, progress, others })
}

/// The same, but a move that the search took up too late to score is searched again alone.
pub fn consult_for_score<G: Game>(
    player: &mut dyn Player<G>,
    turn: &mut Turn<'_, G>,
    orders: Orders<G>,
) -> Result<Opinion<G>, Forfeit> {
    let opinion = consult(player, turn, orders.clone())?;
    if opinion.progress.is_some() || player.alternatives() == Alternatives::None {
        return Ok(opinion);
    }
    let banned = turn.game.legal_moves().iter().copied().filter(|&mv| mv != opinion.mv).collect();
    match consult(player, turn, Orders { banned, lines: 1, ..orders }) {
        // Not every engine knows how to leave moves out.
        Err(Forfeit::Illegal(_)) => Ok(opinion),
        alone => Ok(Opinion { progress: alone?.progress, ..opinion }),
    }
}
