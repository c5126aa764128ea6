//! Sorts a pack's interests into groups that ask the same of an agent, so that one bit can stand for many tests.

use pique_core::{AlertId, DefinitionId, FactionId, TagSet};
use pique_interest::{Definition, Eligibility, Users};

use super::Content;

/// A set of groups, with one bit for each.
pub(crate) type GroupSet = u64;

/// The group of the interests that come after all the others are taken. Its bit rules nobody in or out.
pub(crate) const MIXED_GROUP: u8 = 63;

/// The group of each of a pack's interests.
pub(crate) struct EligibilityGroups {
    of_definition: Vec<u8>,
    /// The first interest of each group, apart from [`MIXED_GROUP`].
    examples: Vec<DefinitionId>,
    /// The groups of the interests that have the sense `Touch`.
    pub touchable: GroupSet,
}

/// All that the members of a group have in common.
#[derive(PartialEq)]
struct Demands<'a> {
    users: Users,
    has_behaviour: bool,
    raises_alert: bool,
    is_touchable: bool,
    /// The interest's own `eligible` block, and then each role's with whether that is an overlay.
    blocks: Vec<(Block<'a>, bool)>,
}

/// An `eligible` block, with whether it has a `when` in place of the condition itself.
type Block<'a> = (&'a TagSet, &'a TagSet, &'a [FactionId], AlertId, Option<AlertId>, bool);

impl<'a> Demands<'a> {
    fn of(definition: &'a Definition, has_behaviour: bool) -> Self {
        let block = |Eligibility { requires, forbids, factions, min_alert, max_alert, when }: &'a Eligibility| {
            (requires, forbids, &factions[..], *min_alert, *max_alert, when.is_some())
        };
        let roles = definition.roles.iter().map(|role| (block(&role.eligible), role.overlay));
        Self {
            users: definition.users,
            has_behaviour,
            raises_alert: definition.alert.is_some(),
            is_touchable: definition.senses.touch.is_some(),
            blocks: [(block(&definition.eligible), false)].into_iter().chain(roles).collect(),
        }
    }
}

impl EligibilityGroups {
    pub fn new(content: &Content) -> Self {
        let (mut groups, mut demands) =
            (Self { of_definition: Vec::new(), examples: Vec::new(), touchable: 0 }, Vec::new());
        for ((id, definition), behaviour) in (0..).zip(&content.interests).zip(&content.behaviours) {
            let own = Demands::of(definition, behaviour.is_some());
            let group = demands.iter().position(|other| *other == own).unwrap_or(demands.len());
            groups.of_definition.push(group as u8);
            groups.touchable |= GroupSet::from(own.is_touchable) << group;
            if group == demands.len() && group < MIXED_GROUP.into() {
                demands.push(own);
                groups.examples.push(DefinitionId(id));
            }
        }
        groups
    }

    pub fn of(&self, definition: DefinitionId) -> u8 {
        self.of_definition[definition.index()]
    }

    /// One interest of each group, in the order of their bits.
    pub fn examples(&self) -> &[DefinitionId] {
        &self.examples
    }
}
