//! The saved forms of place queries, of what each faction has seen, of link walks, and of instances' obstacles and lights.

use pique_level::{Block, Crossing, LinkId, ObstacleKind};

use super::codec::{SaveReader, SaveWriter, Stored, choice, corrupt, record, require};
use crate::api::Error;
use crate::sim::state::{
    BatchedQuery, CELLS_PER_TILE, Destination, Lamp, LinkStage, LinkWalk, QueryRequest, RayBatch, Reservation, SeenTile,
};

record!(RayBatch { lines, answers });
record!(SeenTile { ticks } where |tile, _| tile.ticks.len() == CELLS_PER_TILE);
record!(QueryRequest { agent, work, reads_unseen, reads_reservations });
record!(Reservation { point, made_at });
record!(BatchedQuery { points, known, asked });
record!(Lamp { position, range, brightness, direction, cosine } where |lamp, _| lamp.range > 0.0 && lamp.brightness >= 0.0);
record!(Block { kind, centre, facing, size } where |block, _| {
    (block.facing.length() - 1.0).abs() < 0.1 && block.size.min_element() > 0.0 && block.size.max_element() <= Block::LARGEST
});
choice!(ObstacleKind { 0 => Wall, 1 => Cover { height }, 2 => Window, 3 => Water, });
record!(Destination { to, within, speed });
record!(LinkWalk { crossing, stage, destination, tries });
choice!(LinkStage { 0 => Approaching, 1 => Waiting { serial }, 2 => Crossing { from, to, began_at, ends_at }, });
record!(Crossing { link, is_reversed });

/// A link is saved as its index. If a patch has changed the links, whoever comes to one that is not there plans again.
impl Stored for LinkId {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.put(&self.0);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.take().map(Self)
    }
}
