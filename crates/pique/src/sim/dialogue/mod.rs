//! What agents say: single lines, contextual rules (barks) and their replies, and scripted conversations.

mod conversation;
mod redaction;
mod replies;
mod rule_query;
mod rules;
mod script_host;
mod speech;

pub(crate) use conversation::{advance_conversations, cut_conversation_line, start_conversation, take_choice};
pub(crate) use replies::offer_replies;
pub(crate) use rule_query::{RuleQuery, may_answer, quota_spent, situations_for};
pub(crate) use rules::{queue_situation, raise_situation, record_drops, swap_animation};
pub(crate) use speech::{answer_line, say, say_template, stop_speaking, time_out_line};
