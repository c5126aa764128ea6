//! The tasks and conditions of a pack's trees, as written and as compiled.

use pique_core::action::{ActionCompiler, ActionSource};
use pique_core::expression::{Expression, Party};
use pique_core::source::{Raw, Span, Text};
use pique_core::{DefinitionId, Name, Number, Point};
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
#[serde(rename = "goal", deny_unknown_fields)]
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
    At(Text),
    Nearest(Text),
    Trail,
    Best {
        around: Box<GoalSource>,
        radius: Number,
        spacing: Option<Number>,
        when: Option<Text>,
        score: Option<Text>,
        until: Option<Text>,
    },
}

impl GoalSource {
    /// The goal as text, which does not depend on where in a file it stands.
    pub(super) fn as_written(&self) -> String {
        match self {
            Self::Post | Self::Interest | Self::Enemy | Self::Trail => format!("{self:?}"),
            Self::Point(x, y, z) => format!("Point({}, {}, {})", x.value, y.value, z.value),
            Self::NearEnemy(metres) => format!("NearEnemy({})", metres.value),
            Self::AwayFromEnemy(metres) => format!("AwayFromEnemy({})", metres.value),
            Self::Around(metres) => format!("Around({})", metres.value),
            Self::AwayFromInterest(metres) => format!("AwayFromInterest({})", metres.value),
            Self::WhereEnemyWent(metres) => format!("WhereEnemyWent({})", metres.value),
            Self::At(party) => format!("At({:?})", party.value),
            Self::Nearest(interest) => format!("Nearest({:?})", interest.value),
            Self::Best { .. } => "Best".to_owned(),
        }
    }

    /// Compiles any goal but a `Best`, which only a tree can. A goal that has an error becomes `Post`.
    pub(super) fn compile(&self, actions: &mut ActionCompiler<'_>) -> Goal {
        let problems = &mut *actions.problems;
        match self {
            Self::At(party) => problems.ok(Party::compile(party, actions.setting)).map_or(Goal::Post, Goal::At),
            Self::Nearest(name) => {
                problems.find("interest", &actions.setting.vocabulary.interests, name).map_or(Goal::Post, Goal::Nearest)
            }
            Self::Trail => Goal::Trail,
            Self::Best { radius, .. } => {
                problems.error(radius.span, "a `Best` cannot be `around` another `Best`");
                Goal::Post
            }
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
    At(Party),
    /// The instance of this interest to which the route is shortest.
    Nearest(DefinitionId),
    /// As `Interest`, but a walk goes on from mark to mark, to the end of the trail.
    Trail,
    Best(Box<PlaceQuery>),
}

/// A choice of the best point near another goal.
pub(crate) struct PlaceQuery {
    pub around: Goal,
    pub radius: f32,
    /// The metres between the points that are tried.
    pub spacing: f32,
    pub when: Option<Test>,
    pub score: Option<Test>,
    /// A walk to the chosen point ends early once this holds of that point.
    pub until: Option<Test>,
    pub reads_unseen: bool,
    pub reads_reservations: bool,
    /// Identifies the query's batched rays, in memory and in a save.
    pub key: u64,
    pub span: Span,
}

impl PlaceQuery {
    /// The most points from the centre to the rim, and how many there are unless `spacing` says otherwise.
    pub const MAX_RINGS: f32 = 32.0;
    pub const DEFAULT_RINGS: f32 = 12.0;

    /// Roughly the work of the query, in the unit of the path budget.
    pub fn work(&self) -> u32 {
        const WORK_PER_POINT: f32 = 8.0;
        let rings = self.radius / self.spacing;
        (std::f32::consts::PI * rings * rings * WORK_PER_POINT) as u32 + 32
    }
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
