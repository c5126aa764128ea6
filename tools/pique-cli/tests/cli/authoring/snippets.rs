//! Runs the shell snippets of the README and the manual.
//!
//! A page's snippets run in order, in a folder of their own that has the repository's `content`. A `ron` or `sud` block
//! becomes a file if the prose before it ends with "as `NAME`:". The lines of a `text` block that follows a snippet, like
//! those under a `$` in a `console` block, must be in what it prints.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::root;

/// The commands that build or install something take too long to run here. Each stands with the script that runs it,
/// and the words with which that script does so.
const RUN_BY_CI: [(&str, &str, &str); 9] = [
    ("cargo run -p pique-demo", "run", "$built/pique-demo"),
    ("cargo test --workspace --exclude pique-bevy", "run", "cargo test --workspace --exclude pique-bevy"),
    ("cargo install --locked --path tools/pique-cli", "install", "--path pique-cli-"),
    ("cargo build --release -p pique-ffi", "engines", "-p pique-ffi"),
    ("cc -I crates/pique-ffi/include", "engines", "libpique_ffi.a\" -lm"),
    ("pip install './crates/pique-py", "python", "--manifest-path crates/pique-py/Cargo.toml"),
    ("cargo bench-only", "run", "-p pique-cli --no-default-features"),
    // The fuzz targets are compiled, and are not run.
    ("cargo install --locked cargo-fuzz", "fuzz", "fuzz/Cargo.toml"),
    ("cargo fuzz run", "fuzz", "fuzz/Cargo.toml"),
];

/// Runs one line of a snippet, and returns what it printed.
fn run(line: &str, folder: &Path) -> String {
    if let Some((_, script, words)) = RUN_BY_CI.iter().find(|(start, ..)| line.starts_with(start)) {
        assert!(std::fs::read_to_string(root().join(".ci").join(script)).unwrap().contains(words), "{line}");
        return String::new();
    }
    let line = line.replace("cargo run --release -- ", "pique ");
    let arguments = line.strip_prefix("pique ").unwrap_or_else(|| panic!("nothing runs `{line}`"));
    let mut shell = Command::new("sh");
    shell.current_dir(folder).args(["-c", &format!("exec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_pique")]);
    if arguments.starts_with("inspect ") {
        let mut server = shell.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let address = BufReader::new(server.stdout.take().unwrap()).lines().next();
        server.kill().and_then(|()| server.wait()).unwrap();
        assert!(address.is_some_and(|it| it.unwrap().starts_with("http://127.0.0.1:")), "{line}");
        return String::new();
    }
    let output = shell.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success() && !errors.contains("warning"), "{line}\n{out}{errors}");
    out
}

fn assert_printed<'a>(shown: impl Iterator<Item = &'a str>, out: &str) {
    let mut printed = out.lines();
    for line in shown.filter(|it| !it.is_empty()) {
        assert!(printed.any(|it| it.ends_with(line)), "`{line}` is not in its place in:\n{out}");
    }
}

/// Returns the number of commands on the page.
fn run_page(page: &Path) -> usize {
    let text = std::fs::read_to_string(page).unwrap().replace("\\\n", "");
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(root().join("content"), folder.path().join("content")).unwrap();
    let (mut commands, mut last_output) = (0, None);
    for [prose, block] in text.split("```").collect::<Vec<_>>().as_chunks().0 {
        let (language, body) = block.split_once('\n').unwrap();
        let mut run = |line: &str| {
            commands += 1;
            run(line, folder.path())
        };
        let file = prose.trim_end().strip_suffix("`:").and_then(|it| it.rsplit_once(" as `"));
        match (language, file, last_output.take()) {
            ("sh", ..) => last_output = body.lines().map(run).reduce(|all, out| all + &out),
            ("console", ..) => {
                for mut step in body.split("$ ").skip(1).map(str::lines) {
                    let out = run(step.next().unwrap());
                    assert_printed(step, &out);
                }
            }
            (_, Some((_, name)), _) => {
                let path = folder.path().join(name);
                std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, body)).unwrap();
            }
            ("text", _, Some(out)) => assert_printed(body.lines(), &out),
            _ => {}
        }
    }
    commands
}

#[test]
fn every_shell_snippet_works_and_prints_what_its_page_shows() {
    let pages = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|it| it == "md")).chain([root().join("README.md")]);
    // `pique test content/stealth` and the manual's sweep are slow in a debug build.
    let is_slow = |page: &Path| page.ends_with("experiments.md") || page.ends_with("stealth-library.md");
    let is_thorough = pique_core::testing::sampling() == 1;
    let commands: usize = pages.filter(|page| is_thorough || !is_slow(page)).map(|page| run_page(&page)).sum();
    assert!(commands >= 30, "{commands}");
}
