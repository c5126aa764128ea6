//! Hints to the processor's cache.

/// Starts fetching the first cache line of a value, and does not wait for it. It changes no result.
///
/// A large world does not fit in the cache. A loop that asks for what it will soon read waits for many lines at once, and
/// not for one after another. This does nothing on targets other than x86-64.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    safe_arch::prefetch_t0(value);
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

/// Prefetches the item at an index, if there is one.
#[inline(always)]
pub fn prefetch_at<T>(list: &[T], index: usize) {
    if let Some(item) = list.get(index) {
        prefetch(item);
    }
}

/// Prefetches a whole list, or its first few kilobytes.
#[inline(always)]
pub fn prefetch_list<T>(list: &[T]) {
    let (step, end) = ((64 / size_of::<T>().max(1)).max(1), list.len().min(8192 / size_of::<T>().max(1)));
    let mut index = 0;
    while index < end {
        prefetch(&list[index]);
        index += step;
    }
    prefetch_at(list, end.wrapping_sub(1));
}
