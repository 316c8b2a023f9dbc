use serde::{Deserialize, Serialize};
use xqrl_games::{Game, GameName, PositionLine, Side, move_texts, with_game};
use xqrl_records::{GameResult, Record, limits};

/// A finished game, as it is stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct StoredGame {
    pub game: GameName,
    fen: String,
    moves: Vec<String>,
    /// The winner, or `draw`.
    result: String,
}

impl StoredGame {
    /// `None` unless the game has moves, and has ended.
    pub fn of<G: Game>(game: &G, resigned: Option<Side>) -> Option<StoredGame> {
        let record = Record::given_up(game, resigned);
        (record.result != GameResult::Unknown && !record.moves().is_empty()).then(|| StoredGame {
            game: GameName::of::<G>(),
            fen: record.fen().to_owned(),
            moves: move_texts(record.moves()),
            result: record.result.name(G::SPEC).to_owned(),
        })
    }

    /// Checks every move and the result against the rules.
    pub fn check(&self) -> Result<(), String> {
        with_game!(self.game, G => self.replay::<G>().map(drop))
    }

    /// The game at its end, and its result.
    pub fn replay<G: Game>(&self) -> Result<(G, GameResult), String> {
        if self.moves.len() > limits::PLIES {
            return Err(format!("it is longer than {} plies", limits::PLIES));
        }
        let line = PositionLine { fen: Some(self.fen.clone()), moves: self.moves.clone() };
        let game: G = line.replay(G::Rules::default()).map_err(|error| error.to_string())?;
        let result = GameResult::named(&self.result, G::SPEC)
            .filter(|&result| result != GameResult::Unknown);
        let result = result.ok_or_else(|| format!("`{}` is not a result", self.result))?;
        // Repetitions are ruled by settings, but nothing excuses the wrong winner of a mate.
        if game.legal_moves().is_empty() && result != GameResult::of(&game) {
            return Err(format!("its result is not `{}`", self.result));
        }
        Ok((game, result))
    }
}
