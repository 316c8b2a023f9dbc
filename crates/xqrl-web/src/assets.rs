//! The page's files, which are built in.

use axum::http::{Uri, header};
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, include_dir};

use crate::error::{ApiError, ApiResult};

static ASSETS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/ui/assets");

pub(crate) async fn file(uri: Uri) -> ApiResult<Response> {
    let path = uri.path().trim_start_matches('/');
    let path = if path.is_empty() { "index.html" } else { path };
    let file = ASSETS.get_file(path).ok_or_else(|| ApiError::missing("such page or route"))?;
    let kind = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    Ok(([(header::CONTENT_TYPE, kind)], file.contents()).into_response())
}
