//! Whether jumps will still reach once the kernel has put several instructions in the place of some.

use super::Helper;
use super::instructions::{CALL, DIVIDE, EXIT, FROM_REGISTER, Instruction, JUMP, REMAINDER};

const CLASS: u8 = 0x07;

/// The kernel widens no jump, and refuses a program in which an offset has outgrown its 16 bits.
pub fn all_jumps_reach(instructions: &[Instruction]) -> bool {
    let mut starts = vec![0];
    instructions.iter().for_each(|instruction| starts.push(starts[starts.len() - 1] + most_slots(instruction)));
    instructions.iter().enumerate().all(|(index, &[code, _, low, high, ..])| {
        let is_jump = code & CLASS == JUMP && ![CALL, EXIT].contains(&code);
        let target = (index + 1).wrapping_add_signed(i16::from_le_bytes([low, high]).into());
        !is_jump || starts[target].abs_diff(starts[index + 1]) <= i16::MAX as usize
    })
}

/// It guards a division against zero, and inlines some helpers. These leave room for it to do more.
fn most_slots(&[code, registers, _, _, immediate @ ..]: &Instruction) -> usize {
    match code {
        CALL if registers != 0 => 1,
        CALL if i32::from_le_bytes(immediate) == Helper::Loop as i32 => 32,
        CALL => 12,
        _ if [DIVIDE, REMAINDER].contains(&(code & !FROM_REGISTER)) => 6,
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::super::instructions::ADD;
    use super::*;

    #[test]
    fn a_division_takes_more_of_a_jump_than_an_addition() {
        let reaches_over = |code, count: i16| {
            let [low, high] = count.to_le_bytes();
            let skipped = vec![[code | FROM_REGISTER, 0x21, 0, 0, 0, 0, 0, 0]; count as usize];
            all_jumps_reach(
                &[&[[JUMP, 0, low, high, 0, 0, 0, 0]], &skipped[..], &[[EXIT, 0, 0, 0, 0, 0, 0, 0]]].concat(),
            )
        };
        assert!(reaches_over(ADD, i16::MAX) && reaches_over(DIVIDE, 5000));
        assert!(!reaches_over(DIVIDE, 8200));
    }
}
