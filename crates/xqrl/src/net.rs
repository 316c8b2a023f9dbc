use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use xqrl_arena::jobs::HeldOut;
use xqrl_env::{Encodable, Evaluation, Evaluator};
use xqrl_games::{GameName, move_texts, with_game};
use xqrl_net::{Device, DeviceOptions, JointPolicyValueNet};
use xqrl_records::{Record, Recorded};

use crate::error::check_range;
use crate::game::named;
use crate::{
    Checkpoint, Description, DeviceChoice, Error, Game, PositionLine, Precision, Records, Rules,
    Scores, VecEnv,
};

/// A trained network, on a device. Clones share it, and any thread may use it.
///
/// ```
/// use xqrl::{DeviceChoice, Game, Net};
///
/// let net = Net::bundled("xiangqi", DeviceChoice::Auto)?;
/// let start = Game::new("xiangqi")?;
/// let mut opened = start.clone();
/// opened.play("h2e2")?;
///
/// let predictions = net.predict_batch([&start, &opened])?;
/// assert_eq!(predictions[1].moves, opened.legal_moves());
/// assert_eq!(net.describe().game, "xiangqi");
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone)]
pub struct Net {
    net: Arc<JointPolicyValueNet>,
    checkpoint: Checkpoint,
    pub(crate) kind: GameName,
}

/// A net's view of a position.
///
/// ```
/// use xqrl::{DeviceChoice, Net, PositionLine};
///
/// let net = Net::bundled("renju", DeviceChoice::Auto)?;
/// let prediction = net.predict(&PositionLine::default())?;
/// assert_eq!(prediction.policy.len(), prediction.moves.len());
/// assert!((prediction.policy.iter().sum::<f32>() - 1.0).abs() < 1e-4);
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The legal moves, in slot order.
    pub moves: Vec<String>,
    /// The probability of each.
    pub policy: Vec<f32>,
    /// The expected return for the side to move; a win is worth [`Description::win_value`].
    pub value: f32,
}

impl Net {
    /// Loads one of our checkpoints, or one of MyCChessRL's, to compute in f32.
    pub fn load(checkpoint: impl AsRef<Path>, device: DeviceChoice) -> Result<Net, Error> {
        Net::new(Checkpoint::load(checkpoint)?, device, Precision::F32)
    }

    /// The net that is built in for a game: `xiangqi` or `renju`.
    pub fn bundled(game: &str, device: DeviceChoice) -> Result<Net, Error> {
        Net::new(Checkpoint::bundled(game)?, device, Precision::F32)
    }

    /// Puts a checkpoint's weights on a device.
    pub fn new(
        checkpoint: Checkpoint,
        device: DeviceChoice,
        precision: Precision,
    ) -> Result<Net, Error> {
        let options = DeviceOptions { device, precision, ..Default::default() };
        let device = Device::open(options).map_err(Error::bad_input)?;
        let kind = named(&checkpoint.weights.config().game)?;
        let net = Arc::new(JointPolicyValueNet::new(&checkpoint.weights, &device));
        Ok(Net { net, checkpoint, kind })
    }

    /// The name of the game that it plays.
    pub fn game(&self) -> &str {
        self.kind.spec().name
    }

    /// The device that the net runs on, in words.
    pub fn device(&self) -> String {
        self.net.device().to_string()
    }

    /// Its shape, and how far it was trained.
    pub fn describe(&self) -> Description {
        self.checkpoint.describe()
    }

    /// Its weights in main memory.
    pub fn checkpoint(&self) -> &Checkpoint {
        &self.checkpoint
    }

    /// Writes its weights, as [`Checkpoint::export`] does.
    pub fn export(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.checkpoint.export(path)
    }

    /// The policy and the value at the end of `line`, under the default rules.
    pub fn predict(&self, line: &PositionLine) -> Result<Prediction, Error> {
        let game = Game::from_line(self.game(), line, Rules::default())?;
        Ok(self.predict_batch([&game])?.remove(0))
    }

    /// The policy and the value in each game, computed together. Where no move is legal, the policy
    /// is empty and the value means nothing.
    pub fn predict_batch<'a>(
        &self,
        games: impl IntoIterator<Item = &'a Game>,
    ) -> Result<Vec<Prediction>, Error> {
        with_game!(self.kind, G => {
            let games: Result<Vec<&G>, _> = games.into_iter().map(Game::typed).collect();
            Ok(self.predict_typed(&games?))
        })
    }

    /// The same for every game of an environment, whatever encoding that observes.
    ///
    /// ```
    /// use xqrl::{DeviceChoice, Net, Prediction, VecEnv};
    ///
    /// let net = Net::bundled("renju", DeviceChoice::Auto)?;
    /// let mut env = VecEnv::builder("renju", 4).build()?;
    /// let top_slot = |Prediction { policy, .. }: &Prediction| {
    ///     (0..policy.len()).max_by(|&a, &b| policy[a].total_cmp(&policy[b])).unwrap()
    /// };
    /// let slots: Vec<_> = net.predict_env(&env)?.iter().map(top_slot).collect();
    /// env.step(&slots)?;
    /// # Ok::<(), xqrl::Error>(())
    /// ```
    pub fn predict_env(&self, env: &VecEnv) -> Result<Vec<Prediction>, Error> {
        with_game!(self.kind, G => {
            Ok(self.predict_typed(&env.typed_games::<G>()?.iter().collect::<Vec<_>>()))
        })
    }

    fn predict_typed<G: Encodable>(&self, games: &[&G]) -> Vec<Prediction> {
        let samples: Vec<_> = games.iter().map(|game| game.sample()).collect();
        let evaluations = Evaluator::<G>::evaluate(&*self.net, &samples);
        let prediction = |(game, Evaluation { policy, value }): (&&G, Evaluation)| Prediction {
            moves: move_texts(game.legal_moves()),
            policy,
            value: value.0,
        };
        games.iter().zip(evaluations).map(prediction).collect()
    }

    /// How well it foresees the moves and the results of records, as `xqrl eval` prints it.
    ///
    /// ```
    /// use xqrl::{DeviceChoice, Net, Records};
    ///
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let games = folder.path();
    /// std::fs::write(games.join("game.renju"), "H8 I9 J10").unwrap();
    /// let net = Net::bundled("renju", DeviceChoice::Auto)?;
    /// let scores = net.score(&Records::new("renju", [games])?)?;
    /// assert_eq!(scores.positions, 3);
    /// assert!(scores.top1 <= scores.top3);
    /// # Ok::<(), xqrl::Error>(())
    /// ```
    pub fn score(&self, records: &Records) -> Result<Scores, Error> {
        with_game!(records.kind, G => self.score_typed::<G>(records, None))
    }

    /// The same, on only the games that a supervised run with these settings did not train on.
    pub fn score_held_out(
        &self,
        records: &Records,
        train_ratio: f64,
        data_seed: u64,
    ) -> Result<Scores, Error> {
        check_range("train_ratio", train_ratio, 0.0..=1.0)?;
        let held_out = HeldOut { train_ratio, data_seed };
        with_game!(records.kind, G => self.score_typed::<G>(records, Some(held_out)))
    }

    fn score_typed<G: Recorded>(
        &self,
        records: &Records,
        held_out: Option<HeldOut>,
    ) -> Result<Scores, Error> {
        let net = self.evaluator::<G>()?;
        let mut sums = xqrl_train::sl::Scores::default();
        let add = |games: &[&Record<G>]| {
            let examples: Vec<_> = games.iter().flat_map(|game| game.examples()).collect();
            sums.evaluate::<G>(&*net, &examples);
            Ok(())
        };
        let read = records.collection.read_batches(held_out, records.progress(), add);
        read.map_err(Error::of_records)?;
        Ok(sums.means())
    }

    pub(crate) fn evaluator<G: Encodable>(&self) -> Result<Arc<dyn Evaluator<G>>, Error> {
        self.checkpoint.weights.check_game(G::SPEC).map_err(Error::bad_input)?;
        Ok(self.net.clone())
    }
}

impl fmt::Debug for Net {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Net").field(&self.checkpoint).field(&self.device()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::assert_refused;

    fn xiangqi_net() -> Net {
        Net::bundled("xiangqi", DeviceChoice::Cpu).unwrap()
    }

    #[test]
    fn a_batch_answers_as_its_positions_do_alone() {
        let net = xiangqi_net();
        let mut games = vec![Game::new("xiangqi").unwrap(); 3];
        games[1].play("h2e2").unwrap();
        games[2].play("c3c4").unwrap();
        for (game, together) in games.iter().zip(net.predict_batch(&games).unwrap()) {
            let alone = net.predict(&game.line()).unwrap();
            assert_eq!(together.moves, alone.moves);
            assert!((together.value - alone.value).abs() < 1e-4);
            assert!(together.policy.iter().zip(alone.policy).all(|(a, b)| (a - b).abs() < 1e-4));
        }
    }

    #[test]
    fn an_environment_is_answered_as_its_games_are() {
        let net = xiangqi_net();
        let mut env = VecEnv::builder("xiangqi", 2).build().unwrap();
        env.step(&[0, 20]).unwrap();
        let games = [0, 1].map(|index| env.game(index).unwrap());
        assert_eq!(net.predict_env(&env).unwrap(), net.predict_batch(&games).unwrap());
        let renju = VecEnv::builder("renju", 1).build().unwrap();
        assert_refused(net.predict_env(&renju), "not xiangqi");
    }

    #[test]
    fn no_game_or_no_legal_move_gets_an_empty_answer() {
        let net = xiangqi_net();
        assert_eq!(net.predict_batch([]).unwrap(), []);
        let over = Game::from_fen("xiangqi", "3k5/R8/9/9/9/9/9/9/9/4K4 b", Rules::default());
        assert!(net.predict_batch([&over.unwrap()]).unwrap()[0].policy.is_empty());
    }

    #[test]
    fn the_other_game_and_bad_splits_are_refused() {
        let net = xiangqi_net();
        assert_refused(net.predict_batch([&Game::new("renju").unwrap()]), "renju");
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("game.pgn"), "[Event \"\"]\n1. h2e2 h9g7 *").unwrap();
        let records = |game| Records::new(game, [folder.path()]).unwrap();
        assert_refused(net.score(&records("renju")), "renju");
        assert_refused(net.score_held_out(&records("xiangqi"), f64::NAN, 0), "train_ratio");
        assert_refused(net.score_held_out(&records("xiangqi"), 1.0, 0), "held out");
        assert_eq!(net.score_held_out(&records("xiangqi"), 0.0, 0).unwrap().positions, 2);
    }
}
