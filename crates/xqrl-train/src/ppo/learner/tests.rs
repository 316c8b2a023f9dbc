//! Properties of whole rollouts and updates, on tiny nets.

use xqrl_env::{Batch, Evaluator};
use xqrl_games::xiangqi::{Sample, Xiangqi};
use xqrl_net::{Arch, NetConfig};

use super::*;
use crate::ppo::gae::Next;
use crate::ppo::rollout::{Chooser, Rollout};

fn learner(flags: &str) -> Learner<Xiangqi> {
    Learner::new(Settings::for_test(flags), Default::default(), &cpu(), Ranks::ALONE, None).unwrap()
}

fn cpu() -> Device {
    Device::open(Default::default()).unwrap()
}

fn roll_out(
    learner: &mut Learner<Xiangqi>,
    opponent: Option<(&JointPolicyValueNet, f64)>,
) -> Rollout<Sample> {
    let self_play = SelfPlay {
        net: &learner.net,
        opponent,
        steps: learner.settings.play.steps,
        random_action_prob: learner.settings.play.random_action_prob,
        log_every: 0,
        workers: &learner.workers,
        seed: Seed::new(1),
    };
    self_play.play(&mut learner.envs, &Stop::default()).unwrap()
}

fn update(learner: &mut Learner<Xiangqi>) -> Report {
    learner.step(&Stop::default()).unwrap().unwrap()
}

fn value(net: &JointPolicyValueNet, sample: Sample) -> f32 {
    Evaluator::<Xiangqi>::evaluate(net, &[sample])[0].value.0
}

#[test]
fn the_ratio_is_one_before_the_first_step_in_both_arches() {
    for arch in ["default", "classic"] {
        let mut learner = learner(&format!(
            "arch={arch} ppo_batch=all mirror_share=0.5 random_action_prob=0.3 pool_every=1 pool_share=0.5"
        ));
        for _ in 0..3 {
            let means = update(&mut learner).steps.means;
            assert!(
                means.ratio_excess.abs() < 1e-5 && means.kl.abs() < 1e-6 && means.clipped == 0.0,
                "{means:?}"
            );
        }
    }
}

#[test]
fn a_cut_is_valued_at_the_position_reached_and_not_at_the_new_board() {
    let mut learner = learner("max_game_plies=3 steps=5");
    let rollout = roll_out(&mut learner, None);
    assert_eq!(rollout.truncated, 6);
    for plies in &rollout.trajectories {
        assert_eq!(plies[3].sample, plies[0].sample);
        let mut game = Xiangqi::new(Default::default());
        for (step, ply) in plies.iter().enumerate() {
            if step == 3 {
                game = game.start();
            }
            game.play(game.legal_moves()[usize::from(ply.slot)]);
            match ply.credit.next {
                Next::Cut(cut) => {
                    assert!((cut.0 - value(&learner.net, game.sample())).abs() < 1e-6)
                }
                other => assert_eq!(other, Next::Ply),
            }
            assert_eq!(ply.credit.next != Next::Ply, step == 2 || step == 4);
        }
    }
}

#[test]
fn each_ply_records_the_view_of_the_net_that_played_it() {
    let (mut learner, past) = (learner("random_action_prob=0.5"), learner("seed=9").net);
    let rollout = roll_out(&mut learner, Some((&past, 0.34)));
    let plies = || rollout.trajectories.iter().flatten();
    for ply in plies() {
        let net = if ply.chooser == Chooser::PastNet { &past } else { &learner.net };
        let view = net.infer(&Batch::of::<Xiangqi>(net.config().encoding, &[ply.sample])).remove(0);
        assert!((ply.log_probability - view.policy[usize::from(ply.slot)].ln()).abs() < 1e-5);
        assert_eq!(ply.credit.value.is_none(), ply.chooser == Chooser::PastNet);
        assert!(ply.credit.value.is_none_or(|value| (value.0 - view.value.0).abs() < 1e-6));
    }
    let count = |chooser| plies().filter(|ply| ply.chooser == chooser).count();
    // The past net has one side in two of the six games.
    assert_eq!(count(Chooser::PastNet), 8);
    assert!((12..=28).contains(&count(Chooser::Chance)));
}

#[test]
fn rewards_are_in_units_of_the_nets_win_value() {
    let rewards = |win_value| {
        let config = NetConfig {
            win_value,
            ..NetConfig::new(GameName::Xiangqi, Arch::Classic, xqrl_env::Encoding::Planes, 1, 8)
        };
        let (settings, weights) =
            (Settings::for_test("reward_shaping_king=0.5"), Weights::random(config, Seed::new(1)));
        let mut learner =
            Learner::new(settings, Default::default(), &cpu(), Ranks::ALONE, Some(weights))
                .unwrap();
        roll_out(&mut learner, None).trajectories[0][0].credit.reward
    };
    assert!(rewards(1.0) > 0.0);
    assert_eq!(rewards(10.0), 10.0 * rewards(1.0));
}

#[test]
fn groups_and_workers_do_not_change_the_games() {
    let moves = |flags: &str| {
        let rollout = roll_out(&mut learner(&format!("n_env=40 max_game_plies=5 {flags}")), None);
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
        let mut learner = learner(&format!(
            "ppo_mini_batch={mini_batch} advantage_keep=1 random_action_prob=0.2"
        ));
        let rollout = roll_out(&mut learner, None);
        let settings = &learner.settings.learn;
        let (targets, _) =
            samples::prepare(rollout.trajectories, settings, 1.0, Ranks::ALONE, Seed::new(0));
        let optimisation = Optimisation {
            settings,
            schedule: settings.scheduled(0),
            start: None,
            ranks: Ranks::ALONE,
            seed: Seed::new(0),
        };
        let step = optimisation
            .gradient::<Xiangqi>(&mut learner.net, &targets, 48, &Stop::default())
            .unwrap();
        (Device::download(step.tensor), step.norm)
    };
    let ((whole, norm), (pieces, _)) = (gradient(48), gradient(5));
    assert!((norm - whole.iter().map(|part| part * part).sum::<f32>().sqrt()).abs() < 1e-4 * norm);
    assert!(whole.iter().zip(pieces).all(|(a, b)| (a - b).abs() < 1e-5 * norm));
}

#[test]
fn steps_follow_the_batch_and_the_epochs_until_the_kl_stops_them() {
    let steps = |flags: &str| {
        update(&mut learner(&format!("advantage_keep=1 ppo_batch=20 ppo_epochs=2 {flags}"))).steps
    };
    let (free, stopped) = (steps("target_kl=0"), steps("target_kl=1e-9"));
    assert_eq!((free.steps, free.stopped_by_kl), (6, false));
    assert_eq!((stopped.steps, stopped.stopped_by_kl), (1, true));
}

#[test]
fn the_a100_rollout_buffer_is_under_64_mb() {
    assert!(384 * 192 * bytes_per_ply::<Xiangqi>() < 64_000_000);
}

fn policy(net: &JointPolicyValueNet) -> Vec<f32> {
    Evaluator::<Xiangqi>::evaluate(net, &[Xiangqi::new(Default::default()).sample()])
        .remove(0)
        .policy
}

#[test]
fn the_warm_up_teaches_the_value_and_leaves_the_policy_alone() {
    let mut learner = learner("value_warmup_plies=96");
    let (first, sample) = (learner.net.clone(), Xiangqi::new(Default::default()).sample());
    for _ in 0..2 {
        update(&mut learner);
    }
    assert_eq!(policy(&learner.net), policy(&first));
    assert_ne!(value(&learner.net, sample), value(&first, sample));
    update(&mut learner);
    assert_ne!(policy(&learner.net), policy(&first));
}

#[test]
fn the_pull_keeps_the_policy_near_its_start() {
    let distance = |weight: f64| {
        let mut learner = learner(&format!("start_kl_weight={weight} lr=0.01 ppo_batch=4"));
        learner.start_from_here();
        assert_eq!(learner.pool.nets.len(), 1);
        (0..8).map(|_| update(&mut learner).steps.means.start_kl).last().unwrap()
    };
    let (loose, tight) = (distance(1e-6), distance(30.0));
    assert!(0.0 < tight && 3.0 * tight < loose, "{tight} {loose}");
}

#[test]
fn the_checkpoint_plays_the_average_and_keeps_the_live_weights() {
    let mut learner = learner("average_updates=2");
    for _ in 0..4 {
        update(&mut learner);
    }
    let before = learner.net.parameters();
    update(&mut learner);
    let mean = Device::download((before + learner.net.parameters()) * 0.5);
    let snapshot = learner.snapshot();
    let average = JointPolicyValueNet::new(&snapshot.weights, &cpu());
    assert_eq!(Device::download(average.parameters()), mean);
    assert_eq!(snapshot.live, Some(learner.net.weights()));
}
