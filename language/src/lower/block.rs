//! `lock` and `ordering` blocks.

use super::Lowerer;
use crate::diagnostic::Diagnostic;
use crate::expression::Expression;
use crate::pointcut::Subject;
use crate::spec::{Layout, LockRole, LockTraits, LockType, Operation, OrderingRole, RustLock, SOLE_LOCK};
use crate::syntax::{Block, BlockOption};
use crate::value::Type;

const LOCK_ROLES: &[(&str, LockRole)] = &[
    ("acquire", LockRole::Acquire),
    ("acquire_shared", LockRole::AcquireShared),
    ("try_acquire", LockRole::TryAcquire),
    ("try_acquire_shared", LockRole::TryAcquireShared),
    ("abandon", LockRole::Abandon),
    ("release", LockRole::Release),
    ("touch", LockRole::Touch),
    ("create", LockRole::Create),
    ("destroy", LockRole::Destroy),
];
const ORDERING_ROLES: &[(&str, OrderingRole)] = &[
    ("join", OrderingRole::Join),
    ("arrive", OrderingRole::Arrive),
    ("depart", OrderingRole::Depart),
    ("await", OrderingRole::Await),
    ("share", OrderingRole::Share),
    ("unshare", OrderingRole::Unshare),
];
const LAYOUTS: &[(&str, Layout)] = &[
    ("pthread_mutex_t", Layout::PosixMutex),
    ("pthread_rwlock_t", Layout::PosixRwlock),
    ("file", Layout::File),
    ("file_range", Layout::FileRange),
    ("process_range", Layout::ProcessRange),
    ("std_mutex", Layout::Rust(RustLock::StdMutex)),
    ("std_rwlock", Layout::Rust(RustLock::StdRwlock)),
    ("parking_lot_mutex", Layout::Rust(RustLock::ParkingLotMutex)),
    ("parking_lot_rwlock", Layout::Rust(RustLock::ParkingLotRwlock)),
];

impl Lowerer<'_> {
    pub(super) fn lock(&mut self, block: &Block) -> LockType {
        use LockRole::{Acquire, AcquireShared, Release, TryAcquire, TryAcquireShared};

        if let [first, second, ..] = &block.layouts[..] {
            let diagnostic = Diagnostic::new(second.span, "a lock has only one layout");
            self.diagnostics.report(diagnostic.related(first.span, "first given here"));
        }
        let layout = block.layouts.first().and_then(|name| self.choose(name, "layout", "layouts", LAYOUTS).ok());
        let operations = self.operations(block, "lock role", LOCK_ROLES);
        if let Some(Layout::Rust(_)) = layout {
            if let Some(line) = block.operations.first() {
                self.diagnostics.report(Diagnostic::new(line.role.span, "this layout finds its own operations"));
            }
            return LockType { name: block.name.text.clone(), layout, traits: self.traits(block), operations };
        }
        // With one half missing, every use of the lock would be reported as a violation.
        self.require(block, &operations, &[Acquire, AcquireShared, TryAcquire, TryAcquireShared], "acquire");
        self.require(block, &operations, &[Release], "release");
        LockType { name: block.name.text.clone(), layout, traits: self.traits(block), operations }
    }

    fn traits(&mut self, block: &Block) -> LockTraits {
        let mut traits = LockTraits::default();
        for BlockOption { keyword, operand } in &block.options {
            match (keyword.text.as_str(), operand) {
                (_, Some(inner)) => {
                    let others = self.lock_names.iter().copied().zip(0..).filter(|&(name, _)| name != block.name.text);
                    traits.wraps = self.choose(inner, "other `lock` block", "blocks", &Vec::from_iter(others)).ok();
                }
                ("lenient", _) => traits.is_lenient = true,
                ("writers_first", _) => traits.prefers_writers = true,
                ("static_only", _) => traits.is_static_only = true,
                _ => traits.has_slow_path = true,
            }
        }
        traits
    }

    pub(super) fn ordering(&mut self, block: &Block) -> Vec<Operation<OrderingRole>> {
        if let Some(layout) = block.layouts.first() {
            self.diagnostics.report(Diagnostic::new(layout.span, "only a `lock` block has a layout"));
        }
        if let Some(BlockOption { keyword, .. }) = block.options.first() {
            self.diagnostics
                .report(Diagnostic::new(keyword.span, format!("only a `lock` block has `{}`", keyword.text)));
        }
        let operations = self.operations(block, "ordering role", ORDERING_ROLES);
        if operations.iter().any(|operation| matches!(operation.role, OrderingRole::Arrive | OrderingRole::Depart)) {
            self.require(block, &operations, &[OrderingRole::Arrive], "arrive");
            self.require(block, &operations, &[OrderingRole::Depart], "depart");
        }
        operations
    }

    /// The lines of a block that have no error.
    fn operations<Role: Copy>(&mut self, block: &Block, noun: &str, roles: &[(&str, Role)]) -> Vec<Operation<Role>> {
        let parameters = block.parameter.iter().map(|parameter| {
            let ty = match (self.type_of(parameter), &parameter.ty) {
                (Ok(Some(ty @ (Type::Single | Type::Double | Type::Text))), Some(name)) => self.fail(Diagnostic::new(
                    name.span,
                    format!("the parameter of a block is a whole number, not `{ty}`"),
                )),
                (ty, _) => ty,
            };
            (&parameter.name, ty)
        });
        let parameters = Vec::from_iter(parameters);
        let operations = block.operations.iter().filter_map(|operation| {
            for alternative in &operation.alternatives {
                if !matches!(alternative.target.subject, Subject::Function | Subject::KernelFunction) {
                    self.diagnostics.report(Diagnostic::new(alternative.span, "a block can name only functions"));
                }
            }
            let role = self.choose(&operation.role, noun, &format!("{noun}s"), roles);
            let mut pointcut = self.pointcut(&operation.alternatives, &parameters).ok()?;
            for alternative in pointcut.alternatives.iter_mut().filter(|_| parameters.is_empty()) {
                alternative.values.push(Expression::Whole(SOLE_LOCK.into()));
            }
            Some(Operation { role: role.ok()?, pointcut })
        });
        operations.collect()
    }

    fn require<Role: PartialEq>(&mut self, block: &Block, operations: &[Operation<Role>], any_of: &[Role], name: &str) {
        let all_lines_lowered = operations.len() == block.operations.len();
        if all_lines_lowered && !operations.iter().any(|operation| any_of.contains(&operation.role)) {
            let diagnostic = Diagnostic::new(block.name.span, format!("`{}` has no `{name}`", block.name.text));
            let parameter = block.parameter.as_ref().map_or("", |parameter| &parameter.name.text);
            let help = format!("add a line like `{name} = call function({parameter})`");
            self.diagnostics.report(diagnostic.help(help));
        }
    }
}
