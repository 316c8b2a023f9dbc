//! Training as several processes.

use crate::harness::{Sandbox, TINY, finish};

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_refuses_to_be_one_of_several() {
    let sandbox = Sandbox::new();
    for launcher in ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"] {
        finish(sandbox.command(TINY).env(launcher, "2"), b"").assert_ended(2, "--features mpi");
    }
    assert!(!sandbox.path("runs").exists());
}

#[cfg(feature = "mpi")]
mod with_mpi {
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use safetensors::SafeTensors;

    use super::*;
    use crate::harness::{Done, TINY_SL, TINY_ZERO};

    fn mpirun(sandbox: &Sandbox, ranks: usize, arguments: &str) -> Command {
        let mut command = Command::new("mpirun");
        command.args("--allow-run-as-root --oversubscribe --bind-to none --timeout 300".split(' '));
        command.args(["--mca", "mpi_yield_when_idle", "1", "-n", &ranks.to_string()]);
        command.arg(env!("CARGO_BIN_EXE_xqrl")).envs(sandbox.environment.clone());
        command.args(arguments.split_whitespace()).current_dir(sandbox.path(""));
        command
    }

    #[track_caller]
    fn run(sandbox: &Sandbox, ranks: usize, arguments: &str) -> Done {
        let done = finish(&mut mpirun(sandbox, ranks, arguments), b"");
        assert_eq!(done.status, 0, "{}", done.stderr);
        done
    }

    #[test]
    #[cfg(feature = "stand-in")]
    fn ranks_with_a_card_each_sum_by_nccl_what_others_sum_by_mpi() {
        let step = "--preset cpu --rating-share 0 --updates 1 --ppo-batch all --optimizer adam";
        let step = TINY.replace("--device cpu", &format!("{step} --precision f32"));
        let [nccl, mpi] = [(2, "summed by NCCL"), (1, "summed by MPI")].map(|(cards, note)| {
            let mut sandbox = crate::card::with_cards(Sandbox::new(), cards);
            sandbox.library("libnccl.so.2", include_str!("card/nccl.c"));
            run(&sandbox, 2, &step).assert_ended(0, note);
            let gradient = gradient(&sandbox, "runs");
            sandbox.environment.push(("STAND_IN_NCCL_FAILS", "1".into()));
            let done = finish(&mut mpirun(&sandbox, 2, &step), b"");
            assert_eq!(done.stderr.contains("NCCL failed: invalid usage"), cards == 2);
            gradient
        });
        assert!(nccl.iter().any(|part| part.abs() > 1e-3));
        assert_eq!(nccl, mpi);
    }

    /// After one unclipped step, Adam's first moment is a tenth of the gradient.
    fn gradient(sandbox: &Sandbox, run: &str) -> Vec<f32> {
        let bytes = std::fs::read(sandbox.path(run).join("last.safetensors")).unwrap();
        let mut tensors = SafeTensors::deserialize(&bytes).unwrap().tensors();
        tensors.retain(|(name, _)| name.starts_with("optimizer.exp_avg."));
        tensors.sort_by(|a, b| a.0.cmp(&b.0));
        let numbers = tensors.iter().flat_map(|(_, tensor)| tensor.data().as_chunks().0);
        numbers.map(|&bytes| 10.0 * f32::from_le_bytes(bytes)).collect()
    }

    #[test]
    fn two_ranks_compute_the_gradient_of_one_process() {
        let sandbox = Sandbox::with_games();
        let ppo = format!("{TINY} --updates 1 --n-env 7 --ppo-batch all --advantage-keep 1");
        let sl = format!("{TINY_SL} --epochs 1 --batch-size 9999");
        let zero = format!("{TINY_ZERO} --updates 1 --batch-size 99");
        for (step, figure) in [(ppo, "advantage_std"), (sl, "train_loss"), (zero, "loss")] {
            let step = format!("{step} --optimizer adam --max-grad-norm 0");
            sandbox.run(&format!("{step} --save-dir one"));
            run(&sandbox, 2, &format!("{step} --save-dir two"));
            let [one, two] = ["one", "two"].map(|run| gradient(&sandbox, run));
            let largest = one.iter().fold(0.0, |largest, part| part.abs().max(largest));
            assert!(largest > 1e-3, "{step}");
            assert!(one.iter().zip(&two).all(|(a, b)| (a - b).abs() <= 1e-5 * largest), "{step}");
            let [one, two] = ["one", "two"].map(|run| sandbox.numbers(run, figure)[0]);
            assert!((one - two).abs() < 1e-5 * one, "{figure}: {one} {two}");
        }
    }

    #[test]
    fn ranks_keep_the_same_weights_and_a_run_resumes_with_any_number() {
        let sandbox = Sandbox::with_games();
        // Steps so small that a rank can have no sample, and a KL stop that comes at once.
        let ppo = format!("{TINY} --updates 3 --ppo-batch 1 --target-kl 1e-5");
        let sl = format!("{TINY_SL} --epochs 1 --batch-size 29");
        let zero = format!("{TINY_ZERO} --updates 2 --batch-size 1");
        for (first, more, rows) in [
            (ppo, "train ppo --updates 1", 5),
            (zero, "train zero --updates 1", 4),
            (sl, "train sl --epochs 1", 3),
        ] {
            let done = run(&sandbox, 2, &first);
            assert_eq!(done.stderr.matches("all 2 ranks hold the same weights").count(), 2);
            run(&sandbox, 3, &format!("{more} --resume"));
            sandbox.run(&format!("{more} --resume"));
            let ranks = sandbox.metrics("runs", "ranks");
            assert_eq!(ranks.len(), rows);
            assert_eq!([&ranks[0], &ranks[rows - 2]], [2, 3]);
        }
    }

    #[test]
    fn ranks_fail_together() {
        let sandbox = Sandbox::new();
        let train =
            |flags| finish(&mut mpirun(&sandbox, 2, &format!("{TINY} --updates 50 {flags}")), b"");
        train("--lr 1e6 --max-grad-norm 0").assert_ended(1, "diverged");
        train("--n-env 1").assert_ended(2, "without a game");
    }

    #[test]
    fn ranks_with_different_settings_refuse_to_start() {
        let sandbox = Sandbox::new();
        let binary = env!("CARGO_BIN_EXE_xqrl");
        let both = format!("{TINY} : -n 1 {binary} {TINY} --ppo-epochs 3");
        finish(&mut mpirun(&sandbox, 1, &both), b"").assert_ended(1, "the ranks differ");
    }

    #[test]
    fn a_signal_to_one_rank_ends_the_job_and_it_resumes() {
        for (signal, rank, status) in
            [("-USR1", "--newest", 130), ("-KILL", "--newest", 137), ("-KILL", "--oldest", 137)]
        {
            let sandbox = Sandbox::new();
            let mut job = mpirun(&sandbox, 2, TINY).stderr(Stdio::null()).spawn().unwrap();
            while !sandbox.path("runs/weights").exists() {
                assert!(job.try_wait().unwrap().is_none());
                std::thread::sleep(Duration::from_millis(20));
            }
            let one_rank = [rank, "--parent", &job.id().to_string()];
            assert!(Command::new("pkill").arg(signal).args(one_rank).status().unwrap().success());
            assert_eq!(job.wait().unwrap().code(), Some(status));
            let update = sandbox.inspect("runs/last")["update"].as_i64().unwrap();
            run(&sandbox, 2, "train ppo --resume --updates 1");
            assert_eq!(sandbox.inspect("runs/last")["update"], update + 1);
        }
    }
}
