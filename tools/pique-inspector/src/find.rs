//! Finds agents and instances by name, by label or by number, for the sidebar.

use pique::World;
use serde::Serialize;

/// The most that are listed of each kind.
const MAX_FOUND: usize = 60;

/// An id, a name, and an instance's label.
pub type Named<'a> = (u64, &'a str, Option<&'a str>);

/// The best matches of one kind, and how many there are in all.
#[derive(Serialize)]
pub struct Matches<'a> {
    best: Vec<Named<'a>>,
    total: usize,
}

pub fn everything(world: &World) -> [Vec<Named<'_>>; 2] {
    let agents = world.view().agents().map(|it| (it.id().to_bits(), it.name(), None));
    [agents.collect(), world.view().interests().map(|it| (it.id().0, it.name(), it.label())).collect()]
}

/// Returns the agents and the instances that match. A whole name, label or number comes before a part of one.
pub fn find<'a>(world: &'a World, text: &str) -> [Matches<'a>; 2] {
    let text = text.trim().to_lowercase();
    everything(world).map(|all| {
        let rank = |&(id, name, label): &Named<'_>| {
            let words = [
                name.to_owned(),
                label.unwrap_or_default().to_owned(),
                format!("{name} #{id}"),
                format!("#{id}"),
                id.to_string(),
            ];
            let words = words.map(|word| word.to_lowercase());
            words[..3].iter().any(|word| word.contains(&text)).then(|| !words.contains(&text))
        };
        let mut found: Vec<(bool, Named<'_>)> = all.into_iter().filter_map(|it| Some((rank(&it)?, it))).collect();
        found.sort_by_key(|it| it.0);
        Matches { total: found.len(), best: found.into_iter().take(MAX_FOUND).map(|it| it.1).collect() }
    })
}
