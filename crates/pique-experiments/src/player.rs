//! The things that a player can do, as calls on a world. Each is refused where play mode would not offer it.

use glam::Vec3;
use pique::inspect::{self, Usable};
use pique::{ActionContext, AgentId, AgentView, Command, Error, InterestId, Name, Stance, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gait {
    Walk,
    Run,
    /// A crouching walk.
    Sneak,
}

/// Something that takes one press of a key.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Press {
    Use(InterestId),
    /// Opens the door of this name, or shuts it.
    Door(Name, bool),
    /// Throws something toward a point.
    Throw(Vec3),
    Strike,
    /// Presses the key of the scenario's `hud` that has this letter, perhaps with the pointer on an agent.
    Key(Name, Option<AgentId>),
    Choose(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct Player(pub AgentId);

impl Player {
    pub fn named(world: &World, name: &str) -> Result<Self, Error> {
        let id = crate::find_agent(world, name)?;
        match inspect::is_player(world, id) {
            true => Ok(Self(id)),
            false => Err(Error::BadValue(format!("`{name}` is not a player: its archetype needs `player: true`"))),
        }
    }

    /// The player, unless she has been knocked out or has despawned.
    pub fn awake(self, world: &World) -> Option<AgentView<'_>> {
        world.view().agent(self.0).filter(|agent| !agent.is_knocked_out())
    }

    pub fn position(self, world: &World) -> Vec3 {
        world.view().agent(self.0).map_or(Vec3::ZERO, |agent| agent.position().into())
    }

    pub fn has_role(self, world: &World) -> bool {
        self.awake(world).is_some_and(|agent| agent.roles().next().is_some())
    }

    pub fn crouch(self, world: &mut World, is_crouching: bool) {
        let stance = if is_crouching { Stance::Crouching } else { Stance::Standing };
        if self.awake(world).is_some_and(|agent| agent.stance() != stance) {
            world.set_stance(self.0, stance).unwrap_or(());
        }
    }

    /// Leaves any role, and sets off toward a point.
    pub fn go(self, world: &mut World, to: Vec3, gait: Gait) {
        if self.has_role(world) {
            world.leave(self.0).unwrap_or(());
        }
        self.crouch(world, gait == Gait::Sneak);
        world.call(inspect::walk(self.0, to.into(), gait == Gait::Run)).unwrap_or(());
    }

    pub fn stop(self, world: &mut World) {
        world.move_to(self.0, self.position(world)).unwrap_or(());
    }

    /// Makes the noise of running, if a stride is due. Call this before each step of a run.
    pub fn stride(self, world: &mut World) {
        let is_due = world.tick().is_multiple_of(world.tick_at(inspect::STRIDE_SECONDS).max(1));
        if is_due && self.awake(world).is_some_and(|agent| agent.velocity() != [0.0; 3] || agent.goal().is_some()) {
            run_named(world, inspect::STRIDE, ActionContext::agent(self.0));
        }
    }

    /// The keys that apply now, with the pointer on `aimed` if she has a clear line to him.
    pub fn offered_keys(self, world: &World, aimed: Option<AgentId>) -> Vec<inspect::OfferedKey<'_>> {
        let pointer = aimed.and_then(|id| world.view().agent(id)).map(AgentView::position);
        inspect::keys_with_pointer(world, self.0, pointer)
    }

    /// The doors in reach, each with whether using it would open it.
    pub fn doors_in_reach(self, world: &World) -> Vec<Press> {
        let doors = inspect::usable(world, self.0).into_iter().filter_map(|(_, usable)| match usable {
            Usable::Door { name, opens } => Some(Press::Door(name, opens)),
            _ => None,
        });
        doors.collect()
    }

    /// Returns `None`, and changes nothing, if she cannot do that now.
    pub fn press(self, world: &mut World, press: &Press) -> Option<()> {
        let (here, mut context) = (self.awake(world)?.position(), ActionContext::agent(self.0));
        match press {
            // A use that is refused would be reported as an event, so it is tested first.
            Press::Use(id) => {
                world.can_use(self.0, *id, None).and_then(|()| world.use_interest(self.0, *id, None)).ok()
            }
            Press::Door(name, opens) => {
                self.doors_in_reach(world).contains(press).then(|| world.set_door(name, *opens, Some(self.0)).ok())?
            }
            Press::Throw(to) => {
                context.position = Some(inspect::flight(world, here, (*to).into(), inspect::THROW_METRES));
                run_named(world, inspect::THROW, context)
            }
            Press::Strike => {
                let victim = inspect::victim(world, self.0)?.id();
                run_named(world, inspect::STRIKE, context.with_target(victim))
            }
            Press::Key(letter, aimed) => {
                let key = self.offered_keys(world, *aimed).into_iter().find(|key| letter.as_str() == key.letter)?;
                let action = Name::from(key.action);
                context.target = key.target;
                run_named(world, &action, context)
            }
            Press::Choose(choice) => world.choose(self.0, *choice).ok(),
        }
    }
}

fn run_named(world: &mut World, action: &str, context: ActionContext) -> Option<()> {
    inspect::has_action(world, action).then(|| world.call(Command::RunNamed(action.into(), context)).ok())?
}
