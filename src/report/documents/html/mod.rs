//! A report as one page that needs no other file.
//!
//! It must be readable without its script and its style, which some CI systems block. All of a program's text goes in
//! through `text`, or as the labels of a picture.

mod automata;
mod background;
mod findings;
mod locks;
mod overview;
mod profile;
mod records;
#[cfg(test)]
mod tests;
mod text;
mod timeline;
mod witness;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use ring::digest::{SHA256, digest};

use crate::mutex::lock;
use crate::report::saved::Saved;
use crate::report::sources::Sources;
use automata::Automata;
pub use background::{Backdrop, Background};
use findings::Listing;
use overview::Overview;
use text::Text;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

pub fn write(report: &Saved, Background { subject, spec, graph }: &Background) -> String {
    let (overview, listing, mut sources) = (Overview::of(report), Listing::of(report), Sources::default());
    let mut automata = Automata::new(spec.as_ref());
    let findings = listing.write(&mut sources, &mut automata);
    let graph = graph.as_deref().map(lock);
    let sections = [
        ("findings", "Findings", findings),
        ("properties", "Properties", automata.write(report)),
        ("locks", "Lock graph", locks::write(report, graph.as_deref())),
        ("profile", "Lock profile", profile::write(report, &mut sources)),
        ("answers", "Answers", records::answers(report)),
        ("run", "The run", records::others(report)),
    ];
    let sections = Vec::from_iter(sections.into_iter().filter_map(|(id, title, body)| Some((id, title, body?))));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy());
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "rvtrace: " (overview.headline) @if let Some(subject) = subject { " – " (Text(subject)) } }
                style { (PreEscaped(STYLE)) }
            }
            body {
                nav { b { "rvtrace" } @for (id, title, _) in &sections { " " a href={ "#" (id) } { (title) } } }
                main {
                    (overview.write(subject.as_deref()))
                    @for (id, title, body) in &sections { section id=(id) { h2 { (title) } (body) } }
                }
                footer { "Written by rvtrace " (env!("CARGO_PKG_VERSION")) }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string() + "\n"
}

/// Nothing may be loaded, and nothing run or applied but the page's own script and style.
fn policy() -> String {
    let [style, script] = [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(digest(&SHA256, text.as_bytes())));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; base-uri 'none'; form-action 'none'"
    )
}

/// What scrolls sideways on a narrow screen, also by the keyboard.
fn wide(class: &str, content: Markup) -> Markup {
    html! { div class={ "wide " (class) } tabindex="0" { (content) } }
}
