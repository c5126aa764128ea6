//! The `--threads` option, which several commands share.

use pique_core::{MAX_THREADS, core_count};

/// How many threads to use.
#[derive(clap::Args, Default)]
pub struct ThreadCount {
    /// Threads to run on; the results are the same for any number [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_THREADS)))]
    threads: Option<u32>,
}

impl ThreadCount {
    pub fn count(&self) -> u32 {
        self.threads.unwrap_or_else(core_count)
    }

    #[cfg(feature = "full")]
    pub fn start(&self) -> Result<pique::Threads, pique::Error> {
        pique::Threads::count(self.count())
    }
}
