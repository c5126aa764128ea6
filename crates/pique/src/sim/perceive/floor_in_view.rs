//! Records which square metres of floor each faction has in view, for `unseen`.
//!
//! A flat level works out what is visible with no rays. Anywhere else a view spreads outward from the agent, cell by
//! cell, and stops at the first cells that are hidden. So it costs a ray for each cell that can be seen, and few for those
//! behind walls.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use pique_core::{AgentId, FactionId, Tick};
use pique_perception::{Cone, Surroundings};
use smallvec::SmallVec;

use crate::sim::ordered::Sim;
use crate::sim::query::SimView;
use crate::sim::state::{FloorCell, RayBatch};

/// A cell counts as seen when a point this many metres above its middle is, which is about the head of someone who crouches.
const HEIGHT_SEEN: f32 = 0.9;
/// No cell counts as seen from further than this many metres.
const FURTHEST: f32 = 60.0;
/// Each this many agents in the world add a look period to the time between two of an agent's views, up to a limit.
const AGENTS_PER_PERIOD: usize = 8;
const MAX_PERIODS: usize = 30;
/// When the game casts the rays, at least this many look periods are between two views.
const MIN_PERIODS_FOR_GAME: usize = 5;
const VIEWS_PER_JOB: usize = 8;

/// The output of one job.
#[derive(Default)]
pub(crate) struct ViewJob {
    /// Each agent, with the index in `cells` at which those that it sees end.
    viewers: Vec<(AgentId, usize)>,
    cells: Vec<FloorCell>,
    batches: Vec<(AgentId, RayBatch)>,
    is_visited: Vec<bool>,
    open: Vec<(IVec2, f32)>,
}

/// The ticks between two views of an agent at full detail.
pub(crate) fn ticks_between_views(view: SimView<'_>) -> Tick {
    let least = if view.game_casts_rays() { MIN_PERIODS_FOR_GAME } else { 1 };
    view.setup.look_period() * (view.state.agents.slot_count() / AGENTS_PER_PERIOD).clamp(least, MAX_PERIODS) as Tick
}

/// The agents whose views are recorded in this tick: those whose turn it is, and those who are about to query them.
fn due_viewers(view: SimView<'_>) -> Vec<AgentId> {
    let (agents, now) = (&view.state.agents, view.state.tick);
    let period = ticks_between_views(view);
    let slots = agents.summaries().iter().enumerate().skip((now % period) as usize).step_by(period as usize);
    // A faction that reads `unseen` only in roles starts its map when a member has the tags for one.
    let records = |id: AgentId, faction: FactionId| {
        view.setup.records_views_of(faction)
            || view.state.seen.has_map(&view.content.names.factions[faction.index()])
            || view.content.tags_to_read_unseen.iter().any(|tags| agents[id].tags.contains_all(tags))
    };
    let in_turn = slots.filter(|&(slot, agent)| {
        agent.is_awake()
            && records(agent.id(slot), agent.faction)
            && (now / period).is_multiple_of(agent.detail.factor().into())
    });
    // One query often follows another from the same spot, and the view from there is then still fresh.
    let is_stale = |&id: &AgentId| {
        let faction = agents.get(id).map(|agent| &view.content.names.factions[agent.faction.index()]);
        let seen_at = faction.and_then(|faction| view.state.seen.last_seen(faction, FloorCell::at(view.position(id))));
        seen_at.is_none_or(|tick| tick + view.setup.look_period() < now)
    };
    let mut due: Vec<_> = in_turn
        .map(|(slot, agent)| agent.id(slot))
        .chain(view.state.places.about_to_read_unseen().filter(is_stale))
        .collect();
    due.sort_unstable();
    due.dedup();
    due
}

/// Finds the cells that the agents who are due have in view, in parallel.
pub(crate) fn find_floor_in_view(view: SimView<'_>, jobs: &mut Vec<ViewJob>) {
    let due = due_viewers(view);
    jobs.resize_with(jobs.len().max(due.len().div_ceil(VIEWS_PER_JOB)), ViewJob::default);
    view.setup.workers.each(due.chunks(VIEWS_PER_JOB).zip(jobs), |(viewers, job)| {
        viewers.iter().for_each(|&id| job.look_round(view, id));
    });
}

/// Marks what the jobs have found, and what the rays that the game has cast since the last tick have shown.
pub(crate) fn record_floor_in_view(sim: &mut Sim<'_>, jobs: &mut [ViewJob]) {
    let factions = &sim.content.names.factions;
    for (id, batch) in sim.state.seen.take_batches() {
        let Some(eyes) = Eyes::of(sim.view(), id) else { continue };
        let seen = batch.lines.iter().zip(&batch.answers).filter_map(|(&[_, to], &light)| {
            let (point, is_lit) = (to - Vec3::Y * HEIGHT_SEEN, light? > eyes.min_light);
            let cell = FloorCell::at(point);
            (is_lit || eyes.cones_on(cell.square, point).any(|cone| !cone.needs_light)).then_some(cell)
        });
        let (cells, state) = (seen.collect::<Vec<_>>(), &mut *sim.state);
        state.seen.mark(&factions[state.agents[id].faction.index()], &cells, state.tick);
    }
    let state = &mut *sim.state;
    for job in jobs {
        let mut start = 0;
        for (id, end) in job.viewers.drain(..) {
            let cells = &job.cells[std::mem::replace(&mut start, end)..end];
            state.seen.mark(&factions[state.agents[id].faction.index()], cells, state.tick);
        }
        job.cells.clear();
        job.batches.drain(..).for_each(|(id, batch)| state.seen.add_batch(id, batch));
    }
}

/// A cone of sight, in the form that is quickest to test many cells against.
struct Wedge {
    range_squared: f32,
    /// The cosine of half the angle, and the sine of half the vertical angle.
    cosine: f32,
    sine: f32,
    needs_light: bool,
}

impl Wedge {
    fn of(cone: &Cone) -> Self {
        let (range, [angle, vertical]) =
            (cone.range.min(FURTHEST), [cone.angle, cone.vertical].map(|it| it.to_radians() / 2.0));
        Self {
            range_squared: range * range,
            cosine: libm::cosf(angle),
            sine: libm::sinf(vertical),
            needs_light: cone.needs_light,
        }
    }

    /// Whether the cone holds someone who stands at an offset, which is `across` metres long seen from above, and `ahead`
    /// metres along the facing.
    fn holds(&self, offset: Vec3, ahead: f32, across: f32) -> bool {
        // Some part of a standing person is at eye level until his feet are above the viewer's eyes, or his head is below them.
        const EYES_ABOVE_FEET: f32 = 1.6;
        const HEAD_ABOVE_EYES: f32 = 0.15;
        let rise = (offset.y - EYES_ABOVE_FEET).max(-offset.y - HEAD_ABOVE_EYES).max(0.0);
        offset.length_squared() <= self.range_squared
            && ahead + 1e-4 >= self.cosine * across
            && rise * rise <= self.sine * self.sine * (across * across + rise * rise)
    }
}

/// One agent's eyes.
struct Eyes {
    feet: Vec3,
    eye: Vec3,
    facing: Vec2,
    square: IVec2,
    reach: f32,
    cones: SmallVec<[Wedge; 4]>,
    min_light: f32,
    /// Whether the ambient light is enough to see by.
    is_all_lit: bool,
}

impl Eyes {
    fn of(view: SimView<'_>, id: AgentId) -> Option<Self> {
        let (agent, feet) = (view.state.agents.awake(id)?, view.position(id));
        let (settings, level) =
            (agent.archetype(view.content).sight.settings(), view.setup.level().filter(|_| view.host.is_none()));
        Some(Self {
            feet,
            eye: feet + Vec3::Y * view.viewer(id, agent).eye_height,
            facing: view.facing(id),
            square: FloorCell::square_at(feet),
            reach: settings.cones.iter().map(|cone| cone.range).fold(1.0, f32::max).min(FURTHEST),
            cones: settings.cones.iter().map(Wedge::of).collect(),
            min_light: settings.min_light,
            is_all_lit: level.is_some_and(|level| level.ambient() > settings.min_light),
        })
    }

    /// The corners of a box round all the cones and the agent's own cell, seen from above.
    fn corners(&self) -> [Vec2; 2] {
        let tips = self.cones.iter().flat_map(|cone| {
            let sine = (1.0 - cone.cosine * cone.cosine).max(0.0).sqrt();
            let edges = [sine, -sine].map(|sine| self.facing.rotate(Vec2::new(cone.cosine, sine)));
            let axes = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]
                .into_iter()
                .filter(|axis| axis.dot(self.facing) >= cone.cosine);
            axes.chain(edges).map(|way| way * (cone.range_squared.sqrt() + 0.01))
        });
        tips.fold([Vec2::splat(-0.51), Vec2::splat(0.51)], |[low, high], tip| [low.min(tip), high.max(tip)])
            .map(|it| self.feet.xz() + it)
    }

    /// The cones that hold a cell. An agent knows of the floor that it stands on, whichever way it faces.
    #[inline]
    fn cones_on(&self, square: IVec2, point: Vec3) -> impl Iterator<Item = &Wedge> {
        let offset = point - self.feet;
        let (ahead, across) = (offset.xz().dot(self.facing), offset.xz().length());
        self.cones.iter().filter(move |cone| square == self.square || cone.holds(offset, ahead, across))
    }

    /// Whether a cell to which the line is clear is in a cone, and has the light that this needs.
    #[inline]
    fn makes_out(&self, square: IVec2, point: Vec3, surroundings: &dyn Surroundings) -> bool {
        let mut cones = self.cones_on(square, point);
        cones.next().is_some_and(|first| {
            self.is_all_lit
                || !first.needs_light
                || cones.any(|cone| !cone.needs_light)
                || surroundings.light((point + Vec3::Y * HEIGHT_SEEN).into()) > self.min_light
        })
    }
}

impl ViewJob {
    fn look_round(&mut self, view: SimView<'_>, id: AgentId) {
        let Some(eyes) = Eyes::of(view, id) else { return };
        if view.rays_are_batched() {
            let mut batch = RayBatch::default();
            self.spread(view, &eyes, |square, point| {
                batch
                    .lines
                    .extend(eyes.cones_on(square, point).next().map(|_| [eyes.eye, point + Vec3::Y * HEIGHT_SEEN]));
                true
            });
            return self.batches.push((id, batch));
        }
        let mut cells = std::mem::take(&mut self.cells);
        view.with_surroundings(|surroundings| {
            match view.level().filter(|it| view.host.is_none() && it.level.is_flat()) {
                Some(level) => {
                    let band = FloorCell::at(Vec3::ZERO).band;
                    let is_wanted = |square| eyes.makes_out(square, FloorCell::centre_of(square, 0.0), surroundings);
                    level.visible_squares(eyes.eye, eyes.corners(), HEIGHT_SEEN, is_wanted, |square| {
                        cells.push(FloorCell { square, band })
                    });
                }
                None => self.spread(view, &eyes, |square, point| {
                    let is_clear =
                        |height: f32| surroundings.clear_line(eyes.eye.into(), (point + Vec3::Y * height).into());
                    let is_visible = is_clear(HEIGHT_SEEN);
                    cells.extend(
                        (is_visible && eyes.makes_out(square, point, surroundings)).then(|| FloorCell::at(point)),
                    );
                    // Low cover hides a cell, but not those beyond it.
                    is_visible || is_clear(eyes.eye.y - eyes.feet.y)
                }),
            }
        });
        self.viewers.push((id, cells.len()));
        self.cells = cells;
    }

    /// Visits the cells in the cones, outward from the agent's own. The view goes on past a cell if `visit` says so.
    fn spread(&mut self, view: SimView<'_>, eyes: &Eyes, mut visit: impl FnMut(IVec2, Vec3) -> bool) {
        let (Self { is_visited, open, .. }, half) = (self, eyes.reach as i32 + 2);
        is_visited.clear();
        is_visited.resize(((2 * half + 1) * (2 * half + 1)) as usize, false);
        let mut add = |open: &mut Vec<(IVec2, f32)>, square: IVec2, floor: f32| {
            let index = square - eyes.square + half;
            if (square - eyes.square).abs().max_element() <= half
                && !std::mem::replace(&mut is_visited[(index.y * (2 * half + 1) + index.x) as usize], true)
            {
                open.push((square, floor));
            }
        };
        (0..9).for_each(|index| add(open, eyes.square + IVec2::new(index % 3, index / 3) - 1, eyes.feet.y));
        while let Some((square, near_floor)) = open.pop() {
            let point = view.floor_of_square(square, near_floor);
            let offset = (point - eyes.feet).xz();
            // A narrow cone holds no cell's middle near its tip, so the view also spreads along its axis.
            let is_on_axis =
                offset.perp_dot(eyes.facing).abs() < 0.75 && (0.0..eyes.reach).contains(&offset.dot(eyes.facing));
            if (is_on_axis || eyes.cones_on(square, point).next().is_some()) && visit(square, point) {
                [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y]
                    .into_iter()
                    .for_each(|step| add(open, square + step, point.y));
            }
        }
    }
}
