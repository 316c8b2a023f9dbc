//! Play and watch in a browser. The page holds each game, so the server keeps none, and visitors
//! cannot meet. `docs/serve.md` describes the routes.
//!
//! Internal to xqrl: the stable API is the `xqrl` crate's.

mod assets;
mod connections;
mod error;
mod game_api;
mod guard;
pub mod limits;
mod nets;
mod queue;
mod requests;
mod routes;
mod row;
mod runs;
mod series;

use std::collections::HashMap;
use std::io;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use xqrl_arena::Searchable;
use xqrl_arena::knowledge::Knowledge;
use xqrl_games::GameName;
use xqrl_net::{Device, Weights};

use self::game_api::{GameApi, GameService};
pub use self::guard::Hosts;
use self::nets::Nets;
use self::queue::Queue;
use self::requests::Defaults;
use self::runs::Runs;
use self::series::Summaries;

/// For the work that is no search.
const SPARE_THREADS: usize = 8;

/// How a server is run.
pub struct Settings {
    /// The game that the page opens with.
    pub game: GameName,
    /// A net of that game to play in place of the bundled one.
    pub given: Option<Weights>,
    /// A run folder, or a folder of them.
    pub save_dir: Option<PathBuf>,
    /// Searches at once.
    pub workers: usize,
    /// Searches that may wait.
    pub queue: usize,
    /// The simulations of MCTS, unless a request names them.
    pub simulations: u64,
    /// The same for its weight of exploration.
    pub c_puct: f32,
    /// Where nets run.
    pub device: Device,
    /// The names that it answers to.
    pub hosts: Hosts,
    /// How long a connection may wait for a request, or a request for its body.
    pub idle_timeout: Duration,
}

/// A server that is ready to listen.
pub struct Server {
    game: GameName,
    defaults: Defaults,
    games: HashMap<GameName, Box<dyn GameApi>>,
    learns: bool,
    nets: Arc<Nets>,
    runs: Runs,
    summaries: Summaries,
    queue: Queue,
    workers: usize,
    large_bodies: Semaphore,
    importing: Arc<tokio::sync::Mutex<()>>,
    hosts: Hosts,
    idle_timeout: Duration,
}

impl Server {
    /// A server that has no game yet.
    pub fn new(settings: Settings) -> Server {
        let Settings {
            game,
            given,
            save_dir,
            workers,
            queue,
            simulations,
            c_puct,
            device,
            hosts,
            idle_timeout,
        } = settings;
        let runs = Runs(save_dir);
        let defaults = Defaults { simulations, c_puct };
        let nets = Arc::new(Nets::new(given.map(|weights| (game, weights)), runs.clone(), device));
        let queue = Queue::new(workers, queue);
        Server {
            game,
            defaults,
            games: HashMap::new(),
            learns: false,
            nets,
            runs,
            summaries: Summaries::default(),
            queue,
            workers,
            large_bodies: Semaphore::new(limits::LARGE_BODIES),
            importing: Arc::default(),
            hosts,
            idle_timeout,
        }
    }

    /// Lets visitors play `G`, against searches that have this knowledge.
    pub fn offer<G: Searchable>(&mut self, knowledge: Knowledge<G>) {
        self.learns |= knowledge.experience.as_ref().is_some_and(|experience| experience.learns());
        let service =
            GameService { knowledge, nets: Arc::clone(&self.nets), defaults: self.defaults };
        self.games.insert(GameName::of::<G>(), Box::new(service));
    }

    /// Answers requests until the process ends.
    pub fn run(self, listener: TcpListener) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        runtime.worker_threads(2).max_blocking_threads(self.workers + SPARE_THREADS).enable_all();
        let idle = self.idle_timeout;
        runtime.build()?.block_on(async {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            connections::serve(listener, routes::all(Arc::new(self)), idle).await
        })
    }
}
