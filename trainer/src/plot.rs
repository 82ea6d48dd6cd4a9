//! Training curves and calibration, as SVG.

use anyhow::Result;
use plotters::prelude::*;

use crate::scoring::calibration::Bin;

const PANEL: (u32, u32) = (720, 280);
const DATA_COLOUR: RGBColor = RGBColor(0, 114, 178);
/// Longer curves are averaged down to this many points, which also smooths them.
const MAX_POINTS: usize = 100;

/// Draws a panel for each named curve of `(step, value)` points, skipping empty curves.
pub(crate) fn curves(
    title: &str,
    curves: &[(&str, Vec<(f64, f64)>)],
    steps: usize,
) -> Result<String> {
    let curves: Vec<_> = curves.iter().filter(|(_, points)| !points.is_empty()).collect();
    let mut svg = String::new();
    {
        let size = (PANEL.0, PANEL.1 * curves.len() as u32);
        let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        canvas.fill(&WHITE)?;
        for (panel, (name, points)) in canvas.split_evenly((curves.len(), 1)).iter().zip(curves) {
            let points: Vec<_> =
                points.chunks(points.len().div_ceil(MAX_POINTS)).map(mean).collect();
            let top = points.iter().fold(1e-6, |top, point| point.1.max(top));
            let mut chart = ChartBuilder::on(panel)
                .caption(format!("{title}: {name}"), ("sans-serif", 18))
                .margin(16)
                .x_label_area_size(36)
                .y_label_area_size(48)
                .build_cartesian_2d(0.0..steps as f64, 0.0..1.1 * top)?;
            (chart.configure_mesh().max_light_lines(0).x_desc("step"))
                .x_label_formatter(&|step| step.to_string())
                .label_style(("sans-serif", 14))
                .draw()?;
            chart.draw_series(
                LineSeries::new(points, DATA_COLOUR.filled().stroke_width(2)).point_size(2),
            )?;
        }
        canvas.present()?;
    }
    Ok(svg)
}

/// Draws a reliability diagram of precision against score. A point's area shows its bin's size.
pub fn calibration(bins: &[Bin]) -> Result<String> {
    let mut svg = String::new();
    {
        let canvas = SVGBackend::with_string(&mut svg, (420, 420)).into_drawing_area();
        canvas.fill(&WHITE)?;
        let lowest = bins.iter().fold(0.5, |lowest, bin| bin.precision.min(lowest));
        let mut chart = ChartBuilder::on(&canvas)
            .margin(24)
            .x_label_area_size(40)
            .y_label_area_size(52)
            .build_cartesian_2d(0.5..1.0, (10.0 * lowest).floor() / 10.0..1.0)?;
        (chart.configure_mesh().max_light_lines(0).x_labels(6).y_labels(8))
            .x_desc("score")
            .y_desc("precision")
            .label_style(("sans-serif", 16))
            .draw()?;
        chart.draw_series(LineSeries::new([(0.5, 0.5), (1.0, 1.0)], BLACK))?;
        let facts: usize = bins.iter().map(|bin| bin.facts).sum();
        chart.draw_series(bins.iter().map(|bin| {
            let radius = 20.0 * (bin.facts as f64 / facts as f64).sqrt();
            Circle::new((bin.mean_score, bin.precision), radius.max(1.0), DATA_COLOUR.filled())
        }))?;
        canvas.present()?;
    }
    Ok(svg)
}

fn mean(points: &[(f64, f64)]) -> (f64, f64) {
    let count = points.len() as f64;
    points.iter().fold((0.0, 0.0), |(x, y), point| (x + point.0 / count, y + point.1 / count))
}
