use std::path::PathBuf;

use anyhow::anyhow;
use clap::Args;
use xqrl::Precision;
use xqrl_arena::jobs::{self, Agreement, NamedPlayer, progress_bar};
use xqrl_arena::{PlayerSpec, Searchable};
use xqrl_games::with_game;
use xqrl_net::DeviceOptions;
use xqrl_train::prepare_player;

use super::Collection;
use crate::failure::Failure;
use crate::knowledge::{KnowledgeKinds, KnowledgeOptions};
use crate::options::{GameChoice, HeldOut, Machine};
use crate::output::Format;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  xqrl eval --checkpoint runs/best.safetensors --cbf-root games\n  xqrl eval games --held-out --player ab:depth=6 --knowledge prior"
)]
pub struct Eval {
    /// One of our checkpoints, or MyCChessRL's [default: the bundled net]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// In place of a net, count how often this player chooses the move of the record
    #[arg(long, conflicts_with = "checkpoint")]
    player: Option<NamedPlayer>,
    #[command(flatten)]
    held_out: HeldOut,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    choice: GameChoice,
    #[command(flatten)]
    collection: Collection,
    #[command(flatten)]
    knowledge: KnowledgeOptions,
    #[command(flatten)]
    machine: Machine,
}

impl Eval {
    pub fn run(self) -> Result<(), Failure> {
        match &self.player {
            Some(player) => with_game!(self.choice.game, G => self.score_player::<G>(&player.spec)),
            None => self.score_net(),
        }
    }

    fn score_net(&self) -> Result<(), Failure> {
        if self.knowledge.is_asked_for() {
            let reason = anyhow!("a book, a prior or experience needs a --player");
            return Err(Failure::bad_input(reason));
        }
        let net =
            self.machine.net(self.checkpoint.as_deref(), self.choice.game, Precision::Auto)?;
        tracing::info!("device {}", net.device());
        let records = self.collection.records(self.choice.game);
        self.format.print(&match self.held_out.games() {
            Some(jobs::HeldOut { train_ratio, data_seed }) => {
                net.score_held_out(&records, train_ratio, data_seed)?
            }
            None => net.score(&records)?,
        })
    }

    fn score_player<G: Searchable>(&self, spec: &PlayerSpec) -> Result<(), Failure> {
        let device = self.machine.open(DeviceOptions::default())?;
        let knowledge = self.knowledge.for_player::<G>(spec, KnowledgeKinds::NONE, &device)?;
        let player = knowledge.advise(spec, prepare_player(spec, &device)?)?;
        let mut agreement = Agreement::default();
        let add = |records: &[&_]| agreement.add(&player, records);
        self.collection.options().read_batches(self.held_out.games(), &progress_bar, add)?;
        self.format.print(&agreement)
    }
}
