//! Each rule of the manual has a scenario in `tests/packs`, and the invariants hold throughout it.

use crate::common::{failures, fixture, world_of};
use crate::invariants::Ledger;

#[test]
fn every_rule_holds() {
    let mut failed = String::new();
    for pack in ["rules", "yard", "touch", "fights"].map(fixture) {
        assert_eq!(pack.warnings(), []);
        for scenario in pack.scenarios() {
            let (mut world, mut ledger, mut events) = (world_of(scenario), Ledger::default(), Vec::new());
            let mut judge = scenario.judge();
            while world.tick() <= world.tick_at(scenario.seconds()) {
                ledger.step(&mut world);
                judge.observe(&world);
                events.extend_from_slice(world.events());
            }
            failed += &failures(scenario, &judge, &events);
        }
    }
    assert!(failed.is_empty(), "{failed}");
}
