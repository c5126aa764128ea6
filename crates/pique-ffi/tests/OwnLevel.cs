// A C# game with its own walls, door, torch and bodies and no Pique level, on the stealth library as it is built in.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using Pique;
using UnityEngine;

namespace UnityEngine {

// This stands in for the engine's own vector.
public struct Vector3 {
    public float x, y, z;

    public Vector3(float x, float y, float z) {
        this.x = x;
        this.y = y;
        this.z = z;
    }
}

}

// This stands in for an engine's scene: a wall along x = 10 with a door in it, and a torch.
sealed class Scene : Surroundings {
    public static readonly Vector3 Door = new Vector3(10, 0, 5), Torch = new Vector3(4, 0, 9);
    public bool IsDoorOpen, IsTorchLit = true, IsBroken;

    public override bool ClearLine(PiquePoint from, PiquePoint to) {
        if (IsBroken) {
            throw new InvalidOperationException("The physics is broken.");
        }
        float z = from.Z + (to.Z - from.Z) * (Door.x - from.X) / (to.X - from.X);
        return (from.X <= Door.x) == (to.X <= Door.x) || IsDoorOpen && Math.Abs(z - Door.z) < 0.5f;
    }

    public override float Light(PiquePoint at) => IsTorchLit && OwnLevel.Distance(at, Torch) < 5 ? 1 : 0.3f;
}

sealed class OwnLevel : IDisposable {
    const int Rate = 30, Abe = 0, Wren = 1;

    readonly World world;
    readonly Scene scene = new Scene();
    readonly Agent[] agents = new Agent[2];
    readonly PiquePose[] poses = { new PiquePose { Position = new Vector3(5, 0, 5) },
                                   new PiquePose { Position = new Vector3(10.6f, 0, 3.5f) } };
    readonly BodyRequest?[] walks = new BodyRequest?[2];
    readonly HashSet<string> said = new HashSet<string>();
    readonly Interest torch;
    int eventCount;

    OwnLevel(Pack pack) {
        PiqueSettings settings = World.DefaultSettings;
        settings.OwnBodies = true;
        world = new World(pack, settings) { Surroundings = scene };
        agents[Abe] = world.SpawnAgent("Guard", poses[Abe].Position, name: "Abe");
        agents[Wren] = world.SpawnAgent("Thief", poses[Wren].Position, name: "Wren");
        world.AddDoor("cellar", Scene.Door, onOpen: "DoorOpened");
        world.AddLight("torch", Scene.Torch);
        torch = world.SpawnInterest("Torch", Scene.Torch, label: "torch");
    }

    public void Dispose() => world.Dispose();

    public static float Distance(PiquePoint from, PiquePoint to) => (float)Math.Sqrt((to.X - from.X) * (to.X - from.X) +
                                                                                     (to.Z - from.Z) * (to.Z - from.Z));

    void FixedUpdate() {
        world.SetPoses(agents, poses);
        world.Step();
        Require(world.Diagnostics() == "", world.Diagnostics());
        foreach (BodyRequest request in world.Requests()) {
            Start(request.Agent == agents[Abe] ? Abe : Wren, request);
        }
        Walk(Abe);
        Walk(Wren);
        foreach (WorldEvent happened in world.Events()) {
            eventCount++;
            switch (happened.Kind) {
            case EventKind.DoorRequested:
                scene.IsDoorOpen = happened.DoorState == PiqueDoorState.Open;
                world.SetDoor(happened.Text, happened.DoorState);
                break;
            case EventKind.LightRequested:
                scene.IsTorchLit = happened.IsLightOn;
                world.SetLight(happened.Text, happened.IsLightOn);
                break;
            case EventKind.Said:
                said.Add(happened.Text);
                break;
            default:
                Require(happened.Kind != EventKind.Other, "every event has its kind");
                break;
            }
        }
    }

    void Start(int body, BodyRequest request) {
        if (request.Kind == PiqueRequestKind.Move) {
            walks[body] = request;
        } else if (request.Kind == PiqueRequestKind.Face) {
            poses[body].Facing = request.Facing;
        } else if (request.Kind == PiqueRequestKind.Withdraw && request.Ticket.Number == walks[body]?.Ticket.Number) {
            walks[body] = null;
        } else if (request.Kind == PiqueRequestKind.Animate && request.Seconds < 0) {
            world.Answer(request.Ticket);
        }
    }

    void Walk(int body) {
        if (!walks[body].HasValue) {
            return;
        }
        BodyRequest walk = walks[body].Value;
        Vector3 at = poses[body].Position;
        float x = walk.To.X - at.x, z = walk.To.Z - at.z, left = Distance(at, walk.To);
        if (left <= walk.Within + 0.01f) {
            world.Answer(walk.Ticket);
            walks[body] = null;
            return;
        }
        float share = Math.Min(walk.Speed / Rate / left, 1);
        poses[body].Position = new Vector3(at.x + x * share, 0, at.z + z * share);
        poses[body].Facing = (float)(Math.Atan2(z, x) * 180 / Math.PI);
    }

    void Play(double seconds) {
        for (int tick = 0; tick < seconds * Rate; tick++) {
            FixedUpdate();
        }
    }

    static void Require(bool holds, string what) {
        if (!holds) {
            throw new Exception("This does not hold: " + what);
        }
    }

    static T Thrown<T>(Action call)
        where T : Exception {
        try {
            call();
        } catch (T error) {
            return error;
        }
        throw new Exception("There was no " + typeof(T).Name);
    }

    void TheGuardShutsTheDoorAndLightsTheTorch() {
        scene.IsDoorOpen = true;
        world.SetDoor("cellar", PiqueDoorState.Open, by: agents[Wren]);
        Play(12);
        Require(!scene.IsDoorOpen && world.GetDoor("cellar") == PiqueDoorState.Shut, "the guard has shut the door");
        Require(said.Contains("I left that shut."), "he says why");

        Require(!world.CanUse(agents[Wren], torch, out string refusal) && refusal == "out_of_reach",
                "she is too far off");
        poses[Wren].Position = new Vector3(3.2f, 0, 9);
        Play(0.1);
        Require(world.UsableNearby(agents[Wren]).ToArray().Single() == torch, "she has a prompt");
        world.Use(agents[Wren], torch);
        Play(0.7);
        Require(!scene.IsTorchLit && !world.IsLightOn("torch"), "she has put the torch out");

        poses[Wren].Position = new Vector3(12, 0, 1);
        Play(12);
        Require(scene.IsTorchLit, "the guard has lit it again");
    }

    void ASteadyFrameAllocatesNothing() {
        world.SetPatrol(agents[Abe], new Vector3(2, 0, 2), new Vector3(6, 0, 2));
        using (Observer observer = world.AddObserver(agent: agents[Abe])) using (var replica = new Replica()) {
            long allocated = 0;
            // The first round meets each name for the first time, and the second is the same again.
            for (int round = 0; round < 2; round++) {
                long before = GC.GetAllocatedBytesForCurrentThread();
                eventCount = 0;
                for (int tick = 0; tick < 20 * Rate; tick++) {
                    world.SetTag(agents[Wren], "Busy", tick % 60 < 30);
                    world.SetFact("gold", 1.0 * tick, agents[Wren]);
                    FixedUpdate();
                    ReadForTheHud(observer, replica);
                }
                allocated = GC.GetAllocatedBytesForCurrentThread() - before;
            }
            Require(eventCount >= 20 && walks[Abe].HasValue, "the frames had events and requests");
            Require(allocated == 0, $"no bytes are allocated, but {allocated} were");
        }
    }

    void ReadForTheHud(Observer observer, Replica replica) {
        Require(world.State(agents[Abe]).Name == "Abe" && world.Agents().Length == 2, "agents can be read");
        Require(world.State(torch).Name == "Torch" && world.Interests().Length > 0, "instances can be read");
        Require(world.Awareness(agents[Abe], agents[Wren]) < 1 && world.GetFact("gold", agents[Wren]).Number >= 0,
                "she is hidden");
        Require(world.UsableNearby(agents[Wren]).Length == 0 && !world.CanUse(agents[Wren], torch, out _), "no prompt");
        ReadOnlySpan<byte> update = observer.Update();
        if (update.Length > 0) {
            replica.Apply(update);
        }
        Require(replica.Entities().Length > 0, "the client sees its own guard");
    }

    void AnAreaAndASaveComeBack(Pack pack) {
        byte[] area = world.TakeArea(new Vector3(0, 0, 0), new Vector3(9, 0, 20));
        Require(world.Agents().Length == 1 && !world.FindInterest("torch").Exists, "the area has gone");
        world.PutBack(area);
        Require(world.FindAgent("Abe") == agents[Abe] && world.FindInterest("torch") == torch, "the area is back");
        using (World loaded = World.Load(pack, world.Save())) {
            Require(loaded.Hash() == world.Hash(), "a save holds the world");
        }
    }

    void AReplayAndTheInspectorFollowTheGame() {
        world.StartRecording();
        using (Inspector inspector = Inspector.Serve()) {
            Require(inspector.Address.StartsWith("http://127.0.0.1:"), "the page is served on this machine alone");
            ulong before = world.Tick;
            inspector.Update(world, FixedUpdate);
            Require(world.Tick == before + 1, "the inspector runs the game's step");
        }
        Play(1);
        using (World replay = World.OpenReplay(world.StopRecording())) {
            while (replay.StepReplay()) {
            }
            Require(replay.Tick == world.Tick, "the replay plays to the end");
        }
    }

    void ErrorsAreExceptions() {
        world.AddLink("ladder", poses[Wren].Position, new Vector3(12, 3, 1), false, "Busy");
        world.SetTag(agents[Wren], "Busy", false);
        Require(!world.TryEnterLink(agents[Wren], "ladder"), "a link needs its tag");
        var unknown = Thrown<PiqueException>(() => world.SetDoor("celar", PiqueDoorState.Open));
        Require(unknown.Status == PiqueStatus.UnknownName, "a wrong name is refused");
        Thrown<ArgumentException>(() => world.SetPoses(agents, new PiquePose[1]));
        scene.IsBroken = true;
        poses[Wren].Position = new Vector3(4, 0, 2);
        Thrown<InvalidOperationException>(() => Play(10));
        world.Dispose();
        Thrown<ObjectDisposedException>(world.Step);
    }

    static void TheGamesOwnCodeIsCalled() {
        const string text =
            @"[Facts({""gold"": 0}), Archetype(name: ""Clerk""), Tree(name: ""Count"", run: Task(Call(""Tally"", 3))),
            Interest(name: ""Till"", senses: [Nearby(range: 5)], eligible: (when: ""twice(2) == 4 and self.gold == 0""),
                     roles: [(name: ""Teller"", tree: ""Count"", on_complete: [Call(""Pay"", (coins: 7))])]),
            Action(name: ""Underpay"", run: [Call(""Pay"", ())])]";
        int ticks = 0;
        using (var extensions = new Extensions()) {
            extensions.AddAction("Pay", call => call.World.SetFact("gold", call["coins"].Value, call.Agent));
            extensions.AddFunction("twice", new[] { PiqueArgumentKind.Number }, false,
                                   arguments => 2 * arguments[0].Number);
            extensions.AddTask("Tally", (Call call, ref PiqueTaskState state) => {
                ticks += state.Stage == PiqueTaskStage.Exit ? 0 : 1;
                return ++state.Memory0 < call[""].Value.Number ? PiqueTaskStatus.Running : PiqueTaskStatus.Succeeded;
            });
            Require(extensions.Declarations().Contains("Tally"), "the extensions can be declared to the tools");
            var files = new Dictionary<string, byte[]> { ["bank/bank.ron"] = Encoding.UTF8.GetBytes(text) };
            using (Pack pack = Pack.Load(files, "bank", extensions)) using (
                var world = new World(pack, World.DefaultSettings)) {
                Agent clerk = world.SpawnAgent("Clerk", default);
                world.SpawnInterest("Till", new Vector3(1, 0, 0));
                GC.Collect();
                for (int tick = 0; tick < Rate; tick++) {
                    world.Step();
                }
                Require(ticks == 3 && world.GetFact("gold", clerk).Number == 7, "the task and the action have run");
                Thrown<InvalidOperationException>(() => {
                    world.RunNamed("Underpay");
                    world.Step();
                });
            }
        }
    }

    static void Main() {
        using (Pack pack = Pack.Load("pique:stealth")) using (var game = new OwnLevel(pack)) {
            game.TheGuardShutsTheDoorAndLightsTheTorch();
        }
        byte[] text =
            Encoding.UTF8.GetBytes(@"[Pack(uses: [""pique:stealth""]), Tags([""Busy""]), Facts({""gold"": 0})]");
        using (Pack pack = Pack.Load(new Dictionary<string, byte[]> { ["game.ron"] = text }, "game.ron")) using (
            var game = new OwnLevel(pack)) {
            game.ASteadyFrameAllocatesNothing();
            game.AnAreaAndASaveComeBack(pack);
            game.AReplayAndTheInspectorFollowTheGame();
            game.ErrorsAreExceptions();
        }
        TheGamesOwnCodeIsCalled();
    }
}
