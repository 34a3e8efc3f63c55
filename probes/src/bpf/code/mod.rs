//! A small language for BPF programs, embedded in Rust.
//!
//! Numbers that outlive a statement are kept in the thread's block, where the verifier does not follow them. So it
//! sees few states, and each routine and loop takes it one pass. The stack holds pointers, and what helpers return.

mod elf;
mod instructions;
mod maps;
mod reach;
mod value;

use foldhash::HashMap;
pub use instructions::Label;
use instructions::{
    ADD, ATOMIC_ADD, CALL, EXIT, FRAME, FREE, FROM_REGISTER, Function, JUMP, MOVE, OUTER, THREAD, WORK,
};
pub use value::{Base, Operand, Place, Value};

use super::layout::{self, Realm};
use super::{Environment, GenerateError, Hook, Map};

/// The kernel's functions, by their numbers in `linux/bpf.h`.
#[derive(Clone, Copy)]
pub enum Helper {
    MapLookup = 1,
    MapUpdate = 2,
    MapDelete = 3,
    Clock = 5,
    Processor = 8,
    Ids = 14,
    ThreadName = 16,
    Task = 35,
    Stack = 67,
    ReadUser = 112,
    ReadKernel = 113,
    ReadUserText = 114,
    ReadKernelText = 115,
    IdsInNamespace = 120,
    AncestorCgroup = 123,
    RingOutput = 130,
    RingReserve = 131,
    RingSubmit = 132,
    RingQuery = 134,
    FaultInUser = 148,
    TypedTask = 158,
    EachEntry = 164,
    Cookie = 174,
    UserRegisters = 175,
    Loop = 181,
    FunctionResult = 184,
    FaultInTask = 191,
}

/// What the body of a loop [gives](Code::give) to go on, and to end it.
pub const CONTINUE: u64 = 0;
pub const BREAK: u64 = 1;

/// One program, while it is written.
pub struct Code<'a> {
    pub environment: &'a Environment<'a>,
    pub hook: Hook,
    function: Function,
    finished: Vec<Function>,
    numbered: usize,
    /// The number of each, and its first parameter.
    routines: HashMap<&'static str, (usize, usize)>,
    variables: usize,
    error: Option<GenerateError>,
}

/// The values of the arguments of a helper or routine.
macro_rules! values {
    ($($value:expr),* $(,)?) => { [$($crate::bpf::code::Value::from($value)),*] };
}
pub(super) use values;

impl<'a> Code<'a> {
    pub fn new(environment: &'a Environment<'a>, hook: Hook) -> Self {
        let (mut function, finished, routines): (Function, _, _) = Default::default();
        function.slots = 1;
        let mut code = Self { environment, hook, function, finished, numbered: 1, routines, variables: 0, error: None };
        code.emit(MOVE | FROM_REGISTER, OUTER, 1, 0, 0);
        code
    }

    /// An ELF file with the program.
    pub fn finish(mut self) -> Result<Vec<u8>, GenerateError> {
        self.give(0);
        self.error.map_or(Ok(()), Err)?;
        let reaches = self.finished.iter().chain([&self.function]).all(|it| reach::all_jumps_reach(&it.instructions));
        reaches.then(|| elf::write(self.hook.section(), &self.function, &self.finished)).ok_or(GenerateError::TooLong)
    }

    pub fn realm(&self) -> Realm {
        self.hook.realm()
    }

    /// Whether the program has found what the agent told of the process, to check its cookie.
    pub fn has_cookie_of_process(&self) -> bool {
        self.hook == Hook::Uprobe && self.environment.follows
    }

    /// The offset of a member of one of the kernel's structures, such as `task_struct.flags`.
    pub fn member(&mut self, path: &'static str) -> u64 {
        let offset = (self.environment.member)(path);
        self.error = self.error.take().or(offset.is_none().then_some(GenerateError::NoMember(path)));
        offset.unwrap_or(0).into()
    }

    pub fn label(&mut self) -> Label {
        self.function.jumps.push(Vec::new());
        Label(self.function.jumps.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        let Function { instructions, jumps, is_unreachable, .. } = &mut self.function;
        for &jump in &jumps[label.0] {
            match i16::try_from(instructions.len() - jump - 1) {
                Ok(distance) => instructions[jump][2..4].copy_from_slice(&distance.to_le_bytes()),
                Err(_) => self.error = Some(GenerateError::TooLong),
            }
            *is_unreachable = false;
        }
    }

    pub fn jump(&mut self, to: Label) {
        self.emit_jump(JUMP, 0, 0, 0, to);
        self.function.is_unreachable = true;
    }

    pub fn jump_if(&mut self, condition: impl Into<Value>, to: Label) {
        self.branch_using(&condition.into(), true, to, &FREE);
    }

    pub fn jump_unless(&mut self, condition: impl Into<Value>, to: Label) {
        self.branch_using(&condition.into(), false, to, &FREE);
    }

    /// Code that can jump to its own end. What it keeps on the stack ends with it.
    pub fn block(&mut self, inside: impl FnOnce(&mut Self, Label)) {
        let (end, slots) = (self.label(), self.function.slots);
        inside(self, end);
        self.bind(end);
        self.function.slots = slots;
    }

    /// Code that ends by jumping to `done`. If the function has the same already, that is used again.
    pub fn shared(&mut self, done: Label, inside: impl FnOnce(&mut Self)) {
        let (start, first_reference) = (self.function.instructions.len(), self.function.references.len());
        inside(self);
        let Function { instructions, references, shared, is_unreachable, .. } = &mut self.function;
        let callees = references[first_reference..].iter().map(|&(_, callee)| callee).collect();
        let earlier = *shared.entry((done.0, instructions[start..].into(), callees)).or_insert(start);
        match i16::try_from(earlier as isize - start as isize - 1) {
            Ok(distance) if earlier != start => {
                instructions.truncate(start);
                references.truncate(first_reference);
                *is_unreachable = false;
                self.emit(JUMP, 0, 0, distance, 0);
                self.function.is_unreachable = true;
            }
            _ => self.jump(done),
        }
    }

    pub fn when(&mut self, condition: impl Into<Value>, then: impl FnOnce(&mut Self)) {
        self.block(|code, end| {
            code.jump_unless(condition, end);
            then(code);
        });
    }

    /// Returns from the routine, or from the body of a loop.
    pub fn give(&mut self, result: impl Into<Value>) {
        self.compute(&result.into(), &[0, 1, 2, 3, 4, 5]);
        self.emit(EXIT, 0, 0, 0, 0);
        self.function.is_unreachable = true;
    }

    pub fn give_if(&mut self, condition: impl Into<Value>, result: impl Into<Value>) {
        self.when(condition, |code| code.give(result));
    }

    pub fn set(&mut self, place: Place, value: impl Into<Value>) {
        self.compute(&value.into(), &FREE);
        self.store(place, FREE[0], FREE[1]);
    }

    /// Sets consecutive words.
    pub fn set_all(&mut self, first: Place, values: impl IntoIterator<Item = Value>) {
        values.into_iter().enumerate().for_each(|(index, value)| self.set(first.word(index), value));
    }

    /// Adds one, whatever other processors do meanwhile.
    pub fn increment(&mut self, place: Place) {
        let (base, offset) = self.locate(place, FREE[1]);
        self.emit(MOVE, FREE[0], 0, 0, 1);
        self.emit(ATOMIC_ADD, base, FREE[0], offset, 0);
    }

    /// Some words of the stack. The body of a loop may read those of the function that it is in.
    pub fn slots(&mut self, count: usize) -> Place {
        self.function.slots += count;
        Place { base: Base::Stack(self.function.number), offset: -8 * self.function.slots as i32, bytes: 8 }
    }

    /// The value as it is now, on the stack.
    pub fn keep(&mut self, value: impl Into<Value>) -> Place {
        let slot = self.slots(1);
        self.set(slot, value);
        slot
    }

    /// A number that the body of a loop may change.
    pub fn variable(&mut self, initial: impl Into<Value>) -> Place {
        let variable = self.variables(1);
        self.set(variable, initial);
        variable
    }

    fn variables(&mut self, count: usize) -> Place {
        self.variables += count;
        assert!(self.variables <= layout::MOST_VARIABLES, "the routines have outgrown the thread's block");
        layout::VARIABLES.word(self.variables - count)
    }

    /// Calls a helper for its effect.
    pub fn run<const N: usize>(&mut self, helper: Helper, arguments: [Value; N]) {
        arguments.iter().enumerate().for_each(|(index, argument)| self.compute(argument, &FREE[index..]));
        self.emit(CALL, 0, 0, 0, helper as i32);
    }

    /// What the last helper or routine returned. Nothing may come between.
    fn result(&mut self) -> Place {
        let slot = self.slots(1);
        self.store(slot, 0, FREE[0]);
        slot
    }

    pub fn helper<const N: usize>(&mut self, helper: Helper, arguments: [Value; N]) -> Place {
        self.run(helper, arguments);
        self.result()
    }

    /// Calls a routine for its effect. It is written at its first call, and gives 0 if it runs off its end.
    pub fn perform<const N: usize, R: FnOnce(&mut Self, [Place; N])>(&mut self, routine: R, arguments: [Value; N]) {
        let name = std::any::type_name::<R>();
        let (number, first) = self.routines.get(name).copied().unwrap_or_else(|| self.add_routine(name, routine));
        self.set_all(Place::new(Base::Work, first), arguments);
        self.emit(MOVE | FROM_REGISTER, 1, THREAD, 0, 0);
        self.refer_to(number);
        self.emit(CALL, 0, 1, 0, -1);
    }

    pub fn call<const N: usize>(
        &mut self,
        routine: impl FnOnce(&mut Self, [Place; N]),
        arguments: [Value; N],
    ) -> Place {
        self.perform(routine, arguments);
        self.result()
    }

    fn add_routine<const N: usize>(
        &mut self,
        name: &'static str,
        routine: impl FnOnce(&mut Self, [Place; N]),
    ) -> (usize, usize) {
        let first = self.variables(N);
        let number = self.add_function(name.rsplit("::").next(), |code| {
            code.emit(MOVE | FROM_REGISTER, THREAD, 1, 0, 0);
            // The verifier takes the argument for one that may be null.
            code.give_if(Place::new(Base::Thread, 0).address().is(0), 0);
            code.find_work();
            routine(code, std::array::from_fn(|index| first.word(index)));
        });
        self.routines.insert(name, (number, first.index()));
        (number, first.index())
    }

    fn add_function(&mut self, name: Option<&'static str>, body: impl FnOnce(&mut Self)) -> usize {
        let number = self.numbered;
        self.numbered += 1;
        // The first slot is for handing the thread's block to callbacks.
        let outer = std::mem::replace(&mut self.function, Function { number, name, slots: 1, ..Function::default() });
        body(self);
        self.give(0);
        self.finished.push(std::mem::replace(&mut self.function, outer));
        number
    }

    /// Makes the block that a slot points at the thread's.
    pub fn enter_thread(&mut self, block: Place) {
        self.compute(&block.into(), &[THREAD]);
        self.find_work();
    }

    fn find_work(&mut self) {
        self.emit(MOVE | FROM_REGISTER, WORK, THREAD, 0, 0);
        self.emit(ADD, WORK, 0, 0, layout::work_of(self.realm()).offset);
    }

    /// A function for a helper to call, and the word to pass to it. `registers` have that word and one more argument.
    fn callback(&mut self, [passed, wanted]: [u8; 2], body: impl FnOnce(&mut Self, Place)) -> [Value; 2] {
        let first_slot = Place { base: Base::Stack(self.function.number), offset: -8, bytes: 8 };
        self.emit(0x7b, FRAME, THREAD, -8, 0);
        let number = self.add_function(None, |code| {
            code.emit(MOVE | FROM_REGISTER, OUTER, passed, 0, 0);
            code.emit(ADD, OUTER, 0, 0, 8);
            code.enter_thread(first_slot);
            let argument = code.slots(1);
            code.store(argument, wanted, 0);
            body(code, argument);
        });
        [Value::Callback(number), first_slot.address()]
    }

    /// Runs `body` with each index below `count`, until it gives [`BREAK`].
    pub fn repeat(&mut self, count: impl Into<Value>, body: impl FnOnce(&mut Self, Place)) {
        let [callback, passed] = self.callback([2, 1], body);
        self.run(Helper::Loop, values![count.into(), callback, passed, 0]);
    }

    /// Likewise, with a pointer to each value of a map.
    pub fn each_entry(&mut self, map: Map, body: impl FnOnce(&mut Self, Place)) {
        let [callback, passed] = self.callback([4, 3], body);
        self.run(Helper::EachEntry, values![map, callback, passed, 0]);
    }
}
