//! Why an agent takes another for an enemy, and why `on_agents` has put an instance on it.

use pique_core::{AgentId, DefinitionId};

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

pub(crate) fn explain_attachment(view: SimView<'_>, id: AgentId, definition: DefinitionId) -> Explanation {
    let (mut report, interest) = (Report::new(view), &view.content.interests[definition.index()]);
    match &interest.on_agents {
        None => _ = report.add(interest.span, false, "on_agents", "the interest has no `on_agents`".to_owned()),
        Some(tests) => {
            _ = report.eligibility_of(id, tests, "its `on_agents`", interest.span, &view.carrier_evaluator(id))
        }
    }
    let (made, name) = (view.state.on_agents.made_for(id, definition), &view.state.agents[id].name);
    if let Some(instance) = made.and_then(|made| view.state.instances.with_id(made)) {
        return report.conclude(true, format!("{name} has {} attached", view.interest_ref(instance)));
    } else if let Some(made) = made {
        report.fail(
            "on_agents",
            format!("#{} has been removed, and no other is made until the agent has failed the test", made.0),
        );
    }
    let cause = report.first_failure().unwrap_or("it passes the test, which is made five times a second");
    let verdict = format!("{name} has no {} attached: {cause}", interest.name);
    report.conclude(false, verdict)
}
