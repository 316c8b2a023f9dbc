use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use xqrl_run::logging::{self, RunLog};
use xqrl_train::{
    ALGORITHMS, AlgorithmSpec, Finish, FinishedRound, Invocation, Request, ppo, sl, zero,
};

use crate::{Checkpoint, DeviceChoice, Error, Net, Precision};

/// A training run to be started, as `xqrl train` would start it.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// let small = xqrl::Training::ppo().set("n_env", 4).set("eval_every", 0).set("device", "cpu");
/// let run = small.set("updates", 2).save_dir(folder.path()).run()?;
/// assert!(run.last_checkpoint().exists());
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing happens until `run` is called"]
pub struct Training {
    algorithm: &'static AlgorithmSpec,
    request: Request,
}

/// An update of self-play, or an epoch of supervised learning, that has just ended.
///
/// ```
/// use std::ops::ControlFlow;
///
/// # let folder = tempfile::tempdir().unwrap();
/// let small = xqrl::Training::ppo().set("n_env", 4).set("steps", 8).set("device", "cpu");
/// let mut plies = Vec::new();
/// small.save_dir(folder.path()).run_with(|update| {
///     plies.extend(update.metric("plies"));
///     if update.number() < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
/// })?;
/// assert_eq!(plies, [32.0, 64.0, 96.0]);
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Update<'a>(FinishedRound<'a>);

/// Asks runs and matches, from any thread, to stop. A run saves first. Clones share one request.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// let stop = xqrl::Stop::default();
/// let training = xqrl::Training::ppo().set("n_env", 4).set("device", "cpu").stop_on(&stop);
/// stop.request();
/// assert!(training.save_dir(folder.path()).run()?.was_interrupted());
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Stop(xqrl_run::Stop);

/// A run that has ended.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// let training = xqrl::Training::ppo().set("game", "renju").set("device", "cpu");
/// let run = training.set("updates", 0).save_dir(folder.path()).run()?;
/// assert_eq!(xqrl::Net::load(run.last_checkpoint(), xqrl::DeviceChoice::Cpu)?.game(), "renju");
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Run(Finish);

impl Training {
    /// The algorithm that `xqrl train NAME` runs.
    pub fn new(name: &str) -> Result<Training, Error> {
        xqrl_train::algorithm(name).map(Training::of).ok_or_else(|| {
            let known: Vec<_> = ALGORITHMS.iter().map(|algorithm| algorithm.name).collect();
            Error::bad_input(format!("`{name}` is no algorithm; there are {}", known.join(", ")))
        })
    }

    /// Self-play with PPO.
    pub fn ppo() -> Training {
        Training::of(&ppo::SPEC)
    }

    /// Self-play with search: Gumbel AlphaZero.
    pub fn zero() -> Training {
        Training::of(&zero::SPEC)
    }

    /// Supervised learning on the game records in a folder or a file.
    pub fn sl(records: impl AsRef<Path>) -> Training {
        Training::of(&sl::SPEC).set("records", records.as_ref().display())
    }

    fn of(algorithm: &'static AlgorithmSpec) -> Training {
        Training { algorithm, request: Request::default() }
    }

    /// Chooses a preset; by default the device does.
    pub fn preset(mut self, name: &str) -> Training {
        self.request.choices.preset = Some(name.to_owned());
        self
    }

    /// Reads settings from a TOML file.
    pub fn config(mut self, path: impl Into<PathBuf>) -> Training {
        self.request.choices.config = Some(path.into());
        self
    }

    /// Sets one setting, as its flag would: `set("n_env", 384)`. [`Training::run`] checks it.
    pub fn set(mut self, key: &str, value: impl ToString) -> Training {
        self.request.choices.flags.push((key.to_owned(), value.to_string()));
        self
    }

    /// Chooses the run folder.
    pub fn save_dir(mut self, path: impl Into<PathBuf>) -> Training {
        self.request.save_dir = Some(path.into());
        self
    }

    /// Starts from a checkpoint's weights, or with [`Training::resume`] goes on from it.
    pub fn checkpoint(mut self, path: impl Into<PathBuf>) -> Training {
        self.request.checkpoint = Some(path.into());
        self
    }

    /// Goes on with the run in the run folder.
    pub fn resume(mut self) -> Training {
        self.request.resume = true;
        self
    }

    /// Lets `stop` interrupt the run.
    pub fn stop_on(mut self, stop: &Stop) -> Training {
        self.request.stop = stop.0.clone();
        self
    }

    /// Trains. The run's log goes to its own file and through `tracing`, which writes to standard
    /// error unless the program has set a subscriber.
    pub fn run(self) -> Result<Run, Error> {
        self.run_with(|_| ControlFlow::Continue(()))
    }

    /// Trains, and calls `on_update` after each update or epoch. If it breaks, that update is saved
    /// and is the last.
    pub fn run_with(
        mut self,
        mut on_update: impl FnMut(&Update<'_>) -> ControlFlow<()>,
    ) -> Result<Run, Error> {
        logging::init();
        self.request.invocation = invocation(self.as_command());
        let on_round = |round: FinishedRound<'_>| on_update(&Update(round));
        let finish = self.algorithm.train(&self.request, &RunLog::default(), on_round);
        finish.map(Run).map_err(Error::of_training)
    }

    /// The arguments with which `xqrl` would do the same.
    fn as_command(&self) -> impl Iterator<Item = String> {
        let Request { choices, save_dir, checkpoint, resume, .. } = &self.request;
        let mut words = vec!["train".to_owned(), self.algorithm.name.to_owned()];
        words.extend(resume.then(|| "--resume".to_owned()));
        let mut add = |key: &str, value: &str| {
            words.extend([format!("--{}", key.replace('_', "-")), value.to_owned()])
        };
        choices.preset.iter().for_each(|name| add("preset", name));
        let paths = [&choices.config, save_dir, checkpoint];
        for (key, path) in ["config", "save_dir", "checkpoint"].into_iter().zip(paths) {
            path.iter().for_each(|path| add(key, &path.to_string_lossy()));
        }
        choices.flags.iter().for_each(|(key, value)| add(key, value));
        words.into_iter()
    }
}

/// This build, called with these arguments.
#[doc(hidden)]
pub fn invocation(arguments: impl Iterator<Item = String>) -> Invocation {
    let words: Vec<_> = ["xqrl".to_owned()].into_iter().chain(arguments).collect();
    Invocation {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        commit: env!("XQRL_COMMIT").to_owned(),
        command: shlex::try_join(words.iter().map(String::as_str))
            .unwrap_or_else(|_| words.join(" ")),
    }
}

impl Update<'_> {
    /// Its number in the run; the first is 0.
    pub fn number(&self) -> u64 {
        self.0.progress.round.unsigned_abs()
    }

    /// Its figures, by their keys in `metrics.jsonl`.
    pub fn metrics(&self) -> &serde_json::Map<String, serde_json::Value> {
        self.0.metrics
    }

    /// One of [`Update::metrics`], if this update has it and it is a number.
    pub fn metric(&self, key: &str) -> Option<f64> {
        self.0.metrics.get(key)?.as_f64()
    }

    /// A copy of the net as this update left it.
    pub fn net(&self, device: DeviceChoice) -> Result<Net, Error> {
        let copy = xqrl_net::Checkpoint::of_weights(self.0.net.weights(), self.0.progress.clone());
        Net::new(Checkpoint::wrap(copy), device, Precision::F32)
    }
}

impl Stop {
    /// Makes the request. A run notices it within one pass of its net.
    pub fn request(&self) {
        self.0.request();
    }

    pub(crate) fn flag(&self) -> Arc<AtomicBool> {
        self.0.flag()
    }
}

impl Run {
    /// The checkpoint at which the run ended.
    pub fn last_checkpoint(&self) -> &Path {
        &self.0.last
    }

    /// Whether it was stopped before its end.
    pub fn was_interrupted(&self) -> bool {
        self.0.interrupted
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;
    use crate::error::assert_refused;

    fn tiny(folder: &Path) -> Training {
        let settings = [("n_env", 2), ("steps", 2), ("filters", 8), ("eval_every", 0)];
        let training = Training::ppo().set("device", "cpu").save_dir(folder);
        settings.into_iter().fold(training, |training, (key, value)| training.set(key, value))
    }

    #[test]
    fn two_runs_at_once_keep_their_own_logs() {
        let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let turn = &Barrier::new(2);
        std::thread::scope(|scope| {
            for (folder, games) in folders.iter().zip([2, 3]) {
                let training = tiny(folder.path()).set("n_env", games).set("updates", 2);
                scope.spawn(move || {
                    let wait = |_: &Update<'_>| {
                        tracing::info!("the caller's own line");
                        turn.wait();
                        ControlFlow::Continue(())
                    };
                    training.run_with(wait).unwrap()
                });
            }
        });
        for (folder, plies) in folders.iter().zip([["4", "8"], ["6", "12"]]) {
            let log = std::fs::read_to_string(folder.path().join("train.log")).unwrap();
            let logged =
                log.lines().filter_map(|line| line.split_once(" plies, ")?.0.rsplit(' ').next());
            assert_eq!(logged.collect::<Vec<_>>(), plies, "{log}");
            assert!(log.contains("done; saved") && !log.contains("caller"), "{log}");
        }
    }

    #[test]
    fn a_callback_sees_the_net_that_is_saved_and_its_break_stops_no_other_run() {
        let folder = tempfile::tempdir().unwrap();
        let training = tiny(folder.path()).set("updates", 3).stop_on(&Stop::default());
        let mut seen = Vec::new();
        let run = training.clone().run_with(|update| {
            seen.push(update.net(DeviceChoice::Cpu).unwrap().describe().weights_sha256);
            ControlFlow::Break(())
        });
        let run = run.unwrap();
        let saved = Net::load(run.last_checkpoint(), DeviceChoice::Cpu).unwrap().describe();
        assert_eq!((run.was_interrupted(), seen), (true, vec![saved.weights_sha256]));
        assert!(!training.resume().run().unwrap().was_interrupted());
    }

    #[test]
    fn unknown_algorithms_and_bad_settings_are_refused() {
        assert_refused(Training::new("dqn"), "there are ppo, sl, zero");
        assert_refused(Training::new("ppo").unwrap().set("n_env", 0).run(), "--n-env");
    }
}
