//! Only the inspector's own page is answered, and no request can bring it down.

use pique_inspector::Inspector;
use serde_json::json;

use crate::common::{Game, Page, yard};

#[test]
fn other_hosts_origins_and_forms_are_refused() {
    let (_folder, _, page) = yard();
    let (own, port) = (page.host.as_str(), page.host.split_once(':').unwrap().1);
    let step = |headers: &str| {
        page.send(&format!("POST /world HTTP/1.1\r\n{headers}\r\nContent-Length: 6"), b"\"step\"").status
    };
    let json = "Content-Type: application/json";
    for host in
        [format!("example.test:{port}"), format!("localhost.example.test:{port}"), "127.0.0.1:1".into(), String::new()]
    {
        assert_eq!(step(&format!("Host: {host}\r\n{json}")), 403, "{host}");
        assert_eq!(page.send(&format!("GET / HTTP/1.1\r\nHost: {host}"), b"").status, 403, "{host}");
    }
    for origin in ["http://example.test", "null", "http://127.0.0.1:1", &format!("http://{own}.example.test")] {
        assert_eq!(step(&format!("Host: {own}\r\nOrigin: {origin}\r\n{json}")), 403, "{origin}");
    }
    assert_eq!(step(&format!("Host: {own}\r\nContent-Type: text/plain")), 415);
    assert_eq!(page.frame().0["tick"], 0);
    for host in [own, &format!("localhost:{port}")] {
        assert_eq!(step(&format!("Host: {host}\r\nOrigin: http://{host}\r\n{json}")), 200, "{host}");
    }
    assert_eq!(page.frame().0["tick"], 2);
}

#[test]
fn every_file_of_the_page_is_served_under_a_strict_policy_and_no_other_is() {
    let inspector = Inspector::serve(0).unwrap();
    assert!(inspector.url().starts_with("http://127.0.0.1:"));
    let page = Page::of(&inspector);
    let get = |path: &str| page.send(&format!("GET {path} HTTP/1.1\r\nHost: {}", page.host), b"");
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/page")).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name != "types.d.ts" {
            let answer = get(&format!("/{}", name.replace("index.html", "")));
            assert!(answer.body == std::fs::read(entry.path()).unwrap(), "{name}");
            assert!(answer.head.contains("default-src 'none'; script-src 'self';") && !answer.head.contains("unsafe"));
        }
    }
    for path in ["/../Cargo.toml", "/page/main.js", "/world"] {
        assert_eq!(get(path).status, 404, "{path}");
    }
}

#[test]
fn bad_requests_get_a_reason_and_the_world_goes_on() {
    let (_folder, _, page) = yard();
    let huge = format!(
        "POST /world HTTP/1.1\r\nHost: {}\r\nContent-Type: application/json\r\nContent-Length: 99999999999",
        page.host
    );
    assert_eq!(page.send(&huge, b"").status, 413);
    for body in ["", "{", "\"fly\"", "{\"seek\": -1}", &"[".repeat(100_000)] {
        assert_eq!(page.post("/world", body).status, 400);
    }
    let refused = [
        (json!({ "speed": 0 }), "from 0.01 to 64"),
        (json!({ "restart": "yrd" }), "did you mean `yard`"),
        (json!({ "drop": { "interest": "Chiar", "at": [1, 0, 1] } }), "did you mean `Chair`"),
        (json!({ "drop": { "interest": "Chair", "at": [1e30, 0, 1] } }), ""),
        (json!({ "remove": 77 }), "no longer exists"),
        (json!({ "order": { "control": true } }), "no player"),
    ];
    for (request, reason) in refused {
        let answer = page.post("/world", &request.to_string());
        assert_eq!(answer.status, 422, "{request}");
        assert!(String::from_utf8(answer.body).unwrap().contains(reason), "{request}");
    }
    assert!(page.world(json!({ "sound_field": { "tick": 0, "at": [0, 0, 0], "range": -1 } })).is_null());
    assert!(page.world(json!({ "panels": { "agent": u64::MAX, "interest": u64::MAX } }))["agent"].is_null());
    assert_eq!(page.seek(u64::MAX).0["tick"], 301);
}

#[test]
fn a_game_that_has_not_offered_its_pack_cannot_be_edited() {
    assert_eq!(Game::start().page.post("/editor", "\"names\"").status, 404);
}

#[test]
fn the_port_is_held_until_the_inspector_is_dropped() {
    let first = Inspector::serve(0).unwrap();
    let port = Page::of(&first).host.split_once(':').unwrap().1.parse().unwrap();
    assert!(Inspector::serve(port).is_err());
    drop(first);
    Inspector::serve(port).unwrap();
}
