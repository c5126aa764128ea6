//! Puts the search's result into words: the plan that it found, or how far it got.

use std::cmp::Reverse;

use glam::Vec3;
use pique::{AgentView, Error, Event, World, inspect};

use super::archive::Archive;
use super::plan::{Deed, Order, Playthrough, Step, StopReason};
use super::{Problem, Solution};
use crate::player::{Gait, Press};

/// A place is described by a door or an interest that is within this many metres of it.
const LANDMARK_METRES: f32 = 3.0;
const WAYPOINT_SECONDS: f64 = 0.2;

/// One line of a plan.
pub struct Leg {
    /// The time at which it starts, in seconds.
    pub time: f64,
    pub words: String,
}

/// Where the player is at one time of a plan.
struct Waypoint {
    time: f64,
    at: [f32; 3],
    /// The index of the leg that starts here, if one does.
    leg: Option<usize>,
}

/// How far a search got that found no plan.
pub struct NoSolution {
    /// How many cells of the level the player reached.
    pub places: usize,
    /// Sentences about the nearest that she came to the goal.
    pub findings: Vec<String>,
    /// The events that ended the most attempts, each with their number.
    pub failures: Vec<(u64, Event)>,
}

fn point_in_words(at: Vec3) -> String {
    let [x, y, z] = at.to_array().map(|it| (it * 10.0).round() / 10.0 + 0.0);
    format!("({x}, {y}, {z})")
}

fn place_in_words(world: &World, doors: &[(String, Vec3)], at: Vec3) -> String {
    let instances =
        world.view().interests().filter(|it| it.carrier().is_none() && inspect::is_tangible(world, it.id()));
    let instances: Vec<_> = instances.map(|it| (it.name().to_owned(), Vec3::from(it.position()))).collect();
    let instances = instances.iter().filter(|it| inspect::is_clear(world, at.into(), it.1.into()));
    let near = doors.iter().chain(instances).filter(|it| it.1.distance(at) <= LANDMARK_METRES);
    let landmark = near.min_by_key(|it| it.1.distance(at).to_bits()).map(|(name, _)| format!(", by {name}"));
    point_in_words(at) + &landmark.unwrap_or_default()
}

/// Says what a press does. It is called just before the press.
fn press_in_words(problem: &Problem, world: &World, doors: &[(String, Vec3)], press: &Press) -> String {
    let (player, view) = (problem.player, world.view());
    match press {
        Press::Use(id) => {
            let instance = view.interest(*id);
            let prompt = instance.and_then(pique::InterestView::prompt).map(|prompt| format!(": {prompt}"));
            format!("Use {}{}", instance.map_or("it", pique::InterestView::name), prompt.unwrap_or_default())
        }
        Press::Door(name, opens) => format!("{} the door `{name}`", if *opens { "Open" } else { "Shut" }),
        Press::Throw(to) => {
            let lands = inspect::flight(world, player.position(world).into(), (*to).into(), inspect::THROW_METRES);
            format!("Throw something to {}", place_in_words(world, doors, lands.into()))
        }
        Press::Strike => format!("Strike {}", inspect::victim(world, player.0).map_or("", AgentView::name)),
        Press::Key(letter, aimed) => {
            let key = player.offered_keys(world, *aimed).into_iter().find(|key| letter.as_str() == key.letter);
            format!("Press {letter}: {}", key.map(|key| key.text).unwrap_or_default())
        }
        Press::Choose(choice) => format!("Take choice {choice}"),
    }
}

/// Plays a step, and returns the time at which the player last moved. A walk may go on for long after she has arrived.
fn play_and_time(game: &mut Playthrough<'_>, step: &Step) -> (Result<(), StopReason>, f64) {
    let (player, mut arrived) = (game.problem.player, game.world.view().time());
    let Order::Go(..) = step.order else { return (game.play(step), arrived) };
    let played = (0..step.ticks).try_for_each(|_| {
        let before = player.position(game.world);
        let played = game.play(&Step { order: step.order.clone(), ticks: 1 });
        if player.position(game.world) != before {
            arrived = game.world.view().time();
        }
        played
    });
    (played, arrived)
}

/// Plays a plan in a new world, which both records it and proves that it works with no snapshot.
pub(super) fn record(problem: &Problem, mut world: World, plan: &[Step]) -> Result<Solution, Error> {
    let scene = inspect::scene(&problem.start);
    let doors: Vec<_> =
        scene.doors.iter().map(|it| (format!("the door `{}`", it.name), it.from.midpoint(it.to))).collect();
    world.start_recording();
    let (mut game, mut legs) = (Playthrough::new(problem, &mut world, None), Vec::new());
    for step in plan {
        let (time, from) = (game.world.view().time(), problem.player.position(game.world));
        let pressing = if let Order::Press(press) = &step.order {
            press_in_words(problem, game.world, &doors, press)
        } else {
            String::new()
        };
        let (played, arrived) = play_and_time(&mut game, step);
        let world = &*game.world;
        let (seconds, to) = (world.view().time() - time, problem.player.position(world));
        let verb = |gait| match gait {
            Gait::Walk => "Walk",
            Gait::Run => "Run",
            Gait::Sneak => "Sneak",
        };
        let words = match step.order {
            Order::Press(_) => pressing,
            Order::Go(_, gait) if from.distance(to) > 0.1 => {
                format!("{} to {}", verb(gait), place_in_words(world, &doors, to))
            }
            Order::Follow(id, gait) => {
                format!(
                    "{} after {}, to {}",
                    verb(gait),
                    world.view().agent(id).map_or("him", AgentView::name),
                    point_in_words(to)
                )
            }
            Order::Wait { is_crouching: true } | Order::Go(_, Gait::Sneak) => {
                format!("Crouch and wait for {seconds:.1} s")
            }
            _ => format!("Wait for {seconds:.1} s"),
        };
        legs.push(Leg { time, words });
        let lingered = world.view().time() - arrived;
        if matches!(step.order, Order::Go(..)) && from.distance(to) > 0.1 && lingered >= 1.0 {
            legs.push(Leg { time: arrived, words: format!("Wait there for {lingered:.1} s") });
        }
        match played {
            Ok(()) => {}
            Err(StopReason::Goal(goal)) => match game.world.stop_recording() {
                Some(replay) => return Ok(Solution { legs, goal: *goal, replay, player: problem.player.0 }),
                None => break,
            },
            Err(_) => break,
        }
    }
    Err(Error::File(
        "the plan that was found does not work when it is played from the start. This is a bug in Pique".to_owned(),
    ))
}

impl Solution {
    /// Plays the replay, and returns the player's route, with a point at each leg's start and a few for each second.
    fn route(&self) -> Result<Vec<Waypoint>, Error> {
        let (mut playback, mut route) = (self.replay.play(pique::Threads::none())?, Vec::new());
        let mut legs = self.legs.iter().enumerate().peekable();
        loop {
            let world = playback.world();
            let (time, at) = (world.view().time(), crate::player::Player(self.player).position(world).into());
            let leg = legs.next_if(|(_, leg)| leg.time <= time).map(|(index, _)| index);
            let is_due = leg.is_some() || world.tick().is_multiple_of(world.tick_at(WAYPOINT_SECONDS).max(1));
            let goes_on = playback.step()?;
            route.extend((is_due || !goes_on).then_some(Waypoint { time, at, leg }));
            if !goes_on {
                return Ok(route);
            }
        }
    }

    /// Writes the route as a table, which the inspector can draw over the level.
    pub fn to_csv(&self) -> Result<Vec<u8>, Error> {
        let rows = self.route()?.into_iter().map(|Waypoint { time, at: [x, y, z], leg }| {
            let step = leg.map(|index| crate::table::as_text(&self.legs[index].words).into_owned());
            vec![
                format!("{time:.3}"),
                format!("{x:.3}"),
                format!("{y:.3}"),
                format!("{z:.3}"),
                step.unwrap_or_default(),
            ]
        });
        Ok(crate::table::to_csv([["time", "x", "y", "z", "step"].map(str::to_owned).to_vec()].into_iter().chain(rows)))
    }
}

pub(super) fn no_solution(problem: &Problem, archive: &Archive<'_>) -> Result<NoSolution, Error> {
    let mut failures: Vec<(u64, Event)> = archive.failures.values().cloned().collect();
    failures.sort_by_key(|(count, _)| Reverse(*count));
    failures.truncate(3);
    let mut cells: Vec<_> = archive.known_cells.iter().map(|(_, cell)| cell).collect();
    cells.sort_unstable();
    cells.dedup();
    Ok(NoSolution { places: cells.len(), findings: findings(problem, archive)?, failures })
}

fn findings(problem: &Problem, archive: &Archive<'_>) -> Result<Vec<String>, Error> {
    let most_done = archive.stages.iter().map(|stage| stage.objectives_done).max().unwrap_or(0);
    let stages = archive.stages.iter().filter(|stage| stage.objectives_done == most_done);
    let mut findings = Vec::new();
    let mut names = |what: &str, name_of: fn(&Deed) -> Option<&str>| {
        let mut names: Vec<&str> = archive.stages.iter().flat_map(|stage| &stage.deeds).filter_map(name_of).collect();
        names.sort_unstable();
        names.dedup();
        findings.extend((!names.is_empty()).then(|| format!("{what}: {}.", names.join(", "))));
    };
    names("Objectives that it completed", |deed| if let Deed::Objective(name) = deed { Some(name) } else { None });
    names("Interests that it used", |deed| if let Deed::Used(name, _) = deed { Some(name) } else { None });
    // Routes are measured for one stage only, which is the one that came nearest in a straight line.
    let pairs = stages.flat_map(|stage| stage.survey.leads.iter().map(move |lead| (stage, lead)));
    let nearest = pairs.min_by_key(|(stage, lead)| {
        let gaps = stage.cells.all.iter().map(|cell| archive.moments[cell.earliest].at.distance(lead.at) as u32);
        (!lead.is_reachable, gaps.min())
    });
    let Some((stage, lead)) = nearest else {
        findings.push("The goal names nothing in the level to head for, so the search could only explore.".to_owned());
        return Ok(findings);
    };
    let points: Vec<Vec3> = stage.cells.all.iter().map(|cell| archive.moments[cell.earliest].at).collect();
    let lengths = problem.with_world(&archive.first_snapshot, |world| {
        let plan = archive.steps_between(None, stage.cells.all[0].earliest);
        Playthrough::new(problem, world, None).play_all(&plan).unwrap_or(());
        inspect::route_lengths(world, problem.player.0, lead.at, &points)
    })?;
    let by_route =
        lengths.iter().zip(&stage.cells.all).filter_map(|(length, cell)| Some(((*length)?, cell, "by route")));
    let in_line = points
        .iter()
        .zip(&stage.cells.all)
        .map(|(at, cell)| (at.distance(lead.at), cell, "in a straight line, and found no open route"));
    let by_route = by_route.filter(|_| lead.is_reachable).min_by_key(|it| it.0.to_bits());
    if let Some((metres, cell, how)) = by_route.or_else(|| in_line.min_by_key(|it| it.0.to_bits())) {
        let moment = &archive.moments[cell.earliest];
        let (time, place) = (moment.tick as f64 / problem.start.settings().rate, point_in_words(moment.at));
        findings.push(format!("At {time:.1} s it got to {place}, which is {metres:.1} m from {} {how}.", lead.name));
    }
    Ok(findings)
}
