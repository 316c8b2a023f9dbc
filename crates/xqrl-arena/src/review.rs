//! Going through a game, to find what each move gave up.
//!
//! Each position is searched once. A move is judged by the position that it leads to, so the
//! player need not know how to leave moves out.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::channel;
use std::thread;

use serde::Serialize;
use xqrl_games::{Game, Seed, Side, move_texts};
use xqrl_search::{Cancel, Forfeit, Orders, Player, Turn, consult_for_score};

use crate::{Contestant, PlayerError};

/// The most plies of a line that are shown.
const LINE_PLIES: usize = 8;

/// How bad a move was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, derive_more::Display)]
#[serde(rename_all = "lowercase")]
#[display(rename_all = "lowercase")]
pub enum Mark {
    /// It gave up a tenth of a point.
    Inaccuracy,
    /// A fifth.
    Mistake,
    /// Three tenths.
    Blunder,
}

impl Mark {
    fn of(loss: f64) -> Option<Mark> {
        let marks = [(0.3, Mark::Blunder), (0.2, Mark::Mistake), (0.1, Mark::Inaccuracy)];
        marks.into_iter().find(|&(least, _)| loss >= least).map(|(_, mark)| mark)
    }
}

/// A move, and what the reviewer makes of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ReviewedMove {
    /// Its place in the game, from 1.
    pub ply: usize,
    /// The side that played it.
    pub side: &'static str,
    /// The move.
    #[serde(rename = "move")]
    pub played: String,
    /// As the game's players write it.
    pub notation: String,
    /// The reviewer's move, which may be the same.
    pub best: String,
    /// As the game's players write it.
    pub best_notation: String,
    /// How the reviewer would have gone on, from `best`.
    pub line: Vec<String>,
    /// As the game's players write them.
    pub line_notation: Vec<String>,
    /// The mover's expected score that it gave up, from 0 to 1.
    pub loss: f64,
    /// The first side's expected score before it.
    pub before: f64,
    /// The same after it.
    pub after: f64,
    /// How bad it was, if it was.
    pub mark: Option<Mark>,
}

impl ReviewedMove {
    /// For a record; empty unless it has a mark.
    pub fn comment(&self) -> String {
        let ReviewedMove { loss, line_notation, .. } = self;
        let comment =
            |mark| format!("{mark}, gives up {loss:.2}; better {}", line_notation.join(" "));
        self.mark.map(comment).unwrap_or_default()
    }
}

/// Why a review stopped.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum ReviewError {
    #[error(transparent)]
    Player(#[from] PlayerError),
    #[error("the player {0}")]
    Forfeit(#[from] Forfeit),
    #[error("the player gives no score, so it cannot judge a move; use a search or a net")]
    NoScore,
}

impl ReviewError {
    /// Whether the request was at fault, and not an engine.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, ReviewError::Forfeit(_))
    }
}

/// A position's best line, and the first side's expected score.
struct Verdict<G: Game> {
    line: Vec<G::Move>,
    score: f32,
}

/// A player that judges moves.
pub struct Reviewer<'a, G> {
    /// The player.
    pub contestant: &'a Contestant<G>,
    /// The lead, in its own points, that is expected to score 73%.
    pub scale: f32,
    /// The searches at once.
    pub threads: usize,
    /// Cuts every search short.
    pub cancel: Cancel,
}

impl<G: Game> Reviewer<'_, G> {
    /// Judges `moves` from `start`, which are `is_whole` if the game has no more. They are legal, but
    /// for a last one that is a foul, and loses.
    /// `advance` hears of each position that is done.
    pub fn review(
        &self,
        start: &G,
        moves: &[G::Move],
        is_whole: bool,
        advance: &dyn Fn(),
    ) -> Result<Vec<ReviewedMove>, ReviewError> {
        let mut positions = vec![start.clone()];
        for &mv in moves {
            let mut next = positions[positions.len() - 1].abridged();
            if next.slot_of(mv).is_some() {
                next.play(mv);
                positions.push(next);
            }
        }
        let mut verdicts = self.judge_all(&positions, is_whole, advance)?;
        if let Some(fouled) = positions.last().filter(|_| positions.len() == moves.len()) {
            let score = f32::from(fouled.side_to_move() != Side::First);
            verdicts.push(Verdict { line: Vec::new(), score });
        }
        let plies =
            moves.iter().zip(&positions).zip(verdicts.windows(2)).zip(start.moves().len() + 1..);
        Ok(plies
            .map(|(((&mv, game), pair), ply)| reviewed(ply, game, mv, &pair[0], pair[1].score))
            .collect())
    }

    fn judge_all(
        &self,
        positions: &[G],
        is_whole: bool,
        advance: &dyn Fn(),
    ) -> Result<Vec<Verdict<G>>, ReviewError> {
        let next = AtomicUsize::new(0);
        let (sender, judged) = channel();
        let mut verdicts = thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, self.threads.clamp(1, positions.len())) {
                let next = &next;
                scope.spawn(move || {
                    let work = || {
                        let mut player = self.contestant.player()?;
                        while let index = next.fetch_add(1, Relaxed)
                            && let Some(game) = positions.get(index)
                        {
                            let verdict = self.judge(
                                &mut *player,
                                game,
                                is_whole && index + 1 == positions.len(),
                            )?;
                            drop(sender.send(Ok((index, verdict))));
                        }
                        Ok(())
                    };
                    if let Err(error) = work() {
                        next.store(positions.len(), Relaxed);
                        drop(sender.send(Err(error)));
                    }
                });
            }
            judged.into_iter().inspect(|_| advance()).collect::<Result<Vec<_>, ReviewError>>()
        })?;
        verdicts.sort_by_key(|&(index, _)| index);
        Ok(verdicts.into_iter().map(|(_, verdict)| verdict).collect())
    }

    fn judge(
        &self,
        player: &mut dyn Player<G>,
        game: &G,
        is_last: bool,
    ) -> Result<Verdict<G>, ReviewError> {
        let mut game = game.clone();
        if let Some(outcome) = game.outcome() {
            // Records play on past a repetition; such a position is taken as if it were new.
            match G::from_fen(&game.bare_fen(), game.rules()).ok().filter(|_| !is_last) {
                Some(fresh) => game = fresh,
                None => {
                    return Ok(Verdict {
                        line: Vec::new(),
                        score: (outcome.value_for(Side::First).0 + 1.0) / 2.0,
                    });
                }
            }
        }
        // So that a verdict does not depend on which thread gave it.
        player.new_game(0);
        let is_first_side = game.side_to_move() == Side::First;
        let orders = &Orders { cancel: self.cancel.clone(), ..Orders::default() };
        let turn =
            &mut Turn { game: &mut game, seat: 0, random: &mut Seed::new(0).random(), orders };
        let progress = consult_for_score(player, turn, orders.clone())?.progress;
        let (score, line) =
            progress.and_then(|it| Some((it.score?, it.pv))).ok_or(ReviewError::NoScore)?;
        let score = score.expected_points(self.scale);
        Ok(Verdict { line, score: if is_first_side { score } else { 1.0 - score } })
    }
}

fn reviewed<G: Game>(
    ply: usize,
    game: &G,
    mv: G::Move,
    best: &Verdict<G>,
    after: f32,
) -> ReviewedMove {
    let mut later = game.clone();
    // An outside engine's line is not to be trusted.
    let step = |&mv: &G::Move| {
        let notation = later.slot_of(mv).map(|_| later.notation(mv))?;
        later.play(mv);
        Some(notation)
    };
    let line_notation: Vec<_> = best.line.iter().take(LINE_PLIES).map_while(step).collect();
    let rounded = |share: f32| (f64::from(share) * 1e4).round() / 1e4;
    let side = game.side_to_move();
    let given_up = if side == Side::First { best.score - after } else { after - best.score };
    let loss = if best.line[0] == mv { 0.0 } else { rounded(given_up.max(0.0)) };
    ReviewedMove {
        ply,
        side: G::SPEC.sides[side.index()],
        played: mv.to_string(),
        notation: game.notation(mv),
        best: best.line[0].to_string(),
        best_notation: game.notation(best.line[0]),
        line: move_texts(&best.line[..line_notation.len()]),
        line_notation,
        loss,
        before: rounded(best.score),
        after: rounded(after),
        mark: Mark::of(loss),
    }
}
