//! From records to the text of a book.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use xqrl_env::Encodable;
use xqrl_records::Record;

use super::{CanonicalKeys, Entry, FORMAT, Header, MoveKey};

/// A move that scores less than this is left out, however popular.
const LEAST_SCORE: f64 = 0.25;

/// What goes into a book.
#[derive(Clone, Copy, Debug)]
pub struct BookLimits {
    /// The plies of each game that are counted.
    pub plies: usize,
    /// The fewest games that a move must have been played in.
    pub least_games: u32,
    /// The least share of its position's games that it must have.
    pub least_share: f64,
}

/// Counts the openings of games.
pub struct BookBuilder<G> {
    limits: BookLimits,
    /// For each position and move, the mover's wins, draws and losses.
    tallies: HashMap<u64, HashMap<MoveKey, [u32; 3]>>,
    starts: BTreeMap<String, G>,
}

impl<G: Encodable> BookBuilder<G> {
    /// A builder that has seen no game.
    pub fn new(limits: BookLimits) -> Self {
        BookBuilder { limits, tallies: HashMap::new(), starts: BTreeMap::new() }
    }

    /// Counts a game, once in each position. One without a result counts as drawn.
    pub fn add(&mut self, record: &Record<G>) {
        let mut game = record.start(G::Rules::default());
        let mut seen = HashSet::new();
        self.starts.entry(game.bare_fen()).or_insert_with(|| game.clone());
        for &mv in record.moves().iter().take(self.limits.plies) {
            let keys = CanonicalKeys::of(&game);
            if seen.insert(keys.position) {
                let value = record.result.value_for(game.side_to_move()).unwrap_or_default();
                let moves = self.tallies.entry(keys.position).or_default();
                moves.entry(keys.key_of(&game, mv)).or_default()[(1.0 - value.0) as usize] += 1;
            }
            game.play(mv);
        }
    }

    /// The book's text, and its number of positions. It answers every common move, also one that
    /// it would not play itself.
    pub fn finish(&self, credit: Option<String>) -> (String, usize) {
        let header = Header { format: FORMAT, game: G::SPEC.name.to_owned(), credit };
        let mut lines = vec![serde_json::to_string(&header).expect("a header is plain data")];
        let mut waiting = VecDeque::from_iter(self.starts.values().cloned());
        let mut seen = HashSet::new();
        while let Some(game) = waiting.pop_front() {
            let keys = CanonicalKeys::of(&game);
            let tallies = self.tallies.get(&keys.position).filter(|_| seen.insert(keys.position));
            let Some(tallies) = tallies else { continue };
            let total = tallies.values().flatten().sum();
            let mut entry = Entry { fen: game.bare_fen(), moves: Vec::new() };
            for (mv, tally @ [wins, draws, losses]) in self.common_moves(&game, &keys, tallies) {
                if self.is_worth_playing(tally, total) {
                    entry.moves.push((mv.to_string(), wins, draws, losses));
                }
                let mut next = game.clone();
                next.play(mv);
                waiting.push_back(next);
            }
            if !entry.moves.is_empty() {
                lines.push(serde_json::to_string(&entry).expect("an entry is plain data"));
            }
        }
        (lines.join("\n") + "\n", lines.len() - 1)
    }

    /// One of each set of mirror images, the most played first.
    fn common_moves(
        &self,
        game: &G,
        keys: &CanonicalKeys,
        tallies: &HashMap<MoveKey, [u32; 3]>,
    ) -> Vec<(G::Move, [u32; 3])> {
        let mut seen = HashSet::new();
        let moves =
            game.legal_moves().iter().zip(&keys.moves).rev().filter(|(_, key)| seen.insert(**key));
        let mut moves: Vec<_> =
            moves.filter_map(|(&mv, key)| Some((mv, *tallies.get(key)?))).collect();
        moves.retain(|(_, tally)| tally.iter().sum::<u32>() >= self.limits.least_games);
        moves.sort_by_key(|(_, tally)| Reverse(tally.iter().sum::<u32>()));
        moves
    }

    fn is_worth_playing(&self, tally: [u32; 3], total: u32) -> bool {
        let [wins, draws, losses] = tally.map(f64::from);
        let games = wins + draws + losses;
        games >= self.limits.least_share * f64::from(total)
            && wins + draws / 2.0 >= LEAST_SCORE * games
    }
}
