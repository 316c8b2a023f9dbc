//! Renju's contestants, and the protocol that its engines speak.

use std::io::BufRead;
use std::sync::Arc;

use xqrl_games::renju::Renju;
use xqrl_search::AlphaBetaSpec;
use xqrl_search::renju::AlphaBeta;

use crate::engine::{self, Output};
use crate::outside::PiskvorkClient;
use crate::{Contestant, OutsideSpec, PlayerError, Protocol, Result, Rung, Searchable};

impl Searchable for Renju {
    const LADDER: &[Rung] = &[
        Rung::new(0, 1.0, 0.0),
        Rung::new(0, 0.93, 409.0),
        Rung::new(0, 0.84, 675.0),
        Rung::new(0, 0.72, 930.0),
        Rung::new(0, 0.58, 1170.0),
        Rung::new(0, 0.44, 1372.0),
        Rung::new(0, 0.3, 1570.0),
        Rung::new(0, 0.18, 1756.0),
        Rung::new(0, 0.08, 1961.0),
        Rung::new(0, 0.0, 2279.0),
        Rung::new(512, 0.0, 2567.0),
        Rung::new(2048, 0.0, 2752.0),
    ];

    fn alpha_beta(spec: &AlphaBetaSpec) -> Result<Contestant<Renju>> {
        if spec.weights.is_some() {
            return Err(PlayerError::Spec("`ab` has no `weights` in renju".to_owned()));
        }
        let spec = spec.clone();
        Ok(Contestant::new(1, move || Ok(AlphaBeta::new(&spec, Arc::new(()))?)))
    }

    fn outside(spec: OutsideSpec) -> Result<Contestant<Renju>> {
        if spec.protocol != Protocol::Piskvork {
            return Err(PlayerError::Spec("a renju engine is named piskvork:COMMAND".to_owned()));
        }
        Ok(Contestant::new(1, move || PiskvorkClient::start(spec.clone())))
    }

    fn speak(setup: engine::Setup<'_, Renju>, input: impl BufRead, output: &Output) -> Result<()> {
        engine::piskvork::run(setup, input, output)
    }
}
