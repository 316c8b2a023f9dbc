use std::io;
use std::sync::Arc;

use clap::Args;
use xqrl_arena::engine::{Output, Setup};
use xqrl_arena::{PlayerError, Searchable};
use xqrl_games::{Seed, with_game};
use xqrl_net::DeviceOptions;
use xqrl_train::load_evaluator;

use crate::failure::Failure;
use crate::knowledge::{KnowledgeKinds, KnowledgeOptions};
use crate::matches::PLAYERS;
use crate::options::{Machine, RuleOptions};
use crate::output;

#[derive(Args)]
#[command(after_help = format!("{PLAYERS}\n\nExamples:\n  xqrl engine mcts:runs/best.safetensors\n  xqrl engine --game renju"))]
pub struct Engine {
    /// Who chooses the moves
    #[arg(default_value = "ab")]
    player: String,
    /// Decides the player's random choices [default: other ones each time]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    knowledge: KnowledgeOptions,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    machine: Machine,
}

impl Engine {
    pub fn run(self) -> Result<(), Failure> {
        with_game!(self.rules.choice.game, G => self.speak::<G>())
    }

    fn speak<G: Searchable>(&self) -> Result<(), Failure> {
        crate::signals::exit_on_signal()?;
        let device = self.machine.open(DeviceOptions::default())?;
        // A GUI that has stopped reading closes our input too, which ends the engine.
        let output = Output(Arc::new(|line| drop(output::line(line))));
        let spec = self.player.parse()?;
        let setup = Setup {
            player: &self.machine.threads.for_one_search(&self.player),
            load: &|path| load_evaluator::<G>(path, &device),
            knowledge: self.knowledge.for_player(&spec, KnowledgeKinds::NONE, &device)?,
            recall: &|kinds| {
                self.knowledge.load_only(kinds.parse().map_err(PlayerError::Spec)?, &device)
            },
            rules: self.rules.of::<G>()?,
            seed: self.seed.map_or_else(Seed::unforeseen, Seed::new),
        };
        Ok(G::speak(setup, io::stdin().lock(), &output)?)
    }
}
