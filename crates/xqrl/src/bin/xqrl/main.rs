//! The command line: parse, call, print.

mod allocator;
mod bench;
mod book;
mod checkpoint;
mod compare;
mod doctor;
mod engine;
mod experience;
mod failure;
mod fit;
mod flags;
mod knowledge;
mod matches;
mod options;
mod output;
mod play;
mod positions;
mod records;
mod review;
mod serve;
mod signals;
mod train;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::bench::Bench;
use crate::failure::Failure;

/// Trains, measures and plays policy/value networks for xiangqi and Renju.
#[derive(Parser)]
#[command(name = "xqrl", version = doctor::VERSION, max_term_width = 100)]
#[command(after_help = "Examples:\n  xqrl train ppo\n  xqrl serve --save-dir runs")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Train a net
    #[command(subcommand, after_help = "Example:\n  xqrl train ppo --n-env 384")]
    Train(train::Train),
    /// Check, convert or label game records
    #[command(subcommand, after_help = "Example:\n  xqrl records check games")]
    Records(records::Records),
    /// Score a net on game records
    Eval(records::Eval),
    /// Play two players against each other
    Match(Box<matches::Match>),
    /// Rate players against each other, or on the built-in ladder
    Rate(matches::Rate),
    /// Compare the strength of runs, in a table and a plot
    Compare(compare::Compare),
    /// Go through a game, and mark its mistakes
    Review(review::Review),
    /// Play in the terminal
    Play(play::Play),
    /// Play in a browser, and watch training there
    Serve(serve::Serve),
    /// Speak UCI or UCCI, or for Renju Piskvork's protocol, for a GUI
    Engine(engine::Engine),
    /// Make an opening book, or look into one
    #[command(subcommand, after_help = "Example:\n  xqrl book build games --out book.jsonl")]
    Book(book::Book),
    /// Export, import, list or revoke batches of finished games
    #[command(after_help = "Example:\n  xqrl experience list")]
    Experience(experience::Experience),
    /// Fit alpha-beta's evaluation to the results of games
    Fit(fit::Fit),
    /// Answer position lines with a net's policy and value
    Predict(positions::Predict),
    /// Answer position lines with what a net is told about them
    Encode(positions::Encode),
    /// Answer position lines with the legal moves and the result
    Position(positions::Position),
    /// Count the sequences of legal moves from a position
    Perft(Box<positions::Perft>),
    /// Describe a checkpoint
    Inspect(checkpoint::Inspect),
    /// Copy a checkpoint's weights alone
    Export(checkpoint::Export),
    /// Time the net, the environment, a search or whole updates
    #[command(subcommand, after_help = "Example:\n  xqrl bench ppo --preset cpu")]
    Bench(Bench),
    /// Check a device's outputs and gradients against plain Burn on the CPU
    Verify(verify::Verify),
    /// Report what this build and this machine have, and what to do about the rest
    Doctor(doctor::Doctor),
    /// Print a shell's script for completing commands
    #[command(
        after_help = "Example:\n  xqrl completions bash > ~/.local/share/bash-completion/completions/xqrl"
    )]
    Completions {
        /// The shell
        shell: Shell,
    },
}

fn main() -> ExitCode {
    signals::survive_file_size_limit();
    xqrl_run::logging::init();
    let command = Cli::try_parse().unwrap_or_else(|error| train::with_tip(error).exit()).command;
    let is_bench = matches!(command, Command::Bench(Bench::Net(_) | Bench::Ppo { .. }));
    if is_bench || matches!(command, Command::Train(_)) {
        allocator::keep_freed_memory();
    }
    if matches!(command, Command::Train(_)) {
        failure::leave_full_gpu_to_the_log();
    }
    let result = match command {
        Command::Train(command) => command.run(),
        Command::Records(command) => command.run(),
        Command::Eval(command) => signals::exit_on_signal().and_then(|()| command.run()),
        Command::Review(command) => signals::exit_on_signal().and_then(|()| command.run()),
        Command::Match(command) => command.run(),
        Command::Rate(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Play(command) => command.run(),
        Command::Engine(command) => command.run(),
        Command::Serve(command) => command.run(),
        Command::Book(command) => command.run(),
        Command::Experience(command) => command.run(),
        Command::Doctor(command) => command.run(),
        Command::Completions { shell } => print_completions(shell),
        Command::Fit(command) => command.run(),
        Command::Predict(command) => command.run(),
        Command::Encode(command) => command.run(),
        Command::Position(command) => command.run(),
        Command::Perft(command) => command.run(),
        Command::Inspect(command) => command.run(),
        Command::Export(command) => command.run(),
        Command::Bench(command) => signals::exit_on_signal().and_then(|()| command.run()),
        Command::Verify(command) => command.run(),
    };
    let status = result.map_or_else(Failure::report, |()| 0);
    xqrl_train::ranks::leave(status);
    status.into()
}

fn print_completions(shell: Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "xqrl", &mut script);
    output::text(&String::from_utf8_lossy(&script))
}
