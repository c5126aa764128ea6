//! What play mode shows of a scenario's `mission` and `hud`.

use pique_core::{AgentId, Name};
use serde::Serialize;

use super::controls::{AIM_METRES, nearest_in_sight, victim};
use crate::pack::Message;
use crate::sim::output::Warnings;
use crate::sim::query::{Bindings, Evaluator, SimView};
use crate::sim::state::{Life, LookTarget};
use crate::world::World;

#[derive(Default, Serialize)]
pub struct Hud<'a> {
    objectives: Vec<Objective>,
    /// Whether the mission was won, and its rating or the reason for losing, once it has ended.
    result: Option<(bool, &'a str)>,
    figures: Vec<String>,
    status: Vec<String>,
    warnings: Vec<String>,
    /// Each reason for suspecting the player, with the names of those who have it.
    suspicions: Vec<(String, Vec<&'a str>)>,
    /// How many NPCs have the player in view, whatever they think of her.
    watchers: usize,
}

#[derive(Serialize)]
struct Objective {
    text: String,
    is_done: bool,
    is_optional: bool,
}

/// One of the scenario's own keys, which would do something now.
#[derive(Serialize)]
pub struct OfferedKey<'a> {
    pub letter: &'a str,
    pub text: String,
    #[serde(skip)]
    pub action: &'a str,
    #[serde(skip)]
    pub target: Option<AgentId>,
}

fn evaluator(view: SimView<'_>, own: AgentId, target: Option<AgentId>) -> Evaluator<'_> {
    Evaluator::new(view, Bindings { own: Some(own), target, source: None, here: view.position(own) })
}

pub fn hud(world: &World, player: AgentId) -> Hud<'_> {
    let (view, mut hud, ignored) = (world.sim_view(), Hud::default(), &mut Warnings::default());
    let Some(plan) = view.setup.plan.as_deref().filter(|_| view.state.agents.exists(player)) else { return hud };
    let own = evaluator(view, player, None);
    let texts =
        |messages: &[Message]| messages.iter().filter_map(|it| own.message(it, &mut Warnings::default())).collect();
    (hud.status, hud.warnings) = (texts(&plan.hud.status), texts(&plan.hud.warnings));
    if let Some(mission) = &plan.mission {
        let result = view.state.mission.result();
        hud.result = result.map(|it| (it.is_won, it.text.as_str()));
        hud.figures =
            result.map_or_else(|| texts(&mission.figures), |it| it.figures.iter().map(ToString::to_string).collect());
        hud.objectives.extend(mission.objectives.iter().map(|it| Objective {
            text: own.fill(&it.message.text, ignored).unwrap_or_else(|_| it.name.to_string()),
            is_done: view.state.mission.is_done(&it.name),
            is_optional: it.is_optional,
        }));
    }
    for (id, agent) in view.state.agents.iter().filter(|(_, it)| !it.is_player && it.life != Life::KnockedOut) {
        hud.watchers += usize::from(view.has_in_view(id, LookTarget::Agent(player)));
        let theirs = evaluator(view, id, Some(player));
        let written = plan.hud.suspicions.iter().find_map(|it| theirs.message(it, ignored));
        let Some(reason) = written.or_else(|| reason_as_enemy(view, id, player).map(str::to_owned)) else { continue };
        match hud.suspicions.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, names)) => names.push(&agent.name),
            None => hud.suspicions.push((reason, vec![&agent.name])),
        }
    }
    hud
}

fn reason_as_enemy(view: SimView<'_>, id: AgentId, player: AgentId) -> Option<&'static str> {
    let enemies = &view.state.percepts[id].enemies;
    let contact = enemies.get(player)?;
    Some(match (enemies.sees(player), contact.noticed) {
        (true, _) => "Sees you",
        (_, true) => "Looking for you",
        _ => "Caught a glimpse of you",
    })
}

/// The keys that apply now, for a player whose pointer is at that place.
pub fn keys_with_pointer(world: &World, player: AgentId, pointer: Option<[f32; 3]>) -> Vec<OfferedKey<'_>> {
    let aimed = pointer.and_then(|at| nearest_in_sight(world, player, at, AIM_METRES));
    offered_keys(world, player, victim(world, player).map(|it| it.id()), aimed.map(|it| it.id()))
}

/// The keys that apply now, given who is nearest in reach and who is at the pointer. Of those with one letter, the first counts.
pub fn offered_keys(
    world: &World,
    player: AgentId,
    near: Option<AgentId>,
    aimed: Option<AgentId>,
) -> Vec<OfferedKey<'_>> {
    let (view, mut offered) = (world.sim_view(), Vec::<OfferedKey<'_>>::new());
    let is_awake = view.state.agents.get(player).is_some_and(|it| it.life != Life::KnockedOut);
    for key in view.setup.plan.iter().filter(|_| is_awake).flat_map(|plan| &plan.hud.keys) {
        let target = if key.is_aimed { aimed } else { near };
        if offered.iter().all(|it| *it.letter != *key.letter)
            && let Some(text) = evaluator(view, player, target).message(&key.message, &mut Warnings::default())
        {
            offered.push(OfferedKey { letter: &key.letter, text, action: &key.action, target });
        }
    }
    offered
}

/// The letters of the scenario's own keys, in order, each once.
pub fn key_letters(world: &World) -> Vec<Name> {
    let keys = world.sim_view().setup.plan.iter().flat_map(|plan| &plan.hud.keys);
    let mut letters: Vec<Name> = keys.map(|key| key.letter.clone()).collect();
    letters.sort();
    letters.dedup();
    letters
}

/// One of the mission's objectives, with the words that tell what it is about.
pub struct ObjectiveText {
    pub name: Name,
    pub is_optional: bool,
    /// The text that the player reads, followed by the source of the condition.
    pub words: String,
}

pub fn objective_texts(world: &World, player: AgentId) -> Vec<ObjectiveText> {
    let view = world.sim_view();
    let mission = view.setup.plan.iter().filter(|_| view.state.agents.exists(player)).flat_map(|plan| &plan.mission);
    let texts = mission.flat_map(|mission| &mission.objectives).map(|it| {
        let text = evaluator(view, player, None).fill(&it.message.text, &mut Warnings::default()).unwrap_or_default();
        let span = it.message.when.as_ref().map(|condition| condition.span());
        let condition = span.and_then(|span| view.content.sources.file(span)?.text.get(span.range()));
        let words = format!("{text} {}", condition.unwrap_or_default());
        ObjectiveText { name: it.name.clone(), is_optional: it.is_optional, words }
    });
    texts.collect()
}
