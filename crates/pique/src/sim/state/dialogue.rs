//! The store of running conversations, and of what contextual rules have used up or left open for a reply.

use std::collections::{BTreeMap, VecDeque};

use glam::Vec3;
use pique_core::action::Line;
use pique_core::{AgentId, Name, Random, Tick};
use pique_voice::rules::SharedUsage;
use pique_voice::script::{Conversation, Globals};
use smallvec::SmallVec;

use super::store::store;
use super::{ActivationHandle, Context, RuleContext};

/// The conversation of one activation.
#[derive(Clone, Debug)]
pub(crate) struct ActiveConversation {
    /// The place in the script. It is `None` until the script has started.
    pub progress: Option<Conversation>,
    pub turn: Turn,
    pub random: Random,
    /// The last speaker is `self` in the script's actions.
    pub last_speaker: Option<AgentId>,
}

/// What a conversation is waiting for.
#[derive(Clone, Debug)]
pub(crate) enum Turn {
    /// The script can go on.
    Ready,
    /// A role has a line, which waits until these cues have been given and nobody is speaking.
    LineDue {
        role: u32,
        line: Line,
        cues: Vec<Name>,
        gives_up_at: Tick,
        /// The participants that the script asked about on its way to the line.
        depends_on: SmallVec<[AgentId; 2]>,
    },
    /// An agent is speaking the line with this ticket.
    Speaking(AgentId, u32),
    Choosing {
        player: AgentId,
        gives_up_at: Tick,
    },
}

/// A rule that has run, and that another agent may reply to once its line has ended.
#[derive(Clone, Debug)]
pub(crate) struct ReplyOffer {
    pub speaker: AgentId,
    /// The triggers of the replies, with the most specific first.
    pub triggers: SmallVec<[u64; 2]>,
    /// The metres from which the furthest reply can be made.
    pub reach: f32,
    /// These two are what a reply is raised with.
    pub context: Context,
    pub rule: RuleContext,
    pub stage: ReplyStage,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ReplyStage {
    /// The rule ran in this tick. The line that its speaker spoke before it had this ticket.
    JustRan(u32),
    /// The rule's line is being spoken, with this ticket, to these audiences, until this tick.
    Speaking(u32, u8, Tick),
}

/// A line that has just been begun, and that nobody nearby is to begin too.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RecentLine {
    /// The hash of the words.
    pub key: u64,
    pub position: Vec3,
    /// The last tick at which the line counts as recent.
    pub until: Tick,
}

store! {
    pub(crate) struct Dialogue, saved as SavedDialogue {
        saved {
            conversations: BTreeMap<ActivationHandle, ActiveConversation>,
            /// The `global.` variables that all scripts share.
            script_globals: Globals,
            /// The limits and cooldowns that belong to a faction, an area or the world.
            shared_uses: SharedUsage,
            reply_offers: Vec<ReplyOffer>,
            /// Whether each line lasts until the game answers it.
            has_recorded_voices: bool,
            /// The lines with `no_chorus`, oldest first.
            recent_lines: VecDeque<RecentLine>,
            /// When each situation, by the key of its quota, was last dropped for an agent who was speaking. Only `why`
            /// reads this, so it is no part of the state hash.
            dropped_at: BTreeMap<(AgentId, u64), Tick>,
        }
    }
}

impl Dialogue {
    pub fn has_recorded_voices(&self) -> bool {
        self.has_recorded_voices
    }

    pub fn set_recorded_voices(&mut self, is_on: bool) {
        self.has_recorded_voices = is_on;
    }
    pub fn dropped_at(&self, id: AgentId, situation: u64) -> Option<Tick> {
        self.dropped_at.get(&(id, situation)).copied()
    }

    pub fn record_drop(&mut self, id: AgentId, situation: u64, now: Tick) {
        self.dropped_at.insert((id, situation), now);
    }

    pub fn forget_drops(&mut self, id: AgentId) {
        self.dropped_at.extract_if((id, 0)..=(id, u64::MAX), |_, _| true).for_each(drop);
    }

    pub fn conversation(&self, activation: ActivationHandle) -> Option<&ActiveConversation> {
        self.conversations.get(&activation)
    }

    pub fn conversation_mut(&mut self, activation: ActivationHandle) -> Option<&mut ActiveConversation> {
        self.conversations.get_mut(&activation)
    }

    /// The activations that have a conversation.
    pub fn talking_activations(&self) -> impl Iterator<Item = ActivationHandle> + '_ {
        self.conversations.keys().copied()
    }

    pub fn insert_conversation(&mut self, activation: ActivationHandle, conversation: ActiveConversation) {
        self.conversations.insert(activation, conversation);
    }

    pub fn remove_conversation(&mut self, activation: ActivationHandle) -> Option<ActiveConversation> {
        self.conversations.remove(&activation)
    }

    pub fn script_globals_mut(&mut self) -> &mut Globals {
        &mut self.script_globals
    }

    pub fn shared_uses(&self) -> &SharedUsage {
        &self.shared_uses
    }

    pub fn shared_uses_mut(&mut self) -> &mut SharedUsage {
        &mut self.shared_uses
    }

    pub fn add_recent_line(&mut self, line: RecentLine, now: Tick) {
        while self.recent_lines.pop_front_if(|oldest| oldest.until < now).is_some() {}
        self.recent_lines.push_back(line);
    }

    pub fn recent_lines(&self, now: Tick) -> impl Iterator<Item = &RecentLine> {
        self.recent_lines.iter().filter(move |line| line.until >= now)
    }

    pub fn add_reply_offer(&mut self, offer: ReplyOffer) {
        self.reply_offers.push(offer);
    }

    pub fn take_reply_offers(&mut self) -> Vec<ReplyOffer> {
        std::mem::take(&mut self.reply_offers)
    }

    /// Puts back the offers whose lines are still being spoken, ahead of any newer ones.
    pub fn return_reply_offers(&mut self, mut waiting: Vec<ReplyOffer>) {
        waiting.append(&mut self.reply_offers);
        self.reply_offers = waiting;
    }
}
