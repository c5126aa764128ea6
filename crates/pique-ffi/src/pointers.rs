//! The only place where a caller's pointer is followed. Each function here needs the crate's contract to hold.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::status::{Failure, Outcome, PIQUE_BAD_VALUE, PIQUE_NULL_POINTER};

pub(crate) fn null(name: &str) -> Failure {
    Failure(PIQUE_NULL_POINTER, format!("`{name}` is null"))
}

pub(crate) unsafe fn given<'a, T>(pointer: *const T, name: &str) -> Outcome<&'a T> {
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

pub(crate) unsafe fn optional_text<'a>(pointer: *const c_char, name: &str) -> Outcome<Option<&'a str>> {
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose().map_err(|_| Failure(PIQUE_BAD_VALUE, format!("`{name}` is not UTF-8")))
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Outcome<&'a str> {
    unsafe { optional_text(pointer, name) }?.ok_or_else(|| null(name))
}

fn check_list<T>(pointer: *const T, count: usize, name: &str) -> Outcome {
    if pointer.is_null() {
        Err(null(name))
    } else if count > isize::MAX as usize / size_of::<T>() {
        Err(Failure(PIQUE_BAD_VALUE, format!("`{name}` cannot have {count} items")))
    } else {
        Ok(())
    }
}

pub(crate) unsafe fn list<'a, T>(pointer: *const T, count: usize, name: &str) -> Outcome<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_list(pointer, count, name).map(|()| unsafe { std::slice::from_raw_parts(pointer, count) })
}

/// A place for a result. What it holds now may be uninitialised.
pub(crate) unsafe fn place<'a, T>(pointer: *mut T, name: &str) -> Outcome<&'a mut MaybeUninit<T>> {
    unsafe { pointer.cast::<MaybeUninit<T>>().as_mut() }.ok_or_else(|| null(name))
}

pub(crate) unsafe fn places<'a, T>(pointer: *mut T, count: usize, name: &str) -> Outcome<&'a mut [MaybeUninit<T>]> {
    if count == 0 {
        return Ok(&mut []);
    }
    check_list(pointer, count, name).map(|()| unsafe { std::slice::from_raw_parts_mut(pointer.cast(), count) })
}
