//! Describes the result of a condition, with the value of everything that it reads.

use pique_core::Kind;
use pique_core::expression::{Expression, Party, Property, Read, Scope, SourceProperty, Variable, Who};

use super::Report;
use crate::sim::output::Warnings;
use crate::sim::query::Evaluator;

fn word(who: Who) -> &'static str {
    match who {
        Who::Own => "self",
        Who::Target => "target",
        Who::Ally => "ally",
        Who::Enemy => "enemy",
        Who::Subject => "subject",
    }
}

fn place(party: Party) -> &'static str {
    match party {
        Party::Agent(who) => word(who),
        Party::Source => "source",
        Party::Here => "here",
    }
}

impl Report<'_> {
    /// Says whether a condition holds, and describes it: as it was written, with the values in it.
    pub(super) fn describe_condition(&self, condition: &Expression, evaluator: &Evaluator<'_>) -> (bool, String) {
        let (holds, span) = (evaluator.holds(condition, &mut Warnings::default()), condition.span());
        let written = self.view.content.sources.file(span).and_then(|file| file.text.get(span.range()));
        let written = written.map_or("its condition".to_owned(), |text| format!("`{}`", text.trim_matches('"')));
        let mut values = Vec::new();
        for read in condition.reads() {
            let value = self
                .label(read, evaluator)
                .map(|(label, kind)| format!("{label} is {}", self.format_value(read, kind, evaluator)));
            values.extend(value.filter(|value| !values.contains(value)));
        }
        // A condition that is one name has nothing to add.
        values.retain(|value| *value != format!("{} is {holds}", written.trim_matches('`')));
        let values = if values.is_empty() { String::new() } else { format!(", as {}", values.join(" and ")) };
        (holds, format!("{written} is {holds}{values}"))
    }

    fn format_value(&self, read: &Read, kind: Kind, evaluator: &Evaluator<'_>) -> String {
        let Some(code) = evaluator.read(read) else { return "absent".to_owned() };
        match kind {
            Kind::Bool => (code != 0.0).to_string(),
            Kind::Text => format!("'{}'", evaluator.text(code).map_or("", |text| text.as_str())),
            Kind::Alert => format!("'{}'", self.view.content.names.alerts[code as usize]),
            Kind::Agent => {
                self.view.state.agents.at_slot(code as u32).map(|(_, it)| it.name.to_string()).unwrap_or_default()
            }
            _ if code.abs() < 1e12 => ((code * 1e3).round() / 1e3).to_string(),
            _ => format!("{code:e}"),
        }
    }

    /// Returns the source text of a read, and its type.
    fn label(&self, read: &Read, evaluator: &Evaluator<'_>) -> Option<(String, Kind)> {
        let names = &self.view.content.names;
        let fact = |owner: &str, fact: &pique_core::Fact| (format!("{owner}.{}", fact.name), fact.start.kind());
        let test = |name: &str, first: &str, second: &str| (format!("{name}({first}, {second})"), Kind::Bool);
        Some(match read {
            Read::Fact(Variable::Agent(who, id)) => fact(word(*who), &names.agent_facts.all()[id.index()]),
            Read::Fact(Variable::World(id)) => fact("world", &names.world_facts.all()[id.index()]),
            Read::Fact(Variable::Source(name, kind)) => (format!("source.{name}"), *kind),
            Read::Property(who, property) => {
                let (name, kind) = Property::name_and_kind(*property)?;
                (format!("{}.{name}", word(*who)), kind)
            }
            Read::Source(property) => {
                let (name, kind) = SourceProperty::name_and_kind(*property)?;
                (format!("source.{name}"), kind)
            }
            Read::Tag(who, tag) => test("has", word(*who), &format!("'{}'", names.tags[tag.index()])),
            Read::Knows(who, kind) => test("knows", word(*who), &format!("'{}'", names.interests[kind.index()])),
            Read::Inside(party, region) => test("inside", place(*party), &format!("'{region}'")),
            Read::Sees(from, to) => test("sees", word(*from), word(*to)),
            Read::Enemies(from, to) => test("enemies", word(*from), word(*to)),
            Read::Remembers(from, to) => test("remembers", word(*from), word(*to)),
            Read::Agent(who) => (word(*who).to_owned(), Kind::Agent),
            Read::Present(party) => (format!("present({})", place(*party)), Kind::Bool),
            Read::CanTouch(from, to) => (format!("can_touch({}, {})", place(*from), place(*to)), Kind::Bool),
            Read::Distance(from, to) => (format!("distance({}, {})", place(*from), place(*to)), Kind::Number),
            Read::Light(party) => (format!("light({})", place(*party)), Kind::Number),
            Read::Time => ("time".to_owned(), Kind::Number),
            Read::Entry(index) => {
                let key = *evaluator.blackboard?.1.get(*index as usize)?;
                ("its blackboard entry".to_owned(), crate::pack::expression_kind(key.kind())?)
            }
        })
    }
}
