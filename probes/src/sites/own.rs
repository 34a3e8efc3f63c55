//! The sites that the runtime needs for its own sake.

use std::collections::BTreeSet;

use abi::call::syscall::{EXIT_GROUP, TGKILL, UNMAPPING};

use super::{Finder, Group, Need, Sites};
use crate::Reach;
use crate::sites::steps::{Call, Step};

impl Finder<'_> {
    pub(super) fn add_own_sites(&self, sites: &mut Sites, left_out: &BTreeSet<Group>) {
        let wanted = |group| Some(Need { group, of: None }).filter(|_| !left_out.contains(&group));
        if let Some((hook, need)) = self.request.loader_hook.zip(wanted(Group::Loader)) {
            sites.needed(hook, [need]).entry.push(Step::Call(Call::plain("modules_changed", 0)));
        }
        if self.plan.follows_unmapping() && self.request.has_room_on_stacks {
            wanted(Group::Unmapping).inspect(|&need| self.bracket_unmapping(sites, need));
        }
        let hooks =
            [(self.plan.keeps_pid(), EXIT_GROUP, "may_exit"), (self.plan.patches_system_calls(), TGKILL, "may_cancel")];
        for (_, number, routine) in hooks.into_iter().filter(|hook| hook.0 && self.request.follows_system_calls) {
            for at in self.code.system_calls_of(number) {
                let Some(need) = wanted(Group::SystemCall(at)) else { continue };
                sites.needed(at, [need]).before.push(Step::Call(Call::plain(routine, 0)));
            }
        }
        // Where each process has no probes of its own, only locks care how threads begin and end.
        if self.request.follows_system_calls && (self.plan.reach() != Reach::System || self.plan.has_user_locks()) {
            for at in self.code.lifecycle_system_calls(self.request.any_system_call) {
                wanted(Group::SystemCall(at)).inspect(|&need| sites.needed(at, [need]).is_followed = true);
            }
        }
    }

    fn bracket_unmapping(&self, sites: &mut Sites, need: Need) {
        for &(at, _) in self.code.system_calls().iter().filter(|(_, it)| it.is_none_or(|it| UNMAPPING.contains(&it))) {
            let Some(next) = self.code.after_system_call(at) else { continue };
            sites.needed(at, [need]).before.push(Step::Call(Call::plain("may_unmap", 0)));
            sites.needed(next, [need]).before.insert(0, Step::Call(Call::plain("may_have_unmapped", 0)));
        }
        sites.sees_unmapping = true;
    }
}
