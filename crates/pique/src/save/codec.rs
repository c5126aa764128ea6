//! The tools with which the layout is written down: each type says how it is put and taken, field by field.
//!
//! Numbers and lengths are postcard's. Anything of the pack's goes by name, and a name is spelt out only the first
//! time.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use glam::{Vec2, Vec3};
use pique_core::action::{Listing, Steps};
use pique_core::{AgentId, DefinitionId, Handle, Name, Slots, Tick, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;
use smallvec::SmallVec;

use super::ENVELOPE;
use super::minds::SavedTree;
use super::rebuild::Fixups;
use crate::api::Error;
use crate::pack::PackMigrator;
use crate::sim::query::SimView;

/// No real count or tick gets near this limit, and one that is below it cannot overflow when it is added to.
pub(super) const LARGEST_COUNT: u64 = 1 << 60;
/// This limit is well past any real coordinate, distance, angle or factor.
const LARGEST_FLOAT: f32 = 1e8;

pub(super) struct SaveWriter<'a> {
    pub view: SimView<'a>,
    /// Whether the bytes are for the state hash, which leaves out what the world's future does not depend on.
    pub is_hash: bool,
    pub bytes: Vec<u8>,
    names: HashMap<Name, u32>,
    pub listings: HashMap<Listing, u32>,
    pub definition_versions: HashMap<DefinitionId, u32>,
    pub trees: HashMap<u32, u32>,
}

impl<'a> SaveWriter<'a> {
    pub fn new(view: SimView<'a>, is_hash: bool) -> Self {
        let (bytes, names, listings, definition_versions, trees) = Default::default();
        Self { view, is_hash, bytes, names, listings, definition_versions, trees }
    }

    #[inline]
    pub fn plain(&mut self, value: &(impl Serialize + ?Sized)) {
        // Only a sequence of unknown length could fail, and there is none.
        self.bytes = postcard::to_extend(value, std::mem::take(&mut self.bytes)).unwrap_or_default();
    }

    pub fn put(&mut self, value: &impl Stored) {
        value.put(self);
    }

    /// Writes something that format 1 did not have. The hash leaves it out when it is at its default, so that a world
    /// which does not use it keeps its hash, and an old replay of that world still plays to its end.
    pub fn put_added<T: Stored + Default>(&mut self, value: &T) {
        self.added(|out| value.put(out));
    }

    /// [`SaveWriter::put_added`] for something with a layout of its own.
    pub fn added(&mut self, put: impl FnOnce(&mut Self)) {
        let start = self.bytes.len();
        put(self);
        // Every default is written as a single zero: `None`, an empty list, `false` or 0.
        if self.is_hash && self.bytes[start..] == [0] {
            self.bytes.truncate(start);
        }
    }

    pub fn each<T>(&mut self, items: impl Iterator<Item = T> + Clone, mut put: impl FnMut(&mut Self, T)) {
        self.plain(&(items.clone().count() as u64));
        for item in items {
            put(self, item);
        }
    }

    /// Writes bytes that have a layout of their own.
    pub fn blob(&mut self, bytes: &[u8]) {
        self.plain(&(bytes.len() as u64));
        self.bytes.extend_from_slice(bytes);
    }

    /// Writes the number of a name or a text that has been written before, or else 0. It says whether this is the first
    /// mention, which the caller must then spell out.
    pub fn is_first_mention<K: Clone + Eq + std::hash::Hash>(
        &mut self,
        table: fn(&mut Self) -> &mut HashMap<K, u32>,
        key: &K,
    ) -> bool {
        let table = table(self);
        let number = table.get(key).copied().unwrap_or(0);
        if number == 0 {
            table.insert(key.clone(), table.len() as u32 + 1);
        }
        self.plain(&number);
        number == 0
    }
}

pub(super) struct SaveReader<'a> {
    bytes: &'a [u8],
    pub migrator: PackMigrator<'a>,
    pub level: Option<&'a pique_level::Level>,
    /// The format of the save that is being read.
    pub format: u32,
    pub now: Tick,
    pub agent_count: u32,
    pub fixups: Fixups,
    names: Vec<Name>,
    pub listings: Vec<Steps>,
    pub definition_versions: Vec<DefinitionId>,
    pub trees: Vec<SavedTree>,
    pub removed_interests: BTreeMap<Name, DefinitionId>,
}

/// The error for a save that has a good checksum, but that Pique cannot have written.
pub(super) fn corrupt() -> Error {
    ENVELOPE.damaged("its content makes no sense")
}

pub(super) fn require(holds: bool) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(corrupt()) }
}

impl<'a> SaveReader<'a> {
    pub fn new(bytes: &'a [u8], migrator: PackMigrator<'a>, level: Option<&'a pique_level::Level>, now: Tick) -> Self {
        let (agent_count, fixups, names, listings, definition_versions, trees, removed_interests) = Default::default();
        Self {
            bytes,
            migrator,
            level,
            format: ENVELOPE.format,
            now,
            agent_count,
            fixups,
            names,
            listings,
            definition_versions,
            trees,
            removed_interests,
        }
    }

    pub fn is_at_end(&self) -> bool {
        self.bytes.is_empty()
    }

    #[inline]
    pub fn plain<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let value;
        (value, self.bytes) = postcard::take_from_bytes(self.bytes).map_err(|_| corrupt())?;
        Ok(value)
    }

    pub fn take<T: Stored>(&mut self) -> Result<T, Error> {
        T::take(self)
    }

    /// Reads something that was added in this format. An older save gives its default.
    pub fn take_added<T: Stored + Default>(&mut self, format: u32) -> Result<T, Error> {
        self.added(format, Self::take)
    }

    /// The reverse of [`SaveWriter::added`].
    pub fn added<T: Default>(&mut self, format: u32, take: fn(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.format >= format { take(self) } else { Ok(T::default()) }
    }

    /// Reads a list. Memory is allocated as the items come, since a damaged length could ask for any amount.
    pub fn each<T, C: Default + Extend<T>>(
        &mut self,
        mut take: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<C, Error> {
        let mut items = C::default();
        for _ in 0..self.plain::<u64>()? {
            items.extend(std::iter::once(take(self)?));
        }
        Ok(items)
    }

    /// Reads a list, without the items that refer to something that the pack or the level no longer has.
    pub fn each_that_remains<T, C: Default + Extend<T>>(
        &mut self,
        take: impl FnMut(&mut Self) -> Result<Option<T>, Error>,
    ) -> Result<C, Error> {
        let mut items = C::default();
        items.extend(self.each::<_, Vec<_>>(take)?.into_iter().flatten());
        Ok(items)
    }

    pub fn blob(&mut self) -> Result<&'a [u8], Error> {
        let (length, blob) = (usize::try_from(self.plain::<u64>()?).map_err(|_| corrupt())?, self.bytes);
        self.bytes = blob.get(length..).ok_or_else(corrupt)?;
        Ok(&blob[..length])
    }

    /// The reverse of [`SaveWriter::is_first_mention`].
    pub fn mention<T: Clone>(
        &mut self,
        table: fn(&mut Self) -> &mut Vec<T>,
        spelt_out: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match self.plain::<u32>()?.checked_sub(1) {
            Some(index) => table(self).get(index as usize).cloned().ok_or_else(corrupt),
            None => spelt_out(self).inspect(|value| table(self).push(value.clone())),
        }
    }
}

/// A type that has a place in the layout.
pub(super) trait Stored: Sized {
    fn put(&self, out: &mut SaveWriter<'_>);
    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error>;
}

/// Declares types that are written as serde has them. After a colon comes what must hold of a value that is read.
macro_rules! plain {
    ($($type:ty $(: |$value:ident, $from:pat_param| $is_valid:expr)?,)*) => {$(
        impl Stored for $type {
            fn put(&self, out: &mut SaveWriter<'_>) {
                out.plain(self);
            }

            fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
                let value: Self = from.plain()?;
                $(let ($value, $from) = (&value, &*from); require($is_valid)?;)?
                Ok(value)
            }
        }
    )*};
}

/// Declares a struct's fields in the order of the file. After `added in` and a format's number come those that older
/// formats lack, after `derived` those that are not written, and after
/// `where` what must hold of a value that is read. A field that is added to the struct and not here does not compile.
macro_rules! record {
    ($type:ident { $($field:ident),* $(,)? } $(added in $format:literal { $($added:ident),* })* $(derived { $($derived:ident),* $(,)? })? $(where |$value:ident, $from:pat_param| $is_valid:expr)?) => {
        impl Stored for $type {
            fn put(&self, out: &mut SaveWriter<'_>) {
                $(self.$field.put(out);)*
                $($(out.put_added(&self.$added);)*)*
            }

            fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
                let value = Self { $($field: from.take()?,)* $($($added: from.take_added($format)?,)*)* $($($derived: Default::default(),)*)? };
                $(let ($value, $from) = (&value, &*from); require($is_valid)?;)?
                Ok(value)
            }
        }
    };
}

/// Declares an enum's variants, each with its number in the file.
macro_rules! choice {
    ($type:ident { $($number:literal => $variant:ident $(($($item:ident),*))? $({$($field:ident),*})?,)* }) => {
        impl Stored for $type {
            fn put(&self, out: &mut SaveWriter<'_>) {
                match self {$(
                    Self::$variant $(($($item),*))? $({$($field),*})? => {
                        out.bytes.push($number);
                        $($($item.put(out);)*)? $($($field.put(out);)*)?
                    }
                )*}
            }

            fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
                match from.plain::<u8>()? {
                    $($number => {
                        $($(let $item = from.take()?;)*)? $($(let $field = from.take()?;)*)?
                        Ok(Self::$variant $(($($item),*))? $({$($field),*})?)
                    })*
                    _ => Err(corrupt()),
                }
            }
        }
    };
}

/// Writes these variables, in order.
macro_rules! put_all {
    ($out:ident: $($value:ident),*) => { $($value.put($out);)* };
}

/// Reads values into new variables with these names, in order.
macro_rules! take_all {
    ($from:ident: $($value:ident),*) => { $(let $value = $from.take()?;)* };
}

pub(super) use {choice, plain, put_all, record, take_all};

plain! {
    bool, u8, u32, i32, u64, pique_core::Random,
    f32: |value, _| value.abs() <= LARGEST_FLOAT,
    f64: |value, _| value.is_finite(),
    Vec2: |value, _| value.abs().cmple(Vec2::splat(LARGEST_FLOAT)).all(),
    Vec3: |value, _| value.abs().cmple(Vec3::splat(LARGEST_FLOAT)).all(),
    Value: |value, _| value.code().is_finite() && !matches!(value, Value::Point(Some(at)) if !Vec3::from(*at).is_finite()),
    AgentId: |id, from| id.slot() < from.agent_count,
}

impl<T> Stored for Handle<T> {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.plain(self);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.plain()
    }
}

impl<T: Stored + Clone> Stored for Cow<'_, T> {
    fn put(&self, out: &mut SaveWriter<'_>) {
        T::put(self, out);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.take().map(Cow::Owned)
    }
}

impl<T: Stored> Stored for Box<[T]> {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.each(self.iter(), |out, item| item.put(out));
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.take().map(Vec::into_boxed_slice)
    }
}

impl Stored for Name {
    fn put(&self, out: &mut SaveWriter<'_>) {
        if out.is_first_mention(|out| &mut out.names, self) {
            out.plain(self);
        }
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.mention(|from| &mut from.names, SaveReader::plain)
    }
}

impl<T: Stored> Stored for Option<T> {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.put(&self.is_some());
        if let Some(value) = self {
            value.put(out);
        }
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.take::<bool>()?.then(|| from.take()).transpose()
    }
}

impl<T: Stored> Stored for Box<T> {
    fn put(&self, out: &mut SaveWriter<'_>) {
        T::put(self, out);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.take().map(Box::new)
    }
}

impl<T: Stored> Stored for std::sync::Arc<T> {
    fn put(&self, out: &mut SaveWriter<'_>) {
        T::put(self, out);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.take().map(Self::new)
    }
}

impl<T: Stored> Stored for [T; 2] {
    fn put(&self, out: &mut SaveWriter<'_>) {
        self[0].put(out);
        self[1].put(out);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        Ok([from.take()?, from.take()?])
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn put(&self, out: &mut SaveWriter<'_>) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        Ok((from.take()?, from.take()?))
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $type:ty,)*) => {$(
        impl<$($generics)*> Stored for $type {
            fn put(&self, out: &mut SaveWriter<'_>) {
                out.each(self.iter(), |out, item| item.put(out));
            }

            fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
                from.each(T::take)
            }
        }
    )*};
}

lists! {
    [T: Stored] Vec<T>,
    [T: Stored] VecDeque<T>,
    [T: Stored + Ord] BTreeSet<T>,
    [T: Stored, const N: usize] SmallVec<[T; N]>,
}

impl<K: Stored + Ord, V: Stored> Stored for BTreeMap<K, V> {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.each(self.iter(), |out, (key, value)| {
            key.put(out);
            value.put(out);
        });
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.each(<(K, V)>::take)
    }
}

impl<T: Stored> Stored for Slots<T> {
    fn put(&self, out: &mut SaveWriter<'_>) {
        let (entries, free) = self.parts();
        out.each(entries.iter(), |out, entry| entry.put(out));
        out.each(free.iter(), |out, slot| slot.put(out));
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        Self::from_parts(from.take()?, from.take()?).ok_or_else(corrupt)
    }
}
