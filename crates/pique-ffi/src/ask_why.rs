//! The calls that explain why an agent is, or is not, doing something.

use std::ffi::c_char;

use pique::{InterestId, Question};

use crate::buffers::{Buffer, lend_text};
use crate::changes::{PiqueFact, situation};
use crate::handles::{PiqueAgent, PiqueInterest, PiqueWorld, agent_id, optional_agent, read_world};
use crate::pointers::{output, text};
use crate::status::{CallResult, PiqueStatus};

/// The answer to a question. Its texts are lent until this thread's next question.
#[repr(C)]
pub struct PiqueExplanation {
    /// The verdict, and then one finding a line.
    pub text: *const c_char,
    /// The same as JSON.
    pub json: *const c_char,
    /// Whether the agent is in the interest or the state, or has a rule that would run.
    pub holds: bool,
}

unsafe fn ask(
    world: PiqueWorld,
    agent: PiqueAgent,
    answer: *mut PiqueExplanation,
    question: impl FnOnce() -> CallResult<Question>,
) -> PiqueStatus {
    read_world(world, |world| {
        let (answer, found) = (unsafe { output(answer, "answer") }?, world.why(agent_id(agent), question()?)?);
        let json = lend_text(Buffer::ExplanationJson, &serde_json::to_string(&found).unwrap_or_default());
        answer.write(PiqueExplanation {
            text: lend_text(Buffer::Explanation, &found.to_string()),
            json,
            holds: found.holds,
        });
        Ok(())
    })
}

/// Says why an agent is, or is not, in an instance.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_why_interest(
    world: PiqueWorld,
    agent: PiqueAgent,
    interest: PiqueInterest,
    answer: *mut PiqueExplanation,
) -> PiqueStatus {
    unsafe { ask(world, agent, answer, || Ok(Question::Interest(InterestId(interest)))) }
}

/// Says why an agent is, or is not, in a state of its tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_why_state(
    world: PiqueWorld,
    agent: PiqueAgent,
    state: *const c_char,
    answer: *mut PiqueExplanation,
) -> PiqueStatus {
    unsafe { ask(world, agent, answer, || Ok(Question::State(text(state, "state")?.into()))) }
}

/// Says which rule would answer a situation, and why no other. The target may be 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_why_situation(
    world: PiqueWorld,
    agent: PiqueAgent,
    name: *const c_char,
    target: PiqueAgent,
    facts: *const PiqueFact,
    count: usize,
    answer: *mut PiqueExplanation,
) -> PiqueStatus {
    unsafe {
        ask(world, agent, answer, || Ok(Question::Situation(situation(name, facts, count)?, optional_agent(target))))
    }
}
