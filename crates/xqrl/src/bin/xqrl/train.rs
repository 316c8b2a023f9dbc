//! `xqrl train`: a subcommand for each algorithm.

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::anyhow;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};
use xqrl_run::logging::RunLog;
use xqrl_train::settings::Choices;
use xqrl_train::{ALGORITHMS, AlgorithmSpec, Request};

use crate::failure::Failure;
use crate::flags;
use crate::signals::stop_on_signal;

pub struct Train {
    algorithm: &'static AlgorithmSpec,
    start: Start,
    choices: Choices,
}

#[derive(Args)]
struct Start {
    /// The run folder [default: that of the checkpoint being resumed, else runs]
    #[arg(long, value_name = "DIR")]
    save_dir: Option<PathBuf>,
    /// Start from this checkpoint's weights; `train sl` also keeps a supervised one's optimiser and epoch
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Go on with a run, with its settings under any flags [default: the last in the run folder]
    #[arg(long, value_name = "FILE")]
    resume: Option<Option<PathBuf>>,
}

impl Train {
    pub fn run(self) -> Result<(), Failure> {
        let Train { algorithm, start: Start { save_dir, checkpoint, resume }, choices } = self;
        if matches!((&resume, &checkpoint), (Some(Some(_)), Some(_))) {
            let reason = anyhow!("both --resume and --checkpoint name a file; give one");
            return Err(Failure::bad_input(reason));
        }
        let log = RunLog::default();
        let arguments = std::env::args_os().skip(1).map(|word| word.display().to_string());
        let request = Request {
            choices,
            save_dir,
            resume: resume.is_some(),
            checkpoint: resume.flatten().or(checkpoint),
            stop: log.scope(stop_on_signal)?,
            invocation: xqrl::invocation(arguments),
        };
        let finish = algorithm.train(&request, &log, |_| ControlFlow::Continue(()))?;
        if finish.interrupted { Err(Failure::Interrupted) } else { Ok(()) }
    }
}

/// If `train` was given a flag of another algorithm, says so in place of clap's guess by spelling.
pub fn with_tip(mut error: clap::Error) -> clap::Error {
    if error.kind() == ErrorKind::UnknownArgument
        && let [_, command, name, ..] = &std::env::args_os().collect::<Vec<_>>()[..]
        && command == "train"
        && let Some(algorithm) = name.to_str().and_then(xqrl_train::algorithm)
        && let Some(ContextValue::String(flag)) = error.get(ContextKind::InvalidArg)
        && flag.starts_with("--")
        && let Some(tip) = xqrl_train::misplaced_setting(&algorithm.schema, flag)
    {
        error.remove(ContextKind::SuggestedArg);
        error.remove(ContextKind::Usage);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

fn subcommand(algorithm: &AlgorithmSpec) -> Command {
    let AlgorithmSpec { name, about, example, schema, .. } = algorithm;
    let example = format!("Example:\n  xqrl train {name} {example}");
    flags::add_settings(Start::augment_args(Command::new(name)), schema, schema.fields())
        .about(about)
        .after_help(format!("{example}\n\n--help lists every setting."))
        .after_long_help(example)
}

impl Subcommand for Train {
    fn augment_subcommands(command: Command) -> Command {
        command.subcommands(ALGORITHMS.iter().copied().map(subcommand))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        xqrl_train::algorithm(name).is_some()
    }
}

impl FromArgMatches for Train {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let missing = || clap::Error::new(ErrorKind::MissingSubcommand);
        let (name, matches) = matches.subcommand().ok_or_else(missing)?;
        let algorithm = xqrl_train::algorithm(name).ok_or_else(missing)?;
        let choices = flags::choices(matches, algorithm.schema.fields());
        Ok(Train { algorithm, start: Start::from_arg_matches(matches)?, choices })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|train| *self = train)
    }
}
