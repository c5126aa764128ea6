// Turns what the library lends into managed values, with no allocation once the same names have been met before.
using System;
using System.Collections.Generic;
using System.Text;

namespace Pique {

// The strings that the library has lent so far, by their bytes.
sealed unsafe class Strings {
    // Lines that include facts have no end, so the table starts again at this size.
    const int Limit = 16384;

    readonly Dictionary<ulong, KeyValuePair<byte[], string>> known =
        new Dictionary<ulong, KeyValuePair<byte[], string>>();

    public string this[PiqueText text] {
        get {
            var bytes = (byte *)text.Pointer;
            int length = 0;
            ulong hash = 0;
            for (; bytes != null && bytes[length] != 0; length++) {
                hash = unchecked((hash + bytes[length]) * 0x9e3779b97f4a7c15);
            }
            if (length == 0) {
                return "";
            }
            var lent = new ReadOnlySpan<byte>(bytes, length);
            if (!known.TryGetValue(hash, out var entry) || !lent.SequenceEqual(new ReadOnlySpan<byte>(entry.Key))) {
                if (known.Count >= Limit) {
                    known.Clear();
                }
                known[hash] = entry =
                    new KeyValuePair<byte[], string>(lent.ToArray(), Encoding.UTF8.GetString(bytes, length));
            }
            return entry.Value;
        }
    }
}

// An array that is filled again for each call, and grows when it must.
sealed unsafe class Reused<TRaw, T>
    where TRaw : struct {
    readonly Func<TRaw, Strings, T> convert;
    T[] items = new T[64];

    public Reused(Func<TRaw, Strings, T> convert) { this.convert = convert; }

    public ReadOnlySpan<T> Fill(IntPtr first, UIntPtr count, Strings strings) {
        var raw = new Span<TRaw>((void *)first, (int)count);
        if (items.Length < raw.Length) {
            items = new T[raw.Length * 2];
        }
        for (int index = 0; index < raw.Length; index++) {
            items[index] = convert(raw[index], strings);
        }
        return new ReadOnlySpan<T>(items, 0, raw.Length);
    }
}

}
