//! The one thread that queues inference, whichever thread asks for it.
//!
//! cuDNN keeps its tuning by thread. And since this thread never waits for the card, one caller's
//! pass is queued while another's runs.

use std::sync::LazyLock;

use burn::Tensor;
use burn::backend::LibTorch;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tch::Kind;

use super::cuda::Event;

static THREAD: LazyLock<ThreadPool> = LazyLock::new(|| {
    let thread = ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "inference".to_owned());
    thread.build().expect("one more thread can start")
});

/// Queues the work of `compute` and the copy of its result, and returns the function that waits.
pub(crate) fn submit(compute: impl FnOnce() -> Tensor<2> + Send) -> Box<dyn FnOnce() -> Vec<f32>> {
    let (copy, copied) = THREAD.install(|| {
        let result = compute().try_into_primitive::<LibTorch>().expect("the net is on LibTorch");
        let result = result.tensor.flatten(0, 1);
        let copy = result.to_device_(tch::Device::Cpu, Kind::Float, true, false);
        (copy, Event::record(result.device()))
    });
    Box::new(move || {
        copied.into_iter().for_each(Event::wait);
        Vec::try_from(copy).expect("a float tensor can be read")
    })
}
