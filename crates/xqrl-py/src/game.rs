//! `Game` and `Rules`. Their calls take microseconds, and keep the GIL.

use pyo3::prelude::*;
use xqrl::PositionLine;

use crate::bridge::{Array, OrRaise, action_numbered, array};

type RuleValues = (Option<u32>, Option<bool>, Option<u32>, Option<bool>);

#[pyclass(module = "xqrl", frozen, from_py_object)]
#[derive(Clone, Copy, Default)]
pub struct Rules(RuleValues);

#[pymethods]
impl Rules {
    #[new]
    #[pyo3(signature = (repetition_count=None, chase_rule=None, no_capture_limit=None, freestyle=None))]
    fn new(
        repetition_count: Option<u32>,
        chase_rule: Option<bool>,
        no_capture_limit: Option<u32>,
        freestyle: Option<bool>,
    ) -> Rules {
        Rules((repetition_count, chase_rule, no_capture_limit, freestyle))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("xqrl.Rules{}", self.0.into_pyobject(py)?))
    }

    fn __getnewargs__(&self) -> RuleValues {
        self.0
    }
}

/// The default rules, with those that were given in their place.
pub fn chosen_rules(given: Option<Rules>) -> xqrl::Rules {
    let Rules((count, chase, limit, freestyle)) = given.unwrap_or_default();
    let rules = xqrl::Rules::default();
    let rules = count.map_or(rules, |count| rules.repetition_count(count));
    let rules = chase.map_or(rules, |loses| rules.chase_rule(loses));
    let rules = limit.map_or(rules, |plies| rules.no_capture_limit(plies));
    freestyle.map_or(rules, |is_freestyle| rules.freestyle(is_freestyle))
}

#[pyclass(module = "xqrl", from_py_object)]
#[derive(Clone)]
pub struct Game {
    pub game: xqrl::Game,
    /// To make it again from a pickle.
    pub rules: Option<Rules>,
}

#[pymethods]
impl Game {
    #[new]
    #[pyo3(signature = (game="xiangqi", fen=None, moves=Vec::new(), rules=None))]
    pub fn new(
        game: &str,
        fen: Option<String>,
        moves: Vec<String>,
        rules: Option<Rules>,
    ) -> PyResult<Game> {
        let game = xqrl::Game::from_line(game, &PositionLine { fen, moves }, chosen_rules(rules));
        Ok(Game { game: game.or_raise()?, rules })
    }

    #[getter]
    fn name(&self) -> &'static str {
        self.game.name()
    }

    #[getter]
    fn sides(&self) -> (&'static str, &'static str) {
        self.game.sides().into()
    }

    #[getter]
    fn side_to_move(&self) -> &'static str {
        self.game.side_to_move()
    }

    #[getter]
    fn fen(&self) -> String {
        self.game.fen()
    }

    #[getter]
    fn moves(&self) -> Vec<String> {
        self.game.line().moves
    }

    #[getter]
    fn in_check(&self) -> bool {
        self.game.in_check()
    }

    #[getter]
    fn result(&self) -> &'static str {
        self.game.outcome().map_or("ongoing", |outcome| outcome.winner.unwrap_or("draw"))
    }

    #[getter]
    fn reason(&self) -> Option<&'static str> {
        self.game.outcome().map(|outcome| outcome.reason)
    }

    fn legal_moves(&self) -> Vec<String> {
        self.game.legal_moves()
    }

    fn legal_actions(&self) -> Vec<usize> {
        self.game.legal_actions()
    }

    fn move_to_action(&self, text: &str) -> PyResult<usize> {
        self.game.action_of(text).or_raise()
    }

    fn action_to_move(&self, action: i64) -> PyResult<String> {
        self.game.move_of(action_numbered(action)?).or_raise()
    }

    fn play(&mut self, text: &str) -> PyResult<()> {
        self.game.play(text).or_raise()
    }

    fn undo(&mut self) -> Option<String> {
        self.game.undo()
    }

    fn planes<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, i8>> {
        let planes = self.game.planes().into_iter().map(u8::cast_signed).collect();
        array(py, planes, &self.game.planes_shape())
    }

    fn action_mask<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, i8>> {
        let mut mask = vec![0; self.game.actions()];
        if self.game.outcome().is_none() {
            self.game.legal_actions().into_iter().for_each(|action| mask[action] = 1);
        }
        array(py, mask, &[self.game.actions()])
    }

    fn copy(&self) -> Game {
        self.clone()
    }

    fn __getnewargs__(&self) -> (&'static str, Option<String>, Vec<String>, Option<Rules>) {
        let PositionLine { fen, moves } = self.game.line();
        (self.game.name(), fen, moves, self.rules)
    }

    fn __str__(&self) -> String {
        self.game.diagram()
    }

    fn __repr__(&self) -> String {
        format!("<xqrl.Game {} {}>", self.game.name(), self.game.fen())
    }
}
