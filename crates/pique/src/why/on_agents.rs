//! Why `on_agents` has, or has not, put an instance on an agent.

use pique_core::{AgentId, DefinitionId};

use super::{Explanation, Report};
use crate::sim::query::SimView;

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
