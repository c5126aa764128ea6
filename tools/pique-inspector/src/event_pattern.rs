//! Turns an event into a pattern for a scenario's `expect`.

use pique::Event;
use pique::inspect::write_ron;

/// The fields of an event that a pattern keeps. Times, places and ids are left out, so that the test outlives small changes.
const PATTERN_FIELDS: [&str; 12] =
    ["event", "agent", "target", "interest", "label", "role", "reason", "tag", "level", "name", "state", "text"];

pub fn pattern(event: &Event) -> String {
    let fields = serde_json::to_value(event).unwrap_or_default();
    let written =
        PATTERN_FIELDS.iter().filter_map(|&name| Some(format!("{name}: {}", write_ron(fields[name].as_str()?))));
    format!("({})", written.collect::<Vec<_>>().join(", "))
}
