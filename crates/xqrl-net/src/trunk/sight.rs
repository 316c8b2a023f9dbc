//! What each square sees along its row and its column.
//!
//! A 3x3 convolution passes news on by one square a layer, so a small tower spends itself on
//! finding out whether a chariot stands at the far end of an open file. The stem is told instead.

use xqrl_games::Batch;

use crate::NetConfig;

/// Up, down, left and right, in the input planes.
pub(crate) const DIRECTIONS: usize = 4;

/// The pieces that the squares of some boards see.
#[derive(Default)]
pub(crate) struct Sightings {
    /// `[board, square, direction, nearest first]`: 1 plus the piece's plane, or 0 for none.
    pub kinds: Vec<u8>,
    /// Working memory: the kind on each square of one board.
    occupants: Vec<u8>,
}

impl Sightings {
    /// The [`Sightings::kinds`] of a whole batch. On this thread: a caller may hold a lock that
    /// the pool's threads are waiting for.
    pub fn of_batch(config: &NetConfig, batch: &Batch) -> Vec<u8> {
        let mut sightings = Sightings::default();
        sightings.look(config, batch.planes.as_slice().expect("a batch is contiguous"));
        sightings.kinds
    }

    /// Replaces the sightings by those of `[board, plane, square]` bits.
    pub fn look(&mut self, config: &NetConfig, planes: &[u8]) {
        let (squares, [places, _]) = (config.squares(), config.sightings());
        self.kinds.clear();
        if places == 0 {
            return;
        }
        let boards = planes.chunks_exact(config.planes * squares);
        self.kinds.resize(boards.len() * squares * places, 0);
        for (planes, kinds) in boards.zip(self.kinds.chunks_exact_mut(squares * places)) {
            self.occupants.clear();
            self.occupants.resize(squares, 0);
            for (bits, kind) in planes.chunks_exact(squares).zip(1..=u8::MAX) {
                for (occupant, &bit) in self.occupants.iter_mut().zip(bits) {
                    *occupant = (*occupant).max(bit * kind);
                }
            }
            for piece in (0..squares).filter(|&square| self.occupants[square] != 0) {
                show(config, &self.occupants, piece, kinds);
            }
        }
    }
}

/// Shows the piece on one square to the squares that see it.
fn show(config: &NetConfig, occupants: &[u8], piece: usize, kinds: &mut [u8]) {
    let (rows, columns, sight) = (config.rows, config.columns, usize::from(config.sight));
    let (row, column) = (piece / columns, piece % columns);
    // Those that look up at it lie below it, and so on.
    let rays: [(isize, usize); DIRECTIONS] = [
        (columns as isize, rows - 1 - row),
        (-(columns as isize), row),
        (1, columns - 1 - column),
        (-1, column),
    ];
    for (direction, (step, length)) in rays.into_iter().enumerate() {
        let (mut viewer, mut between) = (piece, 0);
        for _ in 0..length {
            viewer = viewer.wrapping_add_signed(step);
            kinds[(viewer * DIRECTIONS + direction) * sight + between] = occupants[piece];
            between += usize::from(occupants[viewer] != 0);
            if between == sight {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use xqrl_games::Game;
    use xqrl_games::xiangqi::Xiangqi;

    use super::*;
    use crate::Arch;

    #[test]
    fn a_square_sees_the_two_nearest_pieces_each_way() {
        let batch = Batch::of::<Xiangqi>(&[Xiangqi::new(Default::default()).sample(); 2]);
        let sightings =
            Sightings::of_batch(&NetConfig::new(Xiangqi::SPEC, Arch::Default, 1, 8), &batch);
        let seen = |board: usize, row: usize, column: usize| -> String {
            let kinds = &sightings[(board * 90 + row * 9 + column) * 8..][..8];
            kinds.iter().map(|&kind| char::from(b".ABCKNPRabcknpr"[usize::from(kind)])).collect()
        };
        // Red's left cannon, the square in front of the central soldier, and a corner.
        assert_eq!(seen(0, 7, 1), "cnN...C.");
        assert_eq!(seen(1, 5, 4), "pkPK....");
        assert_eq!(seen(1, 0, 8), "..pPnb..");
    }
}
