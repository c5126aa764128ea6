//! Tests a scenario's objectives and its ways to lose, once in each look period.

use pique_core::Name;

use crate::api::EventKind;
use crate::pack::Message;
use crate::sim::ordered::Sim;
use crate::sim::query::{Bindings, Evaluator};
use crate::sim::state::MissionResult;

pub(crate) fn judge_mission(sim: &mut Sim<'_>) {
    let setup = sim.setup;
    let Some(mission) = setup.plan.as_ref().and_then(|plan| plan.mission.as_ref()) else { return };
    if sim.state.mission.result().is_some() || !sim.state.tick.is_multiple_of(setup.look_period()) {
        return;
    }
    let player = sim.state.agents.iter().find(|(_, agent)| agent.is_player).map(|(id, _)| id);
    let (view, warnings) = sim.view_and_warnings();
    let here = player.map(|id| view.position(id)).unwrap_or_default();
    let evaluator = Evaluator::new(view, Bindings { own: player, target: None, source: None, here });

    let open = mission.objectives.iter().filter(|it| !view.state.mission.is_done(&it.name));
    let (done, open): (Vec<_>, Vec<_>) = open.partition(|it| evaluator.applies(&it.message, warnings));
    let mut texts = |messages: &[Message], most: usize| -> Vec<Name> {
        let applying: Vec<_> = messages.iter().filter(|it| evaluator.applies(it, warnings)).take(most).collect();
        applying.into_iter().map(|it| evaluator.fill_anyway(&it.text, warnings).into()).collect()
    };
    let has_won = mission.objectives.iter().any(|it| !it.is_optional) && open.iter().all(|it| it.is_optional);
    let outcome = match texts(&mission.lost, 1).pop() {
        Some(reason) => Some((false, reason)),
        None => has_won.then(|| (true, texts(&mission.ratings, 1).pop().unwrap_or_default())),
    };
    let result =
        outcome.map(|(is_won, text)| MissionResult { is_won, text, figures: texts(&mission.figures, usize::MAX) });
    drop(evaluator);

    for objective in done {
        sim.state.mission.complete(objective.name.clone());
        sim.emit(player, None, EventKind::ObjectiveDone { name: objective.name.clone() });
    }
    if let Some(result) = result {
        let text = result.text.clone();
        sim.emit(
            player,
            None,
            if result.is_won { EventKind::MissionWon { text } } else { EventKind::MissionLost { text } },
        );
        sim.state.mission.end(result);
    }
}
