// A world's doors, lights, links and regions. Each method is the function of that name in pique.h, which documents it.
using System;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using static PiqueNative;

namespace Pique {

public sealed partial class World {
    /// <summary>Declares one of the game's own doors. Its hooks are named actions of the pack.</summary>
    public void
    AddDoor(string name, PiquePoint position, PiqueDoorState state = PiqueDoorState.Shut, string onOpen = null,
            string onClose = null) => pique_door_add(Handle, name, position, state, onOpen, onClose).Check();

    /// <summary>Reports a door's state. If nobody is given, it was changed by whoever asked for that.</summary>
    public void SetDoor(string name, PiqueDoorState state,
                        Agent by = default) => Finish(pique_door_set(Handle, name, state, by.Handle));

    public PiqueDoorState GetDoor(string name) {
        pique_door_get(Handle, name, out PiqueDoorState state).Check();
        return state;
    }

    /// <summary>Declares one of the game's own lights.</summary>
    public void AddLight(string name, PiquePoint position,
                         bool isOn = true) => pique_light_add(Handle, name, position, isOn).Check();

    public void SetLight(string name, bool isOn,
                         Agent by = default) => Finish(pique_light_set(Handle, name, isOn, by.Handle));

    public bool IsLightOn(string name) {
        pique_light_get(Handle, name, out bool isOn).Check();
        return isOn;
    }

    /// <summary>Declares one of the game's own ladders, vaults or drops, for agents who have all the tags.</summary>
    public void AddLink(string name, PiquePoint from, PiquePoint to, bool isOneWay = false, params string[] tags) {
        GCHandle[] pinned =
            Array.ConvertAll(tags, tag => GCHandle.Alloc(Encoding.UTF8.GetBytes(tag + "\0"), GCHandleType.Pinned));
        IntPtr[] texts = pinned.Select(tag => tag.AddrOfPinnedObject()).ToArray();
        try {
            pique_link_add(Handle, name, from, to, isOneWay, texts, (UIntPtr)texts.Length).Check();
        } finally {
            Array.ForEach(pinned, tag => tag.Free());
        }
    }

    /// <summary>Keeps a link for a body that is about to cross it, and returns whether it may.</summary>
    public bool TryEnterLink(Agent agent, string name) {
        PiqueStatus status = pique_link_enter(Handle, agent.Handle, name);
        if (status != PiqueStatus.Refused) {
            status.Check();
        }
        return status == PiqueStatus.Ok;
    }

    public void LeaveLink(Agent agent) => Finish(pique_link_leave(Handle, agent.Handle));

    public void SetRegion(string name, PiquePoint from,
                          PiquePoint to) => pique_region_set(Handle, name, from, to).Check();

    public void RemoveFixture(PiqueFixtureKind kind, string name) => pique_fixture_remove(Handle, kind, name).Check();
}

}
