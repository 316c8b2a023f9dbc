//! Xiangqi engines in other processes, over UCI or UCCI.

use std::time::{Duration, Instant};

use xqrl_games::Game;
use xqrl_search::{Alternatives, Cancel, Forfeit, Limits, Player, Progress, Turn};

use super::dialect::Dialect;
use super::process::Process;
use super::{DEFAULT_MOVETIME, OVERTIME, POLL, START_TIMEOUT, UNTIMED_TIMEOUT};
use crate::{OutsideSpec, PlayerError, Result};

/// UCCI has no `movetime`, so an engine that is this late is sent `stop`.
const STOP_DELAY: Duration = Duration::from_millis(30);

pub(crate) struct UciClient {
    spec: OutsideSpec,
    /// None after a forfeit, until the next turn starts the engine again.
    running: Option<Running>,
    is_new_game: bool,
}

struct Running {
    process: Process,
    dialect: Dialect,
    name: Option<String>,
}

impl UciClient {
    pub fn start(spec: OutsideSpec) -> Result<UciClient> {
        let running = Running::start(&spec)
            .map_err(|reason| PlayerError::Engine { command: spec.command.clone(), reason })?;
        Ok(UciClient { spec, running: Some(running), is_new_game: true })
    }
}

impl<G: Game> Player<G> for UciClient {
    fn play(&mut self, turn: Turn<'_, G>) -> Result<G::Move, Forfeit> {
        let running = self.running.take().map_or_else(|| Running::start(&self.spec), Ok);
        let mut running = running.map_err(Forfeit::Crash)?;
        if std::mem::take(&mut self.is_new_game) {
            running.process.send(running.dialect.new_game());
        }
        running
            .dialect
            .set_lines(turn.orders.lines)
            .iter()
            .for_each(|line| running.process.send(line));
        let timeout = self.spec.timeout.unwrap_or(START_TIMEOUT);
        running.ask("isready", "readyok", timeout, &turn.orders.cancel)?;
        let mv = running.search(&self.spec, &turn)?;
        self.running = Some(running);
        Ok(mv)
    }

    fn name(&self) -> Option<&str> {
        self.running.as_ref()?.name.as_deref()
    }

    fn alternatives(&self) -> Alternatives {
        let has_multi_pv = self.running.as_ref().is_some_and(|it| it.dialect.has_multi_pv());
        if has_multi_pv { Alternatives::Lines } else { Alternatives::Bans }
    }

    fn new_game(&mut self, _seat: usize) {
        self.is_new_game = true;
    }
}

impl Running {
    fn start(spec: &OutsideSpec) -> Result<Running, String> {
        let process = Process::spawn(&spec.command, "quit").map_err(|error| error.to_string())?;
        let mut running = Running { process, dialect: Dialect::new(spec.protocol), name: None };
        let greeting = running.dialect.greeting();
        let timeout = spec.timeout.unwrap_or(START_TIMEOUT).max(OVERTIME);
        let offers = running.ask(greeting, &format!("{greeting}ok"), timeout, &Cancel::default());
        let offers = offers.map_err(|forfeit| format!("when sent `{greeting}`, it {forfeit}"))?;
        for command in running.dialect.set_up(&offers, &spec.options)? {
            running.process.send(&command);
        }
        Ok(running)
    }

    /// Sends a command, and returns the `option` lines that come before its answer.
    fn ask(
        &mut self,
        command: &str,
        answer: &str,
        mut timeout: Duration,
        cancel: &Cancel,
    ) -> Result<Vec<String>, Forfeit> {
        /// Bounds what a babbling engine can make us keep.
        const MOST_OPTIONS: usize = 1000;
        let started = Instant::now();
        let mut options = Vec::new();
        self.process.send(command);
        while let Some(left) = timeout.checked_sub(started.elapsed()) {
            if cancel.is_requested() {
                timeout = timeout.min(started.elapsed() + OVERTIME);
            }
            match self.process.receive(left.min(POLL))? {
                Some(line) if line == answer => return Ok(options),
                Some(line) if line.starts_with("id name ") => {
                    self.name = line.splitn(3, ' ').nth(2).map(str::to_owned)
                }
                Some(line) if line.starts_with("option ") && options.len() < MOST_OPTIONS => {
                    options.push(line)
                }
                _ => {}
            }
        }
        Err(self.process.hang(timeout))
    }

    fn search<G: Game>(
        &mut self,
        spec: &OutsideSpec,
        turn: &Turn<'_, G>,
    ) -> Result<G::Move, Forfeit> {
        let limits = turn.orders.limits_for(spec.limits, Limits::movetime(DEFAULT_MOVETIME));
        for command in self.dialect.go(turn, limits) {
            self.process.send(&command);
        }
        let started = Instant::now();
        let overtime = spec.timeout.unwrap_or(OVERTIME);
        let mut timeout = (!limits.is_empty())
            .then(|| spec.timeout.unwrap_or(UNTIMED_TIMEOUT))
            .filter(|_| limits.hard.is_none());
        let mut is_stopping = false;
        // A score that came without a line, from an engine that has given none.
        let (mut bare, mut has_lines) = (None::<Progress<G>>, false);
        loop {
            let time = started.elapsed();
            let is_late = limits.hard.is_some_and(|hard| time >= hard + STOP_DELAY);
            if !is_stopping && (is_late || turn.orders.cancel.is_requested()) {
                self.process.send("stop");
                is_stopping = true;
                timeout = Some(time + overtime);
            }
            if let Some(timeout) = timeout.filter(|&timeout| time >= timeout) {
                return Err(self.process.hang(timeout));
            }
            let line = self.process.receive(POLL)?.unwrap_or_default();
            let mut words = line.split_whitespace();
            match words.next() {
                Some("bestmove" | "nobestmove") => {
                    let text = words.next().unwrap_or("(none)");
                    let mv =
                        self.dialect.read_move::<G>(text).filter(|mv| turn.allowed().contains(mv));
                    if let Some((mv, bare)) = mv.zip(bare).filter(|_| !has_lines) {
                        (turn.orders.report)(&Progress { pv: vec![mv], ..bare });
                    }
                    return mv.ok_or_else(|| Forfeit::Illegal(text.chars().take(20).collect()));
                }
                Some("info") => {
                    let is_wanted = |info: &Progress<G>| info.rank < turn.orders.lines;
                    match self.dialect.read_info(&line, time).filter(is_wanted) {
                        Some(info) if info.pv.is_empty() => bare = Some(info),
                        Some(info) => {
                            has_lines = true;
                            (turn.orders.report)(&info);
                        }
                        None => {}
                    }
                }
                _ => {}
            }
        }
    }
}
