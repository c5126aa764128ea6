//! `pique graph` turns a pack's spawn chains and state trees into nodes and edges, which [`render`] writes as DOT or
//! Mermaid.

mod render;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::PathBuf;

use pique::tooling::{ActionGraph, GraphNodeKind, tree_source};

use crate::failure::Failure;
use crate::packs::load;

#[derive(clap::Args)]
pub struct Options {
    /// The pack's folder
    pack: PathBuf,
    /// The language to write
    #[arg(long, value_enum, default_value_t = Format::Dot)]
    format: Format,
    /// Draw one half alone
    #[arg(long, value_enum)]
    only: Option<GraphKind>,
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
enum GraphKind {
    Chains,
    Trees,
}

/// A subgraph with a frame and a title. Its edges hold indices into its own `nodes`.
struct Panel {
    title: String,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

struct Node {
    /// The lines of the label. The first line is the node's name.
    lines: Vec<String>,
    style: NodeStyle,
}

#[derive(Clone, Copy)]
enum NodeStyle {
    Interest,
    Action,
    /// The node is a tree or a situation that starts a chain, or the root state of a tree.
    Origin,
    State,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    from: usize,
    to: usize,
    label: String,
    style: EdgeStyle,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum EdgeStyle {
    Certain,
    Conditional,
    Child,
    Transition,
}

pub fn graph(options: &Options) -> Result<(), Failure> {
    let pack = load(&options.pack)?;
    let outline = pack.outline();
    let mut panels = Vec::new();
    if options.only != Some(GraphKind::Trees) {
        let panel = chains(&outline, options.all);
        if !panel.nodes.is_empty() {
            panels.push(panel);
        }
    }
    for part in
        outline.parts.iter().filter(|part| options.only != Some(GraphKind::Chains) && (options.all || part.is_own))
    {
        if part.kind == GraphNodeKind::Tree
            && let Some(ron) = &tree_source(&pack, &part.name)
        {
            panels.push(tree::panel(ron)?);
        }
    }
    let text = match options.format {
        Format::Dot => render::dot(&panels),
        Format::Mermaid => render::mermaid(&panels),
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

/// Builds the panel of spawn chains: the interests, everything that they lead to, and whatever leads directly to them.
/// Scenarios are left out because they would crowd the graph.
fn chains(outline: &ActionGraph, with_used_packs: bool) -> Panel {
    let ActionGraph { parts, links } = outline;
    let links = || links.iter().filter(|link| parts[link.from].kind != GraphNodeKind::Scenario);
    let (mut forward, mut backward) = (vec![Vec::new(); parts.len()], vec![Vec::new(); parts.len()]);
    for link in links() {
        forward[link.from].push(link.to);
        backward[link.to].push(link.from);
    }
    let is_interest = |&index: &usize| parts[index].kind == GraphNodeKind::Interest;
    let leads_to_interest = reachable((0..parts.len()).filter(is_interest), &backward);
    let own = leads_to_interest.iter().copied().filter(|&index| with_used_packs || parts[index].is_own);
    let mut shown = reachable(own.clone().chain(own.flat_map(|index| backward[index].iter().copied())), &forward);
    shown.retain(|index| leads_to_interest.contains(index));

    let numbers: BTreeMap<usize, usize> = shown.iter().copied().zip(0..).collect();
    let nodes = shown.iter().map(|&index| {
        let (style, note) = match parts[index].kind {
            GraphNodeKind::Interest => (NodeStyle::Interest, None),
            GraphNodeKind::Action => (NodeStyle::Action, Some("action")),
            GraphNodeKind::Tree => (NodeStyle::Origin, Some("tree")),
            GraphNodeKind::Situation | GraphNodeKind::Scenario => (NodeStyle::Origin, Some("situation")),
        };
        Node { lines: [parts[index].name.clone()].into_iter().chain(note.map(str::to_owned)).collect(), style }
    });
    let edges = links().filter_map(|link| {
        let label = match (link.hook.as_str(), link.is_delayed) {
            (hook, false) => hook.to_owned(),
            ("", true) => "delayed".to_owned(),
            (hook, true) => format!("{hook}, delayed"),
        };
        let style = if link.is_conditional { EdgeStyle::Conditional } else { EdgeStyle::Certain };
        Some(Edge { from: *numbers.get(&link.from)?, to: *numbers.get(&link.to)?, label, style })
    });
    Panel { title: "Chains".to_owned(), nodes: nodes.collect(), edges: Vec::from_iter(edges.collect::<BTreeSet<_>>()) }
}

/// Returns every node that can be reached from `starts`.
fn reachable(starts: impl Iterator<Item = usize>, next: &[Vec<usize>]) -> BTreeSet<usize> {
    let mut reached: BTreeSet<usize> = starts.collect();
    let mut waiting = Vec::from_iter(reached.iter().copied());
    while let Some(index) = waiting.pop() {
        waiting.extend(next[index].iter().filter(|&&other| reached.insert(other)));
    }
    reached
}
