//! Opening books: a header line, and then a line of JSON for each position.

mod builder;

use std::collections::HashMap;
use std::path::Path;

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use xqrl_env::Encodable;
use xqrl_games::Seed;

pub use self::builder::{BookBuilder, BookLimits};
use super::canonical::{CanonicalKeys, MoveKey};
use crate::{PlayerError, Result};

const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    format: u64,
    game: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    credit: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    fen: String,
    /// Each move, with its wins, draws and losses for the mover.
    moves: Vec<(String, u32, u32, u32)>,
}

/// The moves that a player may take without a full search.
pub struct Book {
    positions: HashMap<u64, Vec<(MoveKey, f64)>>,
}

/// Frequency counts less than in proportion, or the side lines would hardly ever be seen. The
/// score is drawn towards a half, since a few games prove little.
fn weight([wins, draws, losses]: [f64; 3]) -> f64 {
    let games = wins + draws + losses;
    let score = (wins + draws / 2.0 + 2.0) / (games + 4.0);
    games.powf(0.7) * score * score
}

impl Book {
    /// Reads a file from `book build`.
    pub fn load<G: Encodable>(path: &Path) -> Result<Book> {
        let text = xqrl_games::text::read(path).map_err(|error| error.to_string());
        let book = text.and_then(|text| Book::parse::<G>(&text));
        book.map_err(|reason| PlayerError::Book { path: path.display().to_string(), reason })
    }

    /// Reads the text of one, or says what is wrong with it.
    pub fn parse<G: Encodable>(text: &str) -> Result<Book, String> {
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let header = lines.next().and_then(|(_, line)| serde_json::from_str(line).ok());
        let Header { format, game, .. } = header.ok_or("it is not a file from `book build`")?;
        if format > FORMAT {
            return Err(xqrl_games::text::unknown_format(format, FORMAT));
        }
        if game != G::SPEC.name {
            return Err(format!("it is for {game}, not {}", G::SPEC.name));
        }
        let mut positions = HashMap::new();
        for (number, line) in lines {
            let (position, moves) =
                read_entry::<G>(line).map_err(|why| format!("line {number}: {why}"))?;
            if positions.insert(position, moves).is_some() {
                return Err(format!(
                    "line {number}: an earlier line has this position, or its mirror image"
                ));
            }
        }
        Ok(Book { positions })
    }

    /// The book's moves in this position, with their chances.
    pub fn moves<G: Encodable>(&self, game: &G) -> Vec<(G::Move, f64)> {
        self.moves_in(game, &CanonicalKeys::of(game))
    }

    fn moves_in<G: Encodable>(&self, game: &G, keys: &CanonicalKeys) -> Vec<(G::Move, f64)> {
        let Some(known) = self.positions.get(&keys.position) else { return Vec::new() };
        let total: f64 = known.iter().map(|(_, weight)| weight).sum();
        let chance = |(&mv, key): (&G::Move, &MoveKey)| {
            let (_, weight) = known.iter().find(|(known, _)| known == key)?;
            let images = keys.moves.iter().filter(|image| *image == key).count();
            Some((mv, weight / total / images as f64))
        };
        game.legal_moves().iter().zip(&keys.moves).filter_map(chance).collect()
    }

    /// Draws a move that is not banned. The same seed always answers a position the same way.
    pub(super) fn draw<G: Encodable>(
        &self,
        game: &G,
        banned: &[G::Move],
        seed: u64,
    ) -> Option<G::Move> {
        let keys = CanonicalKeys::of(game);
        let mut moves = self.moves_in(game, &keys);
        moves.retain(|(mv, _)| !banned.contains(mv));
        let random = &mut Seed::new(seed).child(keys.position).random();
        moves.choose_weighted(random, |&(_, chance)| chance).ok().map(|&(mv, _)| mv)
    }
}

fn read_entry<G: Encodable>(line: &str) -> Result<(u64, Vec<(MoveKey, f64)>), String> {
    let Entry { fen, moves } = serde_json::from_str(line).map_err(|error| error.to_string())?;
    let game = G::from_fen(&fen, G::Rules::default()).map_err(|error| error.to_string())?;
    let keys = CanonicalKeys::of(&game);
    let read = |(text, wins, draws, losses): (String, u32, u32, u32)| {
        let slot = text.parse().ok().and_then(|mv| game.slot_of(mv));
        let slot = slot.ok_or_else(|| format!("`{text}` is not legal in {fen}"))?;
        Ok((keys.moves[slot], weight([wins, draws, losses].map(f64::from))))
    };
    let mut moves = moves.into_iter().map(read).collect::<Result<Vec<_>, String>>()?;
    moves.retain(|&(_, weight)| weight > 0.0);
    Ok((keys.position, moves))
}
