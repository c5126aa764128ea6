//! The limit on the work of one import. A small file can use one large part many times, as a template or an instance.

use std::cell::Cell;

/// How many bytes an import may read, copy and work through.
const MAX_BYTES: u64 = 2 << 30;

#[derive(Default)]
pub(crate) struct Budget(Cell<u64>);

impl Budget {
    pub fn spend(&self, bytes: usize) -> Result<(), String> {
        self.0.set(self.0.get().saturating_add(bytes as u64));
        if self.0.get() > MAX_BYTES {
            let limit = MAX_BYTES >> 30;
            return Err(format!("the level is too large: with each use of a part counted, it is over {limit} GiB"));
        }
        Ok(())
    }
}
