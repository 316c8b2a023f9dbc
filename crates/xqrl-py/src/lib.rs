//! `xqrl._native`: the `xqrl` crate for Python. `python/xqrl/_native.pyi` documents it.

mod action_env;
mod bridge;
mod game;
mod log;
mod net;
mod players;
mod records;
mod training;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use numpy::PyArrayMethods;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::action_env::ActionEnv;
    use crate::bridge::OrRaise;
    #[pymodule_export]
    use crate::game::{Game, Rules};
    #[pymodule_export]
    use crate::net::{Net, Prediction, encode, encode_batch};
    #[pymodule_export]
    use crate::players::{MatchResult, Player, play_match, rate};
    #[pymodule_export]
    use crate::records::{Record, RecordIterator, read_records};
    #[pymodule_export]
    use crate::training::{Run, Update, train};

    #[pyfunction]
    fn set_threads(threads: usize) -> PyResult<()> {
        crate::bridge::claim_threads()?;
        xqrl::set_threads(threads).or_raise()
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::log::forward_to_python();
        // NumPy is loaded on first use, which panics if a Ctrl+C is pending then.
        drop(numpy::PyArray1::<u8>::zeros(module.py(), 0, false).try_readonly());
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
