use std::sync::Arc;

use rand::Rng;
use xqrl_env::Encodable;
use xqrl_games::{Seed, Side};

use super::Experience;

/// Tells an [`Experience`] about the games at one board, one after another.
pub struct GameRecorder<G> {
    experience: Option<Arc<Experience>>,
    id: String,
    /// The game as it was learned, until it is taken back or another begins.
    learned: Option<G>,
}

impl<G: Encodable> GameRecorder<G> {
    /// Without experience it does nothing.
    pub fn new(experience: Option<Arc<Experience>>) -> GameRecorder<G> {
        let id = format!("{:016x}", Seed::unforeseen().random().next_u64());
        GameRecorder { experience, id, learned: None }
    }

    /// Leaves the last game as it stands; what follows is another.
    pub fn new_game(&mut self) {
        *self = GameRecorder::new(self.experience.take());
    }

    /// Notes how the game stands now. A folder that cannot be written does not stop the play.
    pub fn follow(&mut self, game: &G, resigned: Option<Side>) {
        let Some(experience) = &self.experience else { return };
        match experience.follow(&self.id, game, resigned) {
            Ok(is_learned) => self.learned = is_learned.then(|| game.clone()),
            Err(error) => tracing::warn!("{error}"),
        }
    }

    /// The same for a GUI, which need not say when a game is new. After a game has ended, only a
    /// position from its later half is taken for an undo.
    pub(crate) fn follow_unannounced(&mut self, game: &G) {
        let is_same = |old: &G| {
            let shared = old.moves().iter().zip(game.moves()).take_while(|(a, b)| a == b).count();
            old.start().fen() == game.start().fen() && 2 * shared >= old.moves().len()
        };
        if self.learned.as_ref().is_some_and(|old| !is_same(old)) {
            self.new_game();
        }
        self.follow(game, None);
    }
}
