//! Writes each finding of a program once, and keeps the commands that showed it.

use agent::Invocation;

use super::Printer;
use crate::report::{Finding, Showing, excuses};
use crate::triage::{Identity, Standing};

impl Printer {
    /// Writes a finding of a program, with the first of the commands that took part in it, and says whether it is new.
    /// A repeat only adds those.
    pub fn showing(&mut self, Showing { key, is_first, mut finding }: Showing, invocations: &[Invocation]) -> bool {
        // A rule may match the callers of one showing and not of another, and then they are two findings.
        let key = if self.triage.suppresses(&finding) { !key } else { key };
        let mut is_new = false;
        if is_first || self.keys.contains(&!key) && !self.keys.contains(&key) {
            if let Some(Invocation { command, is_first, .. }) = invocations.iter().find(|it| !it.command.is_empty()) {
                finding.extra.commands = vec![command.to_string()];
                finding.extra.is_of_first_command = *is_first;
            }
            let identity = self.triage.judge(&finding);
            is_new = identity.standing == Standing::New;
            self.keys.insert(key);
            self.begin(key, &finding, identity);
        } else if let Some(remark) = excuses::hang_again(&finding, self.shown_by.title(key)) {
            self.remark(&remark);
        }
        invocations.iter().for_each(|invocation| self.shown_by.add(key, invocation));
        is_new
    }

    /// Writes a finding to which commands may be added under this key.
    pub fn begin(&mut self, key: u64, finding: &Finding, identity: Identity) {
        let (is_shown, before) = (identity.standing == Standing::New, self.findings);
        self.judged(finding, identity);
        if finding.in_trace.is_none() && self.findings > before {
            self.shown_by.begin(key, self.findings, is_shown.then_some(finding));
        }
    }

    /// For those of a saved report, which has only counted `more`.
    pub fn add_commands(&mut self, key: u64, commands: Vec<String>, more: u64) {
        let invocation = |command: String| Invocation { command: command.into(), ..Invocation::default() };
        commands.into_iter().for_each(|command| self.shown_by.add(key, &invocation(command)));
        self.shown_by.add_counted(key, more);
    }

    /// Writes which commands showed the findings that several did.
    pub fn list_commands(&mut self) {
        std::mem::take(&mut self.shown_by).into_records(self.format).for_each(|record| self.write(&record));
    }
}
