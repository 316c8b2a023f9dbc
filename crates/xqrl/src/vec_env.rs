use std::any::Any;
use std::fmt;

use xqrl_env::{Batch, Encodable, End, EnvSpec, Environment, Transition};
use xqrl_games::{Seed, Shaping, with_game};

use crate::error::check_range;
use crate::game::named;
use crate::observation::encoding_named;
use crate::{Error, Game, Observation, PositionLine, Rules};

/// Many games, stepped together on all threads: the environment that PPO trains in.
///
/// The caller plays both sides, by choosing a slot in each game. A game that ends is replaced
/// within the same step, so every game that can be observed has a legal move.
///
/// ```
/// let mut env = xqrl::VecEnv::builder("xiangqi", 4).max_plies(2).build()?;
/// assert_eq!(env.observation().planes().shape, [4, 14, 10, 9]);
///
/// env.step(&[0, 1, 2, 3])?;
/// let step = env.step(&[0; 4])?;
/// assert_eq!(step.truncated, [true; 4]);
/// assert_eq!(env.observation().legal_counts(), [44; 4]);
/// # Ok::<(), xqrl::Error>(())
/// ```
pub struct VecEnv {
    games: Box<dyn AnyEnvironment>,
    seed: Seed,
    /// Since the last reset.
    steps: u64,
}

/// How the games of a [`VecEnv`] start, are observed, are rewarded and are cut off.
///
/// ```
/// use xqrl::{PositionLine, VecEnv};
///
/// let opening = PositionLine { fen: None, moves: vec!["H8".to_owned()] };
/// let env = VecEnv::builder("renju", 2).starts([opening]).encoding("tactical").build()?;
/// assert_eq!(env.game(1)?.side_to_move(), "white");
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing happens until `build` is called"]
pub struct VecEnvBuilder {
    pub(crate) game: String,
    pub(crate) len: usize,
    rules: Rules,
    starts: Vec<PositionLine>,
    encoding: String,
    shaping: Shaping,
    max_plies: usize,
    pub(crate) seed: u64,
}

/// What one ply in each game led to.
///
/// ```
/// use xqrl::{PositionLine, VecEnv};
///
/// let start = PositionLine { fen: Some("3k4c/R8/9/9/9/9/9/9/8R/4K4 w".into()), moves: vec![] };
/// let mut env = VecEnv::builder("xiangqi", 1).starts([start]).build()?;
/// let mate = env.game(0)?.legal_moves().iter().position(|mv| mv == "i1i9").unwrap();
/// let step = env.step(&[mate])?;
/// assert_eq!((step.rewards[0], step.terminated[0]), (1.0, true));
/// assert_eq!(step.reasons, [Some("checkmate")]);
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// To the side that moved: 1, 0 or -1 if the rules ended the game, and else any shaping. The
    /// next ply is the other side's, so a return changes its sign from one step to the next.
    pub rewards: Vec<f32>,
    /// Whether the rules ended the game.
    pub terminated: Vec<bool>,
    /// Whether the game was cut off at [`VecEnvBuilder::max_plies`]. Never both.
    pub truncated: Vec<bool>,
    /// For a terminated game, its [`Outcome::reason`](crate::Outcome::reason).
    pub reasons: Vec<Option<&'static str>>,
    /// The last positions of just the truncated games, in order, to bootstrap their values from.
    pub truncated_observation: Observation<'static>,
}

impl VecEnv {
    /// Begins to describe `len` games, 1 to 100,000, of `xiangqi` or `renju`.
    pub fn builder(game: &str, len: usize) -> VecEnvBuilder {
        VecEnvBuilder {
            game: game.to_owned(),
            len,
            rules: Rules::default(),
            starts: vec![PositionLine::default()],
            encoding: "planes".to_owned(),
            shaping: Shaping::default(),
            max_plies: 0,
            seed: 0,
        }
    }

    /// The number of games.
    pub fn num_envs(&self) -> usize {
        self.games.observation().len()
    }

    /// Starts every game anew. The seed decides which start each game gets, now and later.
    pub fn reset(&mut self, seed: u64) {
        self.seed = Seed::new(seed);
        self.steps = 0;
        self.games.reset(self.seed.child(0));
    }

    /// Every game's position, lent without a copy.
    pub fn observation(&self) -> Observation<'_> {
        Observation::borrowed(self.games.observation())
    }

    /// Whose turn it is in each game, as an index into [`Game::sides`].
    pub fn sides_to_move(&self) -> Vec<usize> {
        self.games.sides_to_move()
    }

    /// A copy of one of the games, for its moves as text, its FEN, or a player to look at.
    pub fn game(&self, index: usize) -> Result<Game, Error> {
        check_range("the game's index", index, 0..=self.num_envs() - 1)?;
        Ok(self.games.game(index))
    }

    /// Plays a slot in each game. If any is not legal, none is played.
    pub fn step(&mut self, slots: &[usize]) -> Result<Step, Error> {
        let legal = &self.games.observation().legal;
        if slots.len() != legal.len() {
            let fault = format!("expected {} slots, found {}", legal.len(), slots.len());
            return Err(Error::bad_input(fault));
        }
        if let Some(game) = (0..slots.len()).find(|&game| slots[game] >= legal[game]) {
            check_range(&format!("the slot of game {game}"), slots[game], 0..=legal[game] - 1)?;
        }
        self.steps += 1;
        Ok(self.games.step(slots, self.seed.child(self.steps)))
    }

    pub(crate) fn typed_games<G: Encodable>(&self) -> Result<&[G], Error> {
        let games: &dyn Any = &*self.games;
        let games = games.downcast_ref::<TypedEnvironment<G>>().map(|typed| typed.env.games());
        games.ok_or_else(|| Error::bad_input(format!("the games are not {}", G::SPEC.name)))
    }
}

impl fmt::Debug for VecEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VecEnv").field("num_envs", &self.num_envs()).finish_non_exhaustive()
    }
}

impl VecEnvBuilder {
    /// Plays by other rules.
    pub fn rules(self, rules: Rules) -> VecEnvBuilder {
        VecEnvBuilder { rules, ..self }
    }

    /// Starts each game from one of these, at random, in place of the initial position.
    pub fn starts(self, starts: impl IntoIterator<Item = PositionLine>) -> VecEnvBuilder {
        VecEnvBuilder { starts: starts.into_iter().collect(), ..self }
    }

    /// Observes `planes` (the default), or `tactical`, which has more features and takes longer.
    pub fn encoding(self, name: &str) -> VecEnvBuilder {
        VecEnvBuilder { encoding: name.to_owned(), ..self }
    }

    /// Xiangqi: rewards approaching and checking the enemy king. A weight is from 0 to 100.
    pub fn king_shaping(mut self, weight: f32) -> VecEnvBuilder {
        self.shaping.king = weight;
        self
    }

    /// Xiangqi: rewards captures.
    pub fn capture_shaping(mut self, weight: f32) -> VecEnvBuilder {
        self.shaping.capture = weight;
        self
    }

    /// Xiangqi: rewards captures by their worth in an exchange, with this much for a chariot.
    pub fn material_shaping(mut self, weight: f32) -> VecEnvBuilder {
        self.shaping.material = weight;
        self
    }

    /// Cuts a game off at this many plies, its start's included; 0, the default, is never.
    pub fn max_plies(self, max_plies: usize) -> VecEnvBuilder {
        VecEnvBuilder { max_plies, ..self }
    }

    /// The seed of the first [`VecEnv::reset`]; 0 by default.
    pub fn seed(self, seed: u64) -> VecEnvBuilder {
        VecEnvBuilder { seed, ..self }
    }

    /// Checks all that, and starts the games.
    pub fn build(self) -> Result<VecEnv, Error> {
        let seed = Seed::new(self.seed);
        let games: Box<dyn AnyEnvironment> = with_game!(named(&self.game)?, G => {
            Box::new(TypedEnvironment::<G>::new(self.spec()?, self.len, seed.child(0)))
        });
        Ok(VecEnv { games, seed, steps: 0 })
    }

    pub(crate) fn spec<G: Encodable>(&self) -> Result<EnvSpec<G>, Error> {
        check_range("the number of games", self.len, 1..=100_000)?;
        let Shaping { king, capture, material, .. } = self.shaping;
        for weight in [king, capture, material] {
            check_range("a shaping weight", weight, 0.0..=100.0)?;
        }
        if self.shaping != Shaping::default() && !G::SPEC.has_shaping {
            return Err(Error::bad_input(format!("{} has no shaping rewards", self.game)));
        }
        if self.starts.is_empty() {
            return Err(Error::bad_input("there is no start"));
        }
        let start = |line| {
            let game = Game::from_line(&self.game, line, self.rules)?;
            game.check_ongoing()?;
            game.typed().cloned()
        };
        Ok(EnvSpec {
            starts: self.starts.iter().map(start).collect::<Result<_, Error>>()?,
            encoding: encoding_named(&self.encoding)?,
            shaping: self.shaping,
            max_plies: self.max_plies,
            mirror_share: 0.0,
        })
    }
}

/// An environment of either game. Its callers have checked their arguments.
trait AnyEnvironment: Any + Send + Sync {
    fn reset(&mut self, seed: Seed);
    fn observation(&self) -> &Batch;
    fn sides_to_move(&self) -> Vec<usize>;
    fn game(&self, index: usize) -> Game;
    fn step(&mut self, slots: &[usize], seed: Seed) -> Step;
}

struct TypedEnvironment<G: Encodable> {
    spec: EnvSpec<G>,
    env: Environment<G>,
}

impl<G: Encodable> TypedEnvironment<G> {
    fn new(spec: EnvSpec<G>, len: usize, seed: Seed) -> TypedEnvironment<G> {
        let games = (0..len as u64).map(|number| spec.new_game(seed.child(number))).collect();
        TypedEnvironment { env: Environment::new(spec.clone(), 0, games), spec }
    }
}

impl<G: Encodable> AnyEnvironment for TypedEnvironment<G> {
    fn reset(&mut self, seed: Seed) {
        *self = TypedEnvironment::new(self.spec.clone(), self.env.games().len(), seed);
    }

    fn observation(&self) -> &Batch {
        self.env.observation()
    }

    fn sides_to_move(&self) -> Vec<usize> {
        self.env.games().iter().map(|game| game.side_to_move().index()).collect()
    }

    fn game(&self, index: usize) -> Game {
        Game::wrap(self.env.games()[index].clone())
    }

    fn step(&mut self, slots: &[usize], seed: Seed) -> Step {
        let reason = |transition: &Transition<_>| match transition.end {
            Some(End::Terminal(ending)) => Some(ending.name()),
            _ => None,
        };
        let cut_off_at = |transition: &Transition<_>| match transition.end {
            Some(End::Truncated(sample)) => Some(sample),
            _ => None,
        };
        let transitions = self.env.step(slots, seed, true);
        let last_positions: Vec<G::Sample> = transitions.iter().filter_map(cut_off_at).collect();
        let last_positions = Batch::of::<G>(self.spec.encoding, &last_positions);
        Step {
            rewards: transitions.iter().map(|ply| ply.reward).collect(),
            terminated: transitions.iter().map(|ply| reason(ply).is_some()).collect(),
            truncated: transitions.iter().map(|ply| cut_off_at(ply).is_some()).collect(),
            reasons: transitions.iter().map(reason).collect(),
            truncated_observation: Observation::owned(last_positions),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::assert_refused;

    fn position(fen: &str) -> PositionLine {
        PositionLine { fen: Some(fen.to_owned()), moves: Vec::new() }
    }

    #[test]
    fn bad_settings_are_refused() {
        let xiangqi = || VecEnv::builder("xiangqi", 2);
        assert_refused(VecEnv::builder("xiangqi", 0).build(), "number of games");
        assert_refused(VecEnv::builder("xiangqi", usize::MAX).build(), "number of games");
        assert_refused(VecEnv::builder("renju", 1).king_shaping(0.1).build(), "no shaping");
        assert_refused(xiangqi().material_shaping(f32::NAN).build(), "NaN");
        assert_refused(xiangqi().encoding("pixels").build(), "encoding");
        assert_refused(xiangqi().starts([]).build(), "no start");
        assert_refused(xiangqi().starts([position("3k5/R8/9/9/9/9/9/9/9/4K4 b")]).build(), "over");
    }

    #[test]
    fn a_bad_step_plays_nothing() {
        let mut env = VecEnv::builder("xiangqi", 2).build().unwrap();
        assert_refused(env.step(&[0]), "expected 2 slots, found 1");
        assert_refused(env.step(&[0, 44]), "game 1 must be from 0 to 43");
        assert_refused(env.game(2), "index");
        assert_eq!(env.sides_to_move(), [0, 0]);
        env.step(&[0, 43]).unwrap();
        assert_eq!(env.sides_to_move(), [1, 1]);
    }

    #[test]
    fn a_truncated_game_keeps_its_shaping_and_shows_its_last_position() {
        let builder = VecEnv::builder("xiangqi", 1).capture_shaping(0.5).max_plies(1);
        let mut env = builder.starts([position("3k5/9/9/9/9/p8/9/9/R8/5K3 w")]).build().unwrap();
        let mut game = env.game(0).unwrap();
        let start = game.observation("planes").unwrap();
        let capture = game.legal_moves().iter().position(|mv| mv == "a1a4").unwrap();
        game.play_slot(capture).unwrap();

        let step = env.step(&[capture]).unwrap();
        assert_eq!((step.rewards[0], step.terminated[0], step.truncated[0]), (0.5, false, true));
        assert_eq!(step.truncated_observation, game.observation("planes").unwrap());
        assert_eq!(env.observation(), start);
    }

    #[test]
    fn the_seed_decides_the_starts() {
        let starts =
            ["A1", "B2", "C3"].map(|mv| PositionLine { fen: None, moves: vec![mv.into()] });
        let builder = VecEnv::builder("renju", 16).starts(starts).max_plies(2);
        let mut env = builder.seed(1).build().unwrap();
        let two_starts = |env: &mut VecEnv| {
            let first = env.observation().into_owned();
            env.step(&[0; 16]).unwrap();
            [first, env.observation().into_owned()]
        };
        let seen = two_starts(&mut env);
        assert_ne!(seen[0], seen[1]);
        env.reset(1);
        assert_eq!(two_starts(&mut env), seen);
        env.reset(2);
        assert_ne!(two_starts(&mut env), seen);
    }
}
