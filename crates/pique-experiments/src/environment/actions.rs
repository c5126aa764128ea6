//! A learner's actions, which can do what the keys of play mode can.

use glam::Vec3;
use pique::inspect::{self, Usable};
use pique::{Name, World};

use crate::player::{Gait, Player, Press};

/// The eight directions, each as its steps along X and along Z. North is toward lower Z.
pub(super) const DIRECTIONS: [(&str, [i8; 2]); 8] = [
    ("north", [0, -1]),
    ("north_east", [1, -1]),
    ("east", [1, 0]),
    ("south_east", [1, 1]),
    ("south", [0, 1]),
    ("south_west", [-1, 1]),
    ("west", [-1, 0]),
    ("north_west", [-1, -1]),
];
/// A walk gets a new destination this often, before the body has reached the last one.
const STEER_SECONDS: f64 = 0.25;
/// A key that aims takes the nearest agent in line of sight who is within this many metres of a point as far ahead.
const AIM_METRES: f32 = 10.0;

pub(super) fn direction_of(way: [i8; 2]) -> Vec3 {
    Vec3::new(way[0].into(), 0.0, way[1].into()).normalize()
}

#[derive(Clone, PartialEq)]
pub(super) enum Action {
    Wait,
    Crouch,
    /// Uses the nearest interest, door or link that is in reach.
    Use,
    Move([i8; 2], Gait),
    Throw([i8; 2]),
    Strike,
    Key(Name),
}

/// Lists the actions that a world's pack and scenario give a meaning to, with their names.
pub(super) fn available(world: &World) -> Vec<(String, Action)> {
    let mut actions =
        vec![("wait".to_owned(), Action::Wait), ("crouch".to_owned(), Action::Crouch), ("use".to_owned(), Action::Use)];
    for (verb, gait) in [("walk", Gait::Walk), ("sneak", Gait::Sneak), ("run", Gait::Run)] {
        actions.extend(DIRECTIONS.map(|(name, way)| (format!("{verb}_{name}"), Action::Move(way, gait))));
    }
    if inspect::has_action(world, inspect::THROW) {
        actions.extend(DIRECTIONS.map(|(name, way)| (format!("throw_{name}"), Action::Throw(way))));
    }
    if inspect::has_action(world, inspect::STRIKE) {
        actions.push(("strike".to_owned(), Action::Strike));
    }
    actions
        .extend(inspect::key_letters(world).into_iter().map(|letter| (format!("key_{letter}"), Action::Key(letter))));
    actions
}

/// Turns one player's actions into calls on the world.
pub(super) struct Controller {
    player: Player,
    /// Whether the body may be on its way somewhere. At the start that may be a patrol.
    is_moving: bool,
    /// The tick at which the body was sent through a locked door or over a link. Actions wait until it is there.
    led_since: Option<u64>,
}

impl Controller {
    pub fn new(player: Player) -> Self {
        Self { player, is_moving: true, led_since: None }
    }

    /// Call this before each tick of an action. `tick` counts from the action's first.
    pub fn before_tick(&mut self, world: &mut World, action: &Action, tick: u64) {
        let player = self.player;
        self.led_since = self.led_since.filter(|&since| inspect::is_being_led(world, player.0, since));
        if self.led_since.is_some() {
            return;
        }
        if let Action::Move(way, gait) = *action {
            if tick.is_multiple_of(world.tick_at(STEER_SECONDS).max(1)) && player.awake(world).is_some() {
                let to = inspect::point_ahead(world, player.0, way).map_or_else(|| player.position(world), Vec3::from);
                player.go(world, to, gait);
                self.is_moving = true;
            }
            if gait == Gait::Run {
                player.stride(world);
            }
        } else if tick == 0 {
            if std::mem::take(&mut self.is_moving) {
                player.stop(world);
            }
            self.stand_and_do(world, action);
        }
    }

    /// An action that cannot be done now has no effect, like a key that is pressed at the wrong time.
    fn stand_and_do(&mut self, world: &mut World, action: &Action) -> Option<()> {
        let (player, here) = (self.player, self.player.position(world));
        let press = match action {
            Action::Wait | Action::Crouch | Action::Move(..) => {
                player.crouch(world, *action == Action::Crouch);
                return Some(());
            }
            Action::Use => match inspect::usable(world, player.0).into_iter().next()?.1 {
                Usable::Interest(id) => Press::Use(id),
                Usable::Door { name, opens } => Press::Door(name, opens),
                Usable::Way(to) => {
                    (self.led_since, self.is_moving) = (Some(world.tick()), true);
                    player.go(world, to.into(), Gait::Walk);
                    return Some(());
                }
                Usable::Locked => return None,
            },
            Action::Throw(way) => Press::Throw(here + direction_of(*way) * inspect::THROW_METRES),
            Action::Strike => Press::Strike,
            Action::Key(letter) => {
                let (sine, cosine) = libm::sincosf(player.awake(world)?.facing().to_radians());
                let ahead = here + Vec3::new(cosine, 0.0, sine) * AIM_METRES;
                Press::Key(
                    letter.clone(),
                    inspect::nearest_in_sight(world, player.0, ahead.into(), AIM_METRES).map(pique::AgentView::id),
                )
            }
        };
        player.press(world, &press)
    }
}
