//! What a person can type.

use std::path::Path;

use anyhow::{Context, anyhow, bail};
use xqrl_arena::Searchable;
use xqrl_arena::session::{Start, Undone};
use xqrl_games::{Drawn, MoveError, read_move, spelled};

use super::terminal::{Terminal, loaded};

/// What follows a person's line.
pub enum Reply {
    Redraw(String),
    Say(String),
    Quit,
}

pub fn help<G: Searchable + Drawn>() -> String {
    format!(
        "Type a move as {}, or a command:
  undo, @0    take back your last move     moves       list the legal moves
  save FILE   write the game               load FILE   go on from a record
  new         start again                  paste       the same for a pasted record
  resign      give up this game            fen         print the position
  flip        turn the board               quit",
        G::MOVE_FORMS
    )
}

impl<G: Searchable + Drawn> Terminal<G> {
    /// Carries out a line; `more` has the lines that follow it.
    pub(super) fn obey(
        &mut self,
        line: &str,
        more: impl Iterator<Item = String>,
    ) -> anyhow::Result<Reply> {
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let path = Some(Path::new(rest.trim().trim_matches('"'))).filter(|_| !rest.is_empty());
        let path = || path.context("name a file");
        let game = self.session.game();
        let news = match &*word.to_lowercase() {
            "quit" | "exit" | "q" => return Ok(Reply::Quit),
            "help" | "?" => return Ok(Reply::Say(help::<G>())),
            "fen" => return Ok(Reply::Say(game.fen())),
            "moves" => {
                let moves: Vec<_> =
                    game.legal_moves().iter().map(|&mv| spelled(game, mv)).collect();
                return Ok(Reply::Say(moves.join(", ")));
            }
            "save" => {
                let path = path()?;
                self.session.save(path)?;
                return Ok(Reply::Say(format!("Saved {}.", path.display())));
            }
            "" => String::new(),
            "flip" => {
                self.view.is_flipped ^= true;
                String::new()
            }
            "undo" | "u" | "@0" => match self.session.undo() {
                Some(Undone::Resignation) => "The game goes on.".to_owned(),
                Some(Undone::Move) => "Taken back.".to_owned(),
                None => bail!("there is no move to take back"),
            },
            "new" => self.replace(Start::new(game.start())),
            "load" => self.replace(Start::load(path()?, self.rules, self.ranks)?),
            "paste" => {
                let start = Start::parse(pasted(rest, more).as_bytes(), self.rules, self.ranks);
                self.replace(start.map_err(|fault| anyhow!("cannot use the pasted text: {fault}"))?)
            }
            _ if self.session.is_over() => {
                bail!("the game is over; `undo`, `save`, `new` or `quit`")
            }
            "resign" => {
                self.session.resign();
                String::new()
            }
            _ => self.play(read_move(game, line).map_err(with_hint::<G>)?),
        };
        Ok(Reply::Redraw(news))
    }

    /// Goes on with another game, and returns what to say about it.
    fn replace(&mut self, start: Start<G>) -> String {
        let news =
            if start.games_in_source > 0 { loaded(&start) } else { "A new game.".to_owned() };
        let Some(path) = self.session.replace(start) else { return news };
        format!("{news} The last game stays in {}; use `save` for this one.", path.display())
    }
}

fn with_hint<G: Searchable + Drawn>(error: MoveError) -> anyhow::Error {
    match error {
        MoveError::NotAMove(text) => anyhow!(
            "`{text}` is neither a move, such as {}, nor a command; `help` lists them",
            G::MOVE_FORMS
        ),
        MoveError::Illegal(_) => anyhow!("{error}; `moves` lists what is"),
        _ => error.into(),
    }
}

/// The record is the rest of the line, or else the lines up to `end`.
fn pasted(rest: &str, more: impl Iterator<Item = String>) -> String {
    if !rest.is_empty() {
        return rest.to_owned();
    }
    drop(crate::output::line("Paste the record, and then type `end` on a line of its own."));
    more.take_while(|line| !line.eq_ignore_ascii_case("end")).collect::<Vec<_>>().join("\n")
}
