//! Why an agent is, or is not, in an instance.

use pique_core::source::Span;
use pique_core::{AgentId, Handle, TagSet};
use pique_interest::{Eligibility, Role, Users};

use super::{Explanation, Inquiry};
use crate::sim::Stage;
use crate::sim::agent::UNDECIDED;
use crate::sim::eligibility::{Pairing, layer_of};

impl Stage<'_> {
    pub fn why_interest(self, id: AgentId, handle: Handle) -> Explanation {
        let (mut inquiry, agent) = (Inquiry::new(self), &self.state.agents[id.index()]);
        let what = self
            .state
            .instances
            .get(handle)
            .map(|instance| self.interest_ref(instance).to_string())
            .unwrap_or_default();
        let mut parts = agent.parts().filter_map(|(_, part)| Some((part, self.casting(part)?)));
        match (self.pair(id, handle), parts.find(|(_, casting)| casting.handle == handle)) {
            (Some(pair), Some((part, casting))) => {
                inquiry.perception(pair);
                inquiry.pass("seat", format!("holds a seat as `{}`, at priority {}", casting.role.name, part.priority));
                let doing = match part.phase {
                    _ if part.is_finished => ", and has finished and waits for the others".to_owned(),
                    phase => phase.map(|phase| format!(", in the phase {phase:?}")).unwrap_or_default(),
                };
                return inquiry.conclude(true, format!("{} is in {what} as {}{doing}", agent.name, casting.role.name));
            }
            (Some(pair), None) => inquiry.follow(pair),
            (None, _) => _ = inquiry.fail("awake", "is knocked out".to_owned()),
        }
        let cause = inquiry.first_failure().unwrap_or("nothing is in the way, and it has only to be noticed and cast");
        let verdict = format!("{} is not in {what}: {cause}", agent.name);
        inquiry.conclude(false, verdict)
    }
}

impl<'a> Inquiry<'a> {
    fn follow(&mut self, pair: Pairing<'a>) {
        let (definition, stage) = (pair.definition, self.stage);
        if !definition.users.include(pair.agent.is_player) {
            let users = if definition.users == Users::Npcs { "NPCs" } else { "players" };
            self.note_at(definition.span, false, "users", format!("it is for {users} alone"));
        }
        if !pair.game_admits() {
            self.fail("behaviour", "the game's own behaviour for it does not admit this agent".to_owned());
        }
        if self.eligibility(pair, &definition.eligible, "it", definition.span) && self.findings.is_empty() {
            self.pass("eligible", "is eligible".to_owned());
        }
        self.history(pair);
        self.perception(pair);
        self.waits(pair);
        let ways = definition.roles.iter().enumerate().map(|(index, role)| {
            let mut way = Self::new(stage);
            way.role(pair, index, role);
            way
        });
        if self.any_of(ways.collect()) && pair.instance.activation.is_none() {
            self.quorum(pair);
        }
    }

    /// Notes each test that fails. `owner` is what has the tests.
    fn eligibility(&mut self, pair: Pairing<'a>, tests: &Eligibility, owner: &str, span: Span) -> bool {
        let (names, agent, mut failures) = (&self.stage.content.names, pair.agent, Vec::new());
        let tags = |set: &TagSet, is_held: bool| {
            set.iter().filter(|&tag| agent.tags.contains(tag) == is_held).collect::<Vec<_>>()
        };
        for tag in tags(&tests.requires, false) {
            failures.push(("tag", format!("is missing the tag `{}`, which {owner} requires", names.tags[tag.index()])));
        }
        for tag in tags(&tests.forbids, true) {
            failures.push(("tag", format!("has the tag `{}`, which {owner} forbids", names.tags[tag.index()])));
        }
        if !tests.factions.is_empty() && !tests.factions.contains(&agent.faction) {
            let wanted: Vec<&str> =
                tests.factions.iter().map(|faction| names.factions[faction.index()].as_str()).collect();
            let own = &names.factions[agent.faction.index()];
            failures
                .push(("faction", format!("is of the faction `{own}`, and {owner} is for `{}`", wanted.join("`, `"))));
        }
        let level = |alert: pique_core::AlertId| &names.alerts[alert.index()];
        if agent.alert < tests.min_alert {
            let (own, least) = (level(agent.alert), level(tests.min_alert));
            failures.push(("alert", format!("alert too low: it is `{own}`, and {owner} needs at least `{least}`")));
        }
        if let Some(most) = tests.max_alert.filter(|&most| agent.alert > most) {
            let (own, most) = (level(agent.alert), level(most));
            failures.push(("alert", format!("alert too high: it is `{own}`, and {owner} allows at most `{most}`")));
        }
        let passes = failures.is_empty();
        failures.into_iter().for_each(|(check, text)| _ = self.note_at(span, false, check, text));
        let Some(when) = &tests.when else { return passes };
        let (holds, account) = self.account_for(when, &pair.reader());
        self.note_at(when.span(), holds, "condition", account) && passes
    }

    fn history(&mut self, pair: Pairing<'a>) {
        let (state, instance) = (self.stage.state, pair.instance);
        let family = instance.family.filter(|_| !instance.is_root).and_then(|family| state.families.get(family));
        let cause = match family.filter(|family| family.hides(pair.id, instance.id.0)) {
            _ if pair.is_news() => return,
            _ if instance.cause == Some(pair.id) => "this agent caused it, and so does not perceive it".to_owned(),
            _ if instance.owning_agent() == Some(pair.id) => "it rides on this agent".to_owned(),
            _ if pair.has_used() => "it is for one use by each agent, and this one has used it".to_owned(),
            Some(family) => {
                let member = family.met_by(pair.id).flatten();
                let member = member.map_or("other members".to_owned(), |id| format!("#{id}, another member"));
                format!("this agent took part in {member} of its family, so it is old news")
            }
            None => "this agent has followed its trail to the end, and the trail has not grown".to_owned(),
        };
        self.fail("history", format!("in the history: {cause}"));
    }

    fn waits(&mut self, pair: Pairing<'a>) {
        let (instance, now) = (pair.instance, self.stage.state.tick);
        if let Some(wait) = instance.back_offs.get(&pair.id).filter(|wait| wait.until > now) {
            let cause = match wait.times_unreachable {
                0 => "left it unfinished".to_owned(),
                times => format!("found it unreachable {times} time(s)"),
            };
            self.fail("back_off", format!("backing off: {cause}, and does not retry until {}", self.time(wait.until)));
        }
        if instance.activation.is_none() && instance.ready_at > now {
            self.fail("reuse", format!("it has been used, and is cooling down until {}", self.time(instance.ready_at)));
        }
        if let Some(end) = instance.gathered_at.filter(|&end| end >= now && instance.activation.is_none()) {
            self.fail("gather", format!("it waits for others to gather, until {}", self.time(end)));
        }
    }

    fn role(&mut self, pair: Pairing<'a>, index: usize, role: &Role) {
        let (stage, owner) = (self.stage, format!("the role `{}`", role.name));
        self.eligibility(pair, &role.eligible, &owner, role.span);
        if !role.overlay && !pair.takes_roles() {
            let tree = stage.content.tree_of(pair.agent).tree.name();
            self.fail("tree", format!("{owner} takes the body, and the tree `{tree}` has no `UseInterest`"));
        }
        let priority = stage.priority(pair.instance);
        if let Some(claim) = pair.agent.claim(layer_of(role), stage.state.tick) {
            let held = pair.agent.parts[layer_of(role)].as_deref().and_then(|part| Some((part, stage.casting(part)?)));
            let doing = match held {
                Some((part, casting)) if claim > part.priority => {
                    format!(
                        "{}, protected until {}",
                        stage.interest_ref(casting.instance),
                        self.time(part.protected_until)
                    )
                }
                Some((_, casting)) => stage.interest_ref(casting.instance).to_string(),
                None => "a state of its tree".to_owned(),
            };
            match (role.interrupts, priority.cmp(&claim)) {
                _ if claim == UNDECIDED && held.is_none() => {
                    self.fail("busy", "its tree has yet to choose a state".to_owned())
                }
                (false, _) => self.fail("busy", format!("busy with {doing}, and {owner} takes only free agents")),
                (true, std::cmp::Ordering::Greater) => {
                    self.pass("busy", format!("its priority of {priority} beats the {claim} of {doing}"))
                }
                (true, order) => {
                    let which = if order.is_eq() { "an equal" } else { "a higher" };
                    self.fail(
                        "busy",
                        format!("busy with {which} priority: {doing} has {claim}, and this has {priority}"),
                    )
                }
            };
        }
        let group = pair.instance.activation.and_then(|activation| stage.state.activations.get(activation));
        let members = group.map_or(&[][..], |group| &group.members[index]);
        if members.len() < role.max as usize {
            self.pass(
                "seat",
                format!("{owner} has room for {} more, of {}", role.max as usize - members.len(), role.max),
            );
        } else {
            self.fail("seat", format!("no seat: {owner} is full, with {}", self.list(members.iter().copied())));
        }
    }

    fn quorum(&mut self, pair: Pairing<'a>) {
        let (stage, faults) = (self.stage, &mut Vec::new());
        let mut applicants: Vec<_> =
            stage.applicants(pair.handle, faults).filter(|other| other.id != pair.id).collect();
        // The agent itself is counted in, whatever else stands in its way.
        applicants.push(crate::sim::cast::Applicant {
            id: pair.id,
            roles: u64::MAX >> (64 - pair.definition.roles.len()),
            distance: 0.0,
        });
        if let Some(own) = applicants.last_mut().filter(|_| pair.roles_fitted(faults) != 0) {
            own.roles = pair.roles_fitted(faults);
        }
        if stage.choose(pair.handle, &stage.openings(pair.handle, pair.definition), &applicants, faults).is_some() {
            return;
        }
        let needs = pair.definition.roles.iter().zip(0..).filter(|(role, _)| role.min > 0).map(|(role, index)| {
            let able =
                applicants.iter().filter(|applicant| applicant.roles >> index & 1 == 1).map(|applicant| applicant.id);
            format!("`{}` needs {}, and could have {}", role.name, role.min, self.list(able))
        });
        self.fail("quorum", format!("short of a quorum: {}", needs.collect::<Vec<_>>().join("; ")));
    }

    fn list(&self, agents: impl Iterator<Item = AgentId>) -> String {
        const MOST_NAMED: usize = 6;
        let names: Vec<&str> = agents.map(|id| self.stage.state.agents[id.index()].name.as_str()).collect();
        match names.len() {
            0 => "nobody".to_owned(),
            1..=MOST_NAMED => names.join(", "),
            count => format!("{} and {} more", names[..MOST_NAMED].join(", "), count - MOST_NAMED),
        }
    }
}
