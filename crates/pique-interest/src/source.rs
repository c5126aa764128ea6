//! Interests as they are written in a pack. `docs/interests.md` describes each field.

use pique_core::action::ActionSource;
use pique_core::source::{Located, Raw, Span, Text};
use pique_core::{FactEntries, Number, Point};
use serde::Deserialize;

use crate::Users;

type Actions = Vec<ActionSource>;

/// Declares the fields once, for both parsing and `extends`. Each field is optional, so that a field that is not
/// written can be inherited.
macro_rules! interest_source {
    ($($field:ident: $type:ty,)*) => {
        /// One `Interest(..)` as it is written.
        #[derive(Clone, Debug, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct InterestSource {
            /// The interest's name.
            pub name: Text,
            /// The interest from which the fields that are not written are inherited.
            pub extends: Option<Text>,
            /// Whether this interest replaces one of the same name in a pack that this pack uses.
            #[serde(default)]
            pub replaces: bool,
            $(pub(crate) $field: Option<$type>,)*
            /// The spans of the definitions that the fields were written in, nearest ancestor first. Each has a bit set
            /// for every field that it supplied.
            #[serde(skip)]
            origins: Vec<(Span, u64)>,
        }

        impl InterestSource {
            fn written(&self) -> u64 {
                [$(self.$field.is_some()),*].into_iter().fold(0, |bits, is_written| bits << 1 | u64::from(is_written))
            }

            /// Records the span of the whole definition.
            pub fn written_at(&mut self, span: Span) {
                self.origins = vec![(span, self.written())];
            }

            /// Returns the spans of the definitions that make up this interest. Each inherits from the ones after it.
            pub fn origins(&self) -> impl Iterator<Item = Span> + '_ {
                self.origins.iter().map(|origin| origin.0)
            }

            /// Copies each field that is not written from `base`.
            pub fn inherit(&mut self, base: &Self) {
                // Changes to roles add up, unless this interest has roles of its own.
                let own_changes = std::mem::replace(&mut self.role_changes, self.roles.is_some().then(Vec::new));
                let missing = !self.written();
                let inherited = base.origins.iter().map(|&(span, fields)| (span, fields & missing));
                self.origins.extend(inherited.filter(|origin| origin.1 != 0));
                $(self.$field = self.$field.take().or_else(|| base.$field.clone());)*
                self.role_changes.get_or_insert_default().extend(own_changes.into_iter().flatten());
            }
        }
    };
}

interest_source! {
    priority: i32,
    tangible: bool,
    senses: Vec<SenseSource>,
    lifespan: Number,
    gather: Number,
    trail: TrailSource,
    merge: MergeSource,
    alert: Text,
    facts: FactEntries,
    eligible: EligibleSource,
    users: Users,
    roles: Vec<RoleSource>,
    role_changes: Vec<RoleSource>,
    on_agents: EligibleSource,
    reuse: ReuseSource,
    retry: Number,
    conversation: Text,
    earshot: Number,
    no_chorus: Number,
    behaviour: (Text, Raw),
    data: Raw,
    on_spawn: Actions,
    on_activate: Actions,
    on_complete: Actions,
    on_cancel: Actions,
    after_use: Actions,
    score: Text,
    prompt: Text,
    obstacle: InstanceObstacleSource,
    light: InstanceLightSource,
}

impl InterestSource {
    /// Returns the facts that each instance has.
    pub fn facts(&self) -> Option<&FactEntries> {
        self.facts.as_ref()
    }

    /// Returns the names of the interest's roles.
    pub fn role_names(&self) -> Vec<&str> {
        self.roles.as_ref().map_or(vec!["User"], |roles| roles.iter().map(|role| role.name.as_str()).collect())
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename = "sense", deny_unknown_fields)]
pub(crate) enum SenseSource {
    Sight { range: Number, visibility: Option<Number>, height: Option<Number> },
    Sound { range: Number, every: Option<Number> },
    Nearby { range: Number },
    Touch { range: Number },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct InstanceObstacleSource {
    pub kind: Option<crate::ObstacleKind>,
    pub size: Point,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct InstanceLightSource {
    pub range: Number,
    pub brightness: Option<Number>,
    pub angle: Option<Number>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TrailSource {
    pub gap: Number,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MergeSource {
    pub within: Number,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename = "reuse")]
pub(crate) enum ReuseSource {
    Never,
    OncePerAgent,
    After(Number),
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EligibleSource {
    pub requires: Vec<Text>,
    pub forbids: Vec<Text>,
    pub factions: Vec<Text>,
    pub min_alert: Option<Text>,
    pub max_alert: Option<Text>,
    pub when: Option<Text>,
}

/// Declares a role's fields once, for both parsing and `role_changes`.
macro_rules! role_source {
    ($($field:ident: $type:ty,)*) => {
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(crate) struct RoleSource {
            pub name: Text,
            $(pub $field: Option<$type>,)*
        }

        impl RoleSource {
            /// Replaces each field that is written in `change`.
            pub fn apply(&mut self, change: &Self) {
                $(self.$field = change.$field.clone().or(self.$field.take());)*
            }
        }
    };
}

role_source! {
    min: Located<u32>,
    max: Located<u32>,
    min_to_continue: Located<u32>,
    drives: bool,
    independent: bool,
    queue: QueueSource,
    eligible: EligibleSource,
    interrupts: bool,
    overlay: bool,
    prefer: PreferSource,
    tags: Vec<Text>,
    seats: Vec<SeatSource>,
    react: TimedPhaseSource,
    wait_for: WaitSource,
    approach: ApproachSource,
    interact: TimedPhaseSource,
    conclude: TimedPhaseSource,
    tree: Text,
    timeout: Number,
    on_join: Actions,
    on_interact: Actions,
    on_complete: Actions,
    on_leave: Actions,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct QueueSource {
    pub places: Option<Located<u32>>,
    pub spacing: Option<Number>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename = "preference")]
pub(crate) enum PreferSource {
    Nearest,
    Highest(Text),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SeatSource {
    pub at: Point,
    pub facing: Option<Number>,
}

#[derive(Clone, Debug, Default, Deserialize)]
// RON lets a file write a struct's name before its brackets, so the serde name is part of the format.
#[serde(rename = "StintSource", default, deny_unknown_fields)]
pub(crate) struct TimedPhaseSource {
    pub seconds: Option<Number>,
    pub until: Option<Text>,
    pub animation: Option<Text>,
    pub protect: Option<ProtectSource>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WaitSource {
    pub cue: Text,
    pub seconds: Option<Number>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ApproachSource {
    pub within: Option<Number>,
    pub run: bool,
    pub or_nearest: bool,
    pub follow: bool,
    pub protect: Option<ProtectSource>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ProtectSource {
    pub seconds: Number,
    pub up_to: i32,
}
