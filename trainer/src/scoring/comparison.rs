//! Several sets of scores side by side.

use std::collections::{BTreeMap, BTreeSet};

use ncdre_document::Relation;

use super::bootstrap::{Difference, differences};
use super::{Counts, Scores};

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

/// Each later group's F1 minus the first's, in all and across sentences, with 95% intervals.
pub fn against_first(groups: &[(String, Vec<Scores>)]) -> String {
    let (first, baseline) = &groups[0];
    let mut table = format!("{:22}{:>28}{:>28}", format!("minus {first}"), "F1", "inter F1");
    for (name, runs) in &groups[1..] {
        table += &format!("\n{name:22}");
        for Difference { value, interval: [low, high] } in differences(runs, baseline) {
            table += &format!("{:>28}", format!("{value:+.2} ({low:+.2} to {high:+.2})"));
        }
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

/// Compares two models, in all and by label. Each slice holds the scores with entities given, and
/// then optionally the scores from raw text.
pub fn before_and_after(title: &str, sides: [&[Scores]; 2], relations: &[Relation]) -> String {
    let totals = [
        ("facts, entities given", 0, ""),
        ("mentions, from raw text", 1, "mention_"),
        ("entities, from raw text", 1, "entity_"),
        ("facts, from raw text", 1, ""),
    ];
    let mut rows = Vec::new();
    for (name, mode, prefix) in totals.into_iter().filter(|row| row.1 < sides[1].len()) {
        let scores = sides.map(|side| &side[mode]);
        rows.push((name.to_owned(), scores.map(|it| it.counts(prefix).unwrap_or_default())));
        match (mode, prefix) {
            (0, _) => rows.extend(by_label(scores.map(|it| &it.by_relation), relations)),
            (_, "mention_") => rows.extend(by_label(scores.map(|it| &it.by_type), &[])),
            _ => {}
        }
    }
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let headings = "precision  recall      F1";
    let mut table = format!(
        "{title:width$}{:>28}{:>28}\n{:width$}{headings:>28}{headings:>28}    gold",
        "before", "after", ""
    );
    for (name, counts) in rows {
        table += &format!("\n{name:width$}");
        for side in counts {
            let [p, r, f1] = side.ratios().map(|ratio| 100.0 * ratio);
            table += &format!("{p:12.2}{r:8.2}{f1:8.2}");
        }
        table += &format!("{:8}", counts[1].gold);
    }
    table
}

/// An indented row for each key of either side. A key that is a relation's id is shown as its label.
fn by_label(
    sides: [&BTreeMap<String, Counts>; 2],
    relations: &[Relation],
) -> Vec<(String, [Counts; 2])> {
    let row = |key: &String| {
        let label = relations.iter().find(|it| it.id == *key).map_or(key, |it| &it.label);
        let counts = sides.map(|side| side.get(key).copied().unwrap_or_default());
        (format!("  {}", label.escape_debug()), counts)
    };
    let keys: BTreeSet<_> = sides.iter().flat_map(|side| side.keys()).collect();
    let mut rows: Vec<_> = keys.into_iter().map(row).collect();
    rows.sort_by(|a, b| a.0.cmp(&b.0));
    rows
}
