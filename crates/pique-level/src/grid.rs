//! Imports levels that are written as rows of characters: grids and Moving AI maps.

use glam::{Vec2, Vec3};

use crate::error::{LevelError, LevelPart};
use crate::geometry::Rect;
use crate::level_data::LevelData;
use crate::limits::{check_cell_count, check_obstacle_count};
use crate::parts::{Obstacle, ObstacleKind};
use crate::validate::check_positive;

/// The contents of a cell, where `None` is floor.
type Cell = Option<ObstacleKind>;

/// Merges cells into boxes, a row at a time. A run of equal cells extends the box above it if that box has the same
/// width.
struct BoxMerger {
    data: LevelData,
    cell: f32,
    rows: u32,
    /// The first column, the width and the obstacle of each run in the last row, from left to right.
    runs: Vec<(usize, usize, usize)>,
}

impl BoxMerger {
    fn new(columns: usize, rows: usize, cell: f32) -> Result<Self, String> {
        check_cell_count(columns as u64, rows as u64)?;
        let data = LevelData::new(Rect { min: Vec2::ZERO, max: Vec2::new(columns as f32, rows as f32) * cell })?;
        Ok(Self { data, cell, rows: 0, runs: Vec::new() })
    }

    fn add_row(&mut self, cells: &[Cell]) -> Result<(), String> {
        let mut above = std::mem::take(&mut self.runs).into_iter().peekable();
        let obstacles = &mut self.data.obstacles;
        let corner = |column: usize, row: u32| Vec3::new(column as f32, 0.0, row as f32) * self.cell;
        let mut column = 0;
        for run in cells.chunk_by(|a, b| a == b) {
            let first = column;
            column += run.len();
            let Some(kind) = run[0] else { continue };
            while above.next_if(|&(start, ..)| start < first).is_some() {}
            let far = corner(column, self.rows + 1);
            let same = |&(start, width, index): &(usize, usize, usize)| {
                (start, width, obstacles[index].kind) == (first, run.len(), kind)
            };
            let index = match above.next_if(same) {
                Some((.., index)) => {
                    obstacles[index].outline[2..].iter_mut().for_each(|corner| corner.y = far.z);
                    index
                }
                None => {
                    obstacles.push(Obstacle::block(kind, corner(first, self.rows), far));
                    obstacles.len() - 1
                }
            };
            self.runs.push((first, run.len(), index));
        }
        self.rows += 1;
        check_obstacle_count(obstacles.len())
    }
}

/// Parses a row with a legend. The error holds the column, counted from 1, and the character that the legend lacks.
fn read_row(row: &str, legend: fn(char) -> Option<Cell>) -> Result<Vec<Cell>, (usize, char)> {
    row.chars().enumerate().map(|(column, symbol)| legend(symbol).ok_or((column + 1, symbol))).collect()
}

pub(crate) fn grid(rows: &[&str], cell: f32) -> Result<LevelData, LevelError> {
    let legend = |symbol| match symbol {
        '.' | ' ' => Some(None),
        '#' => Some(Some(ObstacleKind::Wall)),
        '=' => Some(Some(ObstacleKind::LOW_COVER)),
        '+' => Some(Some(ObstacleKind::Window)),
        '~' => Some(Some(ObstacleKind::Water)),
        _ => None,
    };
    check_positive("the size of a cell", cell).map_err(LevelError::in_ground)?;
    let columns = rows.first().map_or(0, |row| row.chars().count());
    if columns == 0 {
        return Err(LevelError::in_ground("the grid is empty: it needs a first row with at least one cell"));
    }
    let mut boxes = BoxMerger::new(columns, rows.len(), cell).map_err(LevelError::in_ground)?;
    for (index, row) in rows.iter().enumerate() {
        let problem = |cause: String| LevelError::new(LevelPart::Row(index), format!("row {}{cause}", index + 1));
        let cells = read_row(row, legend).map_err(|(column, symbol)| {
            let known = "'.' for floor, '#' for wall, '=' for low cover, '+' for a window or '~' for water";
            problem(format!(", column {column}: {symbol:?} is not a kind of cell: use {known}"))
        })?;
        if cells.len() != columns {
            return Err(problem(format!(" has {} cells, but the first row has {columns}", cells.len())));
        }
        boxes.add_row(&cells).map_err(LevelError::in_ground)?;
    }
    Ok(boxes.data)
}

/// Reads the text of a Moving AI `.map` file, in which a cell is `scale` metres.
pub fn moving_ai(text: &str, scale: f32) -> Result<LevelData, String> {
    let legend = |symbol| match symbol {
        '.' | 'G' | 'S' => Some(None),
        '@' | 'O' | 'T' => Some(Some(ObstacleKind::Wall)),
        'W' => Some(Some(ObstacleKind::Water)),
        _ => None,
    };
    let mut lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
    let (columns, rows) = read_header(&mut lines)?;
    let mut boxes = BoxMerger::new(columns, rows, scale)?;
    for row in 0..rows {
        let (number, line) =
            lines.next().ok_or_else(|| format!("it is cut off: the header gives {rows} rows, but there are {row}"))?;
        let cells = read_row(line, legend).map_err(|(column, symbol)| {
            format!("line {number}, column {column}: {symbol:?} is not a kind of cell: use one of . G S @ O T W")
        })?;
        if cells.len() != columns {
            let cut_off = if cells.len() < columns && lines.next().is_none() { "it is cut off: " } else { "" };
            return Err(format!("{cut_off}line {number} has {} cells, but the header gives {columns}", cells.len()));
        }
        boxes.add_row(&cells)?;
    }
    match lines.next() {
        Some((number, _)) => Err(format!("line {number} is beyond the {rows} rows that the header gives")),
        None => Ok(boxes.data),
    }
}

/// Reads up to the line `map`, and returns the width and the height.
fn read_header<'a>(lines: &mut impl Iterator<Item = (usize, &'a str)>) -> Result<(usize, usize), String> {
    let (mut width, mut height) = (None, None);
    for (number, line) in lines {
        let (key, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let count = || {
            let count = value.trim().parse::<u32>().ok().filter(|&count| count > 0).map(|count| count as usize);
            count.ok_or_else(|| format!("line {number}: the {key} must be a whole number from 1 to {}", u32::MAX))
        };
        match key.to_ascii_lowercase().as_str() {
            "type" => {}
            "width" => width = Some(count()?),
            "height" => height = Some(count()?),
            "map" => {
                return width.zip(height).ok_or_else(|| format!("line {number}: the header lacks a width or a height"));
            }
            _ => return Err(format!("line {number}: a Moving AI map starts with `type`, `height`, `width` and `map`")),
        }
    }
    Err("it is empty or cut off: there is no line `map`".to_owned())
}
