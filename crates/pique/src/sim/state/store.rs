//! The macro that declares a store, so that no field of it can be left out of saves and of the state hash.

/// Declares a store, whose fields are private, and each either `saved` or `derived`.
///
/// It also declares the record that `save/layout.rs` sees, which has the `saved` fields. That file takes each record
/// apart and builds it again by naming every field, so a new `saved` field does not compile until it is written and
/// read there. A `derived` field starts from its default after a load, and its comment says what fills it in.
macro_rules! store {
    (
        $(#[$attribute:meta])*
        pub(crate) struct $store:ident, saved as $record:ident {
            saved { $($(#[$saved_attribute:meta])* $saved:ident: $saved_type:ty,)* }
            $(derived { $($(#[$derived_attribute:meta])* $derived:ident: $derived_type:ty,)* })?
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Default)]
        pub(crate) struct $store {
            $($(#[$saved_attribute])* $saved: $saved_type,)*
            $($($(#[$derived_attribute])* $derived: $derived_type,)*)?
        }

        #[doc = concat!("What a save holds of [`", stringify!($store), "`].")]
        pub(crate) struct $record<'a> {
            $(pub $saved: std::borrow::Cow<'a, $saved_type>,)*
        }

        impl $store {
            pub fn to_saved(&self) -> $record<'_> {
                $record { $($saved: std::borrow::Cow::Borrowed(&self.$saved),)* }
            }

            pub fn from_saved(record: $record<'_>) -> Self {
                Self { $($saved: record.$saved.into_owned(),)* $($($derived: Default::default(),)*)? }
            }
        }
    };
}

pub(super) use store;
