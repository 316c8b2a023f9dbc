//! The thread that owns the player, so that commands are still read while it searches.

use std::sync::mpsc::Receiver;
use std::thread;
use std::time::Duration;

use xqrl_env::Encodable;
use xqrl_games::Seed;
use xqrl_search::{Cancel, Orders, Player, Turn};

use super::Output;
use crate::knowledge::GameRecorder;
use crate::{Contestant, Protocol};

pub(super) enum Job<G: Encodable> {
    Replace(Contestant<G>),
    SetRecorder(GameRecorder<G>),
    NewGame,
    /// The GUI has sent this position.
    Follow(G),
    Search(Box<Search<G>>),
}

pub(super) struct Search<G: Encodable> {
    pub game: G,
    pub orders: Orders<G>,
    pub protocol: Protocol,
    /// If the GUI ponders: the second move of each line that is reported.
    pub expected_replies: Receiver<Option<G::Move>>,
    /// The answer is held back until this is requested.
    pub release: Cancel,
    /// Requested once the answer is out.
    pub answered: Cancel,
}

pub(super) fn work<G: Encodable>(
    mut player: Box<dyn Player<G>>,
    jobs: Receiver<Job<G>>,
    output: &Output,
    seed: Seed,
    mut recorder: GameRecorder<G>,
) {
    let mut random = seed.random();
    // Positions that a GUI only shows are not the engine's games.
    let mut own_game: Option<G> = None;
    for job in jobs {
        match job {
            Job::Replace(contestant) => match contestant.player() {
                Ok(new) => player = new,
                Err(error) => output.report_error(error),
            },
            Job::SetRecorder(new) => recorder = new,
            Job::NewGame => {
                player.new_game(0);
                recorder.new_game();
            }
            Job::Follow(game) => {
                let is_reply = |own: &G| {
                    game.moves().split_last().is_some_and(|(_, before)| before == own.moves())
                };
                if own_game.as_ref().is_some_and(is_reply) {
                    recorder.follow_unannounced(&game);
                }
            }
            Job::Search(search) => {
                let Search { mut game, orders, protocol, expected_replies, release, answered } =
                    *search;
                let has_move = !orders.allowed(&game).is_empty();
                let turn = Turn { game: &mut game, seat: 0, random: &mut random, orders: &orders };
                let report = |forfeit| output.report_error(format!("the engine {forfeit}"));
                let best = if has_move { player.play(turn).map_err(report).ok() } else { None };
                // A move that was pondered or analysed may never be played.
                let is_played = release.is_requested();
                while !release.is_requested() {
                    thread::sleep(Duration::from_millis(1));
                }
                answered.request();
                let reply = expected_replies.try_iter().last().flatten();
                let ponder = reply.map(|reply| format!(" ponder {reply}"));
                output.say(&match (best, protocol) {
                    (Some(mv), _) => format!("bestmove {mv}{}", ponder.unwrap_or_default()),
                    (None, Protocol::Uci) => "bestmove (none)".to_owned(),
                    (None, _) => "nobestmove".to_owned(),
                });
                if let Some(mv) = best.filter(|_| is_played && !orders.cancel.is_requested()) {
                    game.play(mv);
                    recorder.follow_unannounced(own_game.insert(game));
                }
            }
        }
    }
}
