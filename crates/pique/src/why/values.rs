//! Describes the result of a condition, with the value of everything that it reads.

use pique_core::Kind;
use pique_core::expression::{Expression, Party, Property, Read, Scope, SourceProperty, Variable, Which, Who};

use super::Report;
use crate::sim::output::Warnings;
use crate::sim::query::Evaluator;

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
            Kind::Agent | Kind::Interest => self.view.value_in_words(&self.view.value(kind, code)),
            Kind::Point => {
                let point = if let Read::Reference(party, _) = read { evaluator.position(party) } else { None };
                self.view.value_in_words(&pique_core::Value::Point(point.map(Into::into)))
            }
            _ if code.abs() < 1e12 => ((code * 1e3).round() / 1e3).to_string(),
            _ => format!("{code:e}"),
        }
    }

    /// Returns the source text of a fact, and its type.
    fn fact_label(&self, variable: &Variable) -> (String, Kind) {
        let names = &self.view.content.names;
        let fact = |owner: &str, fact: &pique_core::Fact| (format!("{owner}.{}", fact.name), fact.start.kind());
        match variable {
            Variable::Agent(who, id) => fact(&self.word(who), &names.agent_facts.all()[id.index()]),
            Variable::World(id) => fact("world", &names.world_facts.all()[id.index()]),
            Variable::Opinion(id) => fact("opinion", &names.opinions.all()[id.index()]),
            Variable::Instance(which, name, kind) => {
                (format!("{}.{name}", self.place(&Party::Instance(which.clone()))), *kind)
            }
        }
    }

    fn word(&self, who: &Who) -> String {
        match who {
            Who::Own => "self",
            Who::Target => "target",
            Who::Ally => "ally",
            Who::Enemy => "enemy",
            Who::Subject => "subject",
            Who::Fact(variable) => return self.fact_label(variable).0,
        }
        .to_owned()
    }

    fn place(&self, party: &Party) -> String {
        match party {
            Party::Agent(who) => self.word(who),
            Party::Instance(Which::Source) => "source".to_owned(),
            Party::Here => "here".to_owned(),
            Party::Instance(Which::Fact(variable)) | Party::Point(variable) => self.fact_label(variable).0,
        }
    }

    /// Returns the source text of a read, and its type.
    fn label(&self, read: &Read, evaluator: &Evaluator<'_>) -> Option<(String, Kind)> {
        let names = &self.view.content.names;
        let (word, place) = (|who| self.word(who), |party| self.place(party));
        let test = |name: &str, first: String, second: String| (format!("{name}({first}, {second})"), Kind::Bool);
        let quoted = |name: &str| format!("'{name}'");
        Some(match read {
            Read::Fact(variable) => self.fact_label(variable),
            Read::Property(who, property) => {
                let (name, kind) = Property::name_and_kind(*property)?;
                (format!("{}.{name}", word(who)), kind)
            }
            Read::Instance(which, property) => {
                let (name, kind) = SourceProperty::name_and_kind(*property)?;
                (format!("{}.{name}", self.place(&Party::Instance(which.clone()))), kind)
            }
            Read::Tag(who, tag) => test("has", word(who), quoted(&names.tags[tag.index()])),
            Read::Knows(who, kind) => test("knows", word(who), quoted(&names.interests[kind.index()])),
            Read::Carrying(who, kind) => test("carrying", word(who), quoted(&names.interests[kind.index()])),
            Read::Inside(party, region) => test("inside", place(party), quoted(region)),
            Read::Sees(from, to) => test("sees", word(from), word(to)),
            Read::InView(from, to) => test("in_view", word(from), place(to)),
            Read::Enemies(from, to) => test("enemies", word(from), word(to)),
            Read::Remembers(from, to) => test("remembers", word(from), word(to)),
            Read::Reference(party, kind) => (place(party), *kind),
            Read::Present(party) => (format!("present({})", place(party)), Kind::Bool),
            Read::CanTouch(from, to) => test("can_touch", place(from), place(to)),
            Read::Distance(from, to) => (format!("distance({}, {})", place(from), place(to)), Kind::Number),
            Read::Light(party) => (format!("light({})", place(party)), Kind::Number),
            Read::Route(from, to) => (format!("route({}, {})", place(from), place(to)), Kind::Number),
            Read::Line(from, to, false) => test("line", place(from), place(to)),
            // The read alone does not have the height.
            Read::Line(_, _, true) => return None,
            Read::Unseen(party) => (format!("unseen({})", place(party)), Kind::Number),
            Read::DistanceToReserved(party) => (format!("distance_to_reserved({})", place(party)), Kind::Number),
            Read::Time => ("time".to_owned(), Kind::Number),
            Read::Entry(index) => {
                let key = *evaluator.blackboard?.1.get(*index as usize)?;
                ("its blackboard entry".to_owned(), crate::pack::expression_kind(key.kind())?)
            }
        })
    }
}
