//! The stealth library's guards find a hiding intruder.

use pique_bench::search::{Method, seconds_to_find};

#[test]
fn a_team_finds_her_wherever_she_hides() {
    let times = [0, 1, 2].map(|seed| seconds_to_find(Method::Team, seed).unwrap());
    // She may hide where the chase itself comes upon her, but not every time.
    assert!(times.iter().all(|&seconds| seconds < 240.0) && times.iter().any(|&seconds| seconds > 10.0), "{times:?}");
}
