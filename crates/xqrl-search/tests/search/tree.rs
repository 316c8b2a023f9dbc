//! The tree search, driven by hand.

use xqrl_env::{Evaluation, Evaluator};
use xqrl_games::xiangqi::{Move, START_FEN, Xiangqi};
use xqrl_games::{Game, MoverValue, Side};
use xqrl_search::testing::PieceCounter;
use xqrl_search::{RootMove, SearchTree};

use crate::support::game;

const C_PUCT: f32 = 1.5;

/// Runs `rounds` batches, with up to four leaves of each tree in a batch.
fn search(trees: &mut [SearchTree<Xiangqi>], rounds: usize) {
    let net = PieceCounter::default();
    for _ in 0..rounds {
        let samples: Vec<_> = trees.iter_mut().flat_map(|tree| tree.gather(4)).collect();
        let mut evaluations = net.evaluate(&samples).into_iter();
        trees.iter_mut().for_each(|tree| tree.apply(&mut evaluations, net.win_value()));
    }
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
    assert_eq!(tree.value(), None);
    tree.apply([Evaluation { policy: vec![0.25, 0.75], value: MoverValue(0.0) }], 2.0);
    assert_eq!(tree.gather(1).len(), 1);
    tree.apply([Evaluation { policy: Vec::new(), value: MoverValue(-1.0) }], 2.0);
    let seen: Vec<_> = tree.root_moves().map(|it| (it.prior, it.visits, it.q)).collect();
    assert_eq!(seen, [(0.25, 0, None), (0.75, 1, Some(MoverValue(0.5)))]);
    assert_eq!(tree.value(), Some(MoverValue(0.25)));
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
fn a_proved_root_has_no_visits_to_learn_from_but_a_best_move_and_a_value() {
    let mut game = game("3k5/R8/9/9/9/9/9/9/p7R/4K4 w", "");
    let tree = searched(game.clone(), 5);
    assert!(tree.is_proven());
    assert!(tree.root_moves().all(|root_move| root_move.visits == 0 && root_move.prior == 0.0));
    assert_eq!(tree.value(), Some(MoverValue(1.0)));
    game.play(tree.best_line().unwrap().0[0]);
    assert_eq!(game.outcome().unwrap().winner, Some(Side::First));
    assert_eq!(SearchTree::new(game, C_PUCT).value(), Some(MoverValue(-1.0)));
}
