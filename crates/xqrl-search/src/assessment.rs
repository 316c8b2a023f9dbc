/// How a position stands for the mover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Assessment {
    /// About a hundred for a soldier.
    Points(i32),
    /// The game is won in this many plies.
    WinIn(u32),
    /// The game is lost in this many plies.
    LossIn(u32),
}

impl Assessment {
    /// A lead of this many points is expected to score `1 / (1 + 1/e)`, which is 73%.
    pub const SCALE: f32 = 250.0;

    /// The mover's expected points, from 0 to 1, for an engine whose [`Assessment::SCALE`] is `scale`.
    pub fn expected_points(self, scale: f32) -> f32 {
        match self {
            Assessment::Points(points) => 1.0 / (1.0 + (-(points as f32) / scale).exp()),
            Assessment::WinIn(_) => 1.0,
            Assessment::LossIn(_) => 0.0,
        }
    }

    /// From an expected result, where -1 is a loss and 1 a win.
    pub(crate) fn of_value(value: f32) -> Assessment {
        Assessment::Points((2.0 * Assessment::SCALE * value.clamp(-0.999, 0.999).atanh()) as i32)
    }
}
