//! Runs the steps of `docs/tutorial.md`, and checks that they print what the page shows.

#[test]
fn the_tutorial_works_as_written() {
    let page = std::fs::read_to_string(crate::root().join("docs/tutorial.md")).unwrap();
    let (folder, mut commands) = (tempfile::tempdir().unwrap(), 0);
    for [prose, block] in page.split("```").collect::<Vec<_>>().as_chunks().0 {
        if let Some(text) = block.strip_prefix("ron") {
            // The last code span before a RON block is the name of its file.
            std::fs::write(folder.path().join(prose.rsplit('`').nth(1).unwrap()), text).unwrap();
            continue;
        }
        for step in block.strip_prefix("console").unwrap().split("$ pique ").skip(1) {
            let mut shown = step.lines();
            let ran = crate::pique_in(folder.path(), &shown.next().unwrap().split(' ').collect::<Vec<_>>());
            assert_eq!((ran.status, ran.errors.as_str()), (0, ""));
            let out = ran.out;
            let mut printed = out.lines();
            shown.for_each(|line| {
                assert!(printed.any(|it| it.ends_with(line)), "`{line}` is not in its place in:\n{out}")
            });
            commands += 1;
        }
    }
    assert_eq!(commands, page.matches("\n$ ").count());
    assert!(folder.path().join("heist/mud.ron").exists());
}
