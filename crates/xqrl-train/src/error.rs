use std::path::PathBuf;

use xqrl_net::{CheckpointError, DeviceError, MemoryError, WrongGame};
use xqrl_records::RecordsError;
use xqrl_run::RunError;

use crate::settings::SettingsError;

/// Why training did not start, or stopped.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum TrainError {
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    #[error(transparent)]
    WrongGame(#[from] WrongGame),
    #[error(transparent)]
    ForeignRule(#[from] xqrl_games::ForeignRule),
    #[error("{0} has no shaping rewards; leave the --reward-shaping flags out")]
    NoShaping(&'static str),
    #[error(
        "--start-share keeps the policy of a --checkpoint, and this run has none. A supervised checkpoint goes on with its own run, so `xqrl export` it first"
    )]
    NoStart,
    #[error("not enough memory: {cause}; lower {flags}")]
    Memory { cause: MemoryError, flags: &'static str },
    #[error("cannot resume from {}: {reason}", path.display())]
    Resume { path: PathBuf, reason: String },
    #[error("{} starts from {}, which is gone or has other weights now; name the start with --checkpoint", config.display(), start.display())]
    LostStart { config: PathBuf, start: PathBuf },
    #[error("cannot compare {}: {reason}", run.display())]
    Compare { run: PathBuf, reason: String },
    #[error("--eval-opponent: {0}")]
    Opponent(#[from] xqrl_arena::PlayerError),
    #[error("no record names `{0}` as a player; `records convert --to jsonl` shows their tags")]
    NoSuchPlayer(String),
    #[error(transparent)]
    Records(#[from] RecordsError),
    #[error(
        "nothing is left to train on: every game fell in the validation set, or has no weight; raise --train-ratio, or change --data-seed"
    )]
    NoTrainingGames,
    #[error(transparent)]
    Run(#[from] RunError),
    #[error("cannot start {0} threads: {1}")]
    Threads(usize, rayon::ThreadPoolBuildError),
    #[error(
        "training diverged: {0} is not finite. No checkpoint holds that, but the last may \
         be close to it; --resume from `best` or a snapshot, with a lower --lr"
    )]
    Diverged(&'static str),
    #[error(
        "this xqrl was started as one of {0} ranks, but has no MPI, so each would train alone in the same folder; build it with --features mpi"
    )]
    NoMpi(usize),
    #[error("{launched} ranks were started, but MPI connects {size}; with srun, try --mpi=pmix")]
    Unconnected { launched: usize, size: usize },
    #[error("--n-env {games} leaves some of the {ranks} ranks without a game")]
    TooFewGames { games: usize, ranks: usize },
    #[error(
        "the ranks differ in their weights or their settings; all need the same xqrl, settings, files and kind of device"
    )]
    RanksDiffer,
    #[error("the GPU ran out of memory; --resume with a lower --{0}")]
    OutOfGpuMemory(String),
}

impl TrainError {
    /// Whether the request was at fault, and not the machine or the run.
    pub fn is_bad_input(&self) -> bool {
        use TrainError::{Diverged, OutOfGpuMemory, RanksDiffer, Records, Run, Threads};
        match self {
            Records(error) => error.is_bad_input(),
            TrainError::Device(DeviceError::Nccl(_)) => false,
            Run(_) | Threads(..) | Diverged(_) | OutOfGpuMemory(_) | RanksDiffer => false,
            _ => true,
        }
    }
}
