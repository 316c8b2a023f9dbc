//! A search with a book, a prior or experience.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rand::Rng;
use xqrl_env::Encodable;
use xqrl_search::{
    AlphaBetaSpec, Assessment, Forfeit, Limits, MctsSpec, Orders, Player, Progress, Turn, consult,
};

use super::Knowledge;
use crate::PlayerSpec;

/// A book move fails its check if it is this many points worse than the best: about a soldier.
const BOOK_TOLERANCE: i32 = 100;
/// Searches for a preferred move, after the first.
const MAX_RESEARCHES: usize = 3;
/// With less time than this for a move, a preference costs too much of the search.
const TIGHT_CLOCK: Duration = Duration::from_millis(200);
/// The search keeps its tree of the game at one seat, and searches again at the other.
const GAME_SEAT: usize = 0;
const SPARE_SEAT: usize = 1;

/// It plays one game at a time.
pub(super) struct KnowledgePlayer<G: Encodable> {
    knowledge: Knowledge<G>,
    search: Box<dyn Player<G>>,
    /// Checks the book's moves, if there is a book.
    checker: Option<Box<dyn Player<G>>>,
    /// The limits that the search was named with, and those that it has without any.
    limits: [Limits; 2],
    searches_by_depth: bool,
    drawn_seed: Option<u64>,
    played_from_book: bool,
}

impl<G: Encodable> KnowledgePlayer<G> {
    pub fn new(
        knowledge: Knowledge<G>,
        spec: &PlayerSpec,
        search: Box<dyn Player<G>>,
        checker: Option<Box<dyn Player<G>>>,
    ) -> Self {
        let searches_by_depth = matches!(spec, PlayerSpec::AlphaBeta(_));
        let defaults = if searches_by_depth {
            AlphaBetaSpec::default_limits()
        } else {
            MctsSpec::default_limits()
        };
        let limits = [spec.limits().unwrap_or_default(), defaults];
        KnowledgePlayer {
            knowledge,
            search,
            checker,
            limits,
            searches_by_depth,
            drawn_seed: None,
            played_from_book: false,
        }
    }

    /// The book's move, if a short search finds nothing much better.
    fn book_move(&mut self, turn: &mut Turn<'_, G>, limits: Limits) -> Option<G::Move> {
        let book = self.knowledge.book.as_ref()?;
        let checker = self.checker.as_deref_mut()?;
        let drawn = || *self.drawn_seed.get_or_insert_with(|| turn.random.next_u64());
        let seed = turn.orders.book_seed.unwrap_or_else(drawn);
        let mv = book.draw(turn.game, &turn.orders.banned, seed)?;
        let time = Limits { hard: limits.hard.map(|time| time / 4), ..Limits::default() };
        // What earlier checks left in the table must not change the verdict after an undo.
        checker.new_game(GAME_SEAT);
        let allowed = turn.allowed();
        let (_, best) = rate(checker, turn, &allowed, time)?;
        let (progress, own) = rate(checker, turn, &[mv], time)?;
        (own >= best - BOOK_TOLERANCE).then(|| (turn.orders.report)(&progress)).map(|()| mv)
    }

    /// Each allowed move with its preference: how likely a person is to play it, times how
    /// well it has done before.
    fn preferences(&self, turn: &Turn<'_, G>) -> Vec<(G::Move, f32)> {
        let game = &*turn.game;
        let Knowledge { prior, experience, .. } = &self.knowledge;
        let even = || vec![1.0; game.legal_moves().len()];
        let policy =
            prior.as_ref().map_or_else(even, |net| net.evaluate(&[game.sample()]).remove(0).policy);
        let odds = experience.as_ref().map_or_else(even, |experience| experience.odds(game));
        let preferences = policy.into_iter().zip(odds).map(|(policy, odds)| policy * odds);
        let moves = game.legal_moves().iter().copied().zip(preferences);
        moves.filter(|(mv, _)| !turn.orders.banned.contains(mv)).collect()
    }

    /// Searches the moves that are preferred to the choice so far, and takes the best of them
    /// while that stays within the margin of the `first` search.
    fn reconsider(
        &mut self,
        turn: &mut Turn<'_, G>,
        first: &Progress<G>,
        limits: Limits,
        started: Instant,
    ) -> Option<Progress<G>> {
        let Some(Assessment::Points(best)) = first.score else { return None };
        let preferences = self.preferences(turn);
        let mut choice = None::<Progress<G>>;
        let depth = self.searches_by_depth.then_some(first.depth);
        let turn = &mut Turn { game: turn.game, seat: SPARE_SEAT, random: turn.random, ..*turn };
        for _ in 0..MAX_RESEARCHES {
            let chosen = choice.as_ref().unwrap_or(first).pv[0];
            let &(_, bar) = preferences.iter().find(|&&(mv, _)| mv == chosen)?;
            let rivals = preferences.iter().filter(|&&(_, preference)| preference > bar);
            let rivals: Vec<_> = rivals.map(|&(mv, _)| mv).collect();
            let hard = limits.hard.map(|time| time.saturating_sub(started.elapsed()));
            // A search of fewer moves needs fewer simulations for each to get as many.
            let nodes =
                limits.nodes.map(|nodes| if depth.is_some() { nodes } else { nodes.div_ceil(2) });
            let found =
                rate(&mut *self.search, turn, &rivals, Limits { depth, nodes, soft: None, hard });
            let is_thorough = |progress: &Progress<G>| match depth {
                Some(depth) => progress.depth >= depth,
                None => 4 * progress.nodes >= first.nodes,
            };
            let least = best - self.knowledge.margin;
            match found.filter(|(progress, points)| is_thorough(progress) && *points >= least) {
                Some((progress, _)) => choice = Some(progress),
                None => break,
            }
        }
        choice
    }
}

/// Silently searches only `moves`, and gives the best with its points, unless the game is decided.
fn rate<G: Encodable>(
    player: &mut dyn Player<G>,
    turn: &mut Turn<'_, G>,
    moves: &[G::Move],
    limits: Limits,
) -> Option<(Progress<G>, i32)> {
    if moves.is_empty() || turn.orders.cancel.is_requested() {
        return None;
    }
    let banned = turn.game.legal_moves().iter().copied().filter(|mv| !moves.contains(mv)).collect();
    let orders = Orders {
        limits: Some(limits),
        banned,
        lines: 1,
        report: Arc::new(|_| ()),
        ..turn.orders.clone()
    };
    let progress = consult(player, turn, orders).ok()?.progress?;
    let Assessment::Points(points) = progress.score? else { return None };
    Some((progress, points))
}

impl<G: Encodable> Player<G> for KnowledgePlayer<G> {
    fn play(&mut self, turn: Turn<'_, G>) -> Result<G::Move, Forfeit> {
        let started = Instant::now();
        let mut turn = Turn { seat: GAME_SEAT, ..turn };
        let limits = turn.orders.limits_for(self.limits[0], self.limits[1]);
        // A search without a limit is an analysis, which wants the search's own opinion.
        let book_move = (!limits.is_empty()).then(|| self.book_move(&mut turn, limits)).flatten();
        self.played_from_book = book_move.is_some();
        if let Some(mv) = book_move {
            return Ok(mv);
        }
        let has_time = limits.soft.or(limits.hard).is_none_or(|time| time >= TIGHT_CLOCK);
        let Knowledge { prior, experience, .. } = &self.knowledge;
        let has_preference = has_time && (prior.is_some() || experience.is_some());
        // A depth begun in the second half of the time is seldom finished, so that half is spared.
        let soft = limits.soft.map(|time| if has_preference { time / 2 } else { time });
        let hard = limits.hard.map(|time| time.saturating_sub(started.elapsed()));
        let orders =
            Orders { limits: Some(Limits { soft, hard, ..limits }), ..turn.orders.clone() };
        let first = consult(&mut *self.search, &mut turn, orders)?;
        let progress = first.progress.filter(|_| has_preference && !limits.is_empty());
        // On a clock the hard limit is for emergencies, and a preference is none.
        let limits = Limits { hard: limits.soft.or(limits.hard), ..limits };
        let choice = progress.and_then(|first| self.reconsider(&mut turn, &first, limits, started));
        Ok(choice.inspect(&*turn.orders.report).map_or(first.mv, |progress| progress.pv[0]))
    }

    fn played_from_book(&self) -> bool {
        self.played_from_book
    }

    fn new_game(&mut self, _seat: usize) {
        self.search.new_game(GAME_SEAT);
        self.drawn_seed = None;
    }
}
