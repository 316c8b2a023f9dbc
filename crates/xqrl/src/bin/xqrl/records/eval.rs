use std::path::PathBuf;

use anyhow::anyhow;
use clap::Args;
use xqrl_games::with_game;
use xqrl_net::DeviceOptions;
use xqrl_records::{Record, Recorded};
use xqrl_search::Searchable;
use xqrl_train::sl::Scores;
use xqrl_train::{load_evaluator, prepare_player};

use super::Collection;
use super::agreement::Agreement;
use crate::failure::Failure;
use crate::knowledge::{KnowledgeOptions, Parts};
use crate::matches::NamedPlayer;
use crate::options::{GameChoice, HeldOut, Machine};
use crate::output::Format;

/// Games whose positions are scored together.
const GAMES_AT_ONCE: usize = 64;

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
        with_game!(self.choice.game, G => self.score::<G>())
    }

    fn score<G: Searchable>(&self) -> Result<(), Failure> {
        let device = self.machine.open(DeviceOptions::default())?;
        if let Some(NamedPlayer { spec, .. }) = &self.player {
            let knowledge = self.knowledge.for_player::<G>(spec, Parts::NONE, &device)?;
            let (player, mut agreement) =
                (knowledge.advise(spec, prepare_player(spec, &device)?)?, Agreement::default());
            self.each_batch(|records| agreement.add(&player, records))?;
            return self.format.print(&agreement.summary());
        }
        if self.knowledge.is_asked_for() {
            return Err(Failure::bad_input(anyhow!(
                "a book, a prior or experience needs a --player"
            )));
        }
        let (net, mut scores) =
            (load_evaluator::<G>(self.checkpoint.as_deref(), &device)?, Scores::default());
        self.each_batch(|records: &[&Record<G>]| {
            let examples: Vec<_> = records.iter().flat_map(|record| record.examples()).collect();
            scores.evaluate::<G>(&*net, &examples);
            Ok(())
        })?;
        self.format.print(&scores.means())
    }

    fn each_batch<G: Recorded>(
        &self,
        mut visit: impl FnMut(&[&Record<G>]) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let is_wanted = |record: &&Record<G>| self.held_out.admits(record);
        let mut has_any = false;
        self.collection.read::<G>(|games| {
            let records: Vec<_> =
                games.iter().map(|found| &found.record).filter(is_wanted).collect();
            has_any |= !records.is_empty();
            records.chunks(GAMES_AT_ONCE).try_for_each(&mut visit)
        })?;
        if has_any {
            Ok(())
        } else {
            Err(Failure::bad_input(anyhow!("none of the games is held out")))
        }
    }
}
