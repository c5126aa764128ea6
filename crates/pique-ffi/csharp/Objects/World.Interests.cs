// A world's instances, facts and actions. Each method is the function of that name in pique.h, which documents it.
using System;
using static PiqueNative;

namespace Pique {

public sealed partial class World {
    readonly Reused<PiqueInterestState, InterestState> interests =
        new Reused<PiqueInterestState, InterestState>(InterestState.From);

    /// <summary>Adds an instance of an interest. Its cause does not perceive it.</summary>
    public Interest SpawnInterest(string name, PiquePoint position, float facing = 0, Agent cause = default,
                                  string label = null) {
        Finish(pique_interest_spawn(Handle, name, label, position, facing, cause.Handle, out ulong interest));
        return new Interest(interest);
    }

    public void Remove(Interest interest) => Finish(pique_interest_remove(Handle, interest.Handle));

    public void Move(Interest interest, PiquePoint to) => pique_interest_move(Handle, interest.Handle, to).Check();

    /// <summary>The newest instance with a label, or none.</summary>
    public Interest FindInterest(string label) {
        pique_interest_find(Handle, label, out ulong interest).Check();
        return new Interest(interest);
    }

    public ReadOnlySpan<InterestState> Interests() {
        pique_world_interests(Handle, out IntPtr first, out UIntPtr count).Check();
        return interests.Fill(first, count, Strings);
    }

    public InterestState State(Interest interest) {
        pique_interest_state(Handle, interest.Handle, out PiqueInterestState state).Check();
        return InterestState.From(state, Strings);
    }

    /// <summary>Reads a fact of an agent, of an instance, or with neither, of the world.</summary>
    public FactValue GetFact(string name, Agent agent = default, Interest interest = default) {
        pique_world_get_fact(Handle, agent.Handle, interest.Handle, name, out PiqueFactRead fact).Check();
        return FactValue.From(fact, Strings);
    }

    /// <summary>Sets a fact of an agent, of an instance, or with neither, of the world.</summary>
    public void SetFact(string name, FactValue value, Agent agent = default, Interest interest = default) {
        PiqueFact fact = value.Named(name);
        Finish(Pointers.pique_world_set_fact(Handle, agent.Handle, interest.Handle, ref fact));
    }

    /// <summary>Runs one of the pack's named actions.</summary>
    public void RunNamed(string name,
                         PiqueContext context = default) => Finish(pique_world_run_named(Handle, name, ref context));

    /// <summary>Compiles and runs a list of actions, such as "[KnockOut]".</summary>
    public void Run(string actions,
                    PiqueContext context = default) => Finish(pique_world_run(Handle, actions, ref context));

    /// <summary>Raises a situation for the context's agent.</summary>
    public void Raise(string situation, PiqueContext context,
                      params PiqueFact[] facts) => Finish(pique_world_raise(Handle, situation, ref context, facts,
                                                                            (UIntPtr)facts.Length));
}

}
