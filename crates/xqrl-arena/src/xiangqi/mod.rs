//! Xiangqi's contestants, and fitting its evaluation to games.

mod fit;

use std::io::BufRead;
use std::sync::Arc;

use xqrl_games::xiangqi::Xiangqi;
use xqrl_search::AlphaBetaSpec;
use xqrl_search::xiangqi::AlphaBeta;
pub use xqrl_search::xiangqi::Weights;

pub use self::fit::{Fit, FitReport};
use crate::engine::{self, Output, Setup};
use crate::outside::UciClient;
use crate::{Contestant, OutsideSpec, PlayerError, Protocol, Result, Rung, Searchable};

impl Searchable for Xiangqi {
    const BOOK: Option<&str> = Some(include_str!("../../books/xiangqi.jsonl"));

    const LADDER: &[Rung] = &[
        Rung::new(0, 1.0, 0.0),
        Rung::new(0, 0.87, 355.0),
        Rung::new(0, 0.7, 619.0),
        Rung::new(0, 0.4, 903.0),
        Rung::new(0, 0.0, 1138.0),
        Rung::new(512, 0.4, 1351.0),
        Rung::new(512, 0.3, 1511.0),
        Rung::new(512, 0.2, 1681.0),
        Rung::new(512, 0.1, 1899.0),
        Rung::new(512, 0.0, 2224.0),
        Rung::new(1024, 0.0, 2434.0),
        Rung::new(2048, 0.0, 2658.0),
        Rung::new(4096, 0.0, 2878.0),
    ];

    fn alpha_beta(spec: &AlphaBetaSpec) -> Result<Contestant<Xiangqi>> {
        Ok(alpha_beta(spec.clone(), Weights::load(spec.weights.as_deref())?))
    }

    fn frozen_alpha_beta(spec: &AlphaBetaSpec) -> Result<Contestant<Xiangqi>> {
        Ok(alpha_beta(spec.clone(), Weights::frozen()))
    }

    fn outside(spec: OutsideSpec) -> Result<Contestant<Xiangqi>> {
        if spec.protocol == Protocol::Piskvork {
            return Err(PlayerError::Spec("a piskvork engine plays --game renju".to_owned()));
        }
        Ok(Contestant::new(1, move || UciClient::start(spec.clone())))
    }

    fn speak(setup: Setup<'_, Xiangqi>, input: impl BufRead, output: &Output) -> Result<()> {
        engine::uci::run(setup, input, output)
    }
}

fn alpha_beta(spec: AlphaBetaSpec, weights: Weights) -> Contestant<Xiangqi> {
    let weights = Arc::new(weights);
    Contestant::new(1, move || Ok(AlphaBeta::new(&spec, Arc::clone(&weights))?))
}
