//! Explains what is found of classes: their cycles, and `lock_hierarchy`.

use language::pointcut::Origin;
use serde_json::{Map, Value};

use super::{list, mode, representatives, through_wrapper, wording};
use crate::locks::LockProperty;
use crate::report::ThreadRef;
use crate::report::call_site::CallSite;
use crate::report::finding::{Finding, Scene, Stack, Step};
use crate::report::repeats::fingerprint;

/// A lock of one class is held while one of another is wanted.
pub struct ClassEdge {
    /// The thread, or where it was seen, as the subject of a sentence.
    pub who: String,
    pub thread: Option<ThreadRef>,
    /// The saved graph that it came from.
    pub graph: Option<String>,
    pub held: ClassEnd,
    pub wanted: ClassEnd,
}

/// One of the two locks of an edge.
pub struct ClassEnd {
    pub class: String,
    /// `None` in a saved graph.
    pub address: Option<u64>,
    pub shared: bool,
    pub stack: Stack,
}

/// `lock_order`, or with a reason and its excuse `lock_order_latent`.
pub fn class_cycle(edges: Vec<ClassEdge>, latent: Option<(&'static str, String)>) -> Finding {
    let classes = list(edges.iter().map(|edge| format!("`{}`", edge.held.class)));
    let mut finding = wording::of_cycle(&classes, edges.len(), latent);
    finding.set_cycle(edges.iter().map(|edge| Value::from(&*edge.held.class)).collect());
    let quoted = |end: &ClassEnd| format!("`{}`", end.class);
    finding.help = edges.first().map(|edge| wording::one_order(quoted(&edge.held), quoted(&edge.wanted)));
    let length = edges.len();
    finding.witness = representatives(edges, ClassEdge::sites).into_iter().map(ClassEdge::into_scene).collect();
    finding.notes.extend(wording::more_steps(length - finding.witness.len()));
    finding
}

/// `order` spells the declarations at `origins`, which put the wanted class first.
pub fn against_hierarchy(edge: ClassEdge, order: &str, origins: &[&Origin]) -> Finding {
    let (held, wanted) = (edge.held.class.clone(), edge.wanted.class.clone());
    let message = format!("`{wanted}` is taken while `{held}` is held, against the lock order");
    let mut finding = Finding::of_locks(LockProperty::Hierarchy, message);
    let mut places = Vec::from_iter(origins.iter().map(ToString::to_string));
    places.dedup();
    finding.notes.push(format!("the order {order} is declared at {}", list(places.into_iter())));
    finding.help = Some(format!("take `{wanted}` first, release `{held}` before it, or use a try-lock"));
    finding.bindings = Map::from_iter([("held".into(), held.into()), ("wanted".into(), wanted.into())]);
    finding.witness.push(edge.into_scene());
    finding
}

impl ClassEdge {
    /// It is the same for edges at the same two calls.
    pub fn sites(&self) -> u64 {
        fingerprint([&self.held, &self.wanted].map(|end| CallSite::of(&end.stack)))
    }

    fn into_scene(self) -> Scene {
        let Self { who, thread, graph, held, wanted } = self;
        let [first, second] = [&held, &wanted].map(|end| format!("`{}`{}", end.class, mode(end.shared)));
        let step = |ClassEnd { class, address, shared, stack }, label| {
            let mut args = Map::from_iter([("class".into(), Value::String(class))]);
            args.extend(address.map(|address| ("l".into(), format!("{address:#x}").into())));
            args.extend(graph.clone().map(|graph| ("graph".into(), graph.into())));
            let (event, label) = (if shared { "acquire_shared" } else { "acquire" }, through_wrapper(label, &stack));
            Step { event: event.into(), thread: thread.clone(), args, label, stack, recorded: None }
        };
        let heading = format!("{who} holds {first} and waits for {second}");
        Scene { heading, steps: vec![step(held, format!("takes {first}")), step(wanted, format!("then {second}"))] }
    }
}
