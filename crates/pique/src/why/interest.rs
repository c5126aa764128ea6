//! Why an agent is, or is not, in an instance. This makes the simulation's own checks, and words each [`Blocker`].

use pique_core::source::Span;
use pique_core::{AgentId, AlertId, TagSet};
use pique_interest::{Eligibility, Phase, Role, Users};

use super::{Explanation, Report};
use crate::sim::claim::{Applicant, RouteBudget, applicants, choose_agents, openings};
use crate::sim::output::Warnings;
use crate::sim::query::{Blocker, Candidate, Check, Evaluator, RoleSet, SimView};
use crate::sim::state::{InstanceHandle, Layer, Route, UNDECIDED};

pub(crate) fn explain_interest(view: SimView<'_>, id: AgentId, handle: InstanceHandle) -> Explanation {
    let (mut report, agent) = (Report::new(view), &view.state.agents[id]);
    let instance = view.state.instances.get(handle);
    let what = instance.map(|instance| view.interest_ref(instance).to_string()).unwrap_or_default();
    let held = instance.and_then(|instance| agent.role_in(instance.activation?));
    let queued = instance.and_then(|instance| agent.role_in(instance.queue?));
    if let Some((candidate, (_, place))) = view.candidate(id, handle).zip(queued) {
        let (index, role) = (place.role as usize, &candidate.definition.roles[place.role as usize]);
        let ahead = view.queue_for(candidate.instance, index).iter().copied().take_while(|&other| other != id);
        let (ahead, seated) =
            (report.list(ahead), report.list(Scope { candidate, role: Some((index, role)) }.members().iter().copied()));
        report
            .fail("queue", format!("it waits in line for the role `{}`, behind {ahead}; seated: {seated}", role.name));
        report.check(Scope { candidate, role: None }, candidate.check_ready());
    }
    match (view.candidate(id, handle), held) {
        (Some(_), None) if queued.is_some() => {}
        (Some(candidate), Some((_, held))) => {
            let role = &candidate.definition.roles[held.role as usize].name;
            report.perception(candidate);
            report.pass("seat", format!("holds a seat as `{role}`, at priority {}", held.priority));
            let doing = match held.phase {
                _ if held.is_finished => ", and has finished and waits for the others".to_owned(),
                Some(phase) if candidate.definition.roles[held.role as usize].follows() && phase >= Phase::Approach => {
                    format!(", in the phase {phase:?}, and keeps up with it")
                }
                phase => phase.map(|phase| format!(", in the phase {phase:?}")).unwrap_or_default(),
            };
            return report.conclude(true, format!("{} is in {what} as {role}{doing}", agent.name));
        }
        (Some(candidate), None) => report.way_into(candidate),
        (None, _) => _ = report.fail("awake", "is knocked out".to_owned()),
    }
    let cause = report.first_failure().unwrap_or("nothing is in the way, and it has only to be noticed and cast");
    let verdict = format!("{} is not in {what}: {cause}", agent.name);
    report.conclude(false, verdict)
}

/// What a check is about: the whole interest, or one of its roles with that role's index.
#[derive(Clone, Copy)]
struct Scope<'a> {
    candidate: Candidate<'a>,
    role: Option<(usize, &'a Role)>,
}

impl<'a> Scope<'a> {
    fn tests(self) -> &'a Eligibility {
        self.role.map_or(&self.candidate.definition.eligible, |(_, role)| &role.eligible)
    }

    fn span(self) -> Span {
        self.role.map_or(self.candidate.definition.span, |(_, role)| role.span)
    }

    fn name(self) -> String {
        self.role.map_or("it".to_owned(), |(_, role)| format!("the role `{}`", role.name))
    }

    fn members(self) -> &'a [AgentId] {
        let activation = self.candidate.view.state.activation_of(self.candidate.instance);
        activation.zip(self.role).map_or(&[], |(activation, (index, _))| &activation.members[index])
    }
}

impl<'a> Report<'a> {
    /// Makes every check between an agent and an instance that it is not in.
    fn way_into(&mut self, candidate: Candidate<'a>) {
        let (scope, instance) = (Scope { candidate, role: None }, candidate.instance);
        self.check(scope, candidate.check_users());
        self.check(scope, candidate.check_game());
        if self.eligibility(scope) && self.findings.is_empty() {
            self.pass("eligible", "is eligible".to_owned());
        }
        self.check(scope, candidate.check_history());
        self.perception(candidate);
        self.check(scope, candidate.check_back_off());
        self.check(scope, candidate.check_ready());
        if let Some(end) =
            instance.gather_ends_at.filter(|&end| end >= self.view.state.tick && instance.activation.is_none())
        {
            self.fail("gather", format!("it waits for others to gather, until {}", self.time(end)));
        }
        let ways = candidate.definition.roles.iter().enumerate().map(|(index, role)| {
            let mut way = Self::new(candidate.view);
            way.way_into_role(candidate, index, role);
            way
        });
        if self.any_of(ways.collect()) && instance.activation.is_none() {
            self.quorum(candidate);
        }
    }

    fn way_into_role(&mut self, candidate: Candidate<'a>, index: usize, role: &'a Role) {
        let (scope, view) = (Scope { candidate, role: Some((index, role)) }, self.view);
        self.eligibility(scope);
        self.check(scope, candidate.check_tree(Layer::of(role)));
        if self.check(scope, candidate.check_not_busy(role))
            && let Some(beaten) = candidate.agent.priority_to_beat(Layer::of(role), view.state.tick)
        {
            let (priority, doing) =
                (candidate.instance.effective_priority(view.content), self.busy_with(scope, beaten));
            self.pass("busy", format!("its priority of {priority} beats the {beaten} of {doing}"));
        }
        if self.check(scope, candidate.check_room(index)) {
            if view.has_free_seat(candidate.instance, index) {
                let room = role.max as usize - scope.members().len();
                self.pass("seat", format!("{} has room for {room} more, of {}", scope.name(), role.max));
            } else {
                let waiting = view.queue_for(candidate.instance, index).len();
                self.pass(
                    "queue",
                    format!("{} has no free seat, but room in its queue, where {waiting} wait", scope.name()),
                );
            }
        }
    }

    /// Makes each test of an `eligible` block, and says whether they all pass.
    fn eligibility(&mut self, scope: Scope<'a>) -> bool {
        self.eligibility_of(
            scope.candidate.id,
            scope.tests(),
            &scope.name(),
            scope.span(),
            &scope.candidate.evaluator(),
        )
    }

    /// Makes each test of an `eligible` or an `on_agents`, which belongs to `owner`, and says whether they all pass.
    pub(super) fn eligibility_of(
        &mut self,
        id: AgentId,
        tests: &Eligibility,
        owner: &str,
        span: Span,
        evaluator: &Evaluator<'_>,
    ) -> bool {
        let (agent, names, before) = (&self.view.state.agents[id], &self.view.content.names, self.findings.len());
        let level = |alert: AlertId| &names.alerts[alert.index()];
        let tags = |tags: &TagSet, has_it: bool| -> Vec<_> {
            tags.iter().filter(|&tag| agent.tags.contains(tag) == has_it).map(|tag| &names.tags[tag.index()]).collect()
        };
        for blocker in self.view.check_traits(id, tests).into_iter().filter_map(Result::err) {
            match blocker {
                Blocker::MissingTag => {
                    for tag in tags(&tests.requires, false) {
                        self.add(span, false, "tag", format!("is missing the tag `{tag}`, which {owner} requires"));
                    }
                }
                Blocker::ForbiddenTag => {
                    for tag in tags(&tests.forbids, true) {
                        self.add(span, false, "tag", format!("has the tag `{tag}`, which {owner} forbids"));
                    }
                }
                Blocker::WrongFaction => {
                    let wanted: Vec<&str> =
                        tests.factions.iter().map(|id| names.factions[id.index()].as_str()).collect();
                    let (own, wanted) = (&names.factions[agent.faction.index()], wanted.join("`, `"));
                    self.add(
                        span,
                        false,
                        "faction",
                        format!("is of the faction `{own}`, and {owner} is for `{wanted}`"),
                    );
                }
                Blocker::AlertTooHigh(most) => {
                    let (own, most) = (level(agent.alert), level(most));
                    self.add(
                        span,
                        false,
                        "alert",
                        format!("alert too high: it is `{own}`, and {owner} allows at most `{most}`"),
                    );
                }
                _ => {
                    let (own, least) = (level(agent.alert), level(tests.min_alert));
                    self.add(
                        span,
                        false,
                        "alert",
                        format!("alert too low: it is `{own}`, and {owner} needs at least `{least}`"),
                    );
                }
            }
        }
        let passes = self.findings.len() == before;
        let Some(when) = &tests.when else { return passes };
        let (holds, description) = self.describe_condition(when, evaluator);
        self.add(when.span(), holds, "condition", description) && passes
    }

    /// Adds the findings for a check that has failed, and says whether it passed.
    fn check(&mut self, scope: Scope<'a>, check: Check) -> bool {
        let Err(blocker) = check else { return true };
        let (Candidate { agent, definition, .. }, owner, span) = (scope.candidate, scope.name(), scope.span());
        let history = |cause: &str| (Span::NOWHERE, "history", format!("in the history: {cause}"));
        let (span, check, text) = match blocker {
            Blocker::MissingTag
            | Blocker::ForbiddenTag
            | Blocker::WrongFaction
            | Blocker::AlertTooLow
            | Blocker::AlertTooHigh(_) => return self.eligibility(scope),
            Blocker::WrongKindOfUser => {
                let users = if definition.users == Users::Npcs { "NPCs" } else { "players" };
                (span, "users", format!("it is for {users} alone"))
            }
            Blocker::RefusedByGame => {
                (Span::NOWHERE, "behaviour", "the game's own behaviour for it does not admit this agent".to_owned())
            }
            Blocker::CausedIt => history("this agent caused it, and so does not perceive it"),
            Blocker::CarriesIt => history("it rides on this agent"),
            Blocker::AlreadyUsed => history("it is for one use by each agent, and this one has used it"),
            Blocker::KnowsFamily(member) => {
                let member = member.map_or("other members".to_owned(), |id| format!("#{id}, another member"));
                history(&format!("this agent took part in {member} of its family, so it is old news"))
            }
            Blocker::FollowedTrail => {
                history("this agent has followed its trail to the end, and the trail has not grown")
            }
            Blocker::BackingOff(back_off) => {
                let cause = match (back_off.times_unreachable, back_off.cause) {
                    (0, None)
                        if matches!(agent.post.route, Route::Routine(_))
                            || definition.roles.iter().any(|role| role.independent) =>
                    {
                        "has just left it".to_owned()
                    }
                    (0, None) => "left it unfinished".to_owned(),
                    (0, Some(_)) => "has just failed to reach something else".to_owned(),
                    (times, None) => format!("found it unreachable {times} time(s)"),
                    (times, Some(cause)) => {
                        let cause = self.walk_failure(scope.candidate.id, cause, scope.candidate.instance.position);
                        format!("found it unreachable {times} time(s) ({cause})")
                    }
                };
                let until = self.time(back_off.until);
                (Span::NOWHERE, "back_off", format!("backing off: {cause}, and does not retry until {until}"))
            }
            Blocker::CoolingDown(until) => {
                (Span::NOWHERE, "reuse", format!("it has been used, and is cooling down until {}", self.time(until)))
            }
            Blocker::TreeTakesNoRoles => {
                let tree = agent.own_tree(self.view.content).tree.name();
                (Span::NOWHERE, "tree", format!("{owner} takes the body, and the tree `{tree}` has no `UseInterest`"))
            }
            Blocker::Busy(to_beat) => (Span::NOWHERE, "busy", self.why_busy(scope, to_beat)),
            Blocker::RoleIsFull => {
                let members = self.list(scope.members().iter().copied());
                let queue = if scope.role.is_some_and(|(_, role)| role.queue.is_some()) && !agent.is_player {
                    ", and so is its queue"
                } else {
                    ""
                };
                (Span::NOWHERE, "seat", format!("no seat: {owner} is full, with {members}{queue}"))
            }
        };
        self.add(span, false, check, text)
    }

    /// Names what the agent is doing in the role's layer, which has the priority `to_beat`.
    fn busy_with(&self, scope: Scope<'a>, to_beat: i32) -> String {
        let held = scope.role.and_then(|(_, role)| scope.candidate.agent.role(Layer::of(role)));
        let Some((held, current)) = held.and_then(|held| Some((held, self.view.role_view(held)?))) else {
            return "a state of its tree".to_owned();
        };
        let interest = self.view.interest_ref(current.instance);
        match to_beat > held.priority {
            true => format!("{interest}, protected until {}", self.time(held.protected_until)),
            false => interest.to_string(),
        }
    }

    fn why_busy(&self, scope: Scope<'a>, to_beat: i32) -> String {
        let (Candidate { agent, instance, .. }, doing) = (scope.candidate, self.busy_with(scope, to_beat));
        let priority = instance.effective_priority(self.view.content);
        match scope.role {
            Some((_, role)) if to_beat == UNDECIDED && agent.role(Layer::of(role)).is_none() => {
                "its tree has yet to choose a state".to_owned()
            }
            Some((_, role)) if !role.interrupts => {
                format!("busy with {doing}, and {} takes only free agents", scope.name())
            }
            _ => {
                let which = if priority == to_beat { "an equal" } else { "a higher" };
                format!("busy with {which} priority: {doing} has {to_beat}, and this has {priority}")
            }
        }
    }

    /// Checks that there are enough agents to activate a dormant instance.
    fn quorum(&mut self, candidate: Candidate<'a>) {
        let (Candidate { view, id, handle, instance, definition, .. }, warnings) =
            (candidate, &mut Warnings::default());
        let mut applicants: Vec<_> = applicants(view, handle, warnings).filter(|other| other.id != id).collect();
        // The agent itself is counted in, whatever else stands in its way.
        let roles = match candidate.eligible_roles(warnings) {
            0 => RoleSet::MAX >> (64 - definition.roles.len()),
            eligible => eligible,
        };
        applicants.push(Applicant::new(view, id, handle, roles));
        if choose_agents(view, handle, &openings(view, instance), &mut applicants, &mut { RouteBudget::NONE }, warnings)
            .is_some()
        {
            return;
        }
        let needs = definition.roles.iter().zip(0..).filter(|(role, _)| role.min > 0).map(|(role, index)| {
            let able =
                applicants.iter().filter(|applicant| applicant.roles >> index & 1 == 1).map(|applicant| applicant.id);
            format!("`{}` needs {}, and could have {}", role.name, role.min, self.list(able))
        });
        self.fail("quorum", format!("short of a quorum: {}", needs.collect::<Vec<_>>().join("; ")));
    }

    fn list(&self, agents: impl Iterator<Item = AgentId>) -> String {
        const MAX_NAMED: usize = 6;
        let names: Vec<&str> = agents.map(|id| self.view.state.agents[id].name.as_str()).collect();
        match names.len() {
            0 => "nobody".to_owned(),
            1..=MAX_NAMED => names.join(", "),
            count => format!("{} and {} more", names[..MAX_NAMED].join(", "), count - MAX_NAMED),
        }
    }
}
