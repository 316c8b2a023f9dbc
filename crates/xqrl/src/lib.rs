//! Trains, measures and plays policy/value networks for xiangqi and Renju.
//!
//! The game is chosen at run time by its name, `xiangqi` or `renju`, and moves are text. Every type
//! is `Send`, and a bad argument is an [`Error`], never a panic.
//!
//! # Games and nets
//!
//! A [`Game`] knows the [`Rules`]. A [`Net`] gives a probability to each legal move and a value to
//! the side to move, for one position or many at once. A net for each game is built in.
//!
//! ```
//! use xqrl::{DeviceChoice, Game, Net};
//!
//! let mut game = Game::new("xiangqi")?;
//! game.play("h2e2")?;
//!
//! let net = Net::bundled("xiangqi", DeviceChoice::Auto)?;
//! let prediction = net.predict(&game.line())?;
//! assert_eq!(prediction.moves, game.legal_moves());
//! # Ok::<(), xqrl::Error>(())
//! ```
//!
//! # Your own algorithm
//!
//! A [`VecEnv`] steps many games on all threads, and lends their [`Observation`] as flat arrays. An
//! action is a *slot*: a move's place among the legal moves. An [`ActionEnv`] has a fixed set of
//! actions instead, and can have an [`Opponent`].
//!
//! ```
//! let mut env = xqrl::VecEnv::builder("renju", 8).build()?;
//! let mut finished = 0;
//! for _ in 0..225 {
//!     let slots: Vec<_> = env.observation().legal_counts().iter().map(|n| n / 2).collect();
//!     finished += env.step(&slots)?.terminated.iter().filter(|&&is_over| is_over).count();
//! }
//! assert!(finished >= 8);
//! # Ok::<(), xqrl::Error>(())
//! ```
//!
//! # Training
//!
//! [`Training`] runs our algorithms as `xqrl train` does, with the same settings, and can call you
//! back with each [`Update`]. A [`Checkpoint`] describes and exports what a run has saved.
//!
//! ```no_run
//! use xqrl::{DeviceChoice, Net, Training};
//!
//! let run = Training::ppo().preset("cpu").set("updates", 100).save_dir("runs").run()?;
//! let net = Net::load(run.last_checkpoint(), DeviceChoice::Auto)?;
//! net.export("net.safetensors")?;
//! # Ok::<(), xqrl::Error>(())
//! ```
//!
//! # Strength and records
//!
//! A [`Player`] is a net, a search or an outside engine, and a [`Match`] plays and rates them. Each
//! of its games is a [`Record`]. [`Records`] reads, checks and converts files of those, and
//! [`Net::score`] says how well a net foresees their moves.
//!
//! ```
//! use xqrl::Match;
//!
//! let result = Match::new("xiangqi").games(2).play(&"greedy".parse()?, &"random".parse()?)?;
//! assert_eq!(result.wins + result.draws + result.losses, 2);
//! assert!(result.games[0].to_text("pgn")?.contains("greedy"));
//! # Ok::<(), xqrl::Error>(())
//! ```

mod action_env;
mod checkpoint;
mod error;
mod game;
mod inputs;
mod matches;
mod net;
mod observation;
mod player;
mod record;
mod records;
mod rules;
mod training;
mod vec_env;

pub use action_env::{ActionEnv, Buffers, Feedback, Opponent};
pub use checkpoint::{Checkpoint, Description};
pub use error::Error;
pub use game::{Game, Outcome};
pub use inputs::{Input, InputValues};
pub use matches::{Match, MatchResult, Rating};
pub use net::{Net, Prediction};
pub use observation::{Array, Observation};
pub use player::{Player, load_prior};
pub use record::Record;
pub use records::{RecordSummary, Records};
pub use rules::Rules;
pub use training::{Run, Stop, Training, Update, invocation};
pub use vec_env::{Step, VecEnv, VecEnvBuilder};

/// ```
/// use xqrl::{Game, PositionLine, Rules};
///
/// let line = PositionLine { fen: None, moves: vec!["h2e2".to_owned()] };
/// let game = Game::from_line("xiangqi", &line, Rules::default())?;
/// assert_eq!(game.line(), line);
/// # Ok::<(), xqrl::Error>(())
/// ```
#[doc(inline)]
pub use xqrl_games::PositionLine;

/// ```
/// use xqrl::{DeviceChoice, Net};
///
/// assert_eq!("cuda:1".parse::<DeviceChoice>(), Ok(DeviceChoice::Cuda(1)));
/// let net = Net::bundled("renju", DeviceChoice::Cpu)?;
/// println!("running on {}", net.device());
/// # Ok::<(), xqrl::Error>(())
/// ```
#[doc(inline)]
pub use xqrl_net::DeviceChoice;

/// ```
/// use xqrl::{Checkpoint, DeviceChoice, Net, PositionLine, Precision};
///
/// let net = Net::new(Checkpoint::bundled("renju")?, DeviceChoice::Auto, Precision::Auto)?;
/// assert!(net.predict(&PositionLine::default())?.value.is_finite());
/// # Ok::<(), xqrl::Error>(())
/// ```
#[doc(inline)]
pub use xqrl_net::Precision;

/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let games = folder.path();
/// std::fs::write(games.join("bad.renju"), "H8 H8 J10").unwrap();
/// let summary = xqrl::Records::new("renju", [games])?.check()?;
/// let skipped: &xqrl::Skipped = &summary.skipped()[0];
/// assert!(skipped.file.ends_with("bad.renju"));
/// assert_eq!(skipped.ply, Some(2));
/// # Ok::<(), xqrl::Error>(())
/// ```
#[doc(inline)]
pub use xqrl_records::Skipped;

/// ```
/// use xqrl::{DeviceChoice, Net, Records, Scores};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let games = folder.path();
/// std::fs::write(games.join("game.renju"), "H8 I9").unwrap();
/// let net = Net::bundled("renju", DeviceChoice::Auto)?;
/// let Scores { positions, policy_loss, .. } = net.score(&Records::new("renju", [games])?)?;
/// assert!(positions == 2 && policy_loss > 0.0);
/// # Ok::<(), xqrl::Error>(())
/// ```
#[doc(inline)]
pub use xqrl_train::sl::Means as Scores;

/// Sets the threads that nets, environments, matches and readers share: at most 1,024, and 0 for
/// one for each core, which is the default. It has an effect only before any of them is used.
///
/// ```
/// xqrl::set_threads(1)?;
/// assert!(xqrl::set_threads(1_000_000).is_err());
/// # Ok::<(), xqrl::Error>(())
/// ```
pub fn set_threads(threads: usize) -> Result<(), Error> {
    error::check_range("threads", threads, 0..=1024)?;
    xqrl_net::set_threads(threads);
    Ok(())
}

/// Other threads, and other languages, can hold any of these.
const _: () = {
    const fn is_shareable<T: Send + Sync + 'static>() {}
    is_shareable::<(Game, VecEnv, Step, Record, Records, Checkpoint, Net, Player, Match, Error)>();
    is_shareable::<ActionEnv>();
};
