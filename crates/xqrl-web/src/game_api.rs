//! The routes that depend on a game's rules.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use serde_json::json;
use xqrl_arena::knowledge::Knowledge;
use xqrl_arena::{PlayerError, Reviewer, Searchable};
use xqrl_env::{Encodable, Evaluator};
use xqrl_games::{GameName, Ruling, Seed, move_texts};
use xqrl_records::{Fault, FormatError, GameResult, Record};
use xqrl_search::{Assessment, Cancel, Orders, Turn, consult, root_visits};

use crate::error::{ApiError, ApiResult, described};
use crate::limits;
use crate::nets::Nets;
use crate::requests::{
    Defaults, Export, Import, Kind, Learn, Move, NetChoice, NoParams, Request, Review, side_named,
    within,
};

/// A [`GameService`] with its game's type erased.
pub(crate) trait GameApi: Send + Sync {
    fn position(&self, request: Request<NoParams>) -> ApiResult;
    fn choose_move(&self, request: Request<Move>, cancel: Cancel) -> ApiResult;
    fn analyse(&self, request: Request<NetChoice>, cancel: Cancel) -> ApiResult;
    fn review(&self, request: Request<Review>, cancel: Cancel) -> ApiResult;
    fn import(&self, bytes: &[u8], asked: &Import) -> ApiResult;
    /// The rating of each rung.
    fn ladder(&self) -> Vec<f64>;
    fn export(&self, request: Request<Export>) -> ApiResult;
    fn learn(&self, request: Request<Learn>) -> ApiResult;
}

pub(crate) struct GameService<G: Encodable> {
    pub knowledge: Knowledge<G>,
    pub nets: Arc<Nets>,
    pub defaults: Defaults,
}

impl<G: Encodable> GameService<G> {
    fn net(&self, choice: &NetChoice) -> ApiResult<Arc<dyn Evaluator<G>>> {
        Ok(self.nets.get(GameName::of::<G>(), choice.checkpoint.as_deref())?)
    }
}

impl<G: Searchable> GameApi for GameService<G> {
    fn position(&self, request: Request<NoParams>) -> ApiResult {
        let game: G = request.replay()?;
        let record = Record::of(&game);
        let mut notation = Vec::new();
        record.replay(game.rules(), |before, mv| notation.push(before.notation(mv)));
        let mut answer = json!(Ruling::of(&game));
        answer["start"] = record.fen().into();
        answer["side"] = G::SPEC.sides[game.side_to_move().index()].into();
        answer["captured"] = game.has_captured().into();
        answer["moves"] = move_texts(game.moves()).into();
        answer["notation"] = notation.into();
        Ok(answer)
    }

    fn choose_move(&self, request: Request<Move>, cancel: Cancel) -> ApiResult {
        let game = &mut request.ongoing::<G>()?;
        let Move { player: asked, seed } = &request.params;
        let spec = asked.spec::<G>(self.defaults)?;
        let net = matches!(asked.kind, Kind::Net | Kind::Mcts)
            .then(|| self.net(&asked.net))
            .transpose()?;
        let load = |_: Option<&Path>| {
            net.clone().ok_or_else(|| PlayerError::Spec("it has no net".to_owned()))
        };
        let knowledge = if asked.knowledge { &self.knowledge } else { &Knowledge::default() };
        let player =
            spec.prepare(&load).and_then(|search| knowledge.advise(&spec, search)?.player());
        let mut player = player.map_err(|cause| ApiError::failed("start the search", cause))?;

        let started = Instant::now();
        let orders = &Orders { cancel, book_seed: Some(*seed), ..Orders::default() };
        let mut random = Seed::new(*seed).child(game.moves().len() as u64).random();
        let turn = &mut Turn { game, seat: 0, random: &mut random, orders };
        let opinion = consult(&mut *player, turn, orders.clone())
            .map_err(|cause| ApiError::failed("search", cause))?;
        let (depth, nodes, score) =
            opinion.progress.map_or((0, 0, None), |last| (last.depth, last.nodes, last.score));
        Ok(json!({
            "move": opinion.mv.to_string(),
            "from_book": player.played_from_book(),
            "time_ms": started.elapsed().as_millis(),
            "depth": depth,
            "nodes": nodes,
            "score": score,
        }))
    }

    fn analyse(&self, request: Request<NetChoice>, cancel: Cancel) -> ApiResult {
        let mut game = request.ongoing::<G>()?;
        let choice = &request.params;
        let net = self.net(choice)?;
        let view = net.evaluate(&[game.sample()]).remove(0);
        let value = (view.value.0 / net.win_value()).clamp(-1.0, 1.0);
        let mut visits = vec![0; view.policy.len()];
        let mut search_value = None;
        if choice.simulations != Some(0) {
            let orders = &Orders { cancel, ..Orders::default() };
            let turn =
                Turn { game: &mut game, seat: 0, random: &mut Seed::new(0).random(), orders };
            let (counts, score) = root_visits(net, &choice.mcts(self.defaults)?, turn);
            visits = counts;
            search_value = Some(2.0 * score.expected_points(Assessment::SCALE) - 1.0);
        }
        let mut moves: Vec<_> = game.legal_moves().iter().zip(view.policy).zip(visits).collect();
        moves.sort_by(|((_, a), _), ((_, b), _)| b.total_cmp(a));
        let row = |((&mv, policy), visits): ((&G::Move, f32), u32)| {
            json!({
                "move": mv.to_string(),
                "notation": game.notation(mv),
                "policy": policy,
                "visits": visits,
            })
        };
        let moves: Vec<_> = moves.into_iter().map(row).collect();
        Ok(json!({"value": value, "search_value": search_value, "moves": moves}))
    }

    fn review(&self, request: Request<Review>, cancel: Cancel) -> ApiResult {
        let whole: G = request.replay()?;
        let ply = within("ply", request.params.ply, 1..=whole.moves().len())?;
        let mut game = whole.start();
        game.play_line(&whole.moves()[..ply - 1]);
        let search = G::alpha_beta(&request.params.search()?);
        let contestant = &search.map_err(|cause| ApiError::failed("start the search", cause))?;
        let reviewer = Reviewer { contestant, scale: Assessment::SCALE, threads: 1, cancel };
        let moves = reviewer.review(
            &game,
            &whole.moves()[ply - 1..ply],
            ply == whole.moves().len(),
            &|| (),
        );
        Ok(json!(moves.map_err(|cause| ApiError::failed("search", cause))?[0]))
    }

    fn import(&self, bytes: &[u8], asked: &Import) -> ApiResult {
        let is_short = |record: &Record<G>| record.moves().len() <= limits::PLIES;
        let games = G::read_records_under(bytes, Default::default(), asked.ranks).into_iter();
        let games: Vec<_> = games
            .map(|game| game.and_then(|it| Some(it).filter(is_short).ok_or(Fault::TooLong)))
            .collect();
        let first = |plies| {
            games.iter().position(|game| game.as_ref().is_ok_and(|it| it.moves().len() >= plies))
        };
        let index = asked.index.or_else(|| first(1)).or_else(|| first(0)).unwrap_or(0);
        let record = games[within("index", index, 0..=games.len() - 1)?].clone()?;
        let entry = |(index, game): (usize, &Result<Record<G>, Fault>)| {
            let mut entry = game.as_ref().map_or_else(described, |record| {
                json!({"plies": record.moves().len(), "result": record.result.name(G::SPEC), "tags": record.tags})
            });
            entry["index"] = index.into();
            entry
        };
        Ok(json!({
            "game": G::SPEC.name,
            "index": index,
            "fen": record.fen(),
            "moves": move_texts(record.moves()),
            "result": record.result.name(G::SPEC),
            "tags": record.tags,
            "games": games.len(),
            "entries": games.iter().enumerate().take(limits::ENTRIES).map(entry).collect::<Vec<_>>(),
        }))
    }

    fn ladder(&self) -> Vec<f64> {
        G::LADDER.iter().map(|rung| rung.elo).collect()
    }

    fn export(&self, request: Request<Export>) -> ApiResult {
        let Export { format, resigned, result, tags } = &request.params;
        let mut record =
            Record::<G>::given_up(&request.replay()?, side_named::<G>(resigned.as_deref())?);
        if let Some(word) = result {
            let unknown = || ApiError::bad(format!("`{word}` is no result in {}", G::SPEC.name));
            record.result = GameResult::named(word, G::SPEC).ok_or_else(unknown)?;
        }
        record.tags.clone_from(tags);
        let unknown = |error| match error {
            FormatError::Unfit(reason) => ApiError::bad(reason),
            _ => ApiError::bad(format!("the format must be {}", G::written_formats())),
        };
        Ok(json!({"text": record.to_text(format, Path::new("")).map_err(unknown)?}))
    }

    fn learn(&self, request: Request<Learn>) -> ApiResult {
        let Learn { id, resigned } = &request.params;
        within("the length of the id", id.len(), 1..=64)?;
        let game = request.replay::<G>()?;
        let resigned = side_named::<G>(resigned.as_deref())?;
        let Some(experience) = &self.knowledge.experience else {
            return Ok(json!({"learned": false}));
        };
        // Its own range of ids, so that no visitor can take back a game of the terminal's.
        let learned = experience.follow(&format!("web-{id}"), &game, resigned);
        Ok(json!({"learned": learned.map_err(|cause| ApiError::failed("keep the game", cause))?}))
    }
}
