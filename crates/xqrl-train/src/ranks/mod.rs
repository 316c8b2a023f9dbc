//! The processes of one run. Each has its own games or share of a batch, and all hold the same net.
//!
//! Every method that speaks to the others must be called by all ranks, in the same order, from the
//! thread that joined. With one rank they cost nothing.

#[cfg(feature = "mpi")]
mod link;
#[cfg(not(feature = "mpi"))]
#[path = "no_link.rs"]
mod link;

use std::cell::Cell;
use std::env;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use burn::Tensor;
use xqrl_net::{Cards, Device, JointPolicyValueNet};
use xqrl_run::{Row, Stop};

use crate::TrainError;

/// Where Open MPI, MPICH and `srun` say how many ranks they started.
const SIZE_VARIABLES: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];

/// Whether the ranks have reached an end that all of them know of.
static IS_UNANIMOUS: AtomicBool = AtomicBool::new(false);

thread_local! {
    static TRAFFIC: Cell<Traffic> = Cell::default();
}

/// This process's place among the ranks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ranks {
    pub rank: usize,
    pub size: usize,
    /// The same among those on this machine.
    pub local_rank: usize,
    pub local_size: usize,
}

/// What summing gradients has cost.
#[derive(Clone, Copy, Default)]
struct Traffic {
    sums: u32,
    bytes_each: usize,
    summing: Duration,
    waiting: Duration,
}

/// The number of ranks that a launcher has started this process among.
pub fn launched() -> usize {
    SIZE_VARIABLES.iter().find_map(|name| env::var(name).ok()?.parse().ok()).unwrap_or(1)
}

/// To be called as the process ends. After a failure that the other ranks do not know of, it ends
/// them too: they would wait for this one for ever.
pub fn leave(status: u8) {
    link::leave((!IS_UNANIMOUS.load(Relaxed)).then_some(status));
}

impl Ranks {
    pub const ALONE: Ranks = Ranks { rank: 0, size: 1, local_rank: 0, local_size: 1 };

    pub fn join() -> Result<Ranks, TrainError> {
        IS_UNANIMOUS.store(false, Relaxed);
        match launched() {
            ..=1 => Ok(Ranks::ALONE),
            launched => link::join(launched),
        }
    }

    /// Notes how training has ended, for [`leave`].
    pub fn conclude<T>(result: &Result<T, TrainError>) {
        IS_UNANIMOUS.store(matches!(result, Ok(_) | Err(TrainError::Diverged(_))), Relaxed);
    }

    /// The first rank writes the run folder and the log.
    pub fn is_first(self) -> bool {
        self.rank == 0
    }

    /// This rank's part of `total` things.
    pub fn share(self, total: usize) -> Range<usize> {
        self.rank * total / self.size..(self.rank + 1) * total / self.size
    }

    /// The sums over the ranks.
    pub fn sum<const N: usize>(self, mut values: [f64; N]) -> [f64; N] {
        self.sum_in_place(&mut values);
        values
    }

    pub fn sum_in_place(self, values: &mut [f64]) {
        if self.size > 1 {
            link::sum_f64(values);
        }
    }

    /// The first rank's `value`.
    pub fn of_first(self, value: f64) -> f64 {
        self.sum([if self.is_first() { value } else { 0.0 }])[0]
    }

    /// Which of these hold on any rank.
    pub fn any<const N: usize>(self, flags: [bool; N]) -> [bool; N] {
        self.sum(flags.map(f64::from)).map(|count| count > 0.0)
    }

    /// Returns once every rank has called it.
    pub fn meet(self) {
        self.sum([0.0]);
    }

    /// Whether any rank has been asked to stop, in which case all now have been.
    pub fn agree_to_stop(self, stop: &Stop) -> bool {
        let [stops] = self.any([stop.is_requested()]);
        if stops {
            stop.request();
        }
        stops
    }

    /// The ranks' cards, if there are several ranks and each has its own.
    pub fn join_cards(self, device: &Device) -> Result<Option<Cards>, TrainError> {
        if self.size == 1 {
            return Ok(None);
        }
        Ok(Cards::join(device, [self.rank, self.size], |own| self.concat(own))?)
    }

    /// The sum of the ranks' gradients. Without `cards` it travels through main memory.
    pub fn sum_gradient(
        self,
        own: Tensor<1>,
        device: &Device,
        cards: Option<&Cards>,
    ) -> Result<Tensor<1>, TrainError> {
        if self.size == 1 {
            return Ok(own);
        }
        let [len] = own.dims();
        device.wait();
        let arrived = Instant::now();
        // So that a slow rank is not taken for a slow network.
        self.meet();
        let waiting = arrived.elapsed();
        let sum = match cards {
            Some(cards) => cards.sum(own)?,
            None => {
                let mut values = Device::download(own);
                link::sum_f32(&mut values);
                device.upload(values, [len])
            }
        };
        device.wait();
        let before = TRAFFIC.get();
        TRAFFIC.set(Traffic {
            sums: before.sums + 1,
            bytes_each: len * size_of::<f32>(),
            summing: before.summing + (arrived.elapsed() - waiting),
            waiting: before.waiting + waiting,
        });
        Ok(sum)
    }

    /// The ranks' bytes, end to end.
    pub fn concat(self, own: Vec<u8>) -> Vec<u8> {
        if self.size > 1 { link::concat(own, self) } else { own }
    }

    /// Fails on every rank unless all have the same `value`.
    pub fn check_alike(self, value: impl Hash) -> Result<(), TrainError> {
        let own = f64::from(BuildHasherDefault::<DefaultHasher>::default().hash_one(value) as u32);
        let [total] = self.sum([own]);
        let [differs] = self.any([total != own * self.size as f64]);
        if differs { Err(TrainError::RanksDiffer) } else { Ok(()) }
    }

    /// Fails on every rank unless all hold the same parameters, to the bit.
    pub fn check_same(self, net: &JointPolicyValueNet) -> Result<(), TrainError> {
        if self.size == 1 {
            return Ok(());
        }
        let bits = Device::download(net.parameters()).into_iter().map(f32::to_bits);
        self.check_alike(bits.collect::<Vec<_>>())?;
        tracing::info!("all {} ranks hold the same weights", self.size);
        Ok(())
    }

    /// Adds what summing gradients has cost since the last row, as means for one sum.
    pub fn report_traffic(self, row: &mut Row) {
        let Traffic { sums, bytes_each, summing, waiting } = TRAFFIC.take();
        if sums > 0 {
            row.extend(xqrl_run::row! {
                "ranks": self.size,
                "allreduce_bytes": bytes_each,
                "allreduce_s": (summing / sums).as_secs_f64(),
                "allreduce_wait_s": (waiting / sums).as_secs_f64(),
            });
        }
    }
}
