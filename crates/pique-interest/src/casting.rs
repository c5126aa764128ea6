//! Decides who takes which role.
//!
//! The needed seats are first filled in any way at all, as a bipartite matching. Each role then claims its favourites
//! in turn, and a claim stands only if the matching can be mended around it. So a cast is found whenever one exists.

use smallvec::{SmallVec, smallvec};

/// The usual cast has a few roles and a few candidates, and allocates nothing.
type ByRole<T> = SmallVec<[T; 4]>;
type ByCandidate<T> = SmallVec<[T; 16]>;

/// An agent who could take part.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// A bit for each role that it could take.
    pub roles: u64,
}

/// The empty seats of one role.
#[derive(Clone, Copy, Debug)]
pub struct Opening {
    /// How many must be filled, or nobody is cast.
    pub needed: u32,
    /// How many there are.
    pub seats: u32,
}

/// Pairs of (role, candidate), by role and then by preference. `None` if the needed seats cannot all be filled.
///
/// `rank` sorts a role's candidates, best first.
pub fn cast(
    openings: &[Opening],
    candidates: &[Candidate],
    mut rank: impl FnMut(usize, &mut [usize]),
) -> Option<SmallVec<[(usize, usize); 8]>> {
    if openings.iter().map(|opening| u64::from(opening.needed)).sum::<u64>() > candidates.len() as u64 {
        return None;
    }
    let able = |role: usize| (0..candidates.len()).filter(move |&who| candidates[who].roles >> role & 1 == 1);
    let mut matching = Matching {
        able: (0..openings.len()).map(|role| able(role).collect()).collect(),
        roles: smallvec![None; candidates.len()],
        is_settled: smallvec![false; candidates.len()],
    };
    for (role, opening) in openings.iter().enumerate() {
        if !(0..opening.needed).all(|_| matching.add_one(role)) {
            return None;
        }
    }
    for (role, able) in matching.able.iter_mut().enumerate() {
        rank(role, able);
    }

    let mut chosen = SmallVec::new();
    for (role, opening) in openings.iter().enumerate() {
        // Candidates who could take the same roles are alike to the matching: if one cannot be spared, none can.
        let mut indispensable: ByRole<u64> = SmallVec::new();
        let goal = chosen.len() + opening.needed as usize;
        for place in 0..matching.able[role].len() {
            let who = matching.able[role][place];
            if chosen.len() == goal {
                break;
            } else if matching.is_settled[who] || indispensable.contains(&candidates[who].roles) {
                continue;
            } else if matching.claim(role, who) {
                chosen.push((role, who));
            } else {
                indispensable.push(candidates[who].roles);
            }
        }
    }
    for (role, opening) in openings.iter().enumerate() {
        let free = matching.able[role].iter().filter(|&&who| !std::mem::replace(&mut matching.is_settled[who], true));
        chosen.extend(free.take(opening.seats.saturating_sub(opening.needed) as usize).map(|&who| (role, who)));
    }
    chosen.sort_by_key(|&(role, _)| role);
    Some(chosen)
}

struct Matching {
    /// The candidates that each role could take.
    able: ByRole<ByCandidate<usize>>,
    /// The needed seat that each candidate fills for now.
    roles: ByCandidate<Option<usize>>,
    is_settled: ByCandidate<bool>,
}

impl Matching {
    /// Gives a role one more member, passing unsettled members from role to role if need be.
    fn add_one(&mut self, short: usize) -> bool {
        // For each role reached: the member that it would give up, and the role that wants him.
        let mut gives: ByRole<Option<(usize, usize)>> = smallvec![None; self.able.len()];
        let (mut queue, mut next): (ByRole<usize>, _) = (smallvec![short], 0);
        while let Some(&role) = queue.get(next) {
            next += 1;
            for &who in self.able[role].iter().filter(|&&who| !self.is_settled[who]) {
                match self.roles[who] {
                    None => {
                        for (who, role) in std::iter::successors(Some((who, role)), |&(_, role)| gives[role]) {
                            self.roles[who] = Some(role);
                        }
                        return true;
                    }
                    Some(holder) if holder != short && gives[holder].is_none() => {
                        gives[holder] = Some((who, role));
                        queue.push(holder);
                    }
                    Some(_) => {}
                }
            }
        }
        false
    }

    /// Settles a candidate in a role's needed seat, unless that would leave another role short for good.
    fn claim(&mut self, role: usize, who: usize) -> bool {
        let before = self.roles[who];
        let is_stand_in = |&&other: &&usize| self.roles[other] == Some(role) && !self.is_settled[other];
        let stand_in = if before == Some(role) { Some(&who) } else { self.able[role].iter().find(is_stand_in) };
        let Some(&stand_in) = stand_in else { return false };
        self.roles[stand_in] = None;
        (self.roles[who], self.is_settled[who]) = (Some(role), true);
        if before.is_none_or(|left| left == role || self.add_one(left)) {
            return true;
        }
        (self.roles[who], self.is_settled[who]) = (before, false);
        self.roles[stand_in] = Some(role);
        false
    }
}
