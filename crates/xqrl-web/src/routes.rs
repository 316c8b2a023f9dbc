//! From a path to the work that answers it.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::{BytesRejection, JsonRejection, QueryRejection};
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router, middleware};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use xqrl_games::GameName;
use xqrl_records::game_of_records;
use xqrl_search::Cancel;

use crate::error::{ApiError, ApiResult};
use crate::game_api::GameApi;
use crate::queue::run_blocking;
use crate::requests::{Import, Request};
use crate::runs::Run;
use crate::series::Axis;
use crate::{Server, assets, guard, limits};

type Route = MethodRouter<Arc<Server>>;
type Body<T> = Result<Json<Request<T>>, JsonRejection>;
type Params<T> = Result<Query<T>, QueryRejection>;

pub(crate) fn all(server: Arc<Server>) -> Router {
    let checkpoints =
        |server: &Server| Ok(json!({"checkpoints": Vec::from_iter(server.nets.list())}));
    Router::new()
        .route("/api/info", of_server(Server::info))
        .route("/api/checkpoints", of_server(checkpoints))
        .route("/api/runs", of_server(|server| Ok(json!({"runs": server.runs.list()}))))
        .route(
            "/api/metrics",
            of_run(|_, run, asked| run.metrics(asked.cursor.as_deref()).map(Bytes::from)),
        )
        .route(
            "/api/series",
            of_run(|server, run, asked| server.summaries.series(run, asked.revision.as_deref())),
        )
        .route(
            "/api/reading",
            of_run(|server, run, asked| {
                let (axis, x) = asked
                    .axis
                    .zip(asked.x)
                    .ok_or_else(|| ApiError::bad("give an axis and an x"))?;
                server.summaries.reading(run, axis, x).map(text)
            }),
        )
        .route("/api/log", of_run(|_, run, _| run.log().map(text)))
        .route("/api/games", of_run(|_, run, _| run.games().map(text)))
        .route("/api/position", of_game(|api, request| api.position(request)))
        .route("/api/export", of_game(|api, request| api.export(request)))
        .route("/api/learn", of_game(|api, request| api.learn(request)))
        .route("/api/move", of_search(|api, request, cancel| api.choose_move(request, cancel)))
        .route("/api/analyse", of_search(|api, request, cancel| api.analyse(request, cancel)))
        .route("/api/review", of_search(|api, request, cancel| api.review(request, cancel)))
        .route("/api/import", post(import))
        .method_not_allowed_fallback(async || {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "this route takes another method")
        })
        .fallback(assets::file)
        .layer(DefaultBodyLimit::max(limits::BODY_BYTES))
        .layer(middleware::from_fn_with_state(Arc::clone(&server), guard::admit))
        .layer(middleware::map_response(add_security_headers))
        .with_state(server)
}

/// The page may load nothing from elsewhere, and runs no text as a script.
async fn add_security_headers(mut response: Response) -> Response {
    let headers = [
        (header::CONTENT_SECURITY_POLICY, "default-src 'self'; img-src 'self' data:"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value)));
    response.headers_mut().extend(headers);
    response
}

impl Server {
    fn api(&self, game: Option<GameName>) -> ApiResult<&dyn GameApi> {
        let game = game.unwrap_or(self.game);
        let api = self.games.get(&game).map(Box::as_ref);
        api.ok_or_else(|| ApiError::missing(format!("{game} here")))
    }

    fn info(&self) -> ApiResult {
        Ok(json!({
            "version": env!("CARGO_PKG_VERSION"),
            "game": self.game,
            "defaults": {
                "checkpoint": self.nets.default_id(self.game),
                "simulations": self.defaults.simulations,
                "c_puct": self.defaults.c_puct,
            },
            "limits": {
                "simulations": limits::SIMULATIONS,
                "think_ms": limits::THINK_MS,
                "plies": limits::PLIES,
                "body_bytes": limits::BODY_BYTES,
            },
            "ladder": self.games.iter().map(|(game, api)| (game, api.ladder())).collect::<BTreeMap<_, _>>(),
            "has_runs": self.runs.0.is_some(),
            "has_experience": self.learns,
        }))
    }
}

fn of_server(answer: fn(&Server) -> ApiResult) -> Route {
    get(move |State(server): State<Arc<Server>>| async move {
        let shared = Arc::clone(&server);
        server.queue.read(move || answer(&shared)).await.map(Json)
    })
}

#[derive(Deserialize)]
struct RunQuery {
    run: String,
    cursor: Option<String>,
    revision: Option<String>,
    axis: Option<Axis>,
    x: Option<f64>,
}

fn text(answer: Value) -> Bytes {
    answer.to_string().into()
}

/// The answer is JSON as text, which takes a tenth of the memory, and can be shared.
fn of_run(answer: fn(&Server, &Run, &RunQuery) -> ApiResult<Bytes>) -> Route {
    get(move |State(server): State<Arc<Server>>, query: Params<RunQuery>| async move {
        let (Query(asked), shared) = (query?, Arc::clone(&server));
        let work = move || answer(&shared, &shared.runs.find(&asked.run)?, &asked);
        server
            .queue
            .read(work)
            .await
            .map(|text| ([(header::CONTENT_TYPE, "application/json")], text))
    })
}

fn of_game<T: DeserializeOwned + Send + 'static>(
    answer: fn(&dyn GameApi, Request<T>) -> ApiResult,
) -> Route {
    post(move |State(server): State<Arc<Server>>, body: Body<T>| async move {
        let Json(request) = body?;
        run_blocking(move || answer(server.api(request.game)?, request)).await.map(Json)
    })
}

fn of_search<T: DeserializeOwned + Send + 'static>(
    answer: fn(&dyn GameApi, Request<T>, Cancel) -> ApiResult,
) -> Route {
    post(move |State(server): State<Arc<Server>>, body: Body<T>| async move {
        let Json(request) = body?;
        let shared = Arc::clone(&server);
        let work = move |cancel| answer(shared.api(request.game)?, request, cancel);
        server.queue.search(work).await.map(Json)
    })
}

async fn import(
    State(server): State<Arc<Server>>,
    query: Params<Import>,
    body: Result<Bytes, BytesRejection>,
) -> ApiResult<Json<Value>> {
    let (Query(asked), bytes, shared) = (query?, body?, Arc::clone(&server));
    // Reading cannot be cancelled, so it must leave the other workers free.
    let turn = Arc::clone(&server.importing).lock_owned().await;
    let work = move |_| {
        let _turn = turn;
        let game =
            asked.game.or_else(|| asked.likely.map(|likely| game_of_records(&bytes, likely)));
        let own = shared.api(game)?.import(&bytes, &asked);
        if game.is_some() || own.is_ok() {
            return own;
        }
        shared.api(Some(game_of_records(&bytes, shared.game)))?.import(&bytes, &asked)
    };
    server.queue.search(work).await.map(Json)
}
