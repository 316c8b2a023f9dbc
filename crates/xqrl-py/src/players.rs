//! Players, matches and ratings.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use xqrl::Match;

use crate::bridge::{OrRaise, device_named, interruptibly, plain};
use crate::game::{Game, chosen_rules};
use crate::net::Net;
use crate::records::Record;

#[pyclass(module = "xqrl", from_py_object)]
#[derive(Clone)]
pub struct Player(xqrl::Player);

/// What may be given where a player is wanted: its text, a net, or a player.
pub struct AnyPlayer(pub xqrl::Player);

impl FromPyObject<'_, '_> for AnyPlayer {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<AnyPlayer> {
        let text = given.extract::<String>().map(|text| text.parse().or_raise());
        let net = |_| given.extract().map(|Net(net)| Ok(net.into()));
        let player = |_| given.extract().map(|Player(player)| Ok(player));
        let wrong = |_| PyTypeError::new_err("a player is a str, a Net or a Player");
        text.or_else(net).or_else(player).map_err(wrong)?.map(AnyPlayer)
    }
}

#[pymethods]
impl Player {
    #[new]
    #[pyo3(signature = (text, net=None, *, seed=0, knowledge="none", device="auto"))]
    fn new(
        text: &str,
        net: Option<Net>,
        seed: u64,
        knowledge: &str,
        device: &str,
    ) -> PyResult<Player> {
        let player = net.map_or_else(|| text.parse(), |Net(net)| xqrl::Player::with_net(text, net));
        let player = player.and_then(|player| player.knowledge(knowledge)).or_raise()?;
        Ok(Player(player.seed(seed).device(device_named(device)?)))
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    fn choose(&mut self, py: Python<'_>, game: Game) -> PyResult<String> {
        interruptibly(py, |stop| self.0.choose_until(&game.game, stop))
    }

    fn __repr__(&self) -> String {
        format!("<xqrl.Player {}>", self.0.name())
    }
}

#[pyclass(module = "xqrl", frozen, get_all)]
pub struct MatchResult {
    wins: u32,
    draws: u32,
    losses: u32,
    wins_by_forfeit: u32,
    losses_by_forfeit: u32,
    score: f64,
    elo: f64,
    elo_low: f64,
    elo_high: f64,
    endings: BTreeMap<&'static str, u32>,
    passed_sprt: Option<bool>,
    records: Vec<Record>,
}

#[pymethods]
impl MatchResult {
    fn __repr__(&self) -> String {
        let MatchResult { wins, draws, losses, elo, elo_low, elo_high, .. } = self;
        format!(
            "<xqrl.MatchResult +{wins} ={draws} -{losses}, {elo:+.0} Elo ({elo_low:+.0} to {elo_high:+.0})>"
        )
    }
}

#[pyfunction]
#[pyo3(name = "match", signature = (player, opponent, game=None, **conditions))]
pub fn play_match(
    py: Python<'_>,
    player: AnyPlayer,
    opponent: AnyPlayer,
    game: Option<&str>,
    conditions: Option<&Bound<'_, PyDict>>,
) -> PyResult<MatchResult> {
    let conditions = read_conditions(game_of(game, [&player, &opponent]), conditions)?;
    let result = interruptibly(py, |stop| conditions.stop_on(stop).play(&player.0, &opponent.0))?;
    Ok(MatchResult {
        wins: result.wins,
        draws: result.draws,
        losses: result.losses,
        wins_by_forfeit: result.wins_by_forfeit,
        losses_by_forfeit: result.losses_by_forfeit,
        score: result.score,
        elo: result.elo,
        elo_low: result.elo_low,
        elo_high: result.elo_high,
        endings: result.endings,
        passed_sprt: result.passed_sprt,
        records: result.games.into_iter().map(Record).collect(),
    })
}

#[pyfunction]
#[pyo3(signature = (players, game=None, *, ladder=true, **conditions))]
pub fn rate<'py>(
    py: Python<'py>,
    players: Vec<AnyPlayer>,
    game: Option<&str>,
    ladder: bool,
    conditions: Option<&Bound<'_, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let conditions = read_conditions(game_of(game, &players), conditions)?;
    let players: Vec<_> = players.into_iter().map(|AnyPlayer(player)| player).collect();
    let rate = if ladder { Match::ladder } else { Match::round_robin };
    plain(py, &interruptibly(py, |stop| rate(&conditions.stop_on(stop), &players))?)
}

/// The game that was named, or else that of a net that was given, or else xiangqi.
fn game_of<'a>(
    named: Option<&'a str>,
    players: impl IntoIterator<Item = &'a AnyPlayer>,
) -> &'a str {
    let of_net = || players.into_iter().find_map(|player| Some(player.0.net()?.game()));
    named.or_else(of_net).unwrap_or("xiangqi")
}

fn read_conditions(game: &str, given: Option<&Bound<'_, PyDict>>) -> PyResult<Match> {
    given.into_iter().flatten().try_fold(Match::new(game), |all, (key, value)| {
        Ok(match &*key.extract::<String>()? {
            "games" => all.games(value.extract()?),
            "seed" => all.seed(value.extract()?),
            "rules" => all.rules(chosen_rules(value.extract()?)),
            "openings" => all.openings(value.extract::<PathBuf>()?),
            "held_out" => value.extract().map(|(ratio, seed)| all.held_out(ratio, seed))?,
            "record_plies" => all.record_plies(value.extract()?),
            "opening_plies" => all.opening_plies(value.extract()?),
            "max_plies" => all.max_plies(value.extract()?),
            "concurrency" => all.concurrency(value.extract()?),
            "sprt" => value.extract().map(|(low, high)| all.sprt(low, high))?,
            key => return Err(PyTypeError::new_err(format!("a match has no condition `{key}`"))),
        })
    })
}
