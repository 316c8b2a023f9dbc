//! How far the schedules, such as the learning rate's, have run.

use serde::{Deserialize, Serialize};

/// A change of plan, in samples: from the first on, the schedules are to end at the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "[u64; 2]")]
pub(crate) struct Revision(pub u64, pub u64);

impl TryFrom<[u64; 2]> for Revision {
    type Error = &'static str;

    fn try_from([at, end]: [u64; 2]) -> Result<Revision, &'static str> {
        (at < end).then_some(Revision(at, end)).ok_or("each end must come after its start")
    }
}

/// A function of the samples alone, so that where a run was stopped leaves no trace in it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Schedule {
    /// In samples, as the settings have it.
    pub length: u64,
    /// Past their end the schedules run again, as long as before, over this last share of their way.
    pub restart_share: f64,
    /// What a budget made of the length, oldest first.
    pub revisions: Vec<Revision>,
}

/// The stretch over which the schedules go in a straight line from `done` to 1.
#[derive(Clone, Copy)]
struct Leg {
    start: u64,
    end: u64,
    done: f64,
}

impl Schedule {
    /// From 0 at their start to 1 at their end.
    pub fn done(&self, samples: u64) -> f64 {
        self.leg(samples).done_at(samples)
    }

    /// Where they next end.
    pub fn end_after(&self, samples: u64) -> u64 {
        self.leg(samples).end
    }

    /// Lets them go on from where they are `at`, to a new `end`.
    pub(super) fn revise(&mut self, at: u64, end: u64) {
        self.revisions.retain(|revision| revision.0 < at);
        self.revisions.push(Revision(at, end));
    }

    fn leg(&self, samples: u64) -> Leg {
        let restart = 1.0 - self.restart_share;
        let restarted = |leg: Leg, samples: u64| match samples - samples % leg.end {
            0 => leg,
            start => Leg { start, end: start.saturating_add(leg.end), done: restart },
        };
        let first = Leg { start: 0, end: self.length.max(1), done: 0.0 };
        let revisions = self.revisions.iter().take_while(|revision| revision.0 <= samples);
        let newest = revisions.fold(first, |leg, &Revision(start, end)| {
            let done = restarted(leg, start).done_at(start);
            Leg { start, end, done }
        });
        restarted(newest, samples)
    }
}

impl Leg {
    fn done_at(self, samples: u64) -> f64 {
        let share = samples.saturating_sub(self.start) as f64 / (self.end - self.start) as f64;
        self.done + (1.0 - self.done) * share
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_revision_makes_no_jump_and_the_end_is_followed_by_restarts() {
        let mut schedule = Schedule { length: 100, restart_share: 0.5, revisions: Vec::new() };
        assert_eq!([0, 50, 100, 150, 200].map(|at| schedule.done(at)), [0.0, 0.5, 0.5, 0.75, 0.5]);
        schedule.revise(50, 250);
        let revised = [25, 50, 150, 250, 375].map(|at| schedule.done(at));
        assert_eq!(revised, [0.25, 0.5, 0.75, 0.5, 0.75]);
        assert_eq!([49, 50, 250].map(|at| schedule.end_after(at)), [100, 250, 500]);
        schedule.revise(250, 260);
        assert_eq!(schedule.done(255), 0.75);
        assert_eq!(Schedule { restart_share: 0.0, ..schedule }.done(999), 1.0);
    }
}
