// The values that a world takes and gives. Each field is the one of that name in pique.h, which documents it.
using System;

namespace Pique {

/// <summary>An agent of one world. The default value is nobody.</summary>
public readonly struct Agent : IEquatable<Agent> {
    public readonly ulong Handle;

    public Agent(ulong handle) { Handle = handle; }

    public bool Exists => Handle != 0;

    public bool Equals(Agent other) => Handle == other.Handle;

    public override bool Equals(object other) => other is Agent agent && Equals(agent);

    public override int GetHashCode() => Handle.GetHashCode();

    public static bool operator ==(Agent left, Agent right) => left.Equals(right);

    public static bool operator !=(Agent left, Agent right) => !left.Equals(right);
}

/// <summary>An instance of an interest in one world. The default value is none.</summary>
public readonly struct Interest : IEquatable<Interest> {
    public readonly ulong Handle;

    public Interest(ulong handle) { Handle = handle; }

    public bool Exists => Handle != 0;

    public bool Equals(Interest other) => Handle == other.Handle;

    public override bool Equals(object other) => other is Interest interest && Equals(interest);

    public override int GetHashCode() => Handle.GetHashCode();

    public static bool operator ==(Interest left, Interest right) => left.Equals(right);

    public static bool operator !=(Interest left, Interest right) => !left.Equals(right);
}

/// <summary>Something for one of the game's bodies to do. Its kind says which fields count.</summary>
public struct BodyRequest {
    public PiqueRequestKind Kind;
    public PiqueTicket Ticket;
    public string Text, Line;
    public double Seconds;
    public PiquePoint To;
    public float Within, Speed, Facing;
    public bool Aligns;

    public Agent Agent => new Agent(Ticket.Agent);

    internal static BodyRequest From(PiqueRequest raw, Strings strings) => new BodyRequest {
        Kind = raw.Kind, Ticket = raw.Ticket, Text = strings[raw.Text], Line = strings[raw.Line], Seconds = raw.Seconds,
        To = raw.To,     Within = raw.Within, Speed = raw.Speed,        Facing = raw.Facing,      Aligns = raw.Aligns
    };
}

/// <summary>What an agent is doing, for a HUD or an animation graph.</summary>
public struct AgentState {
    public Agent Agent;
    public Interest Interest;
    public string Name, Archetype, Alert, Role, Phase;
    public PiquePoint Position, Velocity;
    public PiquePoint? Goal;
    public float Facing;
    public PiqueStance Stance;
    public bool IsKnockedOut, IsOwnBody;

    internal static AgentState
    From(PiqueAgentState raw, Strings strings) => new AgentState { Agent = new Agent(raw.Agent),
                                                                   Interest = new Interest(raw.Interest),
                                                                   Name = strings[raw.Name],
                                                                   Archetype = strings[raw.Archetype],
                                                                   Alert = strings[raw.Alert],
                                                                   Role = strings[raw.Role],
                                                                   Phase = strings[raw.Phase],
                                                                   Position = raw.Position,
                                                                   Velocity = raw.Velocity,
                                                                   Goal = raw.HasGoal ? raw.Goal : default(PiquePoint?),
                                                                   Facing = raw.Facing,
                                                                   Stance = raw.Stance,
                                                                   IsKnockedOut = raw.IsKnockedOut,
                                                                   IsOwnBody = raw.IsOwnBody };
}

/// <summary>One instance of an interest.</summary>
public struct InterestState {
    public Interest Interest;
    public Agent Carrier;
    public string Name, Label, Prompt;
    public PiquePoint Position;
    public int Participants;

    internal static InterestState From(PiqueInterestState raw,
                                       Strings strings) => new InterestState { Interest = new Interest(raw.Interest),
                                                                               Carrier = new Agent(raw.Carrier),
                                                                               Name = strings[raw.Name],
                                                                               Label = strings[raw.Label],
                                                                               Prompt = strings[raw.Prompt],
                                                                               Position = raw.Position,
                                                                               Participants = (int)raw.Participants };
}

/// <summary>Something that a replica has in view.</summary>
public struct ReplicaEntity {
    public ulong Id;
    public string Kind, Name, Archetype, State, Role;
    public PiquePoint Position;
    public float Facing;
    public bool IsKnockedOut, IsPlaceholder;

    internal static ReplicaEntity From(PiqueEntity raw,
                                       Strings strings) => new ReplicaEntity { Id = raw.Id,
                                                                               Kind = strings[raw.Kind],
                                                                               Name = strings[raw.Name],
                                                                               Archetype = strings[raw.Archetype],
                                                                               State = strings[raw.State],
                                                                               Role = strings[raw.Role],
                                                                               Position = raw.Position,
                                                                               Facing = raw.Facing,
                                                                               IsKnockedOut = raw.IsKnockedOut,
                                                                               IsPlaceholder = raw.IsPlaceholder };
}

/// <summary>A fact's value: a number, a bool or a string. Each of those converts to it.</summary>
public struct FactValue {
    public PiqueFactKind Kind;
    public double Number;
    public string Text;

    public bool Bool => Number != 0;

    public static implicit operator FactValue(double number) => new FactValue { Number = number };

    public static implicit operator FactValue(bool holds) => new FactValue { Kind = PiqueFactKind.Bool,
                                                                             Number = holds ? 1 : 0 };

    public static implicit operator FactValue(string text) => new FactValue { Kind = PiqueFactKind.Text, Text = text };

    /// <summary>Gives the value a name, as a fact of a situation.</summary>
    public PiqueFact Named(string name) => new PiqueFact { Name = name, Kind = Kind, Number = Number, Text = Text };

    internal static FactValue From(PiqueFactRead raw, Strings strings) => new FactValue { Kind = raw.Kind,
                                                                                          Number = raw.Number,
                                                                                          Text = strings[raw.Text] };
}

/// <summary>The answer to a question about why an agent does or does not do something.</summary>
public sealed class Explanation {
    public readonly string Text, Json;
    public readonly bool Holds;

    internal Explanation(PiqueExplanation raw) {
        Text = raw.Text.ToString();
        Json = raw.Json.ToString();
        Holds = raw.Holds;
    }

    public override string ToString() => Text;
}

}
