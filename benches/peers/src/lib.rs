//! Runs other libraries beside Pique, on the same workloads. `benches/peers/run` builds and runs this crate.
//!
//! There are two programs. `peers` measures time with the system allocator, because a counting allocator would slow the
//! peers that allocate most. It runs `memory`, which has a counting allocator, to measure memory.

pub mod decisions;
pub mod movement;

/// An error to show to the user.
pub type Failure = Box<dyn std::error::Error>;

/// Returns a command that runs a program from the same folder as this one.
pub fn sibling_program(program: &str) -> Result<std::process::Command, Failure> {
    let path = std::env::current_exe()?.with_file_name(program);
    if !path.is_file() {
        return Err(format!("there is no `{}`: `benches/peers/run` builds it", path.display()).into());
    }
    Ok(std::process::Command::new(path))
}
