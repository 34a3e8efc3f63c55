//! Enters the outcome of each request in the ledger, since the exporter keeps causes and rejections to itself.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::HttpConnector;
use opentelemetry_http::hyper::HyperClient;
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceResponse;
use prost::Message;

use super::Ledger;

/// Of a collector's own words.
const MOST_QUOTED: usize = 200;

pub struct Client {
    pub http: HyperClient<HttpsConnector<HttpConnector>>,
    pub ledger: Arc<Ledger>,
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.http.fmt(formatter)
    }
}

#[async_trait::async_trait]
impl HttpClient for Client {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let result = self.http.send_bytes(request).await;
        let (failure, rejection) = match &result {
            Ok(response) if response.status().is_success() => (None, rejection(response.body())),
            Ok(response) => (Some(format!("it answered {}", response.status())), None),
            Err(error) if error.is::<tokio::time::error::Elapsed>() => (Some("it did not answer in time".into()), None),
            Err(error) => (Some(root_cause(&**error)), None),
        };
        self.ledger.counts.failed_requests.inc_by(failure.is_some().into());
        let (rejected, reason) = rejection.unzip();
        self.ledger.state.send_modify(|state| {
            (state.is_failing, state.rejected) = (failure.is_some(), rejected.unwrap_or(0));
            state.trouble = failure.or(reason).or(state.trouble.take());
        });
        result
    }
}

/// How many records a successful answer turns down, and why.
fn rejection(body: &[u8]) -> Option<(u64, String)> {
    let partial = ExportLogsServiceResponse::decode(body).ok()?.partial_success?;
    let rejected = u64::try_from(partial.rejected_log_records).ok().filter(|&rejected| rejected > 0)?;
    let reason = String::from_iter(partial.error_message.chars().take(MOST_QUOTED));
    Some((rejected, format!("it rejected some, saying {reason:?}")))
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
