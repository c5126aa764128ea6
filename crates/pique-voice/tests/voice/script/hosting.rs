//! A host can bind a script at load, pace it, own its variables, and save it.

use pique_voice::script::{Event, Globals, ScriptErrorKind, Value, Variable};

use super::*;

/// A host that owns the variable `world.alarm`.
#[derive(Clone, Debug, Default, PartialEq)]
struct World {
    alarm: Value,
    rest: Standalone,
}

impl Host for World {
    fn read(&self, variable: &Variable) -> Option<Value> {
        (variable.name == "world.alarm").then(|| self.alarm.clone())
    }

    fn write(&mut self, variable: &Variable, value: &Value) -> bool {
        (variable.name == "world.alarm").then(|| self.alarm = value.clone()).is_some()
    }

    fn event(&mut self, event: &Event, arguments: &[Value]) {
        self.rest.event(event, arguments);
    }

    fn globals(&mut self) -> &mut Globals {
        &mut self.rest.globals
    }

    fn random(&mut self) -> &mut Random {
        &mut self.rest.random
    }
}

struct Fixture {
    script: Script,
    world: World,
    conversation: Conversation,
}

impl Fixture {
    fn new(text: &str, label: Option<&str>) -> Self {
        let (script, mut world) = (compile(text), World::default());
        Self { conversation: Conversation::start(&script, label, &mut world).unwrap(), script, world }
    }

    fn step(&mut self) -> String {
        step(&mut self.conversation, &self.script, &mut self.world).unwrap()
    }
}

#[test]
fn a_script_lists_what_a_loader_must_bind() {
    fn shareable(_: &(impl Send + Sync)) {}
    let text = "Leader: Go, {Scout}.\n[set world.alarm {Leader.rank} > {WORLD.alarm}]\n[event Cue.Now `Go`, -2, {scout}]\nScout: Yes.";
    let script = compile(text);
    shareable(&script);
    let at = |span: pique_core::source::Span| &text[span.range()];
    assert_eq!(
        script.speakers().iter().map(|it| (it.index, at(it.span))).collect::<Vec<_>>(),
        [(0, "Leader"), (1, "Scout")]
    );
    let variables: Vec<_> = script.variables().map(|it| (it.index, it.read.map(at), it.written.map(at))).collect();
    let alarm = (1, Some("WORLD.alarm"), Some("world.alarm"));
    assert_eq!(variables, [(0, Some("Scout"), None), alarm, (2, Some("Leader.rank"), None)]);
    let [event] = script.events() else { panic!("one event") };
    assert_eq!((event.name.as_str(), at(event.span)), ("Cue.Now", "Cue.Now"));
    let arguments: Vec<_> = event.arguments.iter().map(|it| (at(it.span), it.literal().cloned())).collect();
    assert_eq!(arguments, [("`Go`", Some(Value::Name("Go".into()))), ("-2", Some(Value::Int(-2))), ("{scout}", None)]);
}

#[test]
fn nothing_after_a_line_happens_until_the_host_advances() {
    let mut fixture =
        Fixture::new("A: one\n[event Bang 1 + 1, \"a, b\"]\n[set world.alarm 1]\n* go\n  [set world.alarm 2]", None);
    assert_eq!(fixture.step(), "one");
    assert_eq!(fixture.world, World::default());
    assert_eq!([fixture.step(), fixture.step()], ["<go>", "<go>"]);
    assert_eq!(fixture.world.rest.events, [("Bang".to_owned(), vec![Value::Int(2), Value::Text("a, b".into())])]);
    fixture.conversation.choose(&fixture.script, 0).unwrap();
    assert_eq!(fixture.world.alarm, Value::Int(1));
    assert_eq!([fixture.step(), fixture.step()], ["END", "END"]);
    assert_eq!(fixture.world.alarm, Value::Int(2));
}

#[test]
fn looking_ahead_for_choices_leaves_no_trace() {
    let text = "A: one\nA: two\n[event E]\n[random]\n[set global.g 1]\n[endrandom]\n[set world.alarm {global.g}]\n[if {world.alarm}]\n* a\n[endif]";
    let mut fixture = Fixture::new(text, None);
    for expected in [false, true] {
        fixture.step();
        assert_eq!(fixture.conversation.choices_follow(&fixture.script, &mut fixture.world), expected);
        assert_eq!(fixture.world, World::default());
    }
}

#[test]
fn the_host_is_asked_first_and_may_claim_a_write() {
    let mut fixture = Fixture::new("A: {world.alarm}\n[set world.alarm 5]\n[set own 6]\nA: {world.alarm}", None);
    fixture.world.alarm = Value::Int(4);
    fixture.conversation.set(&fixture.script, "world.alarm", Value::Int(9));
    assert_eq!([fixture.step(), fixture.step()], ["4", "5"]);
    assert_eq!(
        ["world.alarm", "own"].map(|name| fixture.conversation.get(&fixture.script, name)),
        [9, 6].map(Value::Int)
    );
}

#[test]
fn an_error_ends_the_conversation() {
    let mut fixture = Fixture::new("A: {world.alarm}\nA: unreached", None);
    fixture.world.alarm = Value::Float(f64::NAN);
    let run_time_error = fixture.conversation.advance(&fixture.script, &mut fixture.world).unwrap_err();
    assert_eq!(run_time_error.to_string(), "`world.alarm` is not a finite number");
    assert_eq!(fixture.step(), "END");
}

#[test]
fn globals_outlive_a_conversation_and_other_variables_do_not() {
    let mut fixture = Fixture::new("[set Global.n {global.N} + 1]\n[set n {n} + 1]\nA: {global.n} {n}", None);
    assert_eq!(fixture.step(), "1 1");
    fixture.conversation = Conversation::start(&fixture.script, None, &mut fixture.world).unwrap();
    assert_eq!(fixture.step(), "2 1");
    assert_eq!(fixture.world.rest.globals.get("N"), Value::Int(2));
    assert!(!fixture.conversation.set(&fixture.script, "global.n", Value::Int(0)));
}

#[test]
fn the_header_runs_before_any_label_and_can_be_overridden() {
    let mut fixture = Fixture::new(TOLL_GATE, Some("HAGGLE"));
    assert_eq!(fixture.step(), "<Pay|Plead|Turn back>");
    assert!(fixture.conversation.set(&fixture.script, "toll", Value::Int(1)));
    assert!(!fixture.conversation.set(&fixture.script, "tol", Value::Int(1)));
    fixture.conversation.restart(&fixture.script, None).unwrap();
    let Ok(Step::Line(speech)) = fixture.conversation.advance(&fixture.script, &mut fixture.world) else {
        panic!("a line")
    };
    assert_eq!((speech.speaker.name.as_str(), speech.display_name.as_deref()), ("Keeper", Some("Keeper of the Gate")));
    assert_eq!((speech.text.as_str(), &*speech.line.id), ("That will be 1 crown.", "0001"));

    let run_time_error = Conversation::start(&fixture.script, Some("hagle"), &mut fixture.world).unwrap_err();
    assert_eq!(run_time_error.message, "the script `test` has no label `hagle`: did you mean `haggle`?");
}

#[test]
fn a_choice_out_of_range_is_an_error_that_changes_nothing() {
    let mut fixture = Fixture::new("A: q\n* a\n* b", None);
    fixture.step();
    assert_eq!(fixture.conversation.choose(&fixture.script, 0).unwrap_err().kind, ScriptErrorKind::NoSuchChoice);
    fixture.step();
    let before = fixture.conversation.clone();
    let run_time_error = fixture.conversation.choose(&fixture.script, 2).unwrap_err();
    assert_eq!(run_time_error.message, "there is no choice 2: those on offer are numbered 0 to 1");
    assert_eq!(fixture.conversation, before);
}

#[test]
fn choices_remember_being_taken() {
    let mut fixture = Fixture::new(":top\n* a\n* b\n  [goto top]", None);
    fixture.step();
    fixture.conversation.choose(&fixture.script, 1).unwrap();
    let Ok(Step::Choices(choices)) = fixture.conversation.advance(&fixture.script, &mut fixture.world) else {
        panic!("a menu")
    };
    assert_eq!([choices[0].taken, choices[1].taken], [false, true]);
}

#[test]
fn a_conversation_saved_at_every_step_plays_the_same() {
    let mut fixture = Fixture::new(TOLL_GATE, None);
    *fixture.world.random() = Random::new(5);
    let (mut steps, mut choices) = (Vec::new(), [1, 1, 0].into_iter());
    while !fixture.conversation.has_ended() {
        steps.push(fixture.step());
        let saved = postcard::to_stdvec(&fixture.conversation).unwrap();
        assert!(saved.len() < 64, "{} bytes", saved.len());
        fixture.conversation = postcard::from_bytes(&saved).unwrap();
        if fixture.conversation.choices_on_offer() > 0 {
            fixture.conversation.choose(&fixture.script, choices.next().unwrap()).unwrap();
        }
    }
    assert_eq!(steps.join(" "), try_play(&fixture.script, 5, &[1, 1, 0]).unwrap());
}

#[test]
fn a_conversation_survives_new_comments_but_refuses_a_changed_script() {
    let mut fixture = Fixture::new("A: one\nA: two", None);
    fixture.step();
    let changed = compile("A: zero\nA: one\nA: two");
    assert_eq!(
        fixture.conversation.advance(&changed, &mut fixture.world).unwrap_err().kind,
        ScriptErrorKind::WrongScript
    );
    fixture.script = compile("# note\r\nA: one\r\n\r\nA: two");
    assert_eq!(fixture.step(), "two");
}

#[test]
fn damaged_positions_in_a_save_are_an_error() {
    let mut fixture = Fixture::new(TOLL_GATE, None);
    for position in [0, u32::MAX] {
        let mut saved = serde_json::to_value(&fixture.conversation).unwrap();
        saved["offered"] = serde_json::json!([position]);
        let mut damaged: Conversation = serde_json::from_value(saved).unwrap();
        assert_eq!(damaged.choose(&fixture.script, 0).unwrap_err().kind, ScriptErrorKind::WrongScript);
        assert_eq!(
            damaged.advance(&fixture.script, &mut fixture.world).unwrap_err().kind,
            ScriptErrorKind::WrongScript
        );
    }
}
