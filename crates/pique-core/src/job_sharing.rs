//! Shares the jobs of one parallel step among the threads of the rayon pool that the caller is in.
//!
//! A tick has about ten such steps, and some last less than a millisecond. rayon's own iterators would leave threads idle
//! at the end of each, and let them fall asleep before the next.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

/// A thread with nothing to do waits this long for the next step, or for the others to finish, before it may sleep.
const LONGEST_SPIN: Duration = Duration::from_millis(1);

thread_local! {
    /// While this thread runs a series of steps, the flag that tells its helpers when the series is over.
    static SERIES_IS_OVER: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// Runs a series of steps. Between them, the threads that have helped wait for the next one and do not sleep.
pub(crate) fn keep_helpers_awake(work: &mut dyn FnMut()) {
    let is_over = Arc::new(AtomicBool::new(false));
    let outer = SERIES_IS_OVER.replace(Some(is_over.clone()));
    work();
    SERIES_IS_OVER.set(outer);
    is_over.store(true, Relaxed);
}

/// One thread's share of the indices: the first that is left in the low half, and the end in the high half.
#[repr(align(128))]
struct Share(AtomicU64);

impl Share {
    /// The owner takes from the front and the others from the back, so most jobs stay where their data is cached.
    fn take(&self, is_own: bool) -> Option<usize> {
        let shrink =
            |bits: u64| (bits as u32 != (bits >> 32) as u32).then(|| if is_own { bits + 1 } else { bits - (1 << 32) });
        let before = self.0.fetch_update(Relaxed, Relaxed, shrink).ok()?;
        Some(if is_own { before as u32 } else { (before >> 32) as u32 - 1 } as usize)
    }
}

/// Calls `work` in parallel, once with each index below `count`.
pub(crate) fn for_each_index(count: usize, work: &(dyn Fn(usize) + Sync)) {
    let threads = rayon::current_num_threads().min(count);
    let start = |share: usize| (share * count / threads) as u64;
    let shares: Vec<Share> =
        (0..threads).map(|share| Share(AtomicU64::new(start(share + 1) << 32 | start(share)))).collect();
    let busy_helpers = AtomicUsize::new(0);
    let take_part = || {
        let own = rayon::current_thread_index().unwrap_or(0);
        for step in 0..threads {
            while let Some(index) = shares[(own + step) % threads].take(step == 0) {
                work(index);
            }
        }
    };
    let (leader, series) = (rayon::current_thread_index(), SERIES_IS_OVER.with_borrow(Clone::clone));
    rayon::in_place_scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| {
                busy_helpers.fetch_add(1, Relaxed);
                take_part();
                busy_helpers.fetch_sub(1, Relaxed);
                if let Some(is_over) = series.clone().filter(|_| rayon::current_thread_index() != leader) {
                    stay_awake(is_over);
                }
            });
        }
        take_part();
        spin_until(|| busy_helpers.load(Relaxed) == 0);
    });
}

/// Has this thread look for work, once its present task is over, until it finds some or the series ends.
fn stay_awake(is_over: Arc<AtomicBool>) {
    let helper = rayon::current_thread_index();
    rayon::spawn(move || {
        // Any other thread that has stolen this may be in the middle of something.
        if rayon::current_thread_index() == helper {
            spin_until(|| is_over.load(Relaxed) || rayon::yield_now() != Some(rayon::Yield::Idle));
        }
    });
}

fn spin_until(is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < LONGEST_SPIN {
        // With more threads than cores, another thread may need this core to finish.
        std::thread::yield_now();
    }
}
