//! The layout of agents' running trees.
//!
//! A save carries the text of each tree, so that a load can tell that it has changed, and can still exit its states.

use std::sync::Arc;

use pique_core::{AgentId, Name};
use pique_statetree::{Instance as TreeInstance, Wake};

use super::codec::{SaveReader, SaveWriter, Stored, choice, corrupt, plain, record, require};
use super::rebuild::TreeRestart;
use crate::api::Error;
use crate::pack::{Channels, CompiledTree, TreeSnapshot};
use crate::sim::state::{
    Agent, BackgroundWalk, BodyTickets, FailedWalk, Layer, Mind, OpenTicket, RoleRun, Sleep, TicketResult, WalkFailure,
};

plain! { TreeInstance, }
choice!(TicketResult { 0 => Done, 1 => Crowded, 2 => Failed, });
record!(OpenTicket { number, result, deadline, is_walk });
record!(BodyTickets { last_number, open, walk_goal, legs_walked, walk_failed } added in 2 { last_failure, background_walk, is_using_stop });
record!(BackgroundWalk { ticket, next_check, since, is_there });
record!(FailedWalk { cause, goal, at, is_latest, count });
choice!(WalkFailure { 0 => NoRoute, 1 => Stuck, 2 => RefusedByGame, 3 => TimedOut, 4 => GoalKeptMoving, 5 => NoTouch, 6 => NotThere, 7 => SeatTaken, 8 => NoGoal, 9 => NoPlace, });
record!(Sleep { wake, changed });

impl Stored for Channels {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.put(&self.bits());
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.take().map(Self::from_bits_retain)
    }
}

impl Stored for Wake {
    fn put(&self, out: &mut SaveWriter<'_>) {
        // The usual deadline is `NEVER`, and adding one makes that the shortest number to write.
        out.put(&[self.deadline().wrapping_add(1), self.channels()]);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.take().map(|[deadline, channels]: [u64; 2]| Wake::at(deadline.wrapping_sub(1)) | Wake::on(channels))
    }
}

/// What has become of a tree that a save names.
#[derive(Clone)]
pub(super) enum SavedTree {
    /// The pack still has the tree as it was, at this index.
    Kept(u32),
    /// The tree has changed or gone. This is the old one, if that can still be compiled.
    Replaced(Option<Arc<CompiledTree>>),
}

impl SaveWriter<'_> {
    fn tree(&mut self, tree: u32) {
        if self.is_first_mention(|out| &mut out.trees, &tree) {
            let texts = &self.view.content.tree_texts;
            self.put(&texts.names[tree as usize]);
            if !self.is_hash {
                self.put(&texts.snapshot(tree));
            }
        }
    }

    pub fn mind(&mut self, Mind { tree, roles, tickets }: &Mind, agent: &Agent) {
        self.tree(agent.archetype(self.view.content).tree);
        self.put(tree);
        self.put(tickets);
        for role in roles {
            self.put(&role.is_some());
            if let Some(RoleRun { run_serial, deadline, custom_tree, tree }) = role.as_deref() {
                self.put(&([*run_serial, *deadline], custom_tree.is_some()));
                if let Some(custom_tree) = custom_tree {
                    self.tree(*custom_tree);
                }
                self.put(tree);
            }
        }
    }
}

impl SaveReader<'_> {
    fn tree(&mut self) -> Result<SavedTree, Error> {
        let read = |from: &mut Self| {
            let (name, snapshot): (Name, TreeSnapshot) = from.take()?;
            let texts = &from.migrator.pack.tree_texts;
            if let Some(index) = texts.names.find(&name).filter(|&index| texts.snapshot(index) == snapshot) {
                return Ok(SavedTree::Kept(index));
            } else if !texts.names.contains(&name) {
                from.migrator.report(format!(
                    "the tree `{name}` is no longer in the pack, so those who ran it have left its states"
                ));
            }
            Ok(SavedTree::Replaced(from.migrator.old_tree(&snapshot)))
        };
        self.mention(|from| &mut from.trees, read)
    }

    /// Says whether a running tree can go on as the tree at the index `wanted`. If it cannot, it is taken away, to be
    /// stopped once the world is whole.
    fn keep_or_restart(
        &mut self,
        (agent, layer): (AgentId, Option<Layer>),
        instance: &mut TreeInstance,
        saved: &SavedTree,
        wanted: Option<u32>,
    ) -> bool {
        let trees = &self.migrator.pack.trees;
        let old_tree = match saved {
            SavedTree::Kept(index) if Some(*index) == wanted && instance.fits(&trees[*index as usize].tree) => {
                return true;
            }
            SavedTree::Kept(index) => Some(trees[*index as usize].clone()),
            SavedTree::Replaced(old) => old.clone(),
        };
        let old_tree = old_tree.filter(|old| instance.fits(&old.tree));
        self.fixups.restarts.push(TreeRestart { agent, layer, old_tree, instance: std::mem::take(instance) });
        false
    }

    pub fn mind(&mut self, id: AgentId, agent: &Agent) -> Result<Mind, Error> {
        let (saved, mut tree, tickets) = (self.tree()?, self.take()?, self.take()?);
        let wanted = agent.archetype(&self.migrator.content).tree;
        self.keep_or_restart((id, None), &mut tree, &saved, Some(wanted));
        let roles = [self.role_run(id, agent, Layer::Body)?, self.role_run(id, agent, Layer::Overlay)?];
        Ok(Mind { tree, roles, tickets })
    }

    fn role_run(&mut self, id: AgentId, agent: &Agent, layer: Layer) -> Result<Option<Box<RoleRun>>, Error> {
        let Some(([run_serial, deadline], is_custom)): Option<([u64; 2], bool)> = self.take()? else { return Ok(None) };
        let (saved, mut tree): (_, TreeInstance) = (is_custom.then(|| self.tree()).transpose()?, self.take()?);
        require(agent.role(layer).is_some())?;
        let custom_tree = if let Some(SavedTree::Kept(index)) = saved { Some(index) } else { None };
        let goes_on = match &saved {
            // A tree that has finished stays finished.
            _ if tree.progress().is_over() => true,
            Some(saved) => self.keep_or_restart((id, Some(layer)), &mut tree, saved, custom_tree),
            None => require(tree.fits(&self.migrator.pack.use_interest)).map(|()| true)?,
        };
        Ok(goes_on.then(|| RoleRun { run_serial, custom_tree, tree, deadline }.into()))
    }
}
