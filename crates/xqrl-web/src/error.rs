use std::fmt::Display;

use axum::Json;
use axum::extract::rejection::{BytesRejection, JsonRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

/// What a route answers.
pub(crate) type ApiResult<T = Value> = Result<T, ApiError>;

/// Why a request was not carried out.
#[derive(Debug)]
pub(crate) struct ApiError(pub StatusCode, pub String);

impl ApiError {
    pub fn bad(reason: impl Display) -> ApiError {
        ApiError(StatusCode::BAD_REQUEST, reason.to_string())
    }

    pub fn missing(what: impl Display) -> ApiError {
        ApiError(StatusCode::NOT_FOUND, format!("there is no {what}"))
    }

    /// The cause may name the server's files, so only the log gets it.
    pub fn failed(what: &str, cause: impl Display) -> ApiError {
        tracing::warn!("{cause}");
        let reason = format!("cannot {what}; the server's log says why");
        ApiError(StatusCode::INTERNAL_SERVER_ERROR, reason)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

macro_rules! from_rejections {
    ($($rejection:ty),+) => {$(
        impl From<$rejection> for ApiError {
            fn from(rejection: $rejection) -> ApiError {
                ApiError(rejection.status(), rejection.body_text())
            }
        }
    )+};
}

from_rejections!(BytesRejection, JsonRejection, QueryRejection);
