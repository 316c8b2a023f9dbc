//! What games say about each move. It depends on the set of games alone, so it is never stored.

use std::collections::{BTreeMap, HashMap};

use sha2::{Digest, Sha256};
use xqrl_env::Encodable;
use xqrl_games::{GameName, with_game};

use super::StoredGame;
use crate::knowledge::canonical::{CanonicalKeys, MoveKey};

/// Half points that a move has won and lost.
type Tally = [i32; 2];

/// The results of every move of some games. A game that comes from several places counts once.
#[derive(Debug, Default, PartialEq)]
pub struct MoveStatistics {
    /// Each game, with the number of places that it came from.
    games: HashMap<StoredGame, u32>,
    own: HashMap<String, StoredGame>,
    tallies: BTreeMap<(GameName, u64, MoveKey), Tally>,
}

impl MoveStatistics {
    /// The number of different games.
    pub fn games(&self) -> usize {
        self.games.len()
    }

    /// The number of different moves that they have, each in its position.
    pub fn moves(&self) -> usize {
        self.tallies.len()
    }

    /// A hash of everything that can affect play.
    pub fn digest(&self) -> String {
        let mut hash = Sha256::new();
        for ((game, position, (from, to)), [won, lost]) in &self.tallies {
            hash.update(format!("{game} {position} {from} {to} {won} {lost}\n"));
        }
        format!("{:x}", hash.finalize())
    }

    /// Adds a game that has been checked.
    pub(super) fn add(&mut self, played: &StoredGame) {
        let copies = self.games.entry(played.clone()).or_default();
        *copies += 1;
        if *copies == 1 {
            with_game!(played.game, G => self.count::<G>(played, 1));
        }
    }

    fn remove(&mut self, played: &StoredGame) {
        let copies = self.games.get_mut(played).expect("only what was added is removed");
        *copies -= 1;
        if *copies == 0 {
            self.games.remove(played);
            with_game!(played.game, G => self.count::<G>(played, -1));
        }
    }

    pub(super) fn own_game(&self, id: &str) -> Option<&StoredGame> {
        self.own.get(id)
    }

    pub(super) fn set_own_game(&mut self, id: &str, played: Option<StoredGame>) {
        self.own.remove(id).inspect(|old| self.remove(old));
        if let Some(played) = played {
            self.add(&played);
            self.own.insert(id.to_owned(), played);
        }
    }

    fn count<G: Encodable>(&mut self, played: &StoredGame, sign: i32) {
        let (mut game, result) =
            played.replay::<G>().expect("games are checked when they are read");
        while let Some(mv) = game.undo() {
            let keys = CanonicalKeys::of(&game);
            let value = result.value_for(game.side_to_move()).unwrap_or_default().0 as i32;
            let key = (played.game, keys.position, keys.key_of(&game, mv));
            let [won, lost] = self.tallies.entry(key).or_default();
            *won += sign * (1 + value);
            *lost += sign * (1 - value);
            if (*won, *lost) == (0, 0) {
                self.tallies.remove(&key);
            }
        }
    }

    pub(super) fn odds<G: Encodable>(&self, name: GameName, game: &G) -> Vec<f32> {
        let CanonicalKeys { position, moves } = CanonicalKeys::of(game);
        let odds = |key| {
            let [won, lost] = self.tallies.get(&(name, position, key)).copied().unwrap_or_default();
            (1 + won) as f32 / (1 + lost) as f32
        };
        moves.into_iter().map(odds).collect()
    }
}
