//! Draws the scaling plot of `pique bench --svg`.

use std::collections::BTreeMap;

use pique_bench::{Report, Run};
use pique_demo::text::{count_noun, escape_controls};
use plotters::prelude::*;

use crate::failure::Failure;

const SIZE: (u32, u32) = (760, 480);
const FONT: &str = "sans-serif";
/// These are Okabe and Ito's colours, which stay distinct under most kinds of colour blindness.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
const GREY: RGBColor = RGBColor(110, 110, 110);
/// Times are clamped to this range of milliseconds, because a logarithmic axis cannot show 0 and a merged file may hold
/// any number.
const TIME_RANGE_MS: (f64, f64) = (1e-6, 1e9);

struct Line {
    name: String,
    colour: RGBColor,
    points: Vec<(f64, f64)>,
}

pub fn draw(report: &Report) -> Result<String, Failure> {
    let is_by_threads = report.sweep.agents.len() <= 1 && report.sweep.threads.len() > 1;
    // XML cannot represent U+FFFE or U+FFFF.
    let workload: String =
        escape_controls(&report.sweep.workload).replace(['\u{FFFE}', '\u{FFFF}'], "?").chars().take(60).collect();
    let mut svg = String::new();
    chart(&mut svg, &workload, if is_by_threads { "threads" } else { "agents" }, &lines(report, is_by_threads))
        .map_err(|error| Failure::Content(format!("cannot draw the plot: {error}")))?;
    Ok(svg)
}

/// Returns one line for each combination of the settings that are not on the x axis, and one line for the floor.
fn lines(report: &Report, is_by_threads: bool) -> Vec<Line> {
    let x_value =
        |run: &Run| if is_by_threads { run.point.threads } else { run.point.agents.unwrap_or(run.measured.population) };
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for run in &report.runs {
        let threads = (!is_by_threads).then_some(run.point.threads);
        groups.entry((run.point.variant, threads)).or_default().push((x_value(run), run.measured.median_ms));
    }
    let line = |(((variant, threads), times), &colour): (((pique_bench::Variant, Option<u32>), _), _)| {
        let threads = threads.map(|threads| format!(", {}", count_noun(threads as usize, "thread")));
        Line { name: variant.label() + &threads.unwrap_or_default(), colour, points: medians(times) }
    };
    let mut lines: Vec<_> = groups.into_iter().zip(COLOURS.iter().cycle()).map(line).collect();
    let floor = medians(report.runs.iter().map(|run| (x_value(run), run.measured.floor_ms)).collect());
    lines.push(Line { name: "floor: moving and gridding alone".to_owned(), colour: GREY, points: floor });
    lines
}

/// Returns the median time at each x value, where there is one time for each seed.
fn medians(mut times: Vec<(u32, f64)>) -> Vec<(f64, f64)> {
    times.sort_by(|one, other| one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)));
    let middles = times.chunk_by(|one, next| one.0 == next.0).map(|same| same[(same.len() - 1) / 2]);
    middles.map(|(x_value, time)| (f64::from(x_value.max(1)), time.clamp(TIME_RANGE_MS.0, TIME_RANGE_MS.1))).collect()
}

fn chart(svg: &mut String, title: &str, axis: &str, lines: &[Line]) -> Result<(), Box<dyn std::error::Error>> {
    let points = || lines.iter().flat_map(|line| &line.points);
    let mut x_values: Vec<f64> = points().map(|point| point.0).collect();
    x_values.sort_by(f64::total_cmp);
    x_values.dedup();
    let (first, last) = x_values.first().zip(x_values.last()).ok_or("there is no run")?;
    let (min, max) = points().fold((f64::MAX, 0.0_f64), |(min, max), point| (min.min(point.1), max.max(point.1)));

    let area = SVGBackend::with_string(svg, SIZE).into_drawing_area();
    area.fill(&WHITE)?;
    // At most eight x values are labelled, so that the labels do not overlap.
    let labelled = x_values.iter().copied().step_by(x_values.len().div_ceil(8)).collect();
    let x_range = (first / 1.2..last * 1.2).log_scale().with_key_points(labelled);
    let mut chart = ChartBuilder::on(&area)
        .caption(title, (FONT, 22))
        .margin(16)
        .x_label_area_size(48)
        .y_label_area_size(72)
        .build_cartesian_2d(x_range, (min / 3.0..max * 4.0).log_scale())?;
    let label = |value: &f64| format!("{}", *value as f32);
    let mut mesh = chart.configure_mesh();
    mesh.x_desc(axis).y_desc("median tick, ms").x_label_formatter(&label).y_label_formatter(&label);
    mesh.label_style((FONT, 16)).bold_line_style(GREY.mix(0.3)).light_line_style(GREY.mix(0.08)).draw()?;
    for line in lines {
        let style = line.colour.filled().stroke_width(2);
        chart
            .draw_series(LineSeries::new(line.points.iter().copied(), style).point_size(3))?
            .label(&line.name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::UpperLeft).label_font((FONT, 16)).background_style(WHITE.mix(0.85)).draw()?;
    Ok(area.present()?)
}
