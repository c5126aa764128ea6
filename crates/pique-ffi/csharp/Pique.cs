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
    Panicked
}

public enum PiqueStance : uint { Standing, Crouching, Prone }

public enum PiqueRequestKind : uint { Other, Move, Face, Animate, Speak, Teleport, Withdraw }

public enum PiqueFactKind : uint { Number, Bool, Text }

public struct PiquePoint {
    public float X, Y, Z;

    public PiquePoint(float x, float y, float z) {
        X = x;
        Y = y;
        Z = z;
    }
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
    const string Library = "pique_ffi";
    internal const CallingConvention Cdecl = CallingConvention.Cdecl;
    internal const UnmanagedType Utf8 = UnmanagedType.LPUTF8Str;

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
}
