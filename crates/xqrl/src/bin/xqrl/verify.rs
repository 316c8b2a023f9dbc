use anyhow::anyhow;
use clap::Args;
use serde_json::json;
use xqrl_env::Batch;
use xqrl_games::xiangqi::Xiangqi;
use xqrl_games::{GameName, Seed};
use xqrl_train::bench::random_positions;

use crate::failure::Failure;
use crate::options::{Machine, NetOptions};
use crate::output::Format;

#[derive(Args)]
#[command(after_help = "Example:\n  xqrl verify --device cuda --precision bf16")]
pub struct Verify {
    #[command(flatten)]
    net: NetOptions,
    /// Decides the weights and the positions
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    machine: Machine,
}

impl Verify {
    pub fn run(self) -> Result<(), Failure> {
        let device = self.machine.open(self.net.device_options())?;
        let seed = Seed::new(self.seed);
        let config = self.net.config(GameName::Xiangqi, 3, 64)?;
        // A number that needs padding on LibTorch, and leaves a short last slice on the CPU.
        let batch = Batch::of::<Xiangqi>(config.encoding, &random_positions::<Xiangqi>(67, seed));
        let deviation = device.verify(config, &batch, seed);
        self.format.print(&json!({
            "device": device.to_string(),
            "output_error": deviation.output,
            "gradient_error": deviation.gradient,
            "tolerance": deviation.tolerance,
            "worst_tensor": deviation.worst_tensor,
        }))?;
        if deviation.is_acceptable() {
            Ok(())
        } else {
            Err(Failure::failed(anyhow!("{device} differs from the reference: {deviation:?}")))
        }
    }
}
