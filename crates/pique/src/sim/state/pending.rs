//! The work that the change under way has set off, and the action that is running.
//!
//! Nothing runs an action in the middle of a change. It is queued here, and `actions::flush_hooks` runs it once the
//! change is whole. So all this is empty between calls on a world, and is neither saved nor part of a snapshot.

use std::collections::VecDeque;
use std::mem::{replace, take};
use std::sync::Arc;

use pique_core::DefinitionId;

use super::{Context, Credit, Frame, InstanceHandle, Lineage, RuleContext};
use crate::api::{Command, Event, RemoveReason};

/// The call of the game's own code that a command came from.
#[derive(Clone, Copy, Default)]
pub(crate) struct CommandOrigin {
    /// The activations that the command counts as the doing of.
    pub credit: Credit,
    /// The call's source, which the command can name even if it has been removed.
    pub source: Option<InstanceHandle>,
}

#[derive(Default)]
pub(crate) struct Pending {
    hooks: Vec<Frame>,
    /// The situations that the simulation has raised, each with the key of its trigger.
    situations: Vec<(u64, Context)>,
    /// What the game's own code has asked for.
    commands: Vec<(Command, CommandOrigin)>,
    /// The events that an interest's behaviour has yet to be given.
    behaviour_events: Vec<(DefinitionId, InstanceHandle, Event)>,
    /// The instances to remove. The first is the one that is being removed now.
    removals: VecDeque<(InstanceHandle, RemoveReason)>,

    /// These three belong to the action that is running.
    credit: Credit,
    lineage: Lineage,
    rule: Option<Arc<RuleContext>>,

    /// Empty lists, which are kept so that running a hook does not allocate.
    spare_lists: Vec<Vec<Frame>>,
}

impl Pending {
    /// Whether `flush_hooks` has anything to run.
    pub fn has_work(&self) -> bool {
        !(self.hooks.is_empty()
            && self.commands.is_empty()
            && self.situations.is_empty()
            && self.behaviour_events.is_empty())
    }

    /// Drops what a runaway loop in the game's code may have left over.
    pub fn clear_leftovers(&mut self) {
        self.commands.clear();
        self.behaviour_events.clear();
    }

    pub fn push_hook(&mut self, frame: Frame) {
        self.hooks.push(frame);
    }

    pub fn hook_count(&self) -> usize {
        self.hooks.len()
    }

    /// Moves the hooks that were queued from `first` on ahead of those from `before` on.
    pub fn move_hooks_forward(&mut self, first: usize, before: usize) {
        self.hooks[before..].rotate_left(first - before);
    }

    /// Takes the queued hooks. Give the list to [`Pending::recycle`] once it is empty.
    pub fn take_hooks(&mut self) -> Vec<Frame> {
        let spare = self.spare_list();
        replace(&mut self.hooks, spare)
    }

    /// Puts the queued hooks on a stack, so that the first one runs next.
    pub fn move_hooks_onto(&mut self, stack: &mut Vec<Frame>) {
        stack.extend(self.hooks.drain(..).rev());
    }

    pub fn spare_list(&mut self) -> Vec<Frame> {
        self.spare_lists.pop().unwrap_or_default()
    }

    pub fn recycle(&mut self, empty: Vec<Frame>) {
        self.spare_lists.push(empty);
    }

    pub fn queue_situation(&mut self, trigger: u64, context: Context) {
        self.situations.push((trigger, context));
    }

    pub fn take_situations(&mut self) -> Vec<(u64, Context)> {
        take(&mut self.situations)
    }

    pub fn queue_commands(&mut self, commands: impl IntoIterator<Item = Command>, origin: CommandOrigin) {
        self.commands.extend(commands.into_iter().map(|command| (command, origin)));
    }

    pub fn take_commands(&mut self) -> Vec<(Command, CommandOrigin)> {
        take(&mut self.commands)
    }

    pub fn queue_behaviour_event(&mut self, definition: DefinitionId, handle: InstanceHandle, event: Event) {
        self.behaviour_events.push((definition, handle, event));
    }

    pub fn take_behaviour_events(&mut self) -> Vec<(DefinitionId, InstanceHandle, Event)> {
        take(&mut self.behaviour_events)
    }

    /// Queues a removal, and says whether it is the only one. If it is not, a caller further up is working through
    /// them.
    pub fn queue_removal(&mut self, handle: InstanceHandle, reason: RemoveReason) -> bool {
        self.removals.push_back((handle, reason));
        self.removals.len() == 1
    }

    pub fn current_removal(&self) -> Option<(InstanceHandle, RemoveReason)> {
        self.removals.front().copied()
    }

    pub fn finish_removal(&mut self) {
        self.removals.pop_front();
    }

    /// The activations that any change made now counts as the doing of.
    pub fn credit(&self) -> Credit {
        self.credit
    }

    pub fn replace_credit(&mut self, credit: Credit) -> Credit {
        replace(&mut self.credit, credit)
    }

    pub fn lineage(&self) -> Lineage {
        self.lineage
    }

    pub fn set_lineage(&mut self, lineage: Lineage) {
        self.lineage = lineage;
    }

    /// The context of the rule whose action is running.
    pub fn rule(&self) -> Option<&Arc<RuleContext>> {
        self.rule.as_ref()
    }

    pub fn replace_rule(&mut self, rule: Option<Arc<RuleContext>>) -> Option<Arc<RuleContext>> {
        replace(&mut self.rule, rule)
    }
}
