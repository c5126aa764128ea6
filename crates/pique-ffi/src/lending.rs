//! Holds what a call lends to C. It is each thread's own, so no other thread's call can free it.

use std::cell::RefCell;
use std::ffi::c_char;

/// Each kind of loan has its own place, and ends only the last of that kind.
#[derive(Clone, Copy)]
pub(crate) enum Shelf {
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
    static SHELVES: RefCell<[Vec<u8>; Shelf::Explanation as usize + 1]> = RefCell::default();
}

pub(crate) fn lend_bytes(shelf: Shelf, bytes: Vec<u8>) -> *const u8 {
    let pointer = bytes.as_ptr();
    // A call from a destructor may come after the thread's storage has gone.
    SHELVES.try_with(|shelves| shelves.borrow_mut()[shelf as usize] = bytes).map_or(c"".as_ptr().cast(), |()| pointer)
}

pub(crate) fn lend_text(shelf: Shelf, text: &str) -> *const c_char {
    lend_bytes(shelf, terminated(text)).cast()
}

pub(crate) fn last_lent(shelf: Shelf) -> *const c_char {
    let last = SHELVES.try_with(|shelves| shelves.borrow()[shelf as usize].first().map(|first| &raw const *first));
    last.ok().flatten().map_or(c"".as_ptr(), <*const u8>::cast)
}

/// A pack's text may hold a zero, which would cut it short.
fn terminated(text: &str) -> Vec<u8> {
    text.replace('\0', "\u{fffd}").into_bytes().into_iter().chain([0]).collect()
}

/// The texts of lent structs. Each stays where it is until they are cleared.
#[derive(Default)]
pub(crate) struct Texts(Vec<Vec<u8>>);

impl Texts {
    pub fn add(&mut self, text: &str) -> *const c_char {
        if text.is_empty() {
            return c"".as_ptr();
        }
        self.0.push(terminated(text));
        self.0[self.0.len() - 1].as_ptr().cast()
    }
}

/// Structs with the texts that they point to.
pub(crate) struct Loan<T> {
    pub items: Vec<T>,
    _texts: Texts,
}

// SAFETY: the items' pointers lead only to `_texts`, which move with them, and to constants.
unsafe impl<T> Send for Loan<T> {}

impl<T> Loan<T> {
    pub fn new(fill: impl FnOnce(&mut Texts) -> Vec<T>) -> Self {
        let mut texts = Texts::default();
        Self { items: fill(&mut texts), _texts: texts }
    }
}
