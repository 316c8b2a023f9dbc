//! `train`, and what it tells its caller.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict};
use serde_json::{Map, Value};
use xqrl::{DeviceChoice, Training};

use crate::bridge::{OrRaise, interruptibly_with, plain};
use crate::net::Net;

#[pyclass(module = "xqrl", frozen, get_all)]
pub struct Update {
    number: u64,
    metrics: Py<PyAny>,
    net: Net,
}

#[pyclass(module = "xqrl", frozen, get_all)]
pub struct Run {
    last_checkpoint: PathBuf,
    was_interrupted: bool,
}

/// An update on its way to the callback. The run waits for the answer.
struct Report {
    number: u64,
    metrics: Map<String, Value>,
    net: Result<xqrl::Net, xqrl::Error>,
    answer: Sender<ControlFlow<()>>,
}

#[pyfunction]
#[pyo3(signature = (algorithm="ppo", *, callback=None, **settings))]
pub fn train(
    py: Python<'_>,
    algorithm: &str,
    callback: Option<&Bound<'_, PyAny>>,
    settings: Option<&Bound<'_, PyDict>>,
) -> PyResult<Run> {
    if callback.is_some_and(|callback| !callback.is_callable()) {
        return Err(PyTypeError::new_err("the callback cannot be called"));
    }
    let training = Training::new(algorithm).or_raise()?;
    let training = settings.into_iter().flatten().try_fold(training, set)?;
    let has_callback = callback.is_some();
    let work = |stop: &_, reports: Sender<Report>| {
        training.stop_on(stop).run_with(|update| {
            if !has_callback {
                return ControlFlow::Continue(());
            }
            let (answer, answers) = channel();
            let net = update.net(DeviceChoice::Cpu);
            let metrics = update.metrics().clone();
            drop(reports.send(Report { number: update.number(), metrics, net, answer }));
            // There is no answer after an exception.
            answers.recv().unwrap_or(ControlFlow::Break(()))
        })
    };
    let call_back = |Report { number, metrics, net, answer }| {
        let metrics = plain(py, &metrics)?.unbind();
        let update = Update { number, metrics, net: Net(net.or_raise()?) };
        let returned = callback.expect("it was asked for").call1((update,))?;
        let goes_on = returned.is_none() || returned.is_truthy()?;
        _ = answer.send(if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) });
        Ok(())
    };
    let run = interruptibly_with(py, work, call_back)?;
    Ok(Run {
        last_checkpoint: run.last_checkpoint().to_owned(),
        was_interrupted: run.was_interrupted(),
    })
}

/// Applies one keyword argument, as the flag of that name would be.
fn set(
    training: Training,
    (key, value): (Bound<'_, PyAny>, Bound<'_, PyAny>),
) -> PyResult<Training> {
    Ok(match &*key.extract::<String>()? {
        _ if value.is_none() => training,
        "preset" => training.preset(&value.extract::<String>()?),
        "config" => training.config(value.extract::<PathBuf>()?),
        "save_dir" => training.save_dir(value.extract::<PathBuf>()?),
        "checkpoint" => training.checkpoint(value.extract::<PathBuf>()?),
        "resume" if value.extract()? => training.resume(),
        "resume" => training,
        key if value.is_instance_of::<PyBool>() => training.set(key, value.is_truthy()?),
        key => training.set(key, value.str()?),
    })
}
