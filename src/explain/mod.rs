//! Shows the sites of a spec in a program, or draws the automaton of a property.

mod arguments;
mod canvas;
pub mod dot;
mod sites;
pub mod svg;

use std::path::{Path, PathBuf};

use agent::Exit;
use language::property::{Body, Property};
use language::reaction::Reactions;
use language::spec::Spec;
use monitor_core::diagram::{Diagram, Edge};
use monitor_core::{Refusal, Verdict};

use crate::failure::Failure;
use crate::inputs;
use crate::printout::publish;
use crate::report::for_terminal;
pub use arguments::Explain;
use arguments::Notation;

const DARK: u32 = 0x333333;

enum Picture {
    Svg,
    Dot,
}

pub fn run(explain: &Explain) -> Result<Exit, Failure> {
    if let Some(program) = explain.command.first() {
        return sites::run(explain, program);
    }
    let output = explain.output.as_deref();
    let spec = explain.specs.load()?;
    inputs::spare(output, spec.files.iter().map(PathBuf::as_path))?;
    let format = match explain.format {
        None => format_of(output)?,
        Some(Notation::Svg) => Picture::Svg,
        Some(Notation::Dot) => Picture::Dot,
        Some(Notation::Text | Notation::Json) => {
            let help = "choose `--format svg` or `dot`, or add `-- PROGRAM` to see its sites".into();
            return Err(Failure::Refused { message: "an automaton can only be drawn".into(), help });
        }
    };
    let index = choose(&spec, explain.property.as_deref())?;
    let property = &spec.properties[index];
    let refuse = |cause: &str, help| {
        Failure::in_spec(&spec, &property.origin, &format!("`{}` {cause}", for_terminal(&property.name)), help)
    };
    let diagram = diagram(&spec, index).map_err(|refusal| Failure::refused(&spec, &refusal))?;
    let diagram = diagram.map_err(|(cause, help)| refuse(cause, help))?;
    let picture = match format {
        Picture::Dot => dot::draw(&diagram, &caption(property)),
        Picture::Svg => svg::draw(&diagram, &caption(property)).ok_or_else(|| {
            let (states, edges) = (diagram.states.len(), diagram.edges.len() - 1);
            let help = "write it with `--format dot`, and lay that out with Graphviz";
            refuse(&format!("is too large to lay out as SVG, with {states} states and {edges} edges"), help)
        })?,
    };
    publish(output, |out| out.write_all(picture.as_bytes()))
}

/// Why a property cannot be drawn, as a clause about it, and what to do instead.
type Undrawn = (&'static str, &'static str);

/// That of the property at an index.
pub fn diagram(spec: &Spec, index: usize) -> Result<Result<Diagram, Undrawn>, Refusal> {
    const SITES: &str = "add `-- PROGRAM` to see its sites";
    let property = &spec.properties[index];
    Ok(match property.body {
        Body::Concurrent(_) => Err(("has no automaton, because it is a `never concurrent`", SITES)),
        Body::Rules(_) => Err(("has no automaton, because it has rules", SITES)),
        _ if property.is_qtl() => Err(("has no automaton, because it is of a `.qtl` file", SITES)),
        _ => Diagram::of(spec, index)?.ok_or((
            "has no finite automaton, because it has a quantifier, a comparison, a recursion or a time bound",
            "it can be checked but not drawn; if `for each` can replace its `forall`, each slice has an automaton",
        )),
    })
}

fn format_of(output: Option<&Path>) -> Result<Picture, Failure> {
    match output.and_then(Path::extension).map(|ending| ending.to_string_lossy().to_lowercase()).as_deref() {
        None | Some("svg") => Ok(Picture::Svg),
        Some("dot" | "gv") => Ok(Picture::Dot),
        Some(other) => Err(Failure::Refused {
            message: format!("cannot draw a `.{other}` file"),
            help: "name a `.svg` or `.dot` file, or choose with --format".into(),
        }),
    }
}

fn choose(spec: &Spec, wanted: Option<&str>) -> Result<usize, Failure> {
    let names = Vec::from_iter(spec.properties.iter().map(|property| property.name.as_str()));
    let message = match (wanted, names.len()) {
        (_, 0) => return Err(Failure::NoProperties),
        (None, 1) => return Ok(0),
        (None, _) => "the spec has several properties".into(),
        (Some(wanted), _) if let Some(index) = names.iter().position(|&name| name == wanted) => return Ok(index),
        (Some(wanted), _) => format!("there is no property `{wanted}`"),
    };
    Err(Failure::Refused { message, help: format!("name the one to draw: `{}`", names.join("`, `")) })
}

/// The name of a property, and then sentences about its picture.
pub fn caption(property: &Property) -> Vec<String> {
    let sliced = Vec::from_iter(property.variables.iter().take(property.quantifiers.len()).map(|it| &*it.name));
    let slices = (!sliced.is_empty()).then(|| format!("One copy runs for each binding of {}.", sliced.join(", ")));
    let legend = match property.body {
        Body::Machine(_) => "On any other event of the slice a skip state stays, and the others fail.",
        Body::Grammar(_) => "An edge `<rule>` takes a match of that rule, which is not empty.",
        _ => "Each state shows its verdict. A dashed red edge is a violation.",
    };
    let Reactions { on_violation, on_match, enforcement } = &property.reactions;
    let clauses = [("violation", on_violation), ("match", on_match)].into_iter().filter(|(_, all)| !all.is_empty());
    let reactions = clauses
        .map(|(occasion, all)| {
            format!("On {occasion}: {}.", Vec::from_iter(all.iter().map(ToString::to_string)).join(", "))
        })
        .chain(enforcement.map(|enforcement| format!("A call that would violate it is refused: {enforcement}.")));
    [property.name.clone()].into_iter().chain(slices).chain([legend.into()]).chain(reactions).collect()
}

/// Text as one line with no character that a terminal obeys or XML forbids.
fn printable(text: &str) -> String {
    for_terminal(text).replace('\t', " ").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// As `0xRRGGBB`, like the one below.
fn fill(verdict: Verdict) -> u32 {
    match verdict {
        Verdict::True => 0xc8ecc8,
        Verdict::PresumablyTrue => 0xeef3fb,
        Verdict::PresumablyFalse => 0xffe9b3,
        Verdict::False => 0xf8c9c9,
        Verdict::Inconclusive | Verdict::OutOfModel => 0xe4e4e4,
    }
}

fn ink(edge: &Edge) -> u32 {
    if edge.fails { 0xc01818 } else { DARK }
}
