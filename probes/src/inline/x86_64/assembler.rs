//! Assembles code once, with holes for the addresses that differ from process to process.

use std::collections::BTreeMap;

use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, Register};

use crate::inline::Image;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(usize);

/// Something whose address is known when the code is linked.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Label(Label),
    /// An address as the module's file has it.
    Module(u64),
    /// An offset in the runtime.
    Runtime(u64),
}

impl From<Label> for Place {
    fn from(label: Label) -> Self {
        Self::Label(label)
    }
}

struct Hole {
    offset: usize,
    place: Place,
    /// The end of the instruction for a 32-bit distance, or `None` for a 64-bit address.
    relative_to: Option<usize>,
}

#[derive(Default)]
pub struct Assembled {
    bytes: Vec<u8>,
    labels: Vec<Option<usize>>,
    holes: Vec<Hole>,
}

pub struct Assembler {
    code: Assembled,
    encoder: Encoder,
    texts: BTreeMap<String, Label>,
}

/// `[base + offset]`
pub fn at(base: Register, offset: i64) -> MemoryOperand {
    MemoryOperand::with_base_displ(base, offset)
}

impl Assembler {
    pub fn new() -> Self {
        Self { code: Assembled::default(), encoder: Encoder::new(64), texts: BTreeMap::new() }
    }

    pub fn label(&mut self) -> Label {
        self.code.labels.push(None);
        Label(self.code.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.code.labels[label.0] = Some(self.code.bytes.len());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.code.bytes.extend(bytes);
    }

    /// Pads with traps.
    pub fn align(&mut self, alignment: usize) {
        self.code.bytes.resize(self.code.bytes.len().next_multiple_of(alignment), 0xcc);
    }

    /// Adds an instruction that mentions no address.
    pub fn add(&mut self, instruction: Result<Instruction, IcedError>) {
        self.encode(&instruction.expect("the operands fit the instruction"));
    }

    pub fn bare(&mut self, code: Code) {
        self.encode(&Instruction::with(code));
    }

    /// Adds a jump, a call or an instruction with an `rip`-relative operand, and aims it at `place`.
    pub fn aimed(&mut self, mut instruction: Instruction, place: impl Into<Place>) {
        let is_operand = instruction.is_ip_rel_memory_operand();
        if is_operand {
            instruction.set_memory_displacement64(0);
        } else {
            instruction.as_near_branch();
            instruction.set_near_branch64(0);
        }
        let start = self.code.bytes.len();
        self.encode(&instruction);
        let (offsets, end) = (self.encoder.get_constant_offsets(), self.code.bytes.len());
        if is_operand || instruction.is_jcc_near() || instruction.is_jmp_near() || instruction.is_call_near() {
            let offset = if is_operand { start + offsets.displacement_offset() } else { end - 4 };
            self.code.holes.push(Hole { offset, place: place.into(), relative_to: Some(end) });
        } else {
            // `jrcxz` and `loop` have no long form: they hop to a jump, which the other way hops over.
            self.code.bytes[end - 1] = 2;
            self.bytes(b"\xeb\x05");
            self.jump(place);
        }
    }

    pub fn branch(&mut self, code: Code, place: impl Into<Place>) {
        self.aimed(Instruction::with_branch(code, 0).expect("it is a branch"), place);
    }

    pub fn jump(&mut self, place: impl Into<Place>) {
        self.branch(Code::Jmp_rel32_64, place);
    }

    /// Adds the eight bytes of an address.
    pub fn address(&mut self, place: Place) {
        self.code.holes.push(Hole { offset: self.code.bytes.len(), place, relative_to: None });
        self.bytes(&[0; 8]);
    }

    /// Loads the address of one of the runtime's routines, which may be out of a jump's reach.
    pub fn load_routine(&mut self, register: Register, name: &str) {
        self.add(Instruction::with2(Code::Mov_r64_imm64, register, 0_u64));
        self.code.bytes.truncate(self.code.bytes.len() - 8);
        self.address(Place::Runtime(Image::get().offset_of(name)));
    }

    pub fn load_place(&mut self, register: Register, place: impl Into<Place>) {
        self.aimed(Instruction::with2(Code::Lea_r64_m, register, at(Register::RIP, 0)).expect("it fits"), place);
    }

    /// Loads the address of a string, which goes after all the code.
    pub fn load_text(&mut self, register: Register, text: &str) {
        let label = self.texts.get(text).copied().unwrap_or_else(|| self.label());
        self.texts.insert(text.into(), label);
        self.load_place(register, label);
    }

    pub fn load_constant(&mut self, register: Register, value: u64) {
        self.add(match u32::try_from(value) {
            Ok(value) => Instruction::with2(Code::Mov_r32_imm32, register.full_register32(), value),
            Err(_) => Instruction::with2(Code::Mov_r64_imm64, register, value),
        });
    }

    pub fn copy(&mut self, to: Register, from: Register) {
        self.add(Instruction::with2(Code::Mov_r64_rm64, to, from));
    }

    pub fn load(&mut self, to: Register, from: MemoryOperand) {
        self.add(Instruction::with2(Code::Mov_r64_rm64, to, from));
    }

    pub fn store(&mut self, to: MemoryOperand, from: Register) {
        self.add(Instruction::with2(Code::Mov_rm64_r64, to, from));
    }

    /// `lea`, which leaves the flags alone.
    pub fn load_address(&mut self, to: Register, of: MemoryOperand) {
        self.add(Instruction::with2(Code::Lea_r64_m, to, of));
    }

    pub fn finish(mut self) -> Assembled {
        for (text, label) in std::mem::take(&mut self.texts) {
            self.bind(label);
            self.code.bytes.extend(text.bytes().chain([0]));
        }
        self.code
    }

    fn encode(&mut self, instruction: &Instruction) {
        self.encoder.set_buffer(std::mem::take(&mut self.code.bytes));
        self.encoder.encode(instruction, 0).expect("what was decoded or built can be encoded");
        self.code.bytes = self.encoder.take_buffer();
    }
}

impl Assembled {
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    pub fn offset_of(&self, label: Label) -> u64 {
        self.labels[label.0].expect("each label that is used is bound") as u64
    }

    /// The bytes to put at `area`; `None` if a distance is too long.
    pub fn link(&self, area: u64, bias: u64, runtime: u64) -> Option<Vec<u8>> {
        let mut bytes = self.bytes.clone();
        for hole in &self.holes {
            let address = match hole.place {
                Place::Label(label) => area + self.offset_of(label),
                Place::Module(address) => bias.wrapping_add(address),
                Place::Runtime(offset) => runtime + offset,
            };
            match hole.relative_to {
                Some(end) => bytes[hole.offset..][..4].copy_from_slice(&distance(area + end as u64, address)?),
                None => bytes[hole.offset..][..8].copy_from_slice(&address.to_le_bytes()),
            }
        }
        Some(bytes)
    }
}

pub fn distance(from: u64, to: u64) -> Option<[u8; 4]> {
    Some(i32::try_from(to.wrapping_sub(from) as i64).ok()?.to_le_bytes())
}
