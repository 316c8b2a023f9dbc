//! Generalised advantage estimation for two players.

use xqrl_games::MoverValue;

/// What came after a ply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Next {
    /// The following ply of the trajectory.
    Ply,
    /// Nothing: the rules ended the game.
    Terminal,
    /// The game or the rollout was cut off at a position that is worth this to its mover.
    Cut(MoverValue),
}

/// One ply of a trajectory, without its position and its move.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// To the mover.
    pub reward: f32,
    /// The learner's value of the position; absent where a past net moved.
    pub value: Option<MoverValue>,
    pub next: Next,
}

/// Each ply's lambda-return `A + V`, from its mover's side. The last ply must end the trajectory.
///
/// This is `delta = r - gamma V' - V` and `A = delta - gamma lambda A'`, written for the return:
/// the next mover is the opponent, so whatever comes next counts against this one. A ply without
/// a value passes its return on whole.
pub(super) fn lambda_returns(plies: &[Step], gamma: f32, lambda: f32) -> Vec<f32> {
    let mut returns = vec![0.0; plies.len()];
    let mut following = MoverValue(0.0);
    for (ply, slot) in plies.iter().zip(&mut returns).rev() {
        let next = match ply.next {
            Next::Ply => following,
            Next::Terminal => MoverValue(0.0),
            Next::Cut(value) => value,
        };
        *slot = ply.reward + gamma * next.for_previous_mover().0;
        following =
            MoverValue(ply.value.map_or(*slot, |value| value.0 + lambda * (*slot - value.0)));
    }
    returns
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ply(reward: f32, value: f32, next: Next) -> Step {
        Step { reward, value: Some(MoverValue(value)), next }
    }

    fn advantages(plies: &[Step]) -> Vec<f32> {
        let returns = lambda_returns(plies, 0.5, 0.5).into_iter().zip(plies);
        returns.map(|(total, ply)| total - ply.value.unwrap_or_default().0).collect()
    }

    #[test]
    fn both_signs_flip_at_each_ply() {
        // The deltas are 0.25 + 0.25 - 0.25, 0 - 0.25 + 0.5 and 1 - 0.5. So the advantages are,
        // from the end, 0.5, then 0.25 - 0.25 * 0.5, then 0.25 - 0.25 * 0.125.
        let game =
            [ply(0.25, 0.25, Next::Ply), ply(0.0, -0.5, Next::Ply), ply(1.0, 0.5, Next::Terminal)];
        assert_eq!(advantages(&game), [0.21875, 0.125, 0.5]);
    }

    #[test]
    fn a_win_is_a_loss_for_the_other_side() {
        let game =
            [ply(0.0, 0.0, Next::Ply), ply(0.0, 0.0, Next::Ply), ply(1.0, 0.0, Next::Terminal)];
        assert_eq!(lambda_returns(&game, 1.0, 1.0), [1.0, -1.0, 1.0]);
    }

    #[test]
    fn a_cut_bootstraps_from_the_position_reached_and_nothing_crosses_an_end() {
        let plies = [
            ply(0.25, 0.0, Next::Cut(MoverValue(-1.0))),
            ply(0.0, 8.0, Next::Terminal),
            ply(0.0, 0.5, Next::Cut(MoverValue(0.5))),
        ];
        assert_eq!(advantages(&plies), [0.75, -8.0, -0.75]);
    }

    #[test]
    fn a_past_nets_ply_passes_its_reward_through() {
        let reply = Step { reward: 0.5, value: None, next: Next::Cut(MoverValue(1.0)) };
        // 0.25 - 0.5 * 0.5 + 0.25 * 1
        assert_eq!(lambda_returns(&[ply(0.25, 0.0, Next::Ply), reply], 0.5, 0.5)[0], 0.25);
    }
}
