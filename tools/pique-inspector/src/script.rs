//! Turns what was done in the page into a scenario's script.

use pique::inspect::write_ron;
use pique::{AgentId, Command, InterestId, Stance, World};

/// When more cues than this have been noted, no script can be made.
const MAX_CUES: usize = 100_000;
/// Two walks become one if the second comes within this many seconds, and strays by less than this many metres.
const SAME_WALK: (f64, f32) = (0.2, 0.002);

/// One entry of a script, apart from its time.
#[derive(Clone, Default)]
pub struct Cue {
    agent: Option<String>,
    target: Option<String>,
    at: Option<[f32; 3]>,
    run: Run,
}

#[derive(Clone)]
enum Run {
    Action(String),
    Walk { from: [f32; 3], to: [f32; 3], is_running: bool },
}

impl Default for Run {
    fn default() -> Self {
        Self::Action("Leave".to_owned())
    }
}

fn point([x, y, z]: [f32; 3]) -> String {
    format!("({x}, {y}, {z})")
}

impl Cue {
    pub fn spawn(interest: &str, at: [f32; 3]) -> Self {
        Self { at: Some(at), run: Run::Action(format!("Spawn(interest: {})", write_ron(interest))), ..Self::default() }
    }

    /// Returns the cue that does what one of the page's commands does. Call this before the command is carried out.
    pub fn of(command: &Command, world: &World) -> Option<Self> {
        let view = world.view();
        let name = |id: AgentId| view.agent(id).map(|agent| agent.name().to_owned());
        let by = |id: Option<AgentId>, action: String| Self {
            agent: id.and_then(name),
            run: Run::Action(action),
            ..Self::default()
        };
        // An instance need not have a label, so it is found by its place.
        let on_instance = |id: InterestId, agent, action: &str| {
            let instance = view.interest(id)?;
            let action = format!("OnInterests({}, 0.05, {action}(\"$this\"))", write_ron(instance.name()));
            Some(Self { at: Some(instance.position()), ..by(agent, action) })
        };
        Some(match *command {
            Command::MoveTo(id, to) | Command::RunTo(id, to) => {
                let (from, is_running) = (view.agent(id)?.position(), matches!(command, Command::RunTo(..)));
                Self { agent: name(id), run: Run::Walk { from, to, is_running }, ..Self::default() }
            }
            Command::SetStance(id, stance) => by(
                Some(id),
                format!("SetStance({})", if stance == Stance::Standing { "Standing" } else { "Crouching" }),
            ),
            Command::Leave(id) => by(Some(id), "Leave".to_owned()),
            Command::SetDoor(ref door, opens, id) => {
                by(id, format!("{}({})", if opens { "OpenDoor" } else { "CloseDoor" }, write_ron(door.as_str())))
            }
            Command::RunNamed(ref action, context) => Self {
                target: context.target.and_then(name),
                at: context.position,
                ..by(context.agent, format!("Run({})", write_ron(action.as_str())))
            },
            Command::UseInterest(id, interest, _) => on_instance(interest, Some(id), "Use")?,
            Command::RemoveInterest(interest) => on_instance(interest, None, "RemoveInterest")?,
            _ => return None,
        })
    }

    fn to_ron(&self, seconds: f64) -> String {
        let mut fields = vec![format!("time: {seconds}")];
        fields.extend(self.agent.iter().map(|name| format!("agent: {}", write_ron(name))));
        fields.extend(self.target.iter().map(|name| format!("target: {}", write_ron(name))));
        fields.extend(self.at.map(|at| format!("at: {}", point(at))));
        let action = match self.run {
            Run::Action(ref action) => action.clone(),
            Run::Walk { to, is_running, .. } => {
                format!("MoveTo(to: {}{})", point(to), if is_running { ", run: true" } else { "" })
            }
        };
        format!("({}, run: [{action}])", fields.join(", "))
    }
}

/// What has been dropped, removed and played, each with its tick.
#[derive(Default)]
pub struct Script(Vec<(u64, Cue)>);

impl Script {
    pub fn add(&mut self, tick: u64, cue: Cue) {
        if self.0.len() <= MAX_CUES {
            self.0.push((tick, cue));
        }
    }

    pub fn forget_after(&mut self, tick: u64) {
        self.0.truncate(self.0.partition_point(|cue| cue.0 <= tick));
    }

    /// Writes each cue up to a tick as RON.
    pub fn to_ron(&self, world: &World, last_tick: u64) -> Result<Vec<String>, String> {
        let cues = &self.0[..self.0.partition_point(|cue| cue.0 <= last_tick)];
        if cues.len() > MAX_CUES {
            return Err(format!("a script can be made of at most {MAX_CUES} moves"));
        }
        // A time has as few digits as still give its tick.
        let seconds = |tick: u64| {
            let exact = tick as f64 / world.settings().rate;
            let rounded = [1.0, 10.0, 100.0, 1e3, 1e4].map(|scale| (exact * scale).round() / scale);
            rounded.into_iter().find(|&it| world.tick_at(it) == tick).unwrap_or(exact)
        };
        Ok(join_walks(cues, world.tick_at(SAME_WALK.0)).iter().map(|(tick, cue)| cue.to_ron(seconds(*tick))).collect())
    }
}

/// A held key sends the player a little further ten times a second. This makes one walk of each straight stretch.
fn join_walks(cues: &[(u64, Cue)], longest_gap: u64) -> Vec<(u64, Cue)> {
    let (mut joined, mut last_walk) = (Vec::<(u64, Cue)>::new(), None::<(usize, u64)>);
    for (tick, cue) in cues {
        if let Run::Walk { to: next, is_running: runs_next, .. } = cue.run {
            if let Some((index, _)) = last_walk.filter(|last| *tick <= last.1 + longest_gap)
                && let Run::Walk { from, to, is_running } = &mut joined[index].1.run
                && *is_running == runs_next
                && is_straight_on(*from, *to, next)
            {
                (*to, last_walk) = (next, Some((index, *tick)));
                continue;
            }
            last_walk = Some((joined.len(), *tick));
        }
        joined.push((*tick, cue.clone()));
    }
    joined
}

fn is_straight_on(from: [f32; 3], by: [f32; 3], to: [f32; 3]) -> bool {
    let ([x, z], [far_x, far_z]) = ([by[0] - from[0], by[2] - from[2]], [to[0] - from[0], to[2] - from[2]]);
    let (length, far_length) = ((x * x + z * z).sqrt(), (far_x * far_x + far_z * far_z).sqrt());
    length > 0.1
        && far_length > length
        && x * far_x + z * far_z > 0.0
        && (x * far_z - z * far_x).abs() <= SAME_WALK.1 * far_length
}
