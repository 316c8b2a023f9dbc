use xqrl_env::Batch;
use xqrl_games::{Game as _, with_game};
use xqrl_net::NetInput;

use crate::{Error, Game, Net, Observation};

/// One of the arrays that a net's ONNX export takes.
///
/// ```
/// use xqrl::{DeviceChoice, Game, Net};
///
/// let net = Net::bundled("xiangqi", DeviceChoice::Cpu)?;
/// let inputs = net.inputs([&Game::new("xiangqi")?])?;
/// assert_eq!((inputs[0].name, &inputs[0].shape[..]), ("planes", &[1, 14, 10, 9][..]));
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Input {
    /// Its name in the file.
    pub name: &'static str,
    /// The length of each axis. The first is the position's.
    pub shape: Vec<usize>,
    /// The numbers, with the last axis running fastest.
    pub values: InputValues,
}

/// The numbers of an [`Input`], in the type that the file declares.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each is its type")]
pub enum InputValues {
    Float(Vec<f32>),
    Int64(Vec<i64>),
    Bool(Vec<bool>),
}

impl Net {
    /// What its ONNX export takes for these games.
    pub fn inputs<'a>(
        &self,
        games: impl IntoIterator<Item = &'a Game>,
    ) -> Result<Vec<Input>, Error> {
        let config = self.checkpoint().weights.config();
        let seen = Observation::owned(with_game!(self.kind, G => {
            let samples = games.into_iter().map(|game| Ok(game.typed::<G>()?.sample()));
            Batch::of::<G>(config.encoding, &samples.collect::<Result<Vec<_>, Error>>()?)
        }));
        let int64 = |values: &[u16]| InputValues::Int64(values.iter().map(|&n| n.into()).collect());
        let input = |input: NetInput| Input {
            name: input.name(),
            shape: [vec![seen.len()], input.shape(config, self.kind)].concat(),
            values: match input {
                NetInput::Planes => {
                    InputValues::Float(seen.planes().values.iter().map(|&n| n.into()).collect())
                }
                NetInput::Mask => InputValues::Bool(seen.mask()),
                NetInput::FromSquares => int64(&seen.origins()),
                NetInput::ToSquares => int64(&seen.destinations()),
                NetInput::PositionFeatures => int64(seen.position_features().values),
                NetInput::SquareFeatures => int64(seen.square_features().values),
                NetInput::SlotFeatures => int64(seen.slot_features().values),
            },
        };
        Ok(NetInput::of(config).into_iter().map(input).collect())
    }
}
