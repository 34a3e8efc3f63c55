//! A diagram in Graphviz's language.

use std::fmt::Write;

use monitor_core::diagram::Diagram;

use super::{fill, ink, printable};

pub fn draw(diagram: &Diagram, caption: &[String]) -> String {
    let mut dot = format!(
        "digraph {{
    graph [label={}, labelloc=t, fontname=monospace]
    node [shape=box, style=\"rounded,filled\", fontname=monospace]
    edge [fontname=monospace]
",
        quoted(caption)
    );
    if diagram.edges.iter().any(|edge| edge.from.is_none()) {
        dot += "    start [shape=point]\n";
    }
    for (index, state) in diagram.states.iter().enumerate() {
        _ = writeln!(dot, "    {index} [label={}, fillcolor=\"#{:06x}\"]", quoted(&state.label), fill(state.verdict));
    }
    for edge in &diagram.edges {
        let from = edge.from.map_or_else(|| "start".into(), |from| from.to_string());
        let failing = format!(", style=dashed, color=\"#{0:06x}\", fontcolor=\"#{0:06x}\"", ink(edge));
        let style = if edge.fails { &failing } else { "" };
        _ = writeln!(dot, "    {from} -> {} [label={}{style}]", edge.to, quoted(&edge.label));
    }
    dot + "}\n"
}

/// Graphviz reads both backslash escapes and HTML entities in a label.
fn quoted(lines: &[String]) -> String {
    let escaped = |line: &String| printable(line).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", Vec::from_iter(lines.iter().map(escaped)).join("\\n"))
}
