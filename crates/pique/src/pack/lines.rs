//! Lists every line of a pack with its speakers, for recording and translation.

use std::collections::BTreeMap;

use pique_core::source::{Problem, Span};
use pique_core::{Name, Problems, action::WrittenLine};
use pique_voice::script::LineKind;

use super::compile::{MergedDefinitions, Table};

/// One line, however many places it is written in.
#[cfg_attr(not(feature = "unstable"), expect(dead_code, reason = "only the tools list a pack's lines"))]
pub(super) struct ListedLine {
    id: Name,
    kind: LineKind,
    speakers: Vec<Name>,
    text: String,
    span: Span,
    notes: Vec<String>,
}

/// Returns the name of the definition in a table whose text holds a span.
fn holder<T>(table: &Table<T>, span: Span) -> Option<&str> {
    let holds = |outer: Span| outer.file == span.file && outer.range().contains(&(span.start as usize));
    table.iter().find(|(_, entry)| holds(entry.span)).map(|(name, _)| name)
}

/// Returns who speaks a line: its role, the archetypes that have its rules or its tree, or else its definition's name.
fn speakers_of(line: &WrittenLine, all: &MergedDefinitions) -> Vec<Name> {
    if let Some(role) = &line.role {
        return vec![role.clone()];
    }
    let span = line.text.span;
    let (rules, tree) = (holder(&all.rules, span), holder(&all.trees, span));
    let speaking = all.archetypes.iter().filter(|(_, entry)| {
        entry.source.rules.iter().any(|name| Some(name.as_str()) == rules)
            || entry.source.tree.as_ref().is_some_and(|name| Some(name.as_str()) == tree)
    });
    let archetypes: Vec<Name> = speaking.map(|(name, _)| name.into()).collect();
    if !archetypes.is_empty() {
        return archetypes;
    }
    let definition = rules.or(tree).or_else(|| holder(&all.actions, span)).or_else(|| holder(&all.scenarios, span));
    definition.or_else(|| holder(&all.interests, span)).map(Name::from).into_iter().collect()
}

/// Lists the lines of the actions and of the scripts, in the order of the files. It warns of an id that two texts share.
pub(super) fn list_lines(
    all: &MergedDefinitions,
    written: Vec<WrittenLine>,
    problems: &mut Problems,
) -> Vec<ListedLine> {
    let of_actions = written.into_iter().map(|line| ListedLine {
        speakers: speakers_of(&line, all),
        id: line.id,
        kind: LineKind::Spoken,
        span: line.text.span,
        text: line.text.value,
        notes: Vec::new(),
    });
    let of_scripts = all.scripts.values().filter_map(|entry| entry.source.as_deref()).flat_map(|script| {
        script.lines().iter().map(|line| ListedLine {
            id: (*line.id).into(),
            kind: line.kind,
            speakers: line
                .speaker
                .iter()
                .map(|&index| script.speakers()[index as usize].name.as_str().into())
                .collect(),
            text: line.source.clone(),
            span: line.span,
            notes: line.metadata.iter().map(|(key, value)| format!("{key}: {value}")).collect(),
        })
    });
    let (mut lines, mut index_of) = (Vec::<ListedLine>::new(), BTreeMap::new());
    for line in of_actions.chain(of_scripts) {
        match index_of.get(&line.id).map(|&index: &usize| &mut lines[index]) {
            Some(first) if first.text == line.text => {
                let others: Vec<_> = line.speakers.into_iter().filter(|it| !first.speakers.contains(it)).collect();
                first.speakers.extend(others);
            }
            first => {
                if first.is_some() {
                    let message = format!("the line id `{}` is also that of a line with other words", line.id);
                    problems.push(Problem::warning(line.span, message));
                }
                index_of.entry(line.id.clone()).or_insert(lines.len());
                lines.push(line);
            }
        }
    }
    lines.sort_by_key(|line| line.span);
    lines
}

/// One row of `pique lines`.
#[cfg(feature = "unstable")]
#[derive(Clone, Debug)]
pub struct LineEntry {
    /// The id that requests and events give for the line.
    pub id: Name,
    /// One of `spoken`, `choice` and `value`.
    pub kind: &'static str,
    /// The roles or the archetypes that speak the line, or else the definitions that hold it.
    pub speakers: Vec<Name>,
    /// The words as they are written, with nothing filled in.
    pub text: String,
    /// Where the line is first written.
    pub location: Option<crate::api::Location>,
    /// The metadata comments of a script's line.
    pub notes: Vec<String>,
}

#[cfg(feature = "unstable")]
impl super::Pack {
    pub(crate) fn line_entries(&self) -> Vec<LineEntry> {
        let entry = |line: &ListedLine| LineEntry {
            id: line.id.clone(),
            kind: match line.kind {
                LineKind::Spoken => "spoken",
                LineKind::Choice => "choice",
                LineKind::Value => "value",
            },
            speakers: line.speakers.clone(),
            text: line.text.clone(),
            location: self.content.sources.locate(line.span),
            notes: line.notes.clone(),
        };
        self.lines.iter().map(entry).collect()
    }
}
