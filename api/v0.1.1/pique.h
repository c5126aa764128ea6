// The C interface of Pique. cbindgen writes this file; docs/c-interface.md is its manual.
//
// - Units are metres, seconds and degrees. Y is up. Facing 0 looks along +X, and 90 along +Z.
// - A call that does not return PIQUE_OK has changed nothing, and pique_last_error() says why.
// - Handles are numbers, and 0 is none. One that is stale or made up is refused.
// - Text is UTF-8 that ends in a zero byte. A pointer may be null only where that is said, or where its count is 0.
// - What Pique lends is not to be freed. Unless more is said, it lasts until this thread ends, or asks for the same again.
// - No struct here will change. Later versions add functions and constants.

#ifndef PIQUE_H
#define PIQUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How an agent holds itself: upright.
#define PIQUE_STANDING 0

// Low enough to hide behind cover.
#define PIQUE_CROUCHING 1

// Flat on the floor.
#define PIQUE_PRONE 2

// A kind of request that this header does not know. Answer it as done.
#define PIQUE_OTHER 0

// Walk to `within` metres of `to`, at `speed`. Answer on arrival, or as failed when there is no way.
#define PIQUE_MOVE 1

// Turn on the spot to `facing`. It needs no answer.
#define PIQUE_FACE 2

// Play the animation `text`, for `seconds` unless that is below 0. If `aligns`, line up with `to` and `facing` first.
#define PIQUE_ANIMATE 3

// Speak `text`, which the world takes to last `seconds`. An answer ends the line early.
#define PIQUE_SPEAK 4

// Be at `to` at once. It needs no answer.
#define PIQUE_TELEPORT 5

// Stop doing what this ticket asked. It needs no answer.
#define PIQUE_WITHDRAW 6

// A fact's value is `number`.
#define PIQUE_NUMBER 0

// It is true unless `number` is 0.
#define PIQUE_BOOL 1

// It is `text`.
#define PIQUE_TEXT 2

// A function's argument is an agent.
#define PIQUE_AGENT 3

// A task is being entered.
#define PIQUE_TASK_ENTER 0

// It is being continued.
#define PIQUE_TASK_TICK 1

// It is being left. This comes once for each `PIQUE_TASK_ENTER`, and its result is ignored.
#define PIQUE_TASK_EXIT 2

// A task goes on.
#define PIQUE_RUNNING 0

// It has finished.
#define PIQUE_SUCCEEDED 1

// It cannot be done.
#define PIQUE_FAILED 2

// A door is shut, and anyone can open it.
#define PIQUE_SHUT 0

// It is open.
#define PIQUE_OPEN 1

// It is shut and locked.
#define PIQUE_LOCKED 2

// A kind of named thing that a game can declare: a door.
#define PIQUE_DOOR 0

// A light.
#define PIQUE_LIGHT 1

// A link.
#define PIQUE_LINK 2

// A region.
#define PIQUE_REGION 3

// A side's senses decide whether it has something in view.
#define PIQUE_SENSED 0

// It is in view wherever it is.
#define PIQUE_REVEALED 1

// It is never in view.
#define PIQUE_HIDDEN 2

// How a call ended: one of the constants from `PIQUE_OK` on. Take one that you do not know as a failure.
typedef int32_t PiqueStatus;

// A world. Any thread may call it, one at a time.
typedef uint64_t PiqueWorld;

// A point, in metres.
typedef struct {
    float x;
    // Up.
    float y;
    float z;
} PiquePoint;

// An agent of one world. It stays the same across a save and a load.
typedef uint64_t PiqueAgent;

// An instance of an interest in one world. It is the `id` of the event stream.
typedef uint64_t PiqueInterest;

// The answer to a question. Its texts are lent until this thread's next question.
typedef struct {
    // The verdict, and then one finding a line.
    const char *text;
    // The same as JSON.
    const char *json;
    // Whether the agent is in the interest or the state, or has a rule that would run.
    bool holds;
} PiqueExplanation;

// A fact's name with a value, which has the type that the fact was declared with.
typedef struct {
    const char *name;
    const char *text;
    double number;
    // `PIQUE_NUMBER`, `PIQUE_BOOL` or `PIQUE_TEXT`.
    uint32_t kind;
} PiqueFact;

// Where a body is, and the way it looks.
typedef struct {
    // The point between its feet.
    PiquePoint position;
    // Degrees.
    float facing;
} PiquePose;

// Stands for one request, until it is answered.
typedef struct {
    // Whose body is asked.
    PiqueAgent agent;
    uint32_t number;
} PiqueTicket;

// Something for one of the game's bodies to do. Its kind says which fields count.
typedef struct {
    PiqueTicket ticket;
    // An animation's name or a line's words, or empty.
    const char *text;
    // What stands for the line in audio and translation, as `pique lines` lists it.
    const char *line;
    double seconds;
    // One of the constants from `PIQUE_OTHER` on.
    uint32_t kind;
    PiquePoint to;
    // Metres.
    float within;
    // Metres a second.
    float speed;
    // Degrees.
    float facing;
    bool aligns;
} PiqueRequest;

// What an action or a situation runs with. All zero is nobody, at the origin.
typedef struct {
    // Self.
    PiqueAgent agent;
    PiqueAgent target;
    PiqueInterest source;
    // It counts if `has_position`. Otherwise the position is the source's, or else self's.
    PiquePoint position;
    bool has_position;
} PiqueContext;

// One thing that happened. A text that it lacks is empty, and a handle is 0. `pique_event_json` gives every field.
typedef struct {
    uint64_t tick;
    // That tick's time, in seconds.
    double time;
    PiqueAgent agent;
    // The enemy that was seen or lost.
    PiqueAgent target;
    PiqueInterest interest;
    // Its name in the event stream, such as "joined".
    const char *kind;
    // The name of the instance's definition.
    const char *interest_name;
    // Its `role`, `tag`, `level`, `text`, `animation`, `sense` or `name`.
    const char *text;
    // Its `reason` or `state`.
    const char *reason;
    // Its `at` or `apparent`, if `has_place`.
    PiquePoint at;
    bool has_place;
} PiqueEvent;

// A set of the game's own actions, tasks and functions, to load packs with.
typedef uint64_t PiqueExtensions;

// One call of a game's action or task. It lasts until the callback returns.
typedef struct {
    // Stands for the calling world, on this thread. Calls that read agents, instances and facts work on it. So do those
    // that change them and give nothing back: they are carried out after the callback, and a refusal is then a diagnostic.
    PiqueWorld world;
    // A task has only `agent`.
    PiqueContext context;
    // The parameters that the pack wrote, as JSON. A bare word is a text, and `Name(..)` is `{"Name": ..}`.
    const char *json;
    // Those of their fields that are a number, a bool or text. A single such value is a field with an empty name.
    const PiqueFact *fields;
    size_t field_count;
} PiqueCall;

// A task's own state.
typedef struct {
    // It starts as zero, is kept until the task ends, and is saved with the world.
    uint64_t memory[2];
    // With `PIQUE_RUNNING`, the seconds for which the task needs no tick. It may still be ticked sooner.
    double sleep;
    // `PIQUE_TASK_ENTER`, `PIQUE_TASK_TICK` or `PIQUE_TASK_EXIT`.
    uint32_t stage;
} PiqueTaskState;

// One argument of a game's function. Its kind says which fields count.
typedef struct {
    // A number, or 1 or 0 for a bool.
    double number;
    const char *text;
    PiqueAgent agent;
    // Where the agent is.
    PiquePoint position;
} PiqueArgument;

// A server of the inspector's page. Only a library that was built with the feature `inspector` has its functions.
typedef uint64_t PiqueInspector;

// A pack: checked definitions, which any number of worlds can share.
typedef uint64_t PiquePack;

// An observer of one world. It stays the same across a save and a load.
typedef uint64_t PiqueObserver;

// A client's copy of what one observer can see.
typedef uint64_t PiqueReplica;

// Something that a replica holds. A text that it lacks is empty.
typedef struct {
    // The observer's own number for it. For an agent or an instance, that is the handle in the replica's events.
    uint64_t id;
    // "agent", "interest", "dependent", "door" or "light".
    const char *kind;
    const char *name;
    const char *archetype;
    // An agent's alert level, or the state of a door or a light.
    const char *state;
    const char *role;
    PiquePoint position;
    float facing;
    bool is_knocked_out;
    // Whether it is hidden, and is here only because something that it owns is in view.
    bool is_placeholder;
} PiqueEntity;

// One file of a pack, in memory.
typedef struct {
    // Its extension says what kind of file it is, and errors are reported under it.
    const char *path;
    const uint8_t *bytes;
    size_t length;
} PiqueFile;

// The game's answers about its level. Unless the world has one thread, they are called from several at once. They must
// not throw or jump out.
typedef struct {
    // Passed to each callback.
    void *game;
    // Whether nothing opaque lies between two points. It may be null with `batch_rays`.
    bool (*clear_line)(void *game, const PiquePoint *from, const PiquePoint *to);
    // How brightly a point is lit, from 0 to 1. If it is null, everywhere is fully lit.
    float (*light)(void *game, const PiquePoint *at);
    // The metres of a sound's shortest route, with the loss of shut doors, or below 0 for none. It may move `apparent`,
    // which starts at the source, to the last corner on the way. If it is null, sound goes straight through anything.
    float (*sound_route)(void *game, const PiquePoint *source, const PiquePoint *listener, PiquePoint *apparent);
    // The metres of range that background noise takes from every sound heard at a point. If it is null, none.
    float (*masking)(void *game, const PiquePoint *at);
} PiqueSurroundings;

// A line of sight to test.
typedef struct {
    // The eye.
    PiquePoint from;
    // A point of the target. Its light is wanted too.
    PiquePoint to;
} PiqueRay;

// One agent. A text that it lacks is empty, and a handle is 0.
typedef struct {
    PiqueAgent agent;
    // The instance that it has a role in. That is the role which takes its body, if it has two.
    PiqueInterest interest;
    const char *name;
    const char *archetype;
    const char *alert;
    const char *role;
    // The phase of that role that it last began, such as "approach".
    const char *phase;
    PiquePoint position;
    float facing;
    // Metres a second.
    PiquePoint velocity;
    // Where it is walking to, if `has_goal`.
    PiquePoint goal;
    // `PIQUE_STANDING`, `PIQUE_CROUCHING` or `PIQUE_PRONE`.
    uint32_t stance;
    bool has_goal;
    bool is_knocked_out;
    // Whether the game moves its body.
    bool is_own_body;
} PiqueAgentState;

// One instance of an interest.
typedef struct {
    PiqueInterest interest;
    // The agent who carries it, or 0.
    PiqueAgent carrier;
    // The name of its definition.
    const char *name;
    // Its label, or empty.
    const char *label;
    // The words of a player's button prompt, or empty.
    const char *prompt;
    PiquePoint position;
    // How many agents have a role in it.
    uint32_t participants;
} PiqueInterestState;

// How a world is set up. Start from `pique_default_settings`, `pique_scenario_settings` or `pique_save_settings`.
typedef struct {
    // Ticks in a second, from 1 to 1,000.
    double rate;
    // Seeds every random stream.
    uint64_t seed;
    // Seconds that the game has to answer a ticket.
    double ticket_timeout;
    // One of the pack's scenarios, whose level, agents, interests and script the world then has. It may be null.
    const char *scenario;
    // A level file, for a world with no scenario. It may be null, for no walls but the game's own.
    const char *level_file;
    // The metres of one cell, tile or unit of that file.
    float level_scale;
    // Metres from the nearest player beyond which agents look a third as often, or 0 for full detail everywhere.
    float reduced_detail;
    // Metres beyond which they look a tenth as often, or 0 for nowhere.
    float low_detail;
    // The world's own threads, up to 1,024. With 1 it uses the caller's alone, and with 0 a shared pool of one a core.
    uint32_t threads;
    // The most rays that sight casts in a tick, or 0 for no limit.
    uint32_t ray_budget;
    // The work of path searches in a tick, in nodes.
    uint32_t path_budget;
    // Whether the game moves the bodies, and answers requests.
    bool own_bodies;
    // Whether the game casts the rays of `pique_world_rays` between steps.
    bool batch_rays;
    // Whether built-in bodies keep out of each other.
    bool avoidance;
    // Room for later settings. Leave it as it is given.
    uint64_t reserved[4];
} PiqueSettings;

// It was done.
#define PIQUE_OK 0

// A pointer that is needed was null.
#define PIQUE_NULL_POINTER 1

// A handle stands for nothing, or for something that has gone.
#define PIQUE_STALE_HANDLE 2

// The pack or the level has nothing of that name.
#define PIQUE_UNKNOWN_NAME 3

// A value is out of range, not finite, of the wrong type, or not UTF-8.
#define PIQUE_BAD_VALUE 4

// An agent could not be given a seat, which is also an event, or a link.
#define PIQUE_REFUSED 5

// A pack, a level or a list of actions has errors. The message gives each, with its place.
#define PIQUE_BAD_CONTENT 6

// A save, a replay or an area is damaged, or is newer than this library.
#define PIQUE_BAD_SAVE 7

// The world is in another call: on another thread, or the one that this callback came from.
#define PIQUE_BUSY 8

// Pique has a bug. A world that met it refuses every later call but `pique_world_free`.
#define PIQUE_PANICKED 9

// A step of a replay came out otherwise than it was recorded.
#define PIQUE_DIVERGED 10

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Adds an agent, whose post is where it starts. Its name may be null.
PiqueStatus pique_agent_spawn(PiqueWorld world,
                              const char *archetype,
                              const char *name,
                              PiquePoint position,
                              float facing,
                              PiqueAgent *agent);

// Takes an agent out of the world. It leaves its roles first.
PiqueStatus pique_agent_despawn(PiqueWorld world, PiqueAgent agent);

// Gives the first agent with a name, or 0. It looks through them all, so keep the handle.
PiqueStatus pique_agent_find(PiqueWorld world, const char *name, PiqueAgent *agent);

// Moves an agent's post, and ends its patrol. It walks there whenever no interest holds it.
PiqueStatus pique_agent_move_to(PiqueWorld world, PiqueAgent agent, PiquePoint post);

// Gives an agent a patrol. With no points, it holds its post.
PiqueStatus pique_agent_set_patrol(PiqueWorld world, PiqueAgent agent, const PiquePoint *points, size_t count);

// Has an agent stand, crouch or lie down.
PiqueStatus pique_agent_set_stance(PiqueWorld world, PiqueAgent agent, uint32_t stance);

// Gives an agent a tag, or takes it away.
PiqueStatus pique_agent_set_tag(PiqueWorld world, PiqueAgent agent, const char *tag, bool present);

// Gives whether an agent has a tag, of its own or through a role.
PiqueStatus pique_agent_has_tag(PiqueWorld world, PiqueAgent agent, const char *tag, bool *present);

// Lends the name of an agent's alert level.
PiqueStatus pique_agent_alert(PiqueWorld world, PiqueAgent agent, const char **level);

// Gives an agent's awareness of an enemy, from 0 to 1, for a HUD.
PiqueStatus pique_agent_awareness(PiqueWorld world, PiqueAgent agent, PiqueAgent enemy, float *awareness);

// Gives an agent a seat in an instance. A player must be within reach. With a null role, it takes the first that will
// have it.
PiqueStatus pique_agent_use(PiqueWorld world, PiqueAgent agent, PiqueInterest interest, const char *role);

// Has an agent leave its role, if it has one.
PiqueStatus pique_agent_leave(PiqueWorld world, PiqueAgent agent);

// Takes one of the choices that a conversation has offered a player, counted from 0.
PiqueStatus pique_agent_choose(PiqueWorld world, PiqueAgent player, uint32_t choice);

// Says why an agent is, or is not, in an instance.
PiqueStatus pique_why_interest(PiqueWorld world, PiqueAgent agent, PiqueInterest interest, PiqueExplanation *answer);

// Says why an agent is, or is not, in a state of its tree.
PiqueStatus pique_why_state(PiqueWorld world, PiqueAgent agent, const char *state, PiqueExplanation *answer);

// Says which rule would answer a situation, and why no other. The target may be 0.
PiqueStatus pique_why_situation(PiqueWorld world,
                                PiqueAgent agent,
                                const char *name,
                                PiqueAgent target,
                                const PiqueFact *facts,
                                size_t count,
                                PiqueExplanation *answer);

// Writes the pose of each of `count` agents, or if any is refused, of none. Write the game's bodies in every frame or
// before every step: their speed, which makes them easier to see, is taken from how far they have moved.
PiqueStatus pique_world_set_poses(PiqueWorld world, const PiqueAgent *agents, const PiquePose *poses, size_t count);

// Reads the pose of each of `count` agents.
PiqueStatus pique_world_get_poses(PiqueWorld world, const PiqueAgent *agents, PiquePose *poses, size_t count);

// Lends what the last step asked of the game's bodies, in order, until the world's next step.
PiqueStatus pique_world_requests(PiqueWorld world, const PiqueRequest **requests, size_t *count);

// Answers a request as done or as failed. An answer that comes late, twice, or after a withdrawal or a despawn is ignored.
PiqueStatus pique_world_answer(PiqueWorld world,
                               PiqueTicket ticket,
                               bool done);

// Has the game move an agent's body from now on, or else the world, in the middle of whatever it is doing. When the game
// takes a body, the walk and the animation that are under way come as requests with the next step.
PiqueStatus pique_agent_set_own_body(PiqueWorld world,
                                     PiqueAgent agent,
                                     bool is_own);

// Adds an instance of an interest. Its label may be null. Its cause, who does not perceive it, may be 0.
PiqueStatus pique_interest_spawn(PiqueWorld world,
                                 const char *name,
                                 const char *label,
                                 PiquePoint position,
                                 float facing,
                                 PiqueAgent cause,
                                 PiqueInterest *interest);

// Removes an instance, and cancels its activation.
PiqueStatus pique_interest_remove(PiqueWorld world, PiqueInterest interest);

// Moves an instance.
PiqueStatus pique_interest_move(PiqueWorld world, PiqueInterest interest, PiquePoint to);

// Gives the newest instance with a label, or 0.
PiqueStatus pique_interest_find(PiqueWorld world, const char *label, PiqueInterest *interest);

// Sets a fact: an agent's, an instance's, or if both are 0, the world's.
PiqueStatus pique_world_set_fact(PiqueWorld world, PiqueAgent agent, PiqueInterest interest, const PiqueFact *fact);

// Reads a fact: an agent's, an instance's, or if both are 0, the world's. Its text is lent.
PiqueStatus pique_world_get_fact(PiqueWorld world,
                                 PiqueAgent agent,
                                 PiqueInterest interest,
                                 const char *name,
                                 PiqueFact *fact);

// Runs one of the pack's named actions.
PiqueStatus pique_world_run_named(PiqueWorld world, const char *name, const PiqueContext *context);

// Compiles and runs a list of actions, such as `[KnockOut, OpenDoor("cellar")]`. So a game can do whatever a pack can.
PiqueStatus pique_world_run(PiqueWorld world, const char *actions, const PiqueContext *context);

// Raises a situation for the context's agent, with facts that last for this call alone. If the agent has no
// rules for that name, nothing happens.
PiqueStatus pique_world_raise(PiqueWorld world,
                              const char *name,
                              const PiqueContext *context,
                              const PiqueFact *facts,
                              size_t count);

// Lends what happened in the last step, in order, until the world's next step.
PiqueStatus pique_world_events(PiqueWorld world, const PiqueEvent **events, size_t *count);

// Lends one of the last step's events, counted from 0, as a sentence for a log.
PiqueStatus pique_event_sentence(PiqueWorld world, size_t index, const char **text);

// Lends one of the last step's events, counted from 0, as a line of the JSON event stream.
PiqueStatus pique_event_json(PiqueWorld world, size_t index, const char **text);

// Makes an empty set of extensions. Its callbacks, and what their `game` points to, must outlast every pack and world
// that is made with it. They must not throw or jump out.
PiqueStatus pique_extensions_new(PiqueExtensions *extensions);

// Lets go of a set of extensions. The packs that were loaded with it go on calling them.
PiqueStatus pique_extensions_free(PiqueExtensions extensions);

// Registers an action, which packs write as `Call("name", parameters)`. Actions are called one at a time.
PiqueStatus pique_extensions_add_action(PiqueExtensions extensions,
                                        const char *name,
                                        void *game,
                                        void (*action)(void *game, const PiqueCall *call));

// Registers a task for trees, which gives `PIQUE_RUNNING`, `PIQUE_SUCCEEDED` or `PIQUE_FAILED`. Unless the world has one
// thread, it is called from several at once.
PiqueStatus pique_extensions_add_task(PiqueExtensions extensions,
                                      const char *name,
                                      void *game,
                                      uint32_t (*task)(void *game, const PiqueCall *call, PiqueTaskState *state));

// Registers a function for expressions. Each of its `count` kinds is `PIQUE_NUMBER`, `PIQUE_BOOL`, `PIQUE_TEXT` or
// `PIQUE_AGENT`. If it `gives_bool`, any result but 0 is true. It is called from several threads, as a task is.
PiqueStatus pique_extensions_add_function(PiqueExtensions extensions,
                                          const char *name,
                                          const uint32_t *kinds,
                                          size_t count,
                                          bool gives_bool,
                                          void *game,
                                          double (*function)(void *game, const PiqueArgument *arguments, size_t count));

// Lends the text of a pack's file that declares these extensions, so that the `pique` command can load the pack. Its
// actions and tasks take `Any` parameters. Write their types in, and they are checked in the game too.
PiqueStatus pique_extensions_declarations(PiqueExtensions extensions, const char **text);

// Declares one of the game's own doors, with the middle of its sill. Its hooks are the names of the pack's named actions,
// and may be null. An action on it gives the event "door_requested", and changes nothing until `pique_door_set`.
PiqueStatus pique_door_add(PiqueWorld world,
                           const char *name,
                           PiquePoint position,
                           uint32_t state,
                           const char *on_open,
                           const char *on_close);

// Reports the state of one of the game's own doors, or changes one of the level's. `by` is self in its hooks. With 0,
// that is whoever asked for this state.
PiqueStatus pique_door_set(PiqueWorld world, const char *name, uint32_t state, PiqueAgent by);

// Gives the state of a door.
PiqueStatus pique_door_get(PiqueWorld world, const char *name, uint32_t *state);

// Declares one of the game's own lights. An action on it gives the event "light_requested", and changes nothing until
// `pique_light_set`.
PiqueStatus pique_light_add(PiqueWorld world, const char *name, PiquePoint position, bool is_on);

// Reports whether one of the game's own lights is on, or switches one of the level's. `by` is as for a door.
PiqueStatus pique_light_set(PiqueWorld world, const char *name, bool is_on, PiqueAgent by);

// Gives whether a light is on.
PiqueStatus pique_light_get(PiqueWorld world, const char *name, bool *is_on);

// Declares one of the game's own ladders, vaults or drops, which only an agent with all of `count` tags may cross.
PiqueStatus pique_link_add(PiqueWorld world,
                           const char *name,
                           PiquePoint from,
                           PiquePoint to,
                           bool is_one_way,
                           const char *const *tags,
                           size_t count);

// Keeps a link for one of the game's bodies that is about to cross it. That is `PIQUE_REFUSED` if the agent lacks a tag,
// is at the wrong end or over 3 m away, or if someone else is crossing.
PiqueStatus pique_link_enter(PiqueWorld world,
                             PiqueAgent agent,
                             const char *name);

// Reports that a body has crossed the link that it entered.
PiqueStatus pique_link_leave(PiqueWorld world, PiqueAgent agent);

// Names the box between two corners, for `inside`. If they are level with each other, it takes in every height.
PiqueStatus pique_region_set(PiqueWorld world, const char *name, PiquePoint from, PiquePoint to);

// Removes a `PIQUE_DOOR`, a `PIQUE_LIGHT`, a `PIQUE_LINK` or a `PIQUE_REGION` that the game has declared.
PiqueStatus pique_fixture_remove(PiqueWorld world, uint32_t kind, const char *name);

// Starts to listen on 127.0.0.1 at a port, or at any free one if that is 0, and lends the address to open in a browser.
// There is no password, so leave this out of the build that players get.
PiqueStatus pique_inspector_serve(uint16_t port, PiqueInspector *inspector, const char **address);

// Lets the page edit the pack that was loaded from a path, and reloads the world whenever its files change.
PiqueStatus pique_inspector_edit_pack(PiqueInspector inspector, const char *path, PiquePack pack);

// Answers the page, and calls `step` as often as its controls ask: once, unless it has paused or changed the speed. Call
// this in each fixed update. `step` steps the world once, and makes any other calls on it that the game needs.
PiqueStatus pique_inspector_update(PiqueInspector inspector,
                                   PiqueWorld world,
                                   void *game,
                                   void (*step)(void *game));

// Stops serving the page.
PiqueStatus pique_inspector_free(PiqueInspector inspector);

// Adds an observer who shares the senses of a faction or of an agent. With null and 0, it is told everything.
PiqueStatus pique_observer_add(PiqueWorld world, const char *faction, PiqueAgent agent, PiqueObserver *observer);

// Removes an observer.
PiqueStatus pique_observer_remove(PiqueWorld world, PiqueObserver observer);

// Lends what the last step changed in an observer's view, to send to its client. The length is 0 if there is nothing to
// send. With `is_whole` it is the whole view, for a client that has lost its place.
PiqueStatus pique_observer_update(PiqueWorld world,
                                  PiqueObserver observer,
                                  bool is_whole,
                                  const uint8_t **bytes,
                                  size_t *length);

// Makes an agent or else an instance `PIQUE_REVEALED`, `PIQUE_HIDDEN` or `PIQUE_SENSED` for a faction, or for one viewer.
PiqueStatus pique_world_set_visibility(PiqueWorld world,
                                       const char *faction,
                                       PiqueAgent viewer,
                                       PiqueAgent agent,
                                       PiqueInterest interest,
                                       uint32_t visibility);

// Makes an empty replica. It needs no pack and no world.
PiqueStatus pique_replica_new(PiqueReplica *replica);

// Ends a replica.
PiqueStatus pique_replica_free(PiqueReplica replica);

// Applies an update. One that is damaged or out of order is `PIQUE_BAD_VALUE`, and the client then needs a whole view.
PiqueStatus pique_replica_apply(PiqueReplica replica, const uint8_t *bytes, size_t length);

// Lends everything that a replica has in view.
PiqueStatus pique_replica_entities(PiqueReplica replica, const PiqueEntity **entities, size_t *count);

// Lends the events of the update that a replica last applied.
PiqueStatus pique_replica_events(PiqueReplica replica, const PiqueEvent **events, size_t *count);

// Loads every `.ron` and `.sud` file in a folder, or one `.ron` file alone. "pique:stealth" is the built-in library.
PiqueStatus pique_pack_load(const char *path, PiquePack *pack);

// Loads a pack that may use the game's own actions, tasks and functions. The extensions may be 0.
PiqueStatus pique_pack_load_with(const char *path, PiqueExtensions extensions, PiquePack *pack);

// Does what `pique_pack_load_with` does, on files in memory whose paths have no `.` or `..` in them. The packs that it
// uses, and its levels, must be among them, for this never reads the disk.
PiqueStatus pique_pack_from_archive(const PiqueFile *files,
                                    size_t count,
                                    const char *path,
                                    PiqueExtensions extensions,
                                    PiquePack *pack);

// Loads a pack from files in memory, such as those of a game's archive. A used pack or a level that is not among them is
// read from the disk.
PiqueStatus pique_pack_from_files(const PiqueFile *files,
                                  size_t count,
                                  PiquePack *pack);

// Lends what loaded but is probably not what was meant, one warning a line.
PiqueStatus pique_pack_warnings(PiquePack pack, const char **warnings);

// Lets go of a pack. The worlds that were made from it go on.
PiqueStatus pique_pack_free(PiquePack pack);

// Lends the reason for which `pique_agent_use` would be refused now, such as "out_of_reach", or an empty text if it
// would not be. The role may be null. With null surroundings, the walls are the level's.
PiqueStatus pique_agent_can_use(PiqueWorld world,
                                PiqueAgent agent,
                                PiqueInterest interest,
                                const char *role,
                                const PiqueSurroundings *surroundings,
                                const char **refusal);

// Lends the instances within an agent's reach that it could use now, nearest first. The surroundings may be null.
PiqueStatus pique_agent_usable_nearby(PiqueWorld world,
                                      PiqueAgent agent,
                                      const PiqueSurroundings *surroundings,
                                      const PiqueInterest **interests,
                                      size_t *count);

// Starts to record a world, in place of any recording under way.
PiqueStatus pique_world_start_recording(PiqueWorld world);

// Ends the recording, and lends it. In a file, `pique replay` and `pique inspect` play it with no game.
PiqueStatus pique_world_stop_recording(PiqueWorld world, const uint8_t **bytes, size_t *length);

// Makes a world that plays a recording. It can be read like any other, and is freed with `pique_world_free`.
PiqueStatus pique_replay_open(const uint8_t *bytes, size_t length, PiqueWorld *world);

// Plays a recording's next step, and gives whether there was one. After `PIQUE_DIVERGED` the step has been played too.
PiqueStatus pique_replay_step(PiqueWorld world, bool *has_stepped);

// With `batch_rays`, lends the rays to cast before the next step, until that step.
PiqueStatus pique_world_rays(PiqueWorld world, const PiqueRay **rays, size_t *count);

// Answers every ray, in order: the light at its end from 0 to 1, or below 0 if it is blocked. Rays that get no answer
// count as blocked.
PiqueStatus pique_world_answer_rays(PiqueWorld world, const float *lights, size_t count);

// Runs one tick with the game's own line of sight, light and sound routes, in place of the level's.
PiqueStatus pique_world_step_with(PiqueWorld world, const PiqueSurroundings *surroundings);

// Lends every agent.
PiqueStatus pique_world_agents(PiqueWorld world, const PiqueAgentState **agents, size_t *count);

// Reads one agent. Its texts are lent.
PiqueStatus pique_agent_state(PiqueWorld world, PiqueAgent agent, PiqueAgentState *state);

// Lends every instance, oldest first.
PiqueStatus pique_world_interests(PiqueWorld world, const PiqueInterestState **interests, size_t *count);

// Reads one instance. Its texts are lent.
PiqueStatus pique_interest_state(PiqueWorld world, PiqueInterest interest, PiqueInterestState *state);

// Lends the message of this thread's last call that failed. It is never null.
const char *pique_last_error(void);

// The library's version, such as "0.1.1". It lasts for ever.
const char *pique_version(void);

// Takes the NPCs and the instances in the box between two corners out of a world, and lends them as bytes. If the corners
// are level with each other, the box takes in every height. Their handles are stale until the area is put back.
PiqueStatus pique_world_take_area(PiqueWorld world,
                                  PiquePoint from,
                                  PiquePoint to,
                                  const uint8_t **bytes,
                                  size_t *length);

// Puts an area back, with the same handles, and with its facts, memories and history.
PiqueStatus pique_world_put_back(PiqueWorld world, const uint8_t *bytes, size_t length);

// 30 ticks a second on the caller's thread, with built-in bodies on an endless, lit floor.
PiqueSettings pique_default_settings(void);

// Gives the defaults with a scenario's own rate, seed, budgets and detail. `scenario` is set to the pointer given.
PiqueStatus pique_scenario_settings(PiquePack pack, const char *scenario, PiqueSettings *settings);

// Gives the settings that a saved world had, apart from its threads and its level file.
PiqueStatus pique_save_settings(const uint8_t *bytes, size_t length, PiqueSettings *settings);

// Makes a world.
PiqueStatus pique_world_new(PiquePack pack, const PiqueSettings *settings, PiqueWorld *world);

// Ends a world, and everything that it has lent.
PiqueStatus pique_world_free(PiqueWorld world);

// Runs one tick.
PiqueStatus pique_world_step(PiqueWorld world);

// Gives the next tick to run, which is also how many have run.
PiqueStatus pique_world_tick(PiqueWorld world, uint64_t *tick);

// Gives a hash of everything that decides what happens next.
PiqueStatus pique_world_hash(PiqueWorld world, uint64_t *hash);

// Lends the last step's diagnostics, one on each line. Each is an error in the pack that did not stop the step.
PiqueStatus pique_world_diagnostics(PiqueWorld world, const char **faults);

// Lends a save of the whole world.
PiqueStatus pique_world_save(PiqueWorld world, const uint8_t **bytes, size_t *length);

// Makes the world that was saved, under a pack that may have been patched since. Start from `pique_save_settings`: the
// rate, the seed and the scenario are always the save's.
// The requests that had not been answered come again with its first step.
PiqueStatus pique_world_load(PiquePack pack,
                             const PiqueSettings *settings,
                             const uint8_t *bytes,
                             size_t length,
                             PiqueWorld *world);

// Has a running world go on under another version of its pack. Its handles stay good.
PiqueStatus pique_world_reload(PiqueWorld world, PiquePack pack);

// Sets whether each line lasts as long as the game's recording of it. Every agent's lines then come as `PIQUE_SPEAK`, and
// each goes on until it is answered as done. One that is answered as failed has no recording, and lasts its usual time.
PiqueStatus pique_world_set_recorded_voices(PiqueWorld world,
                                            bool is_on);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PIQUE_H */
