//! Prints the public items in a crate's rustdoc JSON, or the C header of the crate in a folder.

use std::error::Error;
use std::path::Path;

fn items(json: &Path) -> Result<Vec<String>, Box<dyn Error>> {
    let builder = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).omit_auto_derived_impls(false);
    // The functions of a derived trait are left out, because its `impl` line stands for them. Automatic traits that a
    // program cannot name are left out too.
    let is_noise = |item: &String| {
        let functions = ["clone", "fmt", "eq", "cmp", "partial_cmp", "hash", "serialize", "deserialize"];
        functions.iter().any(|name| item.contains(&format!("::{name}(")) || item.contains(&format!("::{name}<")))
            || ["Freeze", "Unpin", "UnwindSafe", "StructuralPartialEq"].iter().any(|name| item.contains(name))
    };
    Ok(builder.build()?.items().map(ToString::to_string).filter(|item| !is_noise(item)).collect())
}

fn print_header(folder: &Path) -> Result<(), Box<dyn Error>> {
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml"))?;
    let header = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs")).generate()?;
    header.write(std::io::stdout());
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: pique-api CRATE.json | FOLDER")?;
    if Path::new(&path).is_dir() { print_header(path.as_ref()) } else { print_items(path.as_ref()) }
}

fn print_items(json: &Path) -> Result<(), Box<dyn Error>> {
    let internals = ["pique_core", "pique_interest"]
        .into_iter()
        .map(|name| Ok((name, items(&json.with_file_name(format!("{name}.json")))?)));
    let internals: Vec<_> = internals.collect::<Result<_, Box<dyn Error>>>()?;
    for item in items(json)? {
        println!("{item}");
        // rustdoc does not list the members of a re-exported type. They are API too, so they are copied from the
        // internal crate's listing.
        let Some(name) = item.strip_prefix("pub use ").and_then(|path| path.rsplit("::").next()) else { continue };
        for (internal, all) in &internals {
            let is_member = |item: &&String| {
                let subject = item.split_once(" for ").map_or(item.as_str(), |(_, subject)| subject);
                let path = subject.split([' ', '(', '<']).find(|word| word.starts_with(internal));
                path.is_some_and(|path| {
                    path.split("::").find(|part| part.starts_with(char::is_uppercase)) == Some(name)
                })
            };

            all.iter().filter(is_member).for_each(|item| println!("    {item}"));
        }
    }
    Ok(())
}
