//! The one place where work is handed to threads.
//!
//! rayon is only ever called with `dyn` closures. Its generic code is large, and would otherwise be compiled again for
//! every parallel phase of every crate.

use std::cell::Cell;
use std::time::{Duration, Instant};

#[cfg(feature = "parallel")]
use crate::job_sharing;

thread_local! {
    /// The time that this thread has spent in jobs that could run in parallel, or `None` when it is not measured.
    static SHARED_TIME: Cell<Option<Duration>> = const { Cell::new(None) };
}

/// The most threads that anything may be asked to run on.
pub const MAX_THREADS: u32 = 1024;

/// The number of threads that the tools use when none is given.
pub fn core_count() -> u32 {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS as usize) as u32)
}

/// Runs the independent jobs of a parallel phase.
///
/// Callers split their work into jobs of a fixed size, each with its own output, and read the outputs in job order.
/// That is why a result never depends on the number of threads.
#[derive(Clone, Debug, Default)]
pub enum Workers {
    /// Every job runs on the calling thread.
    #[default]
    Inline,
    /// Jobs run in the rayon pool that the caller is in, or else in the global pool.
    #[cfg(feature = "parallel")]
    Current,
    /// Jobs run in a pool that the host supplied.
    #[cfg(feature = "parallel")]
    Pool(std::sync::Arc<rayon::ThreadPool>),
}

impl Workers {
    /// Runs `work` on every job. A single job stays on the calling thread, so a small world pays nothing for threads.
    pub fn each<J: Send>(&self, jobs: impl Iterator<Item = J>, work: impl Fn(J) + Sync + Send) {
        let is_shared = jobs.size_hint().1.is_none_or(|count| count > 1);
        let start = SHARED_TIME.get().filter(|_| is_shared).map(|so_far| (so_far, Instant::now()));
        self.run(jobs, &work, is_shared);
        if let Some((so_far, start)) = start {
            SHARED_TIME.set(Some(so_far + start.elapsed()));
        }
    }

    /// Runs `work`, and also returns how much of its time was spent in jobs that could run in parallel.
    pub fn time_shared<R>(work: impl FnOnce() -> R) -> (R, Duration) {
        let outer = SHARED_TIME.replace(Some(Duration::ZERO));
        (work(), SHARED_TIME.replace(outer).unwrap_or_default())
    }

    /// Runs `work` inside the pool, so that a series of phases switches to the pool's threads only once.
    pub fn enter<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        let (mut work, mut result) = (Some(work), None);
        let mut work = || result = work.take().map(|work| work());
        match self {
            Self::Inline => work(),
            #[cfg(feature = "parallel")]
            _ => self.enter_pool(&mut || job_sharing::keep_helpers_awake(&mut work)),
        }
        result.expect("the pool runs the work before it returns")
    }

    #[cfg_attr(not(feature = "parallel"), expect(unused_variables, reason = "with no threads, nothing is shared"))]
    fn run<J: Send>(&self, jobs: impl Iterator<Item = J>, work: &(dyn Fn(J) + Sync), is_shared: bool) {
        #[cfg(feature = "parallel")]
        if !matches!(self, Self::Inline) && is_shared {
            // The locks only hand each job to the thread that has claimed it, so none is ever contended.
            let mut slots = Vec::with_capacity(jobs.size_hint().0);
            for job in jobs {
                slots.push(std::sync::Mutex::new(Some(job)));
            }
            let slots = &slots;
            return self.enter_pool(&mut || {
                job_sharing::for_each_index(slots.len(), &|index| {
                    let job = slots[index].lock().expect("nothing panics while it holds the lock").take();
                    work(job.expect("each index is run once"));
                });
            });
        }
        for job in jobs {
            work(job);
        }
    }

    #[cfg(feature = "parallel")]
    fn enter_pool(&self, work: &mut (dyn FnMut() + Send)) {
        match self {
            Self::Pool(pool) => pool.install(work),
            _ => rayon::scope(|_| work()),
        }
    }
}

#[cfg(all(test, feature = "parallel"))]
mod tests {
    use super::*;

    #[test]
    fn every_job_runs_once_with_any_workers() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        for workers in [Workers::Inline, Workers::Current, Workers::Pool(pool.into())] {
            for count in [0, 1, 2, 100] {
                let mut sums = vec![0; count];
                workers.enter(|| workers.each(sums.iter_mut().enumerate(), |(index, sum)| *sum += index + 1));
                assert_eq!(sums, (1..=count).collect::<Vec<_>>());
            }
            assert_eq!(workers.enter(|| 7), 7);
        }
    }
}
