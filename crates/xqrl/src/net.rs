use std::path::Path;

use serde::Serialize;
use xqrl_env::{Encodable, Evaluator};
use xqrl_games::{GameName, with_game};
use xqrl_net::{Checkpoint, Device, DeviceOptions, JointPolicyValueNet};

use crate::{DeviceChoice, Error, PositionLine};

/// A trained network.
#[derive(Clone)]
pub struct Net {
    net: JointPolicyValueNet,
    game: GameName,
}

/// A net's view of a position.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The legal moves, in slot order.
    pub moves: Vec<String>,
    /// The probability of each.
    pub policy: Vec<f32>,
    /// The expected return for the side to move, on the net's own scale.
    pub value: f32,
}

impl Net {
    /// Loads one of our checkpoints, or one of MyCChessRL's.
    pub fn load(checkpoint: impl AsRef<Path>, device: DeviceChoice) -> Result<Net, Error> {
        Net::on_device(Checkpoint::load(checkpoint.as_ref()).map_err(Error::bad_input)?, device)
    }

    /// The net that is built in for a game: `xiangqi` or `renju`.
    pub fn bundled(game: &str, device: DeviceChoice) -> Result<Net, Error> {
        Net::on_device(Checkpoint::bundled(game.parse().map_err(Error::bad_input)?), device)
    }

    fn on_device(
        Checkpoint { weights, .. }: Checkpoint,
        device: DeviceChoice,
    ) -> Result<Net, Error> {
        let options =
            DeviceOptions { device, precision: xqrl_net::Precision::F32, ..Default::default() };
        let device = Device::open(options).map_err(Error::bad_input)?;
        let game: GameName = weights.config().game.parse().map_err(Error::bad_input)?;
        weights.check_game(game.spec()).map_err(Error::bad_input)?;
        Ok(Net { net: JointPolicyValueNet::new(&weights, &device), game })
    }

    /// The name of the game that it plays.
    pub fn game(&self) -> &str {
        self.game.spec().name
    }

    /// The device that the net runs on, in words.
    pub fn device(&self) -> String {
        self.net.device().to_string()
    }

    /// The policy and the value at the end of `line`.
    pub fn predict(&self, line: &PositionLine) -> Result<Prediction, Error> {
        with_game!(self.game, G => self.predict_in::<G>(line))
    }

    fn predict_in<G: Encodable>(&self, line: &PositionLine) -> Result<Prediction, Error> {
        let game: G = line.replay(Default::default()).map_err(Error::bad_input)?;
        let view = Evaluator::<G>::evaluate(&self.net, &[game.sample()]).remove(0);
        let moves = game.legal_moves().iter().map(ToString::to_string).collect();
        Ok(Prediction { moves, policy: view.policy, value: view.value.0 })
    }
}
