//! Games at one board, between people and players, with undo, resignation, saving and loading.

use std::io;
use std::path::{Path, PathBuf};

use rand::Rng;
use xqrl_games::xiangqi::BoardRanks;
use xqrl_games::{Random, Seed, Side};
use xqrl_records::{Fault, FormatError, GameResult, Record, Recorded, read_record_file};
use xqrl_run::RunError;
use xqrl_search::{Forfeit, Orders, Player, Turn};

use crate::knowledge::GameRecorder;

/// The tag that lets a saved game go on in the same line of the book.
const BOOK_SEED: &str = "BookSeed";

/// Why a game cannot be saved or loaded.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum SessionError {
    #[error("cannot load {}: {cause}", path.display())]
    Load { path: PathBuf, cause: io::Error },
    #[error("{} exists; choose another name", .0.display())]
    Exists(PathBuf),
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error(transparent)]
    Write(#[from] RunError),
}

/// Writes a record in the format that the file's name asks for, and else the game's usual one.
pub fn save_record<G: Recorded>(record: &Record<G>, path: &Path) -> Result<(), SessionError> {
    Ok(xqrl_run::write_atomically(path, record.text_for(path)?.as_bytes())?)
}

/// A game to go on with.
pub struct Start<G> {
    /// The game, at its end.
    pub game: G,
    /// How many games its source held, of which it is the first; 0 if it had none.
    pub games_in_source: usize,
    /// The result that its record gives, if the rules have not ended it.
    pub given_result: Option<GameResult>,
    book_seed: Option<u64>,
}

impl<G: Recorded> Start<G> {
    /// A game that no record holds.
    pub fn new(game: G) -> Start<G> {
        Start { game, games_in_source: 0, given_result: None, book_seed: None }
    }

    /// The first game of a file in any format.
    pub fn load(path: &Path, rules: G::Rules, ranks: BoardRanks) -> Result<Start<G>, SessionError> {
        read_record_file(path)
            .and_then(|bytes| Start::parse(&bytes, rules, ranks).map_err(io::Error::other))
            .map_err(|cause| SessionError::Load { path: path.to_owned(), cause })
    }

    /// The same for a file's contents.
    pub fn parse(bytes: &[u8], rules: G::Rules, ranks: BoardRanks) -> Result<Start<G>, Fault> {
        let mut games = G::read_records_under(bytes, rules, ranks);
        let games_in_source = games.len();
        let record = games.swap_remove(0)?;
        let game = record.replay(rules, |_, _| ());
        let was_given_up = record.result != GameResult::Unknown && game.outcome().is_none();
        let given_result = was_given_up.then_some(record.result);
        let book_seed = record.tag(BOOK_SEED).and_then(|seed| seed.parse().ok());
        Ok(Start { game, games_in_source, given_result, book_seed })
    }
}

/// Who has one side.
pub struct Seat<G> {
    /// The name in saved games.
    pub name: String,
    /// `None` for a person.
    pub player: Option<Box<dyn Player<G>>>,
}

/// Why the side to move has lost, other than by the rules.
pub enum Concession {
    /// A person gave up.
    Resignation,
    /// A player failed to move.
    Forfeit(Forfeit),
}

/// What [`Session::undo`] took back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undone {
    /// A person's resignation.
    Resignation,
    /// A person's last move, and what followed it.
    Move,
}

/// A player's choice, not yet played.
pub struct Choice<M> {
    /// The move.
    pub mv: M,
    /// Whether the opening book gave it.
    pub is_from_book: bool,
}

/// The game at a board, and who plays it.
pub struct Session<G: Recorded> {
    game: G,
    seats: [Seat<G>; 2],
    concession: Option<Concession>,
    autosave: Option<PathBuf>,
    /// Files that this game was saved to, and may be saved over.
    own_files: Vec<PathBuf>,
    random: Random,
    book_seed: u64,
    recorder: GameRecorder<G>,
    /// Whether this game has been played on here, and not only loaded.
    has_moved: bool,
}

impl<G: Recorded> Session<G> {
    /// [`Session::persist`] writes this first game to `autosave`.
    pub fn new(
        start: Start<G>,
        seats: [Seat<G>; 2],
        recorder: GameRecorder<G>,
        seed: Seed,
        autosave: Option<PathBuf>,
    ) -> Session<G> {
        let mut random = seed.random();
        Session {
            game: start.game,
            seats,
            concession: None,
            autosave,
            own_files: Vec::new(),
            book_seed: start.book_seed.unwrap_or_else(|| random.next_u64()),
            random,
            recorder,
            has_moved: false,
        }
    }

    /// The game as it stands.
    pub fn game(&self) -> &G {
        &self.game
    }

    /// Why the side to move has lost, if not by the rules.
    pub fn concession(&self) -> Option<&Concession> {
        self.concession.as_ref()
    }

    /// Whether the game has ended in any way.
    pub fn is_over(&self) -> bool {
        self.concession.is_some() || self.game.outcome().is_some()
    }

    /// Whether a person has this side.
    pub fn is_person(&self, side: Side) -> bool {
        self.seats[side.index()].player.is_none()
    }

    /// Whether a person has the side to move.
    pub fn is_persons_turn(&self) -> bool {
        self.is_person(self.game.side_to_move())
    }

    /// Plays a legal move.
    pub fn play(&mut self, mv: G::Move) {
        self.game.play(mv);
        self.has_moved = true;
    }

    /// Asks the player whose turn it is. A person gives no choice, nor does a player that forfeits.
    pub fn ask_player(&mut self) -> Option<Choice<G::Move>> {
        let player = self.seats[self.game.side_to_move().index()].player.as_mut()?;
        let orders = &Orders { book_seed: Some(self.book_seed), ..Orders::default() };
        let turn = Turn { game: &mut self.game, seat: 0, random: &mut self.random, orders };
        match player.play(turn) {
            Ok(mv) => Some(Choice { mv, is_from_book: player.played_from_book() }),
            Err(forfeit) => {
                self.concession = Some(Concession::Forfeit(forfeit));
                None
            }
        }
    }

    /// The side to move gives up.
    pub fn resign(&mut self) {
        self.concession = Some(Concession::Resignation);
    }

    /// Goes back to before a person's last move or resignation, if there is one.
    pub fn undo(&mut self) -> Option<Undone> {
        if self.concession.take().is_some() && self.is_persons_turn() {
            return Some(Undone::Resignation);
        }
        let mut game = self.game.clone();
        game.undo()?;
        while !self.is_person(game.side_to_move()) {
            game.undo()?;
        }
        self.game = game;
        Some(Undone::Move)
    }

    /// Goes on with another game. The last one's files are finished, so its autosave is given up,
    /// and returned.
    pub fn replace(&mut self, start: Start<G>) -> Option<PathBuf> {
        self.game = start.game;
        self.concession = None;
        self.own_files.clear();
        self.has_moved = false;
        self.book_seed = start.book_seed.unwrap_or_else(|| self.random.next_u64());
        self.recorder.new_game();
        for player in self.seats.iter_mut().flat_map(|seat| &mut seat.player) {
            player.new_game(0);
        }
        self.autosave.take()
    }

    /// Writes the game to a new file, or to one that it was saved to before.
    pub fn save(&mut self, path: &Path) -> Result<(), SessionError> {
        if path.exists() && !self.own_files.iter().chain(&self.autosave).any(|own| own == path) {
            return Err(SessionError::Exists(path.to_owned()));
        }
        save_record(&self.record(), path)?;
        self.own_files.push(path.to_owned());
        Ok(())
    }

    /// Brings the autosave and the experience up to date. A failure is logged, and play goes on.
    pub fn persist(&mut self) {
        if let Some(path) = &self.autosave
            && let Err(error) = save_record(&self.record(), path)
        {
            tracing::warn!("{error}");
        }
        if self.has_moved {
            // An engine that crashed has not been outplayed.
            let resigned = self.loser().filter(|_| self.is_persons_turn());
            self.recorder.follow(&self.game, resigned);
        }
    }

    fn loser(&self) -> Option<Side> {
        self.concession.as_ref().map(|_| self.game.side_to_move())
    }

    fn record(&self) -> Record<G> {
        let name = |side: Side| (G::SPEC.title(side), self.seats[side.index()].name.clone());
        let mut record = Record::given_up(&self.game, self.loser());
        record.tags = Side::BOTH.map(name).into();
        record.tags.push((BOOK_SEED.to_owned(), self.book_seed.to_string()));
        record
    }
}
