//! Things whose place follows from an owner's: a missile in orbit, a carried lamp.

use glam::Vec3;
use pique_core::AgentId;
use pique_core::source::MAX_NESTING;

use super::{Dependent, Sim, Stage, direction};
use crate::{DependentId, Error, Subject};

impl<'a> Stage<'a> {
    /// A dependent, and then each dependent that owns it in turn.
    fn owners(self, id: DependentId) -> impl Iterator<Item = &'a Dependent> {
        std::iter::successors(self.state.dependents.get(&id), move |dependent| match dependent.owner {
            Subject::Dependent(owner) => self.state.dependents.get(&owner),
            _ => None,
        })
    }

    /// The agent that a dependent belongs to in the end, and where the dependent is at a tick.
    pub fn locate_dependent(self, id: DependentId, tick: u64) -> Option<(AgentId, Vec3)> {
        let Subject::Agent(carrier) = self.owners(id).last()?.owner else { return None };
        self.state.agent(carrier)?;
        let offsets = self.owners(id).map(|&Dependent { orbit, .. }| {
            let way = match orbit.period > 0.0 {
                true => direction(
                    (self.setup.rate.seconds(tick) % orbit.period / orbit.period) as f32 * 360.0 + orbit.phase,
                ),
                false => self.state.bodies.facings()[carrier.index()].rotate(direction(orbit.phase)),
            };
            Vec3::new(way.x, 0.0, way.y) * orbit.radius
        });
        Some((carrier, self.position(carrier) + offsets.sum::<Vec3>()))
    }
}

impl Sim<'_> {
    pub fn add_dependent(&mut self, dependent: Dependent) -> Result<DependentId, Error> {
        match self.known(dependent.owner)? {
            Subject::Interest(_) => {
                return Err(Error::BadValue("only an agent or a dependent owns a dependent".into()));
            }
            Subject::Dependent(owner) if self.stage().owners(owner).count() >= MAX_NESTING => {
                return Err(Error::BadValue(format!("dependents cannot nest deeper than {MAX_NESTING}")));
            }
            _ => {}
        }
        self.state.last_dependent += 1;
        let id = DependentId(self.state.last_dependent);
        self.state.owned.insert((dependent.owner, id));
        self.state.dependents.insert(id, dependent);
        Ok(id)
    }

    pub fn remove_dependent(&mut self, id: DependentId) {
        if let Some(dependent) = self.state.dependents.remove(&id) {
            self.state.owned.remove(&(dependent.owner, id));
            self.release_dependents(Subject::Dependent(id));
        }
    }

    /// Lets go of everything that hangs on a subject that is gone.
    pub(super) fn release_dependents(&mut self, owner: Subject) {
        while let Some(&(_, id)) = self.state.owned.range((owner, DependentId(0))..).next().filter(|it| it.0 == owner) {
            self.state.owned.remove(&(owner, id));
            self.remove_dependent(id);
        }
    }
}
