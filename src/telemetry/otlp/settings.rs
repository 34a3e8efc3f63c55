//! Sets up the exporter, by `--otlp` and the standard environment variables.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt, fs};

use hyper::Uri;
use hyper_rustls::{ConfigBuilderExt, HttpsConnectorBuilder};
use opentelemetry::KeyValue;
use opentelemetry_http::hyper::HyperClient;
use opentelemetry_otlp::{LogExporter, Protocol, RetryPolicy, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::logs::LogExporter as _;
use opentelemetry_sdk::resource::{EnvResourceDetector, ResourceDetector, TelemetryResourceDetector};
use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use super::Ledger;
use super::client::Client;
use crate::failure::Failure;

const PATH: &str = "/v1/logs";
const LONGEST_REQUEST: Duration = Duration::from_secs(10);
const FIRST_BACK_OFF: Duration = Duration::from_millis(250);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(30);
const CERTIFICATE_VARIABLES: [&str; 2] = ["OTEL_EXPORTER_OTLP_LOGS_CERTIFICATE", "OTEL_EXPORTER_OTLP_CERTIFICATE"];

/// Where logs are posted. It is shown without its query, which may have a secret.
#[derive(Clone, Debug)]
pub struct Url {
    location: String,
    query: String,
}

impl FromStr for Url {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected a URL such as http://localhost:4318 or https://collector.example.com";
        let uri = Uri::from_str(text).or(Err(EXPECTED))?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            return Err(EXPECTED);
        };
        if authority.as_str().contains('@') {
            return Err("credentials go in OTEL_EXPORTER_OTLP_HEADERS, where other users cannot read them");
        }
        if authority.host().is_empty() || authority.port().is_none() && authority.as_str() != authority.host() {
            return Err(EXPECTED);
        }
        let base = uri.path().trim_end_matches('/').trim_end_matches(PATH);
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        Ok(Self { location: format!("{scheme}://{authority}{base}{PATH}"), query })
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.location)
    }
}

/// It tries again for as long as the run lasts, if the protocol allows that. The library reads the headers.
pub fn exporter(url: &Url, program: Option<&Path>, ledger: Arc<Ledger>) -> Result<LogExporter, Failure> {
    let refused = |cause: &dyn Error, help: String| Failure::Refused {
        message: format!("cannot send violations to {url}: {cause}"),
        help,
    };
    let tls = tls(url).map_err(|cause| {
        refused(&*cause, format!("set {} to a PEM file of the authorities to trust", CERTIFICATE_VARIABLES[1]))
    })?;
    let connector = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http().enable_http1().build();
    let retries = RetryPolicy::recommended()
        .with_max_retries(usize::MAX)
        .with_initial_delay(FIRST_BACK_OFF)
        .with_max_delay(LONGEST_BACK_OFF);
    let mut exporter = LogExporter::builder()
        .with_http()
        .with_http_client(Client { http: HyperClient::new(connector, LONGEST_REQUEST, None), ledger })
        .with_protocol(Protocol::HttpBinary)
        .with_endpoint(format!("{url}{}", url.query))
        .with_timeout(Duration::MAX)
        .with_retry_policy(retries)
        .build()
        .map_err(|cause| refused(&cause, "correct the OTEL_EXPORTER_OTLP_ variables".into()))?;
    exporter.set_resource(&resource(program));
    Ok(exporter)
}

fn tls(url: &Url) -> Result<ClientConfig, Box<dyn Error>> {
    #[expect(deprecated, reason = "it lacks only post-quantum key exchange, and the other provider is a long C build")]
    let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let (builder, mut roots) = (builder.with_safe_default_protocol_versions()?, RootCertStore::empty());
    if url.location.starts_with("https:") {
        let named = CERTIFICATE_VARIABLES.into_iter().filter_map(env::var_os).find(|path| !path.is_empty());
        let Some(path) = named.map(PathBuf::from) else {
            return Ok(builder.with_native_roots()?.with_no_client_auth());
        };
        let pem = fs::read(&path).map_err(|cause| format!("cannot read `{}`: {cause}", path.display()))?;
        if roots.add_parsable_certificates(CertificateDer::pem_slice_iter(&pem).flatten()).0 == 0 {
            return Err(format!("`{}` has no certificate", path.display()).into());
        }
    }
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

/// The service is the program, so that its violations are filed with its own logs.
fn resource(program: Option<&Path>) -> Resource {
    let program =
        program.map(|path| path.read_link().ok().filter(|_| path.starts_with("/proc")).unwrap_or(path.into()));
    let name = program.as_deref().and_then(Path::file_name).map_or("rvtrace".into(), |name| name.to_string_lossy());
    let host = fs::read_to_string("/proc/sys/kernel/hostname").map(|name| name.trim_end().to_owned());
    let given = EnvResourceDetector::new().detect();
    let decoded = given.iter().map(|(key, value)| {
        KeyValue::new(key.clone(), percent_decode_str(&value.as_str()).decode_utf8_lossy().into_owned())
    });
    let given_name = env::var("OTEL_SERVICE_NAME").ok().filter(|name| !name.is_empty());
    Resource::builder_empty()
        .with_detector(Box::new(TelemetryResourceDetector))
        .with_service_name(name.into_owned())
        .with_attributes(host.map(|name| KeyValue::new("host.name", name)))
        .with_attributes(decoded)
        .with_attributes(given_name.map(|name| KeyValue::new("service.name", name)))
        .build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_gets_the_path_of_logs_once() {
        for (text, expected) in [
            ("http://localhost:4318", "http://localhost:4318/v1/logs"),
            ("http://[::1]:4318/", "http://[::1]:4318/v1/logs"),
            ("https://a.example/otlp?key=secret", "https://a.example/otlp/v1/logs"),
            ("HTTPS://a.example/otlp/v1/logs/", "https://a.example/otlp/v1/logs"),
        ] {
            assert_eq!(text.parse::<Url>().unwrap().to_string(), expected);
        }
        for bad in ["", "4318", "a:4318", "grpc://a", "http://", "http://:1", "http://a:99999", "http://u:p@a", "/a"] {
            assert!(bad.parse::<Url>().is_err(), "{bad}");
        }
    }
}
