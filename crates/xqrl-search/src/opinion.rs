//! Asking any player for its move together with its reasons.

use std::sync::{Arc, Mutex, PoisonError};

use xqrl_games::Game;

use crate::{Forfeit, Orders, Player, Progress, Turn};

/// A player's move, and its last report on that move.
pub struct Opinion<G: Game> {
    /// The move.
    pub mv: G::Move,
    /// The report, unless the search was ended before it made one.
    pub progress: Option<Progress<G>>,
}

/// Lets `player` take a turn under `orders` in place of the turn's own.
pub fn consult<G: Game>(
    player: &mut dyn Player<G>,
    turn: &mut Turn<'_, G>,
    orders: Orders<G>,
) -> Result<Opinion<G>, Forfeit> {
    let last = Arc::new(Mutex::new(None));
    let heard = Arc::clone(&last);
    let report = orders.report;
    let listen = move |progress: &Progress<G>| {
        report(progress);
        *heard.lock().unwrap_or_else(PoisonError::into_inner) = Some(progress.clone());
    };
    let orders = &Orders { report: Arc::new(listen), ..orders };
    let mv = player.play(Turn { game: turn.game, seat: turn.seat, random: turn.random, orders })?;
    let progress = last.lock().unwrap_or_else(PoisonError::into_inner).take();
    Ok(Opinion { mv, progress: progress.filter(|progress| progress.pv.first() == Some(&mv)) })
}
