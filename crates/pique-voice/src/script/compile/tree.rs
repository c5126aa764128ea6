//! The second pass: builds a tree in which statements nest under choices by indentation, and inside blocks up to their
//! closing rows.

use std::iter::Peekable;
use std::vec::IntoIter;

use pique_core::source::{Problem, Span};

use super::statement::{Divider, Kind, Statement};
use crate::script::expression::Expression;
use crate::script::program::Instruction;

/// How deep choices and blocks may nest, together.
const MAX_DEPTH: u32 = 128;

pub(super) struct Node {
    pub span: Span,
    pub shape: Shape,
}

pub(super) enum Shape {
    Instruction(Instruction),
    Label(String),
    Choice {
        line: u32,
        speaker: Option<u32>,
        indent: usize,
        body: Vec<Node>,
    },
    /// An `[if]` or a `[random]`. It is part of a menu if it holds choices and nothing else.
    Block {
        random: bool,
        in_menu: bool,
        branches: Vec<Branch>,
    },
}

pub(super) struct Branch {
    pub condition: Option<Expression>,
    pub body: Vec<Node>,
}

impl Node {
    pub fn in_menu(&self) -> bool {
        matches!(self.shape, Shape::Choice { .. } | Shape::Block { in_menu: true, .. })
    }
}

pub(super) fn build(statements: Vec<Statement>, problems: &mut Vec<Problem>) -> Vec<Node> {
    let mut builder = Builder { statements: statements.into_iter().peekable(), problems, abandoned: false };
    builder.nodes(Scope { margin: 0, directly_in_block: false, in_block: false, depth: 0 })
}

#[derive(Clone, Copy)]
struct Scope {
    /// The least indentation that is inside the nearest choice.
    margin: usize,
    /// Whether a block was opened since that choice. If so, only another choice can end the scope by being indented
    /// less.
    directly_in_block: bool,
    in_block: bool,
    depth: u32,
}

struct Builder<'a> {
    statements: Peekable<IntoIter<Statement>>,
    problems: &'a mut Vec<Problem>,
    /// Whether the nesting went too deep, so that the rest of the file was dropped.
    abandoned: bool,
}

impl Builder<'_> {
    fn nodes(&mut self, scope: Scope) -> Vec<Node> {
        let belongs = |next: &Statement| match next.kind {
            Kind::Divider(_) => !scope.in_block,
            Kind::Choice { .. } => next.indent >= scope.margin,
            _ => next.indent >= scope.margin || scope.directly_in_block,
        };
        let mut nodes = Vec::new();
        while let Some(Statement { indent, span, kind }) = self.statements.next_if(belongs) {
            if scope.depth > MAX_DEPTH {
                let message = format!("choices and blocks nest more than {MAX_DEPTH} deep here");
                self.problems.push(Problem::error(span, message));
                self.abandoned = true;
                // The labels are kept, so that the jumps to them are not reported as errors too.
                nodes.extend(self.statements.by_ref().filter_map(|rest| match rest.kind {
                    Kind::Label(name) => Some(Node { span: rest.span, shape: Shape::Label(name) }),
                    _ => None,
                }));
                break;
            }
            let inner = Scope { depth: scope.depth + 1, ..scope };
            let shape = match kind {
                Kind::Instruction(instruction) => Shape::Instruction(instruction),
                Kind::Label(name) => Shape::Label(name),
                Kind::Choice { line, speaker } => {
                    let body = self.nodes(Scope { margin: indent + 1, directly_in_block: false, ..inner });
                    Shape::Choice { line, speaker, indent, body }
                }
                Kind::If(condition) => self.block(Some(condition), span, inner),
                Kind::Random => self.block(None, span, inner),
                Kind::Divider(divider) => {
                    self.problems.push(stray(&divider, span));
                    continue;
                }
            };
            nodes.push(Node { span, shape });
        }
        nodes
    }

    /// Reads the branches of the block that opens at `opening`: an `[if]` if it has a condition, or else a `[random]`.
    fn block(&mut self, condition: Option<Expression>, opening: Span, scope: Scope) -> Shape {
        let scope = Scope { directly_in_block: true, in_block: true, ..scope };
        let random = condition.is_none();
        let mut branches = vec![Branch { condition, body: self.nodes(scope) }];
        let mut after_else = false;
        loop {
            let next = self.statements.next_if(|next| matches!(next.kind, Kind::Divider(_)));
            let Some(Statement { kind: Kind::Divider(divider), span, .. }) = next else {
                self.unclosed(opening, if random { "[endrandom]" } else { "[endif]" });
                break;
            };
            let condition = match (divider, random) {
                (Divider::EndIf, false) | (Divider::EndRandom, true) => break,
                (Divider::EndIf, true) => {
                    let problem = Problem::warning(span, "this `[endif]` closes a `[random]`");
                    self.problems.push(problem.with_help("write `[endrandom]`"));
                    break;
                }
                (Divider::EndRandom, false) => {
                    let problem = Problem::error(span, "the block that is open here is an `[if]`");
                    self.problems.push(problem.with_help("close it with `[endif]`"));
                    break;
                }
                (Divider::Else | Divider::ElseIf(_), false) if after_else => {
                    self.problems.push(Problem::error(span, "no branch can follow an `[else]`"));
                    None
                }
                (Divider::ElseIf(condition), false) => Some(condition),
                (Divider::Else, false) | (Divider::Or, true) => {
                    after_else = true;
                    None
                }
                (divider, _) => {
                    self.problems.push(stray(&divider, span));
                    None
                }
            };
            branches.push(Branch { condition, body: self.nodes(scope) });
        }
        let mut inside = branches.iter().flat_map(|branch| &branch.body).peekable();
        Shape::Block { random, in_menu: inside.peek().is_some() && inside.all(Node::in_menu), branches }
    }

    fn unclosed(&mut self, opening: Span, closer: &str) {
        if !self.abandoned {
            let before =
                if self.statements.peek().is_some() { "the choice that holds it ends" } else { "the file ends" };
            let problem = Problem::error(opening, format!("this block is not closed before {before}"));
            self.problems.push(problem.with_help(format!("close it with `{closer}`")));
        }
    }
}

fn stray(divider: &Divider, span: Span) -> Problem {
    let (name, opener) = match divider {
        Divider::ElseIf(_) => ("elseif", "if"),
        Divider::Else => ("else", "if"),
        Divider::EndIf => ("endif", "if"),
        Divider::Or => ("or", "random"),
        Divider::EndRandom => ("endrandom", "random"),
    };
    Problem::error(span, format!("this `[{name}]` belongs to no `[{opener}]`"))
}
