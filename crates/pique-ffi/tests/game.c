// A game that owns its bodies and its line of sight. Its one argument is the folder of the pack.
#include <math.h>

#include "check.h"

#define RATE 30
#define DEGREES 57.29578f

enum { GUARD, THIEF, BODIES };

typedef struct {
    PiqueWorld world;
    PiqueAgent agents[BODIES];
    PiquePose poses[BODIES];
    // The guard's walk, if its kind is PIQUE_MOVE.
    PiqueRequest walk;
    int sightings, walks, lines;
} Game;

// The game's physics: one wall, along x = 10 as far as z = 6.
static bool is_clear(PiquePoint from, PiquePoint to) {
    return (from.x < 10) == (to.x < 10) || from.z + (to.z - from.z) * (10 - from.x) / (to.x - from.x) > 6;
}

static void cast_rays(const Game *game) {
    const PiqueRay *rays;
    size_t count;
    OK(pique_world_rays(game->world, &rays, &count));
    float *lights = calloc(count + 1, sizeof(float));
    CHECK(lights != NULL);
    for (size_t index = 0; index < count; index++) {
        lights[index] = is_clear(rays[index].from, rays[index].to) ? 1.0f : -1.0f;
    }
    OK(pique_world_answer_rays(game->world, lights, count));
    free(lights);
}

static void take_requests(Game *game) {
    const PiqueRequest *requests;
    size_t count;
    OK(pique_world_requests(game->world, &requests, &count));
    for (const PiqueRequest *request = requests; request < requests + count; request++) {
        if (request->kind == PIQUE_MOVE) {
            game->walk = *request;
            game->walks++;
        } else if (request->kind == PIQUE_FACE) {
            game->poses[GUARD].facing = request->facing;
        } else if (request->kind == PIQUE_WITHDRAW && request->ticket.number == game->walk.ticket.number) {
            game->walk.kind = PIQUE_OTHER;
        } else {
            game->lines += request->kind == PIQUE_SPEAK && same(request->text, "Mine, voilà.");
            OK(pique_world_answer(game->world, request->ticket, true));
        }
    }
}

static void walk(Game *game) {
    PiquePose *pose = &game->poses[GUARD];
    float x = game->walk.to.x - pose->position.x, z = game->walk.to.z - pose->position.z, left = hypotf(x, z);
    if (left <= game->walk.within + 0.01f) {
        OK(pique_world_answer(game->world, game->walk.ticket, true));
        game->walk.kind = PIQUE_OTHER;
        return;
    }
    float share = fminf(game->walk.speed / RATE / left, 1);
    pose->position.x += x * share;
    pose->position.z += z * share;
    pose->facing = atan2f(z, x) * DEGREES;
}

static void read_events(Game *game) {
    const PiqueEvent *events;
    size_t count;
    OK(pique_world_events(game->world, &events, &count));
    for (size_t index = 0; index < count; index++) {
        const char *sentence;
        OK(pique_event_sentence(game->world, index, &sentence));
        printf("%5.2f s  %s\n", events[index].time, sentence);
        game->sightings += same(events[index].kind, "saw") && events[index].agent == game->agents[GUARD] &&
                           events[index].target == game->agents[THIEF];
    }
}

static void play(Game *game, int ticks) {
    while (ticks-- > 0) {
        OK(pique_world_set_poses(game->world, game->agents, game->poses, BODIES));
        OK(pique_world_step(game->world));
        cast_rays(game);
        read_events(game);
        take_requests(game);
        if (game->walk.kind == PIQUE_MOVE) {
            walk(game);
        }
    }
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    PiquePack pack;
    OK(pique_pack_load(arguments[1], &pack));
    PiqueSettings settings = pique_default_settings();
    settings.own_bodies = settings.batch_rays = true;
    Game game = {.poses = {{{2, 0, 2}, 0}, {{13, 0, 2}, 180}}};
    OK(pique_world_new(pack, &settings, &game.world));
    OK(pique_agent_spawn(game.world, "Guard", "Abe", game.poses[GUARD].position, 0, &game.agents[GUARD]));
    OK(pique_agent_spawn(game.world, "Thief", "Wren", game.poses[THIEF].position, 180, &game.agents[THIEF]));

    // The wall hides the thief and one coin. The guard sets off for the other.
    PiqueInterest near, hidden;
    OK(pique_interest_spawn(game.world, "Coin", "near", (PiquePoint){7, 0, 2}, 0, 0, &near));
    OK(pique_interest_spawn(game.world, "Coin", "hidden", (PiquePoint){11, 0, 2}, 0, 0, &hidden));
    play(&game, RATE);
    PiqueExplanation answer;
    OK(pique_why_interest(game.world, game.agents[GUARD], near, &answer));
    CHECK(answer.holds && game.walks == 1 && game.sightings == 0);

    // In mid-walk the game saves, and goes on in a world loaded from that, which asks for the walk again.
    const uint8_t *save;
    size_t length;
    OK(pique_world_save(game.world, &save, &length));
    OK(pique_world_free(game.world));
    OK(pique_save_settings(save, length, &settings));
    OK(pique_world_load(pack, &settings, save, length, &game.world));
    game.walk.kind = PIQUE_OTHER;
    play(&game, 10 * RATE);
    CHECK(game.lines == 1 && game.sightings == 0 && fabsf(game.poses[GUARD].position.x - 2) < 0.05f);
    OK(pique_why_interest(game.world, game.agents[GUARD], hidden, &answer));
    CHECK(!answer.holds);
    puts(answer.text);

    // She steps out past the wall's end.
    game.poses[THIEF].position = (PiquePoint){11, 0, 9};
    play(&game, 2 * RATE);
    float awareness;
    OK(pique_agent_awareness(game.world, game.agents[GUARD], game.agents[THIEF], &awareness));
    CHECK(game.sightings == 1 && awareness == 1);

    OK(pique_world_free(game.world));
    OK(pique_pack_free(pack));
    return 0;
}
