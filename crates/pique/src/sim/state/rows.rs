//! An index of points that are few and far apart: they are sorted by row, and within a row by X.

use glam::Vec3;

/// A row is this many metres wide, along Z.
const ROW: f32 = 16.0;

/// A point's row, and its whole metres along X. Points are sorted by this.
pub(super) type RowKey = (i32, i32);

pub(super) fn row_key(point: Vec3) -> RowKey {
    ((point.z / ROW).floor() as i32, point.x.floor() as i32)
}

/// Finds the entries in a square round a centre, and perhaps a few that are just outside it. `from` gives the entries from a
/// key onward, in order.
pub(super) fn in_square<T, I: Iterator<Item = (RowKey, T)>>(
    centre: Vec3,
    reach: f32,
    from: impl Fn(RowKey) -> I,
) -> impl Iterator<Item = T> {
    let [(first_row, left), (last_row, right)] = [centre - reach, centre + reach].map(row_key);
    let mut entries = from((first_row, left));
    std::iter::from_fn(move || {
        loop {
            let ((row, x), entry) = entries.next().filter(|((row, _), _)| *row <= last_row)?;
            if (left..=right).contains(&x) {
                return Some(entry);
            }
            entries = from((row.checked_add((x > right).into())?, left));
        }
    })
}
