//! Expectations: patterns of events, checked at load so that a typo cannot make one pass for ever.

use std::collections::BTreeSet;
use std::fmt;

use pique_core::action::{Audience, Mentioned};
use pique_core::source::{Located, Problem, Raw, Span, Text};
use pique_core::{Number, Point, Problems};
use serde::Deserialize;

use super::compile::Roster;
use crate::api::{Event, LeaveReason, Refusal, RemoveReason, Sense};
use crate::api::{FIELDS, Field, OBSERVERS_OWN};
use crate::pack::Session;

/// How far a point may be from a pattern's and still match, in metres.
const POINT_TOLERANCE: f32 = 0.5;
/// Covers the rounding in a tick's time.
const TIME_TOLERANCE: f64 = 1e-9;

/// What a scenario's patterns may name.
pub(super) struct Company<'a> {
    pub roster: &'a Roster<'a>,
    pub observers: BTreeSet<&'a str>,
    /// All that an observer may be told of, apart from agents.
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
            fn fields(&self) -> Vec<(&'static str, Wanted, Span)> {
                let mut fields = Vec::new();
                $(fields.extend(self.$text.iter().map(|it| (stringify!($text), Wanted::Text(it.value.clone()), it.span)));)*
                $(fields.extend(self.$id.iter().map(|it| (stringify!($id), Wanted::Id(it.value), it.span)));)*
                $(fields.extend(self.$point.iter().map(|it| (stringify!($point), Wanted::Point(it.value), it.span)));)*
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

#[derive(Debug)]
enum Wanted {
    Text(String),
    Id(u64),
    Point([f32; 3]),
    /// The line is for all of these, and perhaps for others.
    Audience(Vec<Audience>),
}

#[derive(Debug)]
pub(crate) struct Pattern {
    event: Option<String>,
    /// Whose stream it is held against, if not the world's.
    pub observer: Option<String>,
    fields: Vec<(&'static str, Wanted)>,
    tick: Option<u64>,
    /// Matches the tick nearest to it.
    time: Option<f64>,
    after: Option<f64>,
    before: Option<f64>,
}

pub(crate) enum Rule {
    /// With no count, at least once.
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
    pub fn compile(&self, company: &Company<'_>, session: &mut Session<'_>) -> Expectation {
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
            session.problems.error(times.span, "only `Happens` takes `times`");
        }
        let first_span = |source: &PatternSource| {
            source.event.as_ref().map(|event| event.span).or(source.fields().first().map(|field| field.2))
        };
        let span = sources.iter().find_map(first_span).unwrap_or(Span::NOWHERE);
        if sources.is_empty() {
            session.problems.error(span, "an `InOrder` with no pattern could never fail");
        }
        Expectation { rule, patterns: sources.iter().map(|source| source.compile(company, session)).collect(), span }
    }
}

impl PatternSource {
    fn compile(&self, company: &Company<'_>, session: &mut Session<'_>) -> Pattern {
        let mut fields = self.fields();
        fields.extend(self.audience.iter().map(|raw| ("audience", audience(raw, &mut session.problems), raw.span)));
        self.check_fields(&fields, &mut session.problems);
        self.check_names(company, session);
        self.check_observer(company, &mut session.problems);
        let mut seconds =
            |field, time: &Option<Number>| time.as_ref().map(|time| session.problems.seconds(field, time));
        Pattern {
            event: self.event.as_ref().map(|event| event.value.clone()),
            observer: self.observer.as_ref().map(|observer| observer.value.clone()),
            fields: fields.into_iter().map(|(name, wanted, _)| (name, wanted)).collect(),
            tick: self.tick,
            time: seconds("`time`", &self.time),
            after: seconds("`after`", &self.after),
            before: seconds("`before`", &self.before),
        }
    }

    fn check_fields(&self, fields: &[(&'static str, Wanted, Span)], problems: &mut Problems) {
        let Some(event) = &self.event else { return };
        let Some((_, known)) = FIELDS.iter().find(|(name, _)| *name == event.as_str()) else {
            return problems.unknown("event", event, FIELDS.map(|(name, _)| name));
        };
        for &(field, _, span) in fields {
            if !known.contains(&if matches!(field, "id" | "label") { "interest" } else { field }) {
                let problem = Problem::error(span, format!("the event `{}` has no field `{field}`", event.value));
                problems.push(problem.with_help(format!("it has `{}`", known.join("`, `"))));
            }
        }
    }

    fn check_observer(&self, company: &Company<'_>, problems: &mut Problems) {
        let needs_one =
            self.event.as_ref().filter(|event| OBSERVERS_OWN.contains(&event.as_str())).or(self.entity.as_ref());
        match (&self.observer, needs_one) {
            (Some(name), _) if !company.observers.contains(name.as_str()) => {
                problems.unknown("observer", name, company.observers.iter().copied());
            }
            (None, Some(word)) => problems.push(
                Problem::error(word.span, "only an observer's stream has this")
                    .with_help("add `observer: \"name\"` to the pattern"),
            ),
            _ => {}
        }
        if let Some(name) = self.entity.as_ref().filter(|name| !company.entities.contains(name.as_str())) {
            company.roster.find_among(name, "entity", company.entities.iter().copied(), problems);
        }
    }

    fn check_names(&self, company: &Company<'_>, session: &mut Session<'_>) {
        let (names, problems) = (session.names, &mut session.problems);
        for agent in self.agent.iter().chain(&self.target) {
            company.roster.find(agent, problems);
        }
        let declared = [
            ("interest", &names.interests, &self.interest),
            ("role", &names.roles, &self.role),
            ("tag", &names.tags, &self.tag),
            ("alert level", &names.alerts, &self.level),
        ];
        for (kind, known, name) in declared {
            name.as_ref().and_then(|name| problems.find::<u32>(kind, known, name));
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
        session.mentions.extend(self.label.clone().map(|label| (Mentioned::Label, label)));
    }
}

/// One audience or a list of them, with or without quotes.
fn audience(raw: &Raw, problems: &mut Problems) -> Wanted {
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
    Wanted::Audience(audiences.map(|(_, audience)| audience).collect())
}

impl Pattern {
    pub fn matches(&self, event: &Event, rate: pique_core::Rate) -> bool {
        let has = |(name, wanted): &(&str, Wanted)| {
            event.fields().find(|(own, _)| own == name).is_some_and(|(_, field)| match (wanted, field) {
                (Wanted::Text(wanted), Field::Text(text)) if matches!(*name, "reason" | "sense" | "state") => {
                    wanted.eq_ignore_ascii_case(text)
                }
                (Wanted::Text(wanted), Field::Text(text)) => wanted == text,
                (Wanted::Id(wanted), Field::Id(Some(id))) => *wanted == id.0,
                (Wanted::Point(wanted), Field::Point(point)) => {
                    glam::Vec3::from(*wanted).distance(point.into()) <= POINT_TOLERANCE
                }
                (Wanted::Audience(wanted), Field::Audience(audience)) => {
                    wanted.iter().all(|one| audience.contains(one))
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
        let fields = self.fields.iter().map(|(name, wanted)| match wanted {
            Wanted::Text(text) => format!("{name}: {text:?}"),
            Wanted::Id(id) => format!("{name}: {id}"),
            Wanted::Point([x, y, z]) => format!("{name}: ({x}, {y}, {z})"),
            Wanted::Audience(audience) => format!("{name}: {audience:?}"),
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
