//! The tasks and conditions of a pack's trees, as written and as compiled.

use pique_core::action::ActionSource;
use pique_core::expression::Expression;
use pique_core::source::{Raw, Text};
use pique_core::{Name, Number, Point};
use pique_interest::{PhaseCondition, PhaseTask};
use pique_statetree::{Key, Wake};
use serde::Deserialize;

use crate::pack::BoundExtension;

/// A task as a pack writes it. `docs/agents.md` describes each variant.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename = "task", deny_unknown_fields)]
pub(crate) enum TaskSource {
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
        #[serde(default)]
        or_nearest: bool,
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
pub(crate) enum GoalSource {
    Post,
    Point(Number, Number, Number),
    Interest,
    Enemy,
    NearEnemy(Number),
    AwayFromEnemy(Number),
    Around(Number),
    AwayFromInterest(Number),
    WhereEnemyWent(Number),
}

impl GoalSource {
    pub(super) fn compile(&self, problems: &mut pique_core::Problems) -> Goal {
        match self {
            Self::Post => Goal::Post,
            Self::Point(x, y, z) => {
                Goal::Point(problems.point(&Point { value: [x, y, z].map(|it| it.value as f32), span: x.span }).into())
            }
            Self::Interest => Goal::Interest,
            Self::Enemy => Goal::Enemy,
            Self::NearEnemy(metres) => Goal::NearEnemy(problems.metres("the distance", metres)),
            Self::AwayFromEnemy(metres) => Goal::AwayFromEnemy(problems.metres("the distance", metres)),
            Self::AwayFromInterest(metres) => Goal::AwayFromInterest(problems.metres("the distance", metres)),
            Self::WhereEnemyWent(metres) => Goal::WhereEnemyWent(problems.metres("the distance", metres)),
            Self::Around(metres) => Goal::Around(problems.metres("the distance", metres)),
        }
    }
}

/// A place to go to or to face.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Goal {
    Post,
    Point(glam::Vec3),
    /// The place where the role's instance was last perceived.
    Interest,
    /// The place where the agent's main enemy was last perceived. That is the nearest enemy in sight, or else the one
    /// sensed last.
    Enemy,
    NearEnemy(f32),
    AwayFromEnemy(f32),
    Around(f32),
    AwayFromInterest(f32),
    WhereEnemyWent(f32),
}

/// A compiled task.
pub(crate) enum Task {
    /// A task of the built-in `UseInterest` tree.
    Role(PhaseTask),
    UseInterest,
    HoldPost,
    Patrol,
    Priority(i32),
    /// `Do` and `OnExit` hold an index into `Content::tree_actions`.
    Do(u32),
    OnExit(u32),
    Wait(f64),
    Until(Test),
    Store(Key, Test),
    GoTo {
        to: Goal,
        within: f32,
        run: bool,
        or_nearest: bool,
    },
    Face(Goal),
    Animate {
        animation: Name,
        seconds: Option<f64>,
    },
    Interact,
    /// A task that the game has registered.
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
    /// The changes that could alter the expression's value.
    pub wake: Wake,
    /// The blackboard entries that the expression may read.
    pub entries: Vec<Key>,
}
