//! Reads the numbers of accessors. A buffer is loaded only if geometry is in it.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::document::{Accessor, Document, Whole, find};
use super::extensions::{COMPRESSIONS, compressed};
use crate::LevelFiles;
use crate::budget::Budget;
use crate::mesh::triangle::MAX_TRIANGLES;

/// An index below this is exact as an `f32`, so one type serves for every kind of number.
const MAX_ITEMS: usize = 3 * MAX_TRIANGLES;

/// What an accessor must hold: glTF's name for the shape of an item, and whether its numbers are indices.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    shape: &'static str,
    width: usize,
    is_index: bool,
}

pub(super) const INDICES: Kind = Kind { shape: "SCALAR", width: 1, is_index: true };
pub(super) const JOINTS: Kind = Kind { shape: "VEC4", width: 4, is_index: true };
pub(super) const VECTORS: Kind = Kind { shape: "VEC3", width: 3, is_index: false };
pub(super) const QUADRUPLES: Kind = Kind { shape: "VEC4", width: 4, is_index: false };
pub(super) const MATRICES: Kind = Kind { shape: "MAT4", width: 16, is_index: false };

/// One of glTF's types of number.
#[derive(Clone, Copy)]
struct Component {
    size: usize,
    is_unsigned: bool,
    /// The value that stands for 1 in a normalised accessor.
    one: f32,
    read: fn(&[u8]) -> f32,
}

impl Component {
    fn of(Whole(code): Whole) -> Option<Self> {
        let (size, is_unsigned, one, read): (_, _, _, fn(&[u8]) -> f32) = match code {
            5120 => (1, false, 127.0, |it| it[0].cast_signed().into()),
            5121 => (1, true, 255.0, |it| it[0].into()),
            5122 => (2, false, 32767.0, |it| i16::from_le_bytes([it[0], it[1]]).into()),
            5123 => (2, true, 65535.0, |it| u16::from_le_bytes([it[0], it[1]]).into()),
            5125 => (4, true, 1.0, |it| u32::from_le_bytes([it[0], it[1], it[2], it[3]]) as f32),
            5126 => (4, false, 1.0, |it| f32::from_le_bytes([it[0], it[1], it[2], it[3]])),
            _ => return None,
        };
        Some(Self { size, is_unsigned, one, read })
    }
}

/// The items of an accessor.
#[derive(Clone)]
pub(super) struct Items {
    numbers: Rc<[f32]>,
    width: usize,
}

impl Items {
    pub fn count(&self) -> usize {
        self.numbers.len() / self.width
    }

    /// Returns an item's numbers. `noun` says what an item is, for the error if there are too few.
    pub fn get(&self, index: usize, noun: &str) -> Result<&[f32], String> {
        self.numbers.chunks_exact(self.width).nth(index).ok_or_else(|| format!("it has no {noun} {index}"))
    }
}

pub(super) struct Accessors<'a> {
    document: &'a Document,
    /// The binary chunk of a GLB file.
    blob: Option<&'a [u8]>,
    path: &'a Path,
    files: &'a dyn LevelFiles,
    pub budget: Budget,
    buffers: HashMap<usize, Rc<[u8]>>,
    decoded: HashMap<usize, Items>,
}

impl<'a> Accessors<'a> {
    pub fn new(document: &'a Document, blob: Option<&'a [u8]>, path: &'a Path, files: &'a dyn LevelFiles) -> Self {
        let (budget, buffers, decoded) = Default::default();
        Self { document, blob, path, files, budget, buffers, decoded }
    }

    /// Returns the items of an accessor, which must be of this kind.
    pub fn read(&mut self, index: Whole, kind: Kind) -> Result<Items, String> {
        let accessor = find(&self.document.accessors, index, "accessor")?;
        let about = |cause| format!("accessor {} {cause}", index.0);
        let component = Component::of(accessor.component_type)
            .filter(|it| accessor.shape == kind.shape && (!kind.is_index || (it.is_unsigned && !accessor.normalized)))
            .ok_or_else(|| about("holds the wrong kind of number".to_owned()))?;
        if let Some(items) = self.decoded.get(&index.0) {
            return Ok(items.clone());
        }
        let numbers = self.decode(accessor, component, kind.width).map_err(about)?.into();
        Ok(self.decoded.entry(index.0).or_insert(Items { numbers, width: kind.width }).clone())
    }

    /// Returns whether an accessor's items are in a buffer. Otherwise they start as zeros.
    pub fn is_stored(&self, Whole(index): Whole) -> bool {
        self.document.accessors.get(index).is_some_and(|accessor| accessor.buffer_view.is_some())
    }

    fn decode(&mut self, accessor: &Accessor, component: Component, width: usize) -> Result<Vec<f32>, String> {
        let count = accessor.count.0;
        let changed = accessor.sparse.as_ref().map_or(0, |sparse| sparse.count.0);
        if count.max(changed) > MAX_ITEMS {
            return Err("is too large".to_owned());
        }
        self.budget
            .spend((count + changed) * width * size_of::<f32>())
            .map_err(|cause| format!("is refused: {cause}"))?;
        let mut numbers = match accessor.buffer_view {
            Some(view) => self.numbers(view, accessor.byte_offset, count, width, component)?,
            None => vec![0.0; count * width],
        };
        if let Some(sparse) = &accessor.sparse {
            let (indices, values) = (&sparse.indices, &sparse.values);
            let index_type = Component::of(indices.component_type).filter(|it| it.is_unsigned);
            let index_type = index_type.ok_or("has sparse indices of the wrong kind of number")?;
            let indices = self.numbers(indices.buffer_view, indices.byte_offset, changed, 1, index_type)?;
            let values = self.numbers(values.buffer_view, values.byte_offset, changed, width, component)?;
            for (&index, value) in indices.iter().zip(values.chunks_exact(width)) {
                let item = numbers.chunks_exact_mut(width).nth(index as usize);
                item.ok_or_else(|| format!("has no item {index} for a sparse value"))?.copy_from_slice(value);
            }
        }
        if accessor.normalized && component.one > 1.0 {
            numbers.iter_mut().for_each(|number| *number = (*number / component.one).max(-1.0));
        }
        Ok(numbers)
    }

    /// Reads `count` items of `width` numbers from a view.
    fn numbers(
        &mut self,
        view: Whole,
        Whole(offset): Whole,
        count: usize,
        width: usize,
        component: Component,
    ) -> Result<Vec<f32>, String> {
        let unreadable = |cause| format!("cannot be read: {cause}");
        let view = find(&self.document.buffer_views, view, "buffer view").map_err(unreadable)?;
        let compression = COMPRESSIONS.into_iter().find(|&name| view.extensions.contains_key(name));
        let buffer = self.buffer(view.buffer).map_err(|cause| unreadable(compression.map_or(cause, compressed)))?;
        let size = width * component.size;
        let stride = if view.byte_stride.0 == 0 { size } else { view.byte_stride.0 };
        let bytes = buffer.get(view.byte_offset.0..).and_then(|rest| rest.get(..view.byte_length.0)?.get(offset..));
        let items = bytes.unwrap_or_default().chunks(stride).take(count).filter_map(|item| item.get(..size));
        let numbers: Vec<f32> = items.flat_map(|item| item.chunks(component.size).map(component.read)).collect();
        if numbers.len() < count * width { Err("reaches beyond its buffer".to_owned()) } else { Ok(numbers) }
    }

    fn buffer(&mut self, index: Whole) -> Result<Rc<[u8]>, String> {
        if let Some(bytes) = self.buffers.get(&index.0) {
            return Ok(bytes.clone());
        }
        let buffer = find(&self.document.buffers, index, "buffer")?;
        let bytes = match (&buffer.uri, self.blob) {
            (Some(uri), _) => self.read_uri(uri),
            (None, Some(blob)) if index.0 == 0 => Ok(blob.to_vec()),
            (None, _) => Err("it is missing from the file".to_owned()),
        };
        let whole = |bytes: Vec<u8>| match (bytes.len(), buffer.byte_length.0) {
            (found, stated) if found < stated => Err(format!("it is cut off at {found} of {stated} bytes")),
            (found, _) => self.budget.spend(found).map(|()| bytes),
        };
        let bytes = bytes.and_then(whole).map_err(|cause| format!("buffer {}: {cause}", index.0))?;
        Ok(self.buffers.entry(index.0).or_insert(bytes.into()).clone())
    }

    fn read_uri(&self, uri: &str) -> Result<Vec<u8>, String> {
        if let Some((kind, data)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
            let data: Vec<u8> = percent_encoding::percent_decode_str(data).collect();
            if !kind.ends_with(";base64") {
                return Ok(data);
            }
            let config = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
            let decoded = GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(data);
            return decoded.map_err(|_| "its base64 data is damaged or cut off".to_owned());
        }
        if uri.contains("://") {
            return Err(format!("{uri} is not a file beside the level"));
        }
        let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
        self.files.read(&self.path.with_file_name(&name)).map_err(|cause| format!("cannot read {name}: {cause}"))
    }
}
