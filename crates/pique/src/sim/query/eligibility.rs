//! Who may notice an instance, take a role in it, and keep that role.
//!
//! Each test is a `check_` function that gives the [`Blocker`] that it found. The simulation stops at the first one,
//! and `why` makes the same checks and puts every blocker into words, so the two cannot disagree.

use pique_core::{AgentId, AlertId, FactionId, TagSet, Tick};
use pique_interest::{Definition, Eligibility, Reuse, Role};

use super::{Bindings, Evaluator, SimView};
use crate::api::Sense;
use crate::pack::{GroupSet, MIXED_GROUP};
use crate::sim::host::call_log::HostCall;
use crate::sim::host::{AgentView, InterestView};
use crate::sim::output::Warnings;
use crate::sim::setup::Setup;
use crate::sim::state::{
    Agent, AgentSummary, BackOff, Changed, Instance, InstanceHandle, InstanceSummary, Layer, RoleAssignment,
};

/// A set of an interest's roles, with one bit for each.
pub(crate) type RoleSet = u64;

pub(crate) type Check = Result<(), Blocker>;

/// What keeps an agent from an instance, or from one of its roles.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Blocker {
    /// The interest is for players alone, or for NPCs alone.
    WrongKindOfUser,
    /// The game's own behaviour for the interest does not admit the agent.
    RefusedByGame,
    MissingTag,
    ForbiddenTag,
    WrongFaction,
    AlertTooLow,
    /// The agent's alert is above this level.
    AlertTooHigh(AlertId),
    CausedIt,
    CarriesIt,
    AlreadyUsed,
    /// The agent took part in another member of the family: in the one with this id, or in several.
    KnowsFamily(Option<u64>),
    FollowedTrail,
    BackingOff(BackOff),
    /// The instance cannot be used again until this tick.
    CoolingDown(Tick),
    /// The role takes the body, and the agent's tree has no `UseInterest` state.
    TreeTakesNoRoles,
    /// The agent is busy with something of this priority, which the role does not interrupt.
    Busy(i32),
    RoleIsFull,
}

fn require(holds: bool, blocker: Blocker) -> Check {
    if holds { Ok(()) } else { Err(blocker) }
}

/// What the tests of an `eligible` block read of an agent, apart from its `when`.
#[derive(Clone, Copy)]
struct AgentTraits<'a> {
    tags: &'a TagSet,
    faction: FactionId,
    alert: AlertId,
}

/// The tests of an `eligible` block. Its `when` is not among them, since it costs far more and is evaluated last.
const TRAIT_CHECKS: [fn(&Eligibility, AgentTraits<'_>) -> Check; 5] = [
    |tests, agent| require(agent.tags.contains_all(&tests.requires), Blocker::MissingTag),
    |tests, agent| require(!agent.tags.intersects(&tests.forbids), Blocker::ForbiddenTag),
    |tests, agent| require(tests.factions.is_empty() || tests.factions.contains(&agent.faction), Blocker::WrongFaction),
    |tests, agent| require(agent.alert >= tests.min_alert, Blocker::AlertTooLow),
    |tests, agent| tests.max_alert.map_or(Ok(()), |most| require(agent.alert <= most, Blocker::AlertTooHigh(most))),
];

impl<'a> AgentTraits<'a> {
    fn of(agent: &'a Agent) -> Self {
        Self { tags: &agent.tags, faction: agent.faction, alert: agent.alert }
    }

    #[inline]
    fn pass(self, tests: &Eligibility) -> bool {
        TRAIT_CHECKS.iter().all(|check| check(tests, self).is_ok())
    }
}

/// The groups of interests that an agent's traits do not rule out, and those that they alone make it eligible for.
pub(super) fn fit_groups(setup: &Setup, agent: &Agent) -> (GroupSet, GroupSet) {
    let (content, traits) = (&*setup.content, AgentTraits::of(agent));
    let takes_roles = agent.own_tree(content).interest_state.is_some();
    let (mut may_fit, mut surely_fits) = (1 << MIXED_GROUP, 0);
    for (group, example) in setup.groups.examples().iter().enumerate() {
        let definition = &content.interests[example.index()];
        if !(definition.users.include(agent.is_player) && traits.pass(&definition.eligible)) {
            continue;
        }
        let mut is_possible = definition.alert.is_some();
        let mut is_certain = definition.eligible.when.is_none() && content.behaviours[example.index()].is_none();
        for role in &definition.roles {
            let fits = (role.overlay || takes_roles) && traits.pass(&role.eligible);
            is_possible |= fits;
            is_certain &= fits && role.eligible.when.is_none();
        }
        may_fit |= GroupSet::from(is_possible) << group;
        surely_fits |= GroupSet::from(is_possible && is_certain) << group;
    }
    (may_fit, surely_fits)
}

/// One agent, considered for one instance.
#[derive(Clone, Copy)]
pub(crate) struct Candidate<'a> {
    pub view: SimView<'a>,
    pub id: AgentId,
    pub agent: &'a Agent,
    pub handle: InstanceHandle,
    pub instance: &'a Instance,
    pub definition: &'a Definition,
}

impl<'a> SimView<'a> {
    /// Gives `None` unless the agent is awake and the instance is still in its slot.
    pub fn candidate(self, id: AgentId, handle: InstanceHandle) -> Option<Candidate<'a>> {
        let (agent, instance) = (self.state.agents.awake(id)?, self.state.instances.get(handle)?);
        Some(Candidate { view: self, id, agent, handle, instance, definition: self.definition(instance) })
    }

    /// Evaluates the `when` of an `on_agents`, in which the carrier is both `self` and `target`.
    pub fn carrier_evaluator(self, id: AgentId) -> Evaluator<'a> {
        Evaluator::new(self, Bindings { own: Some(id), target: Some(id), source: None, here: self.position(id) })
    }

    /// The result of each test of an `eligible` or an `on_agents`, apart from its `when`.
    pub fn check_traits(self, id: AgentId, tests: &Eligibility) -> [Check; 5] {
        TRAIT_CHECKS.map(|check| check(tests, AgentTraits::of(&self.state.agents[id])))
    }

    /// Whether an agent passes an interest's `on_agents`.
    pub fn passes_as_carrier(self, id: AgentId, tests: &Eligibility, warnings: &mut Warnings) -> bool {
        AgentTraits::of(&self.state.agents[id]).pass(tests)
            && tests.when.as_ref().is_none_or(|when| self.carrier_evaluator(id).holds(when, warnings))
    }

    /// [`Candidate::can_perceive`] for a parallel step. The summaries settle most pairs with no record being read.
    #[inline]
    pub fn can_perceive(
        self,
        (id, agent): (AgentId, &AgentSummary),
        instance: &InstanceSummary,
        sense: Sense,
        warnings: &mut Warnings,
    ) -> bool {
        let is_eligible = instance.is_in(agent.surely_fits) && !agent.is_player;
        instance.is_in(agent.may_fit)
            && (is_eligible && instance.is_news_to_all
                || self.can_perceive_by_records(id, instance, is_eligible, sense, warnings))
    }

    #[inline(never)]
    fn can_perceive_by_records(
        self,
        id: AgentId,
        instance: &InstanceSummary,
        is_eligible: bool,
        sense: Sense,
        warnings: &mut Warnings,
    ) -> bool {
        self.candidate(id, instance.handle).is_some_and(|it| match is_eligible && !instance.raises_alert {
            true => it.takes_part() || it.is_news(),
            false => it.can_perceive(sense, warnings),
        })
    }

    /// Whether a participant is still eligible for the role that it holds.
    pub fn still_fits(self, id: AgentId, assignment: &RoleAssignment, warnings: &mut Warnings) -> bool {
        self.participant_fits(id, assignment, assignment.role as usize, warnings)
    }

    /// Whether a participant is eligible for one of its activation's roles, or would be but for that activation's
    /// own changes.
    pub fn participant_fits(self, id: AgentId, held: &RoleAssignment, role: usize, warnings: &mut Warnings) -> bool {
        let Some(current) = self.role_view(held) else { return true };
        let Some(candidate) = self.candidate(id, current.handle) else { return true };
        let passes_without_own_changes = |tests: &Eligibility, warnings: &mut Warnings| {
            let (agent, changes) = (candidate.agent, &held.own_changes);
            let mut tags = agent.tags.clone();
            for change in &changes.0 {
                if let Changed::Tag(tag) = change.what {
                    tags.set(tag, changes.value_without(change.what, agent.tags.contains(tag).into()) != 0.0);
                }
            }
            let alert = AlertId(changes.value_without(Changed::Alert, agent.alert.0.into()) as u32);
            let evaluator = candidate.evaluator().ignoring_changes(changes, &current.activation.own_changes);
            AgentTraits { tags: &tags, alert, faction: agent.faction }.pass(tests)
                && tests.when.as_ref().is_none_or(|when| evaluator.holds(when, warnings))
        };
        candidate.check_game().is_ok()
            && [&current.definition.eligible, &current.definition.roles[role].eligible]
                .into_iter()
                .all(|tests| candidate.passes(tests, warnings) || passes_without_own_changes(tests, warnings))
    }
}

// The single checks.
impl<'a> Candidate<'a> {
    pub fn check_users(self) -> Check {
        require(self.definition.users.include(self.agent.is_player), Blocker::WrongKindOfUser)
    }

    pub fn check_game(self) -> Check {
        let Some(behaviour) = &self.view.content.behaviours[self.instance.version.index()] else { return Ok(()) };
        let admits = AgentView::new(self.view, self.id).is_some_and(|agent| {
            self.view.setup.host_log.call_host(
                || HostCall::Admits(self.id, self.instance.id),
                || behaviour.admits(agent, InterestView::new(self.view, self.instance)),
            )
        });
        require(admits, Blocker::RefusedByGame)
    }

    fn check_not_own(self) -> Check {
        require(self.instance.cause != Some(self.id), Blocker::CausedIt)?;
        let is_carrier = |carrier| carrier == self.id || self.instance.held_by == Some(self.id);
        require(!self.instance.carrier().is_some_and(is_carrier), Blocker::CarriesIt)
    }

    pub fn check_unused(self) -> Check {
        let has_used = self.definition.reuse == Reuse::OncePerAgent && self.instance.used_by.contains(&self.id);
        require(!has_used, Blocker::AlreadyUsed)
    }

    /// Checks that the instance is news: the agent has not caused it, used it, followed it or met its family.
    pub fn check_history(self) -> Check {
        let (state, instance) = (self.view.state, self.instance);
        self.check_not_own()?;
        self.check_unused()?;
        let family = instance.family.filter(|_| !instance.is_root).and_then(|family| state.families.get(family));
        if let Some(family) = family.filter(|family| family.is_ignored_by(self.id, instance.id.0)) {
            return Err(Blocker::KnowsFamily(family.history_of(self.id).flatten()));
        }
        let trail = self.definition.trail_gap.and_then(|_| state.instances.trail_of(instance));
        require(!trail.is_some_and(|trail| trail.followed_by.contains(&self.id)), Blocker::FollowedTrail)
    }

    pub fn check_back_off(self) -> Check {
        let back_off = self.instance.back_offs.get(&self.id).filter(|wait| wait.until > self.view.state.tick);
        back_off.map_or(Ok(()), |&back_off| Err(Blocker::BackingOff(back_off)))
    }

    pub fn check_ready(self) -> Check {
        require(!self.instance.is_cooling_down(self.view.state.tick), Blocker::CoolingDown(self.instance.ready_at))
    }

    /// Checks that the agent's tree can run a role in this layer.
    pub fn check_tree(self, layer: Layer) -> Check {
        let can_run = layer == Layer::Overlay || self.agent.own_tree(self.view.content).interest_state.is_some();
        require(can_run, Blocker::TreeTakesNoRoles)
    }

    /// Checks that the agent is free for a role, or is doing something that the role interrupts.
    pub fn check_not_busy(self, role: &Role) -> Check {
        let Some(to_beat) = self.agent.priority_to_beat(Layer::of(role), self.view.state.tick) else { return Ok(()) };
        require(
            role.interrupts && self.instance.effective_priority(self.view.content) > to_beat,
            Blocker::Busy(to_beat),
        )
    }

    /// Checks that a role has a free seat, or for an NPC a place in its queue.
    pub fn check_room(self, role: usize) -> Check {
        let can_queue = || self.view.has_room_in_queue(self.instance, role) && !self.agent.is_player;
        require(self.view.has_free_seat(self.instance, role) || can_queue(), Blocker::RoleIsFull)
    }
}

// The questions that the phases ask, which combine the checks.
impl<'a> Candidate<'a> {
    /// Evaluates expressions with the agent as `self` and the instance as `source`.
    pub fn evaluator(self) -> Evaluator<'a> {
        Evaluator::new(self.view, Bindings::in_role(self.id, self.handle, self.instance))
    }

    fn passes(self, tests: &Eligibility, warnings: &mut Warnings) -> bool {
        AgentTraits::of(self.agent).pass(tests)
            && tests.when.as_ref().is_none_or(|when| self.evaluator().holds(when, warnings))
    }

    fn fits_interest(self, warnings: &mut Warnings) -> bool {
        self.check_users().is_ok() && self.passes(&self.definition.eligible, warnings) && self.check_game().is_ok()
    }

    /// The roles that the agent is eligible for, whether or not they have room and it is free.
    pub fn eligible_roles(self, warnings: &mut Warnings) -> RoleSet {
        if !self.fits_interest(warnings) {
            return 0;
        }
        self.roles_where(|_, role| self.check_tree(Layer::of(role)).is_ok() && self.passes(&role.eligible, warnings))
    }

    fn roles_where(self, mut holds: impl FnMut(usize, &Role) -> bool) -> RoleSet {
        let roles = self.definition.roles.iter().enumerate();
        roles.fold(0, |set, (index, role)| set | RoleSet::from(holds(index, role)) << index)
    }

    pub fn takes_part(self) -> bool {
        self.agent.takes_part_in(self.instance)
    }

    pub fn needs_touch(self) -> bool {
        self.instance.needs_touch(self.view.content, self.agent)
    }

    pub fn is_news(self) -> bool {
        self.check_history().is_ok()
    }

    /// Whether the agent would take notice of the instance through a sense. An interest that raises the alert is
    /// sensed even when it is old news.
    pub fn can_perceive(self, sense: Sense, warnings: &mut Warnings) -> bool {
        if self.agent.is_player && !matches!(sense, Sense::Touch | Sense::Notified) {
            return false;
        }
        self.takes_part()
            || self.is_news() && self.eligible_roles(warnings) != 0
            || self.definition.alert.is_some() && self.check_not_own().is_ok() && self.fits_interest(warnings)
    }

    /// The roles that the agent could claim now, of its own accord.
    pub fn claimable_roles(self, warnings: &mut Warnings) -> RoleSet {
        let view = self.view;
        let open = self.roles_where(|index, role| {
            self.check_not_busy(role).is_ok()
                && self.agent.claimable_from[Layer::of(role)] <= view.state.tick
                && self.check_room(index).is_ok()
        });
        let is_offered = open != 0
            && !self.takes_part()
            && self.check_back_off().is_ok()
            && (!self.needs_touch() || view.is_touching(self.id, self.instance))
            && self.is_news();
        if is_offered { open & self.eligible_roles(warnings) } else { 0 }
    }
}
