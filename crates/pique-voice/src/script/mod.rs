//! Conversations, written in the `.sud` language of the SUDS dialogue system. `docs/sud-scripts.md` is the reference.
//!
//! A [`Script`] is compiled once and shared. A [`Conversation`] is one run of it, which a [`Host`] advances.
//!
//! ```
//! use pique_core::Random;
//! use pique_voice::script::{Conversation, Script, Standalone, Step, Value};
//!
//! let text = "Guard: {coins} {coins}|plural(one=coin,other=coins) to pass.\n* Pay\n* Leave";
//! let script = Script::compile(0, "toll", text, &mut Vec::new()).unwrap();
//! let mut host = Standalone::new(Random::new(7));
//! let mut conversation = Conversation::start(&script, None, &mut host)?;
//! conversation.set(&script, "coins", Value::Int(2));
//!
//! let Step::Line(speech) = conversation.advance(&script, &mut host)? else { panic!() };
//! assert_eq!(speech.text, "2 coins to pass.");
//! let Step::Choices(choices) = conversation.advance(&script, &mut host)? else { panic!() };
//! assert_eq!(choices[1].text, "Leave");
//! conversation.choose(&script, 1)?;
//! assert!(matches!(conversation.advance(&script, &mut host)?, Step::End));
//! # Ok::<(), pique_voice::script::ScriptError>(())
//! ```

mod compile;
mod conversation;
mod error;
mod expression;
mod host;
mod plural;
mod program;
mod template;
mod value;

pub use conversation::{Choice, Conversation, Speech, Step};
pub use error::{ScriptError, ScriptErrorKind};
pub use host::{Globals, Host, Standalone};
pub use program::{Argument, Event, Line, LineKind, Script, Speaker, Variable};
pub use value::{Gender, Value};
