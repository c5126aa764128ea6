//! The HTTP server, on its own thread. It checks where each request comes from, and hands the request to the thread
//! that can answer it.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::server::conn::http1;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use serde::de::DeserializeOwned;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;

use crate::editor::Job;
use crate::page;
use crate::protocol::{Message, Reply};

const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_CONNECTIONS: usize = 64;
/// How long to wait for a request to arrive, and for the game to call `update`.
const TIMEOUT: Duration = Duration::from_secs(60);
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

struct Routes {
    port: u16,
    world: Sender<Message>,
    editor: Mutex<Option<Sender<Job>>>,
}

pub struct Server {
    url: String,
    routes: Arc<Routes>,
    /// The thread ends when the sender is dropped.
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub fn start(port: u16, world: Sender<Message>) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            TcpListener::from_std(listener)?
        };
        let (routes, (stop, stopped)) =
            (Arc::new(Routes { port, world, editor: Mutex::new(None) }), oneshot::channel());
        runtime.spawn(accept(listener, routes.clone()));
        let thread = std::thread::Builder::new().name("pique-inspector".to_owned());
        let thread = thread.spawn(move || drop(runtime.block_on(stopped)))?;
        Ok(Self { url: format!("http://127.0.0.1:{port}/"), routes, running: Some((stop, thread)) })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn set_editor(&self, editor: Sender<Job>) {
        *self.routes.editor.lock().unwrap_or_else(PoisonError::into_inner) = Some(editor);
    }
}

/// Waits for the server's thread to end, so that the port is free at once.
impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

async fn accept(listener: TcpListener, routes: Arc<Routes>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely the process is out of file handles, and will be for a while.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        stream.set_nodelay(true).ok();
        let routes = routes.clone();
        tokio::spawn(async move {
            let service = hyper::service::service_fn(|request| async {
                Ok::<_, Infallible>(respond(routes.route(request).await))
            });
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new()).header_read_timeout(TIMEOUT);
            http.serve_connection(TokioIo::new(stream), service).await.ok();
            drop(place);
        });
    }
}

/// A media type and a body, or an error status and its reason.
type Outcome = Result<(&'static str, Bytes), (StatusCode, String)>;

fn refuse<T>(status: StatusCode, reason: &str) -> Result<T, (StatusCode, String)> {
    Err((status, reason.to_owned()))
}

fn respond(outcome: Outcome) -> Response<Full<Bytes>> {
    let (status, media_type, body) = match outcome {
        Ok((media_type, body)) => (StatusCode::OK, media_type, body),
        Err((status, reason)) => (status, "text/plain; charset=utf-8", reason.into()),
    };
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

impl Routes {
    /// Accepts only `127.0.0.1` and `localhost`, because DNS rebinding can make another site's name resolve to this
    /// machine.
    fn is_own(&self, authority: &str) -> bool {
        let (host, port) = authority.split_once(':').unwrap_or((authority, "80"));
        (host == "127.0.0.1" || host.eq_ignore_ascii_case("localhost")) && port == self.port.to_string()
    }

    async fn route(&self, request: Request<Incoming>) -> Outcome {
        let text_of = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let Some(host) = text_of(header::HOST).filter(|host| self.is_own(host)) else {
            return refuse(
                StatusCode::FORBIDDEN,
                "the inspector answers only as 127.0.0.1 or localhost, at its own port",
            );
        };
        if text_of(header::ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return refuse(StatusCode::FORBIDDEN, "the inspector answers only its own page");
        }
        // Another site's form cannot send this content type, and its scripts would need a CORS permission that is never
        // given.
        let is_json = text_of(header::CONTENT_TYPE).is_some_and(|it| it.split(';').next() == Some("application/json"));
        match (request.method(), request.uri().path()) {
            (&Method::GET, path) => match page::file(path) {
                Some((media_type, text)) => Ok((media_type, Bytes::from_static(text.as_bytes()))),
                None => refuse(StatusCode::NOT_FOUND, "there is no such page"),
            },
            (&Method::POST, _) if !is_json => refuse(StatusCode::UNSUPPORTED_MEDIA_TYPE, "a request must be JSON"),
            (&Method::POST, "/world") => ask(request, &self.world, Message::Ask).await,
            (&Method::POST, "/editor") => {
                let editor = self.editor.lock().unwrap_or_else(PoisonError::into_inner).clone();
                match editor {
                    Some(editor) => ask(request, &editor, |question, reply| (question, reply)).await,
                    None => refuse(StatusCode::NOT_FOUND, "no pack is open for editing"),
                }
            }
            (&Method::POST, _) => refuse(StatusCode::NOT_FOUND, "there is no such page"),
            _ => refuse(StatusCode::METHOD_NOT_ALLOWED, "only GET and POST are answered"),
        }
    }
}

async fn ask<Question: DeserializeOwned, Wrapped>(
    request: Request<Incoming>,
    to: &Sender<Wrapped>,
    wrap: impl FnOnce(Question, Reply) -> Wrapped,
) -> Outcome {
    let too_large = || refuse(StatusCode::PAYLOAD_TOO_LARGE, "a request may be at most 1 MiB");
    if request.body().size_hint().lower() > MAX_BODY_BYTES as u64 {
        return too_large();
    }
    let body = match timeout(TIMEOUT, Limited::new(request.into_body(), MAX_BODY_BYTES).collect()).await {
        Ok(Ok(body)) => body.to_bytes(),
        Ok(Err(error)) if error.is::<http_body_util::LengthLimitError>() => return too_large(),
        _ => return refuse(StatusCode::BAD_REQUEST, "the request was cut off"),
    };
    let question = serde_json::from_slice(&body).map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
    let (reply, answer) = oneshot::channel();
    to.send(wrap(question, reply)).ok();
    match timeout(TIMEOUT, answer).await {
        Ok(Ok(Ok(body))) => Ok(("application/octet-stream", body.into())),
        Ok(Ok(Err(reason))) => Err((StatusCode::UNPROCESSABLE_ENTITY, reason)),
        _ => refuse(StatusCode::SERVICE_UNAVAILABLE, "the game is not answering"),
    }
}
