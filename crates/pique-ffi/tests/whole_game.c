// A game's own level and code, streaming, observers, replays and the inspector. Its argument is the folder of the pack.
#include "check.h"

static PiqueWorld world;
static PiqueAgent abe, wren;

static void start(PiquePack pack) {
    PiqueSettings settings = pique_default_settings();
    OK(pique_world_new(pack, &settings, &world));
    OK(pique_agent_spawn(world, "Guard", "Abe", (PiquePoint){2, 0, 2}, 0, &abe));
    OK(pique_agent_spawn(world, "Thief", "Wren", (PiquePoint){-20, 0, 2}, 0, &wren));
}

static void step(int ticks) {
    while (ticks-- > 0) {
        OK(pique_world_step(world));
    }
}

static bool has_event(const char *kind, const char *text) {
    const PiqueEvent *events;
    size_t count;
    OK(pique_world_events(world, &events, &count));
    while (count > 0 && !(same(events[count - 1].kind, kind) && same(events[count - 1].text, text))) {
        count--;
    }
    return count > 0;
}

static void doors_and_lights_change_when_the_game_says_so(void) {
    OK(pique_door_add(world, "gate", (PiquePoint){3, 0, 2}, PIQUE_SHUT, "Alarm", NULL));
    OK(pique_light_add(world, "lamp", (PiquePoint){3, 0, 3}, true));
    OK(pique_world_run(world, "[OpenDoor(\"gate\"), LightOff(\"lamp\")]", &(PiqueContext){.agent = abe}));
    step(1);
    uint32_t state;
    bool is_on;
    OK(pique_door_get(world, "gate", &state));
    CHECK(has_event("door_requested", "gate") && has_event("light_requested", "lamp") && state == PIQUE_SHUT);
    OK(pique_door_set(world, "gate", PIQUE_OPEN, 0));
    OK(pique_light_set(world, "lamp", false, 0));
    step(1);
    OK(pique_light_get(world, "lamp", &is_on));
    CHECK(has_event("signal", "alarm") && !is_on);
    CHECK(pique_door_set(world, "gate", 9, 0) == PIQUE_BAD_VALUE);
    OK(pique_fixture_remove(world, PIQUE_DOOR, "gate"));
    CHECK(pique_door_get(world, "gate", &state) == PIQUE_UNKNOWN_NAME);
}

static void links_and_regions_are_the_games(void) {
    const char *tags[] = {"Armed"};
    OK(pique_agent_set_own_body(world, abe, true));
    OK(pique_link_add(world, "ladder", (PiquePoint){2, 0, 2}, (PiquePoint){2, 3, 2}, false, tags, 1));
    CHECK(pique_link_enter(world, abe, "ladder") == PIQUE_REFUSED);
    OK(pique_agent_set_tag(world, abe, "Armed", true));
    OK(pique_link_enter(world, abe, "ladder"));
    OK(pique_link_leave(world, abe));
    OK(pique_region_set(world, "yard", (PiquePoint){0, 0, 0}, (PiquePoint){9, 0, 9}));
    OK(pique_world_run(world, "[If(\"inside(self, 'yard')\", Signal(\"in\"))]", &(PiqueContext){.agent = abe}));
    step(1);
    CHECK(has_event("crossed", "ladder") && has_event("signal", "in"));
}

static void a_prompt_says_what_can_be_used(void) {
    PiqueInterest pump;
    const PiqueInterest *usable;
    const char *refusal;
    size_t count;
    OK(pique_interest_spawn(world, "Pump", "pump", (PiquePoint){-10, 0, 2}, 0, 0, &pump));
    OK(pique_agent_can_use(world, wren, pump, NULL, NULL, &refusal));
    CHECK(same(refusal, "out_of_reach"));
    OK(pique_interest_move(world, pump, (PiquePoint){-20, 0, 2.5f}));
    OK(pique_agent_usable_nearby(world, wren, NULL, &usable, &count));
    CHECK(count == 1 && usable[0] == pump);
}

static void an_area_comes_back_in_the_middle_of_a_walk(void) {
    PiqueInterest coin;
    PiqueAgentState agent;
    PiqueInterestState interest;
    OK(pique_interest_spawn(world, "Coin", NULL, (PiquePoint){8, 0, 2}, 0, 0, &coin));
    step(45);
    OK(pique_agent_state(world, abe, &agent));
    OK(pique_interest_state(world, coin, &interest));
    CHECK(same(agent.role, "Finder") && same(agent.phase, "approach") && agent.has_goal && interest.participants == 1);

    const uint8_t *area;
    const PiqueAgentState *agents;
    const PiqueInterestState *interests;
    size_t length, count;
    OK(pique_world_take_area(world, (PiquePoint){0, 0, 0}, (PiquePoint){9, 0, 9}, &area, &length));
    OK(pique_world_agents(world, &agents, &count));
    CHECK(count == 1 && same(agents[0].name, "Wren"));
    CHECK(pique_world_put_back(world, area, length / 2) == PIQUE_BAD_SAVE);
    OK(pique_world_put_back(world, area, length));
    OK(pique_world_interests(world, &interests, &count));
    CHECK(count == 1 && interests[0].interest == coin);
}

static void a_recorded_line_is_asked_for(void) {
    const PiqueRequest *requests;
    size_t count;
    OK(pique_world_set_recorded_voices(world, true));
    OK(pique_world_run(world, "[Say(\"Halt.\")]", &(PiqueContext){.agent = abe}));
    step(1);
    OK(pique_world_requests(world, &requests, &count));
    CHECK(count == 1 && requests[0].kind == PIQUE_SPEAK && same(requests[0].text, "Halt."));
}

static void a_replica_holds_what_its_observer_sees(void) {
    PiqueObserver observer;
    PiqueReplica replica;
    const uint8_t *bytes;
    const PiqueEntity *entities;
    const PiqueEvent *events;
    size_t length, count;
    OK(pique_observer_add(world, "Watch", 0, &observer));
    OK(pique_replica_new(&replica));
    for (size_t in_view = 1; in_view <= 2; in_view++) {
        step(1);
        OK(pique_observer_update(world, observer, false, &bytes, &length));
        OK(pique_replica_apply(replica, bytes, length));
        OK(pique_replica_entities(replica, &entities, &count));
        CHECK(count == in_view);
        OK(pique_world_set_visibility(world, "Watch", 0, wren, 0, PIQUE_REVEALED));
    }
    OK(pique_replica_events(replica, &events, &count));
    CHECK(count > 0 && same(events[0].kind, "appeared") && same(events[0].text, "Wren"));
    CHECK(pique_replica_apply(replica, bytes, 1) == PIQUE_BAD_VALUE);
    OK(pique_replica_free(replica));
    OK(pique_observer_remove(world, observer));
}

static void a_replay_has_every_step(void) {
    const uint8_t *bytes;
    size_t length;
    PiqueWorld replay;
    OK(pique_world_start_recording(world));
    step(5);
    OK(pique_world_stop_recording(world, &bytes, &length));
    OK(pique_replay_open(bytes, length, &replay));
    int steps = -1;
    for (bool has_stepped = true; has_stepped; steps++) {
        OK(pique_replay_step(replay, &has_stepped));
    }
    CHECK(steps == 5 && pique_world_step(replay) != PIQUE_OK);
    OK(pique_world_free(replay));
}

static void step_and_count(void *steps) {
    step(1);
    ++*(int *)steps;
}

static void the_inspector_runs_the_games_step(const char *path, PiquePack pack) {
    PiqueInspector inspector;
    const char *address;
    int steps = 0;
    OK(pique_inspector_serve(0, &inspector, &address));
    CHECK(strstr(address, "http://127.0.0.1:") == address);
    OK(pique_inspector_edit_pack(inspector, path, pack));
    OK(pique_inspector_update(inspector, world, &steps, step_and_count));
    CHECK(steps == 1);
    OK(pique_inspector_free(inspector));
}

static void pay(void *calls, const PiqueCall *call) {
    ++*(int *)calls;
    CHECK(call->field_count == 1 && same(call->json, "{\"coins\":7}"));
    PiqueFact gold = {.name = "gold", .number = call->fields[0].number};
    OK(pique_world_set_fact(call->world, call->context.agent, 0, &gold));
}

static uint32_t tally(void *exits, const PiqueCall *call, PiqueTaskState *state) {
    *(int *)exits += state->stage == PIQUE_TASK_EXIT;
    return ++state->memory[0] < call->fields[0].number ? PIQUE_RUNNING : PIQUE_SUCCEEDED;
}

static double is_left_of(void *calls, const PiqueArgument *arguments, size_t count) {
    ++*(int *)calls;
    return count == 2 && arguments[0].position.x < arguments[1].number;
}

static void the_games_own_code_is_called(void) {
    const char *text =
        "[Pack(uses: [\"pique:stealth\"]), Facts({\"gold\": 0}), Tree(name: \"Count\", run: Task(Call(\"Tally\", 3))),"
        "Interest(name: \"Till\", senses: [Nearby(range: 5)], eligible: (when: \"is_left_of(self, 9) and self.gold == "
        "0\"),"
        "roles: [(name: \"Teller\", tree: \"Count\", on_complete: [Call(\"Pay\", (coins: 7))])])]";
    const PiqueFile file = {"bank/bank.ron", (const uint8_t *)text, strlen(text)};
    const uint32_t kinds[] = {PIQUE_AGENT, PIQUE_NUMBER};
    PiqueExtensions extensions;
    PiquePack pack;
    const char *declarations;
    int payments = 0, exits = 0, tests = 0;
    OK(pique_extensions_new(&extensions));
    OK(pique_extensions_add_action(extensions, "Pay", &payments, pay));
    OK(pique_extensions_add_task(extensions, "Tally", &exits, tally));
    OK(pique_extensions_add_function(extensions, "is_left_of", kinds, 2, true, &tests, is_left_of));
    OK(pique_extensions_declarations(extensions, &declarations));
    CHECK(strstr(declarations, "is_left_of") != NULL);
    CHECK(pique_pack_from_archive(&file, 1, "bank", 0, &pack) == PIQUE_BAD_CONTENT);
    OK(pique_pack_from_archive(&file, 1, "bank", extensions, &pack));
    OK(pique_extensions_free(extensions));

    PiqueInterest till;
    PiqueFact gold;
    start(pack);
    OK(pique_interest_spawn(world, "Till", NULL, (PiquePoint){3, 0, 2}, 0, 0, &till));
    step(30);
    OK(pique_world_get_fact(world, abe, 0, "gold", &gold));
    CHECK(gold.number == 7 && payments == 1 && exits == 1 && tests > 0);
    OK(pique_world_free(world));
    OK(pique_pack_free(pack));
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    PiquePack pack;
    OK(pique_pack_load_with(arguments[1], 0, &pack));
    void (*const tests[])(void) = {doors_and_lights_change_when_the_game_says_so,
                                   links_and_regions_are_the_games,
                                   a_prompt_says_what_can_be_used,
                                   an_area_comes_back_in_the_middle_of_a_walk,
                                   a_recorded_line_is_asked_for,
                                   a_replica_holds_what_its_observer_sees,
                                   a_replay_has_every_step};
    for (size_t index = 0; index < sizeof tests / sizeof *tests; index++) {
        start(pack);
        tests[index]();
        OK(pique_world_free(world));
    }
    start(pack);
    the_inspector_runs_the_games_step(arguments[1], pack);
    OK(pique_world_free(world));
    OK(pique_pack_free(pack));
    the_games_own_code_is_called();
    return 0;
}
