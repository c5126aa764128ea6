//! Measures memory with a counting allocator, and prints the figures as JSON for `peers`.

use std::alloc::System;

use clap::Parser;
use pique_bench::{Heap, Length, targets};
use pique_peers::{Failure, decisions};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;
const HEAP: Heap = Heap(Some(&INSTRUMENTED_SYSTEM));

#[derive(Parser)]
enum Workload {
    /// The bytes that each contender's crowd holds after some ticks
    Decisions { agents: u32, ticks: u32 },
    /// The city's targets for memory
    City { agents: u32, warm_up: u32, ticks: u32 },
}

fn main() -> Result<(), Failure> {
    let answer = match Workload::parse() {
        Workload::Decisions { agents, ticks } => {
            serde_json::json!(
                decisions::CONTENDERS.map(|contender| HEAP.bytes_freed_by(contender.crowd_after(agents, ticks)))
            )
        }
        Workload::City { agents, warm_up, ticks } => {
            serde_json::json!(targets::memory(agents, Length { warm_up, ticks }, HEAP, || ())?)
        }
    };
    Ok(serde_json::to_writer(std::io::stdout(), &answer)?)
}
