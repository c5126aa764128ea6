//! The kinds of change that wake a sleeping tree.

use pique_core::expression::{Expression, Party, Property, Read, Variable, Which, Who};
use pique_core::{FactId, Vocabulary};
use pique_statetree::Wake;

bitflags::bitflags! {
    /// A set of changes that an agent's tree can sleep until. Saves hold these bits, so their values must not change.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Channels: u64 {
        /// One of the agent's tickets was answered.
        const BODY = 1;
        /// The agent joined or left a role, or the role's priority changed.
        const ROLE = 1 << 1;
        /// The agent's post or patrol changed.
        const POST = 1 << 2;
        /// The agent gained or lost a tag.
        const TAGS = 1 << 3;
        /// The agent's alert level changed.
        const ALERT = 1 << 4;
        /// The agent's knowledge of its enemies changed.
        const ENEMIES = 1 << 5;
        /// The agent's stance changed.
        const STANCE = 1 << 6;
        /// The instance in which the agent has a role changed its position, facts, members or cues.
        const SOURCE = 1 << 7;
        // The other bits stand for facts.
        const _ = !0;
    }
}

impl Channels {
    /// The changes that can give a tree a target: the enemy in sight, or in a role the carrier of its instance.
    pub const TARGET: Self = Self::ENEMIES.union(Self::ROLE).union(Self::SOURCE);

    /// Returns the channel for one of the agent's own facts.
    ///
    /// Two facts may share a bit, which at worst wakes a tree needlessly. The bit is chosen from the fact's name and
    /// not from its id, so that it stays the same when the pack is patched.
    pub fn own_fact(fact: FactId, names: &Vocabulary) -> Self {
        Self::from_bits_retain(1 << (8 + names.agent_facts.all()[fact.index()].key % 28))
    }

    /// Returns the channel for one of the world's facts, which is chosen as in [`Channels::own_fact`].
    pub fn world_fact(fact: FactId, names: &Vocabulary) -> Self {
        Self::from_bits_retain(1 << (36 + names.world_facts.all()[fact.index()].key % 28))
    }

    /// Returns a wake that is due when any of these channels changes.
    pub fn wake(self) -> Wake {
        Wake::on(self.bits())
    }
}

/// Returns the changes that could alter an expression's value. An expression that reads something with no channel is
/// polled every tick.
pub(crate) fn wake_for(expression: &Expression, names: &Vocabulary) -> Wake {
    let wakes = expression.reads().into_iter().map(|read| match read {
        _ if is_polled(read) => Wake::EVERY_TICK,
        Read::Fact(Variable::Agent(_, fact)) => Channels::own_fact(*fact, names).wake(),
        Read::Fact(Variable::World(fact)) => Channels::world_fact(*fact, names).wake(),
        Read::Fact(Variable::Instance(Which::Source, ..)) => (Channels::SOURCE | Channels::ROLE).wake(),
        Read::Tag(..) => Channels::TAGS.wake(),
        Read::Property(_, property) => match property {
            Property::Name | Property::Archetype | Property::Faction | Property::Player | Property::KnockedOut => {
                Wake::NEVER
            }
            Property::Alert => Channels::ALERT.wake(),
            Property::Crouching => Channels::STANCE.wake(),
            Property::Role | Property::Interest => Channels::ROLE.wake(),
            Property::SeesEnemy | Property::RemembersEnemy | Property::Awareness => Channels::ENEMIES.wake(),
            Property::Moving | Property::Speed => Wake::EVERY_TICK,
        },
        _ => Wake::NEVER,
    });
    wakes.fold(if expression.calls_game() { Wake::EVERY_TICK } else { Wake::NEVER }, |all, wake| all | wake)
}

/// Returns whether a value can change with no channel to say so.
#[inline]
pub(crate) fn is_polled(read: &Read) -> bool {
    match read {
        Read::Property(Who::Own, property) => matches!(property, Property::Moving | Property::Speed),
        Read::Fact(Variable::Agent(Who::Own, _) | Variable::World(_) | Variable::Instance(Which::Source, ..))
        | Read::Tag(Who::Own, _)
        | Read::Entry(_)
        | Read::Reference(Party::Agent(Who::Own), pique_core::Kind::Agent) => false,
        _ => true,
    }
}

/// Returns whether a value stays the same for as long as there is no target.
pub(crate) fn needs_target(read: &Read) -> bool {
    let is_target = |party: &Party| matches!(party, Party::Agent(Who::Target));
    match read {
        Read::Fact(Variable::Opinion(_)) => true,
        Read::Fact(Variable::Agent(who, _)) | Read::Tag(who, _) | Read::Property(who, _) | Read::Carrying(who, _) => {
            matches!(who, Who::Target)
        }
        Read::Reference(party, _) | Read::Present(party) | Read::Inside(party, _) | Read::Light(party) => {
            is_target(party)
        }
        Read::Unseen(party) | Read::DistanceToReserved(party) => is_target(party),
        Read::Distance(from, to) | Read::Route(from, to) | Read::Line(from, to, _) | Read::CanTouch(from, to) => {
            is_target(from) || is_target(to)
        }
        Read::InView(from, to) => matches!(from, Who::Target) || is_target(to),
        Read::Sees(from, to) | Read::Enemies(from, to) | Read::Remembers(from, to) => {
            matches!(from, Who::Target) || matches!(to, Who::Target)
        }
        _ => false,
    }
}
