//! Lists the events of a trace file, for `--events`.

use agent::Pid;
use monitor_core::Derived;

use crate::report::EventLines;
use crate::trace::Batch;

/// Writes the declared events before the line that was `refused`, each followed by those that are derived from it.
pub fn write(batch: &Batch, refused: Option<u64>, derived: Vec<Derived>, lines: &mut EventLines) {
    let (mut derived, mut spots) = (derived.into_iter().peekable(), batch.blind_spots().iter().peekable());
    let mut records = batch.records(0..batch.len()).take_while(|record| record.origin != refused);
    for number in 0.. {
        while let Some((_, spot, missing)) = spots.next_if(|&&(before, ..)| before == number) {
            lines.blind_spot(spot, *missing, |pid| pid.try_into().ok().map(Pid));
        }
        let Some(record) = records.next() else { break };
        record.event.into_iter().for_each(|event| lines.recorded(event, &record));
        while let Some(caused) = derived.next_if(|caused| Some(caused.origin) == record.origin) {
            lines.derived(caused, record.process);
        }
    }
}
