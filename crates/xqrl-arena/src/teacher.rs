//! Having an engine label positions, on many threads.

use std::io;
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use xqrl_env::Evaluator;
use xqrl_games::{Game, PositionLine, Seed};
use xqrl_records::{Label, RatedMove};
use xqrl_search::{
    Alternatives, Assessment, Cancel, Forfeit, Orders, Player, Turn, consult_for_score,
};

use crate::{Contestant, PlayerError};

/// A teacher that fails on this many positions in a row is given up.
const MAX_FAILURES: u32 = 5;
/// A student's move that is less likely than this is not worth a search.
const LEAST_CHANCE: f32 = 0.02;

/// A position that waits for its label.
pub struct Question<G: Game> {
    /// The position, with the history that matters to the rules.
    pub game: G,
    /// The move of the record, if it came from one.
    pub played: Option<String>,
    /// That of the game that it came from.
    pub split_key: u64,
}

impl<G: Game> Question<G> {
    /// Asks about the position of `game`. `None` if no move follows.
    pub fn new(game: &G, rules: G::Rules, played: Option<String>, split_key: u64) -> Option<Self> {
        let bare_fen = game.bare_fen();
        let line = PositionLine::of(&game.abridged()).replay::<G>(rules).ok();
        // Records play on past a repetition; such a position is asked about as if it were new.
        let game = line.filter(|game| game.outcome().is_none());
        let game = game.or_else(|| G::from_fen(&bare_fen, rules).ok())?;
        game.outcome().is_none().then_some(Question { game, played, split_key })
    }
}

/// Why labelling stopped.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum TeacherError {
    #[error(transparent)]
    Player(#[from] PlayerError),
    #[error("the teacher failed on {0} positions in a row; on the last it {1}")]
    Failing(u32, String),
    #[error("cannot write the labels: {0}")]
    Write(#[from] io::Error),
}

/// An engine, and how it is to label.
pub struct Teacher<'a, G: Game> {
    /// The engine.
    pub contestant: &'a Contestant<G>,
    /// What to call it, if it gives no name of its own.
    pub name: &'a str,
    /// Its limits, in words.
    pub budget: String,
    /// The moves to rate in each position. Each takes a search, unless the engine has MultiPV.
    pub moves: usize,
    /// A net whose favourite moves are rated after the best, in place of the next best.
    pub student: Option<Arc<dyn Evaluator<G>>>,
    /// The lead, in the engine's own points, that is expected to score 73%.
    pub scale: f32,
    /// Whether its labels are second opinions.
    pub is_review: bool,
    /// Engines that run at once.
    pub engines: usize,
    /// Ends the labelling; searches in progress are dropped.
    pub cancel: Cancel,
}

impl<G: Game> Teacher<'_, G> {
    /// Runs `source`, and labels each position that it asks about. Asking waits while the engines
    /// are busy, and answers whether to go on.
    pub fn label<T>(
        &self,
        source: impl FnOnce(&mut dyn FnMut(Question<G>) -> bool) -> T,
        write: impl FnMut(&Label) -> io::Result<()> + Send,
    ) -> Result<T, TeacherError> {
        let (sender, questions) = sync_channel(64 * self.engines);
        // The last engine to leave drops the receiver, which frees a source that waits.
        let questions = Arc::new(Mutex::new(questions));
        let write = &Mutex::new(write);
        thread::scope(|scope| {
            let start = |questions: Arc<_>| {
                scope.spawn(move || {
                    self.work(&questions, write).inspect_err(|_| self.cancel.request())
                })
            };
            let engines: Vec<_> = std::iter::repeat_n(questions, self.engines).map(start).collect();
            let result = source(&mut |question| {
                !self.cancel.is_requested() && sender.send(question).is_ok()
            });
            drop(sender);
            engines.into_iter().try_for_each(|engine| {
                engine.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })?;
            Ok(result)
        })
    }

    fn work(
        &self,
        questions: &Mutex<Receiver<Question<G>>>,
        write: &Mutex<impl FnMut(&Label) -> io::Result<()>>,
    ) -> Result<(), TeacherError> {
        let mut player = self.contestant.player()?;
        let mut failures = 0;
        // The last fault, until there has been a label.
        let mut only_faults = Some(None);
        let next = || questions.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
        while let Some(Question { mut game, played, split_key }) = next() {
            let rated = self.rate(&mut *player, &mut game);
            // A search that was broken off is less than the budget says.
            if self.cancel.is_requested() {
                break;
            }
            let fen = game.bare_fen();
            let moves = match rated {
                Ok(moves) => moves,
                Err(fault) if failures + 1 == MAX_FAILURES => {
                    return Err(TeacherError::Failing(MAX_FAILURES, fault));
                }
                Err(fault) => {
                    tracing::warn!("no label for {fen}: the teacher {fault}");
                    failures += 1;
                    only_faults = only_faults.and(Some(Some(fault)));
                    continue;
                }
            };
            (failures, only_faults) = (0, None);
            let history = game.has_history().then(|| PositionLine::of(&game));
            write.lock().unwrap_or_else(PoisonError::into_inner)(&Label {
                format: Label::FORMAT,
                game: G::SPEC.name.to_owned(),
                fen,
                history,
                moves,
                teacher: player.name().unwrap_or(self.name).to_owned(),
                budget: self.budget.clone(),
                scale: Some(self.scale),
                played,
                split_key,
                review: self.is_review,
            })?;
        }
        only_faults.flatten().map_or(Ok(()), |fault| Err(TeacherError::Failing(failures, fault)))
    }

    /// The best move; then each of the student's favourites, or without one the best of the rest.
    fn rate(&self, player: &mut dyn Player<G>, game: &mut G) -> Result<Vec<RatedMove>, String> {
        let legal = game.legal_moves().to_vec();
        let mut favourites = self.favourites(game);
        let mut rated = Vec::<(G::Move, f32)>::new();
        let random = &mut Seed::new(0).random();
        let (moves, lines) = match player.alternatives() {
            Alternatives::None => (1, 1),
            Alternatives::Lines if favourites.is_none() => (1, self.moves),
            _ => (self.moves, 1),
        };
        while rated.len() < moves.min(legal.len()) {
            let mut banned: Vec<_> = rated.iter().map(|&(mv, _)| mv).collect();
            if let Some(favourites) = favourites.as_mut().filter(|_| !rated.is_empty()) {
                let Some(next) = favourites.find(|mv| !banned.contains(mv)) else { break };
                banned = legal.iter().copied().filter(|&mv| mv != next).collect();
            }
            let orders = Orders { banned, lines, cancel: self.cancel.clone(), ..Orders::default() };
            let turn = &mut Turn { game, seat: 0, random, orders: &orders };
            let opinion = match consult_for_score(player, turn, orders.clone()) {
                // Not every engine knows how to leave moves out.
                Err(Forfeit::Illegal(_)) if !rated.is_empty() => break,
                answer => answer.map_err(|forfeit| forfeit.to_string())?,
            };
            let Some(score) = opinion.progress.and_then(|progress| progress.score) else { break };
            let mut add = |mv, score: Assessment| {
                let win = (score.expected_points(self.scale) * 1e5).round() / 1e5;
                // A later search can see further than the first, but the best move stands.
                rated.push((mv, rated.first().map_or(win, |&(_, best)| win.min(best))));
                rated.len()
            };
            // The quickest win or the longest defence would look no better than any other.
            if add(opinion.mv, score) == 1 && !matches!(score, Assessment::Points(_)) {
                break;
            }
            let others = opinion.others.iter().filter(|line| legal.contains(&line.pv[0]));
            others.for_each(|line| _ = line.score.map(|score| add(line.pv[0], score)));
        }
        rated.sort_by(|a, b| b.1.total_cmp(&a.1));
        let rated: Vec<_> =
            rated.into_iter().map(|(mv, win)| RatedMove { text: mv.to_string(), win }).collect();
        if rated.is_empty() { Err("gave no score".to_owned()) } else { Ok(rated) }
    }

    /// The student's likely moves, the likeliest first.
    fn favourites(&self, game: &G) -> Option<impl Iterator<Item = G::Move> + use<G>> {
        let policy = self.student.as_ref()?.evaluate(&[game.sample()]).remove(0).policy;
        let mut moves: Vec<_> =
            policy.into_iter().zip(game.legal_moves().iter().copied()).collect();
        moves.retain(|&(chance, _)| chance >= LEAST_CHANCE);
        moves.sort_by(|a, b| b.0.total_cmp(&a.0));
        Some(moves.into_iter().map(|(_, mv)| mv))
    }
}
