use xqrl_games::{Game, Seed};

use crate::knowledge::Knowledge;
use crate::{Contestant, NetLoader, PlayerSpec, Result, Searchable};

/// What an engine starts with, in any protocol.
pub struct Setup<'a, G: Game> {
    /// The player's name.
    pub player: &'a str,
    /// Loads a player's net.
    pub load: NetLoader<'a, G>,
    /// What the player knows besides its search.
    pub knowledge: Knowledge<G>,
    /// Loads the parts of knowledge that a GUI's option lists.
    pub recall: &'a dyn Fn(&str) -> Result<Knowledge<G>>,
    /// The rules.
    pub rules: G::Rules,
    /// Decides the player's random choices.
    pub seed: Seed,
}

impl<G: Searchable> Setup<'_, G> {
    pub(super) fn prepare(&self, spec: &PlayerSpec) -> Result<Contestant<G>> {
        self.knowledge.advise(spec, spec.prepare(self.load)?)
    }
}
