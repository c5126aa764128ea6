// Making, stepping and saving a world. Each method is the function of that name in pique.h, which documents it.
using System;
using static PiqueNative;

namespace Pique {

/// <summary>A running simulation. A call that is refused throws a PiqueException and changes nothing. A span that it
/// gives is good until the next step, or until the same thing is asked for again.</summary>
public sealed unsafe partial class World : NativeObject {
    internal readonly Strings Strings = new Strings();
    readonly CallbackErrors errors = new CallbackErrors();
    readonly Reused<PiqueEvent, WorldEvent> events = new Reused<PiqueEvent, WorldEvent>(WorldEvent.From);
    readonly Reused<PiqueRequest, BodyRequest> requests = new Reused<PiqueRequest, BodyRequest>(BodyRequest.From);
    readonly Reused<PiqueRay, PiqueRay> rays = new Reused<PiqueRay, PiqueRay>((ray, strings) => ray);
    Extensions extensions;
    SurroundingsCallbacks surroundings;

    internal World(ulong handle, Extensions extensions) : base(handle) { this.extensions = extensions; }

    /// <summary>Makes a world. Start its settings from DefaultSettings or Pack.ScenarioSettings.</summary>
    public World(Pack pack, PiqueSettings settings) : this(New(pack, settings), pack.Extensions) {}

    static ulong New(Pack pack, PiqueSettings settings) {
        pique_world_new(pack.Handle, ref settings, out ulong world).Check();
        return world;
    }

    public static PiqueSettings DefaultSettings => pique_default_settings();

    /// <summary>The game's own walls, light and sound, or null for those of the world's level.</summary>
    public Surroundings Surroundings {
        get => surroundings?.Game;
        set {
            surroundings?.Dispose();
            surroundings = value == null ? null : new SurroundingsCallbacks(value, errors);
        }
    }

    IntPtr SurroundingsPointer => surroundings?.Pointer ?? IntPtr.Zero;

    /// <summary>Runs one tick.</summary>
    public void Step() => Finish(surroundings == null ? pique_world_step(Handle)
                                                      : Pointers.pique_world_step_with(Handle, surroundings.Pointer));

    // Ends a call in which the game's callbacks may have run.
    void Finish(PiqueStatus status) {
        errors.Rethrow();
        extensions?.Errors.Rethrow();
        status.Check();
    }

    /// <summary>The next tick to run, which is also how many have run.</summary>
    public ulong Tick {
        get {
            pique_world_tick(Handle, out ulong tick).Check();
            return tick;
        }
    }

    /// <summary>A hash of everything that decides what happens next.</summary>
    public ulong Hash() {
        pique_world_hash(Handle, out ulong hash).Check();
        return hash;
    }

    /// <summary>What happened in the last step, in order.</summary>
    public ReadOnlySpan<WorldEvent> Events() {
        pique_world_events(Handle, out IntPtr first, out UIntPtr count).Check();
        return events.Fill(first, count, Strings);
    }

    /// <summary>One of the last step's events as a sentence for a log.</summary>
    public string EventSentence(int index) {
        pique_event_sentence(Handle, (UIntPtr)index, out PiqueText text).Check();
        return text.ToString();
    }

    /// <summary>One of the last step's events with all its fields, as JSON.</summary>
    public string EventJson(int index) {
        pique_event_json(Handle, (UIntPtr)index, out PiqueText text).Check();
        return text.ToString();
    }

    /// <summary>Why something had no effect in the last step, one cause a line. Log it unless it is empty.</summary>
    public string Diagnostics() {
        pique_world_diagnostics(Handle, out PiqueText faults).Check();
        return Strings[faults];
    }

    /// <summary>What the last step asked of the game's bodies, in order.</summary>
    public ReadOnlySpan<BodyRequest> Requests() {
        pique_world_requests(Handle, out IntPtr first, out UIntPtr count).Check();
        return requests.Fill(first, count, Strings);
    }

    public void Answer(PiqueTicket ticket, bool done = true) => pique_world_answer(Handle, ticket, done).Check();

    /// <summary>With BatchRays, the rays to cast before the next step.</summary>
    public ReadOnlySpan<PiqueRay> Rays() {
        pique_world_rays(Handle, out IntPtr first, out UIntPtr count).Check();
        return rays.Fill(first, count, Strings);
    }

    /// <summary>Answers every ray: the light at its end from 0 to 1, or below 0 if it is blocked.</summary>
    public void AnswerRays(ReadOnlySpan<float> lights) {
        fixed(float *first = &System.Runtime.InteropServices.MemoryMarshal.GetReference(lights)) {
            Pointers.pique_world_answer_rays(Handle, first, (UIntPtr)lights.Length).Check();
        }
    }

    /// <summary>Has each line go on until its Speak request is answered.</summary>
    public void SetRecordedVoices(bool isOn) => pique_world_set_recorded_voices(Handle, isOn).Check();

    public byte[] Save() {
        pique_world_save(Handle, out IntPtr first, out UIntPtr length).Check();
        return Bytes(first, length);
    }

    /// <summary>Makes the world that was saved, with the settings that it had unless others are given.</summary>
    public static World Load(Pack pack, byte[] save, PiqueSettings? settings = null) {
        pique_save_settings(save, (UIntPtr)save.Length, out PiqueSettings saved).Check();
        saved = settings ?? saved;
        pique_world_load(pack.Handle, ref saved, save, (UIntPtr)save.Length, out ulong world).Check();
        return new World(world, pack.Extensions);
    }

    /// <summary>Goes on under another version of the pack.</summary>
    public void Reload(Pack pack) {
        pique_world_reload(Handle, pack.Handle).Check();
        extensions = pack.Extensions;
    }

    /// <summary>Takes the NPCs and the instances in the box between two corners out of the world.</summary>
    public byte[] TakeArea(PiquePoint from, PiquePoint to) {
        Finish(pique_world_take_area(Handle, from, to, out IntPtr first, out UIntPtr length));
        return Bytes(first, length);
    }

    public void PutBack(byte[] area) => Finish(pique_world_put_back(Handle, area, (UIntPtr)area.Length));

    public void StartRecording() => pique_world_start_recording(Handle).Check();

    public byte[] StopRecording() {
        pique_world_stop_recording(Handle, out IntPtr first, out UIntPtr length).Check();
        return Bytes(first, length);
    }

    /// <summary>Makes a world that plays a recording with StepReplay.</summary>
    public static World OpenReplay(byte[] recording) {
        pique_replay_open(recording, (UIntPtr)recording.Length, out ulong world).Check();
        return new World(world, null);
    }

    /// <summary>Plays a recording's next step, and returns whether there was one.</summary>
    public bool StepReplay() {
        pique_replay_step(Handle, out bool hasStepped).Check();
        return hasStepped;
    }

    internal override void Free(ulong freed) {
        pique_world_free(freed).Check();
        Surroundings = null;
    }
}

}
