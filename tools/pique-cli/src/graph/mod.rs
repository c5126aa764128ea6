//! `pique graph`: a pack's chains and trees, as a figure that [`render`] writes in either language.

mod render;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::PathBuf;

use pique::tooling::{Outline, PartKind};

use crate::{Failure, load};

#[derive(clap::Args)]
pub struct Options {
    /// The pack's folder
    pack: PathBuf,
    /// The language to write
    #[arg(long, value_enum, default_value_t = Format::Dot)]
    format: Format,
    /// Draw one half alone
    #[arg(long, value_enum)]
    only: Option<Half>,
    /// Draw the used packs' definitions too, and the built-in tree
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Dot,
    Mermaid,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Half {
    Chains,
    Trees,
}

/// A framed part of the figure. Edges hold the indices of its own nodes.
struct Panel {
    title: String,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

struct Node {
    /// Its name, and then what else is said of it.
    lines: Vec<String>,
    look: Look,
}

#[derive(Clone, Copy)]
enum Look {
    Interest,
    Action,
    /// A tree or a situation that starts a chain, and the root of a tree.
    Origin,
    State,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    from: usize,
    to: usize,
    label: String,
    stroke: Stroke,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stroke {
    Certain,
    Conditional,
    Child,
    Transition,
}

pub fn graph(options: &Options) -> Result<(), Failure> {
    let outline = load(&options.pack)?.outline();
    let mut panels = Vec::new();
    if options.only != Some(Half::Trees) {
        panels.extend(Some(chains(&outline, options.all)).filter(|panel| !panel.nodes.is_empty()));
    }
    for part in outline.parts.iter().filter(|part| options.only != Some(Half::Chains) && (options.all || part.is_own)) {
        panels.extend(part.ron.as_deref().map(tree::panel).transpose()?);
    }
    let text = match options.format {
        Format::Dot => render::dot(&panels),
        Format::Mermaid => render::mermaid(&panels),
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

/// The interests, with all that they lead to and whatever leads straight to them. Scenarios would only crowd it.
fn chains(outline: &Outline, with_used_packs: bool) -> Panel {
    let Outline { parts, links } = outline;
    let links = || links.iter().filter(|link| parts[link.from].kind != PartKind::Scenario);
    let (mut forward, mut backward) = (vec![Vec::new(); parts.len()], vec![Vec::new(); parts.len()]);
    for link in links() {
        forward[link.from].push(link.to);
        backward[link.to].push(link.from);
    }
    let is_interest = |&index: &usize| parts[index].kind == PartKind::Interest;
    let leads_to_interest = spread((0..parts.len()).filter(is_interest), &backward);
    let own = leads_to_interest.iter().copied().filter(|&index| with_used_packs || parts[index].is_own);
    let mut shown = spread(own.clone().chain(own.flat_map(|index| backward[index].iter().copied())), &forward);
    shown.retain(|index| leads_to_interest.contains(index));

    let numbers: BTreeMap<usize, usize> = shown.iter().copied().zip(0..).collect();
    let nodes = shown.iter().map(|&index| {
        let (look, note) = match parts[index].kind {
            PartKind::Interest => (Look::Interest, None),
            PartKind::Action => (Look::Action, Some("action")),
            PartKind::Tree => (Look::Origin, Some("tree")),
            PartKind::Situation | PartKind::Scenario => (Look::Origin, Some("situation")),
        };
        Node { lines: [parts[index].name.clone()].into_iter().chain(note.map(str::to_owned)).collect(), look }
    });
    let edges = links().filter_map(|link| {
        let label = match (link.hook.as_str(), link.is_delayed) {
            (hook, false) => hook.to_owned(),
            ("", true) => "delayed".to_owned(),
            (hook, true) => format!("{hook}, delayed"),
        };
        let stroke = if link.is_conditional { Stroke::Conditional } else { Stroke::Certain };
        Some(Edge { from: *numbers.get(&link.from)?, to: *numbers.get(&link.to)?, label, stroke })
    });
    Panel { title: "Chains".to_owned(), nodes: nodes.collect(), edges: Vec::from_iter(edges.collect::<BTreeSet<_>>()) }
}

/// All that can be reached from `starts`.
fn spread(starts: impl Iterator<Item = usize>, next: &[Vec<usize>]) -> BTreeSet<usize> {
    let mut reached: BTreeSet<usize> = starts.collect();
    let mut waiting = Vec::from_iter(reached.iter().copied());
    while let Some(index) = waiting.pop() {
        waiting.extend(next[index].iter().filter(|&&other| reached.insert(other)));
    }
    reached
}
