use std::fmt::Display;

use axum::Json;
use axum::extract::rejection::{BytesRejection, JsonRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use xqrl_records::Fault;

/// What a route answers.
pub(crate) type ApiResult<T = Value> = Result<T, ApiError>;

/// Why a request was not carried out.
#[derive(Debug)]
pub(crate) struct ApiError(StatusCode, Value);

/// A record's fault, with what the page needs to word it in its own language.
pub(crate) fn described(fault: &Fault) -> Value {
    let (ply, text) = fault.faulty_move().unzip();
    json!({"error": fault.to_string(), "code": fault.code(), "ply": ply, "move": text})
}

impl From<Fault> for ApiError {
    fn from(fault: Fault) -> ApiError {
        ApiError(StatusCode::BAD_REQUEST, described(&fault))
    }
}

impl ApiError {
    pub fn new(status: StatusCode, reason: impl Display) -> ApiError {
        ApiError(status, json!({"error": reason.to_string()}))
    }

    pub fn bad(reason: impl Display) -> ApiError {
        ApiError::new(StatusCode::BAD_REQUEST, reason)
    }

    pub fn missing(what: impl Display) -> ApiError {
        ApiError::new(StatusCode::NOT_FOUND, format!("there is no {what}"))
    }

    /// The cause may name the server's files, so only the log gets it.
    pub fn failed(what: &str, cause: impl Display) -> ApiError {
        tracing::warn!("{cause}");
        let reason = format!("cannot {what}; the server's log says why");
        ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, reason)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.0, Json(self.1)).into_response()
    }
}

macro_rules! from_rejections {
    ($($rejection:ty),+) => {$(
        impl From<$rejection> for ApiError {
            fn from(rejection: $rejection) -> ApiError {
                ApiError::new(rejection.status(), rejection.body_text())
            }
        }
    )+};
}

from_rejections!(BytesRejection, JsonRejection, QueryRejection);
