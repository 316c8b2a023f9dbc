mod games;

use std::fmt;

use xqrl_games::{Seed, with_game};

use self::games::{AnyGames, Games};
use crate::error::check_range;
use crate::game::named;
use crate::{Error, Game, Observation, Player, Stop, VecEnvBuilder};

/// Many games, stepped together as Gymnasium expects: a move is one of a fixed set of
/// [actions](Game::legal_actions), and a finished game waits to be [restarted](ActionEnv::restart).
///
/// The caller plays both sides, or one side against an [`Opponent`].
///
/// ```
/// use xqrl::{Buffers, Opponent, VecEnv};
///
/// let opponent = Opponent::new("greedy".parse()?).against("black");
/// let mut env = VecEnv::builder("xiangqi", 2).build_with_actions(Some(opponent))?;
/// let actions = env.pick_actions(|_game, legal_moves| legal_moves / 2);
/// let (mut planes, mut masks) = (vec![0; 2 * 14 * 90], vec![0; 2 * 8100]);
/// env.step(&actions, Buffers { planes: &mut planes, masks: &mut masks, is_current: false })?;
/// assert_eq!(env.game(0)?.line().moves.len(), 3);
/// # Ok::<(), xqrl::Error>(())
/// ```
pub struct ActionEnv {
    games: Box<dyn AnyGames>,
    /// The numbers in one game's planes, and in its mask.
    sizes: [usize; 2],
}

/// The caller's memory for what an [`ActionEnv`] observes, with a row for each game.
#[derive(Debug)]
pub struct Buffers<'a> {
    /// Rows of [`Game::planes`].
    pub planes: &'a mut [u8],
    /// Rows of [`Game::actions`] numbers, with 1 for each legal action. A game that is over has
    /// action 0, so that a masked softmax stays finite.
    pub masks: &'a mut [u8],
    /// Whether `masks` still holds the games' last masks. A step then clears only their ones,
    /// which is faster.
    pub is_current: bool,
}

/// The player that answers the caller's moves in an [`ActionEnv`].
#[derive(Clone, Debug)]
pub struct Opponent {
    player: Player,
    callers_side: Option<String>,
}

/// What a step of an [`ActionEnv`] led to in one game.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Feedback {
    /// To the side that moved: 1, 0 or -1 if the rules ended the game, and any shaping. What an
    /// opponent earns by its reply is taken off.
    pub reward: f32,
    /// The [`Outcome::reason`](crate::Outcome::reason), if the rules ended the game.
    pub reason: Option<&'static str>,
    /// Whether it was cut off instead. An opponent always replies first, so that the caller can
    /// bootstrap from a position of its own.
    pub is_truncated: bool,
}

impl Opponent {
    /// The sides are drawn for each game.
    pub fn new(player: Player) -> Opponent {
        Opponent { player, callers_side: None }
    }

    /// Always gives the caller this one of [`Game::sides`].
    #[must_use]
    pub fn against(self, side: &str) -> Opponent {
        Opponent { callers_side: Some(side.to_owned()), ..self }
    }
}

impl VecEnvBuilder {
    /// Checks the settings, and starts the games of an [`ActionEnv`].
    pub fn build_with_actions(self, opponent: Option<Opponent>) -> Result<ActionEnv, Error> {
        let games: Box<dyn AnyGames> = with_game!(named(&self.game)?, G => Box::new(Games::<G>::new(self.spec()?, self.len, opponent)?));
        let example = games.game(0);
        let mut env = ActionEnv { games, sizes: [example.planes().len(), example.actions()] };
        env.reset(self.seed)?;
        Ok(env)
    }
}

impl ActionEnv {
    /// The number of games.
    pub fn num_envs(&self) -> usize {
        self.games.is_over().len()
    }

    /// Starts every game anew. The seed decides the starts, the sides and the opponent's random
    /// choices, now and later.
    pub fn reset(&mut self, seed: u64) -> Result<(), Error> {
        self.games.reseed(Seed::new(seed));
        self.games.restart(&vec![true; self.num_envs()])
    }

    /// Makes the opponent answer at once, with its best move so far, once `stop` is requested. It
    /// replaces any earlier `stop`.
    pub fn stop_on(&mut self, stop: &Stop) {
        self.games.stop_on(stop.flag().into());
    }

    /// Starts the chosen games anew.
    pub fn restart(&mut self, is_chosen: &[bool]) -> Result<(), Error> {
        check_len("flags", self.num_envs(), is_chosen.len())?;
        self.games.restart(is_chosen)
    }

    /// Writes the rows of the chosen games.
    pub fn observe(&self, is_chosen: &[bool], out: Buffers<'_>) -> Result<(), Error> {
        check_len("flags", self.num_envs(), is_chosen.len())?;
        self.games.observe(is_chosen, self.rows(Buffers { is_current: false, ..out })?);
        Ok(())
    }

    /// Encodes every game's position, in the builder's encoding.
    pub fn observation(&self) -> Observation<'static> {
        Observation::owned(self.games.encode())
    }

    /// Whether each game waits to be restarted.
    pub fn is_over(&self) -> &[bool] {
        self.games.is_over()
    }

    /// For each game, the action in the slot that `choose` gives for its index and its number of
    /// legal moves; 0 if it is over, or has no such slot.
    pub fn pick_actions(&self, mut choose: impl FnMut(usize, usize) -> usize) -> Vec<usize> {
        self.games.pick_actions(&mut choose)
    }

    /// A copy of one of the games.
    pub fn game(&self, index: usize) -> Result<Game, Error> {
        check_range("the game's index", index, 0..=self.num_envs() - 1)?;
        Ok(self.games.game(index))
    }

    /// Plays an action in each game that is not over, and then the opponent's replies. If any
    /// action is not legal, none is played. If the opponent fails, the games that awaited it are over.
    ///
    /// Every row of `out` is written, while its game is still in the cache.
    pub fn step(&mut self, actions: &[usize], out: Buffers<'_>) -> Result<Vec<Feedback>, Error> {
        check_len("actions", self.num_envs(), actions.len())?;
        self.games.step(actions, self.rows(out)?)
    }

    fn rows<'a>(
        &self,
        Buffers { planes, masks, is_current }: Buffers<'a>,
    ) -> Result<Vec<Buffers<'a>>, Error> {
        check_len("numbers of planes", self.num_envs() * self.sizes[0], planes.len())?;
        check_len("numbers of masks", self.num_envs() * self.sizes[1], masks.len())?;
        let rows =
            planes.chunks_exact_mut(self.sizes[0]).zip(masks.chunks_exact_mut(self.sizes[1]));
        Ok(rows.map(|(planes, masks)| Buffers { planes, masks, is_current }).collect())
    }
}

fn check_len(what: &str, expected: usize, found: usize) -> Result<(), Error> {
    let fault = || Error::bad_input(format!("expected {expected} {what}, found {found}"));
    (found == expected).then_some(()).ok_or_else(fault)
}

impl fmt::Debug for ActionEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ActionEnv").field("num_envs", &self.num_envs()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::assert_refused;
    use crate::{PositionLine, VecEnv};

    /// Red mates by i1i9.
    const RED_MATES: &str = "3k4c/R8/9/9/9/9/9/9/8R/4K4";

    fn from(fen: &str) -> VecEnvBuilder {
        VecEnv::builder("xiangqi", 1)
            .starts([PositionLine { fen: Some(fen.into()), moves: vec![] }])
    }

    fn greedy(side: &str) -> Option<Opponent> {
        Some(Opponent::new("greedy".parse().unwrap()).against(side))
    }

    fn step(env: &mut ActionEnv, actions: &[usize]) -> Result<Vec<Feedback>, Error> {
        let [planes, masks] = &mut env.sizes.map(|size| vec![0; size]);
        env.step(actions, Buffers { planes, masks, is_current: false })
    }

    fn play(env: &mut ActionEnv, mv: &str) -> Feedback {
        let action = env.game(0).unwrap().action_of(mv).unwrap();
        step(env, &[action]).unwrap()[0]
    }

    #[test]
    fn a_finished_game_shows_its_end_and_ignores_actions_until_it_is_restarted() {
        let mut env = from(&format!("{RED_MATES} w")).build_with_actions(None).unwrap();
        assert_refused(step(&mut env, &[0]), "action 0 is not legal in game 0");
        assert_refused(step(&mut env, &[]), "expected 1 actions");
        let mate = play(&mut env, "i1i9");
        assert_eq!(mate, Feedback { reward: 1.0, reason: Some("checkmate"), is_truncated: false });
        assert_eq!(env.observation(), env.game(0).unwrap().observation("planes").unwrap());
        assert_eq!(step(&mut env, &[7]).unwrap(), [Feedback::default()]);
        assert_eq!(env.is_over(), [true]);
        env.restart(&[true]).unwrap();
        assert_eq!(play(&mut env, "i1i9"), mate);
    }

    #[test]
    fn the_planes_and_the_actions_are_those_that_a_net_sees() {
        for (name, stride) in [("xiangqi", 90), ("renju", 0)] {
            let mut env = VecEnv::builder(name, 1).build_with_actions(None).unwrap();
            let [planes, masks] = &mut env.sizes.map(|size| vec![7; size]);
            for ply in 0..20 {
                let actions = env.pick_actions(|_, moves| ply * 37 % moves);
                env.step(&actions, Buffers { planes, masks, is_current: ply % 3 > 0 }).unwrap();
                let seen = env.observation();
                assert_eq!(planes, seen.planes().values);
                let mut expected = vec![0; masks.len()];
                let moves = seen.origins().into_iter().zip(seen.destinations());
                for (from, to) in moves.take(seen.legal_counts()[0]) {
                    expected[usize::from(from * stride + to)] = 1;
                }
                assert_eq!(*masks, expected);
            }
            assert_refused(
                env.observe(&[true], Buffers { planes, masks: &mut [], is_current: false }),
                "numbers of masks",
            );
        }
    }

    #[test]
    fn what_the_opponent_earns_the_caller_loses() {
        let builder = from(&format!("{RED_MATES} b"));
        let mut env = builder.build_with_actions(greedy("black")).unwrap();
        let lost = play(&mut env, "i9i8");
        assert_eq!((lost.reward, lost.reason.is_some()), (-1.0, true));

        let builder = from("3k5/9/9/9/r8/9/P8/9/9/5K3 w").capture_shaping(0.5).max_plies(1);
        let mut env = builder.build_with_actions(greedy("red")).unwrap();
        assert_eq!(
            play(&mut env, "a3a4"),
            Feedback { reward: -0.5, reason: None, is_truncated: true }
        );
        assert_eq!(env.game(0).unwrap().side_to_move(), "red");
    }

    #[test]
    fn the_seed_decides_the_sides_and_the_opponents_moves() {
        let opponent = Opponent::new("random".parse().unwrap());
        let mut env = VecEnv::builder("renju", 16).build_with_actions(Some(opponent)).unwrap();
        let mut lines = |seed| {
            env.reset(seed).unwrap();
            (0..16).map(|index| env.game(index).unwrap().line().moves).collect::<Vec<_>>()
        };
        let first = lines(1);
        assert!(first.iter().any(Vec::is_empty) && !first.iter().all(Vec::is_empty));
        assert_ne!(lines(2), first);
        assert_eq!(lines(1), first);
    }

    #[test]
    fn an_opponent_that_cannot_play_is_refused() {
        let builder = || from(&format!("{RED_MATES} w"));
        assert_refused(builder().build_with_actions(greedy("black")), "first move ends the game");
        assert_refused(builder().build_with_actions(greedy("white")), "there are red and black");
        let missing = Opponent::new("uci:./missing-engine".parse().unwrap());
        assert_refused(builder().build_with_actions(Some(missing)), "cannot start");
    }
}
