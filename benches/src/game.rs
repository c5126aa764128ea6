//! What a game does to a world in each tick, in the cases that have a game.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique::{AgentId, FactOwner, Outcome, RequestKind, Surroundings, Ticket, World};

use crate::{Case, City, Rooms};

/// The game's part in a case.
pub(crate) enum Game {
    None,
    /// The game writes the time into a text fact.
    Clock,
    Host(Host),
}

impl Game {
    pub fn new(case: Case, world: &World) -> Self {
        match case {
            Case::Texts => Self::Clock,
            Case::Hosted => Self::Host(Host {
                poses: world.view().agents().map(|it| (it.id(), it.position().into(), it.facing())).collect(),
                walks: BTreeMap::new(),
                answers: Vec::new(),
            }),
            _ => Self::None,
        }
    }

    /// Makes the game's calls, and steps the world. This is what is timed. It returns the time that the calls took, which
    /// the world's own profile leaves out.
    pub fn step(&mut self, world: &mut World) -> Duration {
        let start = Instant::now();
        match self {
            Self::None => {}
            Self::Clock => {
                let text = format!("tick {}", world.tick());
                world.set_fact(FactOwner::World, "clock", text.as_str()).expect("the case declares the fact");
            }
            Self::Host(host) => {
                world.set_poses(host.poses.iter().copied()).expect("no agent of the city despawns");
                host.answers.drain(..).for_each(|ticket| world.answer(ticket, Outcome::Done));
            }
        }
        let calls = start.elapsed();
        match self {
            Self::Host(_) => world.step_with(&Walls),
            _ => world.step(),
        }
        calls
    }

    /// Does the game's own work between two steps, which is not timed.
    pub fn catch_up(&mut self, world: &World) {
        if let Self::Host(host) = self {
            host.take_requests(world);
            host.move_bodies();
        }
    }
}

/// A game that owns the bodies. It walks each straight to its goal, since its pathfinding is not what is measured.
pub(crate) struct Host {
    /// The poses, sorted by agent.
    poses: Vec<(AgentId, Vec3, f32)>,
    /// The walks, by the index of their pose.
    walks: BTreeMap<usize, Walk>,
    answers: Vec<Ticket>,
}

struct Walk {
    ticket: Ticket,
    to: Vec3,
    within: f32,
    speed: f32,
}

impl Host {
    fn take_requests(&mut self, world: &World) {
        for request in world.requests() {
            let (ticket, index) = (request.ticket, self.poses.partition_point(|pose| pose.0 < request.ticket.agent()));
            match request.kind {
                RequestKind::Move { to, within, speed, .. } => {
                    let toward = (Vec3::from(to) - self.poses[index].1).xz();
                    self.poses[index].2 = libm::atan2f(toward.y, toward.x).to_degrees();
                    self.walks.insert(index, Walk { ticket, to: to.into(), within, speed });
                }
                RequestKind::Face { facing, .. } => self.poses[index].2 = facing,
                RequestKind::Withdraw if self.walks.get(&index).is_some_and(|walk| walk.ticket == ticket) => {
                    self.walks.remove(&index);
                }
                RequestKind::Withdraw => {}
                _ => self.answers.push(ticket),
            }
        }
    }

    fn move_bodies(&mut self) {
        self.walks.retain(|&index, walk| {
            let position = &mut self.poses[index].1;
            *position = position.move_towards(walk.to, walk.speed / City::RATE as f32);
            let has_arrived = position.distance(walk.to) <= walk.within;
            self.answers.extend(has_arrived.then_some(walk.ticket));
            !has_arrived
        });
    }
}

/// The city's walls, as a game's physics would answer for them. Each is a plane with no thickness.
struct Walls;

impl Surroundings for Walls {
    fn clear_line(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        let (from, to) = (Vec3::from(from).xz(), Vec3::from(to).xz());
        passes_doorways(from, to) && passes_doorways(Vec2::new(from.y, from.x), Vec2::new(to.y, to.x))
    }
}

/// Returns whether a line is in a doorway wherever it crosses one of the walls that run across its first axis.
fn passes_doorways(from: Vec2, to: Vec2) -> bool {
    let pitch = Rooms::PITCH as f32;
    let [first, last] = [from.x.min(to.x), from.x.max(to.x)].map(|x| ((x + 0.5) / pitch) as u32);
    (first + 1..=last).all(|wall| {
        let along = from.y + (to.y - from.y) * (wall as f32 * pitch - 0.5 - from.x) / (to.x - from.x);
        Rooms::DOORWAY.contains(&(along as u32 % Rooms::PITCH))
    })
}
