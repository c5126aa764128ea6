//! The `--threads` option, which several commands share.

/// How many threads to use.
#[derive(clap::Args, Default)]
pub struct ThreadCount {
    /// Threads to run on; the results are the same for any number [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    threads: Option<u32>,
}

impl ThreadCount {
    pub fn count(&self) -> u32 {
        self.threads
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, |cores| cores.get().min(1024) as u32))
    }

    #[cfg(feature = "full")]
    pub fn start(&self) -> Result<pique::Threads, pique::Error> {
        pique::Threads::count(self.count())
    }
}
