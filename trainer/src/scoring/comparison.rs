//! Several sets of scores side by side.

use super::Scores;

/// The columns of the paper's Tables 3 to 7: a heading, and the prefix of the row that it shows.
const COLUMNS: [(&str, &str); 6] = [
    ("F1", ""),
    ("filtered F1", "filtered_"),
    ("Ign F1", "ign_"),
    ("intra F1", "intra_"),
    ("inter F1", "inter_"),
    ("Infer-F1", "infer_"),
];

/// A row for each named group of runs, with the mean F1 and, for several runs, the standard
/// deviation.
pub fn table(groups: &[(String, Vec<Scores>)]) -> String {
    let f1s = |runs: &[Scores], prefix| -> Vec<f64> {
        runs.iter().filter_map(|scores| Some(100.0 * scores.ratios(prefix)?[2])).collect()
    };
    let applies = |(_, prefix): &(&str, &str)| {
        groups.iter().any(|(_, runs)| runs.iter().any(|it| it.ratios(prefix).is_some()))
    };
    let columns: Vec<_> = COLUMNS.into_iter().filter(applies).collect();
    let mut table = format!("{:16}", "");
    table.extend(columns.iter().map(|(heading, _)| format!("{heading:>14}")));
    for (name, runs) in groups {
        table += &format!("\n{name:16}");
        table.extend(
            columns
                .iter()
                .map(|(_, prefix)| format!("{:>14}", mean_and_deviation(&f1s(runs, prefix)))),
        );
    }
    table
}

fn mean_and_deviation(values: &[f64]) -> String {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    if values.len() > 1 {
        format!("{mean:.2} ± {:.2}", variance.sqrt())
    } else {
        format!("{mean:.2}")
    }
}

/// Compares two models. Each slice holds the scores with entities given, and then optionally the
/// scores from raw text.
pub fn before_and_after(before: &[Scores], after: &[Scores]) -> String {
    let rows = [
        ("facts, entities given", 0, ""),
        ("mentions, from raw text", 1, "mention_"),
        ("entities, from raw text", 1, "entity_"),
        ("facts, from raw text", 1, ""),
    ];
    let headings = "precision  recall      F1";
    let mut table = format!(
        "{:24}{:>28}{:>28}\n{:24}{headings:>28}{headings:>28}",
        "held out", "before", "after", ""
    );
    for (name, mode, prefix) in rows.into_iter().filter(|row| row.1 < after.len()) {
        table += &format!("\n{name:24}");
        for side in [before, after] {
            let [p, r, f1] =
                side[mode].ratios(prefix).unwrap_or_default().map(|ratio| 100.0 * ratio);
            table += &format!("{p:12.2}{r:8.2}{f1:8.2}");
        }
    }
    table
}
