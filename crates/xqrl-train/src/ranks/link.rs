//! The calls to MPI.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Equivalence, Root};

use super::Ranks;
use crate::TrainError;

thread_local! {
    /// Dropping it waits for the other ranks, which must not happen after a panic.
    static UNIVERSE: RefCell<Option<ManuallyDrop<Universe>>> = const { RefCell::new(None) };
}

pub fn join(launched: usize) -> Result<Ranks, TrainError> {
    if let Some((universe, _)) = mpi::initialize_with_threading(Threading::Funneled) {
        UNIVERSE.set(Some(ManuallyDrop::new(universe)));
    }
    let world = SimpleCommunicator::world();
    let rank = world.rank() as usize;
    let size = world.size() as usize;
    if size != launched {
        return Err(TrainError::Unconnected { launched, size });
    }
    let machine = world.split_shared(world.rank());
    let local_rank = machine.rank() as usize;
    Ok(Ranks { rank, size, local_rank, local_size: machine.size() as usize })
}

pub fn leave(failure: Option<u8>) {
    if let (Some(universe), Some(status)) = (UNIVERSE.take().map(ManuallyDrop::into_inner), failure)
    {
        universe.world().abort(status.into());
    }
}

fn sum<T: Equivalence + Clone>(values: &mut [T]) {
    let own = values.to_vec();
    SimpleCommunicator::world().all_reduce_into(&own[..], values, SystemOperation::sum());
}

pub fn sum_f32(values: &mut [f32]) {
    sum(values);
}

pub fn sum_f64(values: &mut [f64]) {
    sum(values);
}

pub fn concat(own: Vec<u8>, ranks: Ranks) -> Vec<u8> {
    let world = SimpleCommunicator::world();
    let mut lengths = vec![0; ranks.size];
    world.all_gather_into(&own.len(), &mut lengths[..]);
    let part = |(rank, length): (usize, usize)| {
        let mut bytes = if rank == ranks.rank { own.clone() } else { vec![0; length] };
        world.process_at_rank(rank as i32).broadcast_into(&mut bytes[..]);
        bytes
    };
    // Open MPI takes an empty buffer's address for `MPI_IN_PLACE`.
    lengths.into_iter().enumerate().filter(|&(_, length)| length > 0).flat_map(part).collect()
}
