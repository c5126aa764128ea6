//! Expressions mean what the manual says, and no text can break the compiler.

use std::cell::RefCell;

use pique_core::expression::{EvalError, Expression, NameScope, Property, Read, Scope, Variable, Who};
use pique_core::source::{Problem, Span, Text};
use pique_core::{Kind, Signature, Vocabulary, text_code};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn vocabulary() -> Vocabulary {
    let mut names = Vocabulary {
        tags: ["Armed"].into_iter().collect(),
        alerts: ["Idle", "Wary", "Combat"].into_iter().collect(),
        archetypes: ["Captain"].into_iter().collect(),
        functions: vec![Signature { name: "twice".into(), parameters: vec![Kind::Number], result: Kind::Number }],
        ..Vocabulary::default()
    };
    names.agent_facts.declare("health", 0.into());
    names.world_facts.declare("hour", 0.into());
    names
}

/// A test scope in which self is a wary, armed captain with 0.25 health, and the hour is 18. The target, if there is
/// one, has 4 health.
#[derive(Default)]
struct TestScope {
    has_target: bool,
    errors: RefCell<Vec<EvalError>>,
}

impl Scope for TestScope {
    fn read(&self, read: &Read) -> Option<f64> {
        match read {
            Read::Fact(Variable::Agent(Who::Own, _)) => Some(0.25),
            Read::Fact(Variable::Agent(Who::Target, _)) => self.has_target.then_some(4.0),
            Read::Fact(Variable::World(_)) => Some(18.0),
            Read::Tag(Who::Own, _) | Read::Property(Who::Own, Property::Alert) => Some(1.0),
            Read::Tag(Who::Target, _) => self.has_target.then_some(0.0),
            Read::Property(Who::Own, Property::Archetype) => Some(text_code("Captain")),
            _ => None,
        }
    }

    fn call(&self, _function: u32, arguments: &[f64], _texts: &[pique_core::Name]) -> Option<f64> {
        Some(arguments[0] * 2.0)
    }

    fn report_error(&self, error: EvalError, _span: Span) {
        self.errors.borrow_mut().push(error);
    }
}

fn compile(text: &str, kind: Kind) -> Result<Expression, Problem> {
    let text = Text { value: text.to_owned(), span: Span::new(0, 0..text.len() + 2) };
    Expression::compile(&text, kind, NameScope { vocabulary: &vocabulary(), source: None, entries: &[] })
}

fn number(text: &str) -> f64 {
    compile(text, Kind::Number).unwrap().evaluate(&TestScope::default()).unwrap()
}

fn holds(text: &str) -> bool {
    compile(text, Kind::Bool).unwrap().holds(&TestScope::default())
}

#[test]
fn operators_bind_in_the_usual_order() {
    assert_eq!(
        ["1 + 2 * 3", "10 - 4 - 3", "-2 * -3", "7 % 4 * 2", "12 / 2 / 3"].map(number),
        [7.0, 3.0, 6.0, 6.0, 2.0]
    );
    assert_eq!(
        ["clamp(9, 0, 5)", "min(3, 1, 2)", "twice(world.hour)", "1e2 + .5"].map(number),
        [5.0, 1.0, 36.0, 100.5]
    );
    assert!(holds("true or false and false"));
    assert!(holds("not 1 == 2 and not not true"));
    assert!(holds("self.health < 0.3 and not has(target, 'Armed')"));
}

#[test]
fn names_compare_with_text_and_alert_levels_are_ordered() {
    assert!(holds("self.archetype == 'Captain' and self.alert > 'Idle' and 'Combat' > self.alert"));
}

#[test]
fn a_comparison_with_an_absent_agent_is_false_either_way() {
    for text in ["target.health == 0", "target.health != 0", "target.health + 1 > 0", "has(target, 'Armed') == false"] {
        assert!(!holds(text), "{text}");
        assert!(holds(&format!("not {text}")), "{text}");
    }
}

#[test]
fn dividing_by_zero_gives_zero_and_an_error() {
    let scope = TestScope::default();
    assert_eq!(compile("1 / 0 + 5 % 0 + 2", Kind::Number).unwrap().evaluate(&scope), Some(2.0));
    assert_eq!(compile("1e308 * 10 - 1e308 * 10", Kind::Number).unwrap().evaluate(&scope), Some(0.0));
    assert_eq!(
        *scope.errors.borrow(),
        [EvalError::DivisionByZero, EvalError::DivisionByZero, EvalError::Overflow, EvalError::Overflow]
    );
}

#[test]
fn an_expression_knows_what_it_reads() {
    let expression = compile("world.hour > 1 or has(self, 'Armed')", Kind::Bool).unwrap();
    assert!(matches!(expression.reads()[..], [Read::Fact(Variable::World(_)), Read::Tag(Who::Own, _)]));
}

#[test]
fn an_error_points_inside_the_quotes() {
    for (text, culprit, words) in [
        ("self.helth < 1", "helth", "did you mean `health`?"),
        ("health < 1", "health", "did you mean `self.health`?"),
        ("has(self, 'Armd')", "'Armd'", "did you mean `Armed`?"),
        ("self.archetype == 'Captian'", "'Captian'", "did you mean `Captain`?"),
        ("self.alert >= 'Weary'", "'Weary'", "did you mean `Wary`?"),
        ("true && false", "&&", "did you mean `and`?"),
        ("1 + true > 2", "true", "expected a number, but this is true or false"),
        ("world.hour + 1", "world.hour + 1", "expected true or false, but this is a number"),
        ("1 < 2 < 3", "<", "cannot be chained"),
        ("twice(1, 2) > 1", "twice", "takes 1 argument"),
        ("(1 < 2", "\"", "expected `)`"),
    ] {
        let problem = compile(text, Kind::Bool).unwrap_err();
        assert_eq!(&format!("\"{text}\"")[problem.span.range()], culprit);
        let output = format!("{} {}", problem.message, problem.help.unwrap_or_default());
        assert!(output.contains(words), "{text}: {output}");
    }
}

#[test]
fn length_is_unlimited_and_depth_is_limited() {
    assert_eq!(number(&vec!["1"; 100_000].join(" + ")), 100_000.0);
    assert_eq!(number(&format!("{}1{}", "(".repeat(128), ")".repeat(128))), 1.0);
    for opener in ["(", "-", "not ", "abs("] {
        let problem = compile(&format!("{}1", opener.repeat(100_000)), Kind::Number).unwrap_err();
        assert!(problem.message.contains("deeper than the limit"), "{opener}");
    }
}

/// A generated expression with its expected value. Its text has brackets only where precedence needs them.
#[derive(Clone, Debug)]
struct Generated {
    text: String,
    precedence: u8,
    value: Option<f64>,
}

impl Generated {
    fn leaf(text: &str, value: Option<f64>) -> Self {
        Self { text: text.to_owned(), precedence: 8, value }
    }

    fn bracketed(&self, at_least: u8) -> String {
        if self.precedence < at_least { format!("({})", self.text) } else { self.text.clone() }
    }

    fn is_true(&self) -> bool {
        self.value == Some(1.0)
    }

    fn join(&self, operator: &str, precedence: u8, right: &Self, value: Option<f64>) -> Self {
        Self {
            text: format!("{} {operator} {}", self.bracketed(precedence), right.bracketed(precedence + 1)),
            precedence,
            value,
        }
    }
}

fn numbers(has_target: bool) -> impl Strategy<Value = Generated> {
    let leaves = prop_oneof![
        6 => (0..6).prop_map(|whole: i32| Generated::leaf(&whole.to_string(), Some(whole.into()))),
        2 => Just(Generated::leaf("self.health", Some(0.25))),
        1 => Just(Generated::leaf("target.health", has_target.then_some(4.0))),
    ];
    leaves.prop_recursive(4, 16, 2, |inner| {
        (inner.clone(), 0..7usize, inner).prop_map(|(left, pick, right)| {
            let both = |apply: fn(f64, f64) -> f64| left.value.zip(right.value).map(|(a, b)| apply(a, b));
            match pick {
                0 => left.join("+", 5, &right, both(|a, b| a + b)),
                1 => left.join("-", 5, &right, both(|a, b| a - b)),
                2 => left.join("*", 6, &right, both(|a, b| a * b)),
                3 => left.join("/", 6, &right, both(|a, b| if b == 0.0 { 0.0 } else { a / b })),
                4 => left.join("%", 6, &right, both(|a, b| if b == 0.0 { 0.0 } else { a % b })),
                5 => Generated::leaf(&format!("max({}, {})", left.text, right.text), both(f64::max)),
                _ => {
                    Generated { text: format!("-{}", left.bracketed(7)), precedence: 7, value: left.value.map(|a| -a) }
                }
            }
        })
    })
}

fn conditions(has_target: bool) -> impl Strategy<Value = Generated> {
    let comparisons = (numbers(has_target), 0..6usize, numbers(has_target)).prop_map(|(left, pick, right)| {
        let result = left.value.zip(right.value).map(|(a, b)| [a == b, a != b, a < b, a <= b, a > b, a >= b][pick]);
        left.join(["==", "!=", "<", "<=", ">", ">="][pick], 4, &right, Some((result == Some(true)).into()))
    });
    comparisons.prop_recursive(3, 8, 2, |inner| {
        (inner.clone(), 0..3usize, inner).prop_map(|(left, pick, right)| match pick {
            0 => left.join("or", 1, &right, Some((left.is_true() || right.is_true()).into())),
            1 => left.join("and", 2, &right, Some((left.is_true() && right.is_true()).into())),
            _ => Generated {
                text: format!("not {}", left.bracketed(3)),
                precedence: 3,
                value: Some((!left.is_true()).into()),
            },
        })
    })
}

fn token_soup() -> impl Strategy<Value = String> {
    let words = "self target source world here . health alert hour has distance min twice and or not true ( ) , ' 'Armed' \
                 + - * / % == < 1 0.5 1e 1e999 é \" !";
    let word = prop::sample::select(words.split(' ').collect::<Vec<_>>());
    prop::collection::vec((word, prop::bool::ANY), 0..12).prop_map(|words| {
        words.iter().map(|(word, spaced)| format!("{word}{}", " ".repeat(*spaced as usize))).collect()
    })
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn compiled_expressions_agree_with_a_plain_evaluator(
        (has_target, sum, truth) in prop::bool::ANY.prop_flat_map(|has| (Just(has), numbers(has), conditions(has)))
    ) {
        let scope = TestScope { has_target, ..TestScope::default() };
        prop_assert_eq!(compile(&sum.text, Kind::Number).unwrap().evaluate(&scope), sum.value);
        prop_assert_eq!(compile(&truth.text, Kind::Bool).unwrap().holds(&scope), truth.is_true());
    }

    #[test]
    fn any_text_compiles_or_is_refused_at_a_place_inside_it(text in prop_oneof![token_soup(), any::<String>()]) {
        for kind in [Kind::Bool, Kind::Number, Kind::Text] {
            match compile(&text, kind) {
                Ok(expression) => prop_assert!(expression.evaluate(&TestScope::default()).is_none_or(f64::is_finite)),
                Err(problem) => prop_assert!(format!("\"{text}\"").get(problem.span.range()).is_some(), "{problem:?}"),
            }
        }
    }
}
