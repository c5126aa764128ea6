// The game's own walls, light and sound.
using System;
using System.Runtime.InteropServices;

namespace Pique {

/// <summary>The game's answers about its level. Unless the world has one thread, they are called from
/// several.</summary>
public abstract class Surroundings {
    /// <summary>Whether nothing opaque lies between two points.</summary>
    public abstract bool ClearLine(PiquePoint from, PiquePoint to);

    /// <summary>How brightly a point is lit, from 0 to 1.</summary>
    public virtual float Light(PiquePoint at) => 1;

    /// <summary>The metres of a sound's shortest route, or below 0 for none. It may move the place that the sound seems
    /// to come from. By default, sound goes straight through anything.</summary>
    public virtual float SoundRoute(PiquePoint source, PiquePoint listener, ref PiquePoint apparent) {
        float x = source.X - listener.X, y = source.Y - listener.Y, z = source.Z - listener.Z;
        return (float)Math.Sqrt(x * x + y * y + z * z);
    }

    /// <summary>The metres of range that background noise takes from every sound heard at a point.</summary>
    public virtual float Masking(PiquePoint at) => 0;
}

// A PiqueSurroundings in native memory, whose callbacks lead to a Surroundings.
sealed class SurroundingsCallbacks : IDisposable {
    static readonly PiqueSurroundings callbacks =
        new PiqueSurroundings { ClearLine = ClearLine, Light = Light, SoundRoute = SoundRoute, Masking = Masking };

    public readonly Surroundings Game;
    public readonly IntPtr Pointer = Marshal.AllocHGlobal(Marshal.SizeOf<PiqueSurroundings>());
    readonly CallbackErrors errors;
    GCHandle self;

    public SurroundingsCallbacks(Surroundings game, CallbackErrors errors) {
        Game = game;
        this.errors = errors;
        self = GCHandle.Alloc(this);
        PiqueSurroundings own = callbacks;
        own.Game = GCHandle.ToIntPtr(self);
        Marshal.StructureToPtr(own, Pointer, false);
    }

    public void Dispose() {
        self.Free();
        Marshal.FreeHGlobal(Pointer);
    }

    static SurroundingsCallbacks Of(IntPtr game) => (SurroundingsCallbacks)GCHandle.FromIntPtr(game).Target;

    static float Failed(IntPtr game, Exception error) {
        Of(game).errors.Keep(error);
        return 0;
    }

    [MonoPInvokeCallback(typeof(PiqueSurroundings.Line))]
    static bool ClearLine(IntPtr game, ref PiquePoint from, ref PiquePoint to) {
        try {
            return Of(game).Game.ClearLine(from, to);
        } catch (Exception error) {
            return Failed(game, error) != 0;
        }
    }

    [MonoPInvokeCallback(typeof(PiqueSurroundings.Amount))]
    static float Light(IntPtr game, ref PiquePoint at) {
        try {
            return Of(game).Game.Light(at);
        } catch (Exception error) {
            return Failed(game, error);
        }
    }

    [MonoPInvokeCallback(typeof(PiqueSurroundings.Route))]
    static float SoundRoute(IntPtr game, ref PiquePoint source, ref PiquePoint listener, ref PiquePoint apparent) {
        try {
            return Of(game).Game.SoundRoute(source, listener, ref apparent);
        } catch (Exception error) {
            return Failed(game, error) - 1;
        }
    }

    [MonoPInvokeCallback(typeof(PiqueSurroundings.Amount))]
    static float Masking(IntPtr game, ref PiquePoint at) {
        try {
            return Of(game).Game.Masking(at);
        } catch (Exception error) {
            return Failed(game, error);
        }
    }
}

}
