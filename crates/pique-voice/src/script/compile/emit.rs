//! The third pass: lays the tree out as instructions, and turns labels into positions.

use std::collections::BTreeMap;

use pique_core::source::{Problem, Span};

use super::tree::{Branch, Node, Shape};
use crate::script::program::Instruction;

/// The most names that are compared to find suggestions. Without a limit, that would take quadratic time.
const MAX_COMPARISONS: usize = 20_000;

#[derive(Default)]
pub(super) struct Code {
    pub instructions: Vec<Instruction>,
    pub body: u32,
    pub labels: BTreeMap<String, u32>,
}

pub(super) fn emit(header: Vec<Node>, body: Vec<Node>, problems: &mut Vec<Problem>) -> Code {
    let mut emitter = Emitter { code: Code::default(), problems, exits: Vec::new(), after_menu: false };
    emitter.sequence(header);
    emitter.push(Instruction::End);
    emitter.code.body = emitter.here();
    emitter.sequence(body);
    emitter.resolve_labels();
    emitter.code
}

struct Emitter<'a> {
    code: Code,
    problems: &'a mut Vec<Problem>,
    /// The jumps from the ends of choices to the end of their menu, for the menus that are still open.
    exits: Vec<u32>,
    /// Whether a menu has ended, with no line, label or jump since.
    after_menu: bool,
}

impl Emitter<'_> {
    fn here(&self) -> u32 {
        self.code.instructions.len() as u32
    }

    fn push(&mut self, instruction: Instruction) -> u32 {
        self.code.instructions.push(instruction);
        self.here() - 1
    }

    /// Patches the jump at `position` to lead to the next instruction that is added.
    fn patch_jump(&mut self, position: u32) {
        let here = self.here();
        if let Instruction::Jump(to) | Instruction::JumpUnless(_, to) | Instruction::Offer { skip: to, .. } =
            &mut self.code.instructions[position as usize]
        {
            *to = here;
        }
    }

    fn sequence(&mut self, nodes: Vec<Node>) {
        let mut nodes = nodes.into_iter().peekable();
        while let Some(first) = nodes.next() {
            if !first.in_menu() {
                self.node(first);
                continue;
            }
            // A choice that is indented less than the menu's first choice starts another menu. Choices inside blocks
            // may have any indentation.
            let mut margin = None;
            let mut joins = |node: &Node| match node.shape {
                Shape::Choice { indent, .. } => indent >= *margin.get_or_insert(indent),
                _ => node.in_menu(),
            };
            joins(&first);
            let span = first.span;
            self.menu(span, std::iter::once(first).chain(std::iter::from_fn(|| nodes.next_if(&mut joins))).collect());
        }
    }

    fn menu(&mut self, span: Span, nodes: Vec<Node>) {
        if self.after_menu {
            let problem = Problem::warning(span, "this starts a second menu, which is shown after the one above");
            self.problems.push(problem.with_help(
                "to make one menu, line the choices up and leave only `[if]` and `[random]` between them; \
                 to keep two, put a label above this one",
            ));
        }
        let outer = self.exits.len();
        nodes.into_iter().for_each(|node| self.node(node));
        self.push(Instruction::Ask(span));
        self.exits.split_off(outer).into_iter().for_each(|exit| self.patch_jump(exit));
        self.after_menu = true;
    }

    fn node(&mut self, node: Node) {
        match node.shape {
            Shape::Instruction(instruction) => {
                self.after_menu &= matches!(instruction, Instruction::Set { .. } | Instruction::Raise { .. });
                self.push(instruction);
            }
            Shape::Label(name) => {
                self.after_menu = false;
                if self.code.labels.insert(name.to_lowercase(), self.here()).is_some() {
                    self.problems.push(Problem::error(node.span, format!("the label `{name}` is defined twice")));
                }
            }
            Shape::Choice { line, speaker, body, .. } => {
                let offer = self.push(Instruction::Offer { line, skip: 0 });
                if let Some(speaker) = speaker {
                    self.push(Instruction::Say { line, speaker });
                }
                self.after_menu = false;
                self.sequence(body);
                let exit = self.push(Instruction::Jump(0));
                self.exits.push(exit);
                self.patch_jump(offer);
            }
            Shape::Block { random, in_menu, branches } => self.block(random, in_menu, branches),
        }
    }

    fn block(&mut self, random: bool, in_menu: bool, branches: Vec<Branch>) {
        let roll = random.then(|| self.push(Instruction::Random(Vec::new())));
        let (mut starts, mut ends) = (Vec::new(), Vec::new());
        let (before, mut after) = (self.after_menu, false);
        for Branch { condition, body } in branches {
            starts.push(self.here());
            let test = condition.map(|condition| self.push(Instruction::JumpUnless(condition, 0)));
            self.after_menu = before;
            if in_menu {
                body.into_iter().for_each(|node| self.node(node));
            } else {
                self.sequence(body);
            }
            after |= self.after_menu;
            ends.push(self.push(Instruction::Jump(0)));
            if let Some(test) = test {
                self.patch_jump(test);
            }
        }
        ends.into_iter().for_each(|end| self.patch_jump(end));
        if let Some(roll) = roll {
            self.code.instructions[roll as usize] = Instruction::Random(starts);
        }
        self.after_menu = after;
    }

    fn resolve_labels(&mut self) {
        let Code { instructions, labels, .. } = &mut self.code;
        let mut comparisons = 0;
        for instruction in instructions {
            let (Instruction::Goto(jump) | Instruction::Gosub(jump)) = instruction else { continue };
            if let Some(&position) = labels.get(&jump.label.to_lowercase()) {
                jump.position = position;
            } else if comparisons < MAX_COMPARISONS {
                comparisons += labels.len();
                let known = labels.keys().map(String::as_str).chain(["end"]);
                self.problems.push(Problem::unknown(jump.span, "label", &jump.label, known));
            } else {
                self.problems.push(Problem::error(jump.span, format!("unknown label `{}`", jump.label)));
            }
        }
    }
}
