// The game's own actions, tasks and functions.
using System;
using System.Runtime.InteropServices;
using static PiqueNative;

namespace Pique {

/// <summary>One call of the game's action or task. It is good only until the callback returns.</summary>
public readonly unsafe struct Call {
    readonly PiqueCall raw;

    [ThreadStatic]
    static World calling;

    internal Call(IntPtr call) { raw = new Span<PiqueCall>((void *)call, 1)[0]; }

    /// <summary>The calling world. It can be read, and changes that give nothing back are made after the
    /// callback.</summary>
    public World World => calling ?? (calling = new World(raw.World, null));

    public Agent Agent => new Agent(raw.Context.Agent);

    public Agent Target => new Agent(raw.Context.Target);

    public Interest Source => new Interest(raw.Context.Source);

    public PiqueContext Context => raw.Context;

    /// <summary>All the parameters that the pack wrote, as JSON.</summary>
    public string Json => World.Strings[raw.Json];

    /// <summary>A parameter that is a number, a bool or text, or null. One that has no name is found under
    /// "".</summary>
    public FactValue? this[string name] {
        get {
            var fields = (PiqueFactRead *)raw.Fields;
            for (int index = 0; index < (int)raw.FieldCount; index++) {
                if (World.Strings[new PiqueText { Pointer = fields[index].Unused }] == name) {
                    return FactValue.From(fields[index], World.Strings);
                }
            }
            return null;
        }
    }
}

public delegate PiqueTaskStatus GameTask(Call call, ref PiqueTaskState state);

public delegate double GameFunction(ReadOnlySpan<PiqueArgument> arguments);

/// <summary>A set of extensions to load packs with. An exception in one is thrown again by the world's call that ran
/// it.</summary>
public sealed unsafe class Extensions : NativeObject {
    // A pack or a world may call a callback after this set has been disposed, so callbacks are kept for good.
    static readonly ActionCallback onAction = OnAction;
    static readonly TaskCallback onTask = OnTask;
    static readonly FunctionCallback onFunction = OnFunction;

    internal readonly CallbackErrors Errors = new CallbackErrors();

    public Extensions() : base(New()) {}

    static ulong New() {
        pique_extensions_new(out ulong extensions).Check();
        return extensions;
    }

    /// <summary>Registers an action, which packs write as Call("name", parameters).</summary>
    public void AddAction(string name, Action<Call> action) =>
        pique_extensions_add_action(Handle, name, Keep(action), onAction).Check();

    /// <summary>Registers a task for trees. Unless the world has one thread, it is called from several.</summary>
    public void AddTask(string name,
                        GameTask task) => pique_extensions_add_task(Handle, name, Keep(task), onTask).Check();

    /// <summary>Registers a function for expressions. If it gives a bool, any result but 0 is true.</summary>
    public void AddFunction(string name, PiqueArgumentKind[] kinds, bool givesBool, GameFunction function) =>
        pique_extensions_add_function(Handle, name, kinds, (UIntPtr)kinds.Length, givesBool, Keep(function), onFunction)
            .Check();

    /// <summary>The text of a pack's file that declares these extensions to the pique command.</summary>
    public string Declarations() {
        pique_extensions_declarations(Handle, out PiqueText text).Check();
        return text.ToString();
    }

    internal override void Free(ulong freed) => pique_extensions_free(freed).Check();

    IntPtr Keep(Delegate callback) => GCHandle.ToIntPtr(
        GCHandle.Alloc(Tuple.Create(callback ?? throw new ArgumentNullException(nameof(callback)), Errors)));

    static Tuple<Delegate, CallbackErrors>
    Kept(IntPtr game) => (Tuple<Delegate, CallbackErrors>)GCHandle.FromIntPtr(game).Target;

    [MonoPInvokeCallback(typeof(ActionCallback))]
    static void OnAction(IntPtr game, IntPtr call) {
        try {
            ((Action<Call>)Kept(game).Item1)(new Call(call));
        } catch (Exception error) {
            Kept(game).Item2.Keep(error);
        }
    }

    [MonoPInvokeCallback(typeof(TaskCallback))]
    static PiqueTaskStatus OnTask(IntPtr game, IntPtr call, ref PiqueTaskState state) {
        try {
            return ((GameTask)Kept(game).Item1)(new Call(call), ref state);
        } catch (Exception error) {
            Kept(game).Item2.Keep(error);
            return PiqueTaskStatus.Failed;
        }
    }

    [MonoPInvokeCallback(typeof(FunctionCallback))]
    static double OnFunction(IntPtr game, IntPtr arguments, UIntPtr count) {
        try {
            return ((GameFunction)Kept(game).Item1)(new ReadOnlySpan<PiqueArgument>((void *)arguments, (int)count));
        } catch (Exception error) {
            Kept(game).Item2.Keep(error);
            return 0;
        }
    }
}

}
