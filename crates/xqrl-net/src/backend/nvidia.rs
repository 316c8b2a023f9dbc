//! What NVIDIA's driver says about the cards, whether or not this build can use them.
//!
//! It is asked through CUDA's own interface, because `nvidia-smi` numbers the cards differently.

#![expect(unsafe_code, reason = "calls the driver's C functions")]

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::sync::LazyLock;

use libloading::Library;

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// `CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR`
const CAPABILITY: c_int = 75;

// SAFETY: loading the driver runs only its own set-up.
static DRIVER: LazyLock<Option<Library>> = LazyLock::new(|| unsafe { Library::new(LIBRARY) }.ok());

/// Calls a function of the driver with arguments of these types; `None` if that fails.
macro_rules! call {
    ($name:literal $(, $argument:expr => $type:ty)*) => {{
        type Function = unsafe extern "system" fn($($type),*) -> c_int;
        // SAFETY: each call has the types of `cuda.h`, and points only to its caller's variables.
        let status = unsafe { DRIVER.as_ref()?.get::<Function>($name.as_bytes()).ok()?($($argument),*) };
        (status == 0).then_some(())
    }};
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Card {
    pub name: String,
    /// Cards before compute capability 8 only emulate bf16.
    pub has_bf16: bool,
    handle: c_int,
}

/// The card that CUDA calls `index`.
pub(crate) fn card(index: usize) -> Option<Card> {
    let (mut handle, mut capability, mut name) = (0, 0, [0_u8; 256]);
    call!("cuInit", 0 => c_uint)?;
    call!("cuDeviceGet", &mut handle => *mut c_int, index.try_into().ok()? => c_int)?;
    call!("cuDeviceGetName", name.as_mut_ptr() => *mut u8, 255 => c_int, handle => c_int)?;
    call!("cuDeviceGetAttribute", &mut capability => *mut c_int, CAPABILITY => c_int, handle => c_int)?;
    let name = CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().into_owned();
    Some(Card { name, has_bf16: capability >= 8, handle })
}

/// The newest CUDA that the driver runs, as 1000 times the major version plus 10 times the minor.
#[cfg(feature = "tch")]
pub(crate) fn cuda_version() -> Option<i64> {
    let mut version = 0;
    call!("cuDriverGetVersion", &mut version => *mut c_int).map(|()| version.into())
}

impl Card {
    /// What no process has taken. Asking opens the card, so it is for one that is in use.
    pub fn free_bytes(&self) -> Option<u64> {
        let (mut free, mut total) = (0, 0);
        self.make_current()?;
        call!("cuMemGetInfo_v2", &mut free => *mut usize, &mut total => *mut usize)?;
        Some(free as u64)
    }

    /// Makes it the card of this thread's calls to CUDA.
    pub fn make_current(&self) -> Option<()> {
        let mut context = std::ptr::null_mut();
        call!("cuDevicePrimaryCtxRetain", &mut context => *mut *mut c_void, self.handle => c_int)?;
        call!("cuCtxSetCurrent", context => *mut c_void)
    }

    /// Unlike its index, this is the same in every process. A card's partitions have their own.
    #[cfg(feature = "tch")]
    pub fn uuid(&self) -> Option<[u8; 16]> {
        let mut uuid = [0; 16];
        call!("cuDeviceGetUuid_v2", &mut uuid => *mut [u8; 16], self.handle => c_int).map(|()| uuid)
    }
}
