//! Micro-averaged precision, recall and F1 against labelled documents.

use std::collections::HashSet;
use std::fmt;
use std::hash::Hash;

use anyhow::{Context, Result};
use ncdre_document::{Document, Span};
use ncdre_model::backend::Cpu;
use ncdre_model::{Clues, Extractor, ModelFile, Options, Precision};
use rayon::prelude::*;

/// Counts by what was counted: `facts`, and from raw text `mentions` and `entities` too.
pub struct Scores(Vec<(&'static str, Counts)>);

#[derive(Clone, Copy, Default)]
struct Counts {
    correct: usize,
    predicted: usize,
    gold: usize,
}

/// With `find_entities` the model gets only the text. An entity is then right only if it has
/// exactly the true mention spans, and a fact only if both of its entities are right.
pub fn evaluate(
    file: ModelFile,
    gold: &[Document],
    find_entities: bool,
    precision: Precision,
) -> Result<Scores> {
    let extractor = Extractor::<Cpu>::new(file, precision, &Default::default())?;
    let predict = |gold: &Document| {
        let input = if find_entities { gold.raw() } else { gold.clone() };
        let options = Options { clues: Clues::Top(0), ..Options::default() };
        let reading = pollster::block_on(extractor.extract(input, options, |_| ()));
        Ok(reading.with_context(|| format!("the document {:?}", gold.id))?.into_document())
    };
    let predicted: Vec<_> = gold.par_iter().map(predict).collect::<Result<_>>()?;
    let both = || predicted.iter().zip(gold);
    Ok(Scores(if find_entities {
        vec![
            ("mentions", Counts::of(both(), mentions)),
            ("entities", Counts::of(both(), entities)),
            ("facts", Counts::of(both(), facts_by_spans)),
        ]
    } else {
        vec![("facts", Counts::of(both(), facts_by_index))]
    }))
}

fn mentions(document: &Document) -> HashSet<Span> {
    document.mentions().into_iter().map(|(span, _)| span).collect()
}

fn entities(document: &Document) -> HashSet<&[Span]> {
    document.entities().iter().map(|entity| &entity.mentions[..]).collect()
}

fn facts_by_index(document: &Document) -> HashSet<(usize, usize, &str)> {
    document.facts.iter().map(|fact| (fact.head, fact.tail, &fact.relation.id[..])).collect()
}

fn facts_by_spans(document: &Document) -> HashSet<(&[Span], &[Span], &str)> {
    let spans = |entity: usize| &document.entities()[entity].mentions[..];
    let facts = facts_by_index(document).into_iter();
    facts.map(|(head, tail, relation)| (spans(head), spans(tail), relation)).collect()
}

impl Counts {
    fn of<'a, T: Eq + Hash>(
        documents: impl Iterator<Item = (&'a Document, &'a Document)>,
        items: impl Fn(&'a Document) -> HashSet<T>,
    ) -> Self {
        let mut counts = Self::default();
        for (predicted, gold) in documents {
            let (predicted, gold) = (items(predicted), items(gold));
            counts.correct += predicted.intersection(&gold).count();
            counts.predicted += predicted.len();
            counts.gold += gold.len();
        }
        counts
    }

    /// Precision, recall and F1.
    fn ratios(self) -> [f64; 3] {
        let ratio = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        let Self { correct, predicted, gold } = self;
        [ratio(correct, predicted), ratio(correct, gold), ratio(2 * correct, predicted + gold)]
    }
}

impl Scores {
    pub fn to_json(&self) -> String {
        let entries = self.0.iter().map(|&(name, counts)| {
            let [p, r, f1] = counts.ratios();
            (name, serde_json::json!({ "p": p, "r": r, "f1": f1 }))
        });
        serde_json::Value::from_iter(entries).to_string()
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{:8} {:>9} {:>7} {:>6} {:>9} {:>7}",
            "", "precision", "recall", "F1", "predicted", "gold"
        )?;
        for &(name, counts) in &self.0 {
            let [p, r, f1] = counts.ratios().map(|ratio| 100.0 * ratio);
            write!(
                out,
                "\n{name:8} {p:9.2} {r:7.2} {f1:6.2} {:9} {:7}",
                counts.predicted, counts.gold
            )?;
        }
        Ok(())
    }
}
