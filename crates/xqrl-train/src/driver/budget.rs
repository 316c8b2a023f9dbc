//! Fitting a run into `--budget`: a first plan from timing the net, and then a look at the clock
//! now and then. The clock only ever changes settings and [`Revision`](super::Revision)s, which
//! are stored.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use xqrl_env::Encodable;
use xqrl_net::{Arch, NetConfig};

use super::{Setup, Workload};
use crate::settings::NetSettings;
use crate::{TrainError, bench};

/// A run aims to end after this share of its budget, since its last steps cannot be timed exactly.
const AIM: f64 = 0.995;
/// The share of the time that training gets, between the evaluations and ratings.
const TRAINING_SHARE: f64 = 0.9;
/// Left for the last rating and the last save: this share of the budget, or else this many seconds.
const RESERVE: (f64, f64) = (0.04, 90.0);
/// The first look at the clock comes after this share of the time or of the samples, and each
/// later one after the second share of what is left.
const LOOKS: (f64, f64) = (0.05, 0.2);
/// A resumed run keeps its plan unless it would miss the budget by this share, kept within
/// this range of seconds.
const RESUMED_SLACK: (f64, f64, f64) = (0.03, 5.0, 60.0);
/// The samples that the `cpu` presets' nets were chosen for.
const PRESET_SAMPLES: f64 = 4e6;
/// Blocks and filters. The CPU's kernels work on 32 filters at a time.
const SIZES: [(usize, usize); 9] =
    [(1, 32), (2, 32), (3, 32), (4, 32), (6, 32), (3, 64), (5, 64), (8, 64), (8, 96)];

/// An unfinished budget. Its times are on the run's own clock, `elapsed_s`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Budget {
    pub deadline_s: f64,
    training_end_s: f64,
    /// The samples at which training is to end.
    pub end: u64,
    /// Whether the schedules end there too, as they do unless a flag gave their length.
    pub sets_schedule: bool,
    /// The time and the samples at the last look, and the share that passes before the next.
    #[serde(skip)]
    look: (f64, u64, f64),
    #[serde(skip)]
    slack_s: f64,
}

impl Budget {
    /// Times the net, and sizes it if it is new, for `time` from the program's start.
    pub fn plan<G: Encodable>(
        time: Duration,
        work: &Workload,
        setup: &mut Setup,
    ) -> Result<Budget, TrainError> {
        setup.ranks.check_alike((time, setup.net.to_string(), setup.layers.preset_name()))?;
        let speed = |setup: &Setup| {
            let probe = (time / 500).min(Duration::from_secs(1));
            let net =
                bench::net::<G>(setup.net.clone(), work.batch, &setup.device, setup.seed, probe)?;
            let seconds = work.inferred / net.infer_per_s + work.trained / net.train_per_s;
            Ok::<_, TrainError>(setup.ranks.sum([TRAINING_SHARE / seconds, net.infer_per_s]))
        };
        let [mut samples_per_s, mut infer_per_s] = speed(setup)?;
        let is_free =
            [NetSettings::blocks, NetSettings::filters].iter().all(|size| setup.is_preset(size));
        let is_usual = setup.net.arch == Arch::Default && setup.layers.preset_name() == "cpu";
        if is_free && is_usual && setup.is_new_net() {
            let (blocks, filters) = size_for(&setup.net, samples_per_s * time.as_secs_f64());
            let net = NetSettings { blocks, filters, ..setup.layers.get() };
            setup.layers.adopt(&setup.layers.get(), &net);
            setup.net = net.config(setup.game());
            [samples_per_s, infer_per_s] = speed(setup)?;
        }

        let now = setup.elapsed_s();
        let spent = setup.ranks.of_first(setup.launched.elapsed().as_secs_f64());
        let left = AIM * time.as_secs_f64() - spent;
        let reserve = (RESERVE.0 * time.as_secs_f64()).min(RESERVE.1);
        let training = left - reserve - work.inferred_at_end / infer_per_s;
        if training * samples_per_s < work.step as f64 {
            let least = "the --budget is too short for one step; the run takes one, and ends late";
            setup.warnings.push(least.to_owned());
        }
        Ok(Budget {
            deadline_s: now + left,
            training_end_s: now + training,
            end: work.done.saturating_add(whole_steps(training * samples_per_s, work.step)),
            sets_schedule: setup.spec.schedule.is_some_and(|length| !setup.is_explicit(length)),
            look: (now, work.done, LOOKS.0),
            slack_s: 0.0,
        })
    }

    /// The same plan, for a run that goes on from these seconds and samples.
    pub fn resumed(self, now: f64, samples: u64) -> Budget {
        let (share, least, most) = RESUMED_SLACK;
        let slack_s = (share * self.deadline_s).clamp(least, most);
        Budget { look: (now, samples, LOOKS.1), slack_s, ..self }
    }

    /// If it is time for a look, moves the end to where the speed since the last one leads, and says so.
    pub fn revise(&mut self, now: f64, samples: u64, step: u64) -> bool {
        let (then, before, share) = self.look;
        let gained = (samples - before) as f64;
        let is_due = now - then >= share * (self.training_end_s - then)
            || gained >= share * self.end.saturating_sub(before) as f64;
        if !is_due || samples >= self.end {
            return false;
        }
        self.look = (now, samples, LOOKS.1);
        let speed = gained / (now - then);
        let end = samples.saturating_add(whole_steps(speed * (self.training_end_s - now), step));
        let is_off = end.abs_diff(self.end) as f64 > speed * self.slack_s;
        if is_off {
            self.end = end;
        }
        is_off
    }
}

/// At least one.
fn whole_steps(samples: f64, step: u64) -> u64 {
    ((samples.min(1e18) / step as f64).round() as u64).max(1) * step
}

/// Shares the time evenly between a larger net and more samples: with four times as much as the
/// preset's net was chosen for, the net costs twice as much.
fn size_for(preset: &NetConfig, samples: f64) -> (usize, usize) {
    let cost = |(blocks, filters): (usize, usize)| ((blocks * filters * filters) as f64).ln();
    let wanted = cost((preset.blocks, preset.filters)) + 0.5 * (samples / PRESET_SAMPLES).ln();
    let miss = |&size: &(usize, usize)| (cost(size) - wanted).abs();
    SIZES.into_iter().min_by(|a, b| miss(a).total_cmp(&miss(b))).expect("there are sizes")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time at which training ends, at 10 samples a step and this speed at each time.
    fn ends_at(mut budget: Budget, speed: impl Fn(f64) -> f64) -> f64 {
        let (mut now, mut samples, _) = budget.look;
        while samples < budget.end {
            now += 10.0 / speed(now);
            samples += 10;
            budget.revise(now, samples, 10);
        }
        now
    }

    #[test]
    fn training_ends_on_time_whatever_the_speed_does_and_a_resumed_plan_stands_if_it_nearly_does() {
        let look = (0.0, 0, LOOKS.0);
        let budget = Budget {
            deadline_s: 105.0,
            training_end_s: 100.0,
            end: 10_000,
            sets_schedule: true,
            look,
            slack_s: 0.0,
        };
        for (early, late) in [(30.0, 30.0), (900.0, 900.0), (200.0, 60.0), (60.0, 200.0)] {
            let end = ends_at(budget, |now| if now < 70.0 { early } else { late });
            assert!((end - 100.0).abs() < 0.5, "{early} then {late}: {end}");
        }
        assert_eq!(ends_at(budget.resumed(0.0, 0), |_| 98.0).round(), 102.0);
        assert!(ends_at(budget.resumed(0.0, 0), |_| 20.0) < 105.1);
    }
}
