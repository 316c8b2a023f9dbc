//! Properties of whole rollouts and updates, on tiny nets.

use xqrl_env::{Batch, Evaluator};
use xqrl_games::xiangqi::{Sample, Xiangqi};
use xqrl_net::{Device, JointPolicyValueNet};
use xqrl_run::{Row, Stop};

use super::advantages::Experience;
use super::gae::Next;
use super::rollout::{Actor, Rollout};
use super::*;
use crate::settings::{Choices, Layers};

/// Preset `cpu` with a tiny net, and `flags` over it.
fn choices(flags: &str) -> Choices {
    Choices::of(&format!(
        "device=cpu blocks=1 filters=8 n_env=6 steps=8 random_action_prob=0 {flags}"
    ))
}

pub(super) fn settings(flags: &str) -> Settings {
    Layers::new(&SPEC.schema, &choices(flags)).unwrap().get()
}

fn minibatches(all: &Settings) -> Minibatches<'_> {
    Minibatches { settings: &all.learn, schedule: all.scheduled(0, 0.0), seed: Seed::new(0) }
}

/// A run without a folder.
struct Training {
    ppo: Ppo<Xiangqi>,
    run: Run,
}

impl Training {
    fn new(flags: &str) -> Training {
        Training::of(Setup::dry(&SPEC, &choices(flags)).unwrap())
    }

    fn of(mut setup: Setup) -> Training {
        let (ppo, _, run) = setup.start().unwrap();
        Training { ppo, run }
    }

    fn net(&self) -> &JointPolicyValueNet {
        &self.run.learner.net
    }

    fn roll_out(&mut self, opponent: Option<(&JointPolicyValueNet, Turns)>) -> Rollout<Sample> {
        let self_play = SelfPlay {
            net: &self.run.learner.net,
            opponent,
            steps: self.ppo.settings.play.steps,
            temperature: self.ppo.settings.learn.temperature as f32,
            random_action_prob: self.ppo.settings.rollout.random_action_prob,
            log_every: 0,
            workers: &self.ppo.workers,
            seed: Seed::new(1),
        };
        self_play.play(&mut self.ppo.envs, &Stop::default()).unwrap()
    }

    fn samples(&mut self) -> Vec<Experience<Sample>> {
        let trajectories = self.roll_out(None).trajectories;
        let learn = &self.ppo.settings.learn;
        advantages::estimate(trajectories, learn, 1.0, Ranks::ALONE, Seed::new(0)).0
    }

    fn update(&mut self) -> Row {
        let report = self.ppo.round(&mut self.run).unwrap().unwrap();
        self.run.round += 1;
        report.metrics
    }
}

fn number(row: &Row, key: &str) -> f64 {
    row[key].as_f64().unwrap()
}

fn value(net: &JointPolicyValueNet, sample: Sample) -> f32 {
    Evaluator::<Xiangqi>::evaluate(net, &[sample])[0].value.0
}

#[test]
fn the_ratio_is_one_before_the_first_step_in_both_arches_and_at_any_temperature() {
    for flags in ["arch=default", "arch=classic", "temperature=0.4"] {
        let mut training = Training::new(&format!(
            "{flags} ppo_batch=all mirror_share=0.5 random_action_prob=0.3 pool_every=1 pool_share=0.5"
        ));
        for _ in 0..3 {
            let row = training.update();
            let [ratio, kl, clipped] =
                ["ratio", "kl", "clip_fraction"].map(|key| number(&row, key));
            assert!((ratio - 1.0).abs() < 1e-5 && kl.abs() < 1e-6 && clipped == 0.0, "{row:?}");
        }
    }
}

#[test]
fn a_cut_is_valued_at_the_position_reached_and_not_at_the_new_board() {
    let mut training = Training::new("max_game_plies=3 steps=5");
    let rollout = training.roll_out(None);
    assert_eq!(rollout.endings.truncated, 6);
    for plies in &rollout.trajectories {
        assert_eq!(plies[3].sample, plies[0].sample);
        let mut game = Xiangqi::new(Default::default());
        for (step, ply) in plies.iter().enumerate() {
            if step == 3 {
                game = game.start();
            }
            game.play(game.legal_moves()[usize::from(ply.slot)]);
            let reached = value(training.net(), game.sample());
            match ply.step.next {
                Next::Cut(cut) => assert!((cut.0 - reached).abs() < 1e-6),
                other => assert_eq!(other, Next::Ply),
            }
            assert_eq!(ply.step.next != Next::Ply, step == 2 || step == 4);
        }
    }
}

#[test]
fn each_ply_records_the_view_of_the_net_that_played_it() {
    let past = Training::new("seed=9").run.learner.net;
    // One side in two of the six games, and then in all.
    for (turns, past_plies) in [(Turns::InShare(0.34), 8), (Turns::EverySecondStep, 24)] {
        let mut training = Training::new("random_action_prob=0.5 mirror_share=0");
        let rollout = training.roll_out(Some((&past, turns)));
        let plies = || rollout.trajectories.iter().flatten();
        for ply in plies() {
            let net = if ply.actor == Actor::PastNet { &past } else { training.net() };
            let batch = Batch::of::<Xiangqi>(net.config().encoding, &[ply.sample]);
            let view = net.infer(&batch).remove(0);
            assert!((ply.log_probability - view.policy[usize::from(ply.slot)].ln()).abs() < 1e-5);
            assert_eq!(ply.step.value.is_none(), ply.actor == Actor::PastNet);
            assert!(ply.step.value.is_none_or(|value| (value.0 - view.value.0).abs() < 1e-6));
        }
        let count = |actor| plies().filter(|ply| ply.actor == actor).count();
        assert_eq!(count(Actor::PastNet), past_plies);
        assert!(count(Actor::Random).abs_diff(count(Actor::Policy)) <= 16);
    }
}

#[test]
fn by_update_a_past_net_plays_in_its_share_of_the_updates() {
    let has_past =
        |&update: &i64| Turns::in_update(update, 0.25, settings::PoolBy::Update).is_some();
    assert_eq!(Vec::from_iter((0..12).filter(has_past)), [3, 7, 11]);
}

#[test]
fn rewards_are_in_units_of_the_nets_win_value() {
    let rewards = |win_value| {
        let mut setup =
            Setup::dry(&SPEC, &choices("arch=classic reward_shaping_king=0.5")).unwrap();
        setup.net.win_value = win_value;
        Training::of(setup).roll_out(None).trajectories[0][0].step.reward
    };
    assert!(rewards(1.0) > 0.0);
    assert_eq!(rewards(10.0), 10.0 * rewards(1.0));
}

#[test]
fn random_openings_vary_the_first_games() {
    let openings = |flags| {
        let rollout = Training::new(flags).roll_out(None);
        rollout.trajectories.iter().map(|plies| plies[0].sample).collect::<Vec<_>>()
    };
    let initial = openings("opening_plies=0")[0];
    assert!(openings("opening_plies=0").iter().all(|&sample| sample == initial));
    assert!(openings("opening_plies=4").iter().any(|&sample| sample != initial));
}

#[test]
fn groups_and_workers_do_not_change_the_games() {
    let moves = |flags: &str| {
        let rollout = Training::new(&format!("n_env=40 max_game_plies=5 {flags}")).roll_out(None);
        rollout.trajectories.iter().flatten().map(|ply| (ply.sample, ply.slot)).collect::<Vec<_>>()
    };
    let plain = moves("rollout_pipeline_groups=1 encode_backend=inline");
    assert_eq!(plain.len(), 320);
    for flags in [
        "",
        "rollout_pipeline_groups=7 encode_backend=process encode_workers=3",
        "rollout_pipeline_groups=99",
    ] {
        assert_eq!(moves(flags), plain, "{flags}");
    }
}

#[test]
fn the_mini_batch_does_not_change_the_gradient() {
    let gradient = |mini_batch: usize| {
        let flags = format!("ppo_mini_batch={mini_batch} advantage_keep=1 random_action_prob=0.2");
        let mut training = Training::new(&flags);
        let samples = training.samples();
        let minibatches = minibatches(&training.ppo.settings);
        let encoding = training.run.learner.net.config().encoding;
        let passes = minibatches.passes::<Xiangqi>(&samples, encoding);
        let gradient = minibatches.gradient(&mut training.run, passes, 48).unwrap().unwrap();
        (Device::download(gradient.tensor), gradient.norm)
    };
    let (whole, norm) = gradient(48);
    let (pieces, _) = gradient(5);
    assert!((norm - whole.iter().map(|part| part * part).sum::<f32>().sqrt()).abs() < 1e-4 * norm);
    assert!(whole.iter().zip(pieces).all(|(a, b)| (a - b).abs() < 1e-5 * norm));
}

#[test]
fn steps_follow_the_batch_and_the_epochs_until_the_kl_stops_them() {
    let steps = |flags: &str| {
        let row =
            Training::new(&format!("advantage_keep=1 ppo_batch=20 ppo_epochs=2 {flags}")).update();
        (number(&row, "optimiser_steps"), row["stopped_by_kl"] == true)
    };
    assert_eq!(steps("target_kl=0"), (6.0, false));
    assert_eq!(steps("target_kl=1e-9"), (1.0, true));
}

#[test]
fn a_step_makes_an_advantaged_move_likelier_and_the_value_nearer_its_target() {
    for sign in [1.0, -1.0] {
        let mut training = Training::new("optimizer=adam lr=1e-4 entropy_weight=0");
        let first = training.samples()[0];
        let first = Experience { policy_weight: 1.0, value_weight: 1.0, ..first };
        let view = |net: &JointPolicyValueNet| {
            let view = Evaluator::<Xiangqi>::evaluate(net, &[first.sample]).remove(0);
            [view.policy[usize::from(first.slot)], view.value.0]
        };
        let before = view(training.net());
        let minibatches = minibatches(&training.ppo.settings);
        let samples = &mut [Experience { advantage: sign, value_target: -sign, ..first }];
        minibatches.learn::<Xiangqi>(&mut training.run, samples).unwrap();
        let after = view(training.net());
        let change = |output: usize| (after[output] - before[output]).total_cmp(&0.0) as i8 as f32;
        assert_eq!([0, 1].map(change), [sign, -sign]);
    }
}

#[test]
fn the_a100_rollout_buffer_is_under_64_mb() {
    assert!(384 * 192 * bytes_per_ply::<Xiangqi>() < 64_000_000);
}

fn policy(net: &JointPolicyValueNet) -> Vec<f32> {
    let start = Xiangqi::new(Default::default()).sample();
    Evaluator::<Xiangqi>::evaluate(net, &[start]).remove(0).policy
}

#[test]
fn the_warm_up_teaches_the_value_and_leaves_the_policy_alone() {
    let mut training = Training::new("value_warmup_plies=96");
    let first = training.net().clone();
    let sample = Xiangqi::new(Default::default()).sample();
    for _ in 0..2 {
        training.update();
    }
    assert_eq!(policy(training.net()), policy(&first));
    assert_ne!(value(training.net(), sample), value(&first, sample));
    training.update();
    assert_ne!(policy(training.net()), policy(&first));
}

#[test]
fn the_pull_keeps_the_policy_near_its_start() {
    let distance = |weight: f64| {
        let mut training = Training::new(&format!("start_kl_weight={weight} lr=0.01 ppo_batch=4"));
        training.run.baselines.start = Some(training.run.to_past_net());
        number(&(0..8).map(|_| training.update()).last().unwrap(), "start_kl")
    };
    let [loose, tight] = [1e-6, 30.0].map(distance);
    assert!(0.0 < tight && 3.0 * tight < loose, "{tight} {loose}");
}

#[test]
fn the_player_is_the_average_of_the_weights() {
    let mut training = Training::new("average_updates=2");
    for _ in 0..4 {
        training.update();
    }
    let before = training.net().parameters();
    training.update();
    let mean = Device::download((before + training.net().parameters()) * 0.5);
    assert_eq!(Device::download(training.run.player().parameters()), mean);
}
