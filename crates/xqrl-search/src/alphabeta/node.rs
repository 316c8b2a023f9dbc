//! One thread's principal variation search.

use std::sync::LazyLock;

use super::history::{Context, History};
use super::picker::{Candidate, Hints, Picker};
use super::position::{MoveOf, Position, Verdict};
use super::table::{Bound, Entry};
use super::{DECIDED, MAX_PLY, Shared, WIN};

/// Nodes between looks at the clock.
const POLL_NODES: u64 = 512;

/// `ln(n)`, in 32nds: a late move is reduced by the product of two of these.
static LOGARITHMS: LazyLock<[i32; 64]> =
    LazyLock::new(|| std::array::from_fn(|n| ((n.max(1) as f32).ln() * 32.0) as i32));

/// The search was ended, and its unfinished results are worthless.
pub(super) struct Aborted;

/// The scores that a caller cares about: those above `alpha` and below `beta`.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub alpha: i32,
    pub beta: i32,
}

impl Window {
    /// Asks only whether the score is above `alpha`.
    fn at(alpha: i32) -> Window {
        Window { alpha, beta: alpha + 1 }
    }

    fn is_open(self) -> bool {
        self.beta - self.alpha > 1
    }
}

/// What a node keeps while its children are searched.
struct Frame<P: Position> {
    picker: Picker<P>,
    pv: Vec<MoveOf<P>>,
    /// The tokens of the quiet moves that have failed.
    failures: Vec<usize>,
    /// The token of the move being searched; none for a pass.
    token: Option<usize>,
    /// The static score; none in check.
    evaluation: Option<i32>,
}

pub(super) struct Searcher<'a, P: Position> {
    position: P,
    shared: &'a Shared<'a, P>,
    history: &'a mut History,
    frames: Vec<Frame<P>>,
    /// The moves to choose from.
    pub root_moves: Vec<MoveOf<P>>,
    /// Nodes that the other threads have not been told of.
    unreported: u64,
}

impl<'a, P: Position> Searcher<'a, P> {
    pub fn new(position: P, shared: &'a Shared<'a, P>, history: &'a mut History) -> Self {
        let frame = |_| Frame {
            picker: Picker::default(),
            pv: Vec::new(),
            failures: Vec::new(),
            token: None,
            evaluation: None,
        };
        let frames = (0..MAX_PLY).map(frame).collect();
        Searcher {
            position,
            shared,
            history,
            frames,
            root_moves: shared.root_moves.clone(),
            unreported: 0,
        }
    }

    /// The best line of the last search from the root.
    pub fn pv(&self) -> &[MoveOf<P>] {
        &self.frames[0].pv
    }

    pub fn nodes(&self) -> u64 {
        self.shared.nodes() + self.unreported
    }

    pub fn search(
        &mut self,
        mut depth: i32,
        ply: usize,
        mut window: Window,
    ) -> Result<i32, Aborted> {
        if depth <= 0 {
            return self.quiesce(ply, window);
        }
        if let Some(score) = self.enter(ply)? {
            return Ok(score);
        }
        let is_pv = window.is_open();
        if ply > 0 {
            // No line from here beats a quicker win that is already known.
            window.alpha = window.alpha.max(ply as i32 - WIN);
            window.beta = window.beta.min(WIN - ply as i32 - 1);
            if window.alpha >= window.beta {
                return Ok(window.alpha);
            }
        }
        let entry = self.shared.table.get(self.position.key());
        let trusted = entry.filter(|entry| !is_pv && i32::from(entry.depth) >= depth);
        if let Some(score) = trusted.and_then(|entry| settles(entry, ply, window)) {
            return Ok(score);
        }
        let evaluation = self.evaluate(ply, entry);
        let earlier = ply.checked_sub(2).and_then(|ply| self.frames[ply].evaluation);
        let is_improving = evaluation > earlier;
        let is_selective = ply >= P::FULL_WIDTH_PLIES.max(1);
        let may_cut = is_selective && !is_pv && window.beta.abs() < DECIDED;
        if let Some(evaluation) = evaluation.filter(|_| may_cut)
            && let Some(score) =
                self.cut_early(depth, ply, window.beta, evaluation, is_improving)?
        {
            return Ok(score);
        }
        let table_move = entry.map_or(0, |entry| entry.code);
        // With no move from the table, the order is poor; a shallower search finds one cheaply.
        depth -= i32::from(table_move == 0 && depth >= 4 && is_selective);

        self.fill_picker(ply, false, table_move);
        let is_forced = self.frames[ply].picker.len() == 1;
        let mut best = ply as i32 - WIN;
        let mut best_code = 0;
        let mut tried = 0;
        while let Some(candidate) = self.frames[ply].picker.next() {
            // When the question is how soon the game ends, static scores say nothing.
            let is_about_mate =
                P::SEEKS_QUICKEST_WIN && (window.alpha >= DECIDED || window.beta <= -DECIDED);
            let may_prune = is_selective && best > -DECIDED && !is_about_mate;
            let deficit = evaluation.filter(|_| may_prune).map(|score| window.alpha - score);
            let is_futile = deficit
                .is_some_and(|deficit| is_futile(candidate, depth, tried, deficit, is_improving));

            let may_hang = deficit.is_some() && depth <= 6 && !is_futile;
            let hangs = may_hang && self.exchange(candidate) < -60 * depth;
            let token = self.make(ply, candidate.mv);
            let checks = self.position.in_check();
            if (is_futile && !checks) || (hangs && (!checks || depth <= 1)) {
                self.position.unmake();
                continue;
            }
            // Checks can go on for very long, so not every one is extended.
            let extends = ply < 2 * depth as usize + 8
                && (is_forced || (P::EXTENDS_CHECKS && checks && !hangs && (is_pv || depth <= 3)));
            let next_depth = depth - 1 + i32::from(extends);
            let calm = i32::from(!is_pv) + i32::from(!is_improving)
                - i32::from(checks)
                - i32::from(evaluation.is_none());
            let least_depth = P::FULL_WIDTH_PLIES.saturating_sub(ply + 1).max(1) as i32;
            let reduction = late_reduction(candidate, depth, tried, calm)
                .clamp(0, (next_depth - least_depth).max(0));
            let reduction = if is_about_mate || (ply == 0 && depth <= 6) { 0 } else { reduction };
            let score = self.search_move(next_depth, ply, window, (tried > 0).then_some(reduction));
            self.position.unmake();
            let score = score?;
            tried += 1;
            best = best.max(score);
            if score > window.alpha {
                window.alpha = score;
                best_code = P::code(candidate.mv);
                self.extend_pv(ply, candidate.mv);
            }
            if score >= window.beta {
                self.reward(ply, depth, (candidate.gain == 0).then_some((token, best_code)));
                break;
            }
            if candidate.gain == 0 {
                self.frames[ply].failures.push(token);
            }
        }
        self.store(ply, depth, best, best_code, window.beta);
        Ok(best)
    }

    /// Searches the move just made. Any but the first is expected to fail, and is tried with
    /// less depth and the narrowest window until it proves otherwise.
    fn search_move(
        &mut self,
        depth: i32,
        ply: usize,
        window: Window,
        reduction: Option<i32>,
    ) -> Result<i32, Aborted> {
        let mut reply = |depth, Window { alpha, beta }| {
            Ok(-self.search(depth, ply + 1, Window { alpha: -beta, beta: -alpha })?)
        };
        let Some(reduction) = reduction else { return reply(depth, window) };
        let mut score = reply(depth - reduction, Window::at(window.alpha))?;
        if score > window.alpha && reduction > 0 {
            score = reply(depth, Window::at(window.alpha))?;
        }
        if score > window.alpha && window.is_open() { reply(depth, window) } else { Ok(score) }
    }

    /// A score of at least `beta`, if the mover is so far ahead that no move needs searching.
    fn cut_early(
        &mut self,
        depth: i32,
        ply: usize,
        beta: i32,
        evaluation: i32,
        is_improving: bool,
    ) -> Result<Option<i32>, Aborted> {
        let lead = evaluation - beta;
        if depth <= 6 && lead >= 20 + 70 * depth - 40 * i32::from(is_improving) {
            return Ok(Some(beta + lead / 2));
        }
        let has_just_passed = self.context(ply)[0].is_none();
        if depth < 3 || lead < 0 || has_just_passed || !self.position.try_pass() {
            return Ok(None);
        }
        self.frames[ply].token = None;
        let reduction = 3 + depth / 4 + (lead / 200).min(2);
        let reply = self.search(depth - 1 - reduction, ply + 1, Window::at(-beta));
        self.position.unmake();
        // A win that needs a pass is none.
        let score = -reply?;
        Ok((score >= beta).then_some(if score < DECIDED { score } else { beta }))
    }

    /// Plays out the captures, so that no position is judged in the middle of an exchange.
    fn quiesce(&mut self, ply: usize, mut window: Window) -> Result<i32, Aborted> {
        if let Some(score) = self.enter(ply)? {
            return Ok(score);
        }
        let entry = self.shared.table.get(self.position.key());
        let trusted = entry.filter(|_| !window.is_open());
        if let Some(score) = trusted.and_then(|entry| settles(entry, ply, window)) {
            return Ok(score);
        }
        if let Some(plies) = self.position.forced_win() {
            return Ok(WIN - ply as i32 - plies as i32);
        }
        let evaluation = self.evaluate(ply, entry);
        let mut best = evaluation.unwrap_or(ply as i32 - WIN);
        let mut best_code = 0;
        if best < window.beta {
            window.alpha = window.alpha.max(best);
            self.fill_picker(ply, evaluation.is_some(), entry.map_or(0, |entry| entry.code));
        }
        while best < window.beta
            && let Some(candidate) = self.frames[ply].picker.next()
        {
            let is_hopeless = match evaluation {
                Some(own) => candidate.exchange < 0 || own + candidate.gain + 200 < window.alpha,
                // One quiet way out of check shows that it is no mate.
                None => candidate.gain == 0 && best > -DECIDED,
            };
            if is_hopeless {
                continue;
            }
            self.make(ply, candidate.mv);
            let reply = self.quiesce(ply + 1, Window { alpha: -window.beta, beta: -window.alpha });
            self.position.unmake();
            best = best.max(-reply?);
            if best > window.alpha {
                window.alpha = best;
                best_code = P::code(candidate.mv);
                self.extend_pv(ply, candidate.mv);
            }
        }
        self.store(ply, 0, best, best_code, window.beta);
        Ok(best)
    }

    /// Counts a node, and gives its score if the game or the stack ends there.
    fn enter(&mut self, ply: usize) -> Result<Option<i32>, Aborted> {
        self.unreported += 1;
        let is_poll = self.unreported == POLL_NODES;
        if is_poll && self.shared.is_over(std::mem::take(&mut self.unreported)) {
            return Err(Aborted);
        }
        self.frames[ply].pv.clear();
        self.frames[ply].failures.clear();
        Ok(match self.position.verdict(ply).filter(|_| ply > 0) {
            Some(Verdict::WinIn(plies)) => Some(WIN - ply as i32 - plies as i32),
            Some(Verdict::LossIn(plies)) => Some(ply as i32 + plies as i32 - WIN),
            Some(Verdict::Draw) => Some(0),
            None => (ply + 1 == MAX_PLY).then(|| self.position.evaluate(self.shared.weights)),
        })
    }

    fn evaluate(&mut self, ply: usize, entry: Option<Entry>) -> Option<i32> {
        let fresh = || self.position.evaluate(self.shared.weights).clamp(-DECIDED / 2, DECIDED / 2);
        let evaluation = (!self.position.in_check())
            .then(|| entry.map_or_else(fresh, |entry| entry.evaluation.into()));
        self.frames[ply].evaluation = evaluation;
        evaluation
    }

    fn exchange(&self, candidate: Candidate<MoveOf<P>>) -> i32 {
        if candidate.gain == 0 { self.position.exchange(candidate.mv) } else { candidate.exchange }
    }

    fn context(&self, ply: usize) -> Context {
        [1, 2].map(|back| self.frames[ply.checked_sub(back)?].token)
    }

    fn fill_picker(&mut self, ply: usize, only_gains: bool, table_move: u16) {
        let hints = Hints { table_move, history: self.history, context: self.context(ply), ply };
        self.frames[ply].picker.fill(&self.position, only_gains, &hints);
        if ply == 0 {
            self.frames[0].picker.restrict(&self.root_moves, &self.position, &hints);
        }
    }

    fn make(&mut self, ply: usize, mv: MoveOf<P>) -> usize {
        let token = self.position.token(mv);
        self.frames[ply].token = Some(token);
        self.position.make(mv);
        token
    }

    fn extend_pv(&mut self, ply: usize, mv: MoveOf<P>) {
        let [frame, next, ..] = &mut self.frames[ply..] else {
            unreachable!("the last ply makes no move")
        };
        frame.pv.clear();
        frame.pv.push(mv);
        frame.pv.extend(&next.pv);
    }

    /// Learns from a refutation: a quiet one is given by its token and its code.
    fn reward(&mut self, ply: usize, depth: i32, quiet: Option<(usize, u16)>) {
        let Some((token, code)) = quiet else { return };
        let context = self.context(ply);
        let bonus = (120 * depth - 60).min(1200);
        self.history.add_killer(ply, code);
        self.history.reward(context, token, bonus);
        for &failure in &self.frames[ply].failures {
            self.history.reward(context, failure, -bonus);
        }
    }

    fn store(&self, ply: usize, depth: i32, score: i32, code: u16, beta: i32) {
        let bound = match code {
            _ if score >= beta => Bound::AtLeast,
            0 => Bound::AtMost,
            _ => Bound::Exact,
        };
        // With moves banned, the root's score is not the position's; only its move is kept.
        let (score, bound) = if ply == 0 { (-WIN, Bound::AtLeast) } else { (score, bound) };
        let depth = depth.min(200) as u8;
        let evaluation = self.frames[ply].evaluation.unwrap_or(0) as i16;
        let score = shifted(score, ply as i32) as i16;
        self.shared.table.put(self.position.key(), Entry { code, score, evaluation, depth, bound });
    }
}

/// The table counts a win's distance from its own position, and the search from the root.
fn shifted(score: i32, plies: i32) -> i32 {
    if score.abs() < DECIDED { score } else { score + score.signum() * plies }
}

/// An entry's score, if it answers what `window` asks.
fn settles(entry: Entry, ply: usize, window: Window) -> Option<i32> {
    let score = shifted(entry.score.into(), -(ply as i32));
    let is_enough = match entry.bound {
        Bound::Exact => true,
        Bound::AtLeast => score >= window.beta,
        Bound::AtMost => score <= window.alpha,
    };
    is_enough.then_some(score)
}

/// Whether a quiet move comes too late, or has too far to go, to be worth a shallow search.
fn is_futile<M>(
    candidate: Candidate<M>,
    depth: i32,
    tried: i32,
    deficit: i32,
    is_improving: bool,
) -> bool {
    let patience = (6 + 2 * depth * depth) / (2 - i32::from(is_improving));
    candidate.gain == 0 && depth <= 7 && (tried >= patience || deficit > 60 + 70 * depth)
}

/// Plies by which a move after `tried` others is searched less. `calm` adds half a ply each.
fn late_reduction<M>(candidate: Candidate<M>, depth: i32, tried: i32, calm: i32) -> i32 {
    if depth < 3 || tried < 2 || (candidate.gain > 0 && candidate.exchange >= 0) {
        return 0;
    }
    let [depth, tried] = [depth, tried].map(|n| LOGARITHMS[n.min(63) as usize]);
    (depth * tried * 9 / 20 + 256 + 512 * calm - candidate.history / 5) / 1024
}
