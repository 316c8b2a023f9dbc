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
use crate::{Contestant, OutsideSpec, PlayerError, Protocol, Searchable};

impl Searchable for Xiangqi {
    const BOOK: Option<&str> = Some(include_str!("../../books/xiangqi.jsonl"));

    fn alpha_beta(spec: &AlphaBetaSpec) -> Result<Contestant<Xiangqi>, PlayerError> {
        let weights = Arc::new(Weights::load(spec.weights.as_deref())?);
        let spec = spec.clone();
        Ok(Contestant::new(1, move || Ok(AlphaBeta::new(&spec, Arc::clone(&weights))?)))
    }

    fn outside(spec: OutsideSpec) -> Result<Contestant<Xiangqi>, PlayerError> {
        if spec.protocol == Protocol::Piskvork {
            return Err(PlayerError::Spec("a piskvork engine plays --game renju".to_owned()));
        }
        Ok(Contestant::new(1, move || UciClient::start(spec.clone())))
    }

    fn speak(
        setup: Setup<'_, Xiangqi>,
        input: impl BufRead,
        output: &Output,
    ) -> Result<(), PlayerError> {
        engine::uci::run(setup, input, output)
    }
}
