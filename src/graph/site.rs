//! A stack as a saved graph has it: source lines and module offsets, which need no process to be read.

use std::path::PathBuf;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use symbols::{FunctionName, Location, NoLocation};

use crate::report::{Frame, ModuleAddress};

/// Where a lock is taken.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    /// Innermost first.
    stack: Vec<SavedFrame>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct SavedFrame {
    function: Option<String>,
    file: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
    module: Option<String>,
    offset: u64,
    library: bool,
}

impl Site {
    pub fn of(frames: &[Rc<Frame>]) -> Self {
        let saved = |frame: &Rc<Frame>| {
            let (location, module) = (frame.location.as_ref().ok(), frame.address.module_name());
            SavedFrame {
                function: frame.name().map(String::from),
                file: location.map(|at| at.file.to_string_lossy().into()),
                line: location.map(|at| at.line),
                column: location.and_then(|at| at.column),
                // An address outside modules means nothing in another process.
                offset: module.as_ref().map_or(0, |_| frame.address.offset),
                module: module.map(String::from),
                library: frame.library,
            }
        };
        Self { stack: frames.iter().map(saved).collect() }
    }

    pub fn frames(&self) -> Vec<Rc<Frame>> {
        let frame = |saved: &SavedFrame| {
            let SavedFrame { function, file, line, column, module, offset, library } = saved.clone();
            let location = file.zip(line).map(|(file, line)| Location { file: file.into(), line, column });
            Rc::new(Frame {
                function: function.map(|path| FunctionName { full: path.clone(), path }),
                location: location.ok_or(NoLocation::NotRead),
                address: ModuleAddress { module: module.map(PathBuf::from), build_id: None, offset },
                in_function: None,
                library,
            })
        };
        self.stack.iter().map(frame).collect()
    }

    /// The function of the program's own that takes the lock, or else its offset. Edits elsewhere do not change it.
    pub fn function(&self) -> String {
        let frames = self.frames();
        let stack = crate::report::focus(frames);
        stack.focused().map(|frame| frame.name().map_or_else(|| frame.position(), String::from)).unwrap_or_default()
    }
}
