//! The one place where work is handed to threads.

use std::cell::Cell;
use std::time::{Duration, Instant};

#[cfg(feature = "parallel")]
use rayon::prelude::*;

thread_local! {
    /// The time that this thread has spent in jobs that could be shared, while that is being measured.
    static SHARED_TIME: Cell<Option<Duration>> = const { Cell::new(None) };
}

/// Runs the independent jobs of a parallel phase.
///
/// Callers cut their work into jobs of a fixed size, each with its own output, and read the outputs in job order.
/// That is why a result never depends on the number of threads.
#[derive(Clone, Debug, Default)]
pub enum Workers {
    /// Everything runs on the calling thread.
    #[default]
    Inline,
    /// The rayon pool that the caller is in, or else the global one.
    #[cfg(feature = "parallel")]
    Current,
    /// A pool that the host supplied.
    #[cfg(feature = "parallel")]
    Pool(std::sync::Arc<rayon::ThreadPool>),
}

impl Workers {
    /// Runs `work` on every job. A lone job stays on the calling thread, so a small world pays nothing for threads.
    pub fn each<J: Send>(&self, jobs: impl Iterator<Item = J>, work: impl Fn(J) + Sync + Send) {
        let is_shared = jobs.size_hint().1.is_none_or(|count| count > 1);
        let start = SHARED_TIME.get().filter(|_| is_shared).map(|so_far| (so_far, Instant::now()));
        self.run(jobs, work, is_shared);
        start.into_iter().for_each(|(so_far, start)| SHARED_TIME.set(Some(so_far + start.elapsed())));
    }

    /// Runs `work`, and gives how much of its time was in jobs that threads could share.
    pub fn time_shared<R>(work: impl FnOnce() -> R) -> (R, Duration) {
        let outer = SHARED_TIME.replace(Some(Duration::ZERO));
        (work(), SHARED_TIME.replace(outer).unwrap_or_default())
    }

    #[cfg_attr(not(feature = "parallel"), expect(unused_variables, reason = "with no threads, nothing is shared"))]
    fn run<J: Send>(&self, jobs: impl Iterator<Item = J>, work: impl Fn(J) + Sync + Send, is_shared: bool) {
        #[cfg(feature = "parallel")]
        if !matches!(self, Self::Inline) && is_shared {
            let jobs: Vec<J> = jobs.collect();
            return self.enter(|| jobs.into_par_iter().for_each(work));
        }
        jobs.for_each(work);
    }

    /// Runs `work` inside the pool, so that a series of phases crosses over to it only once.
    pub fn enter<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match self {
            Self::Inline => work(),
            #[cfg(feature = "parallel")]
            Self::Current => rayon::scope(|_| work()),
            #[cfg(feature = "parallel")]
            Self::Pool(pool) => pool.install(work),
        }
    }
}
