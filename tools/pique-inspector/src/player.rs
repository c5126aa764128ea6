//! Play mode: turns the keys that are held into commands for a player's built-in body.
//!
//! The pack decides what a stride, a throw and a strike do. Each is a named action, which is offered if the pack has
//! it.

use pique::inspect::{self, Hud, OfferedKey, STRIDE, STRIDE_SECONDS, STRIKE, THROW, THROW_METRES, Usable};
use pique::{ActionContext, AgentId, AgentView, Command, Pack, Stance, World};
use serde::{Deserialize, Serialize};

/// The page has this many keys for using things.
const USE_KEYS: usize = 3;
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
    /// Uses one of the things that are offered, counted from 0.
    Use(usize),
    /// Presses one of the keys of the scenario's `hud`.
    Key(String),
    /// Says where the pointer is, for the keys that aim.
    Point([f32; 3]),
    Strike,
    Throw([f32; 3]),
}

/// The actions that the page offers the player now.
#[derive(Serialize)]
pub struct Prompts<'a> {
    id: u64,
    /// The prompt for each use key, and whether the key would do anything.
    usable: Vec<(String, bool)>,
    keys: Vec<OfferedKey<'a>>,
    hud: Hud<'a>,
    victim: Option<&'a str>,
    can_strike: bool,
    is_sneaking: bool,
    throw_range: Option<f32>,
    visibility_and_awareness: [f32; 2],
}

pub struct Player {
    id: AgentId,
    keys: Keys,
    /// The keys that were last turned into commands.
    applied: Keys,
    pointer: Option<[f32; 3]>,
    /// The tick at which the body was sent through a locked door or over a link. The held keys wait until it is there.
    led_since: Option<u64>,
}

pub fn first_player(world: &World) -> Option<AgentId> {
    world.view().agents().map(AgentView::id).find(|&id| inspect::is_player(world, id))
}

impl Player {
    pub fn new(world: &World, id: AgentId) -> Self {
        // After a seek, she may be crouching already.
        let sneak = world.view().agent(id).is_some_and(|agent| agent.stance() != Stance::Standing);
        let keys = Keys { sneak, ..Keys::default() };
        Self { id, keys, applied: keys, pointer: None, led_since: None }
    }

    pub fn hold(&mut self, keys: Keys) {
        self.keys = keys;
    }

    fn keys_offered<'a>(&self, world: &'a World) -> Vec<OfferedKey<'a>> {
        inspect::keys_with_pointer(world, self.id, self.pointer)
    }

    /// Returns the commands for the held keys. Call this before each step.
    pub fn steer(&mut self, world: &World, pack: &Pack) -> Vec<Command> {
        let Some(agent) = world.view().agent(self.id) else { return Vec::new() };
        if self.led_since.is_some_and(|since| inspect::is_being_led(world, self.id, since)) {
            return Vec::new();
        }
        self.led_since = None;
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
        let aim = inspect::point_ahead(world, self.id, keys.way);
        if keys.way != before.way || (aim.is_some() && is_due(STEER_SECONDS)) {
            commands.push(inspect::walk(self.id, aim.unwrap_or(agent.position()), is_running));
        }
        if aim.is_some() && is_running && is_due(STRIDE_SECONDS) {
            commands.extend(named(pack, STRIDE, ActionContext::agent(self.id)));
        }
        commands
    }

    /// Returns the command for a single key press, if there is anything to apply it to.
    pub fn act(&mut self, order: &PlayerInput, world: &World, pack: &Pack) -> Option<Command> {
        let agent = world.view().agent(self.id).filter(|agent| !agent.is_knocked_out())?;
        let mut context = ActionContext::agent(self.id);
        match *order {
            PlayerInput::Use(index) => match inspect::usable(world, self.id).into_iter().nth(index)?.1 {
                Usable::Interest(interest) => Some(Command::UseInterest(self.id, interest, None)),
                Usable::Door { name, opens } => Some(Command::SetDoor(name, opens, Some(self.id))),
                Usable::Way(to) => {
                    self.led_since = Some(world.tick());
                    Some(inspect::walk(self.id, to, false))
                }
                Usable::Locked => None,
            },
            PlayerInput::Key(ref letter) => {
                let key = self.keys_offered(world).into_iter().find(|key| key.letter == letter)?;
                context.target = key.target;
                named(pack, key.action, context)
            }
            PlayerInput::Point(at) => {
                self.pointer = Some(at).filter(|at| at.iter().all(|it| it.abs() <= 1e6));
                None
            }
            PlayerInput::Strike => named(pack, STRIKE, context.with_target(inspect::victim(world, self.id)?.id())),
            PlayerInput::Throw(to) => {
                let to = Some(to).filter(|to| to.iter().all(|it| it.abs() <= 1e6))?;
                context.position = Some(inspect::flight(world, agent.position(), to, THROW_METRES));
                named(pack, THROW, context)
            }
            PlayerInput::Control(_) | PlayerInput::Hold(_) => None,
        }
    }

    pub fn prompts<'a>(&self, world: &'a World, pack: &Pack) -> Prompts<'a> {
        let usable = inspect::usable(world, self.id).into_iter().take(USE_KEYS);
        let usable = usable.map(|(prompt, usable)| (prompt, !matches!(usable, Usable::Locked))).collect();
        let can_strike = pack.action(STRIKE).is_ok();
        let awareness = world.view().agents().map(|other| other.awareness_of(self.id)).fold(0.0, f32::max);
        Prompts {
            id: self.id.to_bits(),
            usable,
            victim: inspect::victim(world, self.id).filter(|_| can_strike).map(AgentView::name),
            can_strike,
            is_sneaking: self.keys.sneak,
            throw_range: pack.action(THROW).ok().map(|_| THROW_METRES),
            visibility_and_awareness: [inspect::visibility(world, self.id), awareness],
            keys: self.keys_offered(world),
            hud: inspect::hud(world, self.id),
        }
    }
}

fn named(pack: &Pack, action: &str, context: ActionContext) -> Option<Command> {
    pack.action(action).ok().map(|_| Command::RunNamed(action.into(), context))
}
