//! The thread that owns the player, so that commands are still read while it searches.

use std::sync::mpsc::Receiver;
use std::thread;
use std::time::Duration;

use xqrl_env::Encodable;
use xqrl_games::Seed;

use super::Output;
use crate::knowledge::Diary;
use crate::{Assessment, Cancel, Contestant, Orders, Player, Progress, Protocol, Turn};

pub(super) enum Job<G: Encodable> {
    Replace(Contestant<G>),
    Keep(Diary<G>),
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
    mut diary: Diary<G>,
) {
    let mut random = seed.random();
    // Positions that a GUI only shows are not the engine's games.
    let mut own_game: Option<G> = None;
    for job in jobs {
        match job {
            Job::Replace(contestant) => match contestant.player() {
                Ok(new) => player = new,
                Err(error) => output.complain(error),
            },
            Job::Keep(new) => diary = new,
            Job::NewGame => {
                player.new_game(0);
                diary.new_game();
            }
            Job::Follow(game) => {
                let is_reply = |own: &G| {
                    game.moves().split_last().is_some_and(|(_, before)| before == own.moves())
                };
                if own_game.as_ref().is_some_and(is_reply) {
                    diary.follow_unannounced(&game);
                }
            }
            Job::Search(search) => {
                let Search { mut game, orders, protocol, expected_replies, release, answered } =
                    *search;
                let has_move = !orders.allowed(&game).is_empty();
                let answer = has_move.then(|| {
                    player.play(Turn {
                        game: &mut game,
                        seat: 0,
                        random: &mut random,
                        orders: &orders,
                    })
                });
                let best = answer.and_then(|answer| {
                    answer.map_err(|forfeit| output.complain(format!("the engine {forfeit}"))).ok()
                });
                // A move that was pondered or analysed may never be played.
                let is_played = release.is_requested();
                while !release.is_requested() {
                    thread::sleep(Duration::from_millis(1));
                }
                answered.request();
                let ponder = expected_replies
                    .try_iter()
                    .last()
                    .flatten()
                    .map(|reply| format!(" ponder {reply}"));
                output.say(&match (best, protocol) {
                    (Some(mv), _) => format!("bestmove {mv}{}", ponder.unwrap_or_default()),
                    (None, Protocol::Uci) => "bestmove (none)".to_owned(),
                    (None, _) => "nobestmove".to_owned(),
                });
                if let Some(mv) = best.filter(|_| is_played && !orders.cancel.is_requested()) {
                    game.play(mv);
                    diary.follow_unannounced(own_game.insert(game));
                }
            }
        }
    }
}

/// The `info` line for a search's progress.
pub(super) fn info<G: Encodable>(progress: &Progress<G>, protocol: Protocol) -> String {
    /// UCCI has no word for a mate: it is this many points, less the plies.
    const UCCI_MATE: i64 = 10_000;
    let Progress { depth, score, nodes, time, pv } = progress;
    let score = match (*score, protocol) {
        (None, _) => String::new(),
        (Some(Assessment::Points(points)), Protocol::Uci) => format!(" score cp {points}"),
        (Some(Assessment::WinIn(plies)), Protocol::Uci) => {
            format!(" score mate {}", plies.div_ceil(2))
        }
        (Some(Assessment::LossIn(plies)), Protocol::Uci) => {
            format!(" score mate -{}", plies.div_ceil(2))
        }
        (Some(Assessment::Points(points)), _) => format!(" score {points}"),
        (Some(Assessment::WinIn(plies)), _) => {
            format!(" score {}", UCCI_MATE - i64::from(plies))
        }
        (Some(Assessment::LossIn(plies)), _) => {
            format!(" score {}", i64::from(plies) - UCCI_MATE)
        }
    };
    let speed = (*nodes as f64 / time.as_secs_f64().max(1e-3)) as u64;
    let pv: String = pv.iter().map(|mv| format!(" {mv}")).collect();
    format!("info depth {depth}{score} nodes {nodes} nps {speed} time {} pv{pv}", time.as_millis())
}
