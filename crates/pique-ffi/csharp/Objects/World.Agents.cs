// A world's agents. Each method is the function of that name in pique.h, which documents it.
using System;
using System.Runtime.InteropServices;
using static PiqueNative;

namespace Pique {

public sealed unsafe partial class World {
    readonly Reused<PiqueAgentState, AgentState> agents = new Reused<PiqueAgentState, AgentState>(AgentState.From);
    readonly Reused<ulong, Interest> usable = new Reused<ulong, Interest>((handle, strings) => new Interest(handle));

    public Agent SpawnAgent(string archetype, PiquePoint position, float facing = 0, string name = null) {
        Finish(pique_agent_spawn(Handle, archetype, name, position, facing, out ulong agent));
        return new Agent(agent);
    }

    public void Despawn(Agent agent) => Finish(pique_agent_despawn(Handle, agent.Handle));

    /// <summary>The first agent with a name, or nobody.</summary>
    public Agent FindAgent(string name) {
        pique_agent_find(Handle, name, out ulong agent).Check();
        return new Agent(agent);
    }

    public ReadOnlySpan<AgentState> Agents() {
        pique_world_agents(Handle, out IntPtr first, out UIntPtr count).Check();
        return agents.Fill(first, count, Strings);
    }

    public AgentState State(Agent agent) {
        pique_agent_state(Handle, agent.Handle, out PiqueAgentState state).Check();
        return AgentState.From(state, Strings);
    }

    /// <summary>An agent's awareness of an enemy, from 0 to 1.</summary>
    public float Awareness(Agent agent, Agent enemy) {
        pique_agent_awareness(Handle, agent.Handle, enemy.Handle, out float awareness).Check();
        return awareness;
    }

    /// <summary>Writes where the game's bodies are. Call it before each step.</summary>
    public void SetPoses(ReadOnlySpan<Agent> moved, ReadOnlySpan<PiquePose> poses) {
        fixed(Agent *firstAgent = &MemoryMarshal.GetReference(moved))
            fixed(PiquePose *firstPose = &MemoryMarshal.GetReference(poses)) {
            Pointers.pique_world_set_poses(Handle, firstAgent, firstPose, SameLength(moved.Length, poses.Length))
                .Check();
        }
    }

    public void GetPoses(ReadOnlySpan<Agent> wanted, Span<PiquePose> poses) {
        fixed(Agent *firstAgent = &MemoryMarshal.GetReference(wanted))
            fixed(PiquePose *firstPose = &MemoryMarshal.GetReference(poses)) {
            Pointers.pique_world_get_poses(Handle, firstAgent, firstPose, SameLength(wanted.Length, poses.Length))
                .Check();
        }
    }

    static UIntPtr SameLength(int agentCount, int poseCount) =>
        agentCount == poseCount ? (UIntPtr)agentCount
                                : throw new ArgumentException($"There are {agentCount} agents but {poseCount} poses.");

    /// <summary>Has the game move an agent's body from now on, or else the world.</summary>
    public void SetOwnBody(Agent agent, bool isOwn) => pique_agent_set_own_body(Handle, agent.Handle, isOwn).Check();

    public void MoveTo(Agent agent, PiquePoint post) => pique_agent_move_to(Handle, agent.Handle, post).Check();

    public void SetPatrol(Agent agent, params PiquePoint[] points) =>
        pique_agent_set_patrol(Handle, agent.Handle, points, (UIntPtr)points.Length).Check();

    public void SetStance(Agent agent,
                          PiqueStance stance) => pique_agent_set_stance(Handle, agent.Handle, stance).Check();

    public void SetTag(Agent agent, string tag,
                       bool present = true) => Finish(pique_agent_set_tag(Handle, agent.Handle, tag, present));

    public bool HasTag(Agent agent, string tag) {
        pique_agent_has_tag(Handle, agent.Handle, tag, out bool present).Check();
        return present;
    }

    /// <summary>Whether Use would succeed now. If not, the refusal is a reason such as "out_of_reach".</summary>
    public bool CanUse(Agent agent, Interest interest, out string refusal, string role = null) {
        Finish(pique_agent_can_use(Handle, agent.Handle, interest.Handle, role, SurroundingsPointer,
                                   out PiqueText reason));
        refusal = Strings[reason];
        return refusal.Length == 0;
    }

    /// <summary>The instances that an agent could use now, nearest first, for a button prompt.</summary>
    public ReadOnlySpan<Interest> UsableNearby(Agent agent) {
        Finish(
            pique_agent_usable_nearby(Handle, agent.Handle, SurroundingsPointer, out IntPtr first, out UIntPtr count));
        return usable.Fill(first, count, Strings);
    }

    public void Use(Agent agent, Interest interest,
                    string role = null) => Finish(pique_agent_use(Handle, agent.Handle, interest.Handle, role));

    public void Leave(Agent agent) => Finish(pique_agent_leave(Handle, agent.Handle));

    /// <summary>Takes one of the choices that a conversation has offered a player, counted from 0.</summary>
    public void Choose(Agent player, int choice) => Finish(pique_agent_choose(Handle, player.Handle, (uint)choice));

    /// <summary>Says why an agent is, or is not, in an instance.</summary>
    public Explanation Why(Agent agent, Interest interest) {
        Finish(pique_why_interest(Handle, agent.Handle, interest.Handle, out PiqueExplanation answer));
        return new Explanation(answer);
    }

    public Explanation WhyState(Agent agent, string state) {
        Finish(pique_why_state(Handle, agent.Handle, state, out PiqueExplanation answer));
        return new Explanation(answer);
    }

    public Explanation WhySituation(Agent agent, string name, Agent target = default, params PiqueFact[] facts) {
        Finish(pique_why_situation(Handle, agent.Handle, name, target.Handle, facts, (UIntPtr)facts.Length,
                                   out PiqueExplanation answer));
        return new Explanation(answer);
    }
}

}
