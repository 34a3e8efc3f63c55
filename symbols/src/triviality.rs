//! Tells the classes that C++ passes by reference, after "non-trivial for the purposes of calls" in the Itanium ABI.

use crate::entries::Entry;

/// How a class is copied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Copying {
    Bitwise,
    /// By code of its own.
    Nontrivial,
    Forbidden,
}

/// That of a class, its members aside. clang says so, but gcc does not.
pub(crate) fn copying(class: &Entry<'_>, children: &[Entry<'_>]) -> Copying {
    if let Some(convention) = class.number(gimli::DW_AT_calling_convention) {
        let is_by_reference = convention == gimli::DW_CC_pass_by_reference.0.into();
        return if is_by_reference { Copying::Nontrivial } else { Copying::Bitwise };
    }
    let without_arguments = |name: String| name.split('<').next().map(str::to_owned);
    let class_name = class.name().and_then(without_arguments);
    let methods = || children.iter().filter(|child| child.tag() == gimli::DW_TAG_subprogram);
    let copiers: Vec<_> =
        methods().filter(|method| method.name() == class_name && source_of(method, class).is_some()).collect();
    let destructors = methods().filter(|method| method.name().is_some_and(|name| name.starts_with('~')));
    let is_written = |method: &Entry<'_>| {
        let is_defaulted = method.number(gimli::DW_AT_defaulted) == Some(gimli::DW_DEFAULTED_in_class.0.into());
        !is_defaulted && !method.has(gimli::DW_AT_artificial) && !method.has(gimli::DW_AT_deleted)
    };
    // To declare this deletes the copy constructor, and leaves no move constructor.
    let assigns_by_move = |method: &Entry<'_>| {
        method.name().as_deref() == Some("operator=")
            && !method.has(gimli::DW_AT_artificial)
            && source_of(method, class) == Some(gimli::DW_TAG_rvalue_reference_type)
    };
    let is_virtual = children.iter().any(|child| child.has(gimli::DW_AT_virtuality));
    let are_deleted = copiers.iter().all(|copier| copier.has(gimli::DW_AT_deleted));
    if is_virtual || destructors.chain(copiers.iter().copied()).any(is_written) {
        Copying::Nontrivial
    } else if are_deleted && (!copiers.is_empty() || methods().any(assigns_by_move)) {
        Copying::Forbidden
    } else {
        Copying::Bitwise
    }
}

/// The kind of reference, if a method takes just one to its own class.
fn source_of(method: &Entry<'_>, class: &Entry<'_>) -> Option<gimli::DwTag> {
    let [_, source] = &method.parameters()[..] else { return None };
    let reference = source.declared_type()?.bare()?;
    let is_reference = matches!(reference.tag(), gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type);
    let target = reference.declared_type()?.bare()?;
    let is_own = || target.name() == class.name() && target.qualified_name() == class.qualified_name();
    (is_reference && (target.id() == class.id() || is_own())).then(|| reference.tag())
}
