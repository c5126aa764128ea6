//! The buffers that calls lend to C. They are thread-local, so a call on another thread cannot free them.

use std::cell::RefCell;
use std::ffi::c_char;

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
    ExplanationJson,
    Explanation,
}

thread_local! {
    static BUFFERS: RefCell<[Vec<u8>; Buffer::Explanation as usize + 1]> = RefCell::default();
}

pub(crate) fn lend_bytes(buffer: Buffer, bytes: Vec<u8>) -> *const u8 {
    let pointer = bytes.as_ptr();
    // A call from a destructor may come after the thread's storage has been destroyed.
    BUFFERS.try_with(|buffers| buffers.borrow_mut()[buffer as usize] = bytes).map_or(c"".as_ptr().cast(), |()| pointer)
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

impl<T> LentArray<T> {
    pub fn new(fill: impl FnOnce(&mut CStrings) -> Vec<T>) -> Self {
        let mut strings = CStrings::default();
        Self { items: fill(&mut strings), _strings: strings }
    }
}
