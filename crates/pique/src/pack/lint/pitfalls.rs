//! Warns of things that are valid, and seldom do what their author means.

use std::collections::BTreeSet;

use pique_core::Problems;
use pique_core::action::{Step, WorldStep};
use pique_core::source::{Problem, likely_meant};

use crate::pack::{Goal, Pack, ScriptEvent, Task};

impl Pack {
    pub(super) fn warn_of_pitfalls(&self, problems: &mut Problems) {
        let mut found = Problems::default();
        self.warn_of_dropped_effects(&mut found);
        self.warn_of_spoken_braces(&mut found);
        self.warn_of_unfollowed_trails(&mut found);
        self.warn_of_misspelt_signals(&mut found);
        problems.0.extend(found.0.into_iter().filter(|problem| self.content.is_own(problem.span)));
    }

    /// A game can send signals too, so an unknown name gets a warning only if it is nearly one that the pack sends.
    fn warn_of_misspelt_signals(&self, problems: &mut Problems) {
        let of_scripts = self.content.conversations.iter().flatten().flat_map(|it| &it.events);
        let mut sent: BTreeSet<&str> = of_scripts
            .filter_map(|event| if let ScriptEvent::Signal(name) = event { Some(name.as_str()) } else { None })
            .collect();
        for step in self.all_steps() {
            if let Step::OnWorld(WorldStep::Signal(name)) = step {
                sent.insert(name);
            }
        }
        for expectation in self.scenarios.iter().flat_map(|scenario| &scenario.plan.expectations) {
            for name in expectation.patterns.iter().filter_map(|it| it.signal()).filter(|it| !sent.contains(it)) {
                if let Some(meant) = likely_meant(name, sent.iter().copied()) {
                    let problem = Problem::warning(expectation.span, format!("nothing sends the signal `{name}`"));
                    problems.push(problem.with_help(format!("did you mean `{meant}`?")));
                }
            }
        }
    }

    fn warn_of_dropped_effects(&self, problems: &mut Problems) {
        for situation in &self.content.situations {
            for rule in situation.rules.iter().filter(|rule| rule.drops_effects) {
                let message = format!(
                    "rule {} of `{}` does more than speak, and all of it is dropped if its agent is speaking already",
                    rule.number, situation.name
                );
                let help = "add `even_if_speaking: true` to the rule, so that only its line is dropped";
                problems.push(Problem::warning(rule.span, message).with_help(help));
            }
        }
    }

    fn warn_of_spoken_braces(&self, problems: &mut Problems) {
        const OPENINGS: [&str; 7] = ["{self", "{target", "{source", "{world.", "{opinion.", "{ally", "{enemy"];
        for text in self.lint_hints.lines_with_braces.iter().filter(|text| OPENINGS.iter().any(|it| text.contains(it)))
        {
            let problem = Problem::warning(text.span, "this line is spoken with its braces, as it is written");
            problems.push(
                problem.with_help(format!("to fill them in, write `Line(text: {:?}, interpolate: true)`", text.value)),
            );
        }
    }

    fn warn_of_unfollowed_trails(&self, problems: &mut Problems) {
        let trails = self.content.interests.iter().filter(|interest| interest.trail_gap.is_some());
        for role in trails.flat_map(|interest| &interest.roles).filter(|role| role.drives) {
            let Some(own) = role.tree.map(|tree| &self.content.trees[tree as usize]) else { continue };
            let mut tasks = own.tree.states().flat_map(|state| own.tree.tasks(state));
            if own.walks_to_interest && !tasks.any(|task| matches!(task, Task::GoTo { to: Goal::Trail, .. })) {
                let message =
                    format!("the tree of the role `{}` goes to one mark, and does not follow the trail", role.name);
                problems.push(Problem::warning(role.span, message).with_help("use `GoTo(to: Trail)`"));
            }
        }
    }
}
