//! Self-play: one forward pass per ply gives the move, its log-probability and the value.

use std::time::{Duration, Instant};

use rand::RngExt;
use xqrl_env::{Encodable, End, Environment, Evaluation, Evaluator, Workers, pipeline, softmax};
use xqrl_games::{Game, Random, Seed, Symmetry};
use xqrl_net::JointPolicyValueNet;
use xqrl_run::Stop;
use xqrl_run::logging::progress_bar;

use super::gae::{Next, Step};
use super::pool::Turns;
use crate::self_play::Endings;

/// Who chose a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Actor {
    Policy,
    /// A random move replaced the policy's.
    Random,
    PastNet,
}

/// One ply of a rollout.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ply<S> {
    pub sample: S,
    pub symmetry: Symmetry,
    pub slot: u16,
    pub actor: Actor,
    pub log_probability: f32,
    pub step: Step,
}

/// An update's games.
pub(super) struct Rollout<S> {
    /// Each environment's plies, in order.
    pub trajectories: Vec<Vec<Ply<S>>>,
    pub endings: Endings,
    /// The groups' time in stepping and encoding games, whether or not the net ran meanwhile.
    pub env_time: Duration,
}

/// How a rollout is played.
pub(super) struct SelfPlay<'a> {
    pub net: &'a JointPolicyValueNet,
    pub opponent: Option<(&'a JointPolicyValueNet, Turns)>,
    pub steps: usize,
    pub temperature: f32,
    pub random_action_prob: f64,
    pub log_every: usize,
    pub workers: &'a Workers,
    pub seed: Seed,
}

/// An environment, and what it has played in this rollout.
struct Group<'a, G: Game> {
    env: &'a mut Environment<G>,
    randoms: Vec<Random>,
    rollout: Rollout<G::Sample>,
    /// Positions at which games were cut off, by game and ply.
    cuts: Vec<(usize, usize, G::Sample)>,
}

impl SelfPlay<'_> {
    /// Plays `steps` plies in every game; `None` if asked to stop first.
    pub fn play<G: Encodable>(
        &self,
        envs: &mut [Environment<G>],
        stop: &Stop,
    ) -> Option<Rollout<G::Sample>> {
        let games: usize = envs.iter().map(|env| env.games().len()).sum();
        let started = Instant::now();
        let bar = progress_bar("rollout", self.steps as u64);
        let report = |step: usize| {
            bar.inc(1);
            if self.log_every > 0 && step.is_multiple_of(self.log_every) && step < self.steps {
                let speed = (step * games) as f64 / started.elapsed().as_secs_f64();
                tracing::info!("  rollout step {step}/{}, {speed:.0} plies/s", self.steps);
            }
        };
        let rollouts = pipeline(envs, |index, env| {
            let mut group = self.group(env);
            for step in 1..=self.steps {
                if stop.is_requested() {
                    return None;
                }
                let evaluations = self.evaluate(group.env, step);
                self.workers.run(|| self.advance(&mut group, evaluations));
                if index == 0 {
                    report(step);
                }
            }
            Some(self.bootstrap(group))
        });
        rollouts.into_iter().reduce(|all, next| Some(all?.join(next?)))?
    }

    fn group<'a, G: Encodable>(&self, env: &'a mut Environment<G>) -> Group<'a, G> {
        let randoms =
            env.numbers().map(|number| self.seed.child(0).child(number as u64).random()).collect();
        let trajectories = env.numbers().map(|_| Vec::with_capacity(self.steps)).collect();
        let rollout =
            Rollout { trajectories, endings: Endings::default(), env_time: Duration::ZERO };
        Group { env, randoms, rollout, cuts: Vec::new() }
    }

    /// Each position's evaluation by the net that moves there, and whether that is the past net.
    fn evaluate<G: Encodable>(&self, env: &Environment<G>, step: usize) -> Vec<(Evaluation, bool)> {
        let whole = |net: &JointPolicyValueNet, is_past| {
            net.infer(env.observation()).into_iter().map(|view| (view, is_past)).collect()
        };
        let Some((opponent, turns)) = self.opponent else { return whole(self.net, false) };
        let games = env.numbers().zip(env.games());
        let is_past: Vec<_> =
            games.map(|(number, game)| turns.has(number, game.side_to_move(), step)).collect();
        let nets = [(self.net, false), (opponent, true)];
        if is_past.iter().all(|&one| one == is_past[0]) {
            return whole(nets[usize::from(is_past[0])].0, is_past[0]);
        }
        let mut evaluations = nets.map(|(net, wanted)| {
            let rows: Vec<_> = (0..is_past.len()).filter(|&row| is_past[row] == wanted).collect();
            net.infer(&env.observation().select(&rows)).into_iter()
        });
        let next = |is_past: bool| {
            (evaluations[usize::from(is_past)].next().expect("one for each row"), is_past)
        };
        is_past.into_iter().map(next).collect()
    }

    /// Plays a move in each of a group's games.
    fn advance<G: Encodable>(
        &self,
        group: &mut Group<'_, G>,
        evaluations: Vec<(Evaluation, bool)>,
    ) {
        let Group { env, randoms, rollout, cuts } = group;
        let started = Instant::now();
        let step = rollout.trajectories[0].len();
        let mut slots = Vec::with_capacity(evaluations.len());
        for (index, (view, is_past)) in evaluations.into_iter().enumerate() {
            let view = at_temperature(view, self.temperature);
            let (slot, actor) = self.choose(&view, is_past, &mut randoms[index]);
            slots.push(slot);
            let value = (!is_past).then_some(view.value);
            rollout.trajectories[index].push(Ply {
                sample: env.samples()[index],
                symmetry: env.symmetry(index),
                slot: slot as u16,
                actor,
                log_probability: view.policy[slot].max(f32::MIN_POSITIVE).ln(),
                step: Step { reward: 0.0, value, next: Next::Ply },
            });
        }
        let is_parallel = !matches!(self.workers, Workers::Inline);
        let transitions = env.step(&slots, self.seed.child(1 + step as u64), is_parallel);
        for (index, transition) in transitions.into_iter().enumerate() {
            let outcome = &mut rollout.trajectories[index][step].step;
            outcome.reward = transition.reward * self.net.config().win_value;
            match transition.end {
                Some(End::Terminal(ending)) => {
                    outcome.next = Next::Terminal;
                    rollout.endings.add(ending);
                }
                Some(End::Truncated(reached)) => {
                    cuts.push((index, step, reached));
                    rollout.endings.truncated += 1;
                }
                None if step + 1 == self.steps => cuts.push((index, step, env.samples()[index])),
                None => {}
            }
        }
        rollout.env_time += started.elapsed();
    }

    fn choose(&self, view: &Evaluation, is_past: bool, random: &mut Random) -> (usize, Actor) {
        if is_past {
            (view.draw_slot(1.0, random), Actor::PastNet)
        } else if random.random_bool(self.random_action_prob) {
            (random.random_range(0..view.policy.len()), Actor::Random)
        } else {
            (view.draw_slot(1.0, random), Actor::Policy)
        }
    }

    /// Values the positions at which games, or the rollout, were cut off.
    fn bootstrap<G: Encodable>(&self, group: Group<'_, G>) -> Rollout<G::Sample> {
        let Group { mut rollout, cuts, .. } = group;
        let reached: Vec<_> = cuts.iter().map(|&(.., sample)| sample).collect();
        let views = Evaluator::<G>::evaluate(self.net, &reached);
        for ((index, step, _), view) in cuts.into_iter().zip(views) {
            rollout.trajectories[index][step].step.next = Next::Cut(view.value);
        }
        rollout
    }
}

impl<S> Rollout<S> {
    fn join(mut self, other: Rollout<S>) -> Rollout<S> {
        self.trajectories.extend(other.trajectories);
        self.endings += other.endings;
        self.env_time += other.env_time;
        self
    }
}

fn at_temperature(view: Evaluation, temperature: f32) -> Evaluation {
    if temperature == 1.0 {
        return view;
    }
    let logits = view.policy.iter().map(|probability| probability.ln() / temperature);
    Evaluation { policy: softmax(logits.collect()), ..view }
}
