//! Collects the errors and warnings of a load, and holds the checks that every kind of definition needs.
//!
//! A check that fails records the problem and returns a harmless value, so that one pass finds every problem.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::source::{Located, Problem, Severity, Span, Text};
use crate::{FactEntries, FactId, Facts, Kind, Names, TagId, TagSet, Value};

/// The longest distance, and the largest coordinate, in metres.
pub const MAX_METRES: f64 = 1e6;
/// The longest duration, in seconds.
pub const MAX_SECONDS: f64 = 1e9;
/// Finding a suggestion compares a name with every known name, which is slow. No more suggestions are made once this
/// many problems have been recorded.
const MAX_SUGGESTIONS: usize = 200;

/// A number, with its place in the file.
pub type Number = Located<f64>;
/// A point, with its place in the file.
pub type Point = Located<[f32; 3]>;

/// Whether every coordinate is finite and within [`MAX_METRES`].
pub fn is_valid_point(point: [f32; 3]) -> bool {
    point.iter().all(|coordinate| f64::from(coordinate.abs()) <= MAX_METRES)
}

/// The errors and warnings found so far.
#[derive(Clone, Debug, Default)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    /// Records a problem.
    pub fn push(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    /// Records an error.
    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.push(Problem::error(span, message));
    }

    /// Returns the result's value, or records its problem and returns `None`.
    pub fn ok<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.push(problem)).ok()
    }

    /// Whether any problem stops the load.
    pub fn has_errors(&self) -> bool {
        self.0.iter().any(|problem| problem.severity == Severity::Error)
    }

    /// Records that `name` is not among the `known` names of its `kind`.
    pub fn unknown<'a>(&mut self, kind: &str, name: &Text, known: impl IntoIterator<Item = &'a str>) {
        self.unknown_among(kind, name, &mut known.into_iter());
    }

    /// The body of [`Problems::unknown`]. It is not generic, so that it is compiled once and not for each caller.
    fn unknown_among(&mut self, kind: &str, name: &Text, known: &mut dyn Iterator<Item = &str>) {
        if self.0.len() < MAX_SUGGESTIONS {
            self.push(Problem::unknown_among(name.span, kind, name, known));
        } else {
            self.error(name.span, format!("unknown {kind} `{}`", name.value));
        }
    }

    /// Returns the index of a name, or records that the name is unknown.
    pub fn find<Id: From<u32>>(&mut self, kind: &str, names: &Names, name: &Text) -> Option<Id> {
        let found = names.find(name);
        if found.is_none() {
            self.unknown(kind, name, names.iter());
        }
        found
    }

    /// Looks up a list of tags, and records an error for each unknown one.
    pub fn tags(&mut self, known: &Names, tags: &[Text]) -> TagSet {
        tags.iter().filter_map(|tag| self.find::<TagId>("tag", known, tag)).collect()
    }

    /// Records an error for each name that is empty or is a duplicate.
    pub fn distinct<'a>(&mut self, kind: &str, names: impl IntoIterator<Item = &'a Text>) {
        self.check_distinct(kind, &mut names.into_iter());
    }

    /// The body of [`Problems::distinct`]. It is not generic, so that it is compiled once and not for each caller.
    fn check_distinct(&mut self, kind: &str, names: &mut dyn Iterator<Item = &Text>) {
        let mut seen = BTreeSet::new();
        for name in names {
            if name.trim().is_empty() {
                self.error(name.span, format!("this {kind} has an empty name"));
            } else if !seen.insert(name.as_str()) {
                self.error(name.span, format!("duplicate {kind} `{}`", name.value));
            }
        }
    }

    /// Checks that each entry names a declared fact and has that fact's type. Returns the entries that do.
    pub fn fact_values(&mut self, declared: &Facts, entries: &FactEntries) -> Vec<(FactId, Value)> {
        self.distinct("fact", entries.0.iter().map(|(name, _)| name));
        let checked = entries.0.iter().filter_map(|(name, value)| {
            let id: FactId = self.find("fact", declared.names(), name)?;
            self.is_of_kind(name, value, declared.all()[id.index()].start.kind()).then(|| (id, value.value.clone()))
        });
        checked.collect()
    }

    /// Returns whether a value has the type of its fact, and records an error if it does not.
    pub fn is_of_kind(&mut self, fact: &Text, value: &Located<Value>, kind: Kind) -> bool {
        if kind != value.kind() {
            self.error(value.span, format!("the fact `{}` is {kind}, but this is {}", fact.value, value.kind()));
        }
        kind == value.kind()
    }

    /// Checks that a number is within a range.
    pub fn within(&mut self, field: &str, number: &Number, range: RangeInclusive<f64>) -> f64 {
        if range.contains(number) {
            return number.value;
        }
        let (low, high) = range.into_inner();
        self.error(
            number.span,
            format!("{field} is out of range: it must be from {low} to {high}, not {:?}", **number),
        );
        low
    }

    /// Checks that an optional number is within a range. Returns `default` if the number is not written.
    pub fn within_or(&mut self, field: &str, number: &Option<Number>, range: RangeInclusive<f64>, default: f64) -> f64 {
        number.as_ref().map_or(default, |number| self.within(field, number, range))
    }

    /// Checks that a number is above zero and at most `high`.
    pub fn positive(&mut self, field: &str, number: &Number, high: f64) -> f64 {
        if number.value > 0.0 && number.value <= high {
            return number.value;
        }
        let message = format!("{field} is out of range: it must be above 0 and at most {high}, not {:?}", **number);
        self.error(number.span, message);
        1.0
    }

    /// Checks a duration or a time, in seconds.
    pub fn seconds(&mut self, field: &str, number: &Number) -> f64 {
        self.within(field, number, 0.0..=MAX_SECONDS)
    }

    /// Checks a distance, in metres.
    pub fn metres(&mut self, field: &str, number: &Number) -> f32 {
        self.within(field, number, 0.0..=MAX_METRES) as f32
    }

    /// Checks an optional facing, in degrees.
    pub fn facing(&mut self, number: &Option<Number>) -> Option<f32> {
        number.as_ref().map(|number| self.within("`facing`", number, -3600.0..=3600.0) as f32)
    }

    /// Checks that a point's coordinates are in range.
    pub fn point(&mut self, point: &Point) -> [f32; 3] {
        if is_valid_point(point.value) {
            return point.value;
        }
        self.error(point.span, format!("this point is out of range: no coordinate may pass {MAX_METRES} m"));
        [0.0; 3]
    }
}
