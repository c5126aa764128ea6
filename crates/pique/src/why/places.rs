//! Why an agent chose the place that it did.

use pique_core::AgentId;

use super::movement::place;
use super::{Explanation, Report};
use crate::sim::query::SimView;
use crate::sim::state::{QueryReport, Verdict};

/// Lists every point of an agent's last query, the chosen one first.
pub(crate) fn explain_place_query(view: SimView<'_>, id: AgentId) -> Explanation {
    let (mut report, name) = (Report::new(view), &view.state.agents[id].name);
    let Some(query) = view.state.places.report(id) else {
        report.place_query(id);
        return report.conclude(false, format!("{name} has not run a place query since the world was made or loaded"));
    };
    let (best, mut order) = (query.best(), Vec::from_iter(0..query.points.len()));
    let score = |index: usize| {
        if let Verdict::Scored { score, .. } = query.points[index].1 { score } else { f64::NEG_INFINITY }
    };
    order.sort_by(|&left, &right| {
        (Some(right) == best).cmp(&(Some(left) == best)).then(score(right).total_cmp(&score(left)))
    });
    for index in order {
        let (point, verdict) = query.points[index];
        let (check, reason) = match verdict {
            Verdict::NoRoute => ("route", "there is no route to it".to_owned()),
            Verdict::ReservedBy(ally) => {
                let ally = view.state.agents.get(ally).map_or("an ally", |ally| ally.name.as_str());
                ("reserved", format!("{ally} had reserved a point within 1 m of it"))
            }
            Verdict::FailsWhen => ("when", "it fails `when`".to_owned()),
            Verdict::HasNoScore => ("score", "its `score` needs someone or something that is absent".to_owned()),
            Verdict::Scored { score: own, route } => {
                let outcome = match best {
                    Some(best) if best == index => "so it was chosen",
                    Some(best) if score(best) == own => "but another with that score is no further",
                    _ => "but another scores higher",
                };
                ("score", format!("it scores {own:.2} and is {route:.1} m away, {outcome}"))
            }
        };
        let span = if report.findings.is_empty() { query.span } else { pique_core::source::Span::NOWHERE };
        report.add(span, Some(index) == best, check, format!("{}: {reason}", place(point)));
    }
    let verdict = format!("{name}'s {}", report.summary_of(query));
    report.conclude(best.is_some(), verdict)
}

impl Report<'_> {
    fn summary_of(&self, query: &QueryReport) -> String {
        let count = |is_counted: fn(&Verdict) -> bool| query.points.iter().filter(|(_, it)| is_counted(it)).count();
        let losses = [
            (count(|it| *it == Verdict::NoRoute), "had no route"),
            (count(|it| matches!(it, Verdict::ReservedBy(_))), "were reserved"),
            (count(|it| *it == Verdict::FailsWhen), "failed `when`"),
            (count(|it| *it == Verdict::HasNoScore), "had no score"),
        ];
        let losses = losses.iter().filter(|loss| loss.0 > 0).map(|(count, how)| format!(", {count} {how}"));
        let choice = query.best().map_or("none".to_owned(), |best| place(query.points[best].0));
        format!(
            "place query at {} chose {choice}: it tried {} points{}",
            self.time(query.tick),
            query.points.len(),
            losses.collect::<String>()
        )
    }

    /// Says whether an agent waits to run a query, and how its last one went.
    pub(super) fn place_query(&mut self, id: AgentId) {
        let places = &self.view.state.places;
        if places.is_waiting(id) {
            self.fail("place", "it is waiting for its turn to run a place query".to_owned());
        }
        if let Some(query) = places.report(id) {
            self.add(query.span, true, "place", format!("its last {}", self.summary_of(query)));
        }
    }
}
