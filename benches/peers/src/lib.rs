//! Other libraries beside Pique, on the same workloads. `benches/peers/run` builds and runs it.
//!
//! There are two programs. `peers` does the timing on the system's allocator, since one that counts would slow the
//! peers that allocate most. It asks `weigh`, which counts, for the figures of memory.

pub mod decisions;
pub mod movement;

/// What went wrong, for the user.
pub type Failure = Box<dyn std::error::Error>;

/// A program that was built beside this one.
pub fn beside(program: &str) -> Result<std::process::Command, Failure> {
    let path = std::env::current_exe()?.with_file_name(program);
    if !path.is_file() {
        return Err(format!("there is no `{}`: `benches/peers/run` builds it", path.display()).into());
    }
    Ok(std::process::Command::new(path))
}
