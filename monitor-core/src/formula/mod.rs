//! The engine for formulas with quantifiers, comparisons or time bounds.
//!
//! The past is kept in tables that each event updates, and the future as obligations that each event rewrites.

mod cell;
mod changes;
mod evaluate;
mod forcing;
mod history;
mod hoisting;
mod interpreter;
mod lowering;
mod memory;
mod nodes;
mod ordering;
mod plans;
mod pool;
mod program;
mod progress;
mod recursion;
mod residual;
mod round;
mod shape;
mod stepping;
mod unfolding;
mod warm;
mod watch;

pub use changes::Write;
pub use evaluate::Evaluator;
pub use interpreter::Interpreter;
pub use lowering::Lowering;
pub use nodes::{Expression, Node, NodeId, Nodes};
pub use pool::Obligation;
pub use program::Program;
pub use unfolding::unfolded;
