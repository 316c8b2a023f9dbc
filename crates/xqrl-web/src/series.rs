//! A run's metrics, thinned to what a chart can show. Each row is read once, for all visitors.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use axum::body::Bytes;
use serde::Deserialize;
use serde_json::json;

use crate::error::ApiResult;
use crate::row::Row;
use crate::runs::Run;

const MOST_BUCKETS: usize = 256;
/// Of one bucket; several times what a run has.
const MOST_KEYS: usize = 200;
/// The runs whose summaries are kept.
const KEPT: usize = 16;

/// What a chart is drawn against.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Axis {
    Round,
    Samples,
    Seconds,
}

/// A row's place on each [`Axis`].
type Place = [Option<f64>; 3];

/// One key's figures in a bucket: those of the last row that has it, and those of all.
#[derive(Clone, Copy)]
struct Point {
    place: Place,
    value: f64,
    low: f64,
    high: f64,
    sum: f64,
}

/// Consecutive rows.
#[derive(Default)]
struct Bucket {
    /// Where the first is in the file.
    offset: u64,
    last: Place,
    points: Vec<(String, Point)>,
    /// Where the next key is looked for first, since rows have theirs in the same order.
    next: usize,
}

/// A file up to a cursor.
#[derive(Default)]
struct Summary {
    cursor: String,
    rows: usize,
    /// A bucket has two to this power of rows.
    halvings: u32,
    buckets: Vec<Bucket>,
    /// The answer, once it has been asked for.
    series: Option<Bytes>,
}

/// By run, the last that was asked for first.
#[derive(Default)]
pub(crate) struct Summaries(Mutex<VecDeque<(String, Arc<Mutex<Summary>>)>>);

impl Summaries {
    /// Every key's points, unless the visitor has this `revision` of them.
    pub fn series(&self, run: &Run, revision: Option<&str>) -> ApiResult<Bytes> {
        self.with_current(run, |summary| {
            if revision == Some(&summary.cursor) {
                return Ok(json!({"revision": revision}).to_string().into());
            }
            let series = summary.series.take().unwrap_or_else(|| summary.to_json());
            Ok(summary.series.insert(series).clone())
        })
    }

    /// For each key, the last row that has it at or before `x`.
    pub fn reading(&self, run: &Run, axis: Axis, x: f64) -> ApiResult {
        let is_past = |place: &Place| place[axis as usize].is_some_and(|at| at > x);
        let (mut known, offset) = self.with_current(run, |summary| {
            let before = summary.buckets.iter().take_while(|bucket| !is_past(&bucket.last)).count();
            let mut known = Bucket::default();
            summary.buckets[..before].iter().for_each(|bucket| known.absorb(bucket));
            Ok((known, summary.buckets.get(before).map(|bucket| bucket.offset)))
        })?;
        if let Some(offset) = offset {
            visit_rows(run, offset, |_, place, row| {
                (!is_past(&place)).then(|| known.add(place, row))
            })?;
        }
        let figure = |(key, Point { place: [a, b, c], value, .. })| (key, (a, b, c, value));
        Ok(json!({"figures": known.points.into_iter().map(figure).collect::<BTreeMap<_, _>>()}))
    }

    fn with_current<T>(
        &self,
        run: &Run,
        read: impl FnOnce(&mut Summary) -> ApiResult<T>,
    ) -> ApiResult<T> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = all.iter().position(|(id, _)| *id == run.id).and_then(|at| all.remove(at));
        let summary = known.map(|(_, summary)| summary).unwrap_or_default();
        all.push_front((run.id.clone(), Arc::clone(&summary)));
        all.truncate(KEPT);
        drop(all);
        let mut summary = summary.lock().unwrap_or_else(PoisonError::into_inner);
        // Taken, so that an error leaves none of the new rows counted.
        *summary = std::mem::take(&mut *summary).caught_up(run)?;
        read(&mut summary)
    }
}

/// Hands `visit` each whole row from `offset` on, with its own offset, until that gives `None`.
/// Returns how far it got.
fn visit_rows(
    run: &Run,
    mut offset: u64,
    mut visit: impl FnMut(u64, Place, Row<'_>) -> Option<()>,
) -> ApiResult<u64> {
    loop {
        let (page, more) = run.whole_rows(offset)?;
        for line in page.split_inclusive(|&byte| byte == b'\n') {
            if let Some(row) = Row::read(line) {
                let figure = |key| row.figures().find(|it| it.0 == key).map(|(_, figure)| figure);
                let samples = figure("plies").or_else(|| figure("samples"));
                let place = [figure(&run.counter), samples, figure("elapsed_s")];
                if visit(offset, place, row).is_none() {
                    return Ok(offset);
                }
            }
            offset += line.len() as u64;
        }
        if !more {
            return Ok(offset);
        }
    }
}

impl Summary {
    fn caught_up(self, run: &Run) -> ApiResult<Summary> {
        let known = run.offset_of(&self.cursor);
        let mut summary = if known.is_some() { self } else { Summary::default() };
        let end = visit_rows(run, known.unwrap_or(0), |offset, place, row| {
            summary.add(offset, place, row);
            Some(())
        })?;
        if known != Some(end) {
            (summary.cursor, summary.series) = (run.cursor_at(end)?, None);
        }
        Ok(summary)
    }

    fn add(&mut self, offset: u64, place: Place, row: Row<'_>) {
        if self.rows == MOST_BUCKETS << self.halvings {
            let mut buckets = std::mem::take(&mut self.buckets).into_iter();
            while let Some((mut first, second)) = buckets.next().zip(buckets.next()) {
                first.absorb(&second);
                self.buckets.push(first);
            }
            self.halvings += 1;
        }
        let index = self.rows >> self.halvings;
        self.buckets.resize_with(index + 1, || Bucket { offset, ..Bucket::default() });
        self.buckets[index].add(place, row);
        self.rows += 1;
    }

    fn to_json(&self) -> Bytes {
        let mut series = BTreeMap::<_, Vec<_>>::new();
        for (key, point) in self.buckets.iter().flat_map(|bucket| &bucket.points) {
            let Point { place: [round, samples, seconds], value, low, high, sum } = *point;
            // Only to be drawn, so fewer digits will do.
            let [low, high, sum] = [low, high, sum].map(|figure| figure as f32);
            series.entry(key).or_default().push((round, samples, seconds, value, low, high, sum));
        }
        let series = serde_json::to_string(&series).expect("it is plain data");
        let (revision, rows, stride) = (&self.cursor, self.rows, 1 << self.halvings);
        format!(r#"{{"revision":"{revision}","rows":{rows},"stride":{stride},"series":{series}}}"#)
            .into()
    }
}

impl Bucket {
    fn add(&mut self, place: Place, row: Row<'_>) {
        self.last = place;
        for (key, value) in row.figures() {
            self.extend(key, Point { place, value, low: value, high: value, sum: value });
        }
    }

    /// Takes in the rows that follow its own.
    fn absorb(&mut self, later: &Bucket) {
        self.last = later.last;
        later.points.iter().for_each(|(key, point)| self.extend(key, *point));
    }

    fn extend(&mut self, key: &str, later: Point) {
        let mut places = (self.next..self.points.len()).chain(0..self.next);
        if let Some(at) = places.find(|&at| self.points[at].0 == key) {
            self.next = at + 1;
            let point = &mut self.points[at].1;
            let (low, high) = (point.low.min(later.low), point.high.max(later.high));
            *point = Point { low, high, sum: point.sum + later.sum, ..later };
        } else if self.points.len() < MOST_KEYS {
            self.points.push((key.to_owned(), later));
        }
    }
}
