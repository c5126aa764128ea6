//! Role assignment: decides which agent takes which role.
//!
//! The required seats are first filled in any valid way, as a bipartite matching. Each role then claims its preferred
//! candidates in turn, and a claim is kept only if the matching can be repaired around it. An assignment is therefore
//! found whenever one exists.

use smallvec::{SmallVec, smallvec};

/// A typical assignment has a few roles and a few candidates, so these lists do not allocate.
type ByRole<T> = SmallVec<[T; 4]>;
type ByCandidate<T> = SmallVec<[T; 16]>;

/// The roles that one candidate could take.
#[derive(Clone, Copy, Debug)]
pub struct EligibleRoles {
    /// A bit mask with a bit set for each role that the candidate could take.
    pub roles: u64,
}

/// The empty seats of one role.
#[derive(Clone, Copy, Debug)]
pub struct Opening {
    /// How many seats must be filled. If they cannot be, nobody is assigned to any role.
    pub needed: u32,
    /// How many empty seats there are in all.
    pub seats: u32,
}

/// Assigns candidates to roles. Returns (role, candidate) pairs, sorted by role and then by preference, or `None` if
/// the required seats cannot all be filled.
///
/// `rank` sorts a role's candidates, best first.
pub fn match_roles(
    openings: &[Opening],
    candidates: &[EligibleRoles],
    mut rank: impl FnMut(usize, &mut [usize]),
) -> Option<SmallVec<[(usize, usize); 8]>> {
    if openings.iter().map(|opening| u64::from(opening.needed)).sum::<u64>() > candidates.len() as u64 {
        return None;
    }
    let eligible =
        |role: usize| (0..candidates.len()).filter(move |&candidate| candidates[candidate].roles >> role & 1 == 1);
    let mut matching = Matching {
        eligible: (0..openings.len()).map(|role| eligible(role).collect()).collect(),
        roles: smallvec![None; candidates.len()],
        is_locked: smallvec![false; candidates.len()],
    };
    for (role, opening) in openings.iter().enumerate() {
        if !(0..opening.needed).all(|_| matching.add_one(role)) {
            return None;
        }
    }
    for (role, eligible) in matching.eligible.iter_mut().enumerate() {
        rank(role, eligible);
    }

    let mut chosen = SmallVec::new();
    for (role, opening) in openings.iter().enumerate() {
        // Candidates who could take the same roles are interchangeable in the matching. If one of them cannot be spared
        // for this role, none of them can.
        let mut indispensable: ByRole<u64> = SmallVec::new();
        let goal = chosen.len() + opening.needed as usize;
        for place in 0..matching.eligible[role].len() {
            let candidate = matching.eligible[role][place];
            if chosen.len() == goal {
                break;
            } else if matching.is_locked[candidate] || indispensable.contains(&candidates[candidate].roles) {
                continue;
            } else if matching.claim(role, candidate) {
                chosen.push((role, candidate));
            } else {
                indispensable.push(candidates[candidate].roles);
            }
        }
    }
    for (role, opening) in openings.iter().enumerate() {
        let free = matching.eligible[role]
            .iter()
            .filter(|&&candidate| !std::mem::replace(&mut matching.is_locked[candidate], true));
        chosen.extend(
            free.take(opening.seats.saturating_sub(opening.needed) as usize).map(|&candidate| (role, candidate)),
        );
    }
    chosen.sort_by_key(|&(role, _)| role);
    Some(chosen)
}

/// A way to fill the required seats, which is rearranged as roles claim their preferred candidates.
struct Matching {
    /// The candidates that are eligible for each role.
    eligible: ByRole<ByCandidate<usize>>,
    /// The role whose required seat each candidate fills in the current matching.
    roles: ByCandidate<Option<usize>>,
    /// Whether each candidate has been chosen for good, and can no longer be moved to another role.
    is_locked: ByCandidate<bool>,
}

impl Matching {
    /// Gives the role `short` one more member by finding an augmenting path, which moves members that are not locked
    /// from role to role. Returns whether there was such a path.
    fn add_one(&mut self, short: usize) -> bool {
        // For each role that the search has reached, this holds the member that it would give up and the role that
        // wants that member.
        let mut gives_up: ByRole<Option<(usize, usize)>> = smallvec![None; self.eligible.len()];
        let (mut queue, mut next): (ByRole<usize>, _) = (smallvec![short], 0);
        while let Some(&role) = queue.get(next) {
            next += 1;
            for &candidate in self.eligible[role].iter().filter(|&&candidate| !self.is_locked[candidate]) {
                match self.roles[candidate] {
                    None => {
                        for (candidate, role) in
                            std::iter::successors(Some((candidate, role)), |&(_, role)| gives_up[role])
                        {
                            self.roles[candidate] = Some(role);
                        }
                        return true;
                    }
                    Some(holder) if holder != short && gives_up[holder].is_none() => {
                        gives_up[holder] = Some((candidate, role));
                        queue.push(holder);
                    }
                    Some(_) => {}
                }
            }
        }
        false
    }

    /// Locks a candidate into one of a role's required seats, unless another role could then not be filled. Returns
    /// whether the candidate was locked.
    fn claim(&mut self, role: usize, candidate: usize) -> bool {
        let before = self.roles[candidate];
        let is_replaceable = |&&other: &&usize| self.roles[other] == Some(role) && !self.is_locked[other];
        let replaced =
            if before == Some(role) { Some(&candidate) } else { self.eligible[role].iter().find(is_replaceable) };
        let Some(&replaced) = replaced else { return false };
        self.roles[replaced] = None;
        (self.roles[candidate], self.is_locked[candidate]) = (Some(role), true);
        if before.is_none_or(|left| left == role || self.add_one(left)) {
            return true;
        }
        (self.roles[candidate], self.is_locked[candidate]) = (before, false);
        self.roles[replaced] = Some(role);
        false
    }
}
