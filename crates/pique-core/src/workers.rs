//! The one place where work is handed to threads.

#[cfg(feature = "parallel")]
use rayon::prelude::*;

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
        #[cfg(feature = "parallel")]
        if !matches!(self, Self::Inline) && jobs.size_hint().1.is_none_or(|count| count > 1) {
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
