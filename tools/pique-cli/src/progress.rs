//! Shows the progress of a long run on standard error. A short run shows nothing.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use pique_demo::text::escape_controls;

use crate::report;

const FIRST_SHOWN_AFTER: Duration = Duration::from_secs(1);
/// When standard error is not a terminal, a line is printed at this interval in place of a bar.
const LOG_INTERVAL: Duration = Duration::from_secs(5);

pub struct Progress {
    title: String,
    /// What is counted, such as "tick".
    unit: &'static str,
    total: u64,
    done: u64,
    next_shown_at: Option<Instant>,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(title: &str, ticks: u64, is_enabled: bool) -> Self {
        let next_shown_at = is_enabled.then(|| Instant::now() + FIRST_SHOWN_AFTER);
        Self { title: escape_controls(title), unit: "tick", total: ticks.max(1), done: 0, next_shown_at, bar: None }
    }

    /// Makes a display that counts something other than ticks.
    #[cfg(feature = "full")]
    pub fn of(unit: &'static str, title: &str, total: u64, is_enabled: bool) -> Self {
        let mut progress = Self::new(title, total, is_enabled);
        progress.unit = unit;
        progress
    }

    pub fn advance(&mut self) {
        self.set(self.done + 1);
    }

    pub fn set(&mut self, done: u64) {
        self.done = done;
        if let Some(bar) = &self.bar {
            return bar.set_position(self.done);
        }
        if self.next_shown_at.is_none_or(|due| Instant::now() < due) {
            return;
        }
        if std::io::stderr().is_terminal() {
            let style = ProgressStyle::with_template(&format!(
                "{{msg}} {{wide_bar}} {} {{pos}}/{{len}}, {{eta}} left",
                self.unit
            ));
            let bar = ProgressBar::new(self.total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            self.bar = Some(bar.with_message(self.title.clone()).with_position(self.done));
        } else {
            report::line(&format!(
                "{}: {} {} of {} ({}%)",
                self.title,
                self.unit,
                self.done,
                self.total,
                self.done * 100 / self.total
            ));
            self.next_shown_at = Some(Instant::now() + LOG_INTERVAL);
        }
    }

    /// Hides the bar while `write` runs, so that the two do not mix their output.
    #[cfg(feature = "full")]
    pub fn suspend<T>(&self, write: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
