//! Everything about one agent: its trees, tags and memory.

use pique_core::action::Stance;
use pique_core::{AgentId, Value};
use pique_interest::Phase;
use pique_statetree::Instance;
use serde::Serialize;

use super::{Link, link_to, named_facts, since, until};
use crate::pack::Tree;
use crate::sim::query::SimView;
use crate::sim::state::{Layer, Route, SavedContact, UNDECIDED, degrees};
use crate::world::World;

/// The most entries that are listed for each kind of memory. The most recent are kept.
const MAX_MEMORIES: usize = 24;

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
    /// The priority that an interest must beat to take control of the agent's body.
    priority: Option<i32>,
    tags: Vec<&'a str>,
    facts: Vec<(&'a str, Value)>,
    /// What the agent carries, waits for and thinks of others, as rows of a heading and a text.
    status_rows: Vec<(String, String)>,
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
    view: SimView<'a>,
    contacts: impl Iterator<Item = SavedContact<K>>,
    link: impl Fn(K) -> Option<Link<'a>>,
) -> Vec<Memory<'a>> {
    let mut recent: Vec<_> = contacts.collect();
    recent.sort_by_key(|&(.., sensed_at)| std::cmp::Reverse(sensed_at));
    let memories = recent.into_iter().filter_map(|(subject, (awareness, in_sight, noticed), [at, _], sensed_at)| {
        Some(Memory { subject: link(subject)?, awareness, in_sight, noticed, at, age: since(view, sensed_at) })
    });
    let mut memories: Vec<_> = memories.take(MAX_MEMORIES).collect();
    memories.sort_by_key(|memory| memory.subject.id);
    memories
}

fn status_rows(world: &World, id: AgentId) -> Vec<(String, String)> {
    let (view, mut rows) = (world.sim_view(), Vec::new());
    let (state, name_of) = (view.state, |id: AgentId| &view.state.agents[id].name);
    let mut add = |heading: &str, text: String| rows.push((heading.to_owned(), text));
    for instance in state.instances.attached_to(id).filter_map(|handle| state.instances.get(handle)) {
        add(
            if instance.held_by == Some(id) { "carries" } else { "has attached" },
            view.interest_ref(instance).to_string(),
        );
    }
    let held = state.instances.held_by(id).filter_map(|handle| state.instances.get(handle)?.carrier());
    held.filter(|&carrier| carrier != id).for_each(|dragged| add("drags", name_of(dragged).to_string()));
    if let Some((instance, ahead)) = world.view().agent(id).and_then(|agent| agent.place_in_queue()) {
        add("queues for", format!("{}, with {ahead} ahead", view.value_in_words(&Value::Interest(Some(instance)))));
    }
    if let Route::Routine(routine) = &state.agents[id].post.route {
        add("routine", format!("stop {} of {}", world.minds()[id].tickets.stop_of(routine) + 1, routine.stops.len()));
    }
    if let Some(turn) = state.turns.get(id).filter(|turn| turn.toward != view.facing(id)) {
        add("turning to", format!("{:.0}°", degrees(turn.toward)));
    }
    for (other, ends_at) in state.relations.personal_enemies(id).take(MAX_MEMORIES) {
        add("treats as an enemy", format!("{}, for {:.0} s more", name_of(other), until(view, ends_at).unwrap_or(0.0)));
    }
    for (other, fact, code) in state.relations.opinions_of(id).take(MAX_MEMORIES) {
        let fact = &view.content.names.opinions.all()[fact.index()];
        let value = view.value_in_words(&view.value(fact.start.kind(), code));
        add(&format!("opinion of {}", name_of(other)), format!("{} is {value}", fact.name));
    }
    rows
}

pub fn agent(world: &World, id: AgentId) -> Option<impl Serialize> {
    let (view, public) = (world.sim_view(), world.view().agent(id)?);
    let (agent, content) = (view.state.agents.get(id)?, view.content);
    let (mind, percepts) = (&world.minds()[id], &view.state.percepts[id]);
    let own = agent.own_tree(content);
    let roles = agent.played_roles().filter_map(|(layer, assignment)| {
        let held = view.role_view(assignment)?;
        let states = mind.roles[layer].as_ref().map(|run| states(run.definition(content), &run.tree, &[]));
        Some(Role {
            name: &held.role.name,
            interest: Link { id: held.instance.id.0, name: &view.definition(held.instance).name },
            phase: assignment.phase,
            is_overlay: held.role.overlay,
            states: states.unwrap_or_default(),
        })
    });
    let thing = |handle| {
        let instance = view.state.instances.get(handle)?;
        Some(Link { id: instance.id.0, name: &view.definition(instance).name })
    };
    Some(Agent {
        id: id.to_bits(),
        name: public.name(),
        archetype: public.archetype(),
        faction: public.faction(),
        at: public.position(),
        light: super::reach::light_on(world, id),
        stance: public.stance(),
        is_knocked_out: public.is_knocked_out(),
        alert: public.alert(),
        alert_decays_in: until(view, agent.alert_decays_at),
        priority: agent.priority_to_beat(Layer::Body, view.state.tick).filter(|&priority| priority != UNDECIDED),
        tags: public.tags().collect(),
        facts: named_facts(view, public.facts()),
        status_rows: status_rows(world, id),
        states: states(&own.tree, &mind.tree, &own.priorities),
        roles: roles.collect(),
        enemies: memories(view, percepts.enemies.saved_contacts(), |enemy| link_to(view, enemy)),
        things: memories(view, percepts.interests.contacts().into_iter(), thing),
    })
}
