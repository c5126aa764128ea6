//! Compiles an interest: checks it as it was written, and turns it into a definition.

use pique_core::action::{ActionCompiler, ActionSource, Binder, Call, Steps};
use pique_core::source::{Located, Problem, Span, Text};
use pique_core::{Kind, MAX_METRES, MAX_SECONDS, Name, Names, Number};

use crate::source::{
    EligibleSource, InterestSource, PreferSource, ProtectSource, ReuseSource, RoleSource, SenseSource, TimedPhaseSource,
};
use crate::{
    Approach, Definition, Eligibility, Hooks, Light, MAX_ROLES, Obstacle, Prefer, Protection, Queue, Reuse, Role,
    RoleHooks, Seat, Senses, Sound, TimedPhase,
};

const DEFAULT_RETRY: f64 = 5.0;
const DEFAULT_TIMEOUT: f64 = 600.0;
const DEFAULT_CUE_WAIT: f64 = 30.0;
/// Laying a line out takes time in the square of its length.
const MAX_QUEUE_PLACES: f64 = 100.0;

/// The names that an interest may use, apart from those in the vocabulary.
#[derive(Clone, Copy)]
pub struct Links<'a> {
    /// The names of the pack's trees.
    pub trees: &'a Names,
    /// Parses the parameters of a `behaviour`.
    pub behaviours: Binder<'a>,
}

/// Compiles an interest whose `extends` has been applied. Errors and warnings are added to `actions.problems`.
pub fn compile(source: &InterestSource, links: Links<'_>, actions: &mut ActionCompiler<'_>) -> Definition {
    Compiler { actions, links }.interest(source)
}

struct Compiler<'a, 'b> {
    actions: &'a mut ActionCompiler<'b>,
    links: Links<'a>,
}

impl Compiler<'_, '_> {
    fn interest(&mut self, source: &InterestSource) -> Definition {
        let eligible = self.eligibility(source.eligible.as_ref());
        let roles = self.roles(source, &eligible);
        let on_agents = source.on_agents.as_ref().map(|tests| self.eligibility(Some(tests)));
        let score = source.score.as_ref().map(|score| self.actions.expression(score, Kind::Number));
        let senses = self.senses(source.senses.as_deref().unwrap_or_default());
        let hooks = Hooks {
            on_spawn: self.hook(&source.on_spawn),
            on_activate: self.hook(&source.on_activate),
            on_complete: self.hook(&source.on_complete),
            on_cancel: self.hook(&source.on_cancel),
            after_use: self.hook(&source.after_use),
        };
        let (problems, names) = (&mut *self.actions.problems, self.actions.setting.vocabulary);
        let definition = Definition {
            name: Name::from(&source.name),
            span: source.name.span,
            priority: source.priority.unwrap_or(0),
            tangible: source.tangible.unwrap_or(true),
            lifespan: source.lifespan.as_ref().map(|lifespan| problems.seconds("`lifespan`", lifespan)),
            gather: problems.within_or("`gather`", &source.gather, 0.0..=MAX_SECONDS, 0.0),
            trail_gap: source.trail.as_ref().map(|trail| problems.positive("`gap`", &trail.gap, MAX_METRES) as f32),
            merge_within: source.merge.as_ref().map(|merge| problems.metres("`within`", &merge.within)),
            alert: source.alert.as_ref().and_then(|level| problems.find("alert level", &names.alerts, level)),
            users: source.users.unwrap_or_default(),
            reuse: match &source.reuse {
                None | Some(ReuseSource::Never) => Reuse::Never,
                Some(ReuseSource::OncePerAgent) => Reuse::OncePerAgent,
                Some(ReuseSource::After(seconds)) => Reuse::After(problems.seconds("`reuse`", seconds)),
            },
            retry: problems.within_or("`retry`", &source.retry, 0.0..=MAX_SECONDS, DEFAULT_RETRY),
            behaviour: source.behaviour.as_ref().and_then(|(name, raw)| {
                Some(Call { name: name.into(), parameters: problems.ok((self.links.behaviours)(name, raw))? })
            }),
            prompt: source.prompt.as_ref().map(Into::into),
            earshot: source.earshot.as_ref().map(|metres| problems.metres("`earshot`", metres)),
            no_chorus: source.no_chorus.as_ref().map(|metres| problems.metres("`no_chorus`", metres)),
            obstacle: source.obstacle.as_ref().map(|it| Obstacle {
                kind: it.kind.unwrap_or_default(),
                size: it.size.value.map(|length| {
                    // Widening through text keeps 0.01 as 0.01. As a plain `f64` it would be just under the limit.
                    let length = Number { value: length.to_string().parse().unwrap_or(f64::NAN), span: it.size.span };
                    problems.within("each length of `size`", &length, 0.01..=200.0) as f32
                }),
            }),
            light: source.light.as_ref().map(|it| Light {
                range: problems.positive("`range`", &it.range, MAX_METRES) as f32,
                brightness: problems.within_or("`brightness`", &it.brightness, 0.0..=1000.0, 1.0) as f32,
                angle: problems.within_or("`angle`", &it.angle, 0.0..=360.0, 360.0) as f32,
            }),
            score,
            data: source.data.clone(),
            conversation: source.conversation.clone(),
            on_agents,
            senses,
            eligible,
            roles,
            hooks,
        };
        if let Some(level) = source
            .alert
            .as_ref()
            .filter(|_| definition.eligible.max_alert.is_some_and(|most| definition.alert > Some(most)))
        {
            problems.push(Problem::warning(
                level.span,
                "`alert` is above `max_alert`, so whoever senses this can no longer take part",
            ));
        }
        if let Some(gather) =
            source.gather.as_ref().filter(|gather| definition.lifespan.is_some_and(|span| span < ***gather))
        {
            problems.push(Problem::warning(
                gather.span,
                "`gather` is longer than `lifespan`, so it expires before anyone is cast",
            ));
        }
        definition
    }

    fn senses(&mut self, sources: &[SenseSource]) -> Senses {
        let (mut senses, problems) = (Senses::default(), &mut *self.actions.problems);
        for source in sources {
            let (SenseSource::Sight { range, .. }
            | SenseSource::Sound { range, .. }
            | SenseSource::Nearby { range }
            | SenseSource::Touch { range }) = source;
            let metres = problems.metres("`range`", range);
            let is_repeated = match source {
                SenseSource::Sight { visibility, height, .. } => {
                    senses.visibility =
                        visibility.as_ref().map(|factor| problems.positive("`visibility`", factor, 1e3) as f32);
                    senses.height = height.as_ref().map(|height| problems.metres("`height`", height));
                    senses.sight.replace(metres).is_some()
                }
                SenseSource::Sound { every, .. } => {
                    let every = every.as_ref().map(|every| problems.positive("`every`", every, MAX_SECONDS));
                    senses.sound.replace(Sound { range: metres, every }).is_some()
                }
                SenseSource::Nearby { .. } => senses.nearby.replace(metres).is_some(),
                SenseSource::Touch { .. } => senses.touch.replace(metres).is_some(),
            };
            if is_repeated {
                problems.error(range.span, "duplicate sense: this kind is listed already");
            }
        }
        senses
    }

    fn eligibility(&mut self, source: Option<&EligibleSource>) -> Eligibility {
        let Some(source) = source else { return Eligibility::default() };
        let when = source.when.as_ref().map(|when| self.actions.expression(when, Kind::Bool));
        let (problems, names) = (&mut *self.actions.problems, self.actions.setting.vocabulary);
        let mut level = |name: &Option<Text>| problems.find("alert level", &names.alerts, name.as_ref()?);
        Eligibility {
            min_alert: level(&source.min_alert).unwrap_or_default(),
            max_alert: level(&source.max_alert),
            requires: problems.tags(&names.tags, &source.requires),
            forbids: problems.tags(&names.tags, &source.forbids),
            factions: source
                .factions
                .iter()
                .filter_map(|name| problems.find("faction", &names.factions, name))
                .collect(),
            when,
        }
    }

    fn roles(&mut self, source: &InterestSource, eligible: &Eligibility) -> Vec<Role> {
        let default =
            [RoleSource { name: Text { value: "User".into(), span: source.name.span }, ..RoleSource::default() }];
        let mut sources = source.roles.as_deref().unwrap_or(&default).to_vec();
        for change in source.role_changes.iter().flatten() {
            match sources.iter_mut().find(|role| role.name == change.name) {
                Some(role) => role.apply(change),
                None => {
                    self.actions.problems.unknown("role", &change.name, sources.iter().map(|role| role.name.as_str()))
                }
            }
        }
        if sources.is_empty() || sources.len() > MAX_ROLES {
            let message = format!("an interest has from 1 to {MAX_ROLES} roles, but this has {}", sources.len());
            self.actions.problems.error(source.name.span, message);
        }
        self.actions.problems.distinct("role", sources.iter().map(|role| &role.name));
        let roles = sources.iter().map(|source| {
            let first_line = self.actions.lines.len();
            let role = self.role(source);
            self.actions.lines[first_line..].iter_mut().for_each(|line| line.role = Some(role.name.clone()));
            if let Some(reason) = role.eligible.conflict_with(eligible) {
                self.impossible(source, role.span, reason);
            }
            role
        });
        roles.collect()
    }

    fn role(&mut self, source: &RoleSource) -> Role {
        let (min, max, min_to_continue) = self.counts(source);
        self.check_shape(source);
        let on_interact = self.hook(&source.on_interact);
        // An `on_interact` hook implies an Interact phase. Without the phase, the hook would silently never run.
        let implied_interact = (!on_interact.is_empty()).then(TimedPhase::default);
        Role {
            name: Name::from(&source.name),
            span: source.name.span,
            min,
            max,
            min_to_continue,
            drives: source.drives.unwrap_or(min > 0),
            independent: source.independent.unwrap_or(false),
            queue: source.queue.as_ref().map(|queue| {
                let problems = &mut *self.actions.problems;
                let places =
                    queue.places.as_ref().map(|places| Located { value: places.value.into(), span: places.span });
                Queue {
                    places: problems.within_or("`places`", &places, 1.0..=MAX_QUEUE_PLACES, 5.0) as u32,
                    spacing: problems.within_or("`spacing`", &queue.spacing, 0.1..=100.0, 0.8) as f32,
                }
            }),
            eligible: self.eligibility(source.eligible.as_ref()),
            interrupts: source.interrupts.unwrap_or(true),
            overlay: source.overlay.unwrap_or(false),
            prefer: match &source.prefer {
                None | Some(PreferSource::Nearest) => Prefer::Nearest,
                Some(PreferSource::Highest(score)) => Prefer::Highest(self.actions.expression(score, Kind::Number)),
            },
            tags: self
                .actions
                .problems
                .tags(&self.actions.setting.vocabulary.tags, source.tags.as_deref().unwrap_or_default()),
            seats: (source.seats.iter().flatten())
                .map(|seat| Seat {
                    offset: self.actions.problems.point(&seat.at),
                    facing: self.actions.problems.facing(&seat.facing),
                })
                .collect(),
            react: source.react.as_ref().map(|phase| self.timed_phase(phase)),
            wait_for: source
                .wait_for
                .as_ref()
                .map(|wait| (wait.cue.clone(), self.seconds(&wait.seconds).unwrap_or(DEFAULT_CUE_WAIT))),
            approach: source.approach.as_ref().map(|approach| Approach {
                within: match &approach.within {
                    Some(within) => self.actions.problems.metres("`within`", within),
                    None if source.seats.is_some() => 0.0,
                    None => 1.0,
                },
                run: approach.run,
                or_nearest: approach.or_nearest,
                follow: approach.follow,
                protect: self.protection(&approach.protect),
            }),
            interact: source.interact.as_ref().map(|phase| self.timed_phase(phase)).or(implied_interact),
            conclude: source.conclude.as_ref().map(|phase| self.timed_phase(phase)),
            tree: source.tree.as_ref().and_then(|tree| self.actions.problems.find("tree", self.links.trees, tree)),
            timeout: (source.timeout.as_ref())
                .map_or(DEFAULT_TIMEOUT, |timeout| self.actions.problems.positive("`timeout`", timeout, MAX_SECONDS)),
            hooks: RoleHooks {
                on_join: self.hook(&source.on_join),
                on_complete: self.hook(&source.on_complete),
                on_leave: self.hook(&source.on_leave),
                on_interact,
            },
        }
    }

    fn counts(&mut self, source: &RoleSource) -> (u32, u32, u32) {
        let or =
            |count: &Option<Located<u32>>, value| count.clone().unwrap_or(Located { value, span: source.name.span });
        let laid_out = source.seats.as_ref().map(|seats| seats.len() as u32);
        let min = or(&source.min, 1).value;
        let max = or(&source.max, laid_out.unwrap_or(min.max(1)));
        let min_to_continue = or(&source.min_to_continue, min);
        if *max < min.max(1) {
            self.impossible(source, max.span, &format!("its `max` of {} is below 1 or its `min` of {min}", *max));
        } else if *min_to_continue > *max {
            self.impossible(source, min_to_continue.span, "its `min_to_continue` is above its `max`");
        } else if let Some(count) = laid_out.filter(|&count| count < *max) {
            self.impossible(source, max.span, &format!("its `max` is {}, but it lays out {count} seats", *max));
        }
        (min, *max, *min_to_continue)
    }

    fn check_shape(&mut self, source: &RoleSource) {
        let has_timed_phase = [&source.react, &source.interact, &source.conclude].iter().any(|phase| phase.is_some());
        if let Some(tree) =
            source.tree.as_ref().filter(|_| has_timed_phase || source.approach.is_some() || source.wait_for.is_some())
        {
            let message = "this tree runs in place of the role's phases, so the phases written here are never played";
            self.actions.problems.push(Problem::warning(tree.span, message));
        }
        if source.overlay == Some(true)
            && (source.approach.is_some() || source.seats.is_some() || source.tree.is_some())
        {
            let reason = "an overlay takes no body, so it cannot have `approach`, `seats` or `tree`";
            self.impossible(source, source.name.span, reason);
        }
        if source.overlay == Some(true) && source.queue.is_some() {
            self.impossible(source, source.name.span, "an overlay takes no body, so it cannot stand in a `queue`");
        }
    }

    fn impossible(&mut self, role: &RoleSource, span: Span, reason: &str) {
        self.actions.problems.error(span, format!("the role `{}` is impossible: {reason}", role.name.value));
    }

    fn timed_phase(&mut self, source: &TimedPhaseSource) -> TimedPhase {
        TimedPhase {
            seconds: self.seconds(&source.seconds),
            until: source.until.as_ref().map(|until| self.actions.expression(until, Kind::Bool)),
            animation: source.animation.as_ref().map(Name::from),
            protect: self.protection(&source.protect),
        }
    }

    fn protection(&mut self, source: &Option<ProtectSource>) -> Option<Protection> {
        let ProtectSource { seconds, up_to } = source.as_ref()?;
        Some(Protection { seconds: self.actions.problems.seconds("`seconds`", seconds), up_to: *up_to })
    }

    fn seconds(&mut self, seconds: &Option<Number>) -> Option<f64> {
        seconds.as_ref().map(|seconds| self.actions.problems.seconds("`seconds`", seconds))
    }

    fn hook(&mut self, actions: &Option<Vec<ActionSource>>) -> Steps {
        self.actions.list(actions.as_deref().unwrap_or_default())
    }
}
