//! Calls the game's own actions and behaviours. Their commands count as the doing of the activation that called them,
//! just as the same steps would in a pack.

use pique_core::action::Call;
use pique_core::{AgentId, DefinitionId};

use crate::api::{ActionContext, Command, Event, FactOwner};
use crate::sim::host::View;
use crate::sim::ordered::Sim;
use crate::sim::state::{CommandOrigin, Context, Credit, InstanceHandle};

/// Hands calls of one of the game's actions to its code, and queues the commands that come back.
pub(super) fn call_game(sim: &mut Sim<'_>, calls: &[(&Call, Context)]) {
    let (view, extensions) = (sim.view(), &sim.content.extensions);
    let present = |id: Option<AgentId>| id.filter(|&id| view.state.agents.exists(id));
    let for_game = |context: &Context| ActionContext {
        agent: present(context.agent),
        target: present(context.target),
        position: Some(context.position.into()),
        source: context.source.and_then(|source| Some(view.state.instances.get(source)?.id)),
    };
    if !calls.first().is_some_and(|(call, _)| extensions.has_action(call)) {
        return;
    }
    let given: Vec<_> = calls.iter().map(|(call, context)| (*call, for_game(context))).collect();
    let sources = calls.iter().filter_map(|(_, context)| context.source);
    let removed: Vec<_> = sources.filter(|&source| view.state.instances.live(source).is_none()).collect();
    let world = View { sim: view, sources: &removed };
    let mut next = 0;
    for command in sim.setup.host_log.ask_for_commands(|commands| extensions.run_action(&given, world, commands)) {
        // A batch's commands usually come in the order of its calls, so the search goes on from the last one's.
        let mut indices = (next..calls.len()).chain(0..next);
        let index = indices.find(|&index| calls.len() == 1 || concerns(&command, given[index].1));
        next = index.unwrap_or(next);
        let origin = |index: usize| CommandOrigin { credit: calls[index].1.credit, source: calls[index].1.source };
        sim.pending.queue_commands([command], index.map(origin).unwrap_or_default());
    }
}

/// Whether a command of a batch is about the agent, the target or the source of one of its calls.
fn concerns(command: &Command, call: ActionContext) -> bool {
    match *command {
        Command::SetTag(id, ..) | Command::SetFact(FactOwner::Agent(id), ..) => {
            [call.agent, call.target].contains(&Some(id))
        }
        Command::SetFact(FactOwner::Interest(id), ..) | Command::RemoveInterest(id) => call.source == Some(id),
        Command::Run(_, context) | Command::RunNamed(_, context) | Command::Raise(_, context) => {
            context.agent.map_or(context.source.is_some() && context.source == call.source, |id| call.agent == Some(id))
        }
        _ => false,
    }
}

/// Gives an event to the game's behaviour for its instance.
pub(super) fn call_behaviour(sim: &mut Sim<'_>, definition: DefinitionId, handle: InstanceHandle, event: &Event) {
    if let Some(behaviour) = &sim.content.behaviours[definition.index()] {
        let world = View { sim: sim.view(), sources: &[handle] };
        let commands = sim.setup.host_log.ask_for_commands(|commands| behaviour.on_event(event, world, commands));
        let credit = Credit::to(sim.state.instances.get(handle).and_then(|instance| instance.activation));
        sim.pending.queue_commands(commands, CommandOrigin { credit, source: Some(handle) });
    }
}
