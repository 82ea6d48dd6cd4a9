//! The facts that a model could have memorised from its training set, which Ign F1 leaves out.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::files;

pub struct KnownFacts {
    /// The head's name, the tail's name and the relation of each training fact.
    in_training: HashSet<[String; 3]>,
    /// The gold documents, by title.
    gold: HashMap<String, Record>,
}

/// A raw DocRED record. The official Ign F1 compares the mentions' `name` fields, which a
/// `Document` does not keep.
#[derive(Deserialize)]
struct Record {
    title: String,
    #[serde(rename = "vertexSet")]
    entities: Vec<Vec<Mention>>,
    labels: Vec<Label>,
}

#[derive(Deserialize)]
struct Mention {
    name: String,
}

#[derive(Deserialize)]
struct Label {
    h: usize,
    t: usize,
    r: String,
}

impl KnownFacts {
    pub fn read(training: &Path, gold: &Path) -> Result<Self> {
        let read = |path: &Path| -> Result<Vec<Record>> {
            serde_json::from_str(&files::read_text(path)?).with_context(|| {
                format!("{}: --train needs it to be labelled DocRED JSON", path.display())
            })
        };
        let mut in_training = HashSet::new();
        for record in read(training)? {
            in_training
                .extend(record.labels.iter().flat_map(|it| record.spellings([it.h, it.t], &it.r)));
        }
        let gold = read(gold)?.into_iter().map(|record| (record.title.clone(), record)).collect();
        Ok(Self { in_training, gold })
    }

    pub(super) fn contains(&self, title: &str, pair: [usize; 2], relation: &str) -> bool {
        let mut spellings =
            self.gold.get(title).into_iter().flat_map(|it| it.spellings(pair, relation));
        spellings.any(|fact| self.in_training.contains(&fact))
    }
}

impl Record {
    fn spellings(&self, pair: [usize; 2], relation: &str) -> impl Iterator<Item = [String; 3]> {
        let [heads, tails] =
            pair.map(|entity| self.entities.get(entity).map_or(&[][..], Vec::as_slice));
        let pairs = heads.iter().flat_map(move |head| tails.iter().map(move |tail| (head, tail)));
        pairs.map(|(head, tail)| [head.name.clone(), tail.name.clone(), relation.to_owned()])
    }
}
