//! `compare`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use xqrl_train::compare::{self, Group};

use crate::failure::Failure;
use crate::options::Machine;
use crate::output::{self, Format};

#[derive(Args)]
#[command(after_help = "Example:\n  xqrl compare runs/lr-*")]
pub struct Compare {
    /// Run folders; those that differ only in their seeds form a group
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// Where the plot of strength against time goes
    #[arg(long, value_name = "FILE.svg", default_value = "compare.svg", value_parser = svg_path)]
    out: PathBuf,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    machine: Machine,
}

impl Compare {
    pub fn run(self) -> Result<(), Failure> {
        let groups = compare::groups(&self.runs, &self.machine.open(Default::default())?)?;
        if self.format.json {
            output::json(&json!({ "groups": groups }))?;
        } else {
            output::line("   Elo    95% minutes  runs: the settings that differ")?;
            for group @ Group { runs, differs, elo, elo_high, elapsed_s, .. } in &groups {
                let margin = format!("±{:.0}", elo_high - elo);
                let differs =
                    if differs.is_empty() { String::new() } else { format!(": {}", group.label()) };
                let minutes = elapsed_s / 60.0;
                let runs = runs.join(" ");
                output::line(format!("{elo:6.0} {margin:>6} {minutes:7.1}  {runs}{differs}"))?;
            }
        }
        xqrl_run::write_atomically(&self.out, compare::draw(&groups).as_bytes())
            .map_err(Failure::failed)?;
        tracing::info!("drew {}", self.out.display());
        Ok(())
    }
}

/// So that a slip cannot write over a checkpoint.
fn svg_path(text: &str) -> Result<PathBuf, &'static str> {
    text.to_lowercase().ends_with(".svg").then(|| text.into()).ok_or("the name must end in .svg")
}
