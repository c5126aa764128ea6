//! The ray budget, which shares a tick's rays among the viewers that want to look.

/// One look that is waiting for rays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct RayClaim {
    /// The tick at which the look fell due.
    pub due: u64,
    /// The id of the viewer that wants to look, which breaks ties.
    pub viewer: u32,
    /// The number of rays that the look needs.
    pub rays: u32,
}

impl RayClaim {
    /// Creates the claim of one viewer.
    pub fn new(due: u64, viewer: u32, rays: u32) -> Self {
        Self { due, viewer, rays }
    }
}

/// Sorts the claims, longest waiting first, and splits them into those that fit in `budget` and those that must wait.
///
/// A look is never split, and no claim jumps the queue. The first claim is granted even if it alone is over the budget,
/// so no viewer starves: if all the looks together need `n` rays, none waits more than `2 * n / budget` ticks.
pub fn share_rays(claims: &mut [RayClaim], budget: u32) -> (&[RayClaim], &[RayClaim]) {
    claims.sort_unstable();
    let mut spent = 0;
    let over = claims.iter().position(|claim| {
        spent += u64::from(claim.rays);
        spent > budget.into()
    });
    claims.split_at(over.map_or(claims.len(), |first| first.max(1)))
}
