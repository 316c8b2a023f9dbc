//! Keys for positions and moves that transpositions and mirror images share.

use xqrl_env::{Batch, Encodable, Encoding};
use xqrl_games::{Game, Symmetry};
use xxhash_rust::xxh3::xxh3_64;

/// A move's squares in the view that its position is known by.
pub(super) type MoveKey = (u16, u16);

pub(super) struct CanonicalKeys {
    pub position: u64,
    /// By slot. In a symmetric position, a move and its image have the same key.
    pub moves: Vec<MoveKey>,
}

impl CanonicalKeys {
    /// Of a position's images, the one with the least hash stands for all.
    pub fn of<G: Encodable>(game: &G) -> CanonicalKeys {
        let sample = game.sample();
        let image = |symmetry| {
            let seen = [(&sample, Symmetry(symmetry))].into_iter();
            let batch = Batch::transformed::<G>(Encoding::Planes, seen);
            let moves = batch.legal_moves(0).iter().map(|squares| (squares.from, squares.to));
            let planes = batch.planes.as_slice().expect("a batch is contiguous");
            CanonicalKeys { position: xxh3_64(planes), moves: moves.collect() }
        };
        (1..G::SPEC.symmetries).map(image).fold(image(0), CanonicalKeys::least)
    }

    fn least(mut self, other: CanonicalKeys) -> CanonicalKeys {
        if self.position == other.position {
            for (own, &image) in self.moves.iter_mut().zip(&other.moves) {
                *own = image.min(*own);
            }
        }
        if other.position < self.position { other } else { self }
    }

    /// The key of a legal move of the game that this was made of.
    pub fn key_of<G: Game>(&self, game: &G, mv: G::Move) -> MoveKey {
        self.moves[game.slot_of(mv).expect("the move is legal")]
    }
}
