//! Tests that use the inspector as its page does: over HTTP, on a loopback port that each test opens itself.

mod common;
mod editing;
mod requests;
mod sharing;
mod time;
