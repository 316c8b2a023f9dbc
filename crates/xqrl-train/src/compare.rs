//! Runs side by side on the ladder. Those that differ only in their seeds form a group.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use xqrl_arena::Rating;
use xqrl_games::{GameName, Seed, with_game};
use xqrl_net::{Checkpoint, Device, JointPolicyValueNet};
use xqrl_run::plot::{self, Panel, Point};
use xqrl_run::{Entry, RunFolder, Stop, figure, read_rows};

use crate::TrainError;
use crate::driver::{Provenance, RunState, place};
use crate::settings::RunSettings;

/// Student's t for a two-sided 95% interval from 2, 3, ... runs; for more, about the last.
const T_95: [f64; 10] = [12.71, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.2];
/// A group with a longer label goes by its first run in the plot.
const LABEL: usize = 80;
/// The points of a group's line.
const POINTS: usize = 100;

/// Runs with the same settings.
#[derive(Debug, Serialize)]
pub struct Group {
    /// Their folders.
    pub runs: Vec<String>,
    /// Its values of the settings that are not the same in all groups.
    pub differs: Map<String, Value>,
    /// The mean of their last ratings.
    pub elo: f64,
    /// The lower end of its 95% interval, which allows for the spread between the runs.
    pub elo_low: f64,
    /// The upper end.
    pub elo_high: f64,
    /// The mean of their times.
    pub elapsed_s: f64,
    /// Each run's ratings by the minute.
    #[serde(skip)]
    curves: Vec<Vec<Point>>,
}

/// Reads the runs, and returns their groups, the strongest first. A run whose newest net has no
/// rating is rated now, on `device`.
pub fn groups(runs: &[PathBuf], device: &Device) -> Result<Vec<Group>, TrainError> {
    let mut groups: Vec<(Map<String, Value>, Vec<String>, Vec<_>)> = Vec::new();
    for (number, run) in runs.iter().enumerate() {
        let refuse =
            |reason: &str| TrainError::Compare { run: run.clone(), reason: reason.to_owned() };
        let folder = RunFolder::new(run);
        if runs[..number].iter().any(|other| RunFolder::new(other).is_same_as(&folder)) {
            return Err(refuse("it is named twice"));
        }
        let state = RunState::peek(&folder.path(&Entry::Last));
        let state = state.ok_or_else(|| refuse("it is no run folder, with a last.safetensors"))?;
        let last = Checkpoint::load(&folder.path(&Entry::Last))?;
        let settings = what_was_asked(&last, &state);
        if groups.first().is_some_and(|(first, ..)| first["game"] != settings["game"]) {
            return Err(refuse("it plays another game, which has a ladder of its own"));
        }
        let curve = ratings(run, &last, state.elapsed_s, device)?;
        let name = run.display().to_string();
        match groups.iter_mut().find(|(known, ..)| *known == settings) {
            Some((_, runs, curves)) => {
                runs.push(name);
                curves.push(curve);
            }
            None => groups.push((settings, vec![name], vec![curve])),
        }
    }
    let summarise = |(settings, runs, curves): &(Map<_, _>, Vec<_>, Vec<_>)| {
        let mut differs = settings.clone();
        differs.retain(|key, value| {
            // Another algorithm's settings mean other things.
            let is_shared = key == "kind" || key == RunSettings::budget.key;
            let mut others = groups.iter().map(|(other, ..)| other);
            others.any(|other| {
                (is_shared || other["kind"] == settings["kind"]) && other.get(key) != Some(value)
            })
        });
        Group::of(runs.clone(), differs, curves.clone())
    };
    let mut groups: Vec<_> = groups.iter().map(summarise).collect();
    groups.sort_by(|a, b| b.elo.total_cmp(&a.elo));
    Ok(groups)
}

/// A run's settings, less its seed, its paths for output, and what a budget took from the clock.
fn what_was_asked(last: &Checkpoint, state: &RunState) -> Map<String, Value> {
    let made = Provenance::deserialize(&last.provenance).unwrap_or_default();
    let start = made.start.map(|start| start.weights_sha256.chars().take(12).collect::<String>());
    let data: String = [made.records, made.labels, made.openings].into_iter().flatten().collect();
    let mut settings = xqrl_run::row! {
        "kind": &*last.progress.kind,
        "game": &*last.weights.config().game,
        "checkpoint": start,
        "data": data,
    };
    let ignored = [RunSettings::seed.key, RunSettings::log_file.key, "cache_dir"];
    let asked = state.settings.iter().filter(|(key, _)| !ignored.contains(&key.as_str()));
    settings.extend(asked.map(|(key, value)| match state.planned.contains(key) {
        true => (key.clone(), "planned".into()),
        false => (key.clone(), json!(value)),
    }));
    // The settings themselves count only the newest invocation's time or rounds.
    settings.insert(RunSettings::budget.key.to_owned(), json!(state.budgets_s));
    let has_time_limit = settings.get(RunSettings::time_limit.key).is_some_and(|limit| limit != 0);
    if let Some(key) = crate::algorithm(&last.progress.kind).map(|spec| spec.rounds.key) {
        match state.budgets_s > 0.0 || has_time_limit {
            true => settings.shift_remove(key),
            false => settings.insert(key.to_owned(), (last.progress.round + 1).into()),
        };
    }
    settings
}

/// The ratings up to the checkpoint `last`, and that one's.
fn ratings(
    run: &Path,
    last: &Checkpoint,
    elapsed_s: f64,
    device: &Device,
) -> Result<Vec<Point>, TrainError> {
    let folder = RunFolder::new(run);
    let keys = ["elapsed_s", "ladder_elo", "ladder_elo_low", "ladder_elo_high"];
    let points = read_rows(&folder)?.filter_map(|row| {
        let [time, elo, low, high] = keys.map(|key| figure(&row, key));
        Some([time? / 60.0, elo?, low?, high?])
    });
    let end = elapsed_s / 60.0;
    let mut points: Vec<_> = points.filter(|point| point[0] <= end).collect();
    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
    if points.last().is_none_or(|newest| newest[0] < end) {
        tracing::info!("rating the last net of {}", run.display());
        let net = JointPolicyValueNet::new(&last.weights, device);
        let game: GameName =
            last.weights.config().game.parse().expect("a checkpoint's game was checked");
        let rating =
            with_game!(game, G => place::<G>(&net, None, None, Seed::new(0), &Stop::default()))?;
        let point = |Rating { elo, margin, .. }| [end, elo, elo - margin, elo + margin];
        points.extend(rating.map(point));
    }
    Ok(points)
}

impl Group {
    fn of(runs: Vec<String>, differs: Map<String, Value>, curves: Vec<Vec<Point>>) -> Group {
        let ends: Vec<_> = curves.iter().filter_map(|curve| curve.last().copied()).collect();
        let count = ends.len() as f64;
        let mean = |of: &dyn Fn(&Point) -> f64| ends.iter().map(of).sum::<f64>() / count;
        let elo = mean(&|end| end[1]);
        let of_games = (mean(&|end| (end[3] - end[1]).powi(2)) / count).sqrt();
        let of_runs = ends.len().checked_sub(2).map_or(0.0, |place| {
            T_95[place.min(T_95.len() - 1)]
                * (mean(&|end| (end[1] - elo).powi(2)) / (count - 1.0)).sqrt()
        });
        // The spread between the runs has the games' luck in it, but a few runs can agree by chance.
        let margin = of_games.max(of_runs);
        let elapsed_s = 60.0 * mean(&|end| end[0]);
        let [elo_low, elo_high] = [elo - margin, elo + margin];
        Group { runs, differs, elo, elo_low, elo_high, elapsed_s, curves }
    }

    /// Its differences, or else its runs.
    pub fn label(&self) -> String {
        let show =
            |(key, value): (_, &Value)| format!("{key}={}", value.to_string().trim_matches('"'));
        let differs = self.differs.iter().map(show);
        let words = if self.differs.is_empty() { self.runs.clone() } else { differs.collect() };
        words.join(" ")
    }

    /// The runs' mean, in a band that covers all their intervals. A run that has ended keeps its rating.
    fn line(&self) -> Vec<Point> {
        let mut times: Vec<_> = self.curves.iter().flatten().map(|point| point[0]).collect();
        times.sort_by(f64::total_cmp);
        let start =
            self.curves.iter().filter_map(|curve| Some(curve.first()?[0])).fold(0.0, f64::max);
        times.retain(|&time| time >= start);
        let sparse = times.iter().rev().step_by(times.len().div_ceil(POINTS).max(1)).rev();
        let at = |&time: &f64| {
            let points = self.curves.iter().map(|curve| interpolate(curve, time));
            points.fold([time, 0.0, f64::INFINITY, f64::NEG_INFINITY], |all, point| {
                let mean = all[1] + point[1] / self.curves.len() as f64;
                [time, mean, all[2].min(point[2]), all[3].max(point[3])]
            })
        };
        sparse.map(at).collect()
    }
}

/// `time` is not before the curve's start.
fn interpolate(curve: &[Point], time: f64) -> Point {
    let (before, after) = curve.split_at(curve.partition_point(|point| point[0] <= time));
    let left = before[before.len() - 1];
    after.first().map_or(left, |right| {
        let share = (time - left[0]) / (right[0] - left[0]);
        std::array::from_fn(|part| left[part] + share * (right[part] - left[part]))
    })
}

/// An SVG of each group's strength against time.
pub fn draw(groups: &[Group]) -> String {
    let fitting = |group: &Group| Some(group.label()).filter(|label| label.len() <= LABEL);
    let name = |group: &Group| fitting(group).unwrap_or_else(|| group.runs[0].clone());
    let lines = groups.iter().map(|group| (name(group), group.line())).collect();
    let panel = Panel { title: "Elo on the ladder", axis: "minutes of training", lines };
    plot::draw(&[panel], (800, 480))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_groups_interval_and_band_by_hand() {
        let curve =
            |elo: f64| vec![[1.0, 0.0, -30.0, 30.0], [elo / 50.0, elo, elo - 30.0, elo + 30.0]];
        let group = |elos: &[f64]| {
            Group::of(Vec::new(), Map::new(), elos.iter().copied().map(curve).collect())
        };
        let margin = |elos: &[f64]| (group(elos).elo_high - group(elos).elo).round();
        // Alone or in agreement, the games' 30 over the root of the count; else 4.3 x 50 over the root of 3.
        let margins = [margin(&[100.0]), margin(&[100.0; 4]), margin(&[100.0, 150.0, 200.0])];
        assert_eq!(margins, [30.0, 15.0, 124.0]);
        let line = group(&[100.0, 150.0]).line();
        assert_eq!(line[2..], [[2.0, 87.5, 45.0, 130.0], [3.0, 125.0, 70.0, 180.0]]);
    }
}
