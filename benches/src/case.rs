//! The list of the built-in workloads.

/// A workload: the city, the town, or a variation of one that stresses one part of the simulation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Case {
    /// The plain city.
    #[default]
    City,
    /// Every two seconds there is an explosion that everyone hears and stops for.
    Explosion,
    /// Everyone is in one open square.
    Packed,
    /// There are ten more interests for each agent, which nobody may use.
    Dormant,
    /// The crowd is two hostile halves, so every agent is a sight target for half of its neighbours.
    Watched,
    /// Trips cross the whole level.
    Trips,
    /// There are too few agents to share between threads.
    Few,
    /// A game moves the city's bodies and casts its rays.
    Hosted,
    /// A text fact gets a new value in every tick.
    Texts,
    /// The stealth library, with doors, lights and an alarm.
    Town,
    /// The town has ten times as many `Touch` interests.
    Tripwires,
    /// Ten of the town's doors are locked or unlocked each second.
    Locks,
    /// Ten of the town's lights are switched each second.
    Switches,
    /// The town is a tight crowd of guards who know of many things, and keep telling each other.
    Tell,
    /// The town is a few guards among more marks than they can remember.
    Marks,
}

impl Case {
    /// Every case, with its name, its default number of agents and its help text.
    pub const ALL: [(Self, &str, u32, &str); 15] = [
        (Self::City, "city", 10_000, "The city as it is"),
        (Self::Explosion, "explosion", 10_000, "Everyone hears one explosion every 2 s: read the worst tick"),
        (Self::Packed, "packed", 5_000, "Everyone is in one open square, 50 m across"),
        (Self::Dormant, "dormant", 10_000, "There are 10 more interests for each agent, which nobody may use"),
        (Self::Watched, "watched", 10_000, "Every agent is a sight target for half of the others"),
        (Self::Trips, "trips", 10_000, "Trips cross the whole level: give one with --map"),
        (Self::Few, "few", 50, "A small world, on 1 thread and on 8"),
        (Self::Hosted, "hosted", 10_000, "A game moves the city's bodies and casts its rays"),
        (Self::Texts, "texts", 50, "A text fact gets a new value in every tick: read the bytes"),
        (Self::Town, "town", 2_000, "The stealth library, with doors, lights, thieves and an alarm"),
        (Self::Tripwires, "tripwires", 2_000, "The town, with 10 tripwires for 100 agents"),
        (Self::Locks, "locks", 2_000, "The town, with 10 doors locked or unlocked each second"),
        (Self::Switches, "switches", 2_000, "The town, with 10 lights switched each second"),
        (Self::Tell, "tell", 500, "A tight crowd of guards keep telling each other of many hiding places"),
        (Self::Marks, "marks", 10, "Each guard passes more marks than he can remember"),
    ];

    /// Returns the case's name on the command line.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// Returns the case's default number of agents.
    pub fn agents(self) -> u32 {
        Self::ALL[self as usize].2
    }

    /// Returns whether the case is built on the stealth library, and not on the city's own definitions.
    pub fn is_town(self) -> bool {
        matches!(self, Self::Town | Self::Tripwires | Self::Locks | Self::Switches | Self::Tell | Self::Marks)
    }

    /// Returns whether the case can run on a level from a file.
    pub fn takes_a_map(self) -> bool {
        !(self.is_town() || matches!(self, Self::Packed | Self::Hosted))
    }
}
