//! The calls that serve the inspector's page on a game's own world.

use std::ffi::{c_char, c_void};
use std::sync::{Arc, Mutex, PoisonError};

use pique::{Pack, Settings, World};
use pique_inspector::Inspector;

use crate::buffers::{Buffer, lend_text};
use crate::handles::{PACKS, PiquePack, PiqueWorld, Registry, Shared, WORLDS};
use crate::pointers::{null, output, text};
use crate::status::{Failure, PIQUE_BAD_VALUE, PiqueStatus, guard};

/// A server of the inspector's page. Only a library that was built with the feature `inspector` has its functions.
pub type PiqueInspector = u64;

/// Each inspector has an empty world, which takes the place of the game's while the inspector borrows that.
static INSPECTORS: Registry<Shared<(Inspector, World)>> = Registry::new("inspector");

/// Starts to listen on 127.0.0.1 at a port, or at any free one if that is 0, and lends the address to open in a browser.
/// There is no password, so leave this out of the build that players get.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_inspector_serve(
    port: u16,
    inspector: *mut PiqueInspector,
    address: *mut *const c_char,
) -> PiqueStatus {
    guard(|| {
        let (inspector, address) = unsafe { (output(inspector, "inspector")?, output(address, "address")?) };
        let empty = World::new(&Pack::from_ron("[]")?, Settings::default())?;
        let served = Inspector::serve(port)
            .map_err(|error| Failure(PIQUE_BAD_VALUE, format!("cannot serve the inspector: {error}")))?;
        address.write(lend_text(Buffer::Address, served.url()));
        inspector.write(INSPECTORS.add(Arc::new(Mutex::new((served, empty)))));
        Ok(())
    })
}

/// Lets the page edit the pack that was loaded from a path, and reloads the world whenever its files change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_inspector_edit_pack(
    inspector: PiqueInspector,
    path: *const c_char,
    pack: PiquePack,
) -> PiqueStatus {
    INSPECTORS
        .call(inspector, |(inspector, _)| Ok(inspector.edit_pack(unsafe { text(path, "path") }?, &PACKS.get(pack)?)?))
}

/// Answers the page, and calls `step` as often as its controls ask: once, unless it has paused or changed the speed. Call
/// this in each fixed update. `step` steps the world once, and makes any other calls on it that the game needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_inspector_update(
    inspector: PiqueInspector,
    world: PiqueWorld,
    game: *mut c_void,
    step: Option<unsafe extern "C" fn(game: *mut c_void)>,
) -> PiqueStatus {
    INSPECTORS.call(inspector, |(inspector, spare)| {
        let (step, shared) = (step.ok_or_else(|| null("step"))?, WORLDS.get(world)?);
        let mut held = Some(WORLDS.lock(&shared)?);
        // The handle has the real world whenever it is not locked, so that the callback can use it.
        let exchange = |held: &mut Option<std::sync::MutexGuard<'_, crate::handles::Session>>, other: &mut World| {
            held.iter_mut().try_for_each(|session| session.running.live().map(|own| std::mem::swap(own, other)))
        };
        exchange(&mut held, spare)?;
        inspector.update(spare, |real| {
            _ = exchange(&mut held, real);
            held = None;
            unsafe { step(game) };
            held = Some(shared.lock().unwrap_or_else(PoisonError::into_inner));
            _ = exchange(&mut held, real);
        });
        exchange(&mut held, spare)
    })
}

/// Stops serving the page.
#[unsafe(no_mangle)]
pub extern "C" fn pique_inspector_free(inspector: PiqueInspector) -> PiqueStatus {
    INSPECTORS.free(inspector)
}
