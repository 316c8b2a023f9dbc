//! The loop that shows a session and reads a person's lines.

use std::io::BufRead;
use std::time::Instant;

use xqrl_arena::Searchable;
use xqrl_arena::session::{Choice, Concession, Session, Start};
use xqrl_games::xiangqi::BoardRanks;
use xqrl_games::{Drawn, Side, View, spelled};

use super::commands::{Reply, help};
use crate::failure::Failure;
use crate::output;

pub struct Terminal<G: Searchable + Drawn> {
    pub session: Session<G>,
    /// Those of the command line; a loaded game may have its own.
    pub rules: G::Rules,
    pub ranks: BoardRanks,
    pub view: View,
}

impl<G: Searchable + Drawn> Terminal<G> {
    /// Plays until `quit` or the end of the input, or without a person to the end of the game.
    pub fn run(mut self, input: impl BufRead) -> Result<(), Failure> {
        let has_person = Side::BOTH.into_iter().any(|side| self.session.is_person(side));
        let lines = xqrl_games::text::lines(input).map_while(Result::ok);
        let lines = lines.filter_map(|line| line.map_err(|long| tracing::warn!("{long}")).ok());
        let mut lines = lines.map(|bytes| xqrl_games::text::decode(&bytes).trim().to_owned());
        let mut reply = Reply::Redraw(if has_person { help::<G>() } else { String::new() });
        loop {
            match reply {
                Reply::Redraw(news) => {
                    // Every change is drawn, so none goes unsaved.
                    self.session.persist();
                    self.draw(&news)?;
                }
                Reply::Say(text) => output::line(text)?,
                Reply::Quit => return Ok(()),
            }
            reply = if !self.session.is_over() && !self.session.is_persons_turn() {
                Reply::Redraw(self.let_player_move())
            } else if has_person {
                output::text(&format!("{}> ", self.mover()))?;
                let line = lines.next().unwrap_or("quit".to_owned());
                self.obey(&line, &mut lines).unwrap_or_else(|error| Reply::Say(error.to_string()))
            } else {
                Reply::Quit
            };
        }
    }

    fn draw(&self, news: &str) -> Result<(), Failure> {
        let board = self.session.game().draw(self.view);
        output::line(format!("\n{board}\n\n{}", format!("{news}\n{}", self.status()).trim()))
    }

    fn mover(&self) -> String {
        G::SPEC.title(self.session.game().side_to_move())
    }

    fn status(&self) -> String {
        let game = self.session.game();
        let wins = |side| format!("{} wins", G::SPEC.title(side));
        let conceded =
            |how: &str| format!("{}: {} {how}.", wins(!game.side_to_move()), self.mover());
        match (self.session.concession(), game.outcome()) {
            (Some(Concession::Resignation), _) => conceded("resigns"),
            (Some(Concession::Forfeit(forfeit)), _) => conceded(&forfeit.to_string()),
            (None, Some(outcome)) => {
                format!("{}: {}.", outcome.winner.map_or("Draw".to_owned(), wins), outcome.ending)
            }
            (None, None) => if game.in_check() { "Check!" } else { "" }.to_owned(),
        }
    }

    fn let_player_move(&mut self) -> String {
        let started = Instant::now();
        let Some(Choice { mv, is_from_book }) = self.session.ask_player() else {
            return String::new();
        };
        let source = if is_from_book { " from the book" } else { "" };
        format!("{}{source} in {:.1} s", self.play(mv), started.elapsed().as_secs_f64())
    }

    /// Plays a move, and returns what to say about it.
    pub(super) fn play(&mut self, mv: G::Move) -> String {
        let news = format!("{} plays {}", self.mover(), spelled(self.session.game(), mv));
        self.session.play(mv);
        news
    }
}

/// What to say about a game from a record.
pub fn loaded<G: Searchable + Drawn>(start: &Start<G>) -> String {
    let which = match start.games_in_source {
        0 | 1 => String::new(),
        games => format!(" the first of {games} games"),
    };
    let result = start.given_result.map(|result| result.name(G::SPEC));
    let ended = result.map(|result| format!(" Its result was `{result}`, but play can go on."));
    format!("Loaded{which}.{}", ended.unwrap_or_default())
}
