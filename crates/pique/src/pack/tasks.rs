//! The tasks and conditions of a pack's trees, as written and as compiled.

use pique_core::action::ActionSource;
use pique_core::expression::Expression;
use pique_core::source::{Raw, Text};
use pique_core::{Name, Number, Point};
use pique_interest::{PhaseCondition, PhaseTask};
use pique_statetree::{Key, Wake};
use serde::Deserialize;

use super::BoundExtension;

/// Each is described in `docs/agents.md`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename = "task", deny_unknown_fields)]
pub(super) enum TaskSource {
    UseInterest,
    HoldPost,
    Patrol,
    Priority(i32),
    Do(Vec<ActionSource>),
    OnExit(Vec<ActionSource>),
    Wait(Number),
    Until(Text),
    Store(Text, Text),
    GoTo {
        to: GoalSource,
        within: Option<Number>,
        #[serde(default)]
        run: bool,
    },
    Face(GoalSource),
    Animate {
        animation: Text,
        seconds: Option<Number>,
    },
    Interact,
    Call(Text, Raw),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename = "goal")]
pub(super) enum GoalSource {
    Post,
    Point(Number, Number, Number),
    Interest,
    Enemy,
    NearEnemy(Number),
    AwayFromEnemy(Number),
    Around(Number),
}

impl GoalSource {
    pub fn compile(&self, problems: &mut pique_core::Problems) -> Goal {
        match self {
            Self::Post => Goal::Post,
            Self::Point(x, y, z) => {
                Goal::Point(problems.point(&Point { value: [x, y, z].map(|it| it.value as f32), span: x.span }).into())
            }
            Self::Interest => Goal::Interest,
            Self::Enemy => Goal::Enemy,
            Self::NearEnemy(metres) => Goal::NearEnemy(problems.metres("the distance", metres)),
            Self::AwayFromEnemy(metres) => Goal::AwayFromEnemy(problems.metres("the distance", metres)),
            Self::Around(metres) => Goal::Around(problems.metres("the distance", metres)),
        }
    }
}

/// Somewhere to go or to look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Goal {
    Post,
    Point(glam::Vec3),
    /// Where the role's instance was last perceived.
    Interest,
    /// Where the chief enemy was last perceived.
    Enemy,
    NearEnemy(f32),
    AwayFromEnemy(f32),
    Around(f32),
}

pub(crate) enum Task {
    /// One of the `UseInterest` tree's own.
    Role(PhaseTask),
    UseInterest,
    HoldPost,
    Patrol,
    Priority(i32),
    /// These two hold an index into `Content::tree_actions`.
    Do(u32),
    OnExit(u32),
    Wait(f64),
    Until(Test),
    Store(Key, Test),
    GoTo {
        to: Goal,
        within: f32,
        run: bool,
    },
    Face(Goal),
    Animate {
        animation: Name,
        seconds: Option<f64>,
    },
    Interact,
    Game(BoundExtension),
}

pub(crate) enum Condition {
    Role(PhaseCondition),
    Test(Test),
}

/// An expression in a tree.
pub(crate) struct Test {
    pub expression: Expression,
    pub kind: pique_core::Kind,
    /// What could change its value.
    pub wake: Wake,
    /// The blackboard entries that it may read.
    pub entries: Vec<Key>,
}
