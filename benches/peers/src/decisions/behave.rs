//! The tree in bevy_behave, where a tree sleeps until a leaf reports.
//!
//! The plugin runs in synchronous mode, so that a decision takes no extra frames. An action is a trigger that is
//! answered later, which costs less than spawning an entity as the library's examples do. The host wakes only the
//! agents that are due.

use bevy::ecs::schedule::ExecutorKind;
use bevy::prelude::*;
use bevy_behave::prelude::*;

use super::{Action, Change, Deadlines, ENEMY, Guards, NEAR, NOISE, Tally};

#[derive(Clone, Copy)]
enum Leaf {
    Holds(u8),
    Do(Action),
}

#[derive(Component)]
struct Agent(u32);

#[derive(Resource)]
struct Host {
    now: u32,
    conditions: Vec<u8>,
    running: Vec<Option<(Action, BehaveCtx)>>,
    deadlines: Deadlines,
    tally: Tally,
}

pub struct Crowd(App);

impl Crowd {
    pub fn new(conditions: Vec<u8>) -> Self {
        let agents = conditions.len();
        let mut app = App::empty();
        app.init_resource::<AppTypeRegistry>()
            .init_resource::<Time>()
            .insert_resource(Host {
                now: 0,
                conditions,
                running: vec![None; agents],
                deadlines: Deadlines(vec![u32::MAX; agents]),
                tally: Tally::default(),
            })
            .add_plugins(BehavePlugin::new(Update).with_synchronous())
            .add_observer(start_leaf)
            .add_systems(Update, end_actions.before(BehaveSet))
            .edit_schedule(Update, |schedule| _ = schedule.set_executor_kind(ExecutorKind::SingleThreaded));
        let (holds, act) = (|bit| Behave::trigger(Leaf::Holds(bit)), |action| Behave::trigger(Leaf::Do(action)));
        let tree = BehaveTree::new(behave! {
            Behave::Forever => {
                Behave::IfThen => {
                    holds(ENEMY),
                    Behave::IfThen => { holds(NEAR), act(Action::Attack), act(Action::Chase) },
                    Behave::IfThen => {
                        holds(NOISE),
                        Behave::Sequence => { act(Action::Go), act(Action::Look) },
                        Behave::Sequence => { act(Action::Walk), act(Action::Wait) },
                    },
                }
            }
        });
        app.world_mut().spawn_batch((0..agents as u32).map(move |agent| (Agent(agent), tree.clone())));
        Self(app)
    }
}

fn start_leaf(trigger: On<BehaveTrigger<Leaf>>, agents: Query<&Agent>, mut host: ResMut<Host>, mut commands: Commands) {
    let (context, host) = (*trigger.ctx(), &mut *host);
    let &Agent(agent) = agents.get(context.behave_entity()).expect("each tree is an agent's");
    match *trigger.inner() {
        Leaf::Holds(bit) if host.conditions[agent as usize] & bit != 0 => commands.trigger(context.success()),
        Leaf::Holds(_) => commands.trigger(context.failure()),
        Leaf::Do(action) => {
            host.running[agent as usize] = Some((action, context));
            host.deadlines.0[agent as usize] = host.tally.start(agent, action, host.now);
        }
    }
}

fn end_actions(mut host: ResMut<Host>, mut commands: Commands) {
    let Host { now, conditions, running, deadlines, .. } = &mut *host;
    deadlines.wake_due(*now, |due, deadlines| {
        for &agent in due {
            deadlines[agent as usize] = u32::MAX;
            if let Some((action, context)) = running[agent as usize].take() {
                let is_chosen = action.branch() == Action::chosen_by(conditions[agent as usize]);
                commands.trigger(if is_chosen { context.success() } else { context.failure() });
            }
        }
    });
}

impl Guards for Crowd {
    fn tick(&mut self, now: u32, changes: &[Change]) {
        let world = self.0.world_mut();
        let host = world.resource_mut::<Host>().into_inner();
        host.now = now;
        for &Change { agent, condition } in changes {
            let conditions = &mut host.conditions[agent as usize];
            let before = Action::chosen_by(*conditions);
            *conditions ^= condition;
            host.deadlines.0[agent as usize] *= u32::from(Action::chosen_by(*conditions) == before);
        }
        world.run_schedule(Update);
        // Bevy does this in every frame. Without it, the list of removed components would grow for ever.
        world.clear_trackers();
    }

    fn tally(&self) -> Tally {
        self.0.world().resource::<Host>().tally
    }
}
