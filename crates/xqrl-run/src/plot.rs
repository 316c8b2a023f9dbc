//! Pictures of metrics, in SVG.

use std::collections::BTreeMap;
use std::io;

use plotters::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Chart, Row, figure};

const COLUMNS: usize = 4;
const PANEL_SIZE: (u32, u32) = (340, 240);
/// More points than this are averaged in pairs, so a long run's plot stays small.
const MAX_POINTS: usize = 256;
const COLOURS: [RGBColor; 6] = [
    RGBColor(31, 119, 180),
    RGBColor(214, 39, 40),
    RGBColor(44, 160, 44),
    RGBColor(255, 127, 14),
    RGBColor(148, 103, 189),
    RGBColor(140, 86, 75),
];

/// A place on a line: x, y, and the lower and the upper edge of the band round it.
pub type Point = [f64; 4];

/// A titled set of lines. Those that have a name are in its legend.
pub struct Panel<'a> {
    /// What y is.
    pub title: &'a str,
    /// What x is.
    pub axis: &'a str,
    /// Each line's name and points.
    pub lines: Vec<(String, Vec<Point>)>,
}

/// A run's figures so far, by key.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Plot(BTreeMap<String, Series>);

/// Means over up to `2^halvings` rows each, and how many rows each has.
#[derive(Default, Serialize, Deserialize)]
struct Series {
    means: Vec<(Point, u32)>,
    halvings: u32,
}

impl Series {
    fn add(&mut self, point: Point) {
        let merge = |(a, m): (Point, u32), (b, n): (Point, u32)| {
            let share = f64::from(n) / f64::from(m + n);
            (std::array::from_fn(|i| a[i] + share * (b[i] - a[i])), m + n)
        };
        match self.means.last_mut() {
            Some(last) if last.1 < 1 << self.halvings => *last = merge(*last, (point, 1)),
            _ => self.means.push((point, 1)),
        }
        if self.means.len() > MAX_POINTS {
            let pairs = self.means.chunks(2);
            self.means = pairs.filter_map(|pair| pair.iter().copied().reduce(merge)).collect();
            self.halvings += 1;
        }
    }
}

impl Plot {
    /// A figure's band is that from its key with `_low` to its key with `_high`.
    pub fn add(&mut self, chart: &Chart, row: &Row) {
        for &key in chart.panels {
            if let Some((x, y)) = figure(row, chart.samples).zip(figure(row, key)) {
                let edge = |end| figure(row, &format!("{key}_{end}")).unwrap_or(y);
                self.0.entry(key.to_owned()).or_default().add([x, y, edge("low"), edge("high")]);
            }
        }
    }

    /// A panel for each figure that has a value.
    pub fn to_svg(&self, chart: &Chart) -> String {
        let panels = chart.panels.iter().filter_map(|&title| {
            let points = self.0.get(title)?.means.iter().map(|&(point, _)| point).collect();
            Some(Panel { title, axis: chart.samples, lines: vec![(String::new(), points)] })
        });
        draw(&panels.collect::<Vec<_>>(), PANEL_SIZE)
    }
}

/// An SVG of panels, each of which has this width and height.
pub fn draw(panels: &[Panel<'_>], (width, height): (u32, u32)) -> String {
    let grid = (panels.len().div_ceil(COLUMNS).max(1), panels.len().clamp(1, COLUMNS));
    let size = (width * grid.1 as u32, height * grid.0 as u32);
    let mut svg = String::new();
    let mut draw = || {
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        let areas = page.split_evenly(grid);
        panels.iter().zip(areas).try_for_each(|(panel, area)| panel.draw(&area))?;
        page.present()
    };
    draw().expect("a string takes any drawing");
    svg
}

impl Panel<'_> {
    fn draw(
        &self,
        area: &DrawingArea<SVGBackend<'_>, plotters::coord::Shift>,
    ) -> Result<(), DrawingAreaErrorKind<io::Error>> {
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        let x = span(points().map(|point| point[0]));
        let y = span(points().flat_map(|point| [point[2], point[3]]));
        let mut frame = ChartBuilder::on(area);
        frame.caption(self.title, ("sans-serif", 17)).margin(10);
        frame.x_label_area_size(32).y_label_area_size(52);
        let mut chart = frame.build_cartesian_2d(x, y)?;
        let mut mesh = chart.configure_mesh();
        mesh.x_desc(self.axis).x_labels(5).y_labels(6).max_light_lines(0);
        mesh.x_label_formatter(&|&x| {
            if x >= 1e5 { format!("{}M", x / 1e6) } else { format!("{}", x as f32) }
        });
        mesh.draw()?;
        for ((name, points), &colour) in self.lines.iter().zip(COLOURS.iter().cycle()) {
            let edge = |side: usize| points.iter().map(move |point| (point[0], point[side]));
            if points.iter().any(|point| point[2] < point[3]) {
                let band: Vec<_> = edge(2).chain(edge(3).rev()).collect();
                chart.draw_series([Polygon::new(band.clone(), colour.mix(0.15))])?;
                // A single point's band has no area.
                chart.draw_series([PathElement::new(band, colour.mix(0.3))])?;
            }
            let dot = if points.len() < 30 { 2 } else { 0 };
            let line =
                chart.draw_series(LineSeries::new(edge(1), colour.filled()).point_size(dot))?;
            line.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour));
        }
        if self.lines.iter().any(|(name, _)| !name.is_empty()) {
            chart.configure_series_labels().position(SeriesLabelPosition::LowerRight).draw()?;
        }
        Ok(())
    }
}

/// A range around the values that is never empty.
fn span(values: impl Iterator<Item = f64>) -> std::ops::Range<f64> {
    let extremes = values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = extremes.unwrap_or((0.0, 1.0));
    let has_width = high - low > 1e-9 * high.abs();
    let margin = if has_width { 0.04 * (high - low) } else { 0.5 * high.abs().max(1e-6) };
    low - margin..high + margin
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_series_is_thinned_evenly() {
        let mut series = Series::default();
        (0..2048).for_each(|x| series.add([f64::from(x), 2.0, 1.0, 4.0]));
        let ends = [0, 255].map(|place| series.means[place].0.map(|mean| mean as f32));
        assert_eq!(series.means.len(), 256);
        assert_eq!(ends, [[3.5, 2.0, 1.0, 4.0], [2043.5, 2.0, 1.0, 4.0]]);
    }
}
