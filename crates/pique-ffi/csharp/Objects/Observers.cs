// A server's observers and a client's replica. docs/observers.md explains them.
using System;
using System.Runtime.InteropServices;
using static PiqueNative;

namespace Pique {

/// <summary>What one faction or one agent can see of a world. Dispose it before its world.</summary>
public sealed unsafe class Observer : NativeObject {
    readonly World world;
    byte[] update = new byte[1024];

    /// <summary>Takes up an observer of a world that was loaded from a save, by the handle that it had.</summary>
    public Observer(World world, ulong handle) : base(handle) { this.world = world; }

    /// <summary>What the last step changed in the view, to send unless it is empty, or else the whole view.</summary>
    public ReadOnlySpan<byte> Update(bool isWhole = false) {
        pique_observer_update(world.Handle, Handle, isWhole, out IntPtr first, out UIntPtr length).Check();
        if (update.Length < (int)length) {
            update = new byte[2 * (int)length];
        }
        new ReadOnlySpan<byte>((void *)first, (int)length).CopyTo(new Span<byte>(update));
        return new ReadOnlySpan<byte>(update, 0, (int)length);
    }

    internal override void Free(ulong freed) => pique_observer_remove(world.Handle, freed).Check();
}

public sealed partial class World {
    /// <summary>Adds an observer who shares the senses of a faction or of an agent, or with neither is told
    /// all.</summary>
    public Observer AddObserver(string faction = null, Agent agent = default) {
        pique_observer_add(Handle, faction, agent.Handle, out ulong observer).Check();
        return new Observer(this, observer);
    }

    /// <summary>Reveals or hides an agent or else an instance, for a faction or else one viewer.</summary>
    public void SetVisibility(PiqueVisibility visibility, string faction = null, Agent viewer = default,
                              Agent agent = default, Interest interest = default) =>
        pique_world_set_visibility(Handle, faction, viewer.Handle, agent.Handle, interest.Handle, visibility).Check();
}

/// <summary>A client's copy of what one observer can see. It needs no pack and no world.</summary>
public sealed unsafe class Replica : NativeObject {
    readonly Strings strings = new Strings();
    readonly Reused<PiqueEntity, ReplicaEntity> entities = new Reused<PiqueEntity, ReplicaEntity>(ReplicaEntity.From);
    readonly Reused<PiqueEvent, WorldEvent> events = new Reused<PiqueEvent, WorldEvent>(WorldEvent.From);

    public Replica() : base(New()) {}

    static ulong New() {
        pique_replica_new(out ulong replica).Check();
        return replica;
    }

    /// <summary>Applies an update. One that is damaged or out of order throws, and a whole view is then
    /// needed.</summary>
    public void Apply(ReadOnlySpan<byte> update) {
        fixed(byte *first = &MemoryMarshal.GetReference(update)) {
            Pointers.pique_replica_apply(Handle, first, (UIntPtr)update.Length).Check();
        }
    }

    public ReadOnlySpan<ReplicaEntity> Entities() {
        pique_replica_entities(Handle, out IntPtr first, out UIntPtr count).Check();
        return entities.Fill(first, count, strings);
    }

    /// <summary>The events of the last update.</summary>
    public ReadOnlySpan<WorldEvent> Events() {
        pique_replica_events(Handle, out IntPtr first, out UIntPtr count).Check();
        return events.Fill(first, count, strings);
    }

    internal override void Free(ulong freed) => pique_replica_free(freed).Check();
}

}
