//! The calls that register a game's own actions, tasks and functions.

use std::ffi::{c_char, c_void};

use pique::{ActionContext, Argument, Extensions, Invocation, Kind, Task, TaskRun, TaskStatus};
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

use crate::buffers::{Buffer, CStrings, LentArray, lend_text};
use crate::callbacks::{CALLING_WORLD, lend_world};
use crate::changes::{PIQUE_BOOL, PIQUE_NUMBER, PIQUE_TEXT, PiqueContext, PiqueFact};
use crate::handles::{PiqueAgent, PiquePoint, PiqueWorld, Registry, Shared, agent_handle};
use crate::pointers::{null, output, slice, text};
use crate::status::{CallResult, Failure, PIQUE_BAD_VALUE, PiqueStatus, guard};

/// A set of the game's own actions, tasks and functions, to load packs with.
pub type PiqueExtensions = u64;

pub(crate) static EXTENSIONS: Registry<Shared<Extensions>> = Registry::new("set of extensions");

/// The extensions behind a handle, which may be 0 for none.
pub(crate) fn extensions_of(handle: PiqueExtensions) -> CallResult<Extensions> {
    if handle == 0 { Ok(Extensions::default()) } else { Ok(EXTENSIONS.lock(&*EXTENSIONS.get(handle)?)?.clone()) }
}

/// A function's argument is an agent.
pub const PIQUE_AGENT: u32 = 3;

/// A task is being entered.
pub const PIQUE_TASK_ENTER: u32 = 0;
/// It is being continued.
pub const PIQUE_TASK_TICK: u32 = 1;
/// It is being left. This comes once for each `PIQUE_TASK_ENTER`, and its result is ignored.
pub const PIQUE_TASK_EXIT: u32 = 2;

/// A task goes on.
pub const PIQUE_RUNNING: u32 = 0;
/// It has finished.
pub const PIQUE_SUCCEEDED: u32 = 1;
/// It cannot be done.
pub const PIQUE_FAILED: u32 = 2;

/// One call of a game's action or task. It lasts until the callback returns.
#[repr(C)]
pub struct PiqueCall {
    /// Stands for the calling world, on this thread. Calls that read agents, instances and facts work on it. So do those
    /// that change them and give nothing back: they are carried out after the callback, and a refusal is then a diagnostic.
    pub world: PiqueWorld,
    /// A task has only `agent`.
    pub context: PiqueContext,
    /// The parameters that the pack wrote, as JSON. A bare word is a text, and `Name(..)` is `{"Name": ..}`.
    pub json: *const c_char,
    /// Those of their fields that are a number, a bool or text. A single such value is a field with an empty name.
    pub fields: *const PiqueFact,
    pub field_count: usize,
}

/// A task's own state.
#[repr(C)]
pub struct PiqueTaskState {
    /// It starts as zero, is kept until the task ends, and is saved with the world.
    pub memory: [u64; 2],
    /// With `PIQUE_RUNNING`, the seconds for which the task needs no tick. It may still be ticked sooner.
    pub sleep: f64,
    /// `PIQUE_TASK_ENTER`, `PIQUE_TASK_TICK` or `PIQUE_TASK_EXIT`.
    pub stage: u32,
}

/// One argument of a game's function. Its kind says which fields count.
#[repr(C)]
pub struct PiqueArgument {
    /// A number, or 1 or 0 for a bool.
    pub number: f64,
    pub text: *const c_char,
    pub agent: PiqueAgent,
    /// Where the agent is.
    pub position: PiquePoint,
}

/// The pointer that the game wants passed to a callback.
#[derive(Clone, Copy)]
struct GamePointer(*mut c_void);

// SAFETY: the header tells the game that its callbacks are called from other threads.
unsafe impl Send for GamePointer {}
// SAFETY: the same.
unsafe impl Sync for GamePointer {}

impl GamePointer {
    fn get(self) -> *mut c_void {
        self.0
    }
}

/// What a pack wrote for one call, in the form that C is given. It is made once, when the pack loads.
struct Parameters {
    json: LentArray<*const c_char>,
    fields: LentArray<PiqueFact>,
}

/// ron keeps a bare word such as `Loud`, as text, only when it reads for an untagged enum. Otherwise the word becomes null.
#[derive(Deserialize)]
#[serde(untagged)]
enum AnyValue {
    Written(Json),
}

impl<'de> Deserialize<'de> for Parameters {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let AnyValue::Written(written) = AnyValue::deserialize(deserializer)?;
        let field = |name: &str, value: &Json, strings: &mut CStrings| {
            let (kind, number, text) = match value {
                Json::Bool(holds) => (PIQUE_BOOL, f64::from(*holds), ""),
                Json::Number(number) => (PIQUE_NUMBER, number.as_f64()?, ""),
                Json::String(text) => (PIQUE_TEXT, 0.0, text.as_str()),
                _ => return None,
            };
            Some(PiqueFact { name: strings.add(name), text: strings.add(text), number, kind })
        };
        let fields = LentArray::new(|strings| match &written {
            Json::Object(fields) => fields.iter().filter_map(|(name, value)| field(name, value, strings)).collect(),
            single => field("", single, strings).into_iter().collect(),
        });
        Ok(Self { json: LentArray::new(|strings| vec![strings.add(&written.to_string())]), fields })
    }
}

impl Parameters {
    fn call(&self, context: ActionContext) -> PiqueCall {
        let (fields, field_count) = (self.fields.items.as_ptr(), self.fields.items.len());
        PiqueCall { world: CALLING_WORLD, context: context.into(), json: self.json.items[0], fields, field_count }
    }
}

type TaskCallback = unsafe extern "C" fn(*mut c_void, *const PiqueCall, *mut PiqueTaskState) -> u32;

struct GameTask(GamePointer, TaskCallback);

impl GameTask {
    fn run(&self, stage: u32, parameters: &Parameters, run: &mut TaskRun<'_>) -> TaskStatus {
        let call = parameters.call(ActionContext::agent(run.agent.id()));
        let mut state = PiqueTaskState { memory: *run.memory, sleep: 0.0, stage };
        let status = lend_world(run.world, run.commands, || unsafe { self.1(self.0.get(), &call, &mut state) });
        *run.memory = state.memory;
        match status {
            PIQUE_RUNNING if state.sleep > 0.0 => TaskStatus::Sleeping(state.sleep),
            PIQUE_RUNNING => TaskStatus::Running,
            PIQUE_SUCCEEDED => TaskStatus::Succeeded,
            PIQUE_FAILED.. => TaskStatus::Failed,
        }
    }
}

impl Task for GameTask {
    type Parameters = Parameters;

    fn enter(&self, parameters: &Parameters, run: &mut TaskRun<'_>) -> TaskStatus {
        self.run(PIQUE_TASK_ENTER, parameters, run)
    }

    fn tick(&self, parameters: &Parameters, run: &mut TaskRun<'_>) -> TaskStatus {
        self.run(PIQUE_TASK_TICK, parameters, run)
    }

    fn exit(&self, parameters: &Parameters, run: &mut TaskRun<'_>) {
        self.run(PIQUE_TASK_EXIT, parameters, run);
    }
}

/// Makes an empty set of extensions. Its callbacks, and what their `game` points to, must outlast every pack and world
/// that is made with it. They must not throw or jump out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_extensions_new(extensions: *mut PiqueExtensions) -> PiqueStatus {
    guard(|| unsafe { output(extensions, "extensions") }.map(|it| _ = it.write(EXTENSIONS.add(Shared::default()))))
}

/// Lets go of a set of extensions. The packs that were loaded with it go on calling them.
#[unsafe(no_mangle)]
pub extern "C" fn pique_extensions_free(extensions: PiqueExtensions) -> PiqueStatus {
    EXTENSIONS.free(extensions)
}

/// Registers an action, which packs write as `Call("name", parameters)`. Actions are called one at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_extensions_add_action(
    extensions: PiqueExtensions,
    name: *const c_char,
    game: *mut c_void,
    action: Option<unsafe extern "C" fn(game: *mut c_void, call: *const PiqueCall)>,
) -> PiqueStatus {
    EXTENSIONS.call(extensions, |extensions| {
        let (name, game, action) =
            (unsafe { text(name, "name") }?, GamePointer(game), action.ok_or_else(|| null("action"))?);
        extensions.action(name, move |call: &Invocation<'_, Parameters>, world, commands| {
            lend_world(world, commands, || unsafe { action(game.get(), &call.parameters.call(call.context)) });
        });
        Ok(())
    })
}

/// Registers a task for trees, which gives `PIQUE_RUNNING`, `PIQUE_SUCCEEDED` or `PIQUE_FAILED`. Unless the world has one
/// thread, it is called from several at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_extensions_add_task(
    extensions: PiqueExtensions,
    name: *const c_char,
    game: *mut c_void,
    task: Option<unsafe extern "C" fn(game: *mut c_void, call: *const PiqueCall, state: *mut PiqueTaskState) -> u32>,
) -> PiqueStatus {
    EXTENSIONS.call(extensions, |extensions| {
        extensions.task(unsafe { text(name, "name") }?, GameTask(GamePointer(game), task.ok_or_else(|| null("task"))?));
        Ok(())
    })
}

fn kind_of(kind: u32) -> CallResult<Kind> {
    match kind {
        PIQUE_NUMBER => Ok(Kind::Number),
        PIQUE_BOOL => Ok(Kind::Bool),
        PIQUE_TEXT => Ok(Kind::Text),
        PIQUE_AGENT => Ok(Kind::Agent),
        _ => Err(Failure(PIQUE_BAD_VALUE, format!("{kind} is not a kind of argument"))),
    }
}

impl PiqueArgument {
    fn new(argument: Argument<'_>, strings: &mut CStrings) -> Self {
        let plain = Self { number: 0.0, text: strings.add(""), agent: 0, position: PiquePoint::default() };
        match argument {
            Argument::Number(number) => Self { number, ..plain },
            Argument::Bool(holds) => Self { number: holds.into(), ..plain },
            Argument::Text(text) => Self { text: strings.add(text), ..plain },
            Argument::Agent(agent) => {
                Self { agent: agent_handle(agent.id()), position: agent.position().into(), ..plain }
            }
            _ => plain,
        }
    }
}

/// Registers a function for expressions. Each of its `count` kinds is `PIQUE_NUMBER`, `PIQUE_BOOL`, `PIQUE_TEXT` or
/// `PIQUE_AGENT`. If it `gives_bool`, any result but 0 is true. It is called from several threads, as a task is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_extensions_add_function(
    extensions: PiqueExtensions,
    name: *const c_char,
    kinds: *const u32,
    count: usize,
    gives_bool: bool,
    game: *mut c_void,
    function: Option<unsafe extern "C" fn(game: *mut c_void, arguments: *const PiqueArgument, count: usize) -> f64>,
) -> PiqueStatus {
    EXTENSIONS.call(extensions, |extensions| {
        let (name, kinds) = unsafe { (text(name, "name")?, slice(kinds, count, "kinds")?) };
        let kinds: Vec<Kind> = kinds.iter().copied().map(kind_of).collect::<CallResult<_>>()?;
        let (game, function) = (GamePointer(game), function.ok_or_else(|| null("function"))?);
        let run = move |arguments: &[Argument<'_>]| {
            let lent = LentArray::new(|strings| arguments.iter().map(|&it| PiqueArgument::new(it, strings)).collect());
            unsafe { function(game.get(), lent.items.as_ptr(), lent.items.len()) }
        };
        match gives_bool {
            true => extensions.condition(name, &kinds, move |arguments| run(arguments) != 0.0),
            false => extensions.function(name, &kinds, run),
        };
        Ok(())
    })
}

/// Lends the text of a pack's file that declares these extensions, so that the `pique` command can load the pack. Its
/// actions and tasks take `Any` parameters. Write their types in, and they are checked in the game too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_extensions_declarations(
    extensions: PiqueExtensions,
    text: *mut *const c_char,
) -> PiqueStatus {
    EXTENSIONS.call(extensions, |extensions| {
        unsafe { output(text, "text") }?.write(lend_text(Buffer::Declarations, &extensions.declarations()));
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::Parameters;

    #[test]
    fn parameters_keep_their_bare_words_and_names() {
        for (written, json, field_count) in [
            ("(level: Loud, times: 2)", r#"{"level":"Loud","times":2}"#, 2),
            ("Loud", r#""Loud""#, 1),
            ("(at: (1, 2.5), tone: Bell(pitch: 3))", r#"{"at":[1,2.5],"tone":{"Bell":{"pitch":3}}}"#, 0),
            ("()", "null", 0),
        ] {
            let parameters: Parameters = pique_core::source::parse_ron(0, written).unwrap();
            let given = unsafe { CStr::from_ptr(parameters.json.items[0]) }.to_str().unwrap();
            assert_eq!((given, parameters.fields.items.len()), (json, field_count));
        }
    }
}
