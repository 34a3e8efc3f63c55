//! Formulas of the forms that the first-order engine has rules for: chains of `once`, one operator under several
//! names, and invariants that no event leads to their values.

use super::Generator;

const VARIABLES: [&str; 3] = ["u", "v", "w"];

impl Generator {
    pub(super) fn relations(&mut self) -> String {
        let size = self.rng.usize(1..=3);
        let template = self.relation(size);
        let [one, other] = [(); 2].map(|()| {
            let mut names = VARIABLES;
            self.rng.shuffle(&mut names);
            template.replace("$0", names[0]).replace("$1", names[1]).replace("$2", names[2])
        });
        let (tense, joint) =
            (self.pick(&["", "", "previous ", "not "]), self.pick(&["implies", "implies not", "or", "and"]));
        let inner = self.pick(&["forall", "forall", "exists"]);
        let premise = if self.one_in(2) { self.pattern_over(&VARIABLES, None).to_string() } else { one };
        format!("assert always forall u, v . {inner} w . {premise} {joint} {tense}{other}")
    }

    fn relation(&mut self, size: usize) -> String {
        let event = self.pattern_over(&VARIABLES, None);
        let numbered =
            |argument: &String| VARIABLES.iter().position(|name| name == argument).map(|at| format!("${at}"));
        let arguments = Vec::from_iter(event.arguments.iter().map(|own| numbered(own).unwrap_or(own.clone())));
        let event = format!("{}({})", event.event, arguments.join(", "));
        if size == 0 {
            return if self.one_in(3) { event } else { format!("(once {event})") };
        }
        let inner = self.relation(size - 1);
        match self.rng.u8(..10) {
            0 | 1 => format!("(once ({event} and {inner}))"),
            2 | 3 => format!("(once ({event} and previous {inner}))"),
            4 | 5 => format!("(not {event} since {inner})"),
            7 => format!("(not {event} since ({} or {inner}))", self.relation(0)),
            8 => format!("(not {} since ({event} and {inner}))", self.relation(0)),
            6 => format!("(not ({event} or {}) since {inner})", self.relation(0)),
            _ => format!("(historically ({event} implies {inner}))"),
        }
    }
}
