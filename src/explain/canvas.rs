//! Writes what the layout draws as SVG.
//!
//! The layout's own writer strikes labels through with their edges, and leaves a margin that grows with their length.

use std::fmt::Write;

use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::{Point, get_size_for_str};
use layout::core::style::StyleAttr;

use super::printable;

/// The layout takes a character for a square with this side. Ours are as wide, and twice as high.
pub const CELL: usize = 8;
const LINE: f64 = 2. * CELL as f64;
const MARGIN: f64 = 16.;
/// Longer lines are wrapped.
const COLUMNS: usize = 72;

/// Lines as the layout must measure them, each with an empty one below it.
pub fn cells(lines: &[String]) -> String {
    let mut cells = String::new();
    for line in lines {
        for row in Vec::from_iter(printable(line).chars()).chunks(COLUMNS) {
            cells.extend(row.iter().chain(&['\n', '\n']));
        }
    }
    cells
}

#[derive(Default)]
pub struct Canvas {
    shapes: String,
    /// They go on top.
    labels: String,
    /// The least and greatest corners of all that is drawn.
    bounds: Option<(Point, Point)>,
}

impl Canvas {
    pub fn finish(mut self, caption: &[String]) -> String {
        let ((least, most), caption) = (self.bounds.unwrap_or((Point::zero(), Point::zero())), cells(caption));
        let above = Point::new((least.x + most.x) / 2., least.y - MARGIN - get_size_for_str(&caption, CELL).y / 2.);
        self.write(above, &caption, "#333333");
        let (least, most) = self.bounds.unwrap_or((least, most));
        let (Point { x, y }, Point { x: width, y: height }) =
            (least.sub(Point::splat(MARGIN)), most.sub(least).add(Point::splat(2. * MARGIN)));
        let Self { shapes, labels, .. } = self;
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height:.0}" viewBox="{x:.0} {y:.0} {width:.0} {height:.0}" font-family="monospace" font-size="13" text-anchor="middle">
<rect x="{x:.0}" y="{y:.0}" width="100%" height="100%" fill="white"/>
{shapes}{labels}</svg>
"#
        )
    }

    fn cover(&mut self, corner: Point, size: Point) {
        let far = corner.add(size);
        let (least, most) = self.bounds.unwrap_or((corner, far));
        let least = Point::new(least.x.min(corner.x), least.y.min(corner.y));
        self.bounds = Some((least, Point::new(most.x.max(far.x), most.y.max(far.y))));
    }

    fn write(&mut self, centre: Point, cells: &str, colour: &str) {
        let size = get_size_for_str(cells, CELL);
        let corner = centre.sub(size.scale(0.5));
        self.cover(corner, size);
        for (row, line) in cells.lines().step_by(2).enumerate() {
            let (x, y) = (centre.x, corner.y + LINE * (row as f64 + 0.75));
            let line = line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            _ = writeln!(self.labels, r#"<text x="{x:.0}" y="{y:.0}" fill="{colour}">{line}</text>"#);
        }
    }

    fn arrowhead(&mut self, tail: Point, tip: Point, look: &StyleAttr) {
        let angle = (tip.y - tail.y).atan2(tip.x - tail.x).to_degrees();
        let (Point { x, y }, colour) = (tip, rgb(look.line_color));
        _ = writeln!(
            self.shapes,
            r#"<path d="M0 0L-10 4V-4Z" transform="translate({x:.0} {y:.0}) rotate({angle:.0})" fill="{colour}"/>"#
        );
    }
}

/// The tag before the shapes of a state or an edge. No label has it, since each `<` there is escaped.
pub fn opening(id: Option<&str>) -> String {
    id.map_or_else(|| "<g>".into(), |id| format!(r#"<g class="{id}">"#))
}

/// Not every viewer takes the alpha channel that the layout's colours have.
fn rgb(colour: layout::core::color::Color) -> String {
    colour.to_web_color()[.."#rrggbb".len()].into()
}

fn rectangle(corner: Point, size: Point, style: &str) -> String {
    let (Point { x, y }, Point { x: width, y: height }) = (corner, size);
    format!("<rect x=\"{x:.0}\" y=\"{y:.0}\" width=\"{width:.0}\" height=\"{height:.0}\" {style}/>\n")
}

impl RenderBackend for Canvas {
    fn draw_rect(&mut self, corner: Point, size: Point, look: &StyleAttr, id: Option<String>, _: Option<ClipHandle>) {
        let (fill, stroke) = (look.fill_color.map_or("none".into(), rgb), rgb(look.line_color));
        self.cover(corner, size);
        let shape = rectangle(corner, size, &format!(r#"rx="{}" fill="{fill}" stroke="{stroke}""#, look.rounded));
        self.shapes.extend([&opening(id.as_deref()), &shape, "</g>\n"]);
    }

    fn draw_circle(&mut self, centre: Point, size: Point, look: &StyleAttr, _: Option<String>) {
        self.draw_rect(centre.sub(size.scale(0.5)), size, look, None, None);
    }

    fn draw_line(&mut self, start: Point, stop: Point, look: &StyleAttr, _: Option<String>) {
        self.draw_arrow(&[(start, start), (stop, stop)], false, (false, false), look, None, "");
    }

    fn draw_text(&mut self, centre: Point, cells: &str, look: &StyleAttr) {
        if cells.is_empty() {
            return;
        }
        // A label that the layout moves along its edge loses its look, and is given more room. The edge is on its right.
        let size = get_size_for_str(cells, CELL);
        let centre = centre.add(Point::new((get_size_for_str(cells, look.font_size).x - size.x) / 2., 0.));
        if look.fill_color.is_none() || look.font_size != CELL {
            self.labels += &rectangle(centre.sub(size.scale(0.5)), size, r#"fill="white""#);
        }
        self.write(centre, cells, &rgb(look.line_color));
    }

    /// A path is a point and the direction out of it, and then each direction into a point and that point.
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        is_dashed: bool,
        (has_tail, has_head): (bool, bool),
        look: &StyleAttr,
        id: Option<String>,
        _: &str,
    ) {
        let [first, .., last] = path else { return };
        let mut curve = String::new();
        for (index, &(one, other)) in path.iter().enumerate() {
            [one, other].into_iter().for_each(|point| self.cover(point, Point::zero()));
            let (before, between) = [("M", "C"), (" ", " "), ("S", " ")][index.min(2)];
            _ = write!(curve, "{before}{:.0} {:.0}{between}{:.0} {:.0}", one.x, one.y, other.x, other.y);
        }
        let (stroke, dashes) = (rgb(look.line_color), if is_dashed { "6 4" } else { "none" });
        self.shapes += &opening(id.as_deref());
        _ = writeln!(self.shapes, r#"<path d="{curve}" fill="none" stroke="{stroke}" stroke-dasharray="{dashes}"/>"#);
        for (_, tail, tip) in [(has_tail, first.1, first.0), (has_head, last.0, last.1)].into_iter().filter(|end| end.0)
        {
            self.arrowhead(tail, tip, look);
        }
        self.shapes += "</g>\n";
    }

    /// Only records are clipped, and a diagram has none.
    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
