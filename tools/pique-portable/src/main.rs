//! `pique-portable save FILE` plays the whole scenario and writes its save, and `load FILE` continues from a save.

use pique::Threads;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(feature = "parallel")]
    let threads = Threads::count(3)?;
    #[cfg(not(feature = "parallel"))]
    let threads = Threads::none();
    let outcome = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [verb, file] if verb == "load" => pique_portable::play(Some(&std::fs::read(file)?), threads)?,
        [verb, file] if verb == "save" => {
            let outcome = pique_portable::play(None, threads)?;
            outcome.save.write(file)?;
            outcome
        }
        _ => return Err("usage: pique-portable save|load FILE".into()),
    };
    print!("{}", outcome.hashes);
    Ok(())
}
