//! Reading and writing game records.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::bridge::{OrRaise, SIGNAL_INTERVAL, claim_threads};
use crate::game::Game;

/// The games that may be read ahead of the caller.
const BACKLOG: usize = 1024;

#[pyclass(module = "xqrl", frozen)]
#[derive(Clone)]
pub struct Record(pub xqrl::Record);

#[pymethods]
impl Record {
    #[staticmethod]
    fn of(game: &Game) -> Record {
        Record(xqrl::Record::of(&game.game))
    }

    #[staticmethod]
    #[pyo3(signature = (text, game="xiangqi"))]
    fn parse(py: Python<'_>, text: &str, game: &str) -> PyResult<Vec<Record>> {
        let records = py.detach(|| xqrl::Record::parse(game, text)).or_raise()?;
        Ok(records.into_iter().map(Record).collect())
    }

    #[staticmethod]
    fn _from_line(line: &str, game: &str) -> PyResult<Option<Record>> {
        Ok(xqrl::Record::parse(game, line).or_raise()?.pop().map(Record))
    }

    fn __reduce__<'py>(
        this: &Bound<'py, Record>,
    ) -> PyResult<(Bound<'py, PyAny>, (String, &'static str))> {
        let record = this.get();
        Ok((this.get_type().getattr("_from_line")?, (record.to_text("jsonl")?, record.game())))
    }

    #[getter]
    fn game(&self) -> &'static str {
        self.0.game()
    }

    #[getter]
    fn fen(&self) -> &str {
        self.0.fen()
    }

    #[getter]
    fn moves(&self) -> Vec<String> {
        self.0.moves()
    }

    #[getter]
    fn result(&self) -> &'static str {
        self.0.result()
    }

    #[getter]
    fn tags<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.0.tags().into_py_dict(py)
    }

    #[getter]
    fn file(&self) -> Option<&Path> {
        self.0.file()
    }

    fn to_text(&self, format: &str) -> PyResult<String> {
        self.0.to_text(format).or_raise()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).or_raise()
    }

    fn __repr__(&self) -> String {
        format!("<xqrl.Record {} of {} plies, {}>", self.game(), self.moves().len(), self.result())
    }
}

/// The games that a thread is reading. That ends when this is dropped.
#[pyclass(module = "xqrl._native")]
pub struct RecordIterator {
    first: Option<Record>,
    /// Never locked: the mutex only lets Python's threads share it.
    rest: Mutex<Receiver<Result<xqrl::Record, xqrl::Error>>>,
}

#[pymethods]
impl RecordIterator {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Record>> {
        claim_threads()?;
        while self.first.is_none() {
            let rest = self.rest.get_mut().expect("it is never locked");
            match py.detach(move || rest.recv_timeout(SIGNAL_INTERVAL)) {
                Ok(record) => return Ok(Some(Record(record.or_raise()?))),
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(self.first.take())
    }
}

#[pyfunction]
#[pyo3(signature = (path, game="xiangqi", *, strict=false, board_ranks="auto"))]
pub fn read_records(
    py: Python<'_>,
    path: PathBuf,
    game: &str,
    strict: bool,
    board_ranks: &str,
) -> PyResult<RecordIterator> {
    claim_threads()?;
    let records = xqrl::Records::new(game, [path]).or_raise()?.strict(strict);
    let records = records.board_ranks(board_ranks).or_raise()?;
    let (sender, rest) = sync_channel(BACKLOG);
    thread::spawn(move || {
        // The error is `None` if the caller has left.
        if let Err(Some(error)) = records.for_each(|record| sender.send(Ok(record)).or(Err(None))) {
            drop(sender.send(Err(error)));
        }
    });
    let mut games = RecordIterator { first: None, rest: Mutex::new(rest) };
    // So that a wrong path fails here, and not at the first game.
    games.first = games.__next__(py)?;
    Ok(games)
}
