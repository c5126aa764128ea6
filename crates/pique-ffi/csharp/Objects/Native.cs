// What the objects share to reach the library: the ownership of a handle, and the calls that take spans.
using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Pique {

/// <summary>Owns one of the library's objects until it is disposed. Nothing frees it before the process ends
/// otherwise.</summary>
public abstract class NativeObject : IDisposable {
    ulong handle;

    internal NativeObject(ulong handle) { this.handle = handle; }

    /// <summary>The handle, for the functions of PiqueNative.</summary>
    public ulong Handle => handle != 0 ? handle : throw new ObjectDisposedException(GetType().Name);

    public void Dispose() {
        if (handle != 0) {
            Free(handle);
            handle = 0;
        }
    }

    internal abstract void Free(ulong freed);
}

// IL2CPP lets native code call only static methods that have an attribute of this name.
[AttributeUsage(AttributeTargets.Method)]
sealed class MonoPInvokeCallbackAttribute : Attribute {
    public MonoPInvokeCallbackAttribute(Type type) {}
}

// An exception must not unwind through the library, so a callback keeps it here until the library has returned.
sealed class CallbackErrors {
    Exception first;

    public void Keep(Exception error) => Interlocked.CompareExchange(ref first, error, null);

    public void Rethrow() {
        Exception error = Interlocked.Exchange(ref first, null);
        if (error != null) {
            ExceptionDispatchInfo.Capture(error).Throw();
        }
    }
}

// These are functions of PiqueNative again, with pointers in place of arrays and delegates.
static unsafe class Pointers {
    const string Library = PiqueNative.Library;
    const CallingConvention Cdecl = PiqueNative.Cdecl;

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_set_poses(ulong world, Agent *agents, PiquePose *poses, UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_get_poses(ulong world, Agent *agents, PiquePose *poses, UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_answer_rays(ulong world, float *lights, UIntPtr count);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_step_with(ulong world, IntPtr surroundings);

    // Without [In], the fact would be copied back into new strings after the call.
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_world_set_fact(ulong world, ulong agent, ulong interest,
                                                          [In] ref PiqueFact fact);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern PiqueStatus pique_replica_apply(ulong replica, byte *bytes, UIntPtr length);
}

}
