//! A shared page holds the run, and none of the pack's text where a browser could take it for markup.

use std::io::Read;

use base64::Engine;
use pique::{Pack, World};
use pique_inspector::SharedPage;

use crate::common::YARD;

#[test]
fn a_packs_text_is_only_in_the_packed_run() {
    let hostile = "</script><b>Mallory";
    let text = YARD.replace("Abe", hostile).replace("priority: 20,", r#"eligible: (when: "time > 0.5"),"#);
    let pack = Pack::from_files([("secret/yard.ron", text)], &Default::default()).unwrap();
    let mut world = World::from_scenario(&pack.scenarios()[0], pack.scenarios()[0].settings()).unwrap();
    let mut page = SharedPage::new(hostile, &world);
    for _ in 0..40 {
        world.step();
        page.note(&world);
    }
    let html = page.finish(&world).unwrap();
    assert!(!html.contains("Mallory") && !html.contains("src=\"main.js") && !html.contains("href=\"style.css"));

    let packed = html.split("id=\"run\">").nth(1).unwrap().split('<').next().unwrap();
    let (packed, mut run) = (base64::engine::general_purpose::STANDARD.decode(packed).unwrap(), Vec::new());
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut run).unwrap();
    let run = String::from_utf8_lossy(&run);
    assert!(run.contains(&format!("{hostile} joins Chair #1 as Sitter")));
    assert!(run.contains(r#""path":"yard.ron""#) && !run.contains("secret"));
}
