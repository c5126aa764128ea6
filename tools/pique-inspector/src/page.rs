//! The page's files, which are compiled into the crate.

pub const HTML: &str = include_str!("../page/index.html");
pub const STYLE: &str = include_str!("../page/style.css");
pub const ICON: &str = include_str!("../page/icon.svg");

macro_rules! modules {
    ($($name:literal),* $(,)?) => {
        /// Each script, by the name of its file.
        pub const MODULES: &[(&str, &str)] = &[$(($name, include_str!(concat!("../page/", $name)))),*];
    };
}

modules![
    "agent.js",
    "app.js",
    "camera.js",
    "crowd.js",
    "definitions.js",
    "dialog.js",
    "dom.js",
    "dots.js",
    "edit-session.js",
    "editor.js",
    "editor-notes.js",
    "events.js",
    "fields.js",
    "form.js",
    "frame.js",
    "gliding.js",
    "ground.js",
    "inherited-roles.js",
    "interest.js",
    "labels.js",
    "layout.js",
    "layout-drawing.js",
    "layout-things.js",
    "link.js",
    "main.js",
    "make-test.js",
    "map.js",
    "merge.js",
    "mission.js",
    "overlay.js",
    "places.js",
    "play.js",
    "recorded.js",
    "recorded-events.js",
    "refactor.js",
    "ron.js",
    "schema.js",
    "shadows.js",
    "sidebar.js",
    "sounds.js",
    "strokes.js",
    "theme.js",
    "transport.js",
    "undo.js",
    "variants.js",
    "why.js"
];

/// Returns the media type and the text of the file at a URL's path.
pub fn file(path: &str) -> Option<(&'static str, &'static str)> {
    match path.strip_prefix('/')? {
        "" => Some(("text/html; charset=utf-8", HTML)),
        "style.css" => Some(("text/css; charset=utf-8", STYLE)),
        "icon.svg" => Some(("image/svg+xml", ICON)),
        name => {
            MODULES.iter().find(|module| module.0 == name).map(|module| ("text/javascript; charset=utf-8", module.1))
        }
    }
}
