//! The tree search, driven by hand.

use std::cell::Cell;

use xqrl_env::{Evaluation, Evaluator};
use xqrl_games::xiangqi::{FenError, Move, Rules, START_FEN, Sample, Xiangqi};
use xqrl_games::{Game, GameSpec, MoverValue, Outcome, RuleBook, Side};
use xqrl_search::{RootMove, SearchTree};

use crate::support::{PieceCounter, game};

const C_PUCT: f32 = 1.5;

/// Runs `rounds` batches, with up to four leaves of each tree in a batch.
fn search<G: Game<Sample = Sample>>(trees: &mut [SearchTree<G>], rounds: usize) -> usize {
    let net = PieceCounter::default();
    let mut leaves = 0;
    for _ in 0..rounds {
        let samples: Vec<_> = trees.iter_mut().flat_map(|tree| tree.gather(4)).collect();
        let mut evaluations = net.evaluate(&samples).into_iter();
        trees.iter_mut().for_each(|tree| tree.apply(&mut evaluations, net.win_value()));
        leaves += samples.len();
    }
    leaves
}

fn searched(game: Xiangqi, rounds: usize) -> SearchTree<Xiangqi> {
    let mut tree = SearchTree::new(game, C_PUCT);
    search(std::slice::from_mut(&mut tree), rounds);
    tree
}

fn root_moves(tree: &SearchTree<Xiangqi>) -> Vec<RootMove<Move>> {
    tree.root_moves().collect()
}

fn visits(tree: &SearchTree<Xiangqi>) -> u64 {
    tree.root_moves().map(|root_move| u64::from(root_move.visits)).sum()
}

#[test]
fn trees_that_share_a_batch_search_as_each_does_alone() {
    let games = [
        game(START_FEN, ""),
        // A mate in one, whose tree adds nothing to the batch.
        game("3k5/R8/9/9/9/9/9/9/p7R/4K4 w", ""),
        game(START_FEN, "b2b9 h7h0 b9d9"),
        game(START_FEN, "h0g2 h9g7 g2h0 g7h9 h0g2 h9g7"),
    ];
    let mut trees = games.clone().map(|game| SearchTree::new(game, C_PUCT));
    search(&mut trees, 50);
    for (tree, game) in trees.iter().zip(games) {
        assert!(tree.root_moves().map(|root_move| root_move.mv).eq(game.legal_moves().to_vec()));
        assert_eq!(root_moves(tree), root_moves(&searched(game, 50)));
    }
    assert!(trees[1].is_proven());
    assert!(visits(&trees[0]) > 100);
    assert_eq!(visits(&trees[0]), trees[0].simulations() - 1);
}

#[test]
fn a_root_move_has_its_prior_and_the_movers_value() {
    let mut tree = SearchTree::new(game("3k5/9/9/9/9/9/9/9/9/5K3 w", ""), C_PUCT);
    assert_eq!(tree.gather(4).len(), 1, "nothing lies beyond a root that waits");
    tree.apply([Evaluation { policy: vec![0.25, 0.75], value: MoverValue(0.0) }], 2.0);
    assert_eq!(tree.gather(1).len(), 1);
    tree.apply([Evaluation { policy: Vec::new(), value: MoverValue(-1.0) }], 2.0);
    let seen: Vec<_> = tree.root_moves().map(|it| (it.prior, it.visits, it.q)).collect();
    assert_eq!(seen, [(0.25, 0, None), (0.75, 1, Some(MoverValue(0.5)))]);
}

#[test]
fn a_tree_is_reused_only_further_along_its_own_game() {
    let tree = searched(game(START_FEN, "h2e2"), 100);
    let most = tree.root_moves().max_by_key(|root_move| root_move.visits).unwrap();
    let next = tree.reuse_for(game(START_FEN, &format!("h2e2 {}", most.mv)));
    assert!(most.visits > 1);
    assert_eq!((visits(&next), next.simulations()), (u64::from(most.visits) - 1, 0));
    assert_eq!(tree.reuse_for(game(START_FEN, "b2e2")).size(), 1);
    assert_eq!(tree.reuse_for(game(&START_FEN.replacen('n', "1", 1), "h2e2")).size(), 1);
}

#[test]
fn a_game_without_moves_asks_for_nothing() {
    let mut tree = SearchTree::new(game("3k5/R8/9/9/9/9/9/9/p7R/4K4 w", "i1i9"), C_PUCT);
    assert!(tree.gather(4).is_empty() && tree.is_proven());
    assert_eq!(tree.best_line(), None);
}

#[test]
fn moves_are_generated_once_for_each_leaf() {
    let mut trees = [SearchTree::new(Counted::new(Rules::default()), C_PUCT)];
    let evaluated = search(&mut trees, 100);
    assert!(evaluated > 200);
    // A leaf that is proved at once is expanded, but not evaluated.
    assert!((evaluated..=trees[0].simulations() as usize).contains(&GENERATIONS.get()));
}

thread_local! {
    static GENERATIONS: Cell<usize> = const { Cell::new(0) };
}

/// Xiangqi, counting each call that makes it list the legal moves.
#[derive(Clone)]
struct Counted(Xiangqi);

impl Counted {
    fn generating(&mut self) -> &mut Xiangqi {
        GENERATIONS.set(GENERATIONS.get() + 1);
        &mut self.0
    }
}

#[rustfmt::skip]
impl Game for Counted {
    type Move = Move;
    type Rules = Rules;
    type Sample = Sample;
    type FenError = FenError;
    const SPEC: GameSpec = Xiangqi::SPEC;

    fn play(&mut self, mv: Move) { self.generating().play(mv) }
    fn play_line(&mut self, line: &[Move]) { self.generating().play_line(line) }
    fn undo(&mut self) -> Option<Move> { self.generating().undo() }

    fn outcome_after(&mut self, mv: Move) -> Option<Outcome> { self.0.outcome_after(mv) }
    fn rules_in(book: &RuleBook) -> Rules { Xiangqi::rules_in(book) }
    fn new(rules: Rules) -> Self { Self(Xiangqi::new(rules)) }
    fn from_fen(fen: &str, rules: Rules) -> Result<Self, FenError> { Xiangqi::from_fen(fen, rules).map(Self) }
    fn fen(&self) -> String { self.0.fen() }
    fn rules(&self) -> Rules { self.0.rules() }
    fn moves(&self) -> &[Move] { self.0.moves() }
    fn side_to_move(&self) -> Side { self.0.side_to_move() }
    fn legal_moves(&self) -> &[Move] { self.0.legal_moves() }
    fn outcome(&self) -> Option<Outcome> { self.0.outcome() }
    fn greedy_score(&self, mv: Move) -> i32 { self.0.greedy_score(mv) }
    fn sample(&self) -> Sample { self.0.sample() }
    fn abridged(&self) -> Self { Self(self.0.abridged()) }
}
