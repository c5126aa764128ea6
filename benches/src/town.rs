//! Generates the benchmark town: the stealth library on the city's rooms, at any size.

use pique_core::Random;

use crate::{Case, Rooms};

/// The furniture is drawn from this list, in which the common pieces appear more than once.
const FURNITURE: [&str; 14] = [
    "AlarmButton",
    "Bar",
    "Chair",
    "Chair",
    "Chair",
    "Closet",
    "HandPump",
    "HidingSpot",
    "HidingSpot",
    "Poker",
    "Table",
    "Telephone",
    "Torch",
    "Urinate",
];
/// Doors are locked and lights are switched this many times a second, for this many seconds.
const CHANGES_PER_SECOND: u32 = 10;
const SECONDS_OF_CHANGES: u32 = 60;

/// Returns the text of a file whose one scenario is called `bench`.
pub(crate) fn text(agents: u32, case: Case) -> String {
    let (definitions, fields) = match case {
        Case::Tell => ("", telling_crowd(agents)),
        // The role needs more members than can ever be found, so the only cost is that of noticing.
        Case::Marks => (
            r#"Interest(name: "Mark", senses: [Sight(range: 5)], roles: [(name: "R", min: 10000, max: 10000)]),"#,
            marked_floor(agents),
        ),
        _ => ("", Town { agents, case, rooms: Rooms::for_agents(agents.max(8)), random: Random::new(1) }.fields()),
    };
    format!(r#"[{definitions} Scenario(name: "bench", seconds: 0, {fields})]"#)
}

/// One guard to 4 m², a hiding place for every two, and a thief in the middle.
fn telling_crowd(agents: u32) -> String {
    let side = (4.0 * f64::from(agents)).sqrt().max(4.0);
    let (middle, spots, guards) = (side / 2.0, agents.div_ceil(2), agents - 1);
    format!(
        r#"level: Open(size: ({side}, {side})), interests: [(interest: "HidingSpot", count: {spots})],
        agents: [(name: "Wren", archetype: "Thief", at: ({middle}, 0, {middle}))],
        crowds: [(archetype: "Guard", count: {guards}, wander: 10)]"#
    )
}

/// One guard to 14 m², and 100 marks for each.
fn marked_floor(agents: u32) -> String {
    let (side, marks) = ((14.4 * f64::from(agents)).sqrt(), 100 * agents);
    format!(
        r#"level: Open(size: ({side}, {side})), interests: [(interest: "Mark", count: {marks})],
        crowds: [(archetype: "Guard", count: {agents}, wander: 8)]"#
    )
}

struct Town {
    agents: u32,
    case: Case,
    rooms: Rooms,
    random: Random,
}

impl Town {
    fn fields(mut self) -> String {
        let (thieves, officers, civilians) = (self.agents.div_ceil(200), self.agents / 20, self.agents / 2);
        let guards = self.agents.saturating_sub(thieves + officers + civilians);
        let crowds = [("Guard", guards), ("Officer", officers), ("Civilian", civilians)]
            .map(|(archetype, count)| format!(r#"(archetype: "{archetype}", count: {count}, wander: 14)"#));
        let (doors, mut script) = (self.doors(), Vec::new());
        let agents: Vec<String> = (0..thieves).map(|index| self.thief(index, &mut script)).collect();
        script.extend(self.cues(doors.len() as u32));
        let lists = [
            ("doors", doors),
            ("lights", self.lights()),
            ("agents", agents),
            ("crowds", crowds.into()),
            ("interests", self.interests()),
            ("script", script),
        ];
        let lists = lists.map(|(field, items)| format!("{field}: [{}]", items.join(",\n")));
        format!("ambient: 0.3, level: {}, {}", self.rooms.level(), lists.join(",\n"))
    }

    /// The column and the row of each room.
    fn each_room(&self) -> impl Iterator<Item = (u32, u32)> + use<> {
        let across = self.rooms.across;
        (0..across).flat_map(move |row| (0..across).map(move |column| (column, row)))
    }

    /// A random point of a room, well clear of its walls.
    fn point_in(&mut self, room: [u32; 2]) -> String {
        let [x, z] = room.map(|index| f64::from(index * Rooms::PITCH) + 1.2 + 4.6 * self.random.unit());
        format!("({x:.2}, 0, {z:.2})")
    }

    fn any_room(&mut self) -> [u32; 2] {
        [(); 2].map(|()| self.random.below(self.rooms.across))
    }

    fn any_point(&mut self) -> String {
        let room = self.any_room();
        self.point_in(room)
    }

    fn doors(&self) -> Vec<String> {
        let mut ends = Vec::new();
        for (column, row) in self.each_room() {
            let wall = |index: u32| f64::from(index * Rooms::PITCH) - 0.5;
            let gap = |index: u32| [Rooms::DOORWAY.start, Rooms::DOORWAY.end].map(|it| index * Rooms::PITCH + it);
            ends.extend((column > 0).then(|| gap(row).map(|z| format!("({}, 0, {z})", wall(column)))));
            ends.extend((row > 0).then(|| gap(column).map(|x| format!("({x}, 0, {})", wall(row)))));
        }
        let door = |(index, [from, to]): (usize, &[String; 2])| {
            format!(r#"(name: "d{index}", from: {from}, to: {to}, on_open: [Run("DoorOpened")])"#)
        };
        ends.iter().enumerate().map(door).collect()
    }

    fn lights(&self) -> Vec<String> {
        let light = |(column, row)| {
            let [x, z] = [column, row].map(|index: u32| f64::from(index * Rooms::PITCH) + 3.5);
            format!(r#"(name: "l{column}_{row}", at: ({x}, 2, {z}), range: 7)"#)
        };
        self.each_room().map(light).collect()
    }

    /// A thief patrols three rooms near each other, with a footstep twice a second and a drop of blood once.
    fn thief(&mut self, index: u32, script: &mut Vec<String>) -> String {
        let (home, last) = (self.any_room(), self.rooms.across - 1);
        let [first, second] = [(); 2].map(|()| {
            let room = home.map(|along| (along + self.random.below(7)).saturating_sub(3).min(last));
            self.point_in(room)
        });
        for (interest, every) in [("Footstep", 0.5), ("BloodDrop", 1.0)] {
            let (time, run) = (self.random.unit(), format!(r#"[Spawn(interest: "{interest}")]"#));
            script.push(format!(r#"(time: {time:.2}, every: {every}, agent: "T{index}", run: {run})"#));
        }
        let at = self.point_in(home);
        format!(r#"(name: "T{index}", archetype: "Thief", at: {at}, patrol: [{first}, {second}, {at}])"#)
    }

    fn interests(&mut self) -> Vec<String> {
        let tripwires = self.agents.div_ceil(if self.case == Case::Tripwires { 10 } else { 100 });
        let mut kinds: Vec<&str> = (0..self.agents.div_ceil(10) * 3)
            .map(|_| FURNITURE[self.random.below(FURNITURE.len() as u32) as usize])
            .collect();
        kinds.extend((0..tripwires).map(|_| "Tripwire").chain((0..self.agents.div_ceil(200)).map(|_| "Corpse")));
        kinds.into_iter().map(|kind| format!(r#"(interest: "{kind}", at: {})"#, self.any_point())).collect()
    }

    /// The cues for one noise a second for each 1,000 agents, for the alarm, and for what the case adds.
    fn cues(&mut self, doors: u32) -> Vec<String> {
        let at_once = self.agents.div_ceil(10_000);
        let every = 1000.0 * f64::from(at_once) / f64::from(self.agents);
        let middle = self.rooms.across / 2 * Rooms::PITCH + 3;
        let mut cues = vec![
            format!(r#"(time: 1, every: {every}, anywhere: {at_once}, run: [Spawn(interest: "Noise")])"#),
            format!(r#"(time: 8, at: ({middle}, 0, {middle}), run: [Run("SoundAlarm")])"#),
        ];
        for pair in 0..CHANGES_PER_SECOND * SECONDS_OF_CHANGES / 2 {
            let changes = match self.case {
                Case::Locks => {
                    let door = self.random.below(doors);
                    ["LockDoor", "UnlockDoor"].map(|action| format!(r#"run: [{action}("d{door}")]"#))
                }
                Case::Switches => {
                    let at = self.any_point();
                    ["LightOff", "LightOn"].map(|action| format!(r#"at: {at}, run: [{action}("$nearest")]"#))
                }
                _ => break,
            };
            for (step, change) in (2 * pair..).zip(changes) {
                cues.push(format!("(time: {}, {change})", f64::from(step) / f64::from(CHANGES_PER_SECOND)));
            }
        }
        cues
    }
}
