//! Writes panels as DOT or as Mermaid. Node ids are numbers, so a pack's text appears only in labels, where it is
//! escaped.

use pique_demo::text::escape_controls;

use super::{EdgeStyle, NodeStyle, Panel};

/// Label lines are cut to this length, because Graphviz refuses very long strings.
const MAX_LINE_LENGTH: usize = 200;

impl NodeStyle {
    fn fill(self) -> &'static str {
        match self {
            Self::Interest => "#fde9b8",
            Self::Action => "#eeeeee",
            Self::Origin => "#cfe2f7",
            Self::State => "#eef4fb",
        }
    }
}

fn label_text(text: &str) -> String {
    escape_controls(&text.chars().take(MAX_LINE_LENGTH).collect::<String>())
}

pub(super) fn dot(panels: &[Panel]) -> String {
    // Graphviz interprets HTML entities and escapes such as `\N` in every label.
    let escaped = |text: &str| label_text(text).replace('&', "&amp;").replace('\\', "\\\\").replace('"', "\\\"");
    let mut lines = vec![
        "digraph pack {".to_owned(),
        "  graph [rankdir=LR, fontname=Helvetica, fontsize=16, labeljust=l, color=\"#bbbbbb\", nodesep=0.15];".into(),
        "  node [fontname=Helvetica, fontsize=11, shape=box, style=\"filled,rounded\", color=\"#666666\"];".into(),
        "  edge [fontname=Helvetica, fontsize=10];".into(),
    ];
    for (number, panel) in panels.iter().enumerate() {
        lines.push(format!("  subgraph cluster_{number} {{\n    label=\"{}\";", escaped(&panel.title)));
        // The nodes are written in reverse, because Graphviz stacks a node's children from the bottom up.
        for (index, node) in panel.nodes.iter().enumerate().rev() {
            let label = node.lines.iter().map(|line| escaped(line)).collect::<Vec<_>>().join("\\n");
            lines.push(format!("    n{number}_{index} [label=\"{label}\", fillcolor=\"{}\"];", node.style.fill()));
        }
        for edge in &panel.edges {
            let style = match edge.style {
                EdgeStyle::Certain => "",
                EdgeStyle::Conditional => ", style=dashed",
                EdgeStyle::Child => ", arrowhead=none, color=\"#999999\", fontcolor=\"#777777\"",
                EdgeStyle::Transition => ", style=dashed, color=\"#b3401e\", fontcolor=\"#b3401e\"",
            };
            let label = escaped(&edge.label);
            lines.push(format!("    n{number}_{} -> n{number}_{} [label=\"{label}\"{style}];", edge.from, edge.to));
        }
        lines.push("  }".into());
    }
    lines.join("\n") + "\n}\n"
}

pub(super) fn mermaid(panels: &[Panel]) -> String {
    let mut lines = vec!["flowchart LR".to_owned()];
    for (number, panel) in panels.iter().enumerate() {
        lines.push(format!("  subgraph p{number}[\"{}\"]\n    direction LR", escape_mermaid(&panel.title)));
        for (index, node) in panel.nodes.iter().enumerate() {
            let label = node.lines.iter().map(|line| escape_mermaid(line)).collect::<Vec<_>>().join("<br>");
            let (open, close) = match node.style {
                NodeStyle::Interest | NodeStyle::State => ("(", ")"),
                NodeStyle::Action => ("[", "]"),
                NodeStyle::Origin => ("([", "])"),
            };
            lines.push(format!("    n{number}_{index}{open}\"{label}\"{close}"));
        }
        for edge in &panel.edges {
            let arrow = match edge.style {
                EdgeStyle::Certain => "-->",
                EdgeStyle::Conditional | EdgeStyle::Transition => "-.->",
                EdgeStyle::Child => "---",
            };
            let label =
                if edge.label.is_empty() { String::new() } else { format!("|\"{}\"|", escape_mermaid(&edge.label)) };
            lines.push(format!("    n{number}_{} {arrow}{label} n{number}_{}", edge.from, edge.to));
        }
        lines.push("  end".into());
    }
    lines.join("\n") + "\n"
}

/// Mermaid interprets HTML, Markdown and its own directives in a label, so everything except plain words is written as
/// a numeric entity.
fn escape_mermaid(text: &str) -> String {
    let text = label_text(text);
    let written = text.char_indices().map(|(at, character)| {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let is_plain = match character {
            '_' | '.' | '-' => before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric),
            ' ' => !before.is_empty() && !before.ends_with(' ') && !before.ends_with("direction"),
            _ => character == ',' || character.is_alphanumeric(),
        };
        if is_plain { character.to_string() } else { format!("#{};", u32::from(character)) }
    });
    written.collect()
}
