//! What every binding shares: errors, arrays, and working without the GIL.

use std::sync::OnceLock;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;
use std::{panic, process, thread};

use numpy::{Element, IntoPyArray, PyArrayDyn, PyArrayMethods};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use serde::Serialize;
use xqrl::{DeviceChoice, Stop};

pub const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// What the command line's main thread has.
const STACK_BYTES: usize = 8 << 20;

pub type Array<'py, T> = Bound<'py, PyArrayDyn<T>>;

pub trait OrRaise<T> {
    /// Bad input becomes a `ValueError`, and any other failure a `RuntimeError`.
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T, xqrl::Error> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| {
            let raise =
                if error.is_bad_input() { PyValueError::new_err } else { PyRuntimeError::new_err };
            raise(error.to_string())
        })
    }
}

pub fn device_named(name: &str) -> PyResult<DeviceChoice> {
    name.parse::<DeviceChoice>().map_err(|error| PyValueError::new_err(error.to_string()))
}

pub fn action_numbered(number: i64) -> PyResult<usize> {
    number.try_into().map_err(|_| PyValueError::new_err(format!("action {number} is not legal")))
}

/// Hands the numbers to NumPy, without a copy.
pub fn array<'py, T: Element>(
    py: Python<'py>,
    values: Vec<T>,
    shape: &[usize],
) -> PyResult<Array<'py, T>> {
    values.into_pyarray(py).reshape(shape)
}

/// Dictionaries, lists and numbers, as the command line's JSON would give them.
pub fn plain<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    let text = serde_json::to_string(value).expect("it is plain data");
    py.import("json")?.call_method1("loads", (text,))
}

/// Fails in a child of the process that started the thread pool. A fork copies no threads, so
/// work that is handed to them would wait for ever.
pub fn claim_threads() -> PyResult<()> {
    static OWNER: OnceLock<u32> = OnceLock::new();
    if *OWNER.get_or_init(process::id) == process::id() {
        return Ok(());
    }
    Err(PyRuntimeError::new_err(
        "xqrl's threads do not survive a fork; start this process with multiprocessing's `spawn`",
    ))
}

/// Does short work on the thread pool, without the GIL.
pub fn on_threads<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, xqrl::Error> + Send,
) -> PyResult<T> {
    claim_threads()?;
    py.detach(work).or_raise()
}

/// Does long work that Ctrl+C can stop.
pub fn interruptibly<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Stop) -> Result<T, xqrl::Error> + Send,
) -> PyResult<T> {
    interruptibly_with(py, |stop, _| work(stop), |()| Ok(()))
}

/// The same, while this thread handles what the work sends. Python sees signals only on its main
/// thread, so the work gets another. After an exception it is asked to stop, and waited for.
pub fn interruptibly_with<T: Send, M: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Stop, Sender<M>) -> Result<T, xqrl::Error> + Send,
    mut handle: impl FnMut(M) -> PyResult<()>,
) -> PyResult<T> {
    claim_threads()?;
    let stop = Stop::default();
    let (sender, mut messages) = channel();

    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        let stop = &stop;
        // The clone keeps the channel open for as long as the work lasts.
        let worker = builder.spawn_scoped(scope, move || work(stop, sender.clone()))?;
        let mut raised = Ok(());
        loop {
            let messages = &mut messages;
            match py.detach(move || messages.recv_timeout(SIGNAL_INTERVAL)) {
                Ok(message) => raised = raised.and_then(|()| handle(message)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            raised = raised.and(py.check_signals());
            if raised.is_err() {
                stop.request();
            }
        }
        let result = py.detach(|| worker.join()).unwrap_or_else(|it| panic::resume_unwind(it));
        // A run that could not save has more to say than the interruption does.
        let result = result.or_raise()?;
        raised.map(|()| result)
    })
}
