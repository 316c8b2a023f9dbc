//! The games behind `xqrl.vector`.

use numpy::{PyReadonlyArray1, PyReadwriteArrayDyn};
use pyo3::prelude::*;
use xqrl::{Buffers, Opponent, VecEnv};

use crate::bridge::{
    Array, OrRaise, action_numbered, array, claim_threads, interruptibly, on_threads,
};
use crate::game::{Game, Rules, chosen_rules};
use crate::players::AnyPlayer;

/// The rewards, which games were terminated and truncated, and why the terminated ones were.
type Step<'py> = (Array<'py, f32>, Array<'py, bool>, Array<'py, bool>, Vec<&'static str>);

/// The planes and the masks.
type Arrays<'py> = (PyReadwriteArrayDyn<'py, u8>, PyReadwriteArrayDyn<'py, u8>);

fn buffers<'a>((planes, masks): &'a mut Arrays<'_>, is_current: bool) -> PyResult<Buffers<'a>> {
    Ok(Buffers { planes: planes.as_slice_mut()?, masks: masks.as_slice_mut()?, is_current })
}

#[pyclass(module = "xqrl._native")]
pub struct ActionEnv {
    /// Absent only while this is dropped.
    env: Option<xqrl::ActionEnv>,
    has_opponent: bool,
    rules: Option<Rules>,
}

impl ActionEnv {
    fn env(&self) -> &xqrl::ActionEnv {
        self.env.as_ref().expect("it is not being dropped")
    }

    /// Does work in which an opponent may think for long.
    fn play<T: Send>(
        &mut self,
        py: Python<'_>,
        work: impl FnOnce(&mut xqrl::ActionEnv) -> Result<T, xqrl::Error> + Send,
    ) -> PyResult<T> {
        let env = self.env.as_mut().expect("it is not being dropped");
        if !self.has_opponent {
            return on_threads(py, || work(env));
        }
        interruptibly(py, |stop| {
            env.stop_on(stop);
            work(env)
        })
    }
}

/// A forked child has none of the opponent's threads to wait for.
impl Drop for ActionEnv {
    fn drop(&mut self) {
        if claim_threads().is_err() {
            std::mem::forget(self.env.take());
        }
    }
}

#[pymethods]
impl ActionEnv {
    /// `starts` is not empty, and its games have the same name and rules.
    #[new]
    fn new(
        py: Python<'_>,
        num_envs: usize,
        starts: Vec<Game>,
        max_plies: usize,
        shaping: (f32, f32, f32),
        opponent: Option<AnyPlayer>,
        side: Option<&str>,
    ) -> PyResult<ActionEnv> {
        let name = starts.first().map_or("xiangqi", |start| start.game.name());
        let rules = starts.first().and_then(|start| start.rules);
        let (king, capture, material) = shaping;
        let builder = VecEnv::builder(name, num_envs)
            .rules(chosen_rules(rules))
            .starts(starts.iter().map(|start| start.game.line()))
            .max_plies(max_plies)
            .king_shaping(king)
            .capture_shaping(capture)
            .material_shaping(material);
        let opponent = opponent.map(|AnyPlayer(player)| Opponent::new(player));
        let opponent = opponent.map(|it| side.into_iter().fold(it, Opponent::against));
        let has_opponent = opponent.is_some();
        let env = Some(on_threads(py, || builder.build_with_actions(opponent))?);
        Ok(ActionEnv { env, has_opponent, rules })
    }

    fn reset(&mut self, py: Python<'_>, seed: u64) -> PyResult<()> {
        self.play(py, |env| env.reset(seed))
    }

    fn restart(&mut self, py: Python<'_>, is_chosen: PyReadonlyArray1<'_, bool>) -> PyResult<()> {
        let is_chosen = is_chosen.as_array().to_vec();
        self.play(py, |env| env.restart(&is_chosen))
    }

    fn step<'py>(
        &mut self,
        py: Python<'py>,
        actions: PyReadonlyArray1<'_, i64>,
        mut out: Arrays<'_>,
        is_current: bool,
    ) -> PyResult<Step<'py>> {
        let read = |(index, &action)| match self.env().is_over().get(index) {
            Some(true) => Ok(0),
            _ => action_numbered(action),
        };
        let actions =
            actions.as_array().iter().enumerate().map(read).collect::<PyResult<Vec<_>>>()?;
        let out = buffers(&mut out, is_current)?;
        let all = self.play(py, |env| env.step(&actions, out))?;
        let shape = &[all.len()];
        Ok((
            array(py, all.iter().map(|it| it.reward).collect(), shape)?,
            array(py, all.iter().map(|it| it.reason.is_some()).collect(), shape)?,
            array(py, all.iter().map(|it| it.is_truncated).collect(), shape)?,
            all.iter().filter_map(|it| it.reason).collect(),
        ))
    }

    fn is_over<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, bool>> {
        array(py, self.env().is_over().to_vec(), &[self.env().num_envs()])
    }

    fn observe(
        &self,
        py: Python<'_>,
        is_chosen: PyReadonlyArray1<'_, bool>,
        mut out: Arrays<'_>,
    ) -> PyResult<()> {
        let (is_chosen, out) = (is_chosen.as_slice()?, buffers(&mut out, false)?);
        on_threads(py, || self.env().observe(is_chosen, out))
    }

    /// For each game, the legal action that is this share of the way through them.
    fn pick<'py>(
        &self,
        py: Python<'py>,
        shares: PyReadonlyArray1<'_, f64>,
    ) -> PyResult<Array<'py, i64>> {
        let shares = shares.as_slice()?;
        let slot = |index, moves| (shares.get(index).unwrap_or(&0.0) * moves as f64) as usize;
        let actions = self.env().pick_actions(slot).into_iter().map(|action| action as i64);
        array(py, actions.collect(), &[self.env().num_envs()])
    }

    fn game(&self, index: usize) -> PyResult<Game> {
        Ok(Game { game: self.env().game(index).or_raise()?, rules: self.rules })
    }
}
