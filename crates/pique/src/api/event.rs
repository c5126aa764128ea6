//! Events, which report what happened in a tick, and their form in the event stream.

use std::sync::Arc;

use pique_core::action::Audience;
use pique_core::{AgentId, Name};
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use super::{EntityRef, InterestId};

/// An agent, as an event names it. The agent may have despawned since.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AgentRef {
    /// The agent's id.
    pub id: AgentId,
    /// The agent's name.
    pub name: Name,
}

/// An instance of an interest, as an event names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InterestRef {
    /// The instance's id.
    pub id: InterestId,
    /// The name of the instance's definition.
    pub name: Name,
    /// The instance's label.
    pub label: Option<Name>,
}

macro_rules! named_enums {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            pub(crate) const NAMES: &[&str] = &[$($word),*];

            /// Returns the name that the event stream uses for this value.
            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }
    )*};
}

named_enums! {
    /// How an interest was perceived.
    Sense {
        /// The agent saw the interest.
        Sight = "sight",
        /// The agent heard the interest.
        Sound = "sound",
        /// The agent was near the interest.
        Nearby = "nearby",
        /// The agent touched the interest.
        Touch = "touch",
        /// The game, an action or an ally told the agent about the interest.
        Notified = "notified",
    }

    /// Why a participant left its role. A cancelled activation reports the reason that caused the cancellation.
    LeaveReason {
        /// The activation completed.
        Completed = "completed",
        /// Something with a higher priority interrupted the participant.
        Interrupted = "interrupted",
        /// The participant no longer met `eligible`.
        Ineligible = "ineligible",
        /// The participant was knocked out.
        KnockedOut = "knocked_out",
        /// The participant despawned.
        Despawned = "despawned",
        /// The participant found no route, or made no progress.
        Unreachable = "unreachable",
        /// A player took the participant's seat.
        Displaced = "displaced",
        /// The participant moved to a role that had too few members.
        Promoted = "promoted",
        /// The activation was cancelled.
        Cancelled = "cancelled",
        /// The participant chose to leave, or a wait timed out.
        Quit = "quit",
        /// The instance was removed. Only an activation ends for this reason.
        Removed = "removed",
    }

    /// Why an instance was removed.
    RemoveReason {
        /// The instance's activation completed, and the instance is not reusable.
        Consumed = "consumed",
        /// The instance's lifespan ran out.
        Expired = "expired",
        /// The instance's activation moved to a newer instance.
        Superseded = "superseded",
        /// The thing that the instance was bound or attached to has ended.
        ParentEnded = "parent_ended",
        /// The instance was intangible, and its activation was cancelled.
        Cancelled = "cancelled",
        /// An action or the game removed the instance.
        Removed = "removed",
    }

    /// Why a use was refused.
    Refusal {
        /// The agent is knocked out, is not among the `users`, or does not meet `eligible`.
        Ineligible = "ineligible",
        /// The interest is beyond the player's reach.
        OutOfReach = "out_of_reach",
        /// Every seat is held by someone who cannot be displaced.
        Occupied = "occupied",
        /// The interest's `reuse` time has not passed.
        CoolingDown = "cooling_down",
        /// Each agent may use the interest once, and this agent has used it.
        AlreadyUsed = "already_used",
        /// Too few others can take part.
        NoQuorum = "no_quorum",
        /// The instance is bound to a role that the agent would have to leave, and so would be removed.
        BoundToRole = "bound_to_role",
    }
}

/// One thing that happened. It prints as a sentence, and serialises as a line of the event stream.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The tick in which it happened.
    pub tick: u64,
    /// That tick's time, in seconds.
    pub time: f64,
    /// The agent that acted, or that the event happened to.
    pub agent: Option<AgentRef>,
    /// The instance that the event is about.
    pub interest: Option<InterestRef>,
    /// What happened.
    pub kind: EventKind,
}

/// The kinds of event. `docs/events.md` describes each, with its fields.
// Updates and saves store a kind by its index in this list, so add new kinds at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of the event stream")]
pub enum EventKind {
    /// An instance was spawned.
    #[non_exhaustive]
    Spawned { at: [f32; 3], parent: Option<InterestId> },
    /// A spawn was merged into this similar instance, and no new instance was made.
    #[non_exhaustive]
    Merged { at: [f32; 3] },
    /// The agent noticed the instance, which seemed to be at `apparent`.
    #[non_exhaustive]
    Perceived { sense: Sense, apparent: [f32; 3] },
    /// An activation began.
    Activated,
    /// The activation completed.
    Completed,
    /// The activation was cancelled.
    #[non_exhaustive]
    Cancelled { reason: LeaveReason },
    /// The activation of the instance `from`, and its participants, now belong to this one.
    #[non_exhaustive]
    Retargeted { from: InterestId },
    /// The instance was removed.
    #[non_exhaustive]
    Removed { reason: RemoveReason },
    /// The agent took a seat.
    #[non_exhaustive]
    Joined { role: Name },
    /// The agent began to interact.
    #[non_exhaustive]
    Interacted { role: Name, at: [f32; 3] },
    /// The agent gave up its seat.
    #[non_exhaustive]
    Left { role: Name, reason: LeaveReason },
    /// The agent's use was refused.
    #[non_exhaustive]
    Refused { reason: Refusal },
    /// The agent gained a tag.
    #[non_exhaustive]
    TagAdded { tag: Name },
    /// The agent lost a tag.
    #[non_exhaustive]
    TagRemoved { tag: Name },
    /// The agent's alert level changed.
    #[non_exhaustive]
    Alert { level: Name },
    /// The agent caught sight of an enemy.
    #[non_exhaustive]
    Saw { target: AgentRef },
    /// The agent lost sight of an enemy, last seen `at`. An observer is not told of a target that is hidden from it.
    #[non_exhaustive]
    Lost { target: Option<AgentRef>, at: [f32; 3] },
    /// The agent began a line.
    #[non_exhaustive]
    Said { text: Name, audience: Arc<[Audience]>, line: Option<Name> },
    /// A conversation waits for this player to [choose](crate::World::choose).
    #[non_exhaustive]
    Offered { choices: Arc<[Name]> },
    /// The agent began an animation.
    #[non_exhaustive]
    Animated { animation: Name },
    /// A `Signal` action ran, with the context's position. The event's instance is the action's source.
    #[non_exhaustive]
    Signal { name: Name, at: [f32; 3] },
    /// The agent has walked to its post.
    #[non_exhaustive]
    Arrived { at: [f32; 3] },
    /// The agent was knocked out.
    KnockedOut,
    /// The agent woke up after being knocked out.
    WokeUp,
    /// The agent left the world.
    Despawned,
    /// A door changed. Its `state` is `open`, `shut` or `locked`.
    #[non_exhaustive]
    Door { name: Name, state: Name },
    /// A light changed. Its `state` is `on` or `off`.
    #[non_exhaustive]
    Light { name: Name, state: Name },
    /// The agent marked a place for its allies.
    #[non_exhaustive]
    Pinged { name: Name, at: [f32; 3] },
    /// For an observer: the observer's side heard the instance's sound.
    #[non_exhaustive]
    Heard { at: [f32; 3] },
    /// For an observer: something came into view.
    #[non_exhaustive]
    Appeared { entity: EntityRef, at: [f32; 3] },
    /// For an observer: something in view, or a placeholder, is now `at`.
    #[non_exhaustive]
    Moved { entity: EntityRef, at: [f32; 3] },
    /// For an observer: something is no longer in view, or a placeholder is no longer needed.
    #[non_exhaustive]
    Vanished { entity: EntityRef },
    /// For an observer: the hidden owner of a dependent that is in view. Its position follows as `Moved`.
    #[non_exhaustive]
    Placeholder { entity: EntityRef },
    /// The agent picked the instance up.
    #[non_exhaustive]
    PickedUp { at: [f32; 3] },
    /// The agent put the instance down, or dropped it.
    #[non_exhaustive]
    PutDown { at: [f32; 3] },
    /// The agent began to wait in line for a role.
    #[non_exhaustive]
    Queued { role: Name },
    /// The agent has crossed the link of this name.
    #[non_exhaustive]
    Crossed { name: Name },
    /// An action asks for one of the game's own doors to be `open`, `shut` or `locked`. The game carries that out, and
    /// then [reports](crate::World::set_door_state) it.
    #[non_exhaustive]
    DoorRequested { name: Name, state: Name },
    /// An action asks for one of the game's own lights to be `on` or `off`. The game carries that out, and then
    /// [reports](crate::World::set_light) it.
    #[non_exhaustive]
    LightRequested { name: Name, state: Name },
    /// The player has completed the objective of this name, of the scenario's `mission`.
    #[non_exhaustive]
    ObjectiveDone { name: Name },
    /// The mission is won. The text is its rating, or empty.
    #[non_exhaustive]
    MissionWon { text: Name },
    /// The mission is lost. The text is the reason.
    #[non_exhaustive]
    MissionLost { text: Name },
}

/// The value of one field of the event stream.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Field<'a> {
    Text(&'a str),
    Id(Option<InterestId>),
    Point([f32; 3]),
    Audience(&'a [Audience]),
    Texts(&'a [Name]),
}

/// The name of each kind of event, with its fields other than `tick`, `time` and `event`. An event that has `interest`
/// also has `id` and `label`.
pub(crate) const EVENT_FIELDS: [(&str, &[&str]); 42] = [
    ("spawned", &["interest", "at", "parent"]),
    ("merged", &["interest", "at"]),
    ("perceived", &["agent", "interest", "sense", "apparent"]),
    ("activated", &["interest"]),
    ("completed", &["interest"]),
    ("cancelled", &["interest", "reason"]),
    ("retargeted", &["interest", "from"]),
    ("removed", &["interest", "reason"]),
    ("joined", &["agent", "interest", "role"]),
    ("interacted", &["agent", "interest", "role", "at"]),
    ("left", &["agent", "interest", "role", "reason"]),
    ("refused", &["agent", "interest", "reason"]),
    ("queued", &["agent", "interest", "role"]),
    ("picked_up", &["agent", "interest", "at"]),
    ("put_down", &["agent", "interest", "at"]),
    ("tag_added", &["agent", "tag"]),
    ("tag_removed", &["agent", "tag"]),
    ("alert", &["agent", "level"]),
    ("saw", &["agent", "target"]),
    ("lost", &["agent", "target", "at"]),
    ("said", &["agent", "text", "audience", "line"]),
    ("offered", &["agent", "interest", "choices"]),
    ("animated", &["agent", "animation"]),
    ("signal", &["agent", "interest", "name", "at"]),
    ("arrived", &["agent", "at"]),
    ("crossed", &["agent", "name"]),
    ("knocked_out", &["agent"]),
    ("woke_up", &["agent"]),
    ("despawned", &["agent"]),
    ("door", &["agent", "name", "state"]),
    ("light", &["agent", "name", "state"]),
    ("door_requested", &["agent", "name", "state"]),
    ("light_requested", &["agent", "name", "state"]),
    ("pinged", &["agent", "name", "at"]),
    ("objective_done", &["agent", "name"]),
    ("mission_won", &["agent", "text"]),
    ("mission_lost", &["agent", "text"]),
    ("heard", &["interest", "at"]),
    ("appeared", &["entity", "interest", "at"]),
    ("moved", &["entity", "interest", "at"]),
    ("vanished", &["entity", "interest"]),
    ("placeholder", &["entity"]),
];

/// The kinds of event that appear only in an observer's stream.
pub(crate) const OBSERVER_ONLY_KINDS: [&str; 5] = ["heard", "appeared", "moved", "vanished", "placeholder"];

type OwnFields<'a> = smallvec::SmallVec<[(&'static str, Field<'a>); 2]>;

impl EventKind {
    /// Returns the kind's name in the event stream, such as `joined`.
    pub fn name(&self) -> &'static str {
        self.name_and_fields().0
    }

    fn name_and_fields(&self) -> (&'static str, OwnFields<'_>) {
        use Field::{Id, Point, Text};
        let (name, fields): (_, &[_]) = match self {
            Self::Spawned { at, parent } => ("spawned", &[("at", Point(*at)), ("parent", Id(*parent))]),
            Self::Merged { at } => ("merged", &[("at", Point(*at))]),
            Self::Perceived { sense, apparent } => {
                ("perceived", &[("sense", Text(sense.name())), ("apparent", Point(*apparent))])
            }
            Self::Activated => ("activated", &[]),
            Self::Completed => ("completed", &[]),
            Self::Cancelled { reason } => ("cancelled", &[("reason", Text(reason.name()))]),
            Self::Retargeted { from } => ("retargeted", &[("from", Id(Some(*from)))]),
            Self::Removed { reason } => ("removed", &[("reason", Text(reason.name()))]),
            Self::Joined { role } => ("joined", &[("role", Text(role))]),
            Self::Interacted { role, at } if role.is_empty() => ("interacted", &[("at", Point(*at))]),
            Self::Interacted { role, at } => ("interacted", &[("role", Text(role)), ("at", Point(*at))]),
            Self::Left { role, reason } => ("left", &[("role", Text(role)), ("reason", Text(reason.name()))]),
            Self::Refused { reason } => ("refused", &[("reason", Text(reason.name()))]),
            Self::TagAdded { tag } => ("tag_added", &[("tag", Text(tag))]),
            Self::TagRemoved { tag } => ("tag_removed", &[("tag", Text(tag))]),
            Self::Alert { level } => ("alert", &[("level", Text(level))]),
            Self::Saw { target } => ("saw", &[("target", Text(&target.name))]),
            Self::Lost { target: None, at } => ("lost", &[("at", Point(*at))]),
            Self::Lost { target: Some(target), at } => ("lost", &[("target", Text(&target.name)), ("at", Point(*at))]),
            Self::Offered { choices } => ("offered", &[("choices", Field::Texts(choices))]),
            Self::Said { text, audience, line: Some(line) } => {
                ("said", &[("text", Text(text)), ("audience", Field::Audience(audience)), ("line", Text(line))])
            }
            Self::Said { text, audience, line: None } => {
                ("said", &[("text", Text(text)), ("audience", Field::Audience(audience))])
            }
            Self::Animated { animation } => ("animated", &[("animation", Text(animation))]),
            Self::Signal { name, at } => ("signal", &[("name", Text(name)), ("at", Point(*at))]),
            Self::Crossed { name } => ("crossed", &[("name", Text(name))]),
            Self::Arrived { at } => ("arrived", &[("at", Point(*at))]),
            Self::KnockedOut => ("knocked_out", &[]),
            Self::Pinged { name, at } => ("pinged", &[("name", Text(name)), ("at", Point(*at))]),
            Self::Heard { at } => ("heard", &[("at", Point(*at))]),
            Self::Appeared { entity, at } => ("appeared", &[("entity", Text(&entity.name)), ("at", Point(*at))]),
            Self::Moved { entity, at } => ("moved", &[("entity", Text(&entity.name)), ("at", Point(*at))]),
            Self::Vanished { entity } => ("vanished", &[("entity", Text(&entity.name))]),
            Self::Placeholder { entity } => ("placeholder", &[("entity", Text(&entity.name))]),
            Self::ObjectiveDone { name } => ("objective_done", &[("name", Text(name))]),
            Self::MissionWon { text } => ("mission_won", &[("text", Text(text))]),
            Self::MissionLost { text } => ("mission_lost", &[("text", Text(text))]),
            Self::WokeUp => ("woke_up", &[]),
            Self::PickedUp { at } => ("picked_up", &[("at", Point(*at))]),
            Self::PutDown { at } => ("put_down", &[("at", Point(*at))]),
            Self::Queued { role } => ("queued", &[("role", Text(role))]),
            Self::Despawned => ("despawned", &[]),
            Self::DoorRequested { name, state } => ("door_requested", &[("name", Text(name)), ("state", Text(state))]),
            Self::LightRequested { name, state } => {
                ("light_requested", &[("name", Text(name)), ("state", Text(state))])
            }
            Self::Door { name, state } => ("door", &[("name", Text(name)), ("state", Text(state))]),
            Self::Light { name, state } => ("light", &[("name", Text(name)), ("state", Text(state))]),
        };
        (name, fields.into())
    }
}

impl Event {
    /// Returns the enemy that was seen or lost.
    pub fn target(&self) -> Option<&AgentRef> {
        match &self.kind {
            EventKind::Saw { target } => Some(target),
            EventKind::Lost { target, .. } => target.as_ref(),
            _ => None,
        }
    }

    /// Returns the instance that the event is about, whose subscribers get it. That is `interest` for every event but a
    /// signal, which only names the instance that sent it.
    pub fn about_interest(&self) -> Option<&InterestRef> {
        self.interest.as_ref().filter(|_| !matches!(self.kind, EventKind::Signal { .. }))
    }

    /// Returns the event's fields in the event stream, other than `tick`, `time` and `event`. Expectations match
    /// against the same fields.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'static str, Field<'_>)> {
        let may_have_no_agent = matches!(
            self.kind,
            EventKind::Signal { .. }
                | EventKind::Door { .. }
                | EventKind::Light { .. }
                | EventKind::DoorRequested { .. }
                | EventKind::LightRequested { .. }
        );
        let nobody = may_have_no_agent.then_some(Field::Id(None));
        let agent = self.agent.as_ref().map(|agent| Field::Text(&agent.name)).or(nobody).map(|name| ("agent", name));
        let interest = self.interest.iter().flat_map(|interest| {
            let label = interest.label.as_ref().map(|label| ("label", Field::Text(label)));
            [("interest", Field::Text(&interest.name)), ("id", Field::Id(Some(interest.id)))].into_iter().chain(label)
        });
        agent.into_iter().chain(interest).chain(self.kind.name_and_fields().1)
    }
}

/// An event without its tick and time, which is how updates and saves store it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct UntimedEvent {
    pub agent: Option<AgentRef>,
    pub interest: Option<InterestRef>,
    pub kind: EventKind,
}

impl UntimedEvent {
    pub fn at(self, tick: u64, rate: pique_core::Rate) -> Event {
        Event { tick, time: rate.seconds(tick), agent: self.agent, interest: self.interest, kind: self.kind }
    }
}

impl From<&Event> for UntimedEvent {
    fn from(event: &Event) -> Self {
        Self { agent: event.agent.clone(), interest: event.interest.clone(), kind: event.kind.clone() }
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(3 + self.fields().count()))?;
        map.serialize_entry("tick", &self.tick)?;
        map.serialize_entry("time", &self.time)?;
        map.serialize_entry("event", self.kind.name())?;
        for (name, field) in self.fields() {
            match field {
                Field::Text(text) => map.serialize_entry(name, text),
                Field::Texts(texts) => map.serialize_entry(name, texts),
                Field::Id(id) => map.serialize_entry(name, &id),
                Field::Point(point) => map.serialize_entry(name, &point),
                Field::Audience(audience) => map.serialize_entry(name, audience),
            }?;
        }
        map.end()
    }
}
