//! Stops a sound that multiplies itself.
//!
//! A sound whose activation makes two more of its kind is heard again in the next tick, so the budgets of one reaction
//! never see the loop. A sound that makes only one goes on for ever, as a relay may be meant to.

use pique_core::source::Span;
use pique_core::{DefinitionId, key_of};

use crate::sim::ordered::Sim;
use crate::sim::state::{Echo, InstanceHandle};

/// A chain is stopped when it has branched this often, and this often more for each agent. So a shout that everyone
/// passes on a few times can still cross a crowd of any size.
const MAX_BRANCHES: u64 = 32;
const BRANCHES_PER_AGENT: u64 = 4;
/// A chain that has not branched for this many seconds is forgotten.
const CHAIN_MEMORY_SECONDS: f64 = 600.0;

/// The chain that a sound belongs to has been stopped.
pub(crate) struct ChainStopped;

/// Counts a spawn by one of `parent`'s activations. It gives the child's place in the chain, if both are sounds.
pub(crate) fn next_echo(
    sim: &mut Sim<'_>,
    parent: InstanceHandle,
    child: DefinitionId,
    span: Span,
) -> Result<Option<Echo>, ChainStopped> {
    let child = &sim.content.interests[child.index()];
    let instance = sim.state.instances.get(parent).filter(|_| child.senses.sound.is_some());
    let Some(instance) = instance.filter(|instance| instance.sound_range(sim.content).is_some()) else {
        return Ok(None);
    };
    let bit = |name: &str| 1 << (key_of(name) % 64);
    let own = instance.echo.as_deref().copied().unwrap_or(Echo { chain: instance.id.0, ..Echo::default() });
    let ancestors = own.ancestors | bit(&instance.played_definition(sim.content).name);
    if ancestors & bit(&child.name) != 0 {
        let most = MAX_BRANCHES + BRANCHES_PER_AGENT * sim.state.agents.slot_count() as u64;
        let (now, until) = (sim.state.tick, sim.after(CHAIN_MEMORY_SECONDS));
        let branches = sim.state.sense_queue.count_branches(own.chain, own.has_repeated, now, until);
        if branches > most {
            let message = format!("the sound `{}` keeps setting off more of itself, and was stopped", child.name);
            sim.warn(span, message);
            return Err(ChainStopped);
        }
        sim.state.instances.set_echo(parent, Echo { has_repeated: true, ..own });
    }
    Ok(Some(Echo { chain: own.chain, ancestors, has_repeated: false }))
}
