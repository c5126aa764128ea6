//! The fields of an archetype or a scenario, which it takes from the one that it `extends` unless they are written.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer};

/// A field that may be large, so definitions share it and do not copy it. A list that is not written reads as empty.
pub(super) struct Inherited<T>(Option<Arc<T>>);

impl<T> Inherited<T> {
    pub fn value(&self) -> Option<&T> {
        self.0.as_deref()
    }

    /// A number that is the same for two fields only if one was inherited from the other, or neither was written.
    pub fn address(&self) -> usize {
        self.0.as_ref().map_or(0, |value| Arc::as_ptr(value).addr())
    }

    pub fn is_none(&self) -> bool {
        self.0.is_none()
    }
}

// These two are written out, because deriving them would require them of `T` too.
impl<T> Default for Inherited<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Clone for Inherited<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Inherited<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(|value| Self(Some(Arc::new(value))))
    }
}

impl<T> Deref for Inherited<Vec<T>> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.value().map_or(&[], Vec::as_slice)
    }
}

impl<'a, T> IntoIterator for &'a Inherited<Vec<T>> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// Copies each listed field that is not written from a base. Every field has to be named, as the definition's own or as
/// inherited, so a new one does not compile until it is.
macro_rules! inherit_fields {
    ($child:ident from $base:ident, own: [$($own:ident),*], inherited: [$($field:ident),* $(,)?]) => {
        let Self { $($own: _,)* $($field,)* } = $base;
        $(if $child.$field.is_none() {
            $child.$field = Clone::clone($field);
        })*
    };
}

pub(super) use inherit_fields;
