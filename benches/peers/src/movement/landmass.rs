//! Walks the crowd with landmass.
//!
//! To locate a point, landmass tests every island, and then every polygon of the nearby islands. So the rooms are
//! grouped into islands of the size that minimises the sum of the two costs. Each room is one polygon.

use std::sync::Arc;

use landmass::{
    Agent, AgentId, AgentState, Archipelago, ArchipelagoOptions, FromAgentRadius, Island, NavigationMesh,
    TargetReachedCondition, Transform, Vec3, XYZ,
};
use pique_bench::{City, Times};

use super::ground::{Ground, LEGS, Mesh, Point};
use super::{ARRIVAL_METRES, NEIGHBOUR_METRES, Walkers};
use crate::Failure;

const SECONDS: f32 = 1.0 / City::RATE as f32;
/// landmass splits a polygon into a fan of triangles, each of which must have some area.
const BULGE_METRES: f32 = 0.01;

struct Walker {
    id: AgentId,
    ends: [Point; LEGS],
    leg: usize,
}

pub struct Crowd {
    archipelago: Archipelago<XYZ>,
    walkers: Vec<Walker>,
    walks: u64,
}

fn point([x, z]: Point) -> Vec3 {
    Vec3::new(x, z, 0.0)
}

impl Crowd {
    pub fn new(ground: &Ground) -> Result<Self, Failure> {
        let mut options = ArchipelagoOptions::<XYZ>::from_agent_radius(City::RADIUS);
        options.neighbourhood = NEIGHBOUR_METRES;
        // Nothing keeps a body on the mesh, and a body that strays further than this from it would stop for good.
        options.point_sample_distance.horizontal_distance = City::RADIUS;
        let mut archipelago = Archipelago::new(options);
        let across = ground.rooms.across;
        let span = (1.6 * f64::from(across).sqrt()) as u32;
        let spans = || (0..across).step_by(span as usize).map(|first| first..across.min(first + span));
        for (rows, columns) in spans().flat_map(|rows| spans().map(move |columns| (rows.clone(), columns))) {
            let mut mesh = Mesh::default();
            for room in rows.flat_map(|row| columns.clone().map(move |column| ground.room(column, row, BULGE_METRES))) {
                mesh.add(room.outline);
                room.doorways.into_iter().for_each(|doorway| mesh.add(doorway));
            }
            let mesh = NavigationMesh {
                vertices: mesh.corners.into_iter().map(point).collect(),
                polygon_type_indices: vec![0; mesh.polygons.len()],
                polygons: mesh.polygons,
                height_mesh: None,
            };
            archipelago.add_island(Island::new(Transform::default(), Arc::new(mesh.validate()?)));
        }
        let walkers = ground.trips.iter().map(|trips| {
            let mut agent = Agent::create(point(trips.home), Vec3::ZERO, City::RADIUS, City::SPEED, City::SPEED);
            agent.current_target = Some(point(trips.ends[0]));
            agent.target_reached_condition = TargetReachedCondition::Distance(Some(ARRIVAL_METRES));
            Walker { id: archipelago.add_agent(agent), ends: trips.ends, leg: 0 }
        });
        Ok(Self { walkers: walkers.collect(), archipelago, walks: 0 })
    }

    fn tick(&mut self) {
        self.archipelago.update(SECONDS);
        for walker in &mut self.walkers {
            let agent = self.archipelago.get_agent_mut(walker.id).expect("no agent is removed");
            agent.velocity = *agent.get_desired_velocity();
            agent.position += agent.velocity * SECONDS;
            if agent.state() == AgentState::ReachedTarget {
                (walker.leg, self.walks) = ((walker.leg + 1) % LEGS, self.walks + 1);
                agent.current_target = Some(point(walker.ends[walker.leg]));
            }
        }
    }
}

impl Walkers for Crowd {
    fn run(&mut self, ticks: u32, times: &mut Times) -> Result<(), Failure> {
        (0..ticks).for_each(|_| times.time(|| self.tick()));
        Ok(())
    }

    fn positions(&self) -> Vec<Point> {
        let agents = self.walkers.iter().filter_map(|walker| self.archipelago.get_agent(walker.id));
        agents.map(|agent| [agent.position.x, agent.position.y]).collect()
    }

    fn walks(&self) -> u64 {
        self.walks
    }
}
