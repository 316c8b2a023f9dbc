//! In a build without MPI no rank ever joins others, so nothing is ever sent.

use super::Ranks;
use crate::TrainError;

pub fn join(launched: usize) -> Result<Ranks, TrainError> {
    Err(TrainError::NoMpi(launched))
}

pub fn leave(_failure: Option<u8>) {}

pub fn sum_f32(_: &mut [f32]) {}

pub fn sum_f64(_: &mut [f64]) {}

pub fn concat(own: Vec<u8>, _: Ranks) -> Vec<u8> {
    own
}
