//! Any Renju player as a brain for Piskvork and the other managers of Gomocup's protocol.

use std::io::BufRead;
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use xqrl_games::renju::{Board, Point, Renju, Rules};
use xqrl_games::{Game, Random, Side};
use xqrl_search::{Cancel, Limits, Orders, Player, Progress, Turn};

use super::info::info;
use super::{Output, Setup};
use crate::knowledge::GameRecorder;
use crate::outside::{RENJU_RULE, coordinates, point_at};
use crate::{Protocol, Result};

/// What is kept back for the way to the manager.
const OVERHEAD: Duration = Duration::from_millis(30);

const OVER: &str = "the game is over, and no point can be played";

/// Answers commands until `END`, which also ends a search, or until the input ends.
pub(crate) fn run(setup: Setup<'_, Renju>, input: impl BufRead, output: &Output) -> Result<()> {
    let contestant = setup.prepare(&setup.player.parse()?)?;
    let rules = setup.rules;
    let seed = setup.seed;
    let end = &Cancel::default();
    let recorder = GameRecorder::new(setup.knowledge.experience.clone());
    let (commands, queue) = channel::<String>();
    let (report_start, started) = channel();
    thread::scope(|scope| {
        scope.spawn(move || {
            let player = match contestant.player() {
                Ok(player) => player,
                Err(error) => return drop(report_start.send(error)),
            };
            drop(report_start);
            let rules = Ok(rules);
            let random = seed.random();
            let clock = Clock::default();
            let mut brain =
                Brain { player, rules, stones: Vec::new(), clock, random, recorder, output, end };
            let mut lines = queue.into_iter();
            while let Some(line) = lines.next() {
                match brain.handle(&line, &mut lines) {
                    Ok(answer) => answer.iter().for_each(|answer| output.say(answer)),
                    Err(reason) => output.say(&format!("ERROR {reason}")),
                }
            }
        });
        started.recv().map_or(Ok(()), Err)?;
        for line in xqrl_games::text::lines(input).map_while(Result::ok) {
            let Ok(line) = line.map_err(|long| output.say(&format!("ERROR {long}"))) else {
                continue;
            };
            let line = xqrl_games::text::decode(&line).trim().to_owned();
            if line.eq_ignore_ascii_case("END") {
                end.request();
                break;
            }
            drop(commands.send(line));
        }
        drop(commands);
        Ok(())
    })
}

/// What `INFO` has said about the limits.
#[derive(Default)]
struct Clock {
    turn: Option<Duration>,
    left: Option<Duration>,
    has_endless_match: bool,
    depth: Option<u32>,
    nodes: Option<u64>,
}

impl Clock {
    fn limits(&self) -> Option<Limits> {
        let turn =
            self.turn.map(|time| Limits::movetime(time.saturating_sub(OVERHEAD).max(time / 2)));
        let share = self.left.filter(|_| !self.has_endless_match);
        let share =
            share.map(|left| Limits::on_clock(left.saturating_sub(OVERHEAD), Duration::ZERO, None));
        let counts = Limits { depth: self.depth, nodes: self.nodes, ..Limits::default() };
        Some(turn.into_iter().chain(share).fold(counts, Limits::and))
            .filter(|limits| !limits.is_empty())
    }
}

struct Brain<'a> {
    player: Box<dyn Player<Renju>>,
    /// Or the number of a rule that we do not play.
    rules: Result<Rules, u64>,
    /// Each with whether it is ours. The protocol names no colours.
    stones: Vec<(Point, bool)>,
    clock: Clock,
    random: Random,
    recorder: GameRecorder<Renju>,
    output: &'a Output,
    end: &'a Cancel,
}

impl Brain<'_> {
    fn handle(
        &mut self,
        line: &str,
        more: impl Iterator<Item = String>,
    ) -> Result<Option<String>, String> {
        let (command, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let size: Vec<_> =
            rest.split([' ', '\t', ',', 'x']).filter(|side| !side.is_empty()).collect();
        Ok(Some(match &*command.to_uppercase() {
            "" => return Ok(None),
            "INFO" => {
                self.note(rest);
                return Ok(None);
            }
            "ABOUT" => format!(r#"name="xqrl", version="{}""#, env!("CARGO_PKG_VERSION")),
            "START" | "RECTSTART" if !matches!(size[..], ["15"] | ["15", "15"]) => {
                return Err("only a board of 15x15 is supported".to_owned());
            }
            "START" | "RECTSTART" | "RESTART" => {
                self.stones.clear();
                self.player.new_game(0);
                self.recorder.new_game();
                "OK".to_owned()
            }
            "BEGIN" => self.think()?,
            "TURN" => self.place(rest, false).and_then(|_| self.think())?,
            "PLAY" => coordinates(self.place(rest, true)?),
            "TAKEBACK" => {
                let point = read_point(rest)?;
                let place = self.stones.iter().position(|&(stone, _)| stone == point);
                self.stones.remove(place.ok_or_else(|| format!("no stone is on {rest}"))?);
                self.game().iter().for_each(|game| self.recorder.follow_unannounced(game));
                "OK".to_owned()
            }
            "BOARD" => self.set_board(more).and_then(|()| self.think())?,
            _ => format!("UNKNOWN command `{command}`"),
        }))
    }

    /// `INFO` is never answered, so one that means nothing to us is passed over.
    fn note(&mut self, info: &str) {
        let Some((key, value)) = info.trim().split_once(' ') else { return };
        let Ok(number) = value.trim().parse::<i64>().map(|number| number.max(0) as u64) else {
            return;
        };
        let time = Duration::from_millis(number.min(1 << 40));
        let limit = Some(number).filter(|&n| n > 0);
        match &*key.to_lowercase() {
            "timeout_turn" => self.clock.turn = Some(time),
            "timeout_match" => self.clock.has_endless_match = number == 0,
            "time_left" => self.clock.left = Some(time),
            "max_depth" => {
                self.clock.depth = limit.map(|depth| depth.try_into().unwrap_or(u32::MAX))
            }
            "max_node" => self.clock.nodes = limit,
            "rule" if number == 0 => self.rules = Ok(Rules { freestyle: true }),
            "rule" if number & !1 == RENJU_RULE => self.rules = Ok(Rules { freestyle: false }),
            "rule" => self.rules = Err(number),
            _ => {}
        }
    }

    fn place(&mut self, text: &str, is_ours: bool) -> Result<Point, String> {
        let point = self.rules().and(read_point(text))?;
        if self.stones.iter().any(|&(stone, _)| stone == point) {
            return Err(format!("{text} is taken"));
        }
        self.stones.push((point, is_ours));
        Ok(point)
    }

    /// Reads on to `DONE` whatever is wrong, or the rest would be taken for commands.
    fn set_board(&mut self, lines: impl Iterator<Item = String>) -> Result<(), String> {
        let lines: Vec<_> = lines.take_while(|line| !line.eq_ignore_ascii_case("DONE")).collect();
        let before = std::mem::take(&mut self.stones);
        let placed = lines.iter().filter(|line| !line.is_empty()).try_for_each(|line| {
            match line.rsplit_once(',').map(|(point, owner)| (point, owner.trim())) {
                Some((point, owner @ ("1" | "2"))) => self.place(point, owner == "1").map(drop),
                _ => Err(format!("expected X,Y,1 or X,Y,2, found `{line}`")),
            }
        });
        placed.inspect_err(|_| self.stones = before)
    }

    fn rules(&self) -> Result<Rules, String> {
        self.rules
            .map_err(|rule| format!("rule {rule} is not supported; 4 is renju, and 0 freestyle"))
    }

    /// The stones as a game: with its moves if they came in turn, and else as a position.
    fn game(&self) -> Result<Renju, String> {
        let rules = self.rules()?;
        let is_in_turn = self.stones.windows(2).all(|pair| pair[0].1 != pair[1].1);
        let play = |mut game: Renju, &(stone, _): &(Point, bool)| {
            game.slot_of(stone)?;
            game.play(stone);
            Some(game)
        };
        let replayed = is_in_turn.then(|| self.stones.iter().try_fold(Renju::new(rules), play));
        replayed.flatten().map_or_else(|| self.position(rules), Ok)
    }

    /// The stones with us to move.
    fn position(&self, rules: Rules) -> Result<Renju, String> {
        let mut board = Board::new(rules);
        let us = Side::BOTH[self.stones.len() % 2];
        for &(stone, is_ours) in &self.stones {
            board.toggle(stone, if is_ours { us } else { !us });
        }
        let has_won = board.stones(us).any(|stone| board.makes_five(stone, us));
        if has_won { Err(OVER.to_owned()) } else { Ok(Renju::starting_at(board, us)) }
    }

    fn think(&mut self) -> Result<String, String> {
        let game = &mut self.game()?;
        if self.stones.last().is_some_and(|&(_, is_ours)| is_ours) {
            *game = self.position(game.rules())?;
        }
        self.recorder.follow_unannounced(game);
        if game.outcome().is_some() {
            return Err(OVER.to_owned());
        }
        let output = self.output.clone();
        let report = Arc::new(move |progress: &Progress<Renju>| {
            output.say(&info(progress, Protocol::Uci, 1).replacen("info", "MESSAGE", 1));
        });
        let limits = self.clock.limits();
        let orders = &Orders { limits, cancel: self.end.clone(), report, ..Orders::default() };
        let answer = self.player.play(Turn { game, seat: 0, random: &mut self.random, orders });
        let point = answer.map_err(|forfeit| format!("the engine {forfeit}"))?;
        self.stones.push((point, true));
        game.play(point);
        self.recorder.follow_unannounced(game);
        Ok(coordinates(point))
    }
}

fn read_point(text: &str) -> Result<Point, String> {
    point_at(text).ok_or_else(|| format!("expected X,Y from 0 to 14, found `{text}`"))
}
