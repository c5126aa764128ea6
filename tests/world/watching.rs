//! The pack watcher misses no edit, however it is saved and whatever becomes of the pack's folder.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use pique::{LoadError, Pack, PackWatcher};

fn text(name: &str) -> String {
    format!(r#"[Interest(name: "{name}")]"#)
}

fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, text)).unwrap();
}

fn watch(pack: &Path) -> PackWatcher {
    PackWatcher::new(pack, &Pack::load(pack).unwrap()).unwrap()
}

/// Polls until the watcher gives a result that passes a test. The deadline only keeps a failure from hanging.
#[track_caller]
fn wait_for(watcher: &mut PackWatcher, is_awaited: impl Fn(Result<Pack, LoadError>) -> bool) {
    let start = Instant::now();
    while !watcher.poll().is_some_and(&is_awaited) {
        assert!(start.elapsed() < Duration::from_secs(60), "a change was missed");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn has(interest: &str) -> impl Fn(Result<Pack, LoadError>) -> bool {
    move |loaded| loaded.is_ok_and(|pack| pack.interests().any(|name| name == interest))
}

#[test]
fn the_watcher_copes_with_renames_and_with_two_writes() {
    let folder = tempfile::tempdir().unwrap();
    let (file, spare) = (folder.path().join("pack.ron"), folder.path().join("pack.ron.tmp"));
    write(&file, &text("Stain"));
    let mut watcher = watch(folder.path());
    write(&spare, &text("Ring"));
    fs::remove_file(&file).and(fs::rename(&spare, &file)).unwrap();
    wait_for(&mut watcher, has("Ring"));
    write(&file, &text("Stain")[..9]);
    wait_for(&mut watcher, |loaded| loaded.is_err());
    fs::File::options().append(true).open(&file).unwrap().write_all(&text("Stain").as_bytes()[9..]).unwrap();
    wait_for(&mut watcher, has("Stain"));
}

#[test]
fn the_watcher_goes_on_when_a_folder_is_replaced() {
    let root = tempfile::tempdir().unwrap();
    let (game, pack) = (root.path().join("game"), root.path().join("game/pack.v2"));
    let file = pack.join("things/a.ron");
    write(&file, &text("First"));
    let mut watcher = watch(&pack);
    let removals: [&dyn Fn() -> std::io::Result<()>; 3] =
        [&|| fs::remove_dir_all(&pack), &|| fs::rename(&pack, root.path().join("old pack")), &|| {
            fs::rename(&game, root.path().join("old game"))
        }];
    for remove in removals {
        remove().unwrap();
        write(&file, &text("Replaced"));
        wait_for(&mut watcher, has("Replaced"));
        write(&file, &text("Edited"));
        wait_for(&mut watcher, has("Edited"));
    }
    fs::remove_dir_all(&game).unwrap();
    wait_for(&mut watcher, |loaded| loaded.is_err_and(|error| error.to_string().contains("no such folder")));
    write(&file, &text("Back"));
    wait_for(&mut watcher, has("Back"));
}

#[test]
fn the_watcher_follows_used_packs_and_the_files_that_a_level_refers_to() {
    let root = tempfile::tempdir().unwrap();
    let path = |name: &str| root.path().join(name);
    let map = r#"<map orientation="orthogonal" width="4" height="4" tilewidth="8" tileheight="8">
        <tileset firstgid="1" source="../art/stone.tsx"/></map>"#;
    write(&path("game/a.tmx"), map);
    write(&path("art/stone.tsx"), "<tileset/>");
    write(&path("base/a.ron"), &text("First"));
    write(
        &path("game/a.ron"),
        r#"[Pack(uses: ["../base"]), Scenario(name: "s", seconds: 1, level: File(path: "a.tmx"))]"#,
    );
    let mut watcher = watch(&path("game"));
    fs::remove_dir_all(path("base")).unwrap();
    for name in ["Replaced", "Edited"] {
        write(&path("base/a.ron"), &text(name));
        wait_for(&mut watcher, has(name));
    }
    write(&path("art/stone.tsx"), "<tileset>");
    wait_for(&mut watcher, |loaded| loaded.is_err_and(|error| error.to_string().contains("stone.tsx")));
}
