//! Plots a sweep. Each measure has a chart of its rate and one of its mean count, with a row for each combination.

use pique_experiments::drawing::for_xml;
use pique_experiments::statistics::Estimate;
use pique_experiments::sweep::{RunResult, Sweep};
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::failure::Failure;

pub const MAX_ROWS: usize = 200;
const FONT: &str = "sans-serif";
const BLUE: RGBColor = RGBColor(0, 114, 178);
/// The sizes in pixels of a chart without its labels, of a row, of all above and below the rows, and of a letter.
const CHART_WIDTH: u32 = 400;
const ROW_HEIGHT: u32 = 28;
const FRAME_HEIGHT: u32 = 110;
const LETTER_WIDTH: u32 = 8;

type Drawn = Result<(), Box<dyn std::error::Error>>;

pub fn draw(sweep: &Sweep, results: &[RunResult]) -> Result<String, Failure> {
    let mut svg = String::new();
    draw_page(&mut svg, sweep, results).map_err(|error| Failure::Content(format!("cannot draw the plot: {error}")))?;
    Ok(svg)
}

fn draw_page(svg: &mut String, sweep: &Sweep, results: &[RunResult]) -> Drawn {
    let request = sweep.request();
    let label = |combination| {
        let fields =
            request.fields.iter().map(|(path, _)| path.split_once('.').map_or(path.as_str(), |(_, rest)| rest));
        let settings: Vec<_> =
            fields.zip(sweep.shown_values(combination)).map(|(field, value)| format!("{field} = {value}")).collect();
        for_xml(&settings.join(", ")).chars().take(120).collect()
    };
    let labels: Vec<String> = (0..sweep.combination_count()).map(label).collect();
    let label_width = 16 + LETTER_WIDTH * labels.iter().map(|label| label.chars().count() as u32).max().unwrap_or(0);
    let height = (FRAME_HEIGHT + ROW_HEIGHT * labels.len() as u32) * request.measures.len() as u32;
    let page = SVGBackend::with_string(svg, (label_width + 2 * CHART_WIDTH, height)).into_drawing_area();
    page.fill(&WHITE)?;
    for (measure, area) in page.split_evenly((request.measures.len(), 1)).iter().enumerate() {
        let title =
            format!("{}, over {} seeds, with 95% intervals", for_xml(&request.measures[measure].0), sweep.seed_count());
        let (left, right) = area.titled(&title, (FONT, 22))?.split_horizontally(label_width + CHART_WIDTH);
        let summaries = sweep.summarise(results, measure);
        let rates: Vec<_> = summaries.iter().map(|it| it.rate).collect();
        let counts: Vec<_> = summaries.iter().filter_map(|it| it.mean_count).collect();
        draw_chart(&left, "share of the runs in which it happens", &rates, 1.0, (&labels, label_width))?;
        let highest = counts.iter().map(|it| it.interval.map_or(it.value, |ends| ends[1])).fold(0.1, f64::max);
        draw_chart(&right, "mean count", &counts, highest, (&[], 8))?;
    }
    Ok(page.present()?)
}

fn draw_chart(
    area: &DrawingArea<SVGBackend<'_>, Shift>,
    axis: &str,
    estimates: &[Estimate],
    highest: f64,
    (labels, label_width): (&[String], u32),
) -> Drawn {
    // The rows are at 0, -1, -2 and so on, so that the first is at the top.
    let rows: Vec<i32> = (0..estimates.len() as i32).map(|row| -row).collect();
    let mut chart = ChartBuilder::on(area)
        .margin_right(20)
        .x_label_area_size(48)
        .y_label_area_size(label_width)
        .build_cartesian_2d(
            -0.02 * highest..1.02 * highest,
            (-(estimates.len() as i32)..1).with_key_points(rows.clone()),
        )?;
    let label = |row: &i32| labels.get(row.unsigned_abs() as usize).cloned().unwrap_or_default();
    let mut mesh = chart.configure_mesh();
    mesh.x_desc(axis).x_labels(6).y_label_formatter(&label).label_style((FONT, 16));
    mesh.bold_line_style(BLACK.mix(0.12)).light_line_style(TRANSPARENT).draw()?;
    chart.draw_series(estimates.iter().zip(rows).map(|(estimate, row)| {
        let [low, high] = estimate.interval.unwrap_or([estimate.value; 2]);
        ErrorBar::new_horizontal(row, low, estimate.value, high, BLUE.filled().stroke_width(2), 9)
    }))?;
    Ok(())
}
