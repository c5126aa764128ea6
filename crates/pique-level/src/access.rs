//! Which tags open a level's doors and allow its links. Each such tag stands for one bit of a body's keys.

use crate::level_data::LevelData;

/// The most distinct tags that the doors and links of one level can name.
const MAX_TAGS: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Access {
    /// The tag of each bit.
    pub tags: Vec<String>,
    /// The bit of each door's key, or 0. The list is empty if no door has a key.
    pub of_doors: Vec<u64>,
    /// The bits that each link requires.
    pub of_links: Vec<u64>,
}

impl Access {
    pub fn new(data: &LevelData) -> Result<Self, String> {
        let mut access = Self::default();
        if data.doors.iter().any(|door| door.key.is_some()) {
            access.of_doors = data.doors.iter().map(|door| access.bits(&door.key)).collect::<Result<_, _>>()?;
        }
        access.of_links = data.links.iter().map(|link| access.bits(&link.requires)).collect::<Result<_, _>>()?;
        Ok(access)
    }

    fn bits<'a>(&mut self, tags: impl IntoIterator<Item = &'a String>) -> Result<u64, String> {
        tags.into_iter().try_fold(0, |bits, tag| {
            let index = self.tags.iter().position(|known| known == tag).unwrap_or(self.tags.len());
            if index == MAX_TAGS {
                return Err(format!("the doors' keys and the links name over {MAX_TAGS} tags, with \"{tag}\""));
            } else if index == self.tags.len() {
                self.tags.push(tag.clone());
            }
            Ok(bits | 1 << index)
        })
    }
}
