//! Lays a diagram out, from the top down.

use layout::core::base::Orientation;
use layout::core::color::Color;
use layout::core::geometry::{Point, get_size_for_str};
use layout::core::style::{LineStyleKind, StyleAttr};
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use monitor_core::Verdict;
use monitor_core::diagram::Diagram;

use super::canvas::{CELL, Canvas, cells, opening};
use super::{DARK, fill, ink};

/// Past these, layout takes seconds and nobody can follow the picture.
const MOST_STATES: usize = 40;
const MOST_EDGES: usize = 80;

/// A state or an edge, by its index in a diagram.
#[derive(Clone, Copy)]
pub enum Part {
    State(usize),
    Edge(usize),
}

impl Part {
    fn id(self) -> String {
        match self {
            Self::State(index) => format!("s{index}"),
            Self::Edge(index) => format!("e{index}"),
        }
    }

    /// Draws it thicker in what [`draw`] gave, and gives it a class.
    pub fn mark(self, svg: &str, class: &str) -> String {
        svg.replace(&opening(Some(&self.id())), &format!(r#"<g class="{class}" stroke-width="3.5">"#))
    }
}

/// `None` if it is too large.
pub fn draw(diagram: &Diagram, caption: &[String]) -> Option<String> {
    if diagram.states.len() > MOST_STATES || diagram.edges.iter().filter_map(|it| it.from).count() > MOST_EDGES {
        return None;
    }
    let mut graph = VisualGraph::new(Orientation::TopToBottom);
    let has_start = diagram.edges.iter().any(|edge| edge.from.is_none());
    let start = has_start.then(|| graph.add_node(node(ShapeKind::new_circle(""), DARK, Point::splat(10.))));
    let states = Vec::from_iter(diagram.states.iter().enumerate().map(|(index, state)| {
        graph.add_node(Element { properties: Some(Part::State(index).id()), ..boxed(&state.label, state.verdict) })
    }));
    for (index, edge) in diagram.edges.iter().enumerate() {
        let line_style = if edge.fails { LineStyleKind::Dashed } else { LineStyleKind::Normal };
        let arrow = |label| Arrow {
            text: cells(label),
            look: look(ink(edge), None),
            line_style,
            properties: Some(Part::Edge(index).id()),
            ..Arrow::default()
        };
        let (Some(from), to) = (edge.from.map(|from| states[from]).or(start), states[edge.to]) else { continue };
        // Two loops on one state would be drawn over each other, so one that fails makes a detour.
        if edge.fails && from == to {
            let detour = graph.add_node(boxed(&["violation".into()], Verdict::False));
            graph.add_edge(arrow(&edge.label), from, detour);
            graph.add_edge(arrow(&[]), detour, to);
        } else {
            graph.add_edge(arrow(&edge.label), from, to);
        }
    }
    let mut canvas = Canvas::default();
    graph.do_it(false, false, false, &mut canvas);
    Some(canvas.finish(caption))
}

fn boxed(label: &[String], verdict: Verdict) -> Element {
    let text = cells(label);
    let size = get_size_for_str(&text, CELL).add(Point::new(36., 20.));
    node(ShapeKind::Box(text), fill(verdict), size)
}

fn node(shape: ShapeKind, colour: u32, size: Point) -> Element {
    Element::create(shape, look(DARK, Some(colour)), Orientation::LeftToRight, size)
}

fn look(line: u32, fill: Option<u32>) -> StyleAttr {
    let opaque = |rgb: u32| Color::new(rgb << 8 | 0xff);
    StyleAttr::new(opaque(line), 1, fill.map(opaque), 8, CELL)
}
