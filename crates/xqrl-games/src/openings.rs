use std::path::{Path, PathBuf};

use crate::{Game, PositionLine};

/// Why a file of openings was refused.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the openings in {}: {reason}", path.display())]
pub struct OpeningsError {
    path: PathBuf,
    reason: String,
}

/// Reads the starts of games, one a line, in any form of [`PositionLine::from_text`]. Blank lines
/// and those that start with `#` are skipped.
pub fn read_openings<G: Game>(path: &Path, rules: G::Rules) -> Result<Vec<G>, OpeningsError> {
    let text = crate::text::read(path).map_err(|error| error.to_string());
    text.and_then(|text| parse(&text, rules))
        .map_err(|reason| OpeningsError { path: path.to_owned(), reason })
}

fn parse<G: Game>(text: &str, rules: G::Rules) -> Result<Vec<G>, String> {
    let mut games = Vec::new();
    for (index, line) in text.lines().map(str::trim).enumerate() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let refuse = |reason: String| format!("line {}: {reason}", index + 1);
        let game = PositionLine::from_text(line).and_then(|line| line.replay(rules));
        let game: G = game.map_err(|error| refuse(error.to_string()))?;
        if let Some(outcome) = game.outcome() {
            return Err(refuse(format!("the game is already over ({})", outcome.ending)));
        }
        games.push(game);
    }
    if games.is_empty() { Err("the file has none".to_owned()) } else { Ok(games) }
}

#[cfg(test)]
mod tests {
    use crate::xiangqi::Xiangqi;

    use super::*;

    fn fens(text: &str) -> Result<Vec<String>, String> {
        Ok(parse::<Xiangqi>(text, Default::default())?.iter().map(Game::fen).collect())
    }

    #[test]
    fn every_form_names_the_same_position() {
        let start = Xiangqi::new(Default::default()).fen();
        let after = "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C2C4/9/RNBAKABNR b - - 1 1";
        let text = format!(
            "# mine\n\nH2E2 # central cannon\n{after}\n{start} moves h2e2\n{{\"moves\": [\"h2e2\"]}}"
        );
        assert_eq!(fens(&text).unwrap(), [after; 4]);
    }

    #[test]
    fn a_bad_line_is_named() {
        assert!(fens("h2e2\nh2e3").unwrap_err().starts_with("line 2: move 1 (h2e3): not legal"));
        assert!(
            fens("3k5/R8/9/9/9/9/9/9/9/4K4 b").unwrap_err().contains("already over (stalemate)")
        );
        assert_eq!(fens("# nothing").unwrap_err(), "the file has none");
    }
}
