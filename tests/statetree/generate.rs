//! Generates random trees that use every feature, as RON.

use pique_core::Random;

pub const FLAGS: u32 = 4;
pub const EVENTS: [&str; 2] = ["ping", "pong"];

/// One tree in two forms: with links, and with the linked states written inline.
pub struct Generated {
    pub linked: String,
    pub inline: String,
}

pub fn generate(seed: u64) -> Generated {
    let mut writer = Writer { random: Random::new(seed), ..Writer::default() };
    let main = writer.tree("Root", 3, true);
    let sub = writer.tree("Sub", 2, false);
    let data = r#"blackboard: {"n": 0, "level": 0}, evaluators: {"level": Level(0)}"#;
    let main = |subtree: &str| main.replace("@ROOT", "$root").replace("@OF", "").replace("@SUB", subtree);
    let linked = format!(
        r#"[Tree({data}, {}), Tree(parameters: {{"n": 0, "level": 0}}, {})]"#,
        main(r#"link: "Sub", bind: {"n": "$n", "level": "$level"}"#),
        sub.replace("@ROOT", "$root").replace("@OF", ""),
    );
    let sub = sub.replace("@ROOT", "Sub").replace("@OF", r#", of: "Sub""#);
    Generated { linked, inline: format!("[Tree({data}, {})]", main(&format!("states: [({sub})]"))) }
}

/// Generates a tree whose root has these `transitions`. With `has_fast_path`, most of its states are leaves with a
/// single task.
pub fn generate_below(transitions: &str, seed: u64, has_fast_path: bool) -> String {
    let mut writer = Writer { random: Random::new(seed), has_fast_path, ..Writer::default() };
    let main = writer.tree("Main", 3, false).replace("@ROOT", "Main").replace("@OF", r#", of: "Main""#);
    let data = r#"blackboard: {"n": 0, "level": 2}"#;
    format!(r#"[Tree(name: "Root", repeat: true, {data}, transitions: [{transitions}], states: [({main})])]"#)
}

#[derive(Default)]
struct Writer {
    random: Random,
    tasks: u32,
    /// The states that have been written so far in the current tree.
    names: Vec<String>,
    subtree_is_placed: bool,
    has_fast_path: bool,
}

impl Writer {
    fn below(&mut self, bound: u32) -> u32 {
        self.random.below(bound)
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len() as u32) as usize]
    }

    fn maybe(&mut self, one_in: u32, write: impl FnOnce(&mut Self) -> String) -> String {
        if self.below(one_in) == 0 { write(self) + ", " } else { String::new() }
    }

    fn list(&mut self, least: u32, most: u32, mut write: impl FnMut(&mut Self) -> String) -> String {
        let count = least + self.below(most - least + 1);
        format!("[{}]", (0..count).map(|_| write(self)).collect::<Vec<_>>().join(", "))
    }

    fn tree(&mut self, name: &str, depth: u32, may_link: bool) -> String {
        (self.names, self.subtree_is_placed) = (Vec::new(), !may_link);
        let repeat = may_link || self.below(2) == 0;
        let text = format!("name: {name:?}, repeat: {repeat}, {}", self.contents(&[name], depth));
        // Targets are filled in last, so that they can point forward.
        let names = self.names.clone();
        let pieces: Vec<&str> = text.split("@STATE").collect();
        pieces[1..]
            .iter()
            .fold(pieces[0].to_owned(), |text, piece| text + &names[self.below(names.len() as u32) as usize] + piece)
    }

    fn state(&mut self, above: &[&str], depth: u32) -> String {
        let name = format!("{}{}", above[0], self.names.len());
        self.names.push(name.clone());
        let fields = [
            self.maybe(2, |writer| format!("when: {}", writer.condition())),
            self.maybe(9, |writer| format!("unless: {}", writer.condition())),
            self.maybe(4, |writer| format!("weight: {}", writer.below(4))),
            self.maybe(3, |writer| format!("utility: [(score: Level({}), range: (-1, 4))]", writer.below(2))),
            self.maybe(6, |_| "repeat: true".to_owned()),
        ];
        format!("\n(name: {name:?}, {}{})", fields.concat(), self.contents(&[above, &[&name]].concat(), depth))
    }

    fn contents(&mut self, path: &[&str], depth: u32) -> String {
        let is_leaf = depth == 0 || (path.len() > 1 && self.below(3) == 0);
        let rarely = if is_leaf { 2 } else { 10 };
        let (tasks, most, rarer) =
            if self.has_fast_path { (if is_leaf { 1 } else { 30 }, 1, 10) } else { (rarely, 2, 1) };
        let fields = [
            self.maybe(tasks, |writer| format!("tasks: {}", writer.list(1, most, Self::task))),
            self.maybe(rarely * rarer, |writer| format!("run: {}", writer.node(3))),
            self.maybe(3 * rarer, |writer| format!("background: {}", writer.list(1, 2, Self::task))),
            self.maybe(4, |_| "until: Any".to_owned()),
            self.maybe(3 * rarer, |_| "resume: true".to_owned()),
            self.maybe(2, |writer| format!("transitions: {}", writer.list(1, 3, |writer| writer.transition(path)))),
        ];
        if is_leaf {
            return fields.concat() + if std::mem::replace(&mut self.subtree_is_placed, true) { "" } else { "@SUB" };
        }
        let select = self.pick(&["InOrder", "InOrder", "Sequence", "Sequence", "Random", "HighestUtility"]);
        let select = if self.below(6) == 0 { self.pick(&["Itself", "RandomByUtility"]) } else { select };
        let (reactive, states) = (self.below(3) == 0, self.list(2, 3, |writer| writer.state(path, depth - 1)));
        format!("{}select: {select}, reactive: {reactive}, states: {states}", fields.concat())
    }

    fn transition(&mut self, path: &[&str]) -> String {
        let trigger = match self.below(3) {
            0 => format!("when: {}, ", self.condition()),
            1 => format!("on: {}, ", self.pick(&["Success", "Failure", "Completion"])),
            _ => format!("on: Event({:?}), ", self.pick(&EVENTS)) + &self.maybe(4, |_| r#"store: "n""#.to_owned()),
        };
        let delay =
            self.maybe(if self.has_fast_path { 20 } else { 3 }, |writer| format!("delay: {}", 1 + writer.below(6)));
        let may_restart = !delay.is_empty() || trigger.starts_with("on");
        let fields = [
            self.maybe(5, |writer| format!("unless: {}", writer.condition())),
            self.maybe(3, |writer| format!("priority: {}", writer.pick(&["-1", "1", "2"]))),
            self.maybe(5, |_| format!("restart: {may_restart}")),
        ];
        let target = match self.below(12) {
            0 => r#""@ROOT""#.to_owned(),
            1 => format!("{:?}@OF", self.pick(&["$succeed", "$fail"])),
            2 => format!("{:?}, of: {:?}", self.pick(&["$succeed", "$fail"]), self.pick(path)),
            3..6 if path.len() > 1 => format!("{:?}", self.pick(&["$next", "$parent"])),
            _ => r#""@STATE""#.to_owned(),
        };
        format!("({trigger}{delay}{}to: {target})", fields.concat())
    }

    fn condition(&mut self) -> String {
        match self.below(10) {
            0 => format!("From({})", self.below(60)),
            1 => format!(r#"Above("n", {})"#, self.below(3)),
            2 => r#"Above("level", 1)"#.to_owned(),
            3 if self.below(3) == 0 => "PayloadAbove(1)".to_owned(),
            _ => format!("Flag({})", self.below(FLAGS)),
        }
    }

    fn task(&mut self) -> String {
        self.tasks += 1;
        let name = format!("\"t{}\"", self.tasks);
        match self.below(24) {
            0..3 => format!("Hold({name})"),
            3..6 => format!("Fail({name}, {})", self.below(9)),
            6..8 => format!("Await({name}, {})", self.below(FLAGS)),
            8 => format!("Count({name}, {})", self.below(4)),
            9 => format!(r#"Add("n", {})"#, self.pick(&["1", "-1"])),
            10 => format!("Toggle({})", self.below(FLAGS)),
            11 => r#"Request("@STATE")"#.to_owned(),
            12 => format!("Send({:?})", self.pick(&EVENTS)),
            13 => format!("Label({name})"),
            _ => format!("Work({name}, {})", self.below(12)),
        }
    }

    fn node(&mut self, depth: u32) -> String {
        match self.below(if depth == 0 { 4 } else { 11 }) {
            0 | 1 => format!("Task({})", self.task()),
            2 => format!("Check({})", self.condition()),
            3 => format!("Wait({})", self.below(8)),
            4..8 => {
                let kinds = ["Sequence", "ReactiveSequence", "Fallback", "ReactiveFallback", "Parallel", "Race"];
                format!("{}({})", self.pick(&kinds), self.list(2, 3, |writer| writer.node(depth - 1)))
            }
            8 => format!("{}({})", self.pick(&["Invert", "Optional", "Forever"]), self.node(depth - 1)),
            _ => {
                let kind = self.pick(&["Repeat", "Retry", "Timeout", "Cooldown"]);
                format!("{kind}({}, {})", 1 + self.below(6), self.node(depth - 1))
            }
        }
    }
}
