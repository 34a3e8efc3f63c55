//! The properties of locks, which rvtrace defines itself.

use crate::report::Severity;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockProperty {
    Order,
    LatentOrder,
    Deadlock,
    UnlockUnowned,
    DestroyLocked,
    ExitLocked,
    Hierarchy,
}

impl LockProperty {
    /// As summaries list them.
    pub const ALL: [Self; 7] = [
        Self::Order,
        Self::LatentOrder,
        Self::Deadlock,
        Self::UnlockUnowned,
        Self::DestroyLocked,
        Self::ExitLocked,
        Self::Hierarchy,
    ];

    /// The last needs a `lock order` in the spec.
    pub fn checked(has_hierarchy: bool) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |&property| property != Self::Hierarchy || has_hierarchy)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|property| property.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Order => "lock_order",
            Self::LatentOrder => "lock_order_latent",
            Self::Deadlock => "deadlock",
            Self::UnlockUnowned => "unlock_unowned",
            Self::DestroyLocked => "destroy_locked",
            Self::ExitLocked => "exit_locked",
            Self::Hierarchy => "lock_hierarchy",
        }
    }

    pub fn severity(self) -> Severity {
        match self {
            Self::LatentOrder => Severity::Note,
            Self::ExitLocked => Severity::Warning,
            _ => Severity::Error,
        }
    }

    /// Whether each scene of its witness is a hold and then a wait.
    pub fn is_of_edges(self) -> bool {
        matches!(self, Self::Order | Self::LatentOrder | Self::Hierarchy)
    }
}
