//! The layout of what a game has told its world: its doors, lights and links, and how its bodies have moved.

use pique_level::DoorState;

use super::codec::{SaveReader, SaveWriter, Stored, choice, corrupt, record};
use crate::api::{Error, FixtureKind};
use crate::sim::state::{FixtureRequest, GameDoor, GameLight, GameLink, HostSpeed};

choice!(DoorState { 0 => Open, 1 => Shut, 2 => Locked, });
choice!(FixtureKind { 0 => Door, 1 => Light, 2 => Link, 3 => Region, });
record!(GameDoor { name, position, state, hooks });
record!(GameLight { position, is_on });
record!(GameLink { ends, requires, is_one_way });
record!(FixtureRequest { state, by, origin, times_out_at });
record!(HostSpeed { agent, unmeasured, last_step, still_ticks, window, speed });
