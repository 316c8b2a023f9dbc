use std::fmt::Write;
use std::path::Path;

use xqrl_env::Encodable;
use xqrl_games::xiangqi::BoardRanks;
use xqrl_games::{Game, GameSpec, MoverValue, Side};

use crate::{Fault, to_jsonl};

/// Games that agree this far are on the same side of a split, so that a cut-off copy of a
/// training game is not validated on.
const SPLIT_PLIES: usize = 40;

/// Writes a record as text.
pub type Writer<G> = fn(&Record<G>) -> String;

/// A game that has record formats.
pub trait Recorded: Encodable {
    /// The extensions of files that are records, in lower case.
    const EXTENSIONS: &[&str];

    /// The game's own formats that can be written, by extension; the first is the usual one.
    const WRITERS: &[(&str, Writer<Self>)];

    /// A record in the format that `extension` names: one of [`Recorded::WRITERS`], or `jsonl`,
    /// which also names the `file` that it came from.
    fn write_record(record: &Record<Self>, extension: &str, file: &Path) -> Option<String> {
        let own = Self::WRITERS.iter().find(|(known, _)| *known == extension);
        let json = || (extension == "jsonl").then(|| to_jsonl(record, file) + "\n");
        own.map(|(_, write)| write(record)).or_else(json)
    }

    /// The formats of [`Recorded::write_record`], in words.
    fn written_formats() -> String {
        let own: Vec<_> = Self::WRITERS.iter().map(|&(extension, _)| extension).collect();
        format!("{} or jsonl", own.join(", "))
    }

    /// Reads every game of a file, whose content alone tells its format.
    fn read_records(bytes: &[u8]) -> Vec<Result<Record<Self>, Fault>> {
        Self::read_records_under(bytes, Default::default(), BoardRanks::Unknown)
    }

    /// The same, where a record that names no rules was played by `rules`, and one that is legal
    /// with either count of the ranks has `ranks`.
    fn read_records_under(
        bytes: &[u8],
        rules: Self::Rules,
        ranks: BoardRanks,
    ) -> Vec<Result<Record<Self>, Fault>>;

    /// A record with a comment after each move that has one: as PGN, or in Renju as SGF.
    fn annotate(record: &Record<Self>, comments: &[String]) -> String;

    /// A record's moves as they were played: with a last one that was forbidden, and lost.
    fn moves_as_played(record: &Record<Self>) -> Vec<Self::Move> {
        record.moves().to_vec()
    }

    /// Why one of [`Recorded::WRITERS`] cannot hold this record, if it cannot.
    fn why_unwritable(_record: &Record<Self>, _extension: &str) -> Option<&'static str> {
        None
    }
}

/// How a record says that its game ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GameResult {
    /// It does not say.
    #[default]
    Unknown,
    /// This side won.
    Win(Side),
    /// A draw.
    Draw,
}

impl GameResult {
    /// Every result, by the number that .cbf, XQF and CBR files and our cache give it.
    pub(crate) const BY_CODE: [GameResult; 4] =
        [Self::Unknown, Self::Win(Side::First), Self::Win(Side::Second), Self::Draw];

    /// Code 4 is a draw too; any other is unknown.
    pub(crate) fn from_code(code: u8) -> GameResult {
        let code = if code == 4 { 3 } else { code };
        GameResult::BY_CODE.get(usize::from(code)).copied().unwrap_or_default()
    }

    pub(crate) fn code(self) -> u8 {
        match self {
            GameResult::Unknown => 0,
            GameResult::Win(side) => 1 + side.index() as u8,
            GameResult::Draw => 3,
        }
    }

    /// The result of a game as it stands.
    pub fn of(game: &impl Game) -> GameResult {
        let Some(outcome) = game.outcome() else { return GameResult::Unknown };
        outcome.winner.map_or(GameResult::Draw, GameResult::Win)
    }

    /// The winner's name, `draw` or `unknown`.
    pub fn name(self, game: GameSpec) -> &'static str {
        match self {
            GameResult::Unknown => "unknown",
            GameResult::Win(side) => game.sides[side.index()],
            GameResult::Draw => "draw",
        }
    }

    /// The result that has this [`GameResult::name`], or is written as in PGN.
    pub fn named(word: &str, game: GameSpec) -> Option<GameResult> {
        let mut results = GameResult::BY_CODE.into_iter().zip(["*", "1-0", "0-1", "1/2-1/2"]);
        let found = results
            .find(|(result, score)| word == *score || result.name(game).eq_ignore_ascii_case(word));
        found.map(|(result, _)| result)
    }

    /// 1 if `mover` won, -1 if it lost, 0 for a draw.
    pub fn value_for(self, mover: Side) -> Option<MoverValue> {
        match self {
            GameResult::Unknown => None,
            GameResult::Win(side) => Some(MoverValue(if side == mover { 1.0 } else { -1.0 })),
            GameResult::Draw => Some(MoverValue(0.0)),
        }
    }
}

/// The main line of a game. Its start is possible and every move legal.
#[derive(Clone, Debug)]
pub struct Record<G: Game> {
    pub(crate) fen: String,
    pub(crate) moves: Vec<G::Move>,
    /// How it ended.
    pub result: GameResult,
    /// What else is known, under PGN's names, such as `Event` and `Red`.
    pub tags: Vec<(String, String)>,
}

impl<G: Game> PartialEq for Record<G> {
    fn eq(&self, other: &Self) -> bool {
        let Record { fen, moves, result, tags } = self;
        (fen, moves, result, tags) == (&other.fen, &other.moves, &other.result, &other.tags)
    }
}

impl<G: Game> Record<G> {
    /// The record of a game as it stands, without tags.
    pub fn of(game: &G) -> Record<G> {
        let fen = game.start().fen();
        Record { fen, moves: game.moves().to_vec(), result: GameResult::of(game), tags: Vec::new() }
    }

    /// The same, with the result of a resignation if the rules have not ended the game.
    pub fn given_up(game: &G, loser: Option<Side>) -> Record<G> {
        let record = Record::of(game);
        let loser = loser.filter(|_| game.outcome().is_none());
        Record { result: loser.map_or(record.result, |loser| GameResult::Win(!loser)), ..record }
    }

    /// Whether `name` played each side, going by the tags. Letter case and spaces do not count.
    pub(crate) fn sides_of(&self, name: &str) -> [bool; 2] {
        let plain = |name: &str| name.split_whitespace().collect::<String>().to_lowercase();
        Side::BOTH
            .map(|side| self.tag(&G::SPEC.title(side)).is_some_and(|tag| plain(tag) == plain(name)))
    }

    /// The start position.
    pub fn fen(&self) -> &str {
        &self.fen
    }

    /// The moves.
    pub fn moves(&self) -> &[G::Move] {
        &self.moves
    }

    /// The value of a tag.
    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// The game before its first move.
    pub fn start(&self, rules: G::Rules) -> G {
        G::from_fen(&self.fen, rules).expect("a record's start was checked")
    }

    /// Plays the game to its end, showing `visit` each position and the move that follows.
    pub fn replay(&self, rules: G::Rules, mut visit: impl FnMut(&G, G::Move)) -> G {
        let mut game = self.start(rules);
        for &mv in &self.moves {
            visit(&game, mv);
            game.play(mv);
        }
        game
    }

    /// Tells copies of a game from other games.
    pub fn identity(&self) -> u128 {
        xxhash_rust::xxh3::xxh3_128(self.opening(usize::MAX).as_bytes())
    }

    /// Decides the side of a split. Changing it would move games between users' splits.
    pub fn split_key(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(self.opening(SPLIT_PLIES).as_bytes())
    }

    /// The start without its move counters, and the first moves.
    fn opening(&self, plies: usize) -> String {
        let is_counter =
            |field: &str| field.trim().bytes().all(|byte| matches!(byte, b'-' | b'0'..=b'9'));
        let mut text: String =
            self.fen.split_inclusive(' ').filter(|field| !is_counter(field)).collect();
        for mv in self.moves.iter().take(plies) {
            write!(text, "{mv}").expect("a string takes anything");
        }
        text
    }
}
