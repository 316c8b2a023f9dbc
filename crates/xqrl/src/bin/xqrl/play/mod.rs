//! `play`: a game in the terminal.

mod commands;
mod terminal;

use std::io;
use std::path::PathBuf;

use anyhow::anyhow;
use clap::Args;
use xqrl_arena::Searchable;
use xqrl_arena::jobs::NamedPlayer;
use xqrl_arena::knowledge::{GameRecorder, Knowledge};
use xqrl_arena::session::{Seat, Session, Start, save_record};
use xqrl_games::{Drawn, GameSpec, PositionLine, Seed, Side, View, with_game};
use xqrl_net::DeviceOptions;
use xqrl_records::Record;
use xqrl_train::prepare_player;

use self::terminal::{Terminal, loaded};
use crate::failure::Failure;
use crate::knowledge::{KnowledgeKinds, KnowledgeOptions};
use crate::matches::PLAYERS;
use crate::options::{Machine, RankChoice, RuleOptions};

const HUMAN: &str = "human";

#[derive(Args)]
#[command(after_help = format!("{PLAYERS}\n\nExamples:\n  xqrl play mcts:runs/best.safetensors --side black\n  xqrl play --red net --black ab:depth=4\n  xqrl play --game renju --side white"))]
pub struct Play {
    /// Your opponent: a player, or `human`
    #[arg(default_value = "ab")]
    opponent: String,
    /// Your side: red or black, or in Renju black or white [default: the one that starts]
    #[arg(long, conflicts_with_all = ["red", "black", "white"])]
    side: Option<String>,
    /// Who plays Red: a player, or `human`
    #[arg(long, value_name = "PLAYER", conflicts_with = "opponent")]
    red: Option<String>,
    /// Who plays Black
    #[arg(long, value_name = "PLAYER", conflicts_with = "opponent")]
    black: Option<String>,
    /// Who plays White, in Renju
    #[arg(long, value_name = "PLAYER", conflicts_with = "opponent")]
    white: Option<String>,
    /// The position to start from
    #[arg(long, conflicts_with = "load")]
    fen: Option<String>,
    /// Go on from the end of a record
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    /// Save the game to this new file after every move
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Decides the players' random choices [default: other ones each time]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    ranks: RankChoice,
    #[command(flatten)]
    knowledge: KnowledgeOptions,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    machine: Machine,
}

impl Play {
    pub fn run(self) -> Result<(), Failure> {
        with_game!(self.rules.choice.game, G => self.play::<G>())
    }

    fn play<G: Searchable + Drawn>(&self) -> Result<(), Failure> {
        let names = self.names(G::SPEC).map_err(Failure::bad_input)?;
        let rules = self.rules.of::<G>()?;
        let first = self.first_game::<G>(rules).map_err(Failure::bad_input)?;
        crate::signals::exit_on_signal()?;
        let (seats, recorder) = self.seats(names)?;
        if let Some(path) = &self.save {
            if path.exists() {
                let cause = anyhow!("{} exists; choose another --save", path.display());
                return Err(Failure::bad_input(cause));
            }
            save_record(&Record::of(&first.game), path).map_err(Failure::bad_input)?;
        }
        // Asking also turns colours on in a console of Windows'.
        let has_colour = console::colors_enabled();
        let is_flipped = G::TURNS_TO_ITS_PLAYER && names[0] != HUMAN && names[1] == HUMAN;
        let seed = self.seed.map_or_else(Seed::unforeseen, Seed::new);
        if self.load.is_some() {
            tracing::info!("{}", loaded(&first));
        }
        let session = Session::new(first, seats, recorder, seed, self.save.clone());
        Terminal {
            session,
            rules,
            ranks: self.ranks.board_ranks,
            view: View { is_flipped, has_colour },
        }
        .run(io::stdin().lock())
    }

    fn first_game<G: Searchable + Drawn>(&self, rules: G::Rules) -> anyhow::Result<Start<G>> {
        let line = PositionLine { fen: self.fen.clone(), moves: Vec::new() };
        Ok(match &self.load {
            Some(path) => Start::load(path, rules, self.ranks.board_ranks)?,
            None => Start::new(line.replay(rules)?),
        })
    }

    fn seats<G: Searchable + Drawn>(
        &self,
        names: [&str; 2],
    ) -> Result<([Seat<G>; 2], GameRecorder<G>), Failure> {
        let device = self.machine.open(DeviceOptions::default())?;
        let named = |name| self.machine.threads.for_one_search(name).parse::<NamedPlayer>();
        let [first, second] = names.map(|name| (name != HUMAN).then(|| named(name)).transpose());
        let specs = [first?, second?].map(|player| player.map(|player| player.spec));
        let knowledge = match specs.iter().flatten().max_by_key(|spec| Knowledge::<G>::suits(spec))
        {
            Some(spec) => self.knowledge.for_player(spec, KnowledgeKinds::ALL, &device)?,
            None => self.knowledge.load(KnowledgeKinds::ALL, &device)?,
        };
        let start = |spec| knowledge.advise(spec, prepare_player(spec, &device)?)?.player();
        let seat = |side: usize| -> Result<Seat<G>, Failure> {
            let player = specs[side].as_ref().map(start);
            Ok(Seat { name: names[side].to_owned(), player: player.transpose()? })
        };
        Ok(([seat(0)?, seat(1)?], GameRecorder::new(knowledge.experience.clone())))
    }

    /// Who has each side. If only one is named, the other is its usual partner.
    fn names(&self, game: GameSpec) -> anyhow::Result<[&str; 2]> {
        let side = |colour: &str| {
            let side = game.side_named(colour);
            let sides = game.sides.join(" and ");
            side.ok_or_else(|| anyhow!("the sides in {} are {sides}, not {colour}", game.name))
        };
        let mut named = [None; 2];
        for (colour, player) in [("red", &self.red), ("black", &self.black), ("white", &self.white)]
        {
            if let Some(player) = player {
                named[side(colour)?.index()] = Some(player.as_str());
            }
        }
        let partner = |name: &str| if name == HUMAN { &*self.opponent } else { HUMAN };
        Ok(match (named, self.side.as_deref().map(side).transpose()?) {
            ([Some(first), second], _) => [first, second.unwrap_or(partner(first))],
            ([None, Some(second)], _) => [partner(second), second],
            (_, Some(Side::Second)) => [&self.opponent, HUMAN],
            _ => [HUMAN, &self.opponent],
        })
    }
}
