use xqrl_games::Game;
use xqrl_search::Assessment::{LossIn, Points, WinIn};
use xqrl_search::Progress;

use crate::Protocol;

/// The `info` line for a search's progress, which is one of this many `lines`.
pub(super) fn info<G: Game>(progress: &Progress<G>, protocol: Protocol, lines: usize) -> String {
    /// UCCI has no word for a mate: it is this many points, less the plies.
    const UCCI_MATE: i64 = 10_000;
    let Progress { rank, depth, score, nodes, time, pv } = progress;
    let score = match (*score, protocol) {
        (None, _) => String::new(),
        (Some(Points(points)), Protocol::Uci) => format!(" score cp {points}"),
        (Some(WinIn(plies)), Protocol::Uci) => format!(" score mate {}", plies.div_ceil(2)),
        (Some(LossIn(plies)), Protocol::Uci) => format!(" score mate -{}", plies.div_ceil(2)),
        (Some(Points(points)), _) => format!(" score {points}"),
        (Some(WinIn(plies)), _) => format!(" score {}", UCCI_MATE - i64::from(plies)),
        (Some(LossIn(plies)), _) => format!(" score {}", i64::from(plies) - UCCI_MATE),
    };
    let speed = (*nodes as f64 / time.as_secs_f64().max(1e-3)) as u64;
    let pv: String = pv.iter().map(|mv| format!(" {mv}")).collect();
    let place = if lines > 1 { format!(" multipv {}", rank + 1) } else { String::new() };
    format!(
        "info depth {depth}{place}{score} nodes {nodes} nps {speed} time {} pv{pv}",
        time.as_millis()
    )
}
