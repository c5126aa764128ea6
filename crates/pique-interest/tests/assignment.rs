//! A role assignment is found whenever one exists, and each role gets the most preferred candidates that it can.

use pique_interest::{EligibleRoles, Opening, match_roles};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Tries the candidates for each seat in order of preference, and backtracks at a dead end.
fn brute_force(seats: &[usize], eligible: &dyn Fn(usize) -> Vec<usize>, chosen: &mut Vec<(usize, usize)>) -> bool {
    let Some((&role, rest)) = seats.split_first() else { return true };
    eligible(role).into_iter().any(|candidate| {
        if chosen.iter().any(|&(_, taken)| taken == candidate) {
            return false;
        }
        chosen.push((role, candidate));
        brute_force(rest, eligible, chosen) || chosen.pop().is_none()
    })
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn role_assignment_agrees_with_brute_force(
        roles in prop::collection::vec((0..3u32, 0..3u32), 1..5),
        agents in prop::collection::vec((0..16u64, any::<[u8; 4]>()), 0..8),
    ) {
        let rank = |role: usize, order: &mut [usize]| order.sort_by_key(|&candidate| (agents[candidate].1[role], candidate));
        let eligible = |role: usize| {
            let mut order: Vec<usize> = (0..agents.len()).filter(|&candidate| agents[candidate].0 >> role & 1 == 1).collect();
            rank(role, &mut order);
            order
        };
        let needed: Vec<usize> = (0..roles.len()).flat_map(|role| vec![role; roles[role].0 as usize]).collect();
        let mut chosen = Vec::new();
        let expected = brute_force(&needed, &eligible, &mut chosen).then(|| {
            for (role, &(_, optional)) in roles.iter().enumerate() {
                for _ in 0..optional { brute_force(&[role], &eligible, &mut chosen); }
            }
            chosen.sort_by_key(|&(role, _)| role);
            chosen
        });

        let openings: Vec<_> = roles.iter().map(|&(needed, more)| Opening { needed, seats: needed + more }).collect();
        let candidates: Vec<_> = agents.iter().map(|&(roles, _)| EligibleRoles { roles }).collect();
        prop_assert_eq!(match_roles(&openings, &candidates, rank).map(|chosen| chosen.to_vec()), expected);
    }
}
