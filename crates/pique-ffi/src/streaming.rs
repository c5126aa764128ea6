//! The calls that take an area out of a world as bytes, and put it back.

use pique::Area;

use crate::buffers::{Buffer, give_bytes};
use crate::handles::{PiquePoint, PiqueWorld, with_world};
use crate::pointers::slice;
use crate::status::PiqueStatus;

/// Takes the NPCs and the instances in the box between two corners out of a world, and lends them as bytes. If the corners
/// are level with each other, the box takes in every height. Their handles are stale until the area is put back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_take_area(
    world: PiqueWorld,
    from: PiquePoint,
    to: PiquePoint,
    bytes: *mut *const u8,
    length: *mut usize,
) -> PiqueStatus {
    with_world(world, |world| unsafe {
        give_bytes(Buffer::Area, bytes, length, || Ok(world.take_area(from, to)?.as_bytes().to_vec()))
    })
}

/// Puts an area back, with the same handles, and with its facts, memories and history.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_put_back(world: PiqueWorld, bytes: *const u8, length: usize) -> PiqueStatus {
    with_world(world, |world| Ok(world.put_back(&Area::from_bytes(unsafe { slice(bytes, length, "bytes") }?)?)?))
}
