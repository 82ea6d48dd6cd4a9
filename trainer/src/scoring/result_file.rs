//! DocRED's `result.json`: one list of all predicted facts.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ncdre_document::{Document, Fact, Relation};
use serde::{Deserialize, Serialize};

use crate::files;

#[derive(Serialize, Deserialize)]
struct Prediction {
    title: String,
    h_idx: usize,
    t_idx: usize,
    r: String,
    #[serde(default)]
    evidence: Vec<usize>,
}

pub fn write(path: &Path, documents: &[Document]) -> Result<()> {
    let predictions = documents.iter().flat_map(|document| {
        document.facts.iter().map(|fact| Prediction {
            title: document.id.clone(),
            h_idx: fact.head,
            t_idx: fact.tail,
            r: fact.relation.id.clone(),
            evidence: fact.evidence.clone(),
        })
    });
    files::write_atomically(path, &serde_json::to_vec(&Vec::from_iter(predictions))?)
}

/// Reads the predicted facts for each document of `gold`, in order.
pub fn read(path: &Path, gold: &[Document]) -> Result<Vec<Vec<Fact>>> {
    let text = files::read_text(path)?;
    let parse = || {
        let index_of: HashMap<_, _> = gold.iter().zip(0..).map(|(it, at)| (&it.id, at)).collect();
        ensure!(index_of.len() == gold.len(), "the gold file has two documents with one title");
        let mut facts = vec![Vec::new(); gold.len()];
        for Prediction { title, h_idx, t_idx, r, evidence } in
            serde_json::from_str::<Vec<_>>(&text)?
        {
            let &at: &usize =
                index_of.get(&title).with_context(|| format!("the gold file has no {title:?}"))?;
            let last = h_idx.max(t_idx);
            ensure!(last < gold[at].entities().len(), "{title:?} has no entity {last}");
            facts[at].push(Fact { evidence, ..Fact::confirmed(h_idx, t_idx, Relation::named(r)) });
        }
        Ok(facts)
    };
    parse().with_context(|| path.display().to_string())
}
