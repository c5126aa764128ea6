// Loading packs.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using static PiqueNative;

namespace Pique {

/// <summary>Checked definitions, which any number of worlds can share.</summary>
public sealed class Pack : NativeObject {
    internal readonly Extensions Extensions;

    Pack(ulong handle, Extensions extensions) : base(handle) { Extensions = extensions; }

    /// <summary>Loads a folder, a single file, or a built-in library such as "pique:stealth".</summary>
    public static Pack Load(string path, Extensions extensions = null) {
        pique_pack_load_with(path, extensions?.Handle ?? 0, out ulong pack).Check();
        return new Pack(pack, extensions);
    }

    /// <summary>Loads the pack at a path among files in memory, such as text assets. It never reads the disk.</summary>
    public static Pack Load(IReadOnlyDictionary<string, byte[]> files, string path, Extensions extensions = null) {
        var pinned = files.ToDictionary(file => file.Key, file => GCHandle.Alloc(file.Value, GCHandleType.Pinned));
        try {
            PiqueFile[] raw =
                files
                    .Select(file => new PiqueFile { Path = file.Key, Bytes = pinned[file.Key].AddrOfPinnedObject(),
                                                    Length = (UIntPtr)file.Value.Length })
                    .ToArray();
            pique_pack_from_archive(raw, (UIntPtr)raw.Length, path, extensions?.Handle ?? 0, out ulong pack).Check();
            return new Pack(pack, extensions);
        } finally {
            foreach (GCHandle bytes in pinned.Values) {
                bytes.Free();
            }
        }
    }

    /// <summary>What loaded but is probably not what was meant, one warning a line.</summary>
    public string Warnings {
        get {
            pique_pack_warnings(Handle, out PiqueText warnings).Check();
            return warnings.ToString();
        }
    }

    /// <summary>The settings with which a world plays one of the pack's scenarios.</summary>
    public PiqueSettings ScenarioSettings(string scenario) {
        pique_scenario_settings(Handle, scenario, out PiqueSettings settings).Check();
        return settings;
    }

    internal override void Free(ulong freed) => pique_pack_free(freed).Check();
}

}
