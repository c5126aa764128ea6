//! The header of a save, which can be read with no pack.

use pique_core::Name;
use serde::{Deserialize, Serialize};

use crate::api::{Body, Settings};
use crate::sim::query::SimView;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Header {
    pub tick: u64,
    pub scenario: Option<Name>,
    /// A hash of the level's geometry, which tells a load whether paths are still good.
    pub level_digest: Option<u64>,
    pub settings: SavedSettings,
}

impl Header {
    pub fn of(view: SimView<'_>) -> Self {
        Self {
            tick: view.state.tick,
            scenario: view.setup.plan.as_ref().map(|plan| plan.name.clone()),
            level_digest: view.setup.level().map(pique_level::Level::digest),
            settings: SavedSettings::of(&view.setup.settings),
        }
    }
}

/// Declares which settings are saved, in order, and which are not. A new setting does not compile until it is listed.
macro_rules! saved_settings {
    (saved { $($field:ident: $type:ty,)* } not_saved { $($other:ident,)* }) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub(super) struct SavedSettings {
            $(pub $field: $type,)*
        }

        impl SavedSettings {
            fn of(&Settings { $($field,)* $($other: _,)* }: &Settings) -> Self {
                Self { $($field,)* }
            }

            pub fn to_settings(&self) -> Settings {
                Settings { $($field: self.$field,)* ..Settings::default() }
            }
        }
    };
}

saved_settings! {
    saved {
        rate: f64,
        seed: u64,
        bodies: Body,
        avoidance: bool,
        ray_budget: Option<u32>,
        batch_rays: bool,
        path_budget: u32,
        ticket_timeout: f64,
        detail_ranges: Option<[f32; 2]>,
    }
    not_saved { level, threads, profile, }
}
