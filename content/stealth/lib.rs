//! Internal to Pique: the stealth library, which packs use as `pique:stealth`.

macro_rules! files {
    ($($path:literal,)*) => { &[$(($path, include_str!($path)),)*] };
}

/// The path and the text of each of the pack's files.
pub const FILES: &[(&str, &str)] = files![
    "agents/civilian.ron",
    "agents/guard.ron",
    "fighting/alarm.ron",
    "fighting/backup.ron",
    "fighting/gunfire.ron",
    "fighting/hiding_places.ron",
    "fighting/search.ron",
    "fighting/table.ron",
    "fighting/telephone.sud",
    "idling/bar.ron",
    "idling/chair.ron",
    "idling/phone.ron",
    "idling/piss.ron",
    "idling/poker.ron",
    "idling/poker.sud",
    "idling/pump.ron",
    "idling/street_lamps.ron",
    "noticing/bottle.ron",
    "noticing/bullet_hole.ron",
    "noticing/corpse.ron",
    "noticing/footsteps.ron",
    "noticing/noise.ron",
    "noticing/noise.sud",
    "noticing/trails.ron",
    "pack.ron",
    "putting_right/door.ron",
    "putting_right/tripwire.ron",
    "putting_right/unconscious.ron",
    "senses/light.ron",
    "senses/sight.ron",
    "senses/sound.ron",
];
