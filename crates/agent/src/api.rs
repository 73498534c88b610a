//! One request to the Anthropic Messages API, with the retries that its documentation asks for.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use ureq::http::{Response, Uri};
use ureq::tls::TlsConfig;

use crate::{Error, Event, KEY_VARIABLE, stream};

const VERSION: &str = "2023-06-01";
const MOST_ATTEMPTS: u32 = 8;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// A server that asks for a longer wait is better tried again by a later run.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
const TIMEOUT: Duration = Duration::from_secs(1800);
const LARGEST_ANSWER: u64 = 32 << 20;

const TOO_LONG: [&str; 2] = ["prompt is too long", "the API answers 413 "];

pub struct Api {
    agent: ureq::Agent,
    url: String,
    key: String,
    pub(crate) model: String,
}

struct Failure {
    message: String,
    /// `None` if it would fail again; else the least wait.
    retry: Option<Duration>,
}

fn header<'r, B>(response: &'r Response<B>, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}

fn failure<B>(response: &Response<B>, body: &str) -> Failure {
    let status = response.status().as_u16();
    let parsed: Value = serde_json::from_str(body).unwrap_or_default();
    let [kind, words] = ["type", "message"].map(|field| parsed["error"][field].as_str());
    let words: String = words
        .unwrap_or(body)
        .chars()
        .filter(|c| !c.is_control())
        .take(500)
        .collect();
    let mut message = format!(
        "the API answers {status} {}: {words}",
        kind.unwrap_or("error")
    );
    if let Some(id) = header(response, "request-id") {
        message += &format!(" (request {id})");
    }
    message += &match status {
        401 => format!("\ncheck {KEY_VARIABLE}"),
        404 => "\ncheck --model and --base-url".into(),

        _ => String::new(),
    };
    // A limit on spending is a 429 too, but waiting does not lift it.
    let is_passing = matches!(status, 408 | 409 | 429 | 500..) && !body.contains("spend_limit");
    let may_retry = header(response, "x-should-retry").map_or(is_passing, |said| said == "true");
    let wait = header(response, "retry-after")
        .and_then(|seconds| Duration::try_from_secs_f64(seconds.parse().ok()?).ok());
    Failure {
        message,
        retry: may_retry
            .then_some(wait.unwrap_or_default())
            .filter(|wait| *wait <= LONGEST_WAIT),
    }
}

impl Api {
    pub fn new(base_url: &str, key: String, model: String) -> Result<Self, Error> {
        let uri: Uri = base_url.parse().unwrap_or_default();
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host == "localhost"
            || host
                .parse()
                .is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
        if !(uri.scheme_str() == Some("https") || uri.scheme_str() == Some("http") && is_local) {
            let message = "the base URL must begin with https://, or be http:// on this machine, since it gets the key";
            return Err(Error::Api(message.into()));
        }
        #[expect(
            deprecated,
            reason = "it lacks only post-quantum exchange; the other is slow to build"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut config = ureq::Agent::config_builder()
            .tls_config(
                TlsConfig::builder()
                    .unversioned_rustls_crypto_provider(provider)
                    .build(),
            )
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(TIMEOUT));
        if is_local {
            config = config.proxy(None);
        }
        Ok(Self {
            agent: config.build().new_agent(),
            url: format!("{}/v1/messages", base_url.trim_end_matches('/')),
            key,
            model,
        })
    }

    fn attempt(&self, body: &str) -> Result<Value, Failure> {
        let broken = |cause: &dyn std::fmt::Display| Failure {
            message: format!("no answer from {}: {cause}", self.url),
            retry: Some(Duration::ZERO),
        };
        let request = self
            .agent
            .post(&self.url)
            .header("x-api-key", &self.key)
            .header("anthropic-version", VERSION);
        let mut response = request
            .content_type("application/json")
            .send(body)
            .map_err(|cause| match cause {
                ureq::Error::Http(_) | ureq::Error::Rustls(_) => Failure {
                    retry: None,
                    ..broken(&cause)
                },
                _ => broken(&cause),
            })?;
        let text = response
            .body_mut()
            .with_config()
            .limit(LARGEST_ANSWER)
            .lossy_utf8(true)
            .read_to_string();
        let text = text.map_err(|cause| broken(&cause))?;
        if !response.status().is_success() {
            return Err(failure(&response, &text));
        }
        // A gateway may answer with the whole message, though a stream was asked for.
        let message = match header(&response, "content-type")
            .is_some_and(|it| it.starts_with("text/event-stream"))
        {
            true => stream::message(&text),
            false => serde_json::from_str(&text).map_err(|cause| cause.to_string()),
        };
        let message: Value = message.map_err(|why| broken(&why))?;
        let malformed = || Failure {
            message: format!("{} answers with no message", self.url),
            retry: None,
        };
        message["content"]
            .is_array()
            .then_some(message)
            .ok_or_else(malformed)
    }

    /// Gives nothing if the request is too long.
    pub(crate) fn send(
        &self,
        request: &Value,
        tell: &dyn Fn(Event),
    ) -> Result<Option<Value>, Error> {
        let (body, mut attempts) = (request.to_string(), 0);
        loop {
            let Failure { message, retry } = match self.attempt(&body) {
                Ok(answer) => return Ok(Some(answer)),
                Err(failure) if TOO_LONG.iter().any(|it| failure.message.contains(it)) => {
                    return Ok(None);
                }
                Err(failure) => failure,
            };
            let message = message.replace(&self.key, "[the key]");
            let backoff = (FIRST_WAIT * (1 << attempts))
                .min(LONGEST_BACKOFF)
                .mul_f64(0.75 + fastrand::f64() / 4.0);
            attempts += 1;
            let Some(wait) = retry
                .filter(|_| attempts < MOST_ATTEMPTS)
                .map(|wait| wait.max(backoff))
            else {
                return Err(Error::Api(message));
            };
            tell(Event::Retrying {
                why: &message,
                wait,
            });
            std::thread::sleep(wait);
        }
    }
}
