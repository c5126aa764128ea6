//! Where it is worth going. The goal's pattern and the mission's objectives name some things, and the level holds others
//! that a player can use.

use glam::Vec3;
use pique::inspect::{self, ObjectiveText};
use pique::{AgentId, Error, InterestId, InterestView, Name, Refusal, World};
use pique_edit::Node;

use super::plan::Deed;
use crate::pattern::Pattern;
use crate::player::Player;

/// A survey keeps at most this many of the nearest things that the goal names, and as many others.
const MAX_TARGETS: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject {
    Instance(InterestId),
    Agent(AgentId),
    Place,
}

#[derive(Clone)]
pub(super) struct Target {
    pub subject: Subject,
    pub name: Name,
    /// Where the player should stand, or where the subject is if there is no way there.
    pub at: Vec3,
    pub is_reachable: bool,
}

/// What a player could go for, at one moment.
#[derive(Clone, Default)]
pub(super) struct Survey {
    /// The things that the goal or the next objective names.
    pub leads: Vec<Target>,
    /// The other instances that she can use.
    pub others: Vec<Target>,
    /// A name for each thing that she can do now. A deed that adds to these has probably helped.
    pub options: Vec<String>,
}

pub(super) struct Hints {
    goal: Node,
    /// The objectives that lead to the goal, in order.
    objectives: Vec<ObjectiveText>,
    /// The regions, and the doors and the links that the goal names.
    places: Vec<(Name, Vec3)>,
    last_placed: Option<InterestId>,
}

impl Hints {
    pub fn new(world: &World, player: Player, goal: &Pattern) -> Self {
        let (goal, scene) = (goal.written.clone(), inspect::scene(world));
        let (mut objectives, name) = (inspect::objective_texts(world, player.0), goal.text_of("name"));
        match (goal.text_of("event"), objectives.iter().position(|it| Some(it.name.as_str()) == name)) {
            (Some("objective_done"), Some(index)) if objectives[index].is_optional => {
                objectives = vec![objectives.swap_remove(index)]
            }
            (Some("objective_done" | "mission_won"), _) => objectives.retain(|it| !it.is_optional),
            _ => objectives.clear(),
        }
        let doors = scene.doors.iter().map(|door| (door.name, door.from.midpoint(door.to)));
        let links =
            scene.links.iter().zip(&scene.link_names).flat_map(|(link, &name)| [(name, link.0), (name, link.1)]);
        let mut places = inspect::points_in_regions(world);
        places.extend(doors.chain(links).filter(|it| Some(it.0) == name).map(|(name, at)| (name.into(), at)));
        let last_placed = world.view().interests().map(InterestView::id).max();
        Self { goal, objectives, places, last_placed }
    }

    pub fn if_placed(&self, id: InterestId) -> Option<InterestId> {
        Some(id).filter(|_| Some(id) <= self.last_placed)
    }

    /// How many of the objectives that lead to the goal are among the deeds.
    pub fn objectives_done(&self, deeds: &[Deed]) -> usize {
        self.objectives.iter().filter(|it| deeds.contains(&Deed::Objective(it.name.clone()))).count()
    }

    pub fn survey(&self, world: &World, player: Player, deeds: &[Deed]) -> Survey {
        let (view, here) = (world.view(), player.position(world));
        let objective = self.objectives.iter().find(|it| !deeds.contains(&Deed::Objective(it.name.clone())));
        let objective = objective.map(|it| words_of(&it.words)).unwrap_or_default();
        let is_named = |name: &str, fields: &[&str]| {
            fields.iter().any(|field| self.goal.text_of(field) == Some(name))
                || !objective.is_empty() && objective.contains(&words_of(name))
        };
        let target = |subject, name: &str, at: [f32; 3]| Target {
            subject,
            name: name.into(),
            at: at.into(),
            is_reachable: true,
        };
        let (mut leads, mut others, mut options) = (Vec::new(), Vec::new(), Vec::new());
        let can_use =
            |id| matches!(world.can_use(player.0, id, None), Ok(()) | Err(Error::Refused(Refusal::OutOfReach)));
        for instance in view.interests().filter(|it| it.carrier() != Some(player.0)) {
            let is_lead = match self.goal.text_of("label") {
                Some(label) => instance.label() == Some(label),
                None => is_named(instance.name(), &["interest"]),
            };
            if is_lead || can_use(instance.id()) {
                let list = if is_lead { &mut leads } else { &mut others };
                list.push(target(Subject::Instance(instance.id()), instance.name(), instance.position()));
            }
        }
        let agents = view
            .agents()
            .filter(|it| it.id() != player.0 && !it.is_knocked_out() && is_named(it.name(), &["agent", "target"]));
        leads.extend(agents.map(|it| target(Subject::Agent(it.id()), it.name(), it.position())));
        let places = self.places.iter().filter(|(name, _)| is_named(name, &["name"]));
        leads.extend(places.map(|(name, at)| target(Subject::Place, name, (*at).into())));
        leads.extend(self.goal_point().map(|at| target(Subject::Place, "the goal's position", at)));
        for list in [&mut leads, &mut others] {
            list.sort_by_key(|it| it.at.distance_squared(here).to_bits());
            list.truncate(MAX_TARGETS);
        }
        let points: Vec<Vec3> = leads.iter().chain(&others).map(|it| it.at).collect();
        for (target, place) in
            leads.iter_mut().chain(&mut others).zip(inspect::places_to_stand(world, player.0, &points))
        {
            (target.at, target.is_reachable) = (place.unwrap_or(target.at), place.is_some());
            match target.subject {
                Subject::Instance(id) if target.is_reachable && can_use(id) => {
                    options.push(format!("{} {:?}", target.name, self.if_placed(id)))
                }
                Subject::Place if target.is_reachable => options.push(target.name.to_string()),
                _ => {}
            }
        }
        others.retain(|it| it.is_reachable);
        let keys = inspect::offered_keys(world, player.0, None, None);
        options.extend(keys.iter().map(|key| format!("key {}", key.action)));
        Survey { leads, others, options }
    }

    fn goal_point(&self) -> Option<[f32; 3]> {
        let numbers = self.goal.field("at")?.children.iter().filter_map(|number| number.text.parse().ok());
        numbers.collect::<Vec<f32>>().try_into().ok()
    }
}

/// Splits text into words in lower case, each with a space on both sides. So "the silver plate" holds "SilverPlate".
fn words_of(text: &str) -> String {
    let (mut words, mut previous) = (" ".to_owned(), ' ');
    for letter in text.chars().chain([' ']) {
        if previous.is_alphanumeric() && !letter.is_alphanumeric() || previous.is_lowercase() && letter.is_uppercase() {
            words.push(' ');
        }
        words.extend(letter.to_lowercase().filter(|_| letter.is_alphanumeric()));
        previous = letter;
    }
    words
}
