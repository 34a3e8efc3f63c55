//! What a descriptor stands for, from the kernel's own structures.

use abi::event::{LONGEST_TEXT, UNREADABLE};

use super::memory::{follow, of_task, read_member};
use super::text::{self, BYTES, LENGTH};
use crate::Operator;
use crate::bpf::code::{BREAK, CONTINUE, Code, Helper, Operand, Place, Value, values};

const LONGEST: u64 = LONGEST_TEXT as u64;
const LONGEST_NAME: u64 = 255;
/// The magic numbers of the file systems whose files `/proc` names by their inodes, and of one more with no paths.
const NUMBERED: [(u64, &str); 2] = [(0x5049_5045, "pipe:["), (0x534f_434b, "socket:[")];
const ANONYMOUS: u64 = 0x0904_1934;

/// Gives the address of a descriptor's `struct file`, or 0.
fn file(code: &mut Code, [descriptor]: [Place; 1]) {
    let table = of_task(code, &["task_struct.files", "files_struct.fdt"], 8);
    let (count, number) = (follow(code, table, &["fdtable.max_fds"], 4), descriptor.bytes(0, 4));
    code.give_if(number.below(count).is(0), 0);
    read_member(code, table, table, "fdtable.fd", 8);
    code.run(Helper::ReadKernel, values![table.address(), 8, table + number * 8]);
    code.give(table);
}

/// Gives a number for a regular file's device and inode, or 0.
pub fn file_id(code: &mut Code, [descriptor]: [Place; 1]) {
    const TYPE_AND_REGULAR: [u64; 2] = [0o17_0000, 0o10_0000];
    let inode = code.call(file, values![descriptor]);
    read_member(code, inode, inode, "file.f_inode", 8);
    let mode = follow(code, inode, &["inode.i_mode"], 2);
    code.give_if((mode & TYPE_AND_REGULAR[0]).differs_from(TYPE_AND_REGULAR[1]), 0);
    let device = follow(code, inode, &["inode.i_sb", "super_block.s_dev"], 4);
    read_member(code, inode, inode, "inode.i_ino", 8);
    code.give(inode ^ device << 32);
}

/// Writes a path from its end. A first pass only adds up the length, with a start of 0 that wraps.
struct Backwards {
    room: Place,
    position: Place,
}

impl Backwards {
    /// Moves back, and has `write` fill that many bytes if they are inside the room.
    fn prepend(&self, code: &mut Code, count: impl Into<Value>, write: impl FnOnce(&mut Code, Place)) {
        code.set(self.position, self.position - count);
        code.when(self.position.below(LONGEST), |code| {
            let at = code.keep(self.room + (self.position & (LONGEST - 1)));
            write(code, at.field(BYTES));
        });
    }

    fn text(&self, code: &mut Code, text: &str) {
        self.prepend(code, text.len() as u64, |code, at| {
            (0..).zip(text.bytes()).for_each(|(index, byte)| code.set(at.bytes(index, 1), u64::from(byte)));
        });
    }

    fn name(&self, code: &mut Code, dentry: Place) {
        let length = follow(code, dentry, &["dentry.d_name.len"], 4);
        self.prepend(code, length, |code, at| {
            let name = follow(code, dentry, &["dentry.d_name.name"], 8);
            code.run(Helper::ReadKernel, values![at.address(), length & LONGEST_NAME, name]);
        });
    }

    fn number(&self, code: &mut Code, number: Place) {
        code.repeat(u64::from(u64::MAX.ilog10()) + 1, |code, _| {
            let digit = number.with(Operator::Remainder, false, 10) + u64::from(b'0');
            self.prepend(code, 1, |code, at| code.set(at.bytes(0, 1), digit));
            code.set(number, number.with(Operator::Divide, false, 10));
            code.give_if(number.is(0), BREAK);
        });
    }
}

/// As [`text::read`].
pub fn of_descriptor(code: &mut Code, [side, descriptor]: [Place; 2]) {
    let (room, file) = (text::room(code, side), code.call(file, values![descriptor]));
    code.set(room.field(LENGTH), UNREADABLE);
    code.give_if(file.is(0), 0);
    let start = code.call(write, values![side, file, 0]);
    let length = code.variable(Value::from(0) - start);
    code.give_if(length.below(LONGEST).is(0), 0);
    // It may have been renamed between the two passes.
    let start = code.call(write, values![side, file, length]);
    code.when(start.is(0), |code| code.set(room.field(LENGTH), length));
}

/// Writes the path of a file so that it ends at `position`, as `/proc` has it, and gives its start.
fn write(code: &mut Code, [side, file, position]: [Place; 3]) {
    let (path, dentry) = (Backwards { room: text::room(code, side), position }, code.variable(0));
    read_member(code, dentry, file, "file.f_path.dentry", 8);
    let is_made_up = code.variable(0);
    code.block(|code, _| {
        let magic = follow(code, dentry, &["dentry.d_sb", "super_block.s_magic"], 8);
        code.when(NUMBERED.iter().fold(0.into(), |any: Value, &(it, _)| any.or(magic.is(it))), |code| {
            let number = code.variable(0);
            read_member(code, number, file, "file.f_inode", 8);
            read_member(code, number, number, "inode.i_ino", 8);
            path.text(code, "]");
            path.number(code, number);
            NUMBERED.iter().for_each(|&(it, prefix)| code.when(magic.is(it), |code| path.text(code, prefix)));
            code.give(position);
        });
        code.when(magic.is(ANONYMOUS), |code| {
            path.name(code, dentry);
            path.text(code, "anon_inode:");
            code.give(position);
        });
    });
    code.block(|code, _| {
        let namer = follow(code, dentry, &["dentry.d_op", "dentry_operations.d_dname"], 8);
        let is_hashed = follow(code, dentry, &["dentry.d_hash.pprev"], 8);
        let parent = follow(code, dentry, &["dentry.d_parent"], 8);
        code.set(is_made_up, namer);
        code.when(namer.or(is_hashed.is(0).and(parent.differs_from(dentry))), |code| path.text(code, " (deleted)"));
    });
    let end = code.variable(position);
    code.when(is_made_up, |code| path.name(code, dentry));
    code.when(is_made_up.is(0), |code| write_folders(code, &path, file, dentry));
    code.when(is_made_up.or(position.is(end)), |code| path.text(code, "/"));
    code.give(position);
}

/// Goes up through folders and mounts to the task's root.
fn write_folders(code: &mut Code, path: &Backwards, file: Place, dentry: Place) {
    let [mount, root, root_mount] = [0; 3].map(|zero| code.variable(zero));
    read_member(code, mount, file, "file.f_path.mnt", 8);
    code.block(|code, _| {
        let folders = of_task(code, &["task_struct.fs"], 8);
        read_member(code, root, folders, "fs_struct.root.dentry", 8);
        read_member(code, root_mount, folders, "fs_struct.root.mnt", 8);
    });
    let inner = code.member("mount.mnt");
    code.repeat(LONGEST, |code, _| {
        code.give_if(dentry.is(root).and(mount.is(root_mount)), BREAK);
        let next = follow(code, mount, &["vfsmount.mnt_root"], 8);
        code.when(dentry.is(next), |code| {
            read_member(code, next, mount - inner, "mount.mnt_parent", 8);
            code.give_if((next + inner).is(mount), BREAK);
            read_member(code, dentry, mount - inner, "mount.mnt_mountpoint", 8);
            code.set(mount, next + inner);
            code.give(CONTINUE);
        });
        read_member(code, next, dentry, "dentry.d_parent", 8);
        code.give_if(next.is(dentry).or(next.is(0)), BREAK);
        code.block(|code, _| path.name(code, dentry));
        path.text(code, "/");
        code.set(dentry, next);
    });
}
