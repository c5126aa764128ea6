// The inspector's page on a running game. docs/inspector.md explains it.
using System;
using System.Runtime.InteropServices;
using static PiqueNative;

namespace Pique {

/// <summary>Serves the inspector on 127.0.0.1. It has no password, so leave it out of the players' build.</summary>
public sealed class Inspector : NativeObject {
    static readonly StepCallback onStep = OnStep;

    /// <summary>The address to open in a browser.</summary>
    public readonly string Address;
    readonly CallbackErrors errors = new CallbackErrors();
    GCHandle self;
    Action step;

    Inspector(ulong handle, string address) : base(handle) {
        Address = address;
        self = GCHandle.Alloc(this);
    }

    /// <summary>Starts to listen at a port, or at any free one if that is 0.</summary>
    public static Inspector Serve(ushort port = 0) {
        pique_inspector_serve(port, out ulong inspector, out PiqueText address).Check();
        return new Inspector(inspector, address.ToString());
    }

    /// <summary>Lets the page edit the pack that was loaded from a path.</summary>
    public void EditPack(string path, Pack pack) => pique_inspector_edit_pack(Handle, path, pack.Handle).Check();

    /// <summary>Answers the page, and runs the game's step as often as its controls ask. Call it in
    /// FixedUpdate.</summary>
    public void Update(World world, Action gameStep) {
        step = gameStep;
        PiqueStatus status = pique_inspector_update(Handle, world.Handle, GCHandle.ToIntPtr(self), onStep);
        errors.Rethrow();
        status.Check();
    }

    [MonoPInvokeCallback(typeof(StepCallback))]
    static void OnStep(IntPtr game) {
        var inspector = (Inspector)GCHandle.FromIntPtr(game).Target;
        try {
            inspector.step();
        } catch (Exception error) {
            inspector.errors.Keep(error);
        }
    }

    internal override void Free(ulong freed) {
        pique_inspector_free(freed).Check();
        self.Free();
    }
}

}
