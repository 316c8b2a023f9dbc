//! A few of the newest self-play games, kept in the run folder for people to replay.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde_json::json;
use xqrl_env::SHOWN_GAMES;
use xqrl_games::{Game, Side, move_texts};
use xqrl_records::Record;

/// The version of a line, in its key `format`.
const FORMAT: u64 = 1;
const WRITE_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct RecentGames {
    /// Newest first.
    lines: VecDeque<String>,
    has_news: bool,
    written: Option<Instant>,
}

impl RecentGames {
    pub fn add<G: Game>(&mut self, game: &G, resigned: Option<Side>, round: i64) {
        let unfinished = if resigned.is_some() { "resignation" } else { "truncated" };
        let line = json!({
            "format": FORMAT,
            "game": G::SPEC.name,
            "update": round,
            "fen": game.start().fen(),
            "moves": move_texts(game.moves()),
            "result": Record::given_up(game, resigned).result.name(G::SPEC),
            "reason": game.outcome().map_or(unfinished, |outcome| outcome.ending.name()),
        });
        self.lines.push_front(format!("{line}\n"));
        self.lines.truncate(SHOWN_GAMES);
        self.has_news = true;
    }

    /// The file's contents, if it is time to write it.
    pub fn take_file(&mut self, is_last: bool) -> Option<Vec<u8>> {
        let is_due = is_last || self.written.is_none_or(|time| time.elapsed() >= WRITE_INTERVAL);
        (self.has_news && is_due).then(|| {
            self.has_news = false;
            self.written = Some(Instant::now());
            self.lines.iter().flat_map(|line| line.bytes()).collect()
        })
    }
}
