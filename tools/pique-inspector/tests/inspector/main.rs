//! The inspector, as its page meets it: over HTTP, on a port of the loopback address that the test has opened itself.

mod common;
mod editing;
mod requests;
mod sharing;
mod time;
