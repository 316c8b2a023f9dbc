//! The distinct games of a collection, packed into a memory-mapped file.

mod cache;
mod shuffle;

use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use xqrl_games::{Game, MoverValue, Side};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::cache::{Cache, GameEntry};
pub use self::shuffle::Shuffle;
use crate::{GameResult, Listing, Record, Recorded, RecordsError, Source, Summary, Watcher};

/// A position, and what a record says about it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Example<S> {
    /// The position.
    pub sample: S,
    /// The slot of the move that was played.
    pub slot: u16,
    /// The mover's result, if the game has one: 1, 0 or -1.
    pub value: Option<MoverValue>,
}

impl<G: Game> Record<G> {
    /// An example for each move.
    pub fn examples(&self) -> Vec<Example<G::Sample>> {
        let mut examples = Vec::with_capacity(self.moves.len());
        self.replay(G::Rules::default(), |game, mv| {
            let slot = game.slot_of(mv).expect("a record's moves were checked") as u16;
            let value = self.result.value_for(game.side_to_move());
            examples.push(Example { sample: game.sample(), slot, value });
        });
        examples
    }
}

/// Every position of every distinct game. Only a few bytes for each game are held in memory.
pub struct Corpus<G> {
    cache: Arc<Cache>,
    game: PhantomData<G>,
}

impl<G: Recorded> Corpus<G> {
    /// Opens the cache that `source` has in `folder`, unless any of its files has changed since.
    pub fn cached(source: &Source, listing: &Listing, folder: &Path) -> Option<Corpus<G>> {
        let cache = Cache::open(&cache::path::<G>(source, folder), listing)?;
        Some(Corpus { cache: Arc::new(cache), game: PhantomData })
    }

    /// Reads every file, and writes the cache. No cache is left if there is no game.
    pub fn build(
        source: &Source,
        listing: &Listing,
        folder: &Path,
        watcher: Watcher<'_>,
    ) -> Result<Corpus<G>, RecordsError> {
        let path = cache::path::<G>(source, folder);
        let cache = Cache::build::<G>(&path, listing, source.player.as_deref(), watcher)?;
        Ok(Corpus { cache: Arc::new(cache), game: PhantomData })
    }

    /// What reading the files found.
    pub fn summary(&self) -> &Summary {
        self.cache.summary()
    }

    /// Whether any move is one to learn from.
    pub fn has_wanted_moves(&self) -> bool {
        self.cache.games().any(|game| game.wanted_plies().len() > 0)
    }

    /// Changes with the games and their order, and with nothing else.
    pub fn digest(&self) -> u64 {
        self.cache.digest()
    }

    /// The games to train on, about `train_ratio` of all, and the rest. A game's side depends
    /// on its opening and the seed alone, so adding files moves no game.
    pub fn split(&self, train_ratio: f64, seed: u64) -> [Split<G>; 2] {
        let mut splits = [(); 2].map(|()| Split {
            cache: Arc::clone(&self.cache),
            games: Vec::new(),
            ends: Vec::new(),
            game: PhantomData,
        });
        let games = self.cache.games().enumerate();
        for (number, game) in games.filter(|(_, game)| game.wanted_plies().len() > 0) {
            let split = &mut splits[usize::from(validates(game.split_key, train_ratio, seed))];
            split.ends.push(split.len() + game.wanted_plies().len() as u64);
            split.games.push(number);
        }
        splits
    }
}

/// Whether the game with this [`Record::split_key`] is kept out of training.
pub fn validates(split_key: u64, train_ratio: f64, seed: u64) -> bool {
    let hash = xxh3_64_with_seed(&split_key.to_le_bytes(), seed);
    (hash >> 11) as f64 / (1_u64 << 53) as f64 >= train_ratio
}

/// Some of a corpus's games, with their positions numbered in order.
pub struct Split<G> {
    cache: Arc<Cache>,
    games: Vec<usize>,
    /// The number of positions up to the end of each of `games`.
    ends: Vec<u64>,
    game: PhantomData<G>,
}

impl<G: Game> Split<G> {
    /// The number of positions.
    pub fn len(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Whether there are no positions.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The number of games.
    pub fn games(&self) -> usize {
        self.games.len()
    }

    /// Changes with these games, and not with the rest of the corpus.
    pub fn digest(&self) -> u64 {
        let of_game = |&number: &usize| {
            let GameEntry { split_key, plies, result, .. } = self.cache.game(number);
            xxh3_64_with_seed(&split_key.to_le_bytes(), u64::from(plies) << 8 | u64::from(result))
        };
        self.games.iter().map(of_game).fold(0, u64::wrapping_add)
    }

    /// The position with this number, which is below [`Split::len`].
    pub fn get(&self, index: u64) -> Example<G::Sample> {
        let place = self.ends.partition_point(|&end| end <= index);
        let game @ GameEntry { first_position, result, first_mover, .. } =
            self.cache.game(self.games[place]);
        let ply = game.wanted_plies().nth_back((self.ends[place] - index - 1) as usize);
        let ply = u64::from(ply.expect("the ends count the wanted plies"));
        let (sample, slot) = self.cache.position::<G>(first_position + ply);
        let mover = Side::BOTH[(u64::from(first_mover) + ply) as usize % 2];
        Example { sample, slot, value: GameResult::from_code(result).value_for(mover) }
    }
}
