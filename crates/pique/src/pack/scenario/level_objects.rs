//! Checks a level's keys and links against the pack, and compiles the regions and the door hooks of a level file.
//!
//! A map may use the same classes and properties for a purpose of the game's own. So a mistake in a file is a warning,
//! and that part is ignored, where the same mistake in a scenario is an error.

use std::collections::BTreeMap;

use glam::Vec3;
use pique_core::action::{ActionSource, Steps};
use pique_core::source::{Problem, Severity, parse_ron};
use pique_core::{Name, Problems};
use pique_level::{DEFAULT_RADIUS, Level, MAX_EXTENT, Placed, PlacedKind, Property};

use super::schema::ScenarioSource;
use crate::api::Region;
use crate::pack::compile::CompileContext;

/// The end of a link may be this many metres from where a body of ordinary size can stand.
const LINK_SLACK: f32 = 1.4;

impl ScenarioSource {
    fn warn_of_file(&self, problems: &mut Problems, message: String) {
        problems.push(Problem::warning(self.level_span(), message));
    }

    pub(super) fn report_file_warnings(&self, level: &Level, problems: &mut Problems) {
        for warning in level.warnings() {
            self.warn_of_file(problems, format!("in the level, {warning}"));
        }
    }

    pub(super) fn check_keys_and_links(&self, level: &Level, context: &mut CompileContext<'_>) {
        let (tags, problems) = (&context.names.tags, &mut context.problems);
        let written =
            self.doors.iter().flat_map(|door| &door.key).chain(self.links.iter().flat_map(|link| &link.requires));
        written.clone().for_each(|tag| _ = problems.find::<u32>("tag", tags, tag));
        for tag in
            level.key_tags().iter().filter(|tag| !tags.contains(tag) && written.clone().all(|it| it.value != **tag))
        {
            self.warn_of_file(
                problems,
                format!("a door or a link of the level needs the tag `{tag}`, which the pack does not declare"),
            );
        }
        for (index, link) in level.links().iter().enumerate() {
            let has_no_floor = |end: &Vec3| {
                [DEFAULT_RADIUS, 0.01].iter().all(|&radius| level.nearest_standable(*end, radius, LINK_SLACK).is_none())
            };
            if let Some(end) = [link.from, link.to].into_iter().find(has_no_floor) {
                let message = format!("the link `{}` ends at {end}, where there is no floor to stand on", link.name);
                match self.links.get(index) {
                    Some(source) => problems.error(source.name.span, message),
                    None => self.warn_of_file(problems, message),
                }
            }
        }
    }

    /// Adds the regions that a level file places. One that the scenario lists takes the place of one in the file.
    pub(super) fn add_regions_of(
        &self,
        level: &Level,
        regions: &mut BTreeMap<Name, Vec<Region>>,
        problems: &mut Problems,
    ) {
        for Placed { kind, id, name, .. } in level.placed() {
            let cause = match kind {
                PlacedKind::Region(_) if self.regions.iter().any(|listed| listed.name.value == *name) => continue,
                PlacedKind::Region(area) => {
                    let [low, high] = [[area.min.x, -MAX_EXTENT, area.min.y], [area.max.x, MAX_EXTENT, area.max.y]];
                    regions.entry(name.as_str().into()).or_default().push(Region::between(low.into(), high.into()));
                    continue;
                }
                PlacedKind::Other { class } => match class.trim().to_ascii_lowercase().trim_end_matches('s') {
                    "region" => "a region must have a name, and be a rectangle that is not rotated",
                    "link" => "a link must be a line of two points",
                    _ => continue,
                },
                _ => continue,
            };
            self.warn_of_file(problems, format!("the level's object {id} is ignored: {cause}"));
        }
    }

    /// Compiles the `on_open` and the `on_close` of each door, in order of id.
    pub(super) fn door_hooks(&self, level: Option<&Level>, context: &mut CompileContext<'_>) -> Vec<[Steps; 2]> {
        let listed =
            self.doors.iter().map(|door| [&door.on_open, &door.on_close].map(|it| context.action_list("", it)));
        let mut hooks: Vec<_> = listed.collect();
        for door in level.iter().flat_map(|it| it.placed()).filter(|it| matches!(it.kind, PlacedKind::Door(_))) {
            hooks.push(["on_open", "on_close"].map(|name| self.hook_in_file(door, name, context)));
        }
        hooks
    }

    fn hook_in_file(&self, door: &Placed, property: &str, context: &mut CompileContext<'_>) -> Steps {
        let text = match door.properties.iter().find(|(name, _)| name == property) {
            Some((_, Property::Text(text))) => text.trim(),
            _ => "",
        };
        let list = if text.starts_with('[') { text.to_owned() } else { format!("[{text}]") };
        let (earlier, mentions, lines) =
            (std::mem::take(&mut context.problems), context.mentions.len(), context.lines.len());
        let actions: Vec<ActionSource> =
            context.problems.ok(parse_ron(pique_core::source::Span::NOWHERE.file, &list)).unwrap_or_default();
        let steps = context.action_list("", &actions);
        let found = std::mem::replace(&mut context.problems, earlier);
        context.mentions[mentions..].iter_mut().for_each(|mention| mention.1.span = self.level_span());
        for problem in &found.0 {
            let effect = if problem.severity == Severity::Error { " is ignored" } else { "" };
            let message = format!("the `{property}` of the level's object {}{effect}: {}", door.id, problem.message);
            self.warn_of_file(&mut context.problems, message);
        }
        if !found.has_errors() {
            return steps;
        }
        context.mentions.truncate(mentions);
        context.lines.truncate(lines);
        context.action_list("", &[])
    }
}
