//! Shared strings, and tables that turn them into indices.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// A string that is cheap to clone. It dereferences to `str`, and compares with one.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Name(SmolStr);

impl Name {
    /// Returns the name as a string slice.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

#[doc(hidden)]
impl From<&crate::source::Text> for Name {
    fn from(text: &crate::source::Text) -> Self {
        text.as_str().into()
    }
}

impl PartialEq<str> for Name {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The names of one kind of thing, in the order of their indices.
#[derive(Clone, Debug, Default)]
pub struct Names(IndexSet<Name>);

impl Names {
    /// Adds a name unless the table has it already, and returns the name's index.
    pub fn add<Id: From<u32>>(&mut self, name: &str) -> Id {
        self.find(name).unwrap_or_else(|| (self.0.insert_full(name.into()).0 as u32).into())
    }

    /// Returns the index of a name.
    pub fn find<Id: From<u32>>(&self, name: &str) -> Option<Id> {
        self.0.get_index_of(name).map(|index| (index as u32).into())
    }

    /// Whether the table has the name.
    pub fn contains(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// Returns the names, in the order of their indices.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.0.iter().map(Name::as_str)
    }

    /// Returns the number of names.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether the table is empty.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl std::ops::Index<usize> for Names {
    type Output = Name;

    fn index(&self, index: usize) -> &Name {
        &self.0[index]
    }
}

impl<'a> FromIterator<&'a str> for Names {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        Self(names.into_iter().map(Name::from).collect())
    }
}
