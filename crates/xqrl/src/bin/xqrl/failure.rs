use std::io::{self, Write};
use std::panic;

use xqrl_arena::jobs::JobError;
use xqrl_arena::knowledge::ExperienceError;
use xqrl_records::RecordsError;
use xqrl_train::TrainError;

/// The exit status after an interruption.
pub const INTERRUPTED: u8 = 130;

/// Training catches that panic and says what it does about it, which LibTorch's backtrace would bury.
pub fn leave_full_gpu_to_the_log() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !xqrl_net::is_out_of_memory(info.payload()) {
            usual(info);
        }
    }));
}

/// Why a command did not succeed, which decides its exit status.
pub enum Failure {
    /// The user asked for something wrong.
    BadInput(anyhow::Error),
    /// The work itself failed.
    Failed(anyhow::Error),
    /// Stopped by a signal, after saving.
    Interrupted,
    /// Whoever was reading the results has left.
    OutputClosed,
}

impl Failure {
    pub fn bad_input(cause: impl Into<anyhow::Error>) -> Failure {
        Failure::BadInput(cause.into())
    }

    pub fn failed(cause: impl Into<anyhow::Error>) -> Failure {
        Failure::Failed(cause.into())
    }

    /// Prints it, and returns the exit status.
    pub fn report(self) -> u8 {
        let (cause, status) = match self {
            Failure::BadInput(cause) => (cause, 2),
            Failure::Failed(cause) => (cause, 1),
            Failure::Interrupted => return INTERRUPTED,
            Failure::OutputClosed => return 0,
        };
        drop(writeln!(io::stderr(), "error: {cause}"));
        status
    }
}

impl From<TrainError> for Failure {
    fn from(error: TrainError) -> Failure {
        match error {
            TrainError::Records(RecordsError::Stopped) => Failure::Interrupted,
            _ if error.is_bad_input() => Failure::bad_input(error),
            _ => Failure::failed(error),
        }
    }
}

impl From<xqrl_arena::PlayerError> for Failure {
    fn from(error: xqrl_arena::PlayerError) -> Failure {
        JobError::from(error).into()
    }
}

impl From<JobError> for Failure {
    fn from(error: JobError) -> Failure {
        if error.is_bad_input() { Failure::bad_input(error) } else { Failure::failed(error) }
    }
}

impl From<ExperienceError> for Failure {
    fn from(error: ExperienceError) -> Failure {
        JobError::from(error).into()
    }
}

impl From<RecordsError> for Failure {
    fn from(error: RecordsError) -> Failure {
        TrainError::from(error).into()
    }
}

impl From<xqrl::Error> for Failure {
    fn from(error: xqrl::Error) -> Failure {
        let cause = anyhow::Error::msg(error.command_line_message());
        if error.is_bad_input() { Failure::BadInput(cause) } else { Failure::Failed(cause) }
    }
}
