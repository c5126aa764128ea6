//! The only module that dereferences a caller's pointers. Each function here relies on the crate's safety contract.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::status::{CallResult, Failure, PIQUE_BAD_VALUE, PIQUE_NULL_POINTER};

pub(crate) fn null(name: &str) -> Failure {
    Failure(PIQUE_NULL_POINTER, format!("`{name}` is null"))
}

pub(crate) unsafe fn reference<'a, T>(pointer: *const T, name: &str) -> CallResult<&'a T> {
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

pub(crate) unsafe fn optional_text<'a>(pointer: *const c_char, name: &str) -> CallResult<Option<&'a str>> {
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose().map_err(|_| Failure(PIQUE_BAD_VALUE, format!("`{name}` is not UTF-8")))
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> CallResult<&'a str> {
    unsafe { optional_text(pointer, name) }?.ok_or_else(|| null(name))
}

fn check_slice<T>(pointer: *const T, count: usize, name: &str) -> CallResult {
    if pointer.is_null() {
        Err(null(name))
    } else if count > isize::MAX as usize / size_of::<T>() {
        Err(Failure(PIQUE_BAD_VALUE, format!("`{name}` cannot have {count} items")))
    } else {
        Ok(())
    }
}

pub(crate) unsafe fn slice<'a, T>(pointer: *const T, count: usize, name: &str) -> CallResult<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_slice(pointer, count, name).map(|()| unsafe { std::slice::from_raw_parts(pointer, count) })
}

/// Borrows an output parameter, whose current contents may be uninitialised.
pub(crate) unsafe fn output<'a, T>(pointer: *mut T, name: &str) -> CallResult<&'a mut MaybeUninit<T>> {
    unsafe { pointer.cast::<MaybeUninit<T>>().as_mut() }.ok_or_else(|| null(name))
}

pub(crate) unsafe fn output_slice<'a, T>(
    pointer: *mut T,
    count: usize,
    name: &str,
) -> CallResult<&'a mut [MaybeUninit<T>]> {
    if count == 0 {
        return Ok(&mut []);
    }
    check_slice(pointer, count, name).map(|()| unsafe { std::slice::from_raw_parts_mut(pointer.cast(), count) })
}
