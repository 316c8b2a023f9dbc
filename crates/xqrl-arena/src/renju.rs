//! Renju's contestants, and the protocol that its engines speak.

use std::io::BufRead;
use std::sync::Arc;

use xqrl_games::renju::Renju;
use xqrl_search::AlphaBetaSpec;
use xqrl_search::renju::AlphaBeta;

use crate::engine::{self, Output};
use crate::outside::PiskvorkClient;
use crate::{Contestant, OutsideSpec, PlayerError, Protocol, Searchable};

impl Searchable for Renju {
    fn alpha_beta(spec: &AlphaBetaSpec) -> Result<Contestant<Renju>, PlayerError> {
        if spec.weights.is_some() {
            return Err(PlayerError::Spec("`ab` has no `weights` in renju".to_owned()));
        }
        let spec = spec.clone();
        Ok(Contestant::new(1, move || Ok(AlphaBeta::new(&spec, Arc::new(()))?)))
    }

    fn outside(spec: OutsideSpec) -> Result<Contestant<Renju>, PlayerError> {
        if spec.protocol != Protocol::Piskvork {
            return Err(PlayerError::Spec("a renju engine is named piskvork:COMMAND".to_owned()));
        }
        Ok(Contestant::new(1, move || PiskvorkClient::start(spec.clone())))
    }

    fn speak(
        setup: engine::Setup<'_, Renju>,
        input: impl BufRead,
        output: &Output,
    ) -> Result<(), PlayerError> {
        engine::piskvork::run(setup, input, output)
    }
}
