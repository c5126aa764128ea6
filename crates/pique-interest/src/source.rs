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
                let missing = !self.written();
                let inherited = base.origins.iter().map(|&(span, fields)| (span, fields & missing));
                self.origins.extend(inherited.filter(|origin| origin.1 != 0));
                $(self.$field = self.$field.take().or_else(|| base.$field.clone());)*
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

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RoleSource {
    pub name: Text,
    pub min: Option<Located<u32>>,
    pub max: Option<Located<u32>>,
    pub min_to_continue: Option<Located<u32>>,
    pub drives: Option<bool>,
    pub eligible: Option<EligibleSource>,
    pub interrupts: Option<bool>,
    pub overlay: Option<bool>,
    pub prefer: Option<PreferSource>,
    pub tags: Option<Vec<Text>>,
    pub seats: Option<Vec<SeatSource>>,
    pub react: Option<TimedPhaseSource>,
    pub wait_for: Option<WaitSource>,
    pub approach: Option<ApproachSource>,
    pub interact: Option<TimedPhaseSource>,
    pub conclude: Option<TimedPhaseSource>,
    pub tree: Option<Text>,
    pub timeout: Option<Number>,
    pub on_join: Option<Actions>,
    pub on_interact: Option<Actions>,
    pub on_complete: Option<Actions>,
    pub on_leave: Option<Actions>,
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
    pub protect: Option<ProtectSource>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ProtectSource {
    pub seconds: Number,
    pub up_to: i32,
}
