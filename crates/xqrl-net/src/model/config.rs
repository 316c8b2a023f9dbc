//! The settings that decide what a net is.

use std::fmt;

use serde::{Deserialize, Serialize};
use xqrl_env::{Encoding, Groups};
use xqrl_games::GameName;

/// The network's design.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Arch {
    /// No norm, ReLU, and each slot's logit computed from the move that is in it.
    Default,
    /// MyCChessRL's: batch norm, ELU, and a linear layer from the pooled board to the slots.
    Classic,
}

impl Arch {
    /// Whether it has a use for all that `encoding` says.
    pub fn reads(self, encoding: Encoding) -> bool {
        self == Arch::Default || encoding == Encoding::Planes
    }

    /// The encoding of a new net, unless another is asked for.
    pub fn usual_encoding(self) -> Encoding {
        if self.reads(Encoding::Tactical) { Encoding::Tactical } else { Encoding::Planes }
    }

    /// The usual gain of a layer's initial weights: He's for a ReLU, or PyTorch's default.
    pub(crate) fn init_gain(self) -> f32 {
        match self {
            Arch::Default => 2_f32.sqrt(),
            Arch::Classic => 3_f32.sqrt().recip(),
        }
    }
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
    /// What the net is told. Checkpoints of format 1 know only one encoding.
    #[serde(default = "planes")]
    pub encoding: Encoding,
    /// The [`Encoding::version`] that it learned.
    #[serde(default = "first_version")]
    pub encoding_version: u32,
    /// How many pieces a square sees in each direction of its row and column: the encoding's
    /// number, or 0 in a net that ignores them, as the classic arch does.
    #[serde(default)]
    pub sight: u8,
    /// The rows of the feature tables, if there are more features than sight.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tables: Option<Groups>,
    /// Residual blocks.
    pub blocks: usize,
    /// Channels of the tower.
    pub filters: usize,
    /// The value is `tanh` times this.
    pub value_scale: f32,
    /// The value of a won game.
    pub win_value: f32,
}

fn planes() -> Encoding {
    Encoding::Planes
}

fn first_version() -> u32 {
    1
}

impl NetConfig {
    /// A net for `game`, whose value leaves room for shaping rewards beyond a win's 1.
    ///
    /// # Panics
    /// If `arch` cannot [read](Arch::reads) `encoding`.
    pub fn new(
        game: GameName,
        arch: Arch,
        encoding: Encoding,
        blocks: usize,
        filters: usize,
    ) -> NetConfig {
        assert!(arch.reads(encoding), "the {arch:?} arch cannot read {encoding}");
        let input = encoding.shape(game);
        let game = game.spec();
        NetConfig {
            game: game.name.to_owned(),
            rows: game.rows,
            columns: game.columns,
            planes: input.planes,
            slots: game.slots,
            moves_have_origin: game.moves_have_origin,
            arch,
            encoding,
            encoding_version: encoding.version(),
            sight: if arch == Arch::Classic { 0 } else { input.sight },
            tables: (encoding != Encoding::Planes).then_some(input.tables),
            blocks,
            filters,
            value_scale: if arch == Arch::Classic { 10.0 } else { 1.5 },
            win_value: 1.0,
        }
    }

    /// Whether the tables and planes are those of this build's encoding of `game`.
    pub(crate) fn fits(&self, game: GameName) -> bool {
        let new = || NetConfig::new(game, self.arch, self.encoding, 0, 0);
        let input = |net: &NetConfig| {
            (net.rows, net.columns, net.planes, net.moves_have_origin, net.tables)
        };
        self.arch.reads(self.encoding)
            && input(self) == input(&new())
            && (self.sight == new().sight || self.sight == 0 && self.tables.is_none())
    }

    pub(crate) fn squares(&self) -> usize {
        self.rows * self.columns
    }

    /// Convolutions in the tower: the stem, then two for each block.
    pub(crate) fn layers(&self) -> usize {
        1 + 2 * self.blocks
    }

    /// The places that a square sees, and the kinds of thing that each can hold: nothing, or the
    /// piece of one plane.
    pub(crate) fn sight_rows(&self) -> [usize; 2] {
        [4 * usize::from(self.sight), 1 + self.planes]
    }

    /// The rows of each group's table; 0 if the net has none.
    pub(crate) fn table_rows(&self) -> Groups {
        let square = self.sight_rows().iter().product();
        self.tables.unwrap_or(Groups { square, ..Groups::default() })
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
        write!(f, "{arch} {}x{} ({})", self.blocks, self.filters, self.encoding)
    }
}
