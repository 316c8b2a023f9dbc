//! Renju's contestants, and the protocol that its engines speak.

use std::io::BufRead;
use std::sync::Arc;

use xqrl_games::renju::Renju;
use xqrl_search::AlphaBetaSpec;
use xqrl_search::renju::AlphaBeta;

use crate::engine::{self, Output};
use crate::outside::PiskvorkClient;
use crate::{Contestant, OutsideSpec, PlayerError, Protocol, Rung, Searchable};

impl Searchable for Renju {
    const LADDER: &[Rung] = &[
        Rung::new(0, 1.0, 0.0),
        Rung::new(0, 0.7, 100.0),
        Rung::new(0, 0.4, 200.0),
        Rung::new(0, 0.15, 300.0),
        Rung::new(0, 0.0, 400.0),
        Rung::new(512, 0.7, 500.0),
        Rung::new(512, 0.6, 600.0),
        Rung::new(512, 0.5, 700.0),
        Rung::new(512, 0.4, 800.0),
        Rung::new(512, 0.3, 900.0),
        Rung::new(512, 0.2, 1000.0),
        Rung::new(512, 0.14, 1100.0),
        Rung::new(512, 0.1, 1200.0),
        Rung::new(512, 0.06, 1300.0),
        Rung::new(512, 0.03, 1400.0),
        Rung::new(512, 0.0, 1500.0),
        Rung::new(1024, 0.0, 1600.0),
        Rung::new(1536, 0.0, 1700.0),
        Rung::new(2048, 0.0, 1800.0),
        Rung::new(4096, 0.0, 1900.0),
        Rung::new(8192, 0.0, 2000.0),
        Rung::new(16384, 0.0, 2100.0),
        Rung::new(32768, 0.0, 2200.0),
    ];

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
