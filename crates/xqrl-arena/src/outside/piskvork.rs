//! Renju engines in other processes, over Piskvork's protocol.

use std::time::{Duration, Instant};

use xqrl_games::renju::{Point, Renju};
use xqrl_games::{Game, Side};
use xqrl_search::{Alternatives, Cancel, Forfeit, Limits, Player, Progress, Turn};

use super::process::Process;
use super::{DEFAULT_MOVETIME, OVERTIME, POLL, START_TIMEOUT, UNTIMED_TIMEOUT, read_message};
use crate::{OutsideSpec, PlayerError, Result};

/// The value of `INFO rule` for Renju; 0 is freestyle.
pub(crate) const RENJU_RULE: u64 = 4;

pub(crate) fn coordinates(point: Point) -> String {
    format!("{},{}", point.column(), point.row())
}

pub(crate) fn point_at(text: &str) -> Option<Point> {
    let (column, row) = text.split_once(',')?;
    Point::new(column.trim().parse().ok()?, row.trim().parse().ok()?)
}

pub(crate) struct PiskvorkClient {
    spec: OutsideSpec,
    /// None after a forfeit, until the next turn starts the engine again.
    process: Option<Process>,
    /// Whether it has moved in a game that has since ended.
    has_old_game: bool,
    has_moved: bool,
}

impl PiskvorkClient {
    pub fn start(spec: OutsideSpec) -> Result<PiskvorkClient> {
        let process = launch(&spec)
            .map_err(|reason| PlayerError::Engine { command: spec.command.clone(), reason })?;
        Ok(PiskvorkClient { spec, process: Some(process), has_old_game: false, has_moved: false })
    }
}

fn launch(spec: &OutsideSpec) -> Result<Process, String> {
    let mut process = Process::spawn(&spec.command, "END").map_err(|error| error.to_string())?;
    let command = format!("START {}", Point::SIDE);
    let timeout = spec.timeout.unwrap_or(START_TIMEOUT).max(OVERTIME);
    match ask(&mut process, &command, timeout, &Cancel::default(), drop) {
        Ok(answer) if answer == "OK" => Ok(process),
        Ok(answer) => Err(format!("when sent `{command}`, it answered `{answer}`")),
        Err(forfeit) => Err(format!("when sent `{command}`, it {forfeit}")),
    }
}

/// Sends a command, and returns the first line that is an answer; `hear` gets the others. The protocol cannot stop a
/// search, so a cancelled one has only a little longer.
fn ask(
    process: &mut Process,
    command: &str,
    mut timeout: Duration,
    cancel: &Cancel,
    mut hear: impl FnMut(String),
) -> Result<String, Forfeit> {
    let started = Instant::now();
    process.send(command);
    while started.elapsed() < timeout {
        if cancel.is_requested() {
            timeout = timeout.min(started.elapsed() + OVERTIME);
        }
        let line = process.receive(POLL)?.unwrap_or_default();
        let is_answer = line.starts_with(|glyph: char| glyph.is_ascii_digit() || glyph == '-')
            || ["OK", "ERROR", "UNKNOWN", "SUGGEST"].iter().any(|word| line.starts_with(word));
        if is_answer {
            return Ok(line.chars().take(80).collect());
        }
        hear(line);
    }
    Err(process.hang(timeout))
}

impl Player<Renju> for PiskvorkClient {
    fn play(&mut self, turn: Turn<'_, Renju>) -> Result<Point, Forfeit> {
        let spec = &self.spec;
        let cancel = &turn.orders.cancel;
        let must_restart = std::mem::take(&mut self.has_old_game);
        // `RESTART` is optional; an engine without it is started anew.
        let ready = self.process.take().and_then(|mut process| {
            let is_ready = !must_restart
                || ask(&mut process, "RESTART", OVERTIME, cancel, drop)
                    .is_ok_and(|answer| answer == "OK");
            is_ready.then_some(process)
        });
        let mut process = ready.map_or_else(|| launch(spec), Ok).map_err(Forfeit::Crash)?;

        let limits = turn.orders.limits_for(spec.limits, Limits::movetime(DEFAULT_MOVETIME));
        let allowed = limits.hard.unwrap_or(spec.timeout.unwrap_or(UNTIMED_TIMEOUT));
        for (key, value) in settings(turn.game, limits, allowed).iter().chain(&spec.options) {
            process.send(&format!("INFO {key} {value}"));
        }
        let timeout = allowed + spec.timeout.unwrap_or(OVERTIME);
        let (started, mut last) = (Instant::now(), None::<Progress<Renju>>);
        let hear = |line: String| last = read_message(&line, started.elapsed()).or(last.take());
        let answer = ask(&mut process, &board(turn.game), timeout, cancel, hear)?;
        let point = point_at(answer.trim_start_matches("SUGGEST"))
            .filter(|point| turn.allowed().contains(point));
        let point = point.ok_or(Forfeit::Illegal(answer))?;
        if let Some(mut progress) = last {
            // Engines name the points of a line in ways of their own, or give none.
            if progress.pv.first() != Some(&point) {
                progress.pv = vec![point];
            }
            (turn.orders.report)(&progress);
        }
        self.process = Some(process);
        self.has_moved = true;
        Ok(point)
    }

    fn alternatives(&self) -> Alternatives {
        Alternatives::None
    }

    fn new_game(&mut self, _seat: usize) {
        self.has_old_game |= std::mem::take(&mut self.has_moved);
    }
}

fn settings(game: &Renju, limits: Limits, time: Duration) -> Vec<(String, String)> {
    let settings = [
        ("rule", Some(if game.rules().freestyle { 0 } else { RENJU_RULE })),
        ("timeout_match", Some(0)),
        ("timeout_turn", Some(time.as_millis() as u64)),
        ("time_left", Some(i32::MAX as u64)),
        ("max_depth", limits.depth.map(u64::from)),
        ("max_node", limits.nodes),
    ];
    let given = settings.into_iter().filter_map(|(key, value)| Some((key, value?)));
    given.map(|(key, value)| (key.to_owned(), value.to_string())).collect()
}

/// The stones in the order of play, by which engines tell the colours; those of a set-up position
/// come first, in turns.
fn board(game: &Renju) -> String {
    let start = game.start();
    let board = game.board();
    let mut set_up = Side::BOTH.map(|side| start.board().stones(side));
    let turns = (0..2 * Point::COUNT).filter_map(|turn| set_up[turn % 2].next());
    let line = |stone| {
        let owner = if board.stone_at(stone) == Some(game.side_to_move()) { 1 } else { 2 };
        format!("{},{owner}\n", coordinates(stone))
    };
    let lines: String = turns.chain(game.moves().iter().copied()).map(line).collect();
    format!("BOARD\n{lines}DONE")
}
