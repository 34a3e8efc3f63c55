//! Reads where exceptions enter a function, from its language-specific data area (LSDA).

use gimli::{DwEhPe, LittleEndian, Reader};

use crate::call_frames::Slice;
use crate::{Address, Module};

impl Module {
    /// Where the unwinder may jump into the function around `address`, in order.
    pub fn landing_pads(&self, address: Address) -> Vec<Address> {
        let read = || {
            let (_, fde) = self.eh_frame_entry(address)?;
            let area = fde.lsda()?.direct().ok()?;
            read_pads(Slice::new(self.bytes_from(Address(area)), LittleEndian), area, fde.initial_address())
        };
        read().unwrap_or_default()
    }
}

fn read_pads(mut bytes: Slice<'_>, area: u64, function: u64) -> Option<Vec<Address>> {
    let base = match DwEhPe(bytes.read_u8().ok()?) {
        gimli::DW_EH_PE_omit => function,
        encoding if encoding.application() == gimli::DW_EH_PE_pcrel => {
            area.wrapping_add(1).wrapping_add(read_value(&mut bytes, encoding)?)
        }
        encoding => read_value(&mut bytes, encoding)?,
    };
    let has_type_table = DwEhPe(bytes.read_u8().ok()?) != gimli::DW_EH_PE_omit;
    if has_type_table {
        bytes.skip_leb128().ok()?;
    }
    let encoding = DwEhPe(bytes.read_u8().ok()?);
    let length = bytes.read_uleb128().ok()?;
    let mut call_sites = bytes.split(length as usize).ok()?;
    let next_pad = || {
        let [_start, _length, pad] = [(); 3].map(|()| read_value(&mut call_sites, encoding));
        let _action = call_sites.read_uleb128().ok()?;
        pad
    };
    let pads = std::iter::from_fn(next_pad).filter(|&pad| pad != 0);
    let mut pads: Vec<_> = pads.map(|pad| Address(base.wrapping_add(pad))).collect();
    pads.sort_unstable();
    pads.dedup();
    Some(pads)
}

fn read_value(bytes: &mut Slice<'_>, encoding: DwEhPe) -> Option<u64> {
    let value = match encoding.format() {
        gimli::DW_EH_PE_uleb128 => bytes.read_uleb128(),
        gimli::DW_EH_PE_sleb128 => bytes.read_sleb128().map(|value| value as u64),
        gimli::DW_EH_PE_udata2 => bytes.read_u16().map(u64::from),
        gimli::DW_EH_PE_sdata2 => bytes.read_i16().map(|value| value as u64),
        gimli::DW_EH_PE_udata4 => bytes.read_u32().map(u64::from),
        gimli::DW_EH_PE_sdata4 => bytes.read_i32().map(|value| value as u64),
        gimli::DW_EH_PE_absptr | gimli::DW_EH_PE_udata8 | gimli::DW_EH_PE_sdata8 => bytes.read_u64(),
        _ => return None,
    };
    value.ok()
}
