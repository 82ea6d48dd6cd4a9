//! Reads the documents that a recipe names.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ncdre_document::{Document, Status, formats};

use crate::recipe::Source;

/// Documents whose facts are complete.
pub fn read_labelled(path: &Path) -> Result<Vec<Document>> {
    let name = path.display().to_string();
    let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
    let labelled = |record: formats::Record| {
        let (place, mut document) = record?;
        ensure!(
            document.done,
            "{place}the document {:?} has no labels, or is not marked done",
            document.id
        );
        document.facts.retain(|fact| fact.status != Status::Rejected);
        Ok(document)
    };
    let documents: Vec<_> = formats::read(&name, file, None)
        .map(labelled)
        .collect::<Result<_>>()
        .context(name.clone())?;
    ensure!(!documents.is_empty(), "{name} holds no document");
    Ok(documents)
}

impl Source {
    pub fn read(&self, folder: &Path) -> Result<Vec<Document>> {
        let read_optional = |path: &Option<PathBuf>| match path {
            Some(path) => read_labelled(&folder.join(path)),
            None => Ok(Vec::new()),
        };
        let excluded: HashSet<_> =
            read_optional(&self.except)?.into_iter().map(|document| document.id).collect();
        let mut documents: Vec<_> = (read_labelled(&folder.join(&self.file))?.into_iter())
            .filter(|document| !excluded.contains(&document.id))
            .skip(self.skip)
            .take(self.take.unwrap_or(usize::MAX))
            .collect();
        ensure!(!documents.is_empty(), "no document of {} is selected", self.file.display());

        let clued = read_optional(&self.clues)?;
        let clued: HashMap<_, _> =
            clued.iter().map(|clued| ((&clued.id, &clued.text), clued)).collect();
        for document in &mut documents {
            if let Some(clued) = clued.get(&(&document.id, &document.text)).copied() {
                copy_clues(clued, document);
            }
        }
        Ok(documents)
    }
}

/// The two labellings number entities differently, so they are matched by a shared mention.
fn copy_clues(from: &Document, to: &mut Document) {
    let entity_at: HashMap<_, _> = to.mentions().into_iter().collect();
    let matching = |entity: usize| {
        from.entities()[entity].mentions.iter().find_map(|span| entity_at.get(span))
    };
    for clued in &from.facts {
        let pair = matching(clued.head).zip(matching(clued.tail));
        if let Some(fact) = to.facts.iter_mut().find(|fact| pair == Some((&fact.head, &fact.tail)))
        {
            fact.clues.extend(&clued.clues);
        }
    }
}
