use std::fmt;

use serde::{Deserialize, Serialize};
use xqrl_games::GameSpec;

use crate::trunk::sight::DIRECTIONS;

/// The network's design.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Arch {
    /// No norm, ReLU, and each slot's logit computed from the move that is in it.
    Default,
    /// MyCChessRL's: batch norm, ELU, and a linear layer from the pooled board to the slots.
    Classic,
}

/// Everything that decides the shapes of a network's tensors and the meaning of its outputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NetConfig {
    /// The game's name.
    pub game: String,
    /// Rows of the board.
    pub rows: usize,
    /// Columns of the board.
    pub columns: usize,
    /// Input planes.
    pub planes: usize,
    /// The policy's width. An imported classic net can have fewer slots than its game.
    pub slots: usize,
    /// Whether moves have a from-square.
    pub moves_have_origin: bool,
    /// The design.
    pub arch: Arch,
    /// How many pieces a square sees in each direction of its row and column. The classic arch
    /// sees none.
    #[serde(default)]
    pub sight: u8,
    /// Residual blocks.
    pub blocks: usize,
    /// Channels of the tower.
    pub filters: usize,
    /// The value is `tanh` times this.
    pub value_scale: f32,
    /// The value of a won game.
    pub win_value: f32,
}

impl NetConfig {
    /// A net for `game`, whose value leaves room for shaping rewards beyond a win's 1.
    pub fn new(game: GameSpec, arch: Arch, blocks: usize, filters: usize) -> NetConfig {
        NetConfig {
            game: game.name.to_owned(),
            rows: game.rows,
            columns: game.columns,
            planes: game.planes,
            slots: game.slots,
            moves_have_origin: game.moves_have_origin,
            arch,
            sight: if arch == Arch::Classic { 0 } else { game.sight },
            blocks,
            filters,
            value_scale: if arch == Arch::Classic { 10.0 } else { 1.5 },
            win_value: 1.0,
        }
    }

    pub(crate) fn squares(&self) -> usize {
        self.rows * self.columns
    }

    /// Convolutions in the tower: the stem, then two for each block.
    pub(crate) fn layers(&self) -> usize {
        1 + 2 * self.blocks
    }

    /// Input channels of a convolution.
    pub(crate) fn inputs(&self, layer: usize) -> usize {
        if layer == 0 { self.planes } else { self.filters }
    }

    /// The places that a square sees, and the kinds of thing that each can hold: nothing, or the
    /// piece of one plane.
    pub(crate) fn sightings(&self) -> [usize; 2] {
        [DIRECTIONS * usize::from(self.sight), 1 + self.planes]
    }

    /// The length of a square's query and of its key, in the default arch.
    pub(crate) fn key_size(&self) -> usize {
        if self.filters < 128 { 32 } else { 64 }
    }

    /// The step from one from-square to the next in the table of move biases.
    pub(crate) fn move_bias_stride(&self) -> usize {
        if self.moves_have_origin { self.squares() } else { 0 }
    }

    /// Entries in the table of move biases.
    pub(crate) fn distinct_moves(&self) -> usize {
        self.move_bias_stride().max(1) * self.squares()
    }
}

impl fmt::Display for NetConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arch = if self.arch == Arch::Classic { "classic" } else { "default" };
        write!(f, "{arch} {}x{}", self.blocks, self.filters)
    }
}
