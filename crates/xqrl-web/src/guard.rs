//! Whom the server answers. Another site's page must not reach it through a visitor's browser,
//! either by a post, or by a name of its own that it has pointed at this machine.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Extension;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{DefaultBodyLimit, FromRequest, Request, State};
use axum::http::header::{CONTENT_TYPE, HOST, ORIGIN};
use axum::http::uri::{Authority, Uri};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use tokio::time::timeout;

use crate::error::{ApiError, ApiResult};
use crate::{Server, limits};

/// The address that a connection came in on.
#[derive(Clone, Copy)]
pub(crate) struct LocalAddress(pub IpAddr);

/// The names that a server is known by, besides its addresses and the loopback names.
#[derive(Clone, Debug, Default)]
pub struct Hosts {
    /// The machine's own.
    pub own: Vec<String>,
    /// Those that it was told of, such as a proxy's. Their pages may post on any port.
    pub allowed: Vec<String>,
}

/// A host as it is compared: in lower case, and without brackets or a last dot.
fn plain(host: &str) -> String {
    host.trim_matches(['[', ']']).trim_end_matches('.').to_lowercase()
}

impl Hosts {
    fn check(&self, method: &Method, headers: &HeaderMap, local: IpAddr) -> ApiResult<()> {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let is_among =
            |names: &[String], host: &str| names.iter().any(|name| plain(name) == plain(host));
        let is_known = |host: &str| match plain(host).parse::<IpAddr>() {
            Ok(ip) if ip.is_loopback() || ip.is_unspecified() || ip == local.to_canonical() => true,
            _ => {
                plain(host).rsplit('.').next() == Some("localhost")
                    || is_among(&self.own, host)
                    || is_among(&self.allowed, host)
            }
        };
        let refuse = |reason: &str| Err(ApiError::new(StatusCode::FORBIDDEN, reason));
        // Every browser sends one.
        let Some(host) = text(HOST) else { return Ok(()) };
        let Some(host) = host.parse::<Authority>().ok().filter(|it| is_known(it.host())) else {
            return refuse(
                "this server does not answer to that host; start it with --allow-host NAME",
            );
        };
        let Some(origin) = text(ORIGIN).filter(|_| !method.is_safe()) else { return Ok(()) };
        let origin = origin.parse::<Uri>().ok().filter(|uri| uri.scheme().is_some());
        let is_ours =
            |origin: &Authority| *origin == host || is_among(&self.allowed, origin.host());
        if !origin.is_some_and(|origin| origin.authority().is_some_and(is_ours)) {
            return refuse(
                "a page of another site may not post here; if it is a proxy's, add --allow-host NAME",
            );
        }
        // A browser sends a form's types without asking first.
        let is_ours = |kind: &str| {
            ["application/json", "application/octet-stream"].iter().any(|it| kind.starts_with(it))
        };
        let reason = "a page must post application/json or application/octet-stream";
        text(CONTENT_TYPE)
            .filter(|kind| is_ours(kind))
            .map(drop)
            .ok_or_else(|| ApiError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, reason))
    }
}

/// Passes a request on if it is our own visitor's, once its body has come in time and has room.
pub(crate) async fn admit(
    State(server): State<Arc<Server>>,
    Extension(LocalAddress(local)): Extension<LocalAddress>,
    request: Request,
    next: Next,
) -> ApiResult<Response> {
    server.hosts.check(request.method(), request.headers(), local)?;
    let is_small =
        request.body().size_hint().upper().is_some_and(|size| size <= limits::SMALL_BODY_BYTES);
    let _room = if is_small { None } else { server.large_bodies.acquire().await.ok() };
    let (parts, body) = request.into_parts();
    let mut body = Request::new(body);
    DefaultBodyLimit::max(limits::BODY_BYTES).apply(&mut body);
    let late =
        |_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "the request's body did not come in time");
    let bytes =
        timeout(server.idle_timeout, Bytes::from_request(body, &())).await.map_err(late)??;
    Ok(next.run(Request::from_parts(parts, Body::from(bytes))).await)
}

#[cfg(test)]
mod tests {
    use axum::response::IntoResponse;

    use super::*;

    fn status(host: &str, origin: Option<&str>, kind: &str) -> u16 {
        let hosts = Hosts { own: vec!["Box".into()], allowed: vec!["xq.example".into()] };
        let given = [(HOST, Some(host)), (ORIGIN, origin), (CONTENT_TYPE, Some(kind))];
        let headers =
            given.into_iter().filter_map(|(name, value)| Some((name, value?.parse().unwrap())));
        hosts
            .check(&Method::POST, &headers.collect(), [192, 0, 2, 7].into())
            .into_response()
            .status()
            .as_u16()
    }

    #[test]
    fn only_known_hosts_and_their_own_pages_are_answered() {
        for host in [
            "localhost:80",
            "a.localhost",
            "127.0.0.1:1",
            "[::1]:1",
            "192.0.2.7",
            "box.:8",
            "XQ.example",
        ] {
            assert_eq!(status(host, None, "text/plain"), 200, "{host}");
            let origin = format!("http://{host}");
            assert_eq!(status(host, Some(&origin), "application/json"), 200, "{host}");
            assert_eq!(status(host, Some(&origin), "text/plain"), 415, "{host}");
        }
        for host in ["other.example", "localhost.example", "mylocalhost", "192.0.2.8", ""] {
            assert_eq!(status(host, None, "application/json"), 403, "{host}");
        }
        for origin in ["http://other.example", "http://localhost:81", "null", "localhost:80"] {
            assert_eq!(status("localhost:80", Some(origin), "application/json"), 403, "{origin}");
        }
        assert_eq!(status("localhost:80", Some("https://xq.example"), "application/json"), 200);
    }
}
