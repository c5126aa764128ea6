//! The codes of facts that refer to an agent, an instance or a point.
//!
//! Such a fact is an `f64` like any other, so that it is stored, compared and saved by the same code. The code 0 refers
//! to nothing.

use crate::{AgentId, InterestId, key_of};

/// With this bit set and the next one clear, any 61 lower bits make a finite number that is not 0.
const MARK: u64 = 1 << 62;
const PAYLOAD_BITS: u32 = 61;
const SLOT_BITS: u32 = PAYLOAD_BITS - u32::BITS;

fn pack(payload: u64) -> f64 {
    f64::from_bits(MARK | (payload % (1 << PAYLOAD_BITS)))
}

fn unpack(code: f64) -> Option<u64> {
    (code != 0.0).then(|| code.to_bits() % (1 << PAYLOAD_BITS))
}

/// Returns the code of a fact that refers to an agent.
pub fn agent_code(id: AgentId) -> f64 {
    pack(u64::from(id.generation()) << SLOT_BITS | u64::from(id.slot() % (1 << SLOT_BITS)))
}

/// The reverse of [`agent_code`]. The agent may have despawned.
pub fn agent_of(code: f64) -> Option<AgentId> {
    unpack(code).map(|bits| AgentId::new((bits % (1 << SLOT_BITS)) as u32, (bits >> SLOT_BITS) as u32))
}

/// Returns the code of a fact that refers to an instance.
pub fn instance_code(id: InterestId) -> f64 {
    pack(id.0)
}

/// The reverse of [`instance_code`]. The instance may have been removed.
pub fn instance_of(code: f64) -> Option<InterestId> {
    unpack(code).map(InterestId)
}

/// Returns the code of a fact that holds a point. The code is a hash, so the world keeps the point, as it does a text.
pub fn point_code(point: [f32; 3]) -> f64 {
    // Adding 0.0 turns -0.0 into 0.0, so that equal points have equal codes.
    pack(key_of(point.map(|metres| (metres + 0.0).to_le_bytes()).as_flattened()))
}
