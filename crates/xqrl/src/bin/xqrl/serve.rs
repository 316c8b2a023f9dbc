//! `serve`: play and watch in a browser.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::anyhow;
use clap::{Args, value_parser};
use xqrl_arena::MctsSpec;
use xqrl_arena::knowledge::Knowledge;
use xqrl_games::{GameName, with_game};
use xqrl_net::{Checkpoint, DeviceOptions};
use xqrl_web::{Hosts, Server, Settings, limits};

use crate::failure::Failure;
use crate::knowledge::{KnowledgeKinds, KnowledgeOptions};
use crate::options::{Machine, number_in};
use crate::output;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  xqrl serve\n  xqrl serve --save-dir runs --checkpoint runs/best.safetensors"
)]
pub struct Serve {
    /// The net that plays unless the page chooses another [default: the bundled net]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// A run folder, or a folder of them, to watch and to offer checkpoints from; it is only read
    #[arg(long, value_name = "DIR")]
    save_dir: Option<PathBuf>,
    /// The game that the page opens with, and that --book and --style are for [default: the checkpoint's, or else xiangqi]
    #[arg(long)]
    game: Option<GameName>,
    /// The address to listen on; anyone who can reach it can play, and read the run folder
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// Also answer to this name or address, such as a proxy's; may be repeated
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    allow_host: Vec<String>,
    /// How long a connection may wait for a request, or a request for its body
    #[arg(long, value_name = "SECONDS", default_value_t = 15, value_parser = value_parser!(u64).range(1..=3600))]
    idle_timeout: u64,
    /// The port; 0 is any free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// Open the page in the default browser
    #[arg(long)]
    open: bool,
    /// Searches at once [default: one for each thread]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    workers: Option<u16>,
    /// Searches that may wait for a worker; one more is answered with 503
    #[arg(long, value_name = "N", default_value_t = 64)]
    queue: u16,
    /// The simulations of MCTS, unless the page chooses
    #[arg(long, value_name = "N", default_value_t = MctsSpec::DEFAULT_SIMULATIONS, value_parser = value_parser!(u64).range(1..=limits::SIMULATIONS))]
    mcts_simulations: u64,
    /// Its weight of exploration
    #[arg(long, value_name = "C", default_value_t = MctsSpec::DEFAULT_C_PUCT, value_parser = number_in(MctsSpec::C_PUCT))]
    mcts_c_puct: f32,
    #[command(flatten)]
    knowledge: KnowledgeOptions,
    #[command(flatten)]
    machine: Machine,
}

impl Serve {
    pub fn run(self) -> Result<(), Failure> {
        crate::signals::exit_on_signal()?;
        let server = self.prepare()?;
        let listener = TcpListener::bind((&*self.host, self.port)).map_err(|cause| {
            Failure::failed(anyhow!("cannot listen on {} port {}: {cause}", self.host, self.port))
        })?;
        let address = listener.local_addr().map_err(Failure::failed)?;
        output::line(format!("listening on http://{address}"))?;
        if self.open {
            open_page(address);
        }
        server.run(listener).map_err(Failure::failed)
    }

    /// The machine's own names count only where others can reach the server.
    fn hosts(&self) -> Hosts {
        let is_private =
            self.host == "localhost" || self.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        let machine = sysinfo::System::host_name().filter(|_| !is_private);
        let names = machine.iter().flat_map(|name| {
            let short = name.split('.').next().unwrap_or(name);
            [name.clone(), short.to_owned(), format!("{short}.local")]
        });
        Hosts { own: names.chain([self.host.clone()]).collect(), allowed: self.allow_host.clone() }
    }

    fn prepare(&self) -> Result<Server, Failure> {
        let device = self.machine.open(DeviceOptions::default())?;
        let weights = self.checkpoint.as_deref().map(Checkpoint::load).transpose();
        let weights = weights.map_err(Failure::bad_input)?.map(|checkpoint| checkpoint.weights);
        let own_game = weights.as_ref().and_then(|weights| weights.config().game.parse().ok());
        let game = self.game.or(own_game).unwrap_or_default();
        if let Some(weights) = &weights {
            weights.check_game(game.spec()).map_err(Failure::bad_input)?;
        }
        if let Some(folder) = self.save_dir.as_ref().filter(|folder| !folder.is_dir()) {
            let folder = folder.display();
            tracing::warn!("{folder} is no folder yet; a run shows once it starts there");
        }
        let mut server = Server::new(Settings {
            game,
            given: weights,
            save_dir: self.save_dir.clone(),
            workers: self.workers.map_or_else(rayon::current_num_threads, usize::from),
            queue: self.queue.into(),
            simulations: self.mcts_simulations,
            c_puct: self.mcts_c_puct,
            device: device.clone(),
            hosts: self.hosts(),
            idle_timeout: Duration::from_secs(self.idle_timeout),
        });
        let experience = with_game!(game, G => {
            let knowledge = self.knowledge.load::<G>(KnowledgeKinds::ALL, &device)?;
            server.offer(knowledge.clone());
            knowledge.experience
        });
        let plain = self.knowledge.without_files();
        for other in GameName::ALL.into_iter().filter(|&other| other != game) {
            with_game!(other, G => {
                let knowledge = plain.load::<G>(KnowledgeKinds::ALL, &device)?;
                server.offer(Knowledge { experience: experience.clone(), ..knowledge });
            });
        }
        Ok(server)
    }
}

fn host_name(text: &str) -> Result<String, &'static str> {
    let is_name =
        !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "-._".contains(it));
    let is_host = is_name || text.parse::<IpAddr>().is_ok();
    is_host
        .then(|| text.to_owned())
        .ok_or("expected a name or an address, without a scheme or a port")
}

fn open_page(mut address: SocketAddr) {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    if let Err(cause) = open::that_detached(format!("http://{address}")) {
        tracing::warn!("no browser could be opened: {cause}");
    }
}
