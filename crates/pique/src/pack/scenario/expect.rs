//! Expectations, which are patterns of events. Their names are checked at load, so that a typo cannot make one pass for
//! ever.

use std::collections::BTreeSet;
use std::fmt;

use pique_core::action::{Audience, MentionKind};
use pique_core::source::{Located, Problem, Raw, Span, Text};
use pique_core::{Number, Point, Problems};
use serde::Deserialize;

use super::roster::Roster;
use crate::api::{EVENT_FIELDS, Event, Field, LeaveReason, OBSERVER_ONLY_KINDS, Refusal, RemoveReason, Sense};
use crate::pack::compile::CompileContext;

/// How far a point may be from a pattern's and still match, in metres.
const POINT_TOLERANCE: f32 = 0.5;
/// The allowance for rounding in a tick's time, in seconds.
const TIME_TOLERANCE: f64 = 1e-9;

/// The names that a scenario's patterns may use.
pub(super) struct KnownNames<'a> {
    pub roster: &'a Roster<'a>,
    pub observers: BTreeSet<&'a str>,
    /// The names of everything other than agents that an observer may be told about.
    pub entities: BTreeSet<&'a str>,
}

#[derive(Deserialize)]
#[serde(rename = "expectation")]
pub(super) enum ExpectationSource {
    Happens(PatternSource),
    Never(PatternSource),
    InOrder(Vec<PatternSource>),
}

macro_rules! pattern_source {
    (texts: $($text:ident),*; ids: $($id:ident),*; points: $($point:ident),*) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct PatternSource {
            event: Option<Text>,
            observer: Option<Text>,
            $($text: Option<Text>,)*
            $($id: Option<Located<u64>>,)*
            $($point: Option<Point>,)*
            audience: Option<Raw>,
            tick: Option<u64>,
            time: Option<Number>,
            after: Option<Number>,
            before: Option<Number>,
            times: Option<Located<u64>>,
        }

        impl PatternSource {
            fn fields(&self) -> Vec<(&'static str, Expected, Span)> {
                let mut fields = Vec::new();
                $(if let Some(text) = &self.$text {
                    fields.push((stringify!($text), Expected::Text(text.value.clone()), text.span));
                })*
                $(if let Some(id) = &self.$id {
                    fields.push((stringify!($id), Expected::Id(id.value), id.span));
                })*
                $(if let Some(point) = &self.$point {
                    fields.push((stringify!($point), Expected::Point(point.value), point.span));
                })*
                fields
            }
        }
    };
}

pattern_source! {
    texts: agent, target, interest, label, role, reason, sense, tag, level, text, line, animation, name, state, entity;
    ids: id, parent, from;
    points: at, apparent
}

/// The value that a pattern requires of one field of an event.
#[derive(Debug)]
enum Expected {
    Text(String),
    Id(u64),
    Point([f32; 3]),
    /// The line must be for all of these audiences, and may be for others too.
    Audience(Vec<Audience>),
}

#[derive(Debug)]
pub(crate) struct Pattern {
    event: Option<String>,
    /// The observer whose events the pattern is matched against. With `None`, the world's events are used.
    pub observer: Option<String>,
    fields: Vec<(&'static str, Expected)>,
    tick: Option<u64>,
    /// A time in seconds, which matches the tick nearest to it.
    time: Option<f64>,
    after: Option<f64>,
    before: Option<f64>,
}

pub(crate) enum Rule {
    /// The pattern must match exactly this many times, or at least once if there is no count.
    Happens(Option<u64>),
    Never,
    InOrder,
}

pub(crate) struct Expectation {
    pub rule: Rule,
    pub patterns: Vec<Pattern>,
    pub span: Span,
}

impl ExpectationSource {
    pub fn compile(&self, known_names: &KnownNames<'_>, context: &mut CompileContext<'_>) -> Expectation {
        let (rule, sources) = match self {
            Self::Happens(one) => {
                (Rule::Happens(one.times.as_ref().map(|times| times.value)), std::slice::from_ref(one))
            }
            Self::Never(one) => (Rule::Never, std::slice::from_ref(one)),
            Self::InOrder(all) => (Rule::InOrder, &all[..]),
        };
        for times in
            sources.iter().filter_map(|source| source.times.as_ref()).filter(|_| !matches!(self, Self::Happens(_)))
        {
            context.problems.error(times.span, "only `Happens` takes `times`");
        }
        let first_span = |source: &PatternSource| {
            source.event.as_ref().map(|event| event.span).or(source.fields().first().map(|field| field.2))
        };
        let span = sources.iter().find_map(first_span).unwrap_or(Span::NOWHERE);
        if sources.is_empty() {
            context.problems.error(span, "an `InOrder` with no pattern could never fail");
        }
        Expectation {
            rule,
            patterns: sources.iter().map(|source| source.compile(known_names, context)).collect(),
            span,
        }
    }
}

impl PatternSource {
    fn compile(&self, known_names: &KnownNames<'_>, context: &mut CompileContext<'_>) -> Pattern {
        let mut fields = self.fields();
        if let Some(raw) = &self.audience {
            fields.push(("audience", parse_audience(raw, &mut context.problems), raw.span));
        }
        self.check_fields(&fields, &mut context.problems);
        self.check_names(known_names, context);
        self.check_observer(known_names, &mut context.problems);
        let mut seconds =
            |field, time: &Option<Number>| time.as_ref().map(|time| context.problems.seconds(field, time));
        Pattern {
            event: self.event.as_ref().map(|event| event.value.clone()),
            observer: self.observer.as_ref().map(|observer| observer.value.clone()),
            fields: fields.into_iter().map(|(name, expected, _)| (name, expected)).collect(),
            tick: self.tick,
            time: seconds("`time`", &self.time),
            after: seconds("`after`", &self.after),
            before: seconds("`before`", &self.before),
        }
    }

    fn check_fields(&self, fields: &[(&'static str, Expected, Span)], problems: &mut Problems) {
        let Some(event) = &self.event else { return };
        let Some((_, known)) = EVENT_FIELDS.iter().find(|(name, _)| *name == event.as_str()) else {
            return problems.unknown("event", event, EVENT_FIELDS.map(|(name, _)| name));
        };
        for &(field, _, span) in fields {
            if !known.contains(&if matches!(field, "id" | "label") { "interest" } else { field }) {
                let problem = Problem::error(span, format!("the event `{}` has no field `{field}`", event.value));
                problems.push(problem.with_help(format!("it has `{}`", known.join("`, `"))));
            }
        }
    }

    fn check_observer(&self, known_names: &KnownNames<'_>, problems: &mut Problems) {
        let needs_observer =
            self.event.as_ref().filter(|event| OBSERVER_ONLY_KINDS.contains(&event.as_str())).or(self.entity.as_ref());
        match (&self.observer, needs_observer) {
            (Some(name), _) if !known_names.observers.contains(name.as_str()) => {
                problems.unknown("observer", name, known_names.observers.iter().copied());
            }
            (None, Some(word)) => problems.push(
                Problem::error(word.span, "only an observer's stream has this")
                    .with_help("add `observer: \"name\"` to the pattern"),
            ),
            _ => {}
        }
        if let Some(name) = self.entity.as_ref().filter(|name| !known_names.entities.contains(name.as_str())) {
            known_names.roster.find_among(name, "entity", known_names.entities.iter().copied(), problems);
        }
    }

    fn check_names(&self, known_names: &KnownNames<'_>, context: &mut CompileContext<'_>) {
        let (names, problems) = (context.names, &mut context.problems);
        for agent in self.agent.iter().chain(&self.target) {
            known_names.roster.find(agent, problems);
        }
        let declared = [
            ("interest", &names.interests, &self.interest),
            ("role", &names.roles, &self.role),
            ("tag", &names.tags, &self.tag),
            ("alert level", &names.alerts, &self.level),
        ];
        for (kind, known, name) in declared {
            if let Some(name) = name {
                problems.find::<u32>(kind, known, name);
            }
        }
        let reasons = match self.event.as_ref().map(|event| event.as_str()) {
            Some("left" | "cancelled") => LeaveReason::NAMES.to_vec(),
            Some("removed") => RemoveReason::NAMES.to_vec(),
            Some("refused") => Refusal::NAMES.to_vec(),
            _ => [LeaveReason::NAMES, RemoveReason::NAMES, Refusal::NAMES].concat(),
        };
        let states = ["open", "shut", "locked", "on", "off"];
        for (kind, known, word) in [
            ("reason", &reasons[..], &self.reason),
            ("sense", Sense::NAMES, &self.sense),
            ("state", &states, &self.state),
        ] {
            if let Some(word) = word.as_ref().filter(|word| !known.contains(&word.to_lowercase().as_str())) {
                problems.unknown(kind, word, known.iter().copied());
            }
        }
        if let Some(label) = &self.label {
            context.mentions.push((MentionKind::Label, label.clone()));
        }
    }
}

/// Parses one audience or a list of them, with or without quotes.
fn parse_audience(raw: &Raw, problems: &mut Problems) -> Expected {
    const ALL: [(&str, Audience); 4] = [
        ("Speaker", Audience::Speaker),
        ("Allies", Audience::Allies),
        ("Enemies", Audience::Enemies),
        ("Spectators", Audience::Spectators),
    ];
    let words = raw.ron.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    let audiences = words.filter_map(|word| {
        let found = ALL.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        problems.ok(found.ok_or_else(|| Problem::unknown(raw.span, "audience", word, ALL.map(|(name, _)| name))))
    });
    Expected::Audience(audiences.map(|(_, audience)| audience).collect())
}

impl Pattern {
    /// The name of the signal that the pattern is for, if it is for one.
    pub fn signal(&self) -> Option<&str> {
        match self.fields.iter().find(|(field, _)| *field == "name") {
            Some((_, Expected::Text(name))) if self.event.as_deref() == Some("signal") => Some(name),
            _ => None,
        }
    }

    pub fn matches(&self, event: &Event, rate: pique_core::Rate) -> bool {
        let has = |(name, expected): &(&str, Expected)| {
            event.fields().find(|(own, _)| own == name).is_some_and(|(_, field)| match (expected, field) {
                (Expected::Text(expected), Field::Text(text)) if matches!(*name, "reason" | "sense" | "state") => {
                    expected.eq_ignore_ascii_case(text)
                }
                (Expected::Text(expected), Field::Text(text)) => expected == text,
                (Expected::Id(expected), Field::Id(Some(id))) => *expected == id.0,
                (Expected::Point(expected), Field::Point(point)) => {
                    glam::Vec3::from(*expected).distance(point.into()) <= POINT_TOLERANCE
                }
                (Expected::Audience(expected), Field::Audience(audience)) => {
                    expected.iter().all(|one| audience.contains(one))
                }
                _ => false,
            })
        };
        self.event.as_ref().is_none_or(|name| name == event.kind.name())
            && self.tick.is_none_or(|tick| tick == event.tick)
            && self.time.is_none_or(|time| rate.tick_at(time) == event.tick)
            && self.after.is_none_or(|after| event.time + TIME_TOLERANCE >= after)
            && self.before.is_none_or(|before| event.time + TIME_TOLERANCE < before)
            && self.fields.iter().all(has)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = self.fields.iter().map(|(name, expected)| match expected {
            Expected::Text(text) => format!("{name}: {text:?}"),
            Expected::Id(id) => format!("{name}: {id}"),
            Expected::Point([x, y, z]) => format!("{name}: ({x}, {y}, {z})"),
            Expected::Audience(audience) => format!("{name}: {audience:?}"),
        });
        let times = [
            ("tick", self.tick.map(|tick| tick as f64)),
            ("time", self.time),
            ("after", self.after),
            ("before", self.before),
        ];
        let times = times.into_iter().filter_map(|(name, time)| Some(format!("{name}: {}", time?)));
        let observer = self.observer.iter().map(|observer| format!("observer: {observer:?}"));
        let parts: Vec<String> = observer
            .chain(self.event.iter().map(|event| format!("event: {event:?}")))
            .chain(fields)
            .chain(times)
            .collect();
        write!(formatter, "({})", parts.join(", "))
    }
}
