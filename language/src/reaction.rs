//! What is done when a slice fails or matches, and in place of a call that would make it fail.

use std::fmt;

use crate::pointcut::{Alternative, Moment, Subject};
use crate::property::Message;

/// The `on` and `enforce` clauses of a property.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reactions {
    /// What follows `on violation`, in order.
    pub on_violation: Vec<Reaction>,
    /// What follows `on match`, in order. With none, matches are not looked for.
    pub on_match: Vec<Reaction>,
    /// What follows `enforce`.
    pub enforcement: Option<Enforcement>,
}

/// One thing to do.
#[derive(Clone, Debug, PartialEq)]
pub enum Reaction {
    /// `note`: nothing but the report.
    Note,
    /// `reset`: the slice starts again.
    Reset,
    /// `stop`
    Stop,
    /// `signal NAME`
    Signal(Signal),
    /// `dump core`
    DumpCore,
    /// `run "program", "argument", …`
    Run(Command),
}

/// A signal of Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal {
    /// Without its `SIG`.
    pub name: &'static str,
    /// As the kernel knows it.
    pub number: i32,
}

/// A program to run. No shell reads any of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    /// A path, or a name to look for on the `PATH`.
    pub program: String,
    /// Each is one argument, whatever its variables hold.
    pub arguments: Vec<Message>,
}

/// What the caller of a refused call gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Enforcement {
    /// As a machine word; `None` gives 0 if the function has a result.
    pub result: Option<u64>,
    /// `None` leaves it as it is.
    pub errno: Option<u16>,
}

impl Reactions {
    /// Whether there is no such clause.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether a slice starts again once it has failed.
    pub fn resets_on_violation(&self) -> bool {
        self.on_violation.contains(&Reaction::Reset)
    }

    /// Likewise once it has matched.
    pub fn resets_on_match(&self) -> bool {
        self.on_match.contains(&Reaction::Reset)
    }

    /// Whether a slice can be judged only if it is known when it last started again. After a violation that was
    /// missed, a wrong report is only misplaced, but a wrong refusal does harm.
    pub fn need_whole_past(&self) -> bool {
        self.resets_on_match() || self.enforcement.is_some() && self.resets_on_violation()
    }

    /// Those of both occasions.
    pub fn all(&self) -> impl Iterator<Item = &Reaction> {
        self.on_violation.iter().chain(&self.on_match)
    }
}

impl Reaction {
    /// Whether it is done to the process.
    pub fn touches_process(&self) -> bool {
        matches!(self, Self::Stop | Self::Signal(_) | Self::DumpCore)
    }

    /// Whether a monitor leaves it to its user.
    pub fn is_external(&self) -> bool {
        !matches!(self, Self::Note | Self::Reset)
    }
}

/// As a spec has it, without the arguments of a command.
impl fmt::Display for Reaction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Note => f.write_str("note"),
            Self::Reset => f.write_str("reset"),
            Self::Stop => f.write_str("stop"),
            Self::Signal(signal) => write!(f, "signal SIG{}", signal.name),
            Self::DumpCore => f.write_str("dump core"),
            Self::Run(command) => write!(f, "run {:?}", command.program),
        }
    }
}

/// As a spec has it, after `enforce`.
impl fmt::Display for Enforcement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("return")?;
        self.result.iter().try_for_each(|result| write!(f, " {}", result.cast_signed()))?;
        self.errno.iter().try_for_each(|&errno| match errors().find(|&(_, number)| number == errno) {
            Some((name, _)) => write!(f, ", errno = {name}"),
            None => write!(f, ", errno = {errno}"),
        })
    }
}

impl Alternative {
    /// Whether it comes before some work that can be left undone.
    pub fn is_refusable(&self) -> bool {
        self.moment == Moment::Call && matches!(self.target.subject, Subject::Function | Subject::SystemCall)
    }
}

/// The signals that have names, on x86-64.
pub(crate) fn signals() -> impl Iterator<Item = Signal> {
    const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP \
        TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";
    NAMES.split(' ').zip(1..).map(|(name, number)| Signal { name, number })
}

/// The values of `errno` on x86-64, by name.
pub(crate) fn errors() -> impl Iterator<Item = (&'static str, u16)> {
    const NAMES: &str = "EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES EFAULT \
        ENOTBLK EBUSY EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY ETXTBSY EFBIG \
        ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE EDEADLK ENAMETOOLONG ENOLCK ENOSYS ENOTEMPTY \
        ELOOP - ENOMSG EIDRM ECHRNG EL2NSYNC EL3HLT EL3RST ELNRNG EUNATCH ENOCSI EL2HLT EBADE EBADR \
        EXFULL ENOANO EBADRQC EBADSLT - EBFONT ENOSTR ENODATA ETIME ENOSR ENONET ENOPKG EREMOTE \
        ENOLINK EADV ESRMNT ECOMM EPROTO EMULTIHOP EDOTDOT EBADMSG EOVERFLOW ENOTUNIQ EBADFD EREMCHG \
        ELIBACC ELIBBAD ELIBSCN ELIBMAX ELIBEXEC EILSEQ ERESTART ESTRPIPE EUSERS ENOTSOCK EDESTADDRREQ \
        EMSGSIZE EPROTOTYPE ENOPROTOOPT EPROTONOSUPPORT ESOCKTNOSUPPORT EOPNOTSUPP EPFNOSUPPORT \
        EAFNOSUPPORT EADDRINUSE EADDRNOTAVAIL ENETDOWN ENETUNREACH ENETRESET ECONNABORTED ECONNRESET \
        ENOBUFS EISCONN ENOTCONN ESHUTDOWN ETOOMANYREFS ETIMEDOUT ECONNREFUSED EHOSTDOWN EHOSTUNREACH \
        EALREADY EINPROGRESS ESTALE EUCLEAN ENOTNAM ENAVAIL EISNAM EREMOTEIO EDQUOT ENOMEDIUM \
        EMEDIUMTYPE ECANCELED ENOKEY EKEYEXPIRED EKEYREVOKED EKEYREJECTED EOWNERDEAD ENOTRECOVERABLE \
        ERFKILL EHWPOISON";
    let aliases = [("EWOULDBLOCK", 11), ("EDEADLOCK", 35), ("ENOTSUP", 95)];
    NAMES.split(' ').zip(1..).filter(|&(name, _)| name != "-").chain(aliases)
}
