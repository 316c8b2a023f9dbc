//! `Net`, and the inputs of its exports.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use xqrl::{Checkpoint, DeviceChoice, Input, InputValues, Precision};

use crate::bridge::{OrRaise, array, claim_threads, device_named, on_threads, plain};
use crate::game::Game;

#[pyclass(module = "xqrl", frozen, from_py_object)]
#[derive(Clone)]
pub struct Net(pub xqrl::Net);

#[pyclass(module = "xqrl", frozen, get_all)]
pub struct Prediction {
    moves: Vec<String>,
    policy: Py<PyArray1<f32>>,
    value: f32,
}

#[pymethods]
impl Net {
    #[staticmethod]
    #[pyo3(signature = (path=None, *, game=None, device="auto"))]
    fn load(
        py: Python<'_>,
        path: Option<PathBuf>,
        game: Option<&str>,
        device: &str,
    ) -> PyResult<Net> {
        let device = device_named(device)?;
        let net = on_threads(py, || match path {
            Some(path) => xqrl::Net::load(path, device),
            None => xqrl::Net::bundled(game.unwrap_or("xiangqi"), device),
        })?;
        match game.filter(|&game| game != net.game()) {
            Some(game) => {
                Err(PyValueError::new_err(format!("the net plays {}, not {game}", net.game())))
            }
            None => Ok(Net(net)),
        }
    }

    #[staticmethod]
    fn _from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Net> {
        let load =
            || xqrl::Net::new(Checkpoint::from_bytes(bytes)?, DeviceChoice::Auto, Precision::F32);
        on_threads(py, load).map(Net)
    }

    fn __reduce__<'py>(this: &Bound<'py, Net>) -> PyResult<(Bound<'py, PyAny>, (Vec<u8>,))> {
        Ok((this.get_type().getattr("_from_bytes")?, (this.get().0.checkpoint().to_bytes(),)))
    }

    #[getter]
    fn game(&self) -> &str {
        self.0.game()
    }

    #[pyo3(signature = (fen=None, moves=Vec::new()))]
    fn predict(
        &self,
        py: Python<'_>,
        fen: Option<String>,
        moves: Vec<String>,
    ) -> PyResult<Prediction> {
        Ok(self.predict_batch(py, vec![Game::new(self.game(), fen, moves, None)?])?.remove(0))
    }

    fn predict_batch(&self, py: Python<'_>, games: Vec<Game>) -> PyResult<Vec<Prediction>> {
        let predictions = on_threads(py, || self.0.predict_batch(games.iter().map(|it| &it.game)))?;
        let convert = |xqrl::Prediction { moves, policy, value, .. }| Prediction {
            moves,
            policy: policy.into_pyarray(py).unbind(),
            value,
        };
        Ok(predictions.into_iter().map(convert).collect())
    }

    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &py.detach(|| self.0.describe()))
    }

    fn config<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &self.0.checkpoint().config())
    }

    fn tensors<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let tensors = PyDict::new(py);
        for (name, shape, values) in self.0.checkpoint().tensors() {
            tensors.set_item(name, array(py, values.to_vec(), &shape)?)?;
        }
        Ok(tensors)
    }

    fn export(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.export(path)).or_raise()
    }

    fn __repr__(&self) -> String {
        format!("<xqrl.Net {:?} on {}>", self.0.checkpoint(), self.0.device())
    }
}

#[pymethods]
impl Prediction {
    fn __repr__(&self) -> String {
        format!("<xqrl.Prediction of {} moves, value {:.3}>", self.moves.len(), self.value)
    }
}

#[pyfunction]
#[pyo3(signature = (net, fen=None, moves=Vec::new()))]
pub fn encode<'py>(
    py: Python<'py>,
    net: &Net,
    fen: Option<String>,
    moves: Vec<String>,
) -> PyResult<Bound<'py, PyDict>> {
    let game = Game::new(net.game(), fen, moves, None)?;
    // One position starts the pool but is never handed to it, so a forked data loader can do this.
    drop(claim_threads());
    by_name(py, py.detach(|| net.0.inputs([&game.game])).or_raise()?)
}

#[pyfunction]
pub fn encode_batch<'py>(
    py: Python<'py>,
    net: &Net,
    games: Vec<Game>,
) -> PyResult<Bound<'py, PyDict>> {
    by_name(py, on_threads(py, || net.0.inputs(games.iter().map(|it| &it.game)))?)
}

fn by_name(py: Python<'_>, inputs: Vec<Input>) -> PyResult<Bound<'_, PyDict>> {
    let arrays = PyDict::new(py);
    for Input { name, shape, values, .. } in inputs {
        match values {
            InputValues::Float(values) => arrays.set_item(name, array(py, values, &shape)?)?,
            InputValues::Int64(values) => arrays.set_item(name, array(py, values, &shape)?)?,
            InputValues::Bool(values) => arrays.set_item(name, array(py, values, &shape)?)?,
        }
    }
    Ok(arrays)
}
