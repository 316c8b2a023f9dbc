//! `doctor`: what this build and this machine have.

use clap::Args;
use serde_json::json;
use xqrl_net::SystemInfo;

use crate::failure::Failure;
use crate::output::{self, Format};

pub const VERSION: &str = concat!(
    env!("CARGO_PKG_VERSION"),
    " (commit ",
    env!("XQRL_COMMIT"),
    ", features: ",
    env!("XQRL_FEATURES"),
    ")"
);

#[derive(Args)]
#[command(after_help = "Example:\n  xqrl doctor")]
pub struct Doctor {
    #[command(flatten)]
    format: Format,
}

impl Doctor {
    pub fn run(self) -> Result<(), Failure> {
        let system = SystemInfo::read();
        let advice = advice(&system, cfg!(feature = "mpi"));
        let mut report = json!({
            "version": VERSION,
            "devices": system.devices.join(", "),
            "nvidia_cards": if system.cards.is_empty() { "none".to_owned() } else { system.cards.join(", ") },
            "libtorch": system.has_libtorch,
            "mpi": cfg!(feature = "mpi"),
            "vector_instructions": system.instruction_set,
            "threads": system.threads,
            "free_memory_gb": system.free_bytes as f64 / 1e9,
        });
        if self.format.json {
            report["devices"] = json!(system.devices);
            report["nvidia_cards"] = json!(system.cards);
            report["advice"] = json!(advice);
            return output::json(&report);
        }
        self.format.print(&report)?;
        advice.iter().try_for_each(|advice| output::line(format!("- {advice}")))
    }
}

fn advice(system: &SystemInfo, has_mpi: bool) -> Vec<&'static str> {
    let has_cuda = system.devices.iter().any(|device| device.starts_with("cuda"));
    let gpu = match (system.cards.is_empty(), system.has_libtorch) {
        _ if has_cuda => "To check and time the card, run in the source: scripts/gpu-check",
        (true, _) => {
            "NVIDIA's driver shows no card, so training uses the CPU. If there is one, install its driver, and check CUDA_VISIBLE_DEVICES."
        }
        (false, false) => {
            "This build has no LibTorch, and cannot use the card. Run in the source: scripts/build-torch cuda"
        }
        (false, true) => {
            "This LibTorch does not see the card. Update the driver, or run in the source: scripts/build-torch cuda"
        }
    };
    let others = [
        (
            system.instruction_set == "scalar",
            "The processor has neither AVX2 nor NEON, so nets are slow. In a virtual machine, pass the host's processor through.",
        ),
        (
            system.threads < system.cores,
            "This process may use only some of the machine's cores. Ask the scheduler or the container for more.",
        ),
        (
            !has_mpi,
            "To train on several GPUs or machines, install Open MPI, and build with --features mpi.",
        ),
    ];
    let others = others.into_iter().filter_map(|(applies, advice)| applies.then_some(advice));
    [gpu].into_iter().chain(others).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_that_the_build_cannot_use_gets_its_remedy() {
        let system = SystemInfo {
            cards: vec!["A100".into()],
            devices: vec!["cpu".into()],
            has_libtorch: false,
            instruction_set: "AVX2",
            threads: 2,
            cores: 2,
            free_bytes: 0,
        };
        let advice = advice(&system, true);
        assert!(matches!(advice[..], [only] if only.ends_with("scripts/build-torch cuda")));
    }
}
