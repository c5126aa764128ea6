//! Everything about one agent: its trees, tags and memory.

use pique_interest::Phase;
use pique_perception::Contact;
use pique_statetree::Instance;
use serde::Serialize;

use super::{Link, link_to, since, until};
use crate::pack::Tree;
use crate::sim::Stage;
use crate::{AgentId, Stance, Value, World};

/// Of each kind of memory, the most recent.
const MOST_MEMORIES: usize = 24;

#[derive(Serialize)]
struct Agent<'a> {
    id: u64,
    name: &'a str,
    archetype: &'a str,
    faction: &'a str,
    at: [f32; 3],
    light: f32,
    stance: Stance,
    is_knocked_out: bool,
    alert: &'a str,
    alert_decays_in: Option<f64>,
    /// What an interest must pass to take its body.
    priority: Option<i32>,
    tags: Vec<&'a str>,
    facts: Vec<(&'a str, Value)>,
    states: Vec<State<'a>>,
    roles: Vec<Role<'a>>,
    enemies: Vec<Memory<'a>>,
    things: Vec<Memory<'a>>,
}

#[derive(Serialize)]
struct State<'a> {
    name: &'a str,
    depth: usize,
    is_active: bool,
    priority: Option<i32>,
}

#[derive(Serialize)]
struct Role<'a> {
    name: &'a str,
    interest: Link<'a>,
    phase: Option<Phase>,
    is_overlay: bool,
    states: Vec<State<'a>>,
}

#[derive(Serialize)]
struct Memory<'a> {
    subject: Link<'a>,
    awareness: f32,
    in_sight: bool,
    noticed: bool,
    at: [f32; 3],
    age: f64,
}

fn states<'a>(tree: &'a Tree, running: &Instance, priorities: &[Option<i32>]) -> Vec<State<'a>> {
    let active = running.active(tree);
    let priority = |state: pique_statetree::StateId| priorities.get(state.index()).copied().flatten();
    let states = tree.states().map(|state| State {
        name: tree.state_name(state),
        depth: tree.path(state).len().saturating_sub(1),
        is_active: active.contains(&state),
        priority: priority(state).filter(|&own| tree.parent(state).and_then(priority) != Some(own)),
    });
    states.collect()
}

fn memories<'a, K: Copy>(
    stage: Stage<'a>,
    contacts: &[Contact<K>],
    link: impl Fn(K) -> Option<Link<'a>>,
) -> Vec<Memory<'a>> {
    let mut recent: Vec<_> = contacts.iter().collect();
    recent.sort_by_key(|contact| std::cmp::Reverse(contact.sensed_at));
    let memories = recent.into_iter().filter_map(|contact| {
        let Contact { awareness, in_sight, noticed, position: at, .. } = *contact;
        let age = since(stage, contact.sensed_at);
        Some(Memory { subject: link(contact.subject)?, awareness, in_sight, noticed, at, age })
    });
    let mut memories: Vec<_> = memories.take(MOST_MEMORIES).collect();
    memories.sort_by_key(|memory| memory.subject.id);
    memories
}

pub fn agent(world: &World, id: AgentId) -> Option<impl Serialize> {
    let (stage, view) = (world.view().0, world.view().agent(id)?);
    let (agent, content) = (stage.state.agent(id)?, stage.content);
    let (mind, percepts) = (&world.minds.minds[id.index()], &stage.state.percepts[id.index()]);
    let own = &content.trees[content.archetypes[agent.archetype.index()].tree as usize];
    let roles = agent.parts().filter_map(|(layer, part)| {
        let casting = stage.casting(part)?;
        let states = mind.roles[layer].as_ref().map(|run| {
            let custom = run.custom_tree.and_then(|tree| content.trees.get(tree as usize));
            states(custom.map_or(&content.use_interest, |custom| &custom.tree), &run.tree, &[])
        });
        Some(Role {
            name: &casting.role.name,
            interest: Link { id: casting.instance.id.0, name: &stage.definition(casting.instance).name },
            phase: part.phase,
            is_overlay: casting.role.overlay,
            states: states.unwrap_or_default(),
        })
    });
    let thing = |handle| {
        let instance = stage.state.instances.get(handle)?;
        Some(Link { id: instance.id.0, name: &stage.definition(instance).name })
    };
    Some(Agent {
        id: id.to_bits(),
        name: view.name(),
        archetype: view.archetype(),
        faction: view.faction(),
        at: view.position(),
        light: super::light_on(world, id),
        stance: view.stance(),
        is_knocked_out: view.is_knocked_out(),
        alert: view.alert(),
        alert_decays_in: until(stage, agent.alert_decays_at),
        priority: agent.claim(crate::sim::agent::BODY, stage.state.tick).filter(|&priority| priority != i32::MAX),
        tags: view.tags().collect(),
        facts: view.facts().collect(),
        states: states(&own.tree, &mind.tree, &own.priorities),
        roles: roles.collect(),
        enemies: memories(stage, percepts.enemies.contacts(), |enemy| link_to(stage, enemy)),
        things: memories(stage, percepts.things.contacts(), thing),
    })
}
