//! The limits on the size of an imported level.

/// The most cells or tiles in a level: 8,192 each way, if it is square.
const MAX_CELLS: u64 = 1 << 26;

/// The most obstacles in a level, once neighbouring cells are joined.
const MAX_OBSTACLES: usize = 2_000_000;

/// Refuses a level whose cells would take too long to read.
pub fn check_cell_count(columns: u64, rows: u64) -> Result<(), String> {
    if columns.saturating_mul(rows) > MAX_CELLS {
        return Err(format!("the level is too large: it has {columns} by {rows} cells, and the limit is {MAX_CELLS}"));
    }
    Ok(())
}

/// Refuses a level whose navmesh would take too long to build.
pub fn check_obstacle_count(count: usize) -> Result<(), String> {
    if count > MAX_OBSTACLES {
        return Err(format!("the level is too large: it has over {MAX_OBSTACLES} separate pieces of wall"));
    }
    Ok(())
}
