// Each call that game.c does not make, and each way in which a call is refused. Its argument is the folder of the pack.
#include <math.h>

#include "check.h"

#define FAILS(call, status, words) CHECK((call) == (status) && strstr(pique_last_error(), words) != NULL)

static PiquePack pack;
static PiqueWorld world;
static PiqueAgent abe, wren;

static void start(PiqueSettings settings) {
    OK(pique_world_new(pack, &settings, &world));
    OK(pique_agent_spawn(world, "Guard", "Abe", (PiquePoint){2, 0, 2}, 0, &abe));
    OK(pique_agent_spawn(world, "Thief", NULL, (PiquePoint){6, 0, 2}, 0, &wren));
}

// Steps until an event of a kind has this text, for at most ten seconds.
static bool comes(const char *kind, const char *text) {
    for (int tick = 0; tick < 300; tick++) {
        const PiqueEvent *events;
        size_t count;
        OK(pique_world_step(world));
        OK(pique_world_events(world, &events, &count));
        for (size_t index = 0; index < count; index++) {
            if (same(events[index].kind, kind) && same(events[index].text, text)) {
                return true;
            }
        }
    }
    return false;
}

static uint64_t hash(void) {
    uint64_t found;
    OK(pique_world_hash(world, &found));
    return found;
}

static void agents_walk_and_have_tags(void) {
    PiqueAgent found;
    OK(pique_agent_find(world, "Abe", &found));
    CHECK(found == abe);
    OK(pique_agent_find(world, "Nobody", &found));
    CHECK(found == 0);
    bool is_armed;
    OK(pique_agent_set_tag(world, abe, "Armed", true));
    OK(pique_agent_has_tag(world, abe, "Armed", &is_armed));
    CHECK(is_armed);
    OK(pique_agent_set_stance(world, wren, PIQUE_CROUCHING));

    PiquePose pose;
    OK(pique_agent_move_to(world, abe, (PiquePoint){2, 0, 4}));
    CHECK(comes("arrived", ""));
    OK(pique_world_get_poses(world, &abe, &pose, 1));
    CHECK(fabsf(pose.position.z - 4) < 0.01f && fabsf(pose.facing - 90) < 0.1f);
    const PiquePoint round[] = {{2, 0, 50}, {2, 0, 4}};
    PiqueExplanation answer;
    OK(pique_agent_set_patrol(world, abe, round, 2));
    OK(pique_world_step(world));
    OK(pique_why_state(world, abe, "Patrol", &answer));
    CHECK(answer.holds && strstr(answer.json, "\"holds\":true") != NULL);
}

static void facts_actions_and_situations(void) {
    PiqueFact fact = {.name = "rank", .kind = PIQUE_TEXT, .text = "sergeant"};
    OK(pique_world_set_fact(world, abe, 0, &fact));
    OK(pique_world_get_fact(world, abe, 0, "rank", &fact));
    CHECK(fact.kind == PIQUE_TEXT && same(fact.text, "sergeant"));
    OK(pique_world_get_fact(world, 0, 0, "hour", &fact));
    CHECK(fact.kind == PIQUE_NUMBER && fact.number == 22);

    PiqueContext context = {.agent = abe};
    PiqueFact kills = {.name = "kills", .number = 5};
    PiqueExplanation answer;
    OK(pique_why_situation(world, abe, "Taunt", 0, &kills, 1, &answer));
    CHECK(answer.holds);
    OK(pique_world_raise(world, "Taunt", &context, &kills, 1));
    CHECK(comes("said", "Five, and the night is young."));
    OK(pique_world_run_named(world, "Alarm", &context));
    CHECK(comes("signal", "alarm"));
    const char *text;
    OK(pique_event_json(world, 0, &text));
    CHECK(strstr(text, "\"event\":\"signal\",\"agent\":\"Abe\"") != NULL);
    OK(pique_world_run(world, "[SetAlert(\"Combat\"), Set(\"self.kills\", \"1 / self.kills\")]", &context));
    OK(pique_agent_alert(world, abe, &text));
    CHECK(same(text, "Combat"));
    OK(pique_world_step(world));
    OK(pique_world_diagnostics(world, &text));
    CHECK(strstr(text, "zero") != NULL);
}

static void a_player_uses_things_and_chooses(void) {
    PiqueInterest pump, found;
    PiqueFact fact;
    OK(pique_interest_spawn(world, "Pump", "yard", (PiquePoint){30, 0, 2}, 0, 0, &pump));
    OK(pique_interest_find(world, "yard", &found));
    OK(pique_world_get_fact(world, 0, pump, "wet", &fact));
    CHECK(found == pump && fact.kind == PIQUE_BOOL && fact.number == 1);
    FAILS(pique_agent_use(world, wren, pump, NULL), PIQUE_REFUSED, "out_of_reach");
    OK(pique_interest_move(world, pump, (PiquePoint){7, 0, 2}));
    OK(pique_agent_use(world, wren, pump, "Pumper"));
    CHECK(comes("interacted", "Pumper"));
    OK(pique_agent_leave(world, wren));
    CHECK(comes("left", "Pumper"));
    OK(pique_interest_remove(world, pump));
    FAILS(pique_interest_remove(world, pump), PIQUE_STALE_HANDLE, "interest");

    OK(pique_interest_spawn(world, "Toll", NULL, (PiquePoint){7, 0, 2}, 0, 0, &found));
    OK(pique_agent_use(world, wren, found, NULL));
    CHECK(comes("offered", ""));
    OK(pique_agent_choose(world, wren, 1));
    CHECK(comes("said", "Not a penny."));
}

static bool never_clear(void *asked, const PiquePoint *from, const PiquePoint *to) {
    *(bool *)asked = from->x < to->x && pique_world_step(world) == PIQUE_BUSY && pique_world_free(world) == PIQUE_BUSY;
    return false;
}

static float round_a_corner(void *game, const PiquePoint *source, const PiquePoint *listener, PiquePoint *apparent) {
    (void)game;
    apparent->z = 77;
    return source->x > listener->x ? 8.0f : -1.0f;
}

static void callbacks_answer_for_the_level(void) {
    bool was_asked = false;
    PiqueSurroundings surroundings = {.game = &was_asked, .sound_route = round_a_corner};
    FAILS(pique_world_step_with(world, &surroundings), PIQUE_NULL_POINTER, "clear_line");
    surroundings.clear_line = never_clear;
    PiqueInterest ahead, behind;
    OK(pique_interest_spawn(world, "Creak", NULL, (PiquePoint){1, 0, 2}, 0, 0, &behind));
    OK(pique_interest_spawn(world, "Creak", NULL, (PiquePoint){3, 0, 2}, 0, 0, &ahead));
    int heard = 0;
    for (int tick = 0; tick < 60; tick++) {
        const PiqueEvent *events;
        size_t count;
        OK(pique_world_step_with(world, &surroundings));
        OK(pique_world_events(world, &events, &count));
        for (const PiqueEvent *event = events; event < events + count; event++) {
            CHECK(!same(event->kind, "saw"));
            if (same(event->kind, "perceived")) {
                CHECK(event->interest == ahead && same(event->interest_name, "Creak") && event->at.z == 77);
                heard++;
            }
        }
    }
    CHECK(was_asked && heard == 1);
}

static void packs_come_from_memory_and_reload(void) {
    const char *good = "[Archetype(name: \"Guard\"), Interest(name: \"Idle\")]", *bad = "[Archetype(nme: 1)]";
    PiqueFile file = {"mine.ron", (const uint8_t *)bad, strlen(bad)};
    PiquePack patched;
    FAILS(pique_pack_from_files(&file, 1, &patched), PIQUE_BAD_CONTENT, "mine.ron:1:12");
    file = (PiqueFile){"mine.ron", (const uint8_t *)good, strlen(good)};
    OK(pique_pack_from_files(&file, 1, &patched));
    const char *warnings;
    OK(pique_pack_warnings(patched, &warnings));
    CHECK(warnings != NULL);
    OK(pique_world_reload(world, patched));
    OK(pique_pack_free(patched));
    CHECK(comes("despawned", ""));
    OK(pique_agent_despawn(world, abe));
    FAILS(pique_agent_despawn(world, abe), PIQUE_STALE_HANDLE, "agent");
    FAILS(pique_world_reload(world, patched), PIQUE_STALE_HANDLE, "pack");
}

static void what_is_refused_changes_nothing(void) {
    uint64_t before = hash(), tick;
    PiquePoint here = {0, 0, 0};
    PiqueAgent agent;
    PiqueWorld other;
    PiqueSettings settings = pique_default_settings();
    FAILS(pique_agent_spawn(world, "Guard", NULL, here, 0, NULL), PIQUE_NULL_POINTER, "`agent`");
    FAILS(pique_agent_spawn(world, NULL, NULL, here, 0, &agent), PIQUE_NULL_POINTER, "`archetype`");
    FAILS(pique_agent_spawn(world, "Gaurd", NULL, here, 0, &agent), PIQUE_UNKNOWN_NAME, "did you mean `Guard`");
    FAILS(pique_agent_spawn(world, "Guard", "\xff", here, 0, &agent), PIQUE_BAD_VALUE, "UTF-8");
    FAILS(pique_agent_spawn(world, "Guard", NULL, here, NAN, &agent), PIQUE_BAD_VALUE, "facing");
    FAILS(pique_agent_set_stance(world, abe, 9), PIQUE_BAD_VALUE, "stance");
    FAILS(pique_agent_leave(world, 0), PIQUE_STALE_HANDLE, "agent");
    FAILS(pique_agent_leave(world, 1), PIQUE_STALE_HANDLE, "agent");
    FAILS(pique_world_answer(world, (PiqueTicket){1, 1}, true), PIQUE_STALE_HANDLE, "agent");
    bool has_it;
    FAILS(pique_agent_has_tag(world, abe, "Gaurd", &has_it), PIQUE_UNKNOWN_NAME, "Gaurd");
    FAILS(pique_world_step(pack), PIQUE_STALE_HANDLE, "world");
    FAILS(pique_world_new(pack, NULL, &other), PIQUE_NULL_POINTER, "`settings`");
    FAILS(pique_world_tick(world, NULL), PIQUE_NULL_POINTER, "`tick`");
    FAILS(pique_pack_load("no such folder", &other), PIQUE_BAD_CONTENT, "no such folder");

    PiqueAgent agents[] = {abe, 12345};
    PiquePose poses[] = {{{9, 0, 9}, 0}, {{9, 0, 9}, 0}};
    FAILS(pique_world_set_poses(world, agents, poses, 2), PIQUE_STALE_HANDLE, "agent");
    FAILS(pique_world_set_poses(world, agents, NULL, 1), PIQUE_NULL_POINTER, "`poses`");
    FAILS(pique_world_set_poses(world, agents, poses, SIZE_MAX), PIQUE_BAD_VALUE, "cannot have");
    OK(pique_world_set_poses(world, NULL, NULL, 0));
    FAILS(pique_world_answer_rays(world, &here.x, 1), PIQUE_BAD_VALUE, "0 rays");
    const char *text;
    FAILS(pique_event_json(world, 0, &text), PIQUE_BAD_VALUE, "no event 0");
    PiqueContext context = {0};
    FAILS(pique_world_run(world, "[Sya(1)]", &context), PIQUE_BAD_CONTENT, "Say");
    PiqueFact fact = {.name = "hour", .kind = PIQUE_BOOL};
    FAILS(pique_world_set_fact(world, 0, 0, &fact), PIQUE_BAD_VALUE, "hour");

    const uint8_t *save;
    size_t length;
    OK(pique_world_save(world, &save, &length));
    FAILS(pique_world_load(pack, &settings, save, length - 1, &other), PIQUE_BAD_SAVE, "save");
    OK(pique_world_tick(world, &tick));
    CHECK(hash() == before && tick == 0);
}

int main(int count, char **arguments) {
    CHECK(count == 2 && strchr(pique_version(), '.') != NULL && same(pique_last_error(), ""));
    OK(pique_pack_load(arguments[1], &pack));
    void (*const tests[])(void) = {agents_walk_and_have_tags,         facts_actions_and_situations,
                                   a_player_uses_things_and_chooses,  callbacks_answer_for_the_level,
                                   packs_come_from_memory_and_reload, what_is_refused_changes_nothing};
    for (size_t index = 0; index < sizeof tests / sizeof *tests; index++) {
        start(pique_default_settings());
        tests[index]();
        OK(pique_world_free(world));
        FAILS(pique_world_step(world), PIQUE_STALE_HANDLE, "freed");
    }

    PiqueSettings settings;
    OK(pique_scenario_settings(pack, "post", &settings));
    CHECK(settings.rate == 10 && settings.seed == 7);
    settings.reduced_detail = 50;
    start(settings);
    OK(pique_agent_find(world, "Odo", &abe));
    CHECK(abe != 0);
    OK(pique_world_free(world));
    OK(pique_pack_free(pack));
    return 0;
}
