// A C# game that owns its bodies and its line of sight. Its one argument is the folder of the pack.
using System;
using System.Collections.Generic;
using System.Linq;
using static PiqueNative;

static class Game {
    const int Rate = 30, Guard = 0, Thief = 1;

    static ulong world;
    static readonly ulong[] agents = new ulong[2];
    static readonly PiquePose[] poses = { new PiquePose { Position = new PiquePoint(2, 0, 2) },
                                          new PiquePose { Position = new PiquePoint(13, 0, 2) } };
    static readonly List<string> story = new List<string>();
    static PiqueRequest? walk;

    static void Require(bool holds, string what) {
        if (!holds) {
            throw new Exception(what + " does not hold, after: " + string.Join("; ", story));
        }
    }

    // The game's physics: one wall, along x = 10 as far as z = 6.
    static bool IsClear(PiquePoint from, PiquePoint to) =>
        (from.X < 10) == (to.X < 10) || from.Z + (to.Z - from.Z) * (10 - from.X) / (to.X - from.X) > 6;

    static void Walk(PiqueRequest request) {
        PiquePoint at = poses[Guard].Position;
        float x = request.To.X - at.X, z = request.To.Z - at.Z, left = (float)Math.Sqrt(x * x + z * z);
        if (left <= request.Within + 0.01f) {
            pique_world_answer(world, request.Ticket, true).Check();
            walk = null;
            return;
        }
        float share = Math.Min(request.Speed / Rate / left, 1);
        poses[Guard].Position = new PiquePoint(at.X + x * share, 0, at.Z + z * share);
        poses[Guard].Facing = (float)(Math.Atan2(z, x) * 180 / Math.PI);
    }

    static void Play(int ticks) {
        // Sight comes as a batch, and sound through a callback: here, it goes round the wall or not at all.
        var surroundings = new PiqueSurroundings();
        surroundings.SoundRoute =
            (IntPtr game, ref PiquePoint source, ref PiquePoint listener, ref PiquePoint apparent) =>
                IsClear(source, listener) ? Math.Abs(source.X - listener.X) + Math.Abs(source.Z - listener.Z) : -1;
        for (int tick = 0; tick < ticks; tick++) {
            pique_world_set_poses(world, agents, poses, (UIntPtr)agents.Length).Check();
            pique_world_step_with(world, ref surroundings).Check();

            pique_world_rays(world, out IntPtr first, out UIntPtr count).Check();
            float[] lights =
                Items<PiqueRay>(first, count).Select(ray => IsClear(ray.From, ray.To) ? 1f : -1f).ToArray();
            pique_world_answer_rays(world, lights, count).Check();

            pique_world_events(world, out first, out count).Check();
            story.AddRange(Items<PiqueEvent>(first, count).Select(it => $"{it.Kind} {it.InterestName}{it.Text}"));

            pique_world_requests(world, out first, out count).Check();
            foreach (PiqueRequest request in Items<PiqueRequest>(first, count)) {
                if (request.Kind == PiqueRequestKind.Move) {
                    walk = request;
                } else if (request.Kind == PiqueRequestKind.Face) {
                    poses[Guard].Facing = request.Facing;
                } else if (request.Kind == PiqueRequestKind.Withdraw && request.Ticket.Number == walk?.Ticket.Number) {
                    walk = null;
                } else {
                    pique_world_answer(world, request.Ticket, true).Check();
                }
            }
            if (walk.HasValue) {
                Walk(walk.Value);
            }
        }
    }

    static void Main(string[] arguments) {
        pique_pack_load(arguments[0], out ulong pack).Check();
        PiqueSettings settings = pique_default_settings();
        Require(settings.Rate == Rate && settings.Avoidance && !settings.OwnBodies, "the settings' layout");
        settings.OwnBodies = settings.BatchRays = true;
        pique_world_new(pack, ref settings, out world).Check();
        pique_agent_spawn(world, "Guard", "Zoë", poses[Guard].Position, 0, out agents[Guard]).Check();
        pique_agent_spawn(world, "Thief", null, poses[Thief].Position, 0, out agents[Thief]).Check();
        pique_interest_spawn(world, "Coin", null, new PiquePoint(7, 0, 2), 0, 0, out ulong coin).Check();
        pique_interest_spawn(world, "Creak", null, new PiquePoint(10.5f, 0, 2), 0, 0, out ulong creak).Check();
        Play(Rate);
        pique_why_interest(world, agents[Guard], coin, out PiqueExplanation answer).Check();
        Require(answer.Holds && answer.Text.ToString().Contains("Zoë"), "he is after the coin");

        pique_world_save(world, out IntPtr first, out UIntPtr length).Check();
        byte[] save = Bytes(first, length);
        pique_world_free(world).Check();
        Require(pique_world_step(world) == PiqueStatus.StaleHandle, "a freed world is refused");
        pique_save_settings(save, length, out settings).Check();
        pique_world_load(pack, ref settings, save, length, out world).Check();
        walk = null;
        Play(10 * Rate);
        Require(story.Contains("said Mine, voilà."), "he picks it up");
        Require(!story.Contains("saw ") && !story.Contains("perceived Creaksound"), "the wall hides the rest");

        var context = new PiqueContext { Agent = agents[Guard] };
        pique_world_raise(world, "Taunt", ref context, new[] { new PiqueFact { Name = "kills", Number = 5 } },
                          (UIntPtr)1)
            .Check();
        pique_interest_spawn(world, "Creak", null, new PiquePoint(3, 0, 2), 0, 0, out creak).Check();
        poses[Thief].Position = new PiquePoint(11, 0, 9);
        Play(2 * Rate);
        Require(new[] { "said Five, and the night is young.", "perceived Creaksound", "saw " }.All(story.Contains),
                "he reacts");

        var rank = new PiqueFact { Name = "rank", Kind = PiqueFactKind.Text, Text = "señor" };
        pique_world_set_fact(world, agents[Guard], 0, ref rank).Check();
        pique_world_get_fact(world, agents[Guard], 0, "rank", out PiqueFactRead read).Check();
        Require(read.Kind == PiqueFactKind.Text && read.Text.ToString() == "señor", "a text comes back whole");
        Require(pique_agent_set_tag(world, agents[Guard], "Armd", true) == PiqueStatus.UnknownName,
                "a typo is refused");
        Require(pique_last_error().ToString().Contains("`Armed`"), "with a suggestion");

        pique_world_free(world).Check();
        pique_scenario_settings(pack, "post", out settings).Check();
        pique_world_new(pack, ref settings, out world).Check();
        pique_agent_find(world, "Odo", out ulong odo).Check();
        Require(settings.Seed == 7 && odo != 0, "a scenario has its own settings and agents");
        pique_pack_free(pack).Check();
        Console.WriteLine(string.Join("\n", story));
    }
}
