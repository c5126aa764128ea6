//! The layout of agents' running trees. A save carries the text of each, so that a load can tell that a tree has
//! changed, and can still leave its states properly.

use std::sync::Arc;

use pique_core::{AgentId, Name};
use pique_statetree::{Instance, Wake};

use super::codec::{Reader, Stored, Writer, choice, nonsense, plain, record, require};
use super::take_up::Restart;
use crate::Error;
use crate::pack::{CompiledTree, TreeSnapshot};
use crate::sim::Agent;
use crate::sim::mind::{Ending, Mind, OpenTicket, RoleRun, Sleep, Will};

plain! { Instance, }
choice!(Ending { 0 => Done, 1 => Crowded, 2 => Failed, });
record!(OpenTicket { number, result, deadline, is_walk });
record!(Will { last_ticket, tickets, heading, legs, walk_failed });
record!(Sleep { wake, changed });

impl Stored for Wake {
    fn put(&self, out: &mut Writer<'_>) {
        out.put(&[self.deadline().wrapping_add(1), self.channels()]);
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        from.take().map(|[deadline, channels]: [u64; 2]| Wake::at(deadline.wrapping_sub(1)) | Wake::on(channels))
    }
}

/// What has become of a tree that a save names.
#[derive(Clone)]
pub(super) enum SavedTree {
    /// The pack has it as it was, at this index.
    Kept(u32),
    /// It has changed or gone. This is the old one, if that can still be compiled.
    Replaced(Option<Arc<CompiledTree>>),
}

impl Writer<'_> {
    fn tree(&mut self, tree: u32) {
        if self.is_new(|out| &mut out.trees, &tree) {
            let texts = &self.stage.content.tree_texts;
            self.put(&texts.names[tree as usize]);
            if !self.is_hash {
                self.put(&texts.edition(tree));
            }
        }
    }

    pub fn mind(&mut self, Mind { tree, roles, will }: &Mind, agent: &Agent) {
        self.tree(self.stage.content.archetypes[agent.archetype.index()].tree);
        self.put(tree);
        self.put(will);
        for role in roles {
            self.put(&role.as_ref().map(|role| ([role.run, role.deadline], role.custom_tree.is_some())));
            if let Some(role) = role {
                role.custom_tree.into_iter().for_each(|tree| self.tree(tree));
                self.put(&role.tree);
            }
        }
    }
}

impl Reader<'_> {
    fn tree(&mut self) -> Result<SavedTree, Error> {
        let read = |from: &mut Self| {
            let (name, edition): (Name, TreeSnapshot) = from.take()?;
            let texts = &from.amender.pack.tree_texts;
            if let Some(index) = texts.names.find(&name).filter(|&index| texts.edition(index) == edition) {
                return Ok(SavedTree::Kept(index));
            } else if !texts.names.contains(&name) {
                from.amender.report(format!(
                    "the tree `{name}` is no longer in the pack, so those who ran it have left its states"
                ));
            }
            Ok(SavedTree::Replaced(from.amender.old_tree(&edition)))
        };
        self.once(|from| &mut from.trees, read)
    }

    /// Says whether an instance can go on with `wanted`. If it cannot, it is taken, to be stopped once the world is whole.
    fn goes_on(
        &mut self,
        at: (AgentId, Option<usize>),
        instance: &mut Instance,
        saved: &SavedTree,
        wanted: Option<u32>,
    ) -> bool {
        let trees = &self.amender.pack.trees;
        let old = match saved {
            SavedTree::Kept(index) if Some(*index) == wanted && instance.fits(&trees[*index as usize].tree) => {
                return true;
            }
            SavedTree::Kept(index) => Some(trees[*index as usize].clone()),
            SavedTree::Replaced(old) => old.clone(),
        };
        let (agent, layer, instance) = (at.0, at.1, std::mem::take(instance));
        self.endings.restarts.push(Restart {
            agent,
            layer,
            tree: old.filter(|old| instance.fits(&old.tree)),
            instance,
        });
        false
    }

    pub fn mind(&mut self, id: AgentId, agent: &Agent) -> Result<Mind, Error> {
        let (saved, mut tree, will) = (self.tree()?, self.take()?, self.take()?);
        let wanted = self.amender.content.archetypes[agent.archetype.index()].tree;
        self.goes_on((id, None), &mut tree, &saved, Some(wanted));
        Ok(Mind { tree, will, roles: [self.role_run(id, agent, 0)?, self.role_run(id, agent, 1)?] })
    }

    fn role_run(&mut self, id: AgentId, agent: &Agent, layer: usize) -> Result<Option<Box<RoleRun>>, Error> {
        let Some(([run, deadline], is_custom)): Option<([u64; 2], bool)> = self.take()? else { return Ok(None) };
        let (saved, mut tree): (_, Instance) = (is_custom.then(|| self.tree()).transpose()?, self.take()?);
        require(agent.parts[layer].is_some())?;
        let custom_tree = if let Some(SavedTree::Kept(index)) = saved { Some(index) } else { None };
        let goes_on = match &saved {
            // One that has finished stays so.
            _ if tree.progress().is_over() => true,
            Some(saved) => self.goes_on((id, Some(layer)), &mut tree, saved, custom_tree),
            None => require(tree.fits(&self.amender.pack.use_interest)).map(|()| true)?,
        };
        Ok(goes_on.then(|| RoleRun { run, custom_tree, tree, deadline }.into()))
    }
}
