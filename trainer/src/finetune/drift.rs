//! Measures what fine-tuning changed on built-in text that it did not train on.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use ncdre_model::ModelFile;

use super::report::predict;
use crate::data;
use crate::scoring::Scores;

/// Losing or gaining more than this share of all facts is worth a warning.
const LARGE_SHARE: f64 = 0.2;
/// So is losing or gaining over half of a relation's facts, if they are at least this many.
const MANY_FACTS: usize = 4;

/// The facts that two models show for the same raw text, by relation.
pub struct Drift {
    /// The starting model's relations, by label.
    old: BTreeMap<String, Change>,
    /// How many facts each new relation has, by label.
    new: BTreeMap<String, usize>,
}

#[derive(Clone, Copy, Default)]
struct Change {
    kept: usize,
    lost: usize,
    gained: usize,
}

impl Drift {
    /// Both models need a tagger, and `after` must have every relation of `before`.
    pub fn measure(before: ModelFile, after: ModelFile) -> Result<Self> {
        let (base, relations) = (before.config.clone(), after.config.relations.clone());
        let texts = data::built_in(include_str!("drift.txt"))?;
        let scores = Scores::from_raw_text(&predict(after, &texts)?, &predict(before, &texts)?);
        let (mut old, mut new) = (BTreeMap::new(), BTreeMap::new());
        for relation in relations {
            let counts = scores.by_relation.get(&relation.id).copied().unwrap_or_default();
            if base.relation_index(&relation.id).is_ok() {
                let (lost, gained) = (counts.gold - counts.found, counts.predicted - counts.right);
                old.insert(relation.label, Change { kept: counts.found, lost, gained });
            } else {
                new.insert(relation.label, counts.predicted);
            }
        }
        Ok(Self { old, new })
    }

    /// A sentence that says what changed much, if anything did.
    pub fn warning(&self) -> Option<String> {
        let Change { kept, lost, gained } = self.total();
        let large = self.old.iter().filter(|(_, change)| change.is_large(0.5));
        let large: Vec<_> = large.map(|(label, _)| format!("{label:?}")).collect();
        let most = match large.is_empty() {
            true if !self.total().is_large(LARGE_SHARE) => return None,
            true => String::new(),
            false => format!(", with large changes in {}", large.join(", ")),
        };
        Some(format!(
            "the new model reads other text differently: of the {} facts that the starting model \
             finds in the built-in text it loses {lost}, and it adds {gained}{most}. If your labels \
             did not ask for that, check them, or use fewer --epochs",
            kept + lost
        ))
    }

    fn total(&self) -> Change {
        self.old.values().fold(Change::default(), |sum, it| Change {
            kept: sum.kept + it.kept,
            lost: sum.lost + it.lost,
            gained: sum.gained + it.gained,
        })
    }
}

impl Change {
    fn is_large(self, share: f64) -> bool {
        let most = self.lost.max(self.gained);
        most >= MANY_FACTS && most as f64 > share * (self.kept + self.lost) as f64
    }
}

/// A row for all of the old relations, for each that changed, and for each new one.
impl fmt::Display for Drift {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![("the starting model's relations".to_owned(), self.total())];
        let changed = self.old.iter().filter(|(_, change)| change.lost + change.gained > 0);
        rows.extend(changed.map(|(label, &it)| (format!("  {}", label.escape_debug()), it)));
        rows.extend(self.new.iter().map(|(label, &gained)| {
            (format!("new: {}", label.escape_debug()), Change { gained, ..Change::default() })
        }));
        let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        write!(out, "{:width$}    kept    lost  gained", "facts in built-in text")?;
        rows.iter().try_for_each(|(name, Change { kept, lost, gained })| {
            write!(out, "\n{name:width$}{kept:8}{lost:8}{gained:8}")
        })
    }
}
