//! Internal to Pique: the social library, which packs use as `pique:social`.

macro_rules! files {
    ($($path:literal,)*) => { &[$(($path, include_str!($path)),)*] };
}

/// The path and the text of each of the pack's files.
pub const FILES: &[(&str, &str)] = files![
    "danger/alarm.ron",
    "danger/fight.ron",
    "danger/panic.ron",
    "danger/principal.ron",
    "guards/bodies.ron",
    "guards/cameras.ron",
    "guards/distractions.ron",
    "guards/dog.ron",
    "guards/shifts.ron",
    "guards/weapons.ron",
    "pack.ron",
    "party_life/drinks.ron",
    "party_life/mingling.ron",
    "people/bystanders.ron",
    "people/player.ron",
    "people/security.ron",
    "suspicion/areas.ron",
    "suspicion/conduct.ron",
    "suspicion/disguises.ron",
    "suspicion/witnesses.ron",
    "voices/bystanders.ron",
    "voices/guards.ron",
    "voices/guests.ron",
    "voices/staff.ron",
];
