//! Trains until the net scores 90% against `greedy`, and then rates it against alpha-beta.

use std::ops::ControlFlow;

use xqrl::{DeviceChoice, Match, Net, Player, Training};

fn main() -> Result<(), xqrl::Error> {
    let run =
        Training::ppo().set("n_env", 384).save_dir("runs/example").run_with(
            |update| match update.metric("score_greedy") {
                Some(score) if score >= 0.9 => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            },
        )?;
    let net = Player::from(Net::load(run.last_checkpoint(), DeviceChoice::Auto)?);
    let result = Match::new("xiangqi").games(100).play(&net, &"ab:depth=1".parse()?)?;
    println!("{:+.0} Elo ({:+.0} to {:+.0})", result.elo, result.elo_low, result.elo_high);
    Ok(())
}
