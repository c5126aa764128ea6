//! The calls that load and free packs.

use std::ffi::c_char;

use pique::{Diagnostic, Extensions, Pack};

use crate::buffers::{Buffer, lend_text};
use crate::handles::{PACKS, PiquePack};
use crate::pointers::{output, slice, text};
use crate::status::{CallResult, PiqueStatus, guard};

/// One file of a pack, in memory.
#[repr(C)]
pub struct PiqueFile {
    /// Its ending says what it is, and faults are reported under it.
    pub path: *const c_char,
    pub bytes: *const u8,
    pub length: usize,
}

pub(crate) fn lines(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect()
}

/// Loads every `.ron` and `.sud` file in a folder, or one `.ron` file alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_pack_load(path: *const c_char, pack: *mut PiquePack) -> PiqueStatus {
    guard(|| {
        let (path, pack) = unsafe { (text(path, "path")?, output(pack, "pack")?) };
        pack.write(PACKS.add(Pack::load(path)?));
        Ok(())
    })
}

/// Loads a pack from files in memory, such as those of a game's archive. They may include the packs that it uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_pack_from_files(
    files: *const PiqueFile,
    count: usize,
    pack: *mut PiquePack,
) -> PiqueStatus {
    guard(|| {
        let (files, pack) = unsafe { (slice(files, count, "files")?, output(pack, "pack")?) };
        let read =
            |file: &PiqueFile| unsafe { Ok((text(file.path, "path")?, slice(file.bytes, file.length, "bytes")?)) };
        let files: Vec<_> = files.iter().map(read).collect::<CallResult<_>>()?;
        pack.write(PACKS.add(Pack::from_files(files, &Extensions::default())?));
        Ok(())
    })
}

/// Lends what loaded but is probably not what was meant, one warning a line.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_pack_warnings(pack: PiquePack, warnings: *mut *const c_char) -> PiqueStatus {
    guard(|| {
        unsafe { output(warnings, "warnings") }?
            .write(lend_text(Buffer::Warnings, &lines(PACKS.get(pack)?.warnings())));
        Ok(())
    })
}

/// Lets go of a pack. The worlds that were made from it go on.
#[unsafe(no_mangle)]
pub extern "C" fn pique_pack_free(pack: PiquePack) -> PiqueStatus {
    guard(|| PACKS.remove(pack))
}
