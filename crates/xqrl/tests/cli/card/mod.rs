//! NVIDIA's cards, with a stand-in for their driver and, in its own build, for the cards too.

use crate::harness::Sandbox;

/// Puts the driver into a sandbox, with so many of its two cards usable by the stand-in.
pub fn with_cards(mut sandbox: Sandbox, cards: usize) -> Sandbox {
    sandbox.library("libcuda.so.1", include_str!("driver.c"));
    sandbox.environment.extend([
        ("LD_LIBRARY_PATH", sandbox.path("").into()),
        ("STAND_IN_CARDS", cards.to_string().into()),
        ("STAND_IN_COUNTS", "counts".into()),
    ]);
    sandbox
}

#[test]
#[cfg(any(not(feature = "tch"), feature = "stand-in"))]
fn a_build_for_cuda_stops_at_an_unusable_card_and_any_other_announces_it() {
    let sandbox = with_cards(Sandbox::new(), 0);
    assert!(sandbox.run("doctor").stdout.contains("nvidia_cards: NVIDIA A100, NVIDIA V100\n"));
    let by_default = sandbox.feed("train ppo --updates 0 --preset cpu", b"");
    match cfg!(feature = "tch") {
        true => by_default.assert_ended(2, "for CUDA 13.0, and the driver for CUDA 12.4"),
        false => by_default.assert_ended(0, "has an NVIDIA A100"),
    }
    assert!(by_default.stderr.contains("scripts/build-torch cuda"));
    assert!(!sandbox.run("train ppo --updates 0 --device cpu").stderr.contains("A100"));
}

#[cfg(feature = "stand-in")]
mod stand_in {
    use super::*;
    use crate::harness::{TINY, TINY_SL, TINY_ZERO};

    fn on_card(arguments: &str) -> String {
        arguments.replace("--device cpu", "--preset cpu --rating-share 0")
    }

    /// Queued uploads, uploads that wait, the same two for downloads, and fused convolutions.
    fn counts(sandbox: &Sandbox, arguments: &str) -> Vec<i64> {
        sandbox.run(arguments);
        sandbox.read("counts").split(' ').map(|count| count.parse().unwrap()).collect()
    }

    /// The [`counts`] that `more` flags add to those of `few`, without the queued uploads.
    fn added(sandbox: &Sandbox, arguments: &str, [few, more]: [&str; 2]) -> [i64; 4] {
        let [few, more] = [few, more].map(|flags| counts(sandbox, &format!("{arguments} {flags}")));
        [1, 2, 3, 4].map(|kind| more[kind] - few[kind])
    }

    #[test]
    fn each_card_agrees_with_the_cpu_in_its_own_precision() {
        let sandbox = with_cards(Sandbox::new(), 2);
        for (device, name) in [("cuda:0", "NVIDIA A100, bf16"), ("cuda:1", "NVIDIA V100, f32")] {
            for arch in ["default", "classic"] {
                let verify = format!("verify --device {device} --arch {arch}");
                assert!(sandbox.json(&verify)["device"].as_str().unwrap().contains(name));
            }
        }
    }

    #[test]
    fn a_cudnn_without_the_fused_convolution_gives_the_same_numbers() {
        let mut sandbox = with_cards(Sandbox::new(), 1);
        sandbox.environment.push(("STAND_IN_UNFUSED", "1".into()));
        assert_eq!(sandbox.run("verify").stderr.matches("no fused convolution").count(), 1);
    }

    #[test]
    fn every_trainer_resumes_on_a_card_and_its_net_plays_there() {
        for (tiny, rounds) in [(TINY, "updates"), (TINY_ZERO, "updates"), (TINY_SL, "epochs")] {
            let sandbox = with_cards(Sandbox::with_games(), 1);
            sandbox.logs(&format!("{} --{rounds} 2", on_card(tiny)), "device cuda:0");
            sandbox.logs(&format!("{} --resume --{rounds} 1", on_card(tiny)), "device cuda:0");
            assert_eq!(sandbox.numbers("runs", "cuda_peak_mb").len(), 3);
            let net = "runs/last.safetensors";
            sandbox.logs(&format!("match mcts:{net},sims=2 greedy --games 2"), "device cuda:0");
        }
    }

    #[test]
    fn a_pass_and_a_step_each_read_the_card_once_and_only_a_step_waits() {
        let sandbox = with_cards(Sandbox::with_games(), 1);
        let small = "--preset cpu --blocks 1 --filters 8 --rating-share 0";
        let self_play = format!("{small} --updates 1 --n-env 4 --eval-every 0");
        let ppo = format!("train ppo {self_play} --ppo-batch all");
        // Three more plies in each of two groups, through one block.
        assert_eq!(added(&sandbox, &ppo, ["--steps 2", "--steps 5"]), [0, 6, 0, 12]);
        let against_past =
            format!("{ppo} --pool-by update --pool-share 1 --pool-every 1 --updates 2");
        assert_eq!(added(&sandbox, &against_past, ["--steps 2", "--steps 5"]), [0, 12, 0, 24]);
        let zero = format!("train zero {self_play} --steps 2 --batch-size 4");
        let sl = format!("train sl {small} --records games --batch-size 8");
        for (arguments, flags) in [
            (&ppo, ["--ppo-epochs 1", "--ppo-epochs 4"]),
            (&zero, ["--reuse 1", "--reuse 4"]),
            (&sl, ["--until-samples 8", "--until-samples 32"]),
        ] {
            assert_eq!(added(&sandbox, arguments, flags), [0, 0, 3, 0], "{arguments}");
        }
    }

    #[test]
    fn a_full_card_halves_the_passes_and_learns_the_same() {
        let mut sandbox = with_cards(Sandbox::with_games(), 1);
        let train = on_card(TINY_SL)
            .replace("--batch-size 64", "--batch-size 512 --precision f32 --epochs 1");
        sandbox.run(&format!("{train} --save-dir whole"));
        sandbox.environment.push(("STAND_IN_BYTES", "60000000".into()));
        sandbox.logs(&train, "ran out of memory; going on with passes of 256 positions");
        let [whole, halved] = ["whole", "runs"].map(|run| sandbox.numbers(run, "val_loss")[0]);
        assert!((whole - halved).abs() < 1e-4, "{whole} {halved}");
        sandbox.environment.push(("STAND_IN_BYTES", "100000".into()));
        sandbox.refuses(&train, 1, "the GPU ran out of memory");
    }
}
