// The C interface for C# and Unity. Each item is the one of that name in pique.h, which documents it.
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Pique {

public enum Status { Ok, NullPointer, StaleHandle, UnknownName, BadValue, Refused, BadContent, BadSave, Busy, Panicked }

public enum Stance : uint { Standing, Crouching, Prone }

public enum RequestKind : uint { Other, Move, Face, Animate, Speak, Teleport, Withdraw }

public enum FactKind : uint { Number, Bool, Text }

public struct Point {
    public float X, Y, Z;

    public Point(float x, float y, float z) {
        X = x;
        Y = y;
        Z = z;
    }
}

public struct Pose {
    public Point Position;
    public float Facing;
}

public struct Ray {
    public Point From, To;
}

public struct Ticket {
    public ulong Agent;
    public uint Number;
}

public struct File {
    [MarshalAs(Native.Utf8)]
    public string Path;
    public IntPtr Bytes;
    public UIntPtr Length;
}

public struct Settings {
    public double Rate;
    public ulong Seed;
    public double TicketTimeout;
    [MarshalAs(Native.Utf8)]
    public string Scenario, LevelFile;
    public float LevelScale, ReducedDetail, LowDetail;
    public uint Threads, RayBudget;
    [MarshalAs(UnmanagedType.U1)]
    public bool OwnBodies, BatchRays, Avoidance;
}

public struct Request {
    public Ticket Ticket;
    public Text Text, Line;
    public double Seconds;
    public RequestKind Kind;
    public Point To;
    public float Within, Speed, Facing;
    [MarshalAs(UnmanagedType.U1)]
    public bool Aligns;
}

public struct Event {
    public ulong Tick;
    public double Time;
    public ulong Agent, Target, Interest;
    public Text Kind, InterestName, Text, Reason;
    public Point At;
    [MarshalAs(UnmanagedType.U1)]
    public bool HasPlace;
}

// A fact to give. The runtime frees its strings, so one that Pique fills in is a FactRead.
public struct Fact {
    [MarshalAs(Native.Utf8)]
    public string Name, Text;
    public double Number;
    public FactKind Kind;
}

public struct FactRead {
    // The name that was asked for, which the runtime has freed by now.
    public IntPtr Unused;
    public Text Text;
    public double Number;
    public FactKind Kind;
}

public struct Context {
    public ulong Agent, Target, Source;
    public Point Position;
    [MarshalAs(UnmanagedType.U1)]
    public bool HasPosition;
}

public struct Explanation {
    public Text Text, Json;
    [MarshalAs(UnmanagedType.U1)]
    public bool Holds;
}

public struct Surroundings {
    [UnmanagedFunctionPointer(Native.Cdecl)]
    [return:MarshalAs(UnmanagedType.U1)]
    public delegate bool Line(IntPtr game, ref Point from, ref Point to);

    [UnmanagedFunctionPointer(Native.Cdecl)]
    public delegate float Amount(IntPtr game, ref Point at);

    [UnmanagedFunctionPointer(Native.Cdecl)]
    public delegate float Route(IntPtr game, ref Point source, ref Point listener, ref Point apparent);

    public IntPtr Game;
    public Line ClearLine;
    public Amount Light;
    public Route SoundRoute;
    public Amount Masking;
}

// Text that Pique has lent. Turn it into a string before the loan ends.
public struct Text {
    public IntPtr Pointer;

    public override string ToString() {
        int length = 0;
        while (Pointer != IntPtr.Zero && Marshal.ReadByte(Pointer, length) != 0) {
            length++;
        }
        return Encoding.UTF8.GetString(Native.Bytes(Pointer, (UIntPtr)length));
    }
}

public sealed class PiqueException : Exception {
    public readonly Status Status;

    public PiqueException(Status status, string message) : base(message) { Status = status; }
}

public static class Native {
    const string Library = "pique_ffi";
    internal const CallingConvention Cdecl = CallingConvention.Cdecl;
    internal const UnmanagedType Utf8 = UnmanagedType.LPUTF8Str;

    // Throws unless a call was done.
    public static void Check(this Status status) {
        if (status != Status.Ok) {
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
    public static extern Text pique_last_error();

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Text pique_version();

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Settings pique_default_settings();

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_pack_load([MarshalAs(Utf8)] string path, out ulong pack);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_pack_from_files(File[] files, UIntPtr count, out ulong pack);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_pack_warnings(ulong pack, out Text warnings);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_pack_free(ulong pack);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_new(ulong pack, ref Settings settings, out ulong world);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_free(ulong world);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_step(ulong world);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_step_with(ulong world, ref Surroundings surroundings);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_tick(ulong world, out ulong tick);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_hash(ulong world, out ulong hash);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_diagnostics(ulong world, out Text faults);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_save(ulong world, out IntPtr bytes, out UIntPtr length);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_load(ulong pack, ref Settings settings, byte[] bytes, UIntPtr length,
                                                 out ulong world);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_reload(ulong world, ulong pack);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_agent_spawn(ulong world, [MarshalAs(Utf8)] string archetype,
                                                  [MarshalAs(Utf8)] string name, Point position, float facing,
                                                  out ulong agent);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_agent_despawn(ulong world, ulong agent);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_agent_find(ulong world, [MarshalAs(Utf8)] string name, out ulong agent);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_agent_move_to(ulong world, ulong agent, Point post);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_agent_set_patrol(ulong world, ulong agent, Point[] points, UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_agent_set_stance(ulong world, ulong agent, Stance stance);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_agent_set_tag(ulong world, ulong agent, [MarshalAs(Utf8)] string tag,
                                                    [MarshalAs(UnmanagedType.U1)] bool present);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_agent_has_tag(ulong world, ulong agent, [MarshalAs(Utf8)] string tag,
                                                    [MarshalAs(UnmanagedType.U1)] out bool present);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_agent_alert(ulong world, ulong agent, out Text level);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_agent_awareness(ulong world, ulong agent, ulong enemy, out float awareness);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_agent_use(ulong world, ulong agent, ulong interest,
                                                [MarshalAs(Utf8)] string role);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_agent_leave(ulong world, ulong agent);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_agent_choose(ulong world, ulong player, uint choice);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_set_poses(ulong world, ulong[] agents, Pose[] poses, UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_get_poses(ulong world, ulong[] agents, [Out] Pose[] poses, UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_requests(ulong world, out IntPtr requests, out UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_answer(ulong world, Ticket ticket, [MarshalAs(UnmanagedType.U1)] bool done);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_rays(ulong world, out IntPtr rays, out UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_answer_rays(ulong world, float[] lights, UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_events(ulong world, out IntPtr events, out UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_event_sentence(ulong world, UIntPtr index, out Text text);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_event_json(ulong world, UIntPtr index, out Text text);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_interest_spawn(ulong world, [MarshalAs(Utf8)] string name,
                                                     [MarshalAs(Utf8)] string label, Point position, float facing,
                                                     ulong cause, out ulong interest);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_interest_remove(ulong world, ulong interest);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_interest_move(ulong world, ulong interest, Point to);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_interest_find(ulong world, [MarshalAs(Utf8)] string label, out ulong interest);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_set_fact(ulong world, ulong agent, ulong interest, ref Fact fact);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_get_fact(ulong world, ulong agent, ulong interest,
                                                     [MarshalAs(Utf8)] string name, out FactRead fact);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_run_named(ulong world, [MarshalAs(Utf8)] string name, ref Context context);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_run(ulong world, [MarshalAs(Utf8)] string actions, ref Context context);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_world_raise(ulong world, [MarshalAs(Utf8)] string name, ref Context context,
                                                  Fact[] facts, UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_why_interest(ulong world, ulong agent, ulong interest, out Explanation answer);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_why_state(ulong world, ulong agent, [MarshalAs(Utf8)] string state,
                                                out Explanation answer);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status pique_why_situation(ulong world, ulong agent, [MarshalAs(Utf8)] string name,
                                                    ulong target, Fact[] facts, UIntPtr count, out Explanation answer);
}

}
