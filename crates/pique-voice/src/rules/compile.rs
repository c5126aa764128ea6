//! Compiles rules: checks them as they were written, and warns of rules that can never be reached.

use std::collections::{BTreeMap, BTreeSet};

use pique_core::action::{ActionCompiler, Line, SelfStep, Step, Steps};
use pique_core::expression::{Read, Who};
use pique_core::source::{Located, Problem, Span};
use pique_core::{Kind, MAX_METRES, Number, Problems, Random, key_of};
use smallvec::SmallVec;

use super::source::{LinesSource, RuleSource, RulesSource, ScopeSource, SituationSource, TriggerSource};
use super::{DEFAULT_NEAR_RANGE, Pick, Quota, Rule, Scope, Situation, Trigger};

/// How many earlier rules each rule is compared with, to find one that shadows it. Comparing every pair would take
/// quadratic time.
const MAX_RULES_COMPARED: usize = 256;
/// How many lists of actions are searched to find out whether a rule speaks. There is a limit because named actions may
/// run each other in a cycle.
const MAX_LISTS_SEARCHED: u32 = 256;

/// Compiles the situations of one `Rules`, given the pack's named actions.
pub fn compile(source: &RulesSource, named: &[Steps], actions: &mut ActionCompiler<'_>) -> Vec<Situation> {
    actions.problems.distinct("situation", source.situations.iter().map(|situation| &situation.name));
    let stream = Random::new(key_of(source.name.as_str()));
    let compiled = source.situations.iter().map(|written| {
        let situation = situation(written, stream.keyed(key_of(written.name.as_str())), named, actions);
        warn_of_unreachable(&situation, actions.problems);
        situation
    });
    compiled.collect()
}

fn situation(
    source: &SituationSource,
    mut keys: Random,
    named: &[Steps],
    actions: &mut ActionCompiler<'_>,
) -> Situation {
    actions.problems.distinct("rule", source.rules.iter().filter_map(|rule| rule.name.as_ref()));
    let of_lines = source.lines.as_ref().map(LinesSource::rules);
    if of_lines.is_some() && (!source.rules.is_empty() || source.pick == Pick::MostSpecific) {
        actions.problems.error(source.name.span, "a situation with `lines` picks one at random, and has no `rules`");
    }
    let mut copies = BTreeMap::<u64, u64>::new();
    let rules = of_lines.as_ref().unwrap_or(&source.rules).iter().zip(1..).map(|(written, number)| {
        // The key is a hash of the rule's name, or of its contents if it has no name. Adding or moving another rule
        // therefore does not affect this rule's usage record.
        let text = || postcard::to_stdvec(&(&written.when, &written.swap, &written.run)).unwrap_or_default();
        let own = written.name.as_ref().map_or_else(|| key_of(text()), |name| key_of(name.as_str()));
        let copy = *copies.entry(own).and_modify(|copy| *copy += 1).or_default();
        Rule { number, ..rule(written, source, keys.keyed(own).keyed(copy).bits(), named, actions) }
    });
    let mut rules: Vec<Rule> = rules.collect();
    if source.pick == Pick::MostSpecific {
        rules.sort_by_cached_key(|rule| std::cmp::Reverse(rule.when.as_ref().map_or(0, |when| when.term_count())));
    }
    let asked: Vec<Who> =
        rules.iter().flat_map(|rule| &rule.when).flat_map(|when| when.reads()).flat_map(Read::agents).collect();
    let trigger = match &source.on {
        None => Trigger::Named(&source.name),
        Some(TriggerSource::Saw) => Trigger::Saw,
        Some(TriggerSource::Lost) => Trigger::Lost,
        Some(TriggerSource::AlertChanged) => Trigger::AlertChanged,
        Some(TriggerSource::Joined) => Trigger::Joined,
        Some(TriggerSource::Animation(name)) => Trigger::Animation(name),
        Some(TriggerSource::Reply(name)) => Trigger::Reply(name),
        Some(TriggerSource::Signal(name)) => Trigger::Signal(name),
    };
    let is_party = |who: &Who| asked.contains(who) || (*who == Who::Target && matches!(trigger, Trigger::Reply(_)));
    Situation {
        name: (&source.name).into(),
        trigger: trigger.key(),
        pick: if of_lines.is_some() { Pick::Random } else { source.pick },
        quota: quota(keys.bits(), &source.limit, &source.cooldown, source.scope.as_ref(), actions.problems),
        near: source.near.as_ref().map_or(DEFAULT_NEAR_RANGE, |near| actions.problems.metres("`near`", near)),
        speaks: rules.iter().try_fold(i32::MIN, |highest, rule| Some(highest.max(rule.speaks?))),
        parties: Who::OTHERS.into_iter().filter(is_party).collect(),
        rules,
    }
}

fn rule(
    source: &RuleSource,
    situation: &SituationSource,
    key: u64,
    named: &[Steps],
    actions: &mut ActionCompiler<'_>,
) -> Rule {
    let run = actions.list(&source.run);
    let when = source.when.as_ref().map(|when| actions.expression(when, Kind::Bool).cheapest_first());
    let problems = &mut *actions.problems;
    if let Some(swap) = source.swap.as_ref().filter(|_| !matches!(situation.on, Some(TriggerSource::Animation(_)))) {
        problems.error(swap.span, "only a rule of a situation with `on: Animation(..)` has a `swap`");
    }
    if let Some(weight) = source.weight.as_ref().filter(|_| situation.pick != Pick::Random) {
        problems.push(Problem::warning(weight.span, "`weight` does nothing without `pick: Random`"));
    }
    let (mut lines, mut search) = (Vec::new(), SpeechSearch { named, lists_left: MAX_LISTS_SEARCHED });
    let speaks = search.certain_speech(&run, &mut lines).or_else(|| search.only_speech(&run)?);
    // A rule with a `swap` has an effect even when its line is not spoken, so it does not count as speech.
    let speaks = speaks.filter(|_| source.swap.is_none() && !source.even_if_speaking);
    search.lists_left = MAX_LISTS_SEARCHED;
    let places = [source.name.as_ref(), source.when.as_ref(), source.run.iter().find_map(|action| action.text())];
    Rule {
        name: source.name.as_ref().map(Into::into),
        span: places.into_iter().flatten().next().map_or(situation.name.span, |text| text.span),
        number: 0,
        weight: problems.within_or("`weight`", &source.weight, 0.0..=1e15, 1.0),
        quota: quota(key, &source.limit, &source.cooldown, source.scope.as_ref(), problems),
        speaks,
        drops_effects: speaks.is_some() && search.has_effects(&run),
        swap: source.swap.as_ref().map(Into::into),
        replies: None,
        when,
        run,
        lines,
    }
}

fn quota(
    key: u64,
    limit: &Option<Located<u32>>,
    cooldown: &Option<Number>,
    scope: Option<&ScopeSource>,
    problems: &mut Problems,
) -> Quota {
    Quota {
        key,
        limit: limit.as_ref().map(|limit| limit.value),
        cooldown: cooldown.as_ref().map_or(0.0, |seconds| problems.seconds("`cooldown`", seconds)),
        scope: match scope {
            None | Some(ScopeSource::Agent) => Scope::Agent,
            Some(ScopeSource::Faction) => Scope::Faction,
            Some(ScopeSource::Area(metres)) => {
                Scope::Area(problems.within("the area's radius", metres, 0.01..=MAX_METRES) as f32)
            }
            Some(ScopeSource::World) => Scope::World,
        },
    }
}

/// A search through a rule's actions for the lines that it speaks.
struct SpeechSearch<'a> {
    named: &'a [Steps],
    lists_left: u32,
}

impl SpeechSearch<'_> {
    /// Returns the highest priority at which a list speaks, if the list is certain to speak. Adds the lines that are
    /// always spoken to `lines`.
    fn certain_speech(&mut self, steps: &Steps, lines: &mut Vec<Line>) -> Option<i32> {
        self.lists_left = self.lists_left.checked_sub(1)?;
        let priorities = steps.iter().map(|step| match step {
            Step::OnSelf(SelfStep::Say(line)) => {
                lines.push(line.clone());
                Some(line.priority)
            }
            Step::OnSelf(SelfStep::SayTemplate(line)) => Some(line.0.priority),
            Step::All(inner) | Step::Later(inner) => self.certain_speech(inner, lines),
            Step::Run(action, _) => self.certain_speech(self.named.get(action.index())?, lines),
            Step::Random(..) | Step::If(..) => (step.children().into_iter())
                .try_fold(i32::MIN, |highest, branch| Some(highest.max(self.certain_speech(branch, &mut Vec::new())?))),
            _ => None,
        });
        priorities.flatten().max()
    }

    /// Whether a list does more than speak and make the gestures that go with a line.
    fn has_effects(&mut self, steps: &Steps) -> bool {
        use SelfStep::{Animate, Duet, Ping, Raise, Say, SayTemplate};
        self.lists_left = self.lists_left.saturating_sub(1);
        self.lists_left > 0
            && steps.iter().any(|step| match step {
                Step::OnSelf(Say(_) | SayTemplate(_) | Animate(_) | Duet(..) | Ping(_) | Raise(_)) => false,
                Step::OnSelf(_) | Step::OnWorld(_) | Step::Set(..) | Step::Call(_) => true,
                Step::Run(action, _) => self.named.get(action.index()).is_some_and(|steps| self.has_effects(steps)),
                _ => step.children().into_iter().any(|inner| self.has_effects(inner)),
            })
    }

    /// Returns `None` if a list may do anything other than speak in this tick. Otherwise returns the highest priority
    /// of its lines, if it has any.
    fn only_speech(&mut self, steps: &Steps) -> Option<Option<i32>> {
        self.lists_left = self.lists_left.checked_sub(1)?;
        steps.iter().try_fold(None, |highest, step| match step {
            Step::OnSelf(SelfStep::Say(line)) => Some(highest.max(Some(line.priority))),
            Step::OnSelf(SelfStep::SayTemplate(line)) => Some(highest.max(Some(line.0.priority))),
            Step::Run(action, _) => Some(highest.max(self.only_speech(self.named.get(action.index())?)?)),
            Step::All(_) | Step::Later(_) | Step::Random(..) | Step::If(..) => step
                .children()
                .into_iter()
                .try_fold(highest, |highest, inner| Some(highest.max(self.only_speech(inner)?))),
            _ => None,
        })
    }
}

fn warn_of_unreachable(situation: &Situation, problems: &mut Problems) {
    for (index, rule) in situation.rules.iter().enumerate() {
        let shadows = |earlier: &&Rule| {
            let always_matches = earlier.when.as_ref().is_none_or(|when| match &rule.when {
                Some(own) => own.includes(when),
                None => when.term_count() == 0,
            });
            situation.pick != Pick::Random && earlier.quota.is_unlimited() && always_matches
        };
        let cause = if situation.quota.limit == Some(0) || rule.quota.limit == Some(0) {
            "its limit is 0".to_owned()
        } else if situation.pick == Pick::Random && rule.weight == 0.0 {
            "its weight is 0".to_owned()
        } else if rule.when.as_ref().is_some_and(|when| when.span() != Span::NOWHERE && when.is_impossible()) {
            "its condition cannot hold".to_owned()
        } else if let Some(earlier) = situation.rules[..index].iter().take(MAX_RULES_COMPARED).find(shadows) {
            format!("rule {} matches whenever it does, and has no limit or cooldown", earlier.number)
        } else {
            continue;
        };
        let message = format!("rule {} of `{}` can never be reached: {cause}", rule.number, situation.name);
        problems.push(Problem::warning(rule.span, message));
    }
}

/// Records in each rule the triggers of the replies to it, and reports a reply to a rule or a situation that does not
/// exist.
pub fn link_replies<'a>(
    sources: impl Iterator<Item = &'a RulesSource>,
    situations: &mut [Situation],
    problems: &mut Problems,
) {
    link_replies_in(&sources.collect::<Vec<_>>(), situations, problems);
}

/// The body of [`link_replies`]. It is not generic, so that it is compiled in this crate and not in the caller's.
fn link_replies_in(sources: &[&RulesSource], situations: &mut [Situation], problems: &mut Problems) {
    let mut reaches = BTreeMap::<u64, f32>::new();
    for situation in situations.iter() {
        reaches
            .entry(situation.trigger)
            .and_modify(|reach| *reach = reach.max(situation.near))
            .or_insert(situation.near);
    }
    let mut known = BTreeSet::new();
    for Situation { name, rules, .. } in situations {
        known.insert(name.clone());
        for rule in rules {
            if let Some(name) = &rule.name {
                known.insert(name.clone());
            }
            let names = rule.name.iter().chain([&*name]);
            let triggers: SmallVec<_> =
                names.map(|name| Trigger::Reply(name).key()).filter(|key| reaches.contains_key(key)).collect();
            let reach = triggers.iter().map(|key| reaches[key]).reduce(f32::max);
            rule.replies = reach.map(|reach| (triggers, reach));
        }
    }
    for situation in sources.iter().flat_map(|source| &source.situations) {
        if let Some(TriggerSource::Reply(name)) = &situation.on
            && !known.contains(name.as_str())
        {
            problems.unknown("situation or rule", name, known.iter().map(|name| name.as_str()));
        }
    }
}
