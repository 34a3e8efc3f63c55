//! What a pointcut cannot ask of a system call, of the kernel or of a marker.

use super::{Lowered, Lowerer};
use crate::diagnostic::Diagnostic;
use crate::expression::BuiltIn;
use crate::pointcut::{Moment, Subject, Target};
use crate::source::Span;
use crate::syntax::{Alternative, Name};
use crate::system_calls;

/// Both the kernel's `TRACE_EVENT` and `sys/sdt.h` stop at this many.
const MOST_OF_POINT: usize = 12;

impl Lowerer<'_> {
    pub(super) fn check_subject(&mut self, written: &Alternative) -> Lowered<()> {
        let (subject, noun) = (written.target.subject, written.target.subject.noun());
        let most_arguments = match subject {
            Subject::Function | Subject::Variable => return Ok(()),
            Subject::Lock(_) => return self.check_timing(written),
            Subject::KernelFunction => usize::MAX,
            Subject::SystemCall => system_calls::ARGUMENTS,
            Subject::Tracepoint | Subject::Marker => MOST_OF_POINT,
        };
        let name = written.target.function.text();
        let names = || system_calls::all().map(|(name, _)| name);
        let diagnostic = if subject == Subject::SystemCall && !names().any(|name| written.target.matches(name)) {
            Diagnostic::new(written.span, format!("there is no system call `{name}`")).near(name, names())
        } else if subject.is_point() && (written.moment == Moment::Return || written.result.is_some()) {
            Diagnostic::new(written.span, format!("a {noun} is one moment, with no `return` and no result"))
                .help("write `call`, and take its values from its arguments")
        } else if written.arguments.len() > most_arguments {
            Diagnostic::new(written.span, format!("a {noun} has at most {most_arguments} arguments"))
        } else if let Some(span) = written.from_outside {
            match subject {
                Subject::Marker => Diagnostic::new(span, "nothing calls a marker, so it has no outside"),
                _ => Diagnostic::new(span, format!("a {noun} is in no library")),
            }
        } else {
            return Ok(());
        };
        self.fail(diagnostic)
    }

    pub(super) fn check_float(&mut self, subject: Subject, name: &Name) {
        if subject.is_in_kernel() {
            let message = format!("`{}` is floating-point, and the kernel passes no such values", name.text);
            self.diagnostics.report(Diagnostic::new(name.span, message).help("give it a whole-number type"));
        }
    }

    pub(super) fn check_built_in(&mut self, subject: Subject, built_in: &BuiltIn, name: &Name) -> Lowered<()> {
        let help = match (built_in, subject) {
            (BuiltIn::Errno, Subject::KernelFunction) => "it returns the error's negative: write `-> status: i32`",
            (BuiltIn::Errno, Subject::Tracepoint) => "an error is among its arguments, if it has one",
            (BuiltIn::InSignalHandler, _) if subject.is_in_kernel() => "name the handler, as in `cflow(handler)`",
            (BuiltIn::Caller, Subject::Tracepoint) => "name the function around it, as in `cflow(kernel:f)`",
            _ => return Ok(()),
        };
        self.fail(Diagnostic::new(name.span, format!("a {} has no `{}`", subject.noun(), name.text)).help(help))
    }

    pub(super) fn check_inside(&mut self, subject: Subject, functions: &Target, span: Span) -> Lowered<()> {
        let may_be_in_kernel = subject.is_in_kernel() || matches!(subject, Subject::SystemCall | Subject::Lock(_));
        if functions.subject == Subject::KernelFunction && !may_be_in_kernel {
            return self.fail(Diagnostic::new(span, "a program's own code never runs inside a kernel function"));
        }
        Ok(())
    }
}
