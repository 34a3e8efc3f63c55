//! `run "program", "argument", …`. A traced program's text must never become code, nor choose what is run.

use super::scope::Scope;
use super::{Expander, Lowered, every};
use crate::diagnostic::Diagnostic;
use crate::property::{Message, Piece};
use crate::reaction::Command;
use crate::syntax::Name;

/// These take their code from an argument, unless the first names a script.
const INTERPRETERS: &str = "sh ash bash rbash dash zsh ksh mksh csh tcsh fish pwsh python pypy perl ruby node nodejs \
    php lua luajit tclsh awk gawk mawk sed sqlite gdb";
/// These take a program from their arguments, or hand them to a shell.
const LAUNCHERS: &str = "env busybox toybox sudo doas su runuser ssh xargs find nice ionice nohup setsid timeout time \
    watch flock chroot chrt taskset stdbuf strace setpriv nsenter unshare systemd-run docker podman kubectl parallel";

impl<'a> Expander<'_, 'a> {
    pub(super) fn command(&mut self, program: &Name, written: &[Name], scope: &Scope<'a>) -> Lowered<Command> {
        let path = self.message(program, scope);
        let arguments = every(written.iter().map(|argument| self.command_argument(argument, scope)));
        let (path, arguments) = (path?, arguments?);
        if let Some(word) = [program].into_iter().chain(written).find(|word| word.text.contains('\0')) {
            return self.fail(Diagnostic::new(word.span, "a command cannot have a NUL character"));
        }
        let path = match fixed_text(&path) {
            Some(path) if !path.is_empty() => path,
            Some(_) => return self.fail(Diagnostic::new(program.span, "this names no program")),
            None => {
                let diagnostic = Diagnostic::new(program.span, "a variable cannot choose the program that is run");
                return self.fail(diagnostic.help("name a program, and give it the variable as an argument"));
            }
        };
        let first_variable = arguments.iter().zip(written).find_map(|(it, name)| Some((it.variables().next()?, name)));
        if let Some((variable, argument)) = first_variable.filter(|_| runs_arguments(&path, &arguments)) {
            let name = &self.facts(variable).variable.name;
            let diagnostic = Diagnostic::new(argument.span, format!("`{path}` could run the value of `{name}`"))
                .help(format!("the command has it in its environment: in a shell, write \"$RVTRACE_VAR_{name}\""));
            return self.fail(diagnostic);
        }
        Ok(Command { program: path, arguments })
    }

    /// In `${NAME}`, a name that the spec lacks is meant for a shell.
    fn command_argument(&mut self, written: &Name, scope: &Scope<'a>) -> Lowered<Message> {
        let braced = written.text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        for name in braced.filter(|name| name.starts_with(|first: char| first.is_ascii_uppercase())) {
            let is_known = self.draft.variables.0.iter().any(|it| it.variable.name == name)
                || self.variable(name, scope).is_some()
                || self.lowerer.declared(name, written.span)?.is_some();
            if !is_known {
                let message = format!("`{{{name}}}` would show a variable of the property, and there is none");
                let help = format!("to leave the braces to a shell, double them: `${{{{{name}}}}}`");
                return self.fail(Diagnostic::new(written.span, message).help(help));
            }
        }
        self.message(written, scope)
    }
}

fn fixed_text(message: &Message) -> Option<String> {
    message.0.iter().map(|piece| if let Piece::Text(text) = piece { Some(text.as_str()) } else { None }).collect()
}

fn runs_arguments(path: &str, arguments: &[Message]) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    let is_among = |names: &str| names.split(' ').any(|known| known == name);
    let first = arguments.first().and_then(fixed_text);
    // These four read options and code after their first operand too.
    let has_script = first.is_some_and(|first| !first.starts_with(['-', '+'])) && !is_among("sed sqlite gdb pwsh");
    is_among(LAUNCHERS) || is_among(INTERPRETERS) && !has_script
}
