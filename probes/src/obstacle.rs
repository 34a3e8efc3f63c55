//! Why something cannot be probed, and what would help.

/// Each reads as a clause about a function, variable or system call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
pub enum Obstacle {
    /// Decoding failed, or does not arrive at the address.
    #[error("its code cannot be decoded")]
    Undecodable,
    /// No five bytes around a site can be moved.
    #[error("there is no room for a jump")]
    NoRoom,
    /// Not even a breakpoint will do.
    #[error("one of its instructions cannot run anywhere else")]
    Immovable,
    /// A block's function ends in a tail call through a pointer, and so returns from somewhere unknown.
    #[error("it leaves through a pointer, so its return cannot be found")]
    IndirectExit,
    /// Its symbol is a resolver (an IFUNC) whose choices are not in its code.
    #[error("the loader picks one of several versions of it, which cannot be found")]
    Indirect,
    /// The C library has the loader pick the kernel's version.
    #[error("its code is the kernel's, in the vDSO")]
    InVdso,
    /// It is a copy, such as `f.constprop.0`.
    #[error("the compiler made a copy of it with other arguments")]
    Cloned,
    /// Some of its callers have a copy of it.
    #[error("the compiler inlined some of its calls")]
    Inlined,
    /// A loop begins where an inlined copy does, or two ways into the copy meet there.
    #[error("the compiler inlined it where a new call cannot be told from a jump within one")]
    Reentered,
    /// Only its outer variant knows the caller, and only the inner one sees every call.
    #[error("the compiler made several functions of it, and only some of its pointcuts are `from outside`")]
    Forwarded,
    /// A copy lacks an argument that the pointcut needs.
    #[error("the compiler copied it, and did not keep an argument that the pointcut uses")]
    OptimisedOut,
    /// Its block's locks could be taken and never released, or the reverse.
    #[error("the other half of its block, which takes or releases the lock, matches no function there")]
    Unpaired,
    /// It has Rust code, whose locks are found by symbols.
    #[error("the file has Rust code and no symbol table")]
    Stripped,
    /// A lock in memory that was freed would be taken for the next one at its address.
    #[error("its allocator is inlined, so the ends of locks cannot be seen")]
    UnseenDeallocation,
    /// Optimising the whole program has spread its deallocations over a great many functions.
    #[error("too much of the file's code uses locks or frees memory")]
    TooMuchCode,
    /// Several targets match it, and together they need too much.
    #[error("its `return` pointcuts use too many arguments")]
    TooManyArguments,
    /// A field is asked of a value that is not known to be a record or to point at one.
    #[error("no debug information gives a structure for `.{0}`")]
    NoRecord(String),
    /// `address_of` names no variable of the module.
    #[error("its file has no variable `{0}`")]
    NoVariable(String),
    /// A record lacks a field.
    #[error("`{record}` has no field `{field}`")]
    NoField {
        /// Its type's name.
        record: String,
        /// The name that was asked for.
        field: String,
        /// Those that it has.
        fields: Vec<String>,
    },
    /// Debug information shows a value to be floating-point, where the pointcut needs a whole number.
    #[error("the pointcut uses a floating-point value as a whole number")]
    NotWhole,
    /// Debug information shows that an untyped name stands for no argument. It has the position, from 1.
    #[error("it has no integer argument number {0}")]
    NoArgument(usize),
    /// Likewise for the result.
    #[error("it returns nothing")]
    NoResult,
    /// A tracepoint or marker has fewer arguments than the pointcut uses. It has their number.
    #[error("it has only {0} argument{s}", s = if *.0 == 1 { "" } else { "s" })]
    FewerArguments(usize),
    /// A marker's note puts an argument where no probe can fetch it. It has the position, from 1.
    #[error("its argument number {0} cannot be found from its note")]
    UnknownOperand(usize),
    /// The kernel's own tracing runs through it, or it ran only at boot.
    #[error("the kernel allows no probe on it")]
    NoKprobe,
    /// The kernel takes a name for a kprobe.
    #[error("the kernel has several symbols of that name")]
    Ambiguous,
    /// As `Cloned`, which a user of the kernel cannot help.
    #[error("the kernel's compiler made a copy of it with other arguments")]
    ClonedInKernel,
    /// Neither the site's instruction nor one nearby will do.
    #[error("the kernel allows no uprobe on or next to one of its instructions")]
    NoUprobe,
    /// It has the kernel's answer, as a clause.
    #[error("{0}")]
    Refused(String),
    /// The pointcut needs something that other back ends have.
    #[error("eBPF cannot {0}")]
    BeyondEbpf(&'static str),
    /// Debug registers watch only some sizes.
    #[error("it is not an aligned variable of 1, 2, 4 or 8 bytes")]
    Unwatchable,
    /// The process could not be changed.
    #[error("the probes of its file could not be written")]
    Unwritten,
    /// Only jumps were allowed.
    #[error("a watchpoint takes the ptrace back end")]
    NeedsTracer,
    /// There are four, and a `get` takes two.
    #[error("the processor's four debug registers are used up")]
    NoDebugRegister,
    /// Its locks are checked, but another obstacle keeps them from being timed.
    #[error("{0}")]
    Untimed(Box<Obstacle>),
}

impl Obstacle {
    /// What the user can do about it, as a clause.
    pub fn cure(&self) -> String {
        let cure = match self {
            Self::Cloned | Self::Inlined => "mark it `__attribute__((noipa))`, or `noinline` for clang",
            Self::Reentered => "mark it `__attribute__((noinline))`, or `#[inline(never)]` in Rust",
            Self::OptimisedOut => "leave that argument out, or optimise less; add debug information if there is none",
            Self::Forwarded => "give `from outside` to all of them, or to none",
            Self::Stripped => "build it with `strip = \"debuginfo\"` at most, or install its debug file",
            Self::UnseenDeallocation | Self::TooMuchCode => "build it without `lto`",
            Self::Unpaired => "correct the name, or give each half the prefix of its own module",
            Self::NoRoom | Self::NeedsTracer => {
                "use `--backend auto`, which mixes the two, or with `--pid` use `--backend ptrace`; `--keep-pid` allows neither"
            }
            Self::NoRecord(_) => "build it with -g or install its debug file, or read at an offset: `*(p + 8)`",
            Self::NoField { fields, .. } if !fields.is_empty() => {
                return format!("its fields are `{}`", fields.join("`, `"));
            }
            Self::NoField { .. } => "install the debug file that defines it, or read at an offset: `*(p + 8)`",
            Self::NoVariable(_) => "correct the name, or keep the symbols of that file",
            Self::NotWhole => "convert it first, as in `let n: i64 = p.weight`",
            Self::NoArgument(_) => {
                "`_` and a name with no type count only integers and pointers, so write a floating-point argument as \
                 `x: f64` or `x: f32`; `rvtrace list` shows the parameters"
            }
            Self::FewerArguments(_) => "`rvtrace list` shows its arguments",
            Self::UnknownOperand(_) => "leave that argument out, or keep the symbols of its file",
            Self::NoUprobe | Self::BeyondEbpf(_) => {
                "use `--backend inline`, in a run that needs no probe in the kernel"
            }
            Self::Untimed(obstacle) => return obstacle.cure(),
            Self::Unwritten => "follow the help for that file",
            Self::NoResult => "leave out the `->` and its name",
            Self::Unwatchable => "watch a smaller variable, or the functions that use it",
            Self::NoDebugRegister => {
                "watch fewer variables in one run; a `watch` or `set` takes one register and a `get` two"
            }
            _ => "name a caller or callee of it in the spec",
        };
        cure.into()
    }
}
