//! Any player as a UCI or UCCI engine.

use std::io::BufRead;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::Duration;

use xqrl_search::{Cancel, Limits, Orders, Progress};

use super::command::{self, Go};
use super::info::info;
use super::options::Options;
use super::worker::{self, Job, Search};
use super::{Output, Setup};
use crate::knowledge::{GameRecorder, Knowledge};
use crate::{PlayerError, Protocol, Result, Searchable};

/// Answers commands until `quit`, or until the input ends and its searches have.
pub(crate) fn run<G: Searchable>(
    setup: Setup<'_, G>,
    input: impl BufRead,
    output: &Output,
) -> Result<()> {
    let options = Options::new(setup.player)?;
    let contestant = setup.prepare(&options.spec)?;
    let rules = setup.rules;
    let seed = setup.seed;
    let recorder = GameRecorder::new(setup.knowledge.experience.clone());
    let (jobs, queue) = channel();
    let (report_start, started) = channel();
    let says_bye = thread::scope(|scope| {
        scope.spawn(move || match contestant.player() {
            Ok(player) => {
                drop(report_start);
                worker::work(player, queue, output, seed, recorder);
            }
            Err(error) => drop(report_start.send(error)),
        });
        if let Ok(error) = started.recv() {
            return Err(error);
        }
        let game = Some(G::new(rules));
        let protocol = Protocol::Uci;
        let banned = Vec::new();
        let searches = Vec::new();
        let mut engine = Engine { options, setup, output, jobs, protocol, game, banned, searches };
        let has_quit =
            xqrl_games::text::lines(input).map_while(Result::ok).any(|line| match line {
                Ok(line) => !engine.handle(&String::from_utf8_lossy(&line)),
                Err(long) => {
                    // Only a position can be that long.
                    engine.game = None;
                    output.report_error(long);
                    false
                }
            });
        engine.stop(|search| has_quit || !search.release.is_requested());
        Ok(has_quit && engine.protocol == Protocol::Ucci)
    })?;
    if says_bye {
        output.say("bye");
    }
    Ok(())
}

struct Engine<'a, G: Searchable> {
    options: Options,
    setup: Setup<'a, G>,
    output: &'a Output,
    jobs: Sender<Job<G>>,
    protocol: Protocol,
    /// None after a position that was rejected.
    game: Option<G>,
    banned: Vec<G::Move>,
    searches: Vec<Pending>,
}

/// The handles on a search that may not have answered yet.
struct Pending {
    cancel: Cancel,
    release: Cancel,
    answered: Cancel,
    /// For a search that ponders: the time that it has after `ponderhit`, if that is limited.
    ponder: Option<Option<Duration>>,
}

impl<G: Searchable> Engine<'_, G> {
    /// Carries out a line, and says whether to go on.
    fn handle(&mut self, line: &str) -> bool {
        let words: Vec<&str> = line.trim_start_matches('\u{feff}').split_whitespace().collect();
        let Some((&command, arguments)) = words.split_first() else { return true };
        let (whole, words) = (&words, arguments);
        let mut result = Ok(());
        match command {
            "uci" => self.greet(Protocol::Uci, command),
            "ucci" => self.greet(Protocol::Ucci, command),
            "isready" => self.output.say("readyok"),
            "ucinewgame" | "uccinewgame" => self.send(Job::NewGame),
            "debug" | "register" => {}
            "setoption" => result = self.set_option(words).map_err(|error| error.to_string()),
            "position" => self.set_position(words),
            "fen" | "startpos" => self.set_position(whole),
            "banmoves" => self.banned = self.legal_moves(words),
            "go" => self.go(words),
            "ponderhit" => self.ponder_hit(),
            "stop" => self.stop(|_| true),
            "quit" => return false,
            _ => result = Err("unknown command".to_owned()),
        }
        if let Err(reason) = result {
            self.output.report_error(format!("`{command}` is ignored: {reason}"));
        }
        true
    }

    fn set_position(&mut self, words: &[&str]) {
        let reject = |reason| {
            self.output
                .report_error(format!("there is no position until a good one comes: {reason}"))
        };
        self.game = command::position(words, self.setup.rules).map_err(reject).ok();
        self.game.iter().for_each(|game: &G| self.send(Job::Follow(game.clone())));
        self.banned = Vec::new();
    }

    fn send(&self, job: Job<G>) {
        self.jobs.send(job).expect("the worker runs until its queue is closed");
    }

    /// The words that are legal moves. Each other one is reported.
    fn legal_moves(&self, words: &[&str]) -> Vec<G::Move> {
        let read = |word: &&str| {
            let mv = self.game.as_ref().and_then(|game| command::legal_move(word, game));
            if mv.is_none() {
                self.output.report_error(format!("`{word}` is ignored: it is not a legal move"));
            }
            mv
        };
        words.iter().filter_map(read).collect()
    }

    fn greet(&mut self, protocol: Protocol, greeting: &str) {
        self.protocol = protocol;
        self.output.say(concat!("id name xqrl ", env!("CARGO_PKG_VERSION")));
        self.output.say("id author the xqrl project");
        self.options.offers(protocol).iter().for_each(|line| self.output.say(line));
        self.output.say(&format!("{greeting}ok"));
    }

    fn set_option(&mut self, words: &[&str]) -> Result<()> {
        let (name, value) = command::option(words);
        if matches!(&*name, "clearhash" | "newgame") {
            self.send(Job::NewGame);
            return Ok(());
        }
        if name == "knowledge" {
            return self.set_knowledge(&value);
        }
        let options = self.options.with(&name, &value)?;
        if options.spec != self.options.spec {
            let contestant = self.setup.prepare(&options.spec)?;
            // Tried here, so that a player that cannot start leaves the options as they were.
            contestant.player()?;
            self.send(Job::Replace(contestant));
        }
        self.options = options;
        Ok(())
    }

    /// An empty list leaves things as they are.
    fn set_knowledge(&mut self, parts: &str) -> Result<()> {
        if !matches!(parts, "" | "<empty>") {
            if parts != "none" && !Knowledge::<G>::suits(&self.options.spec) {
                return Err(PlayerError::TakesNoAdvice);
            }
            self.setup.knowledge = (self.setup.recall)(parts)?;
            self.send(Job::Replace(self.setup.prepare(&self.options.spec)?));
            self.send(Job::SetRecorder(GameRecorder::new(self.setup.knowledge.experience.clone())));
        }
        Ok(())
    }

    /// Always leads to an answer, whatever is wrong with the command: a GUI waits for one.
    fn go(&mut self, words: &[&str]) {
        // A search without an end would keep this one waiting for ever.
        self.stop(|search| !search.release.is_requested());
        self.searches.retain(|search| !search.answered.is_requested());
        // Without a position, every move is banned.
        let game = self.game.clone().unwrap_or_else(|| G::new(self.setup.rules));
        let go = Go::read(words, game.side_to_move(), self.options.clock);
        go.unknown
            .iter()
            .for_each(|word| self.output.report_error(format!("`{word}` in `go` is ignored")));
        let mut banned = self.banned.clone();
        let only = self.legal_moves(go.only);
        if !only.is_empty() || self.game.is_none() {
            banned.extend(game.legal_moves().iter().filter(|mv| !only.contains(mv)));
        }
        let limits = match go.limits {
            _ if go.is_infinite => Some(Limits::default()),
            limits if limits.is_empty() => None,
            limits if go.is_ponder => Some(Limits { soft: None, hard: None, ..limits }),
            limits => Some(limits),
        };
        let [cancel, release, answered] = [(); 3].map(|()| Cancel::default());
        if !go.is_infinite && !go.is_ponder {
            release.request();
        }
        let output = self.output.clone();
        let (protocol, lines) = (self.protocol, self.options.lines);
        let (replies, expected_replies) = channel();
        let replies = self.options.ponders.then_some(replies);
        let report = Arc::new(move |progress: &Progress<G>| {
            replies
                .iter()
                .filter(|_| progress.rank == 0)
                .for_each(|replies| _ = replies.send(progress.pv.get(1).copied()));
            output.say(&info(progress, protocol, lines));
        });
        let orders =
            Orders { limits, banned, cancel: cancel.clone(), report, lines, book_seed: None };
        let ponder = (go.is_ponder && !go.is_infinite).then_some(go.limits.soft);
        let pending =
            Pending { cancel, release: release.clone(), answered: answered.clone(), ponder };
        self.searches.push(pending);
        let search = Search { game, orders, protocol, expected_replies, release, answered };
        self.send(Job::Search(Box::new(search)));
    }

    fn ponder_hit(&self) {
        for search in &self.searches {
            let Some(time) = search.ponder else { continue };
            time.into_iter().for_each(|time| search.cancel.request_after(time));
            search.release.request();
        }
    }

    fn stop(&self, which: impl Fn(&Pending) -> bool) {
        for search in self.searches.iter().filter(|search| which(search)) {
            search.cancel.request();
            search.release.request();
        }
    }
}
