//! Tests of what a C program cannot trigger or observe. The programs in `tests/` cover the rest.

use std::collections::BTreeSet;
use std::ffi::CStr;

use pique::{Pack, Settings, World};

use crate::agents::pique_agent_has_tag;
use crate::buffers::{Buffer, lend_text};
use crate::handles::{Running, add_world, agent_handle, with_world};
use crate::status::{PIQUE_OK, PIQUE_PANICKED, PIQUE_UNKNOWN_NAME, pique_last_error};
use crate::worlds::{pique_world_free, pique_world_step};

#[test]
fn a_panic_becomes_a_status_and_its_world_can_only_be_freed() {
    let pack = Pack::from_ron("[]").unwrap();
    let [broken, other] =
        [(); 2].map(|()| add_world(Running::Live(World::new(&pack, Settings::default()).unwrap().into())));
    assert_eq!(with_world(broken, |world| panic!("at tick {}", world.tick())), PIQUE_PANICKED);
    assert_eq!(unsafe { CStr::from_ptr(pique_last_error()) }, c"Pique has a bug: at tick 0");
    assert_eq!([pique_world_step(broken), pique_world_step(other)], [PIQUE_PANICKED, PIQUE_OK]);
    assert_eq!(pique_world_free(broken), PIQUE_OK);
}

#[test]
fn a_handle_knows_the_tags_of_a_pack_that_the_inspector_has_reloaded() {
    let mut world = World::new(&Pack::from_ron(r#"[Archetype(name: "A")]"#).unwrap(), Settings::default()).unwrap();
    let agent = agent_handle(world.spawn_agent(pique::AgentSpec::new("A", [0.0; 3])).unwrap());
    let world = add_world(Running::Live(world.into()));
    let has_tag = || unsafe { pique_agent_has_tag(world, agent, c"New".as_ptr(), &mut false) };
    assert_eq!(has_tag(), PIQUE_UNKNOWN_NAME);
    // The inspector reloads the world itself, and not through the handle.
    let edited = Pack::from_ron(r#"[Tags(["New"]), Archetype(name: "A")]"#).unwrap();
    assert_eq!([with_world(world, |world| Ok(world.reload(&edited)?)), has_tag()], [PIQUE_OK; 2]);
}

#[test]
fn a_zero_byte_in_a_packs_text_does_not_cut_it_short() {
    assert_eq!(unsafe { CStr::from_ptr(lend_text(Buffer::Fact, "a\0b")) }.to_str(), Ok("a\u{fffd}b"));
}

#[test]
fn the_binding_and_the_c_program_have_every_function_of_the_header() {
    let functions = |text: &'static str| -> BTreeSet<&str> {
        let calls = text.match_indices("pique_").map(|(start, _)| &text[start..]);
        calls.filter_map(|call| call.split_once('(')).map(|(name, _)| name).filter(|name| !name.contains(' ')).collect()
    };
    let header = functions(include_str!("../include/pique.h"));
    assert!(header.contains("pique_world_step"));
    assert_eq!(functions(include_str!("../csharp/Pique.cs")), header);
    assert_eq!(
        functions(concat!(
            include_str!("../tests/game.c"),
            include_str!("../tests/calls.c"),
            include_str!("../tests/whole_game.c")
        )),
        header
    );
}
