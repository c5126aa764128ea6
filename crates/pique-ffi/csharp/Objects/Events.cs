// Events, with their kinds as an enum. docs/events.md says what each kind means.
using System;
using System.Collections.Generic;

namespace Pique {

/// <summary>A kind of event. One that a later library has added is Other.</summary>
public enum EventKind {
    Other,
    Spawned,
    Merged,
    Perceived,
    Activated,
    Completed,
    Cancelled,
    Retargeted,
    Removed,
    Joined,
    Interacted,
    Left,
    Refused,
    Crossed,
    Queued,
    PickedUp,
    PutDown,
    TagAdded,
    TagRemoved,
    Alert,
    Saw,
    Lost,
    Said,
    Offered,
    Animated,
    Signal,
    Pinged,
    Arrived,
    KnockedOut,
    WokeUp,
    Despawned,
    Door,
    Light,
    DoorRequested,
    LightRequested,
    Appeared,
    Moved,
    Vanished,
    Placeholder,
    Heard,
    ObjectiveDone,
    MissionWon,
    MissionLost
}

/// <summary>One thing that happened. A string that it lacks is empty.</summary>
public struct WorldEvent {
    public EventKind Kind;
    public ulong Tick;
    public double Time;
    public Agent Agent, Target;
    public Interest Interest;
    /// <summary>The name of the instance's definition.</summary>
    public string InterestName;
    /// <summary>The role, tag, alert level, line, animation or sense, or the name of a signal, door or light.</summary>
    public string Text;
    /// <summary>The reason, or the state of a door or a light.</summary>
    public string Reason;
    public PiquePoint? At;

    /// <summary>The state that a Door or a DoorRequested event gives.</summary>
    public PiqueDoorState DoorState => Reason == "open"     ? PiqueDoorState.Open
                                       : Reason == "locked" ? PiqueDoorState.Locked
                                                            : PiqueDoorState.Shut;

    /// <summary>The state that a Light or a LightRequested event gives.</summary>
    public bool IsLightOn => Reason == "on";

    static readonly Dictionary<string, EventKind> kinds = KindsByName();

    // The event stream writes KnockedOut as knocked_out.
    static Dictionary<string, EventKind> KindsByName() {
        var found = new Dictionary<string, EventKind>();
        foreach (EventKind kind in Enum.GetValues(typeof(EventKind))) {
            found[System.Text.RegularExpressions.Regex.Replace(kind.ToString(), "\\B[A-Z]", "_$0").ToLowerInvariant()] =
                kind;
        }
        return found;
    }

    internal static WorldEvent From(PiqueEvent raw, Strings strings) => new WorldEvent {
        Kind = kinds.TryGetValue(strings[raw.Kind], out EventKind kind) ? kind : EventKind.Other,
        Tick = raw.Tick,
        Time = raw.Time,
        Agent = new Agent(raw.Agent),
        Target = new Agent(raw.Target),
        Interest = new Interest(raw.Interest),
        InterestName = strings[raw.InterestName],
        Text = strings[raw.Text],
        Reason = strings[raw.Reason],
        At = raw.HasPlace ? raw.At : default(PiquePoint?)
    };
}

}
