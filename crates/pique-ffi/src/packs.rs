//! The calls that load and free packs.

use std::collections::BTreeMap;
use std::ffi::c_char;
use std::path::PathBuf;

use pique::{Diagnostic, Extensions, Pack, PackSource};

use crate::buffers::{Buffer, lend_text};
use crate::extensions::{PiqueExtensions, extensions_of};
use crate::handles::{PACKS, PiquePack};
use crate::pointers::{output, slice, text};
use crate::status::{CallResult, PiqueStatus, guard};

/// One file of a pack, in memory.
#[repr(C)]
pub struct PiqueFile {
    /// Its extension says what kind of file it is, and errors are reported under it.
    pub path: *const c_char,
    pub bytes: *const u8,
    pub length: usize,
}

pub(crate) fn lines(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect()
}

unsafe fn read_files<'a>(files: *const PiqueFile, count: usize) -> CallResult<Vec<(&'a str, &'a [u8])>> {
    let read = |file: &PiqueFile| unsafe { Ok((text(file.path, "path")?, slice(file.bytes, file.length, "bytes")?)) };
    unsafe { slice(files, count, "files") }?.iter().map(read).collect()
}

/// Loads every `.ron` and `.sud` file in a folder, or one `.ron` file alone. "pique:stealth" is the built-in library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_pack_load(path: *const c_char, pack: *mut PiquePack) -> PiqueStatus {
    unsafe { pique_pack_load_with(path, 0, pack) }
}

/// Loads a pack that may use the game's own actions, tasks and functions. The extensions may be 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_pack_load_with(
    path: *const c_char,
    extensions: PiqueExtensions,
    pack: *mut PiquePack,
) -> PiqueStatus {
    guard(|| {
        let (path, pack) = unsafe { (text(path, "path")?, output(pack, "pack")?) };
        pack.write(PACKS.add(Pack::load_with(path, &extensions_of(extensions)?)?));
        Ok(())
    })
}

/// Does what `pique_pack_load_with` does, on files in memory whose paths have no `.` or `..` in them. The packs that it
/// uses, and its levels, must be among them, for this never reads the disk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_pack_from_archive(
    files: *const PiqueFile,
    count: usize,
    path: *const c_char,
    extensions: PiqueExtensions,
    pack: *mut PiquePack,
) -> PiqueStatus {
    guard(|| {
        let (files, path, pack) = unsafe { (read_files(files, count)?, text(path, "path")?, output(pack, "pack")?) };
        let archive: BTreeMap<PathBuf, Vec<u8>> =
            files.into_iter().map(|(path, bytes)| (path.into(), bytes.into())).collect();
        pack.write(PACKS.add(archive.load(path, &extensions_of(extensions)?)?));
        Ok(())
    })
}

/// Loads a pack from files in memory, such as those of a game's archive. A used pack or a level that is not among them is
/// read from the disk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_pack_from_files(
    files: *const PiqueFile,
    count: usize,
    pack: *mut PiquePack,
) -> PiqueStatus {
    guard(|| {
        let (files, pack) = unsafe { (read_files(files, count)?, output(pack, "pack")?) };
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
