//! Why an agent takes another for an enemy.

use pique_core::AgentId;

use super::{Explanation, Report};
use crate::sim::query::SimView;

pub(crate) fn explain_enemy(view: SimView<'_>, id: AgentId, other: AgentId) -> Explanation {
    let (mut report, names) = (Report::new(view), &view.content.names);
    let [own, target] = [id, other].map(|id| &view.state.agents[id]);
    let factions =
        format!("`{}` and `{}`", names.factions[own.faction.index()], names.factions[target.faction.index()]);
    let is_remembered = view.state.percepts[id].enemies.get(other).is_some_and(|enemy| enemy.noticed);
    if let Some(until) = view.state.relations.hostile_until((id, other)) {
        report.pass(
            "hostility",
            format!("`TreatAsEnemy`, its own or one that it was told of, holds until {}", report.time(until)),
        );
    } else if !view.is_enemy(id, other) {
        report.fail("faction", format!("the factions {factions} are not enemies, and no `TreatAsEnemy` holds"));
    } else {
        report.pass("faction", format!("the factions {factions} are enemies"));
        if view.is_fooled(id, other) && is_remembered {
            report.pass("disguise", "the disguise does not work, because it remembers him as an enemy".to_owned());
        } else if view.is_fooled(id, other) {
            report.fail("disguise", "it is fooled by a disguise, and does not remember him".to_owned());
        }
    }
    for (fact, id_of_fact) in names.opinions.all().iter().zip(0..) {
        let value = view.value(fact.start.kind(), view.opinion(id, other, id_of_fact.into()));
        report.pass("opinion", format!("opinion.{} is {}", fact.name, view.value_in_words(&value)));
    }
    let verdict = match report.first_failure() {
        Some(cause) => format!("{} does not take {} for an enemy: {cause}", own.name, target.name),
        None => format!("{} takes {} for an enemy", own.name, target.name),
    };
    report.conclude(view.recognises_enemy(id, other), verdict)
}
