//! Lists a function's parameters in the order of its source.

use std::collections::VecDeque;

use crate::entries::Entry;

impl Entry<'_> {
    /// With `...` if it ends in that. The list stops early where the order is not known.
    pub fn parameters(&self) -> Vec<Self> {
        let origin = self.origin();
        if self.is_inlined_rust() { origin.with_demoted_parameters() } else { origin.own_parameters() }
    }

    /// The entries of a copy that may say where its parameters are. They come in any order, and some may be missing.
    pub fn arguments(&self) -> Vec<Self> {
        let mut arguments = self.own_parameters();
        arguments.extend(self.is_inlined_rust().then(|| self.own_variables()).into_iter().flatten());
        arguments
    }

    /// Whether one of a copy's arguments stands for this parameter.
    pub fn is_argument_for(&self, parameter: &Self) -> bool {
        let is_namesake = || self.name().is_some_and(|name| Some(name) == parameter.name());
        self.origin().id() == parameter.origin().id() || self.unit.is_rust() && is_namesake()
    }

    fn is_inlined_rust(&self) -> bool {
        self.tag() == gimli::DW_TAG_inlined_subroutine && self.unit.is_rust()
    }

    fn own_parameters(&self) -> Vec<Self> {
        let unpacked =
            |it: Self| if it.tag() == gimli::DW_TAG_GNU_formal_parameter_pack { it.children() } else { vec![it] };
        let is_parameter =
            |it: &Self| matches!(it.tag(), gimli::DW_TAG_formal_parameter | gimli::DW_TAG_unspecified_parameters);
        self.children().into_iter().flat_map(unpacked).filter(is_parameter).collect()
    }

    fn own_variables(&self) -> Vec<Self> {
        self.children().into_iter().filter(|it| it.tag() == gimli::DW_TAG_variable).collect()
    }

    /// Where rustc inlines a call with a constant argument, it describes the parameter as a variable, after the others.
    /// Real variables lie in blocks, apart from those that a nameless parameter's pattern binds.
    fn with_demoted_parameters(&self) -> Vec<Self> {
        let mut kept = VecDeque::from(self.own_parameters());
        let Some(mut names) = kept.iter().map(Self::name).collect::<Option<foldhash::HashSet<_>>>() else {
            return kept.into();
        };
        let is_new = |variable: &Self| variable.name().is_some_and(|name| names.insert(name));
        let mut demoted: VecDeque<_> = self.own_variables().into_iter().filter(is_new).collect();
        // Only a method has a declaration, which lists all types.
        let declared = self.follow(gimli::DW_AT_specification).map(|declaration| declaration.own_parameters());
        let is_complete = declared.as_ref().is_none_or(|all| all.len() == kept.len() + demoted.len());
        let type_of = |parameter: &Self| parameter.declared_type().map(|ty| ty.id());
        let mut parameters = Vec::new();
        loop {
            let expected = declared.as_ref().and_then(|all| all.get(parameters.len())).map(type_of);
            let rank = |it: &Self| {
                let is_misfit = expected.is_some_and(|expected| expected != type_of(it));
                (it.name().as_deref() != Some("self"), is_misfit, it.number(gimli::DW_AT_decl_line))
            };
            let next = match (kept.front().map(rank), demoted.front().map(rank)) {
                (Some(first), Some(second)) if first == second => None,
                (Some(first), second) if second.is_none_or(|second| first < second) => kept.pop_front(),
                _ => demoted.pop_front(),
            };
            match next.filter(|next| is_complete || next.name().as_deref() == Some("self")) {
                Some(next) => parameters.push(next),
                None => return parameters,
            }
        }
    }
}
