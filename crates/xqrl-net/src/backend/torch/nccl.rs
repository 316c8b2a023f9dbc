//! Sums over several cards by NVIDIA's NCCL, which LibTorch's wheel carries.

#![expect(unsafe_code, reason = "calls NCCL's C functions")]

use std::collections::HashSet;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use burn::Tensor;
use burn::backend::LibTorch;
use libloading::Library;

use super::target::into_burn;
use crate::backend::nvidia::Card;

/// `ncclFloat32` and `ncclSum`
const FLOAT: c_int = 7;
const SUM: c_int = 0;

// SAFETY: LibTorch has loaded it already, which is also how it is found.
static NCCL: LazyLock<Option<Library>> =
    LazyLock::new(|| unsafe { Library::new("libnccl.so.2") }.ok());

/// Calls a function of NCCL with arguments of these types.
macro_rules! call {
    ($name:literal $(, $argument:expr => $type:ty)*; $result:ty) => {{
        let library = NCCL.as_ref().expect("it was loaded before any call");
        // SAFETY: each call has the types of `nccl.h`, and its pointers outlive their use.
        unsafe {
            let function = library.get::<unsafe extern "C" fn($($type),*) -> $result>($name.as_bytes());
            function.expect("NCCL 2 has the function")($($argument),*)
        }
    }};
}

#[derive(Clone, Copy)]
#[repr(C)]
struct UniqueId([u8; 128]);

pub(crate) struct Communicator(*mut c_void);

impl Communicator {
    /// `None` on every rank, unless each has NCCL and a card to itself. An error is NCCL's message.
    pub fn join(
        card: Option<&Card>,
        [rank, size]: [usize; 2],
        concat: impl Fn(Vec<u8>) -> Vec<u8>,
    ) -> Result<Option<Communicator>, String> {
        let own = card.filter(|_| NCCL.is_some()).and_then(Card::uuid);
        let all = concat(own.into_iter().flatten().collect());
        if all.as_chunks::<16>().0.iter().collect::<HashSet<_>>().len() < size {
            return Ok(None);
        }
        let mut id = UniqueId([0; 128]);
        if rank == 0 {
            checked(call!("ncclGetUniqueId", &mut id => *mut UniqueId; c_int))?;
        }
        let id = UniqueId(concat(id.0.into()).as_chunks().0[0]);
        card.and_then(Card::make_current).ok_or("the card cannot be chosen")?;
        let mut handle = null_mut();
        checked(call!(
            "ncclCommInitRank",
            &mut handle => *mut *mut c_void, size as c_int => c_int, id => UniqueId, rank as c_int => c_int;
            c_int
        ))?;
        Ok(Some(Communicator(handle)))
    }

    /// Queues the sum of the ranks' tensors, on the default stream, which LibTorch uses too.
    pub fn sum(&self, own: Tensor<1>) -> Result<Tensor<1>, String> {
        let own = own.try_into_primitive::<LibTorch>().expect("the net is on LibTorch");
        let own = own.tensor.contiguous();
        let sum = own.empty_like();
        checked(call!(
            "ncclAllReduce",
            own.data_ptr() => *const c_void, sum.data_ptr() => *mut c_void, own.numel() => usize,
            FLOAT => c_int, SUM => c_int, self.0 => *mut c_void, null_mut() => *mut c_void;
            c_int
        ))?;
        Ok(into_burn(sum))
    }
}

impl Drop for Communicator {
    /// Unlike `ncclCommDestroy`, this does not wait for a rank that has failed.
    fn drop(&mut self) {
        call!("ncclCommAbort", self.0 => *mut c_void; c_int);
    }
}

fn checked(status: c_int) -> Result<(), String> {
    if status == 0 {
        return Ok(());
    }
    let message = call!("ncclGetErrorString", status => c_int; *const c_char);
    // SAFETY: NCCL's messages are static C strings.
    Err(unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned())
}
