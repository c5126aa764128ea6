//! Everything about one instance of an interest: its seats, its family and its chain.

use std::collections::BTreeSet;

use glam::{Vec2, Vec3Swizzles};
use pique_core::action::{Step, Steps, WorldStep};
use pique_core::{AgentId, Value};
use pique_interest::{Definition, Phase};
use serde::Serialize;

use super::{Link, link_to, named_facts, since, until};
use crate::api::InterestId;
use crate::pack::Content;
use crate::sim::query::SimView;
use crate::sim::state::Instance;
use crate::world::World;

/// The most entries that are sent in any list of agents or instances.
const MOST: usize = 40;

#[derive(Serialize)]
struct InstanceDetails<'a> {
    id: u64,
    name: &'a str,
    label: Option<&'a str>,
    at: [f32; 3],
    priority: i32,
    is_active: bool,
    /// Whether its activation began before the pack was changed.
    is_outdated: bool,
    age: f64,
    expires_in: Option<f64>,
    ready_in: Option<f64>,
    count: u32,
    cause: Option<Link<'a>>,
    rides_on: Option<Link<'a>>,
    held_by: Option<Link<'a>>,
    /// The file and the line of its definition.
    source: Option<(String, u32)>,
    facts: Vec<(&'a str, Value)>,
    roles: Vec<Role<'a>>,
    aware: Vec<Link<'a>>,
    family: Vec<FamilyMember<'a>>,
    took_part: Vec<Link<'a>>,
    spawned_by: Vec<ChainLink<'a>>,
    spawns: Vec<ChainLink<'a>>,
}

#[derive(Serialize)]
struct Role<'a> {
    name: &'a str,
    min: u32,
    max: u32,
    filled: usize,
    members: Vec<(Link<'a>, Option<Phase>)>,
    queue: Vec<Link<'a>>,
    /// The X and Z of each seat that is laid out.
    seats: Vec<Vec2>,
}

#[derive(Serialize)]
struct FamilyMember<'a> {
    id: u64,
    name: &'a str,
    is_root: bool,
    is_active: bool,
}

/// One step of a spawn chain, in which one definition spawns another, with its distance from the inspected one.
#[derive(Serialize)]
struct ChainLink<'a> {
    name: &'a str,
    hook: &'static str,
    depth: usize,
    is_bound: bool,
}

pub fn instance(world: &World, id: InterestId) -> Option<impl Serialize> {
    let (view, public) = (world.sim_view(), world.view().interest(id)?);
    let instance = view.state.instances.with_id(id)?;
    let links = |ids: &mut dyn Iterator<Item = &AgentId>| ids.take(MOST).filter_map(|&id| link_to(view, id)).collect();
    let kin = view.state.instances.iter_live().map(|(_, instance)| instance);
    let kin = kin.filter(|other| other.id == id || (other.family.is_some() && other.family == instance.family));
    let family = instance.family.and_then(|family| view.state.families.get(family));
    let (content, own) = (view.content, instance.definition.index());
    let mut spawns = Vec::new();
    collect_spawn_chain(content, own, 1, &mut BTreeSet::from([own]), &mut spawns);
    let spawned_by = content.interests.iter().take(content.names.interests.len()).flat_map(|parent| {
        let links = children(content, parent).into_iter().filter(move |&(child, ..)| child == own);
        links.map(|(_, hook, is_bound)| ChainLink { name: &parent.name, hook, depth: 1, is_bound })
    });
    let source = content.sources.locate(content.interests[own].span);
    Some(InstanceDetails {
        id: id.0,
        name: public.name(),
        label: public.label(),
        at: public.position(),
        priority: instance.effective_priority(content),
        is_active: instance.activation.is_some(),
        is_outdated: instance.version != instance.definition,
        age: since(view, instance.spawned_at),
        expires_in: instance.expires_at.and_then(|tick| until(view, tick)),
        ready_in: until(view, instance.ready_at),
        count: instance.count,
        cause: instance.cause.and_then(|id| link_to(view, id)),
        rides_on: instance.carrier().and_then(|id| link_to(view, id)),
        source: source.and_then(|it| Some((it.path.file_name()?.to_string_lossy().into_owned(), it.line))),
        facts: named_facts(view, public.facts()),
        held_by: instance.held_by.and_then(|id| link_to(view, id)),
        roles: roles(view, instance),
        aware: links(&mut instance.known_by.iter()),
        family: kin
            .take(MOST)
            .map(|it| FamilyMember {
                id: it.id.0,
                name: &view.definition(it).name,
                is_root: it.is_root,
                is_active: it.activation.is_some(),
            })
            .collect(),
        took_part: links(&mut family.into_iter().flat_map(|family| family.participants())),
        spawned_by: spawned_by.take(MOST).collect(),
        spawns,
    })
}

fn roles<'a>(view: SimView<'a>, instance: &Instance) -> Vec<Role<'a>> {
    let group = instance.activation.and_then(|activation| view.state.activations.get(activation));
    let member = |&id: &AgentId| {
        let (_, assignment) = view
            .state
            .agents
            .get(id)?
            .held_roles()
            .find(|(_, assignment)| Some(assignment.activation) == instance.activation)?;
        Some((link_to(view, id)?, assignment.phase))
    };
    let roles = view.definition(instance).roles.iter().enumerate().map(|(index, role)| {
        let members = group.and_then(|group| group.members.get(index)).map_or(&[][..], |members| members);
        let offsets = role.seats.iter().take(MOST).map(|seat| Vec2::new(seat.offset[0], seat.offset[2]));
        Role {
            name: &role.name,
            min: role.min,
            max: role.max,
            filled: members.len(),
            queue: view.queue_for(instance, index).iter().take(MOST).filter_map(|&id| link_to(view, id)).collect(),
            members: members.iter().take(MOST).filter_map(member).collect(),
            seats: offsets.map(|offset| instance.position.xz() + instance.facing.rotate(offset)).collect(),
        }
    });
    roles.collect()
}

fn collect_spawn_chain<'a>(
    content: &'a Content,
    from: usize,
    depth: usize,
    visited: &mut BTreeSet<usize>,
    out: &mut Vec<ChainLink<'a>>,
) {
    for (child, hook, is_bound) in children(content, &content.interests[from]) {
        if out.len() < MOST {
            out.push(ChainLink { name: &content.interests[child].name, hook, depth, is_bound });
            if visited.insert(child) {
                collect_spawn_chain(content, child, depth + 1, visited, out);
            }
        }
    }
}

/// The definitions that a definition's hooks can spawn, directly or through named actions. Each comes with its hook,
/// and whether the child is bound.
fn children(content: &Content, definition: &Definition) -> Vec<(usize, &'static str, bool)> {
    let own = &definition.hooks;
    let hooks = [
        ("on_spawn", &own.on_spawn),
        ("on_activate", &own.on_activate),
        ("on_complete", &own.on_complete),
        ("on_cancel", &own.on_cancel),
        ("after_use", &own.after_use),
    ];
    let of_roles = definition.roles.iter().map(|role| &role.hooks).flat_map(|role| {
        [
            ("on_join", &role.on_join),
            ("on_interact", &role.on_interact),
            ("on_complete", &role.on_complete),
            ("on_leave", &role.on_leave),
        ]
    });
    let mut found = Vec::new();
    for (hook, steps) in hooks.into_iter().chain(of_roles) {
        let (mut waiting, mut visited): (Vec<&Steps>, _) = (vec![steps], BTreeSet::new());
        while let Some(steps) = waiting.pop() {
            for step in steps.iter() {
                match step {
                    Step::OnWorld(WorldStep::Spawn(spawn)) => {
                        let link = (spawn.definition.index(), hook, spawn.bound);
                        if !found.contains(&link) {
                            found.push(link);
                        }
                    }
                    Step::Run(action, _) if visited.insert(action.index()) => {
                        waiting.push(&content.actions[action.index()])
                    }
                    _ => waiting.extend(step.children()),
                }
            }
        }
    }
    found
}
