//! Play mode: turns the keys that are held into commands for a player's built-in body.
//!
//! The pack decides what a stride, a throw and a strike do. Each is a named action, which is offered if the pack has
//! it.

use pique::inspect::{self, Usable};
use pique::{ActionContext, AgentId, AgentView, Command, Pack, Stance, World};
use serde::{Deserialize, Serialize};

const STRIDE: &str = "PlayerStride";
const THROW: &str = "PlayerThrow";
const STRIKE: &str = "PlayerStrike";
const STRIDE_SECONDS: f64 = 0.4;
const THROW_METRES: f32 = 14.0;
/// The body gets a new destination this often, well before it has reached the last one.
const STEER_SECONDS: f64 = 0.1;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keys {
    /// The direction: -1, 0 or 1 along X and along Z.
    way: [i8; 2],
    run: bool,
    sneak: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum PlayerInput {
    /// Takes control of the first player, or releases it.
    Control(bool),
    Hold(Keys),
    Use,
    Strike,
    Throw([f32; 3]),
}

/// The actions that the page offers the player now.
#[derive(Serialize)]
pub struct Prompts<'a> {
    id: u64,
    /// The verb for the use key, and the name of what it applies to.
    usable: Option<(&'static str, String)>,
    victim: Option<&'a str>,
    can_strike: bool,
    throw_range: Option<f32>,
    light_and_awareness: [f32; 2],
}

pub struct Player {
    id: AgentId,
    keys: Keys,
    /// The keys that were last turned into commands.
    applied: Keys,
}

pub fn first_player(world: &World) -> Option<AgentId> {
    world.view().agents().map(AgentView::id).find(|&id| inspect::is_player(world, id))
}

impl Player {
    pub fn new(id: AgentId) -> Self {
        Self { id, keys: Keys::default(), applied: Keys::default() }
    }

    pub fn hold(&mut self, keys: Keys) {
        self.keys = keys;
    }

    /// Returns the commands for the held keys. Call this before each step.
    pub fn steer(&mut self, world: &World, pack: &Pack) -> Vec<Command> {
        let Some(agent) = world.view().agent(self.id) else { return Vec::new() };
        let (keys, before) = (self.keys, std::mem::replace(&mut self.applied, self.keys));
        let is_due = |seconds| world.tick().is_multiple_of(world.tick_at(seconds).max(1));
        let (is_moving, is_running) = (keys.way != [0, 0], keys.run && !keys.sneak);
        let mut commands = Vec::new();
        if keys.sneak != before.sneak {
            commands.push(Command::SetStance(self.id, if keys.sneak { Stance::Crouching } else { Stance::Standing }));
        }
        if is_moving && agent.roles().next().is_some() && keys.way != before.way {
            commands.push(Command::Leave(self.id));
        }
        let aim = self.aim(world, agent.position());
        if keys.way != before.way || (aim.is_some() && is_due(STEER_SECONDS)) {
            let [x, y, z] = aim.unwrap_or(agent.position());
            let walk = pack.compile_actions(&format!("[MoveTo(to: ({x:?}, {y:?}, {z:?}), run: {is_running})]"));
            commands.extend(walk.map(|walk| Command::Run(walk, ActionContext::agent(self.id))));
        }
        if aim.is_some() && is_running && is_due(STRIDE_SECONDS) {
            commands.extend(named(pack, STRIDE, ActionContext::agent(self.id)));
        }
        commands
    }

    /// Returns a point a short way ahead that the body can walk to in a straight line. Against a wall, the point lies
    /// along the wall, so that the body slides.
    fn aim(&self, world: &World, [x, y, z]: [f32; 3]) -> Option<[f32; 3]> {
        let [across, down] = self.keys.way.map(|way| f32::from(way.signum()));
        let length = Some((across * across + down * down).sqrt()).filter(|&length| length > 0.0)?;
        let (across, down) = (across / length, down / length);
        let tries = [(1.2, 0.0), (0.9, 0.4), (0.9, -0.4), (0.6, 0.0), (0.3, 0.5), (0.3, -0.5), (0.25, 0.0)];
        let points =
            tries.map(|(ahead, aside)| [x + across * ahead - down * aside, y, z + down * ahead + across * aside]);
        let mut reachable = points.into_iter().filter_map(|to| inspect::can_walk(world, self.id, to));
        reachable.find(|to| (to[0] - x) * across + (to[2] - z) * down > 0.05)
    }

    fn victim<'a>(&self, world: &'a World) -> Option<AgentView<'a>> {
        let at = world.view().agent(self.id)?.position();
        let gap = |other: &AgentView<'_>| {
            let [x, _, z] = other.position();
            (x - at[0]) * (x - at[0]) + (z - at[2]) * (z - at[2])
        };
        let near = world.view().agents_within(at, inspect::reach(world, self.id));
        let near = near.filter(|other| other.id() != self.id && !other.is_knocked_out());
        near.filter(|other| inspect::is_clear(world, at, other.position())).min_by(|a, b| gap(a).total_cmp(&gap(b)))
    }

    /// Returns the command for a single key press, if there is anything to apply it to.
    pub fn act(&self, order: &PlayerInput, world: &World, pack: &Pack) -> Option<Command> {
        let agent = world.view().agent(self.id).filter(|agent| !agent.is_knocked_out())?;
        let mut context = ActionContext::agent(self.id);
        match *order {
            PlayerInput::Use => Some(match inspect::usable(world, self.id)? {
                Usable::Interest(interest, _) => Command::UseInterest(self.id, interest, None),
                Usable::Door { name, is_open } => Command::SetDoor(name, !is_open, Some(self.id)),
            }),
            PlayerInput::Strike => named(pack, STRIKE, context.with_target(self.victim(world)?.id())),
            PlayerInput::Throw(to) => {
                let to = Some(to).filter(|to| to.iter().all(|it| it.abs() <= 1e6))?;
                context.position = Some(inspect::flight(world, agent.position(), to, THROW_METRES));
                named(pack, THROW, context)
            }
            PlayerInput::Control(_) | PlayerInput::Hold(_) => None,
        }
    }

    pub fn prompts<'a>(&self, world: &'a World, pack: &Pack) -> Prompts<'a> {
        let usable = inspect::usable(world, self.id).map(|usable| match usable {
            Usable::Interest(_, name) => ("Use", name.to_string()),
            Usable::Door { name, is_open } => (if is_open { "Shut" } else { "Open" }, name.to_string()),
        });
        let can_strike = pack.action(STRIKE).is_ok();
        let awareness = world.view().agents().map(|other| other.awareness_of(self.id)).fold(0.0, f32::max);
        Prompts {
            id: self.id.to_bits(),
            usable,
            victim: self.victim(world).filter(|_| can_strike).map(AgentView::name),
            can_strike,
            throw_range: pack.action(THROW).ok().map(|_| THROW_METRES),
            light_and_awareness: [inspect::light_on(world, self.id), awareness],
        }
    }
}

fn named(pack: &Pack, action: &str, context: ActionContext) -> Option<Command> {
    pack.action(action).ok().map(|_| Command::RunNamed(action.into(), context))
}
