use std::any::Any;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use xqrl_arena::jobs::{JobError, KnowledgeKinds, KnowledgeSources, NamedPlayer};
use xqrl_arena::knowledge::Knowledge;
use xqrl_arena::{Contestant, MctsSpec, PlayerError, PlayerSpec, Searchable};
use xqrl_env::{Encodable, Evaluator};
use xqrl_games::{GameName, Random, Seed, with_game};
use xqrl_net::{Checkpoint, Device, DeviceOptions, JointPolicyValueNet};
use xqrl_search::{Orders, Turn};
use xqrl_train::load_evaluator;

use crate::error::check_range;
use crate::{DeviceChoice, Error, Game, Net, Stop};

/// Anything that chooses moves, parsed from the same text as on the command line.
///
/// | text | player |
/// | --- | --- |
/// | `random`, `greedy` | any legal move; the best material after one ply |
/// | `ab[:depth=N,nodes=N,movetime=MS]` | alpha-beta search |
/// | `net[:PATH][,temperature=T]` | a net's policy; without `PATH`, the bundled net's |
/// | `mcts[:PATH][,sims=N]` | tree search with a net |
/// | `uci:COMMAND`, `ucci:COMMAND`, `piskvork:COMMAND` | an engine in another process |
///
/// A player belongs to no game, so its files are read, and found wanting, when it first plays.
///
/// ```
/// use xqrl::{Game, Player};
///
/// let mut player: Player = "ab:depth=2".parse()?;
/// let mut game = Game::new("xiangqi")?;
/// let mv = player.choose(&game)?;
/// assert!(game.legal_moves().contains(&mv));
/// game.play(&mv)?;
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone)]
pub struct Player {
    named: NamedPlayer,
    net: Option<Net>,
    device: DeviceChoice,
    knowledge: KnowledgeSources,
    random: Random,
    /// The [`Contestant`] for the kind of game that it last chose a move in.
    prepared: Option<Arc<dyn Any + Send + Sync>>,
}

impl Player {
    /// A `net` or `mcts` player that uses a net which is loaded already. `text` names no path.
    ///
    /// ```
    /// use xqrl::{DeviceChoice, Game, Net, Player};
    ///
    /// let net = Net::bundled("renju", DeviceChoice::Auto)?;
    /// let mut player = Player::with_net("mcts:sims=8", net)?;
    /// assert!(player.choose(&Game::new("renju")?).is_ok());
    /// assert!(player.choose(&Game::new("xiangqi")?).is_err());
    /// # Ok::<(), xqrl::Error>(())
    /// ```
    pub fn with_net(text: &str, net: Net) -> Result<Player, Error> {
        let player: Player = text.parse()?;
        match player.named.spec {
            PlayerSpec::Net { path: None, .. } | PlayerSpec::Mcts(MctsSpec { path: None, .. }) => {
                Ok(Player { net: Some(net), ..player })
            }
            _ => Err(Error::bad_input(format!(
                "`{text}` cannot be given a net; expected `net` or `mcts` without a path"
            ))),
        }
    }

    fn new(named: NamedPlayer) -> Player {
        let random = Seed::new(0).random();
        Player {
            named,
            net: None,
            device: DeviceChoice::Auto,
            knowledge: KnowledgeSources::default(),
            random,
            prepared: None,
        }
    }

    /// Chooses where the net that its text names is loaded; by default, on the best device.
    #[must_use]
    pub fn device(self, device: DeviceChoice) -> Player {
        Player { device, prepared: None, ..self }
    }

    /// Decides the random choices of [`Player::choose`]; 0 by default. A match has its own seed.
    #[must_use]
    pub fn seed(self, seed: u64) -> Player {
        Player { random: Seed::new(seed).random(), ..self }
    }

    /// Gives `ab` or `mcts` the bundled book and prior and the user's own experience, as
    /// `--knowledge` does: `all`, `none` (the default), or any of `book,prior,experience`.
    ///
    /// ```
    /// use xqrl::{Game, Player};
    ///
    /// let search: Player = "ab:depth=2".parse()?;
    /// let mut player = search.knowledge("book")?;
    /// assert!(player.choose(&Game::new("xiangqi")?).is_ok());
    /// # Ok::<(), xqrl::Error>(())
    /// ```
    pub fn knowledge(self, kinds: &str) -> Result<Player, Error> {
        let kinds = kinds.parse::<KnowledgeKinds>().map_err(Error::bad_input)?;
        Ok(self.knowing(|sources| sources.kinds = kinds))
    }

    /// Gives it an opening book that `xqrl book build` wrote.
    #[must_use]
    pub fn book(self, file: impl Into<PathBuf>) -> Player {
        self.knowing(|sources| sources.book = Some(file.into()))
    }

    /// Gives it a checkpoint's policy as its prior, as `--style` does.
    #[must_use]
    pub fn prior(self, checkpoint: impl Into<PathBuf>) -> Player {
        self.knowing(|sources| sources.prior = Some(checkpoint.into()))
    }

    /// Adds a batch or a folder of experience, as `--shared-experience` does. It is only read.
    #[must_use]
    pub fn experience(self, path: impl Into<PathBuf>) -> Player {
        self.knowing(|sources| sources.shared_experience.push(path.into()))
    }

    /// Sets the points, at 100 for a soldier, by which a move that its prior or experience prefers
    /// may be worse than the best: 0 to 1,000, and 20 by default.
    #[must_use]
    pub fn margin(self, points: i32) -> Player {
        self.knowing(|sources| sources.margin = Some(points))
    }

    fn knowing(mut self, change: impl FnOnce(&mut KnowledgeSources)) -> Player {
        change(&mut self.knowledge);
        Player { prepared: None, ..self }
    }

    /// Gives it another name in records and ratings.
    #[must_use]
    pub fn renamed(mut self, name: impl Into<String>) -> Player {
        self.named.name = name.into();
        self
    }

    /// The loaded net that it was given, if any.
    pub fn net(&self) -> Option<&Net> {
        self.net.as_ref()
    }

    /// Its name: the text that it was parsed from, unless it was [renamed](Player::renamed).
    pub fn name(&self) -> &str {
        &self.named.name
    }

    /// Its move in a game that is not over.
    ///
    /// Files are read once, but every search starts afresh, and an outside engine is started for
    /// each call. A [`Match`](crate::Match) keeps its engines running.
    pub fn choose(&mut self, game: &Game) -> Result<String, Error> {
        self.choose_until(game, &Stop::default())
    }

    /// The same, but once `stop` is requested the search ends with its best move so far.
    pub fn choose_until(&mut self, game: &Game, stop: &Stop) -> Result<String, Error> {
        game.check_ongoing()?;
        with_game!(game.kind(), G => self.choose_in(game.typed::<G>()?.clone(), stop))
    }

    fn choose_in<G: Searchable>(&mut self, mut game: G, stop: &Stop) -> Result<String, Error> {
        let contestant = match self.prepared.clone().map(Arc::downcast::<Contestant<G>>) {
            Some(Ok(contestant)) => contestant,
            _ => Arc::new(self.prepare()?),
        };
        let mut player = contestant.player().map_err(Error::bad_input)?;
        self.prepared = Some(contestant);
        let orders = &Orders { cancel: stop.flag().into(), ..Orders::default() };
        let chosen =
            player.play(Turn { game: &mut game, seat: 0, random: &mut self.random, orders });
        Ok(chosen.map_err(JobError::Forfeit).map_err(Error::failed)?.to_string())
    }

    /// Loads what it needs to play `G`.
    pub(crate) fn prepare<G: Searchable>(&self) -> Result<Contestant<G>, Error> {
        let spec = &self.named.spec;
        if !self.knowledge.is_empty() && !Knowledge::<G>::suits(spec) {
            return Err(Error::bad_input(PlayerError::TakesNoAdvice));
        }
        let margin = self.knowledge.margin.unwrap_or(0);
        check_range("margin", margin, 0..=KnowledgeSources::MAX_MARGIN)?;
        // In the command line's precision, so that both play the same games.
        let options = || DeviceOptions { device: self.device, ..Default::default() };
        let device = || Device::open(options()).map_err(|error| PlayerError::Net(error.into()));
        let load = |path: Option<&Path>| match &self.net {
            Some(net) => net.evaluator().map_err(|error| PlayerError::Net(error.into())),
            None => load_evaluator(path, &device()?),
        };
        let knowledge = self.knowledge.load(&|path| load_prior(path, &device()?));
        let advised = knowledge.and_then(|knowledge| knowledge.advise(spec, spec.prepare(&load)?));
        advised.map_err(Error::bad_input)
    }
}

/// A checkpoint's net, or without a path the bundled prior, if the game has one.
#[doc(hidden)]
pub fn load_prior<G: Encodable>(
    path: Option<&Path>,
    device: &Device,
) -> Result<Option<Arc<dyn Evaluator<G>>>, PlayerError> {
    match path {
        Some(_) => load_evaluator(path, device).map(Some),
        None => Ok(Checkpoint::human_prior(GameName::of::<G>())
            .map(|prior| Arc::new(JointPolicyValueNet::new(&prior.weights, device)) as _)),
    }
}

impl FromStr for Player {
    type Err = Error;

    fn from_str(text: &str) -> Result<Player, Error> {
        text.parse().map(Player::new).map_err(Error::bad_input)
    }
}

/// The player that takes the net's top move.
impl From<Net> for Player {
    fn from(net: Net) -> Player {
        let spec = PlayerSpec::Net { path: None, temperature: 0.0 };
        Player { net: Some(net), ..Player::new(NamedPlayer { name: "net".to_owned(), spec }) }
    }
}

impl fmt::Debug for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Player").field("name", &self.name()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rules;
    use crate::error::assert_refused;

    const MATE_IN_ONE: &str = "4k4/R8/9/9/9/9/9/9/9/1R1K5 w - - 0 1";

    fn player(text: &str) -> Player {
        text.parse().unwrap()
    }

    #[test]
    fn a_search_finds_the_mate_and_has_no_move_after_it() {
        let mut game = Game::from_fen("xiangqi", MATE_IN_ONE, Rules::default()).unwrap();
        let mut search = player("ab:depth=3");
        game.play(&search.choose(&game).unwrap()).unwrap();
        assert_eq!(game.outcome().unwrap().winner, Some("red"));
        assert_refused(search.choose(&game), "over");
    }

    #[test]
    fn one_player_serves_both_games_and_its_seed_decides_its_moves() {
        let games = ["xiangqi", "renju"].map(|name| Game::new(name).unwrap());
        let moves = |seed| {
            let mut random = player("random").seed(seed);
            [0, 1, 0, 1, 0, 1, 0, 1].map(|game| random.choose(&games[game]).unwrap())
        };
        assert_eq!(moves(1), moves(1));
        assert_ne!(moves(1), moves(2));
        assert_ne!(moves(1)[..4], moves(1)[4..]);
    }

    #[test]
    fn a_book_varies_the_first_move_of_a_search() {
        let game = Game::new("xiangqi").unwrap();
        let varies = |player: Player| {
            let first = |seed| player.clone().seed(seed).choose(&game).unwrap();
            let with_seed_0 = first(0);
            (1..20).any(|seed| first(seed) != with_seed_0)
        };
        assert!(!varies(player("ab:depth=1")));
        assert!(varies(player("ab:depth=1").knowledge("book").unwrap()));
    }

    #[test]
    fn a_loaded_net_plays_its_top_move() {
        let net = Net::bundled("xiangqi", DeviceChoice::Cpu).unwrap();
        let prediction = net.predict(&Default::default()).unwrap();
        let chances = prediction.moves.iter().zip(&prediction.policy);
        let (top, _) = chances.max_by(|a, b| a.1.total_cmp(b.1)).unwrap();
        assert_eq!(&Player::from(net).choose(&Game::new("xiangqi").unwrap()).unwrap(), top);
    }

    #[test]
    fn bad_arguments_are_errors() {
        assert_refused("stockfish".parse::<Player>(), "is no player");
        assert_refused("ab:depth=0".parse::<Player>(), "depth must be");
        let net = Net::bundled("renju", DeviceChoice::Cpu).unwrap();
        for text in ["ab", "net:other.safetensors"] {
            assert_refused(Player::with_net(text, net.clone()), "cannot be given a net");
        }
        let game = Game::new("xiangqi").unwrap();
        assert_refused(Player::from(net).choose(&game), "renju");
        assert_refused(player("net:missing.safetensors").choose(&game), "missing.safetensors");
        assert_refused(player("ab:weights=missing.toml").choose(&game), "missing.toml");
        assert_refused(player("uci:./missing-engine").choose(&game), "cannot start");
        assert_refused(player("ab").knowledge("luck"), "found `luck`");
        assert_refused(player("random").knowledge("book").unwrap().choose(&game), "only `ab`");
        assert_refused(player("ab").book("missing.book").choose(&game), "missing.book");
        assert_refused(player("ab").prior("missing.net").choose(&game), "missing.net");
        assert_refused(player("ab").experience("missing.json").choose(&game), "missing.json");
        assert_refused(player("ab").margin(-1).choose(&game), "margin must be");
    }
}
