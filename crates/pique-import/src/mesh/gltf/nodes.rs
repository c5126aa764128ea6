//! Works out where each node of a glTF file is.

use glam::{Mat3, Quat, Vec3};

use super::document::{Document, Node, Whole, find};

/// A linear map followed by a translation. glam's affine types would round differently from one target to the next.
#[derive(Clone, Copy)]
pub(super) struct Transform {
    pub linear: Mat3,
    pub shift: Vec3,
}

impl Transform {
    pub const IDENTITY: Self = Self { linear: Mat3::IDENTITY, shift: Vec3::ZERO };

    /// Reads the 16 numbers of a matrix, which are in columns.
    pub fn from_matrix(numbers: &[f32]) -> Self {
        let [x, y, z, shift] = [0, 4, 8, 12].map(|start| Vec3::from_slice(&numbers[start..]));
        Self { linear: Mat3::from_cols(x, y, z), shift }
    }

    pub fn from_parts(shift: Vec3, rotation: [f32; 4], scale: Vec3) -> Self {
        Self { linear: Mat3::from_quat(Quat::from_array(rotation)) * Mat3::from_diagonal(scale), shift }
    }

    fn of(node: &Node) -> Self {
        let rotation = node.rotation.unwrap_or(Quat::IDENTITY.to_array());
        match &node.matrix {
            Some(matrix) => Self::from_matrix(matrix),
            None => Self::from_parts(node.translation.into(), rotation, node.scale.map_or(Vec3::ONE, Vec3::from)),
        }
    }

    pub fn apply(self, point: Vec3) -> Vec3 {
        self.linear * point + self.shift
    }

    /// Returns the transform that applies `inner` and then this one.
    pub fn after(self, inner: Self) -> Self {
        Self { linear: self.linear * inner.linear, shift: self.apply(inner.shift) }
    }
}

/// The nodes of a file in their places.
pub(super) struct Layout {
    /// The nodes of the scene that is read.
    pub shown: Vec<usize>,
    /// Where each node is. A joint may be outside the scene, so those nodes are placed too, unless they form a cycle.
    pub places: Vec<Option<Transform>>,
}

impl Layout {
    /// Lays out the default scene, or else the first that has nodes.
    pub fn of(document: &Document) -> Result<Self, String> {
        let scene = match document.scene {
            Some(index) => find(&document.scenes, index, "scene")?,
            None => {
                document.scenes.iter().find(|scene| !scene.nodes.is_empty()).ok_or("it holds no scene with nodes")?
            }
        };
        if scene.nodes.is_empty() {
            return Err("its default scene is empty: export it with the level's scene as the active one".to_owned());
        }
        let mut layout = Self { shown: Vec::new(), places: vec![None; document.nodes.len()] };
        layout.place(document, &scene.nodes, true)?;
        let mut is_root = vec![true; document.nodes.len()];
        for child in document.nodes.iter().flat_map(|node| &node.children) {
            if let Some(is_root) = is_root.get_mut(child.0) {
                *is_root = false;
            }
        }
        let roots: Vec<Whole> = (0..is_root.len()).filter(|&index| is_root[index]).map(Whole).collect();
        layout.place(document, &roots, false)?;
        Ok(layout)
    }

    /// Places some roots and all that is under them. Only the nodes that are shown have to form a tree.
    fn place(&mut self, document: &Document, roots: &[Whole], is_shown: bool) -> Result<(), String> {
        let mut open: Vec<(Whole, Transform)> = roots.iter().map(|&root| (root, Transform::IDENTITY)).collect();
        while let Some((index, parent)) = open.pop() {
            if !is_shown && self.places.get(index.0).is_none_or(Option::is_some) {
                continue;
            }
            let node = find(&document.nodes, index, "node")?;
            let place = parent.after(Transform::of(node));
            if self.places[index.0].replace(place).is_some() {
                return Err(format!("node {} is its own ancestor, or has two parents", index.0));
            }
            if is_shown {
                self.shown.push(index.0);
            }
            open.extend(node.children.iter().map(|&child| (child, place)));
        }
        Ok(())
    }
}
