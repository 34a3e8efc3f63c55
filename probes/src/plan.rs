//! The probe plan.
#![allow(missing_docs)]
pub use language::pointcut::Target;
/// An index into the spec's `locks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LockKind(pub u16);
/// An index into [`Plan::targets`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetId(pub usize);
#[derive(Debug, thiserror::Error)]
#[error("todo")]
pub struct PlanError;
#[derive(Clone, Debug)]
pub struct Plan {
    targets: Vec<Target>,
}
impl Plan {
    pub fn new(_: &language::spec::Spec) -> Result<Self, PlanError> {
        todo!()
    }
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }
}
