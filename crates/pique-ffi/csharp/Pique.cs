// The C interface for C# and Unity. Each item is the one of that name in pique.h, which documents it.
using System;
using System.Runtime.InteropServices;
using System.Text;

public enum PiqueStatus {
    Ok,
    NullPointer,
    StaleHandle,
    UnknownName,
    BadValue,
    Refused,
    BadContent,
    BadSave,
    Busy,
    Panicked,
    Diverged
}

public enum PiqueStance : uint { Standing, Crouching, Prone }

public enum PiqueRequestKind : uint { Other, Move, Face, Animate, Speak, Teleport, Withdraw }

public enum PiqueFactKind : uint { Number, Bool, Text }

public enum PiqueArgumentKind : uint { Number, Bool, Text, Agent }

public enum PiqueTaskStage : uint { Enter, Tick, Exit }

public enum PiqueTaskStatus : uint { Running, Succeeded, Failed }

public enum PiqueDoorState : uint { Shut, Open, Locked }

public enum PiqueFixtureKind : uint { Door, Light, Link, Region }

public enum PiqueVisibility : uint { Sensed, Revealed, Hidden }

public struct PiquePoint {
    public float X, Y, Z;

    public PiquePoint(float x, float y, float z) {
        X = x;
        Y = y;
        Z = z;
    }

#if UNITY_5_3_OR_NEWER
    public static implicit operator PiquePoint(UnityEngine.Vector3 at) => new PiquePoint(at.x, at.y, at.z);

    public static implicit operator UnityEngine.Vector3(PiquePoint at) => new UnityEngine.Vector3(at.X, at.Y, at.Z);
#endif
}

public struct PiquePose {
    public PiquePoint Position;
    public float Facing;
}

public struct PiqueRay {
    public PiquePoint From, To;
}

public struct PiqueTicket {
    public ulong Agent;
    public uint Number;
}

public struct PiqueFile {
    [MarshalAs(PiqueNative.Utf8)]
    public string Path;
    public IntPtr Bytes;
    public UIntPtr Length;
}

public struct PiqueSettings {
    public double Rate;
    public ulong Seed;
    public double TicketTimeout;
    [MarshalAs(PiqueNative.Utf8)]
    public string Scenario, LevelFile;
    public float LevelScale, ReducedDetail, LowDetail;
    public uint Threads, RayBudget, PathBudget;
    [MarshalAs(UnmanagedType.U1)]
    public bool OwnBodies, BatchRays, Avoidance;
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 4)]
    public ulong[] Reserved;
}

public struct PiqueRequest {
    public PiqueTicket Ticket;
    public PiqueText Text, Line;
    public double Seconds;
    public PiqueRequestKind Kind;
    public PiquePoint To;
    public float Within, Speed, Facing;
    [MarshalAs(UnmanagedType.U1)]
    public bool Aligns;
}

public struct PiqueEvent {
    public ulong Tick;
    public double Time;
    public ulong Agent, Target, Interest;
    public PiqueText Kind, InterestName, Text, Reason;
    public PiquePoint At;
    [MarshalAs(UnmanagedType.U1)]
    public bool HasPlace;
}

// A fact to give. The runtime frees its strings, so one that Pique fills in is a PiqueFactRead.
public struct PiqueFact {
    [MarshalAs(PiqueNative.Utf8)]
    public string Name, Text;
    public double Number;
    public PiqueFactKind Kind;
}

public struct PiqueFactRead {
    // The name that was asked for, which the runtime has freed by now.
    public IntPtr Unused;
    public PiqueText Text;
    public double Number;
    public PiqueFactKind Kind;
}

public struct PiqueContext {
    public ulong Agent, Target, Source;
    public PiquePoint Position;
    [MarshalAs(UnmanagedType.U1)]
    public bool HasPosition;
}

public struct PiqueExplanation {
    public PiqueText Text, Json;
    [MarshalAs(UnmanagedType.U1)]
    public bool Holds;
}

public struct PiqueAgentState {
    public ulong Agent, Interest;
    public PiqueText Name, Archetype, Alert, Role, Phase;
    public PiquePoint Position;
    public float Facing;
    public PiquePoint Velocity, Goal;
    public PiqueStance Stance;
    [MarshalAs(UnmanagedType.U1)]
    public bool HasGoal, IsKnockedOut, IsOwnBody;
}

public struct PiqueInterestState {
    public ulong Interest, Carrier;
    public PiqueText Name, Label, Prompt;
    public PiquePoint Position;
    public uint Participants;
}

public struct PiqueEntity {
    public ulong Id;
    public PiqueText Kind, Name, Archetype, State, Role;
    public PiquePoint Position;
    public float Facing;
    [MarshalAs(UnmanagedType.U1)]
    public bool IsKnockedOut, IsPlaceholder;
}

public struct PiqueCall {
    public ulong World;
    public PiqueContext Context;
    public PiqueText Json;
    // These have the layout of a PiqueFactRead, whose first field is then the name.
    public IntPtr Fields;
    public UIntPtr FieldCount;
}

public struct PiqueTaskState {
    public ulong Memory0, Memory1;
    public double Sleep;
    public PiqueTaskStage Stage;
}

public struct PiqueArgument {
    public double Number;
    public PiqueText Text;
    public ulong Agent;
    public PiquePoint Position;
}

public struct PiqueSurroundings {
    [UnmanagedFunctionPointer(PiqueNative.Cdecl)]
    [return:MarshalAs(UnmanagedType.U1)]
    public delegate bool Line(IntPtr game, ref PiquePoint from, ref PiquePoint to);

    [UnmanagedFunctionPointer(PiqueNative.Cdecl)]
    public delegate float Amount(IntPtr game, ref PiquePoint at);

    [UnmanagedFunctionPointer(PiqueNative.Cdecl)]
    public delegate float Route(IntPtr game, ref PiquePoint source, ref PiquePoint listener, ref PiquePoint apparent);

    public IntPtr Game;
    public Line ClearLine;
    public Amount Light;
    public Route SoundRoute;
    public Amount Masking;
}

// Text that Pique has lent. Turn it into a string before the loan ends.
public struct PiqueText {
    public IntPtr Pointer;

    public override string ToString() {
        int length = 0;
        while (Pointer != IntPtr.Zero && Marshal.ReadByte(Pointer, length) != 0) {
            length++;
        }
        return Encoding.UTF8.GetString(PiqueNative.Bytes(Pointer, (UIntPtr)length));
    }
}

public sealed class PiqueException : Exception {
    public readonly PiqueStatus Status;

    public PiqueException(PiqueStatus status, string message) : base(message) { Status = status; }
}

public static class PiqueNative {
    internal const string Library = "pique_ffi";
    internal const CallingConvention Cdecl = CallingConvention.Cdecl;
    internal const UnmanagedType Utf8 = UnmanagedType.LPUTF8Str;

    // The game must keep a delegate alive for as long as Pique may call it.
    [UnmanagedFunctionPointer(Cdecl)]
    public delegate void ActionCallback(IntPtr game, IntPtr call);

    [UnmanagedFunctionPointer(Cdecl)]
    public delegate PiqueTaskStatus TaskCallback(IntPtr game, IntPtr call, ref PiqueTaskState state);

    [UnmanagedFunctionPointer(Cdecl)]
    public delegate double FunctionCallback(IntPtr game, IntPtr arguments, UIntPtr count);

    [UnmanagedFunctionPointer(Cdecl)]
    public delegate void StepCallback(IntPtr game);

    // Throws unless a call was done.
    public static void Check(this PiqueStatus status) {
        if (status != PiqueStatus.Ok) {
            throw new PiqueException(status, pique_last_error().ToString());
        }
    }

    // Copies events, requests or rays that Pique has lent.
    public static T[] Items<T>(IntPtr first, UIntPtr count) {
        var items = new T[(int)count];
        for (int index = 0; index < items.Length; index++) {
            items[index] = Marshal.PtrToStructure<T>(first + index * Marshal.SizeOf<T>());
        }
        return items;
    }

    // Copies a save that Pique has lent.
    public static byte[] Bytes(IntPtr first, UIntPtr length) {
        var bytes = new byte[(int)length];
        if (bytes.Length > 0) {
            Marshal.Copy(first, bytes, 0, bytes.Length);
        }
        return bytes;
    }

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueText pique_last_error();

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueText pique_version();

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueSettings pique_default_settings();

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_pack_load([MarshalAs(Utf8)] string path, out ulong pack);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_pack_from_files(PiqueFile[] files, UIntPtr count, out ulong pack);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_pack_warnings(ulong pack, out PiqueText warnings);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_pack_free(ulong pack);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_new(ulong pack, ref PiqueSettings settings, out ulong world);

    // Its `Scenario` comes back as a pointer that the runtime must not free, so that is done by hand below.
    [DllImport(Library, CallingConvention = Cdecl)]
    static extern PiqueStatus pique_scenario_settings(ulong pack, byte[] scenario, IntPtr settings);

    public static PiqueStatus pique_scenario_settings(ulong pack, string scenario, out PiqueSettings settings) {
        IntPtr raw = Marshal.AllocHGlobal(Marshal.SizeOf<PiqueSettings>());
        try {
            PiqueStatus status = pique_scenario_settings(pack, Encoding.UTF8.GetBytes(scenario + "\0"), raw);
            Marshal.WriteIntPtr(raw, (int)Marshal.OffsetOf<PiqueSettings>("Scenario"), IntPtr.Zero);
            settings = status == PiqueStatus.Ok ? Marshal.PtrToStructure<PiqueSettings>(raw) : pique_default_settings();
            settings.Scenario = scenario;
            return status;
        } finally {
            Marshal.FreeHGlobal(raw);
        }
    }

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_save_settings(byte[] bytes, UIntPtr length, out PiqueSettings settings);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_free(ulong world);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_step(ulong world);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_step_with(ulong world, ref PiqueSurroundings surroundings);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_tick(ulong world, out ulong tick);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_hash(ulong world, out ulong hash);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_diagnostics(ulong world, out PiqueText faults);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_save(ulong world, out IntPtr bytes, out UIntPtr length);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_load(ulong pack, ref PiqueSettings settings, byte[] bytes,
                                                      UIntPtr length, out ulong world);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_reload(ulong world, ulong pack);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_spawn(ulong world, [MarshalAs(Utf8)] string archetype,
                                                       [MarshalAs(Utf8)] string name, PiquePoint position, float facing,
                                                       out ulong agent);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_despawn(ulong world, ulong agent);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_find(ulong world, [MarshalAs(Utf8)] string name, out ulong agent);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_move_to(ulong world, ulong agent, PiquePoint post);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_set_patrol(ulong world, ulong agent, PiquePoint[] points,
                                                            UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_set_stance(ulong world, ulong agent, PiqueStance stance);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_set_tag(ulong world, ulong agent, [MarshalAs(Utf8)] string tag,
                                                         [MarshalAs(UnmanagedType.U1)] bool present);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_has_tag(ulong world, ulong agent, [MarshalAs(Utf8)] string tag,
                                                         [MarshalAs(UnmanagedType.U1)] out bool present);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_alert(ulong world, ulong agent, out PiqueText level);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_awareness(ulong world, ulong agent, ulong enemy, out float awareness);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_use(ulong world, ulong agent, ulong interest,
                                                     [MarshalAs(Utf8)] string role);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_leave(ulong world, ulong agent);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_choose(ulong world, ulong player, uint choice);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_set_poses(ulong world, ulong[] agents, PiquePose[] poses,
                                                           UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_get_poses(ulong world, ulong[] agents, [Out] PiquePose[] poses,
                                                           UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_requests(ulong world, out IntPtr requests, out UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_answer(ulong world, PiqueTicket ticket,
                                                        [MarshalAs(UnmanagedType.U1)] bool done);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_rays(ulong world, out IntPtr rays, out UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_answer_rays(ulong world, float[] lights, UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_events(ulong world, out IntPtr events, out UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_event_sentence(ulong world, UIntPtr index, out PiqueText text);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_event_json(ulong world, UIntPtr index, out PiqueText text);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_interest_spawn(ulong world, [MarshalAs(Utf8)] string name,
                                                          [MarshalAs(Utf8)] string label, PiquePoint position,
                                                          float facing, ulong cause, out ulong interest);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_interest_remove(ulong world, ulong interest);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_interest_move(ulong world, ulong interest, PiquePoint to);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_interest_find(ulong world, [MarshalAs(Utf8)] string label,
                                                         out ulong interest);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_set_fact(ulong world, ulong agent, ulong interest, ref PiqueFact fact);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_get_fact(ulong world, ulong agent, ulong interest,
                                                          [MarshalAs(Utf8)] string name, out PiqueFactRead fact);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_run_named(ulong world, [MarshalAs(Utf8)] string name,
                                                           ref PiqueContext context);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_run(ulong world, [MarshalAs(Utf8)] string actions,
                                                     ref PiqueContext context);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_raise(ulong world, [MarshalAs(Utf8)] string name,
                                                       ref PiqueContext context, PiqueFact[] facts, UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_why_interest(ulong world, ulong agent, ulong interest,
                                                        out PiqueExplanation answer);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_why_state(ulong world, ulong agent, [MarshalAs(Utf8)] string state,
                                                     out PiqueExplanation answer);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_why_situation(ulong world, ulong agent, [MarshalAs(Utf8)] string name,
                                                         ulong target, PiqueFact[] facts, UIntPtr count,
                                                         out PiqueExplanation answer);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_set_own_body(ulong world, ulong agent,
                                                              [MarshalAs(UnmanagedType.U1)] bool isOwn);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_can_use(ulong world, ulong agent, ulong interest,
                                                         [MarshalAs(Utf8)] string role, IntPtr surroundings,
                                                         out PiqueText refusal);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_usable_nearby(ulong world, ulong agent, IntPtr surroundings,
                                                               out IntPtr interests, out UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_agent_state(ulong world, ulong agent, out PiqueAgentState state);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_agents(ulong world, out IntPtr agents, out UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_interest_state(ulong world, ulong interest, out PiqueInterestState state);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_interests(ulong world, out IntPtr interests, out UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_extensions_new(out ulong extensions);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_extensions_free(ulong extensions);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_extensions_add_action(ulong extensions, [MarshalAs(Utf8)] string name,
                                                                 IntPtr game, ActionCallback action);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_extensions_add_task(ulong extensions, [MarshalAs(Utf8)] string name,
                                                               IntPtr game, TaskCallback task);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_extensions_add_function(ulong extensions, [MarshalAs(Utf8)] string name,
                                                                   PiqueArgumentKind[] kinds, UIntPtr count,
                                                                   [MarshalAs(UnmanagedType.U1)] bool givesBool,
                                                                   IntPtr game, FunctionCallback function);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_extensions_declarations(ulong extensions, out PiqueText text);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_pack_load_with([MarshalAs(Utf8)] string path, ulong extensions,
                                                          out ulong pack);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_pack_from_archive(PiqueFile[] files, UIntPtr count,
                                                             [MarshalAs(Utf8)] string path, ulong extensions,
                                                             out ulong pack);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_door_add(ulong world, [MarshalAs(Utf8)] string name, PiquePoint position,
                                                    PiqueDoorState state, [MarshalAs(Utf8)] string onOpen,
                                                    [MarshalAs(Utf8)] string onClose);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_door_set(ulong world, [MarshalAs(Utf8)] string name, PiqueDoorState state,
                                                    ulong by);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_door_get(ulong world, [MarshalAs(Utf8)] string name,
                                                    out PiqueDoorState state);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_light_add(ulong world, [MarshalAs(Utf8)] string name, PiquePoint position,
                                                     [MarshalAs(UnmanagedType.U1)] bool isOn);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_light_set(ulong world, [MarshalAs(Utf8)] string name,
                                                     [MarshalAs(UnmanagedType.U1)] bool isOn, ulong by);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_light_get(ulong world, [MarshalAs(Utf8)] string name,
                                                     [MarshalAs(UnmanagedType.U1)] out bool isOn);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_link_add(ulong world, [MarshalAs(Utf8)] string name, PiquePoint from,
                                                    PiquePoint to, [MarshalAs(UnmanagedType.U1)] bool isOneWay,
                                                    IntPtr[] tags, UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_link_enter(ulong world, ulong agent, [MarshalAs(Utf8)] string name);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_link_leave(ulong world, ulong agent);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_region_set(ulong world, [MarshalAs(Utf8)] string name, PiquePoint from,
                                                      PiquePoint to);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_fixture_remove(ulong world, PiqueFixtureKind kind,
                                                          [MarshalAs(Utf8)] string name);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_take_area(ulong world, PiquePoint from, PiquePoint to,
                                                           out IntPtr bytes, out UIntPtr length);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_put_back(ulong world, byte[] bytes, UIntPtr length);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_set_recorded_voices(ulong world,
                                                                     [MarshalAs(UnmanagedType.U1)] bool isOn);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_observer_add(ulong world, [MarshalAs(Utf8)] string faction, ulong agent,
                                                        out ulong observer);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_observer_remove(ulong world, ulong observer);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_observer_update(ulong world, ulong observer,
                                                           [MarshalAs(UnmanagedType.U1)] bool isWhole, out IntPtr bytes,
                                                           out UIntPtr length);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_set_visibility(ulong world, [MarshalAs(Utf8)] string faction,
                                                                ulong viewer, ulong agent, ulong interest,
                                                                PiqueVisibility visibility);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_replica_new(out ulong replica);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_replica_free(ulong replica);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_replica_apply(ulong replica, byte[] bytes, UIntPtr length);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_replica_entities(ulong replica, out IntPtr entities, out UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_replica_events(ulong replica, out IntPtr events, out UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_start_recording(ulong world);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_stop_recording(ulong world, out IntPtr bytes, out UIntPtr length);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_replay_open(byte[] bytes, UIntPtr length, out ulong world);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_replay_step(ulong world, [MarshalAs(UnmanagedType.U1)] out bool hasStepped);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_inspector_serve(ushort port, out ulong inspector, out PiqueText address);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_inspector_edit_pack(ulong inspector, [MarshalAs(Utf8)] string path,
                                                               ulong pack);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_inspector_update(ulong inspector, ulong world, IntPtr game,
                                                            StepCallback step);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_inspector_free(ulong inspector);
}
