//! The tutorial's steps are read from its page, and do what it says.

#[test]
fn the_tutorial_works_as_written() {
    let page = std::fs::read_to_string(super::root().join("docs/tutorial.md")).unwrap();
    let (folder, mut commands) = (tempfile::tempdir().unwrap(), 0);
    for [prose, block] in page.split("```").collect::<Vec<_>>().as_chunks().0 {
        if let Some(text) = block.strip_prefix("ron") {
            // The sentence before a file ends with its name.
            std::fs::write(folder.path().join(prose.rsplit('`').nth(1).unwrap()), text).unwrap();
            continue;
        }
        for step in block.strip_prefix("console").unwrap().split("$ pique ").skip(1) {
            let mut shown = step.lines();
            let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_pique"));
            let ran = command.current_dir(&folder).args(shown.next().unwrap().split(' ')).assert().success().stderr("");
            let out = String::from_utf8_lossy(&ran.get_output().stdout);
            let mut told = out.lines();
            shown
                .for_each(|line| assert!(told.any(|it| it.ends_with(line)), "`{line}` is not in its place in:\n{out}"));
            commands += 1;
        }
    }
    assert_eq!(commands, page.matches("\n$ ").count());
    assert!(folder.path().join("heist/mud.ron").exists());
}
