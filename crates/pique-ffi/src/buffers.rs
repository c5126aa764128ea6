//! The buffers that calls lend to C. They are thread-local, so a call on another thread cannot free them.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::c_char;

use crate::pointers::output;
use crate::status::CallResult;

/// Each kind of result has its own buffer, so a call invalidates only the previous result of the same kind.
#[derive(Clone, Copy)]
pub(crate) enum Buffer {
    Error,
    Warnings,
    Diagnostics,
    Save,
    Sentence,
    Json,
    Alert,
    Fact,
    Area,
    Replay,
    Update,
    Declarations,
    Refusal,
    Usable,
    AgentState,
    Agents,
    InterestState,
    Interests,
    Entities,
    ReplicaEvents,
    #[cfg(feature = "inspector")]
    Address,
    ExplanationJson,
    Explanation,
}

thread_local! {
    static ARRAYS: RefCell<[Option<Box<dyn Any>>; Buffer::Explanation as usize + 1]> = RefCell::default();
    static BUFFERS: RefCell<[Vec<u8>; Buffer::Explanation as usize + 1]> = RefCell::default();
}

pub(crate) fn lend_bytes(buffer: Buffer, bytes: Vec<u8>) -> *const u8 {
    let pointer = bytes.as_ptr();
    // A call from a destructor may come after the thread's storage has been destroyed.
    BUFFERS.try_with(|buffers| buffers.borrow_mut()[buffer as usize] = bytes).map_or(c"".as_ptr().cast(), |()| pointer)
}

/// Lends bytes through a call's two outputs, which must be checked before anything is changed.
pub(crate) unsafe fn give_bytes(
    buffer: Buffer,
    bytes: *mut *const u8,
    length: *mut usize,
    make: impl FnOnce() -> CallResult<Vec<u8>>,
) -> CallResult {
    let (bytes, length) = unsafe { (output(bytes, "bytes")?, output(length, "length")?) };
    let made = make()?;
    length.write(made.len());
    bytes.write(lend_bytes(buffer, made));
    Ok(())
}

/// Keeps something until this thread next lends its kind, and says whether the thread still could.
pub(crate) fn keep(buffer: Buffer, lent: impl Any) -> bool {
    ARRAYS.try_with(|arrays| arrays.borrow_mut()[buffer as usize] = Some(Box::new(lent))).is_ok()
}

/// Lends an array through a call's two outputs.
pub(crate) unsafe fn give_array<T: 'static>(
    buffer: Buffer,
    items: *mut *const T,
    count: *mut usize,
    fill: impl FnOnce(&mut CStrings) -> Vec<T>,
) -> CallResult {
    let (items, count) = unsafe { (output(items, "the array")?, output(count, "count")?) };
    let lent = LentArray::new(fill);
    items.write(lent.items.as_ptr());
    let length = lent.items.len();
    count.write(if keep(buffer, lent) { length } else { 0 });
    Ok(())
}

pub(crate) fn lend_text(buffer: Buffer, text: &str) -> *const c_char {
    lend_bytes(buffer, to_c_string(text)).cast()
}

pub(crate) fn last_lent(buffer: Buffer) -> *const c_char {
    let last = BUFFERS.try_with(|buffers| buffers.borrow()[buffer as usize].first().map(|first| &raw const *first));
    last.ok().flatten().map_or(c"".as_ptr(), <*const u8>::cast)
}

/// Converts text to a C string. A pack's text may contain a zero byte, which is replaced so that it does not cut the
/// string short.
fn to_c_string(text: &str) -> Vec<u8> {
    text.replace('\0', "\u{fffd}").into_bytes().into_iter().chain([0]).collect()
}

/// The C strings that lent structs point to. Each string keeps its address until this is dropped.
#[derive(Default)]
pub(crate) struct CStrings(Vec<Vec<u8>>);

impl CStrings {
    pub fn add(&mut self, text: &str) -> *const c_char {
        if text.is_empty() {
            return c"".as_ptr();
        }
        self.0.push(to_c_string(text));
        self.0[self.0.len() - 1].as_ptr().cast()
    }
}

/// An array of structs that is lent to C, with the strings that they point to.
pub(crate) struct LentArray<T> {
    pub items: Vec<T>,
    _strings: CStrings,
}

// SAFETY: the items' pointers lead only to `_strings`, which move with them, and to constants.
unsafe impl<T> Send for LentArray<T> {}
// SAFETY: nothing changes the items or the strings once they are made.
unsafe impl<T> Sync for LentArray<T> {}

impl<T> LentArray<T> {
    pub fn new(fill: impl FnOnce(&mut CStrings) -> Vec<T>) -> Self {
        let mut strings = CStrings::default();
        Self { items: fill(&mut strings), _strings: strings }
    }
}
