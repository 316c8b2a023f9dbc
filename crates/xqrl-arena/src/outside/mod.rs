//! Engines in other processes, over UCI, UCCI or Piskvork's protocol.

mod dialect;
mod output;
mod piskvork;
mod process;
mod report;
mod uci;

use std::time::Duration;

pub(crate) use self::piskvork::{PiskvorkClient, RENJU_RULE, coordinates, point_at};
pub use self::process::kill_engines;
pub use self::report::{read_info, read_message};
pub(crate) use self::uci::UciClient;

const DEFAULT_MOVETIME: Duration = Duration::from_secs(1);
/// How long an engine may take to start, or to get ready; some load a large net.
const START_TIMEOUT: Duration = Duration::from_secs(20);
/// How long it may take to answer once its time is up, or it has been told to stop.
const OVERTIME: Duration = Duration::from_secs(2);
/// How long a search to a depth or a number of nodes may take.
const UNTIMED_TIMEOUT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(10);
