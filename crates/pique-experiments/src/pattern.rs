//! Event patterns that come from the command line or from Python.

use pique::tooling::FirstPattern;
use pique::{Error, Event, Level, Replica, World};
use pique_edit::{Node, Shape};

use crate::level_source::{CopiedFiles, LevelSource};
use crate::overrides::set_field;
use crate::pack_texts::{PackTexts, without_location};

/// A pattern of events, written as in a scenario's `expect`.
#[derive(Clone)]
pub(crate) struct Pattern {
    compiled: FirstPattern,
    /// The fields as they were written.
    pub written: Node,
}

impl Pattern {
    /// Compiles a pattern as the scenario's only expectation, so that its names get every check that `expect` has.
    /// `what` names the pattern in an error.
    pub fn new(what: &str, text: &str, pack: &PackTexts, level: &Option<Level>) -> Result<Self, Error> {
        let refuse = |cause: String| Error::BadValue(format!("in {what} `{text}`: {cause}"));
        let written = pique_edit::parse(text).ok().filter(|it| it.shape == Shape::Group && !it.children.is_empty());
        let example = || refuse("a pattern is written like (event: \"saw\", target: \"Wren\")".to_owned());
        let written = written.ok_or_else(example)?;
        let compile = |expect: &str| {
            let (mut changed, path) = (pack.clone(), format!("Scenario.{}.expect", pack.scenario));
            set_field(&mut changed, &path, expect).map_err(refuse)?;
            changed
                .compile(level.clone(), LevelSource::Copied(&CopiedFiles::default()))
                .map_err(|it| refuse(it.to_string()))
        };
        let with_pattern = compile(&format!("[InOrder([{}])]", &text[written.value.clone()]))?;
        // A label that nothing gives is only a warning in a pack, since a game might give it. Here there is no game.
        if !with_pattern.warnings().is_empty() {
            let before: Vec<String> = compile("[]")?.warnings().iter().map(without_location).collect();
            if let Some(new) = with_pattern.warnings().iter().map(without_location).find(|it| !before.contains(it)) {
                return Err(refuse(new));
            }
        }
        let compiled = FirstPattern::of(with_pattern.scenario(&pack.scenario)?).ok_or_else(example)?;
        Ok(Self { compiled, written })
    }

    /// Compiles a pattern for a search or an environment. Those go back and forth in time, and an observer's stream cannot.
    pub fn without_observer(what: &str, text: &str, pack: &PackTexts, level: &Option<Level>) -> Result<Self, Error> {
        let pattern = Self::new(what, text, pack, level)?;
        match pattern.written.field("observer") {
            Some(_) => Err(Error::BadValue(format!("{what} `{text}` cannot have an `observer`"))),
            None => Ok(pattern),
        }
    }

    /// The events of the world's last step that match.
    pub fn matches_in<'a>(&'a self, world: &'a World) -> impl Iterator<Item = &'a Event> {
        world.events().iter().filter(|event| self.compiled.matches(event, world))
    }
}

/// Follows one run from its first tick, and finds the events that match a pattern, in an observer's stream if it names one.
pub(crate) struct Matcher<'a> {
    pattern: &'a Pattern,
    observer: Option<(&'a str, Replica)>,
}

impl<'a> Matcher<'a> {
    pub fn new(pattern: &'a Pattern) -> Self {
        Self { pattern, observer: pattern.written.text_of("observer").map(|name| (name, Replica::default())) }
    }

    /// Returns the matches of the last step. Call this after every step.
    pub fn after_step<'b>(&'b mut self, world: &'b World) -> Result<impl Iterator<Item = &'b Event>, Error> {
        let events = match &mut self.observer {
            None => world.events(),
            Some((name, replica)) => match world.update_for(world.observer_named(name)?)? {
                Some(update) => {
                    replica
                        .apply(update)
                        .map_err(|error| Error::BadValue(format!("the observer `{name}`: {error}")))?;
                    replica.events()
                }
                None => &[],
            },
        };
        let pattern = &self.pattern.compiled;
        Ok(events.iter().filter(move |event| pattern.matches(event, world)))
    }
}
