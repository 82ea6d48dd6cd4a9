//! Scores of a model that was given only the text.

use std::collections::{BTreeMap, HashSet};

use ncdre_document::{Document, Span};

use super::shown::Judgement;
use super::{Counts, Scores, calibration};

impl Scores {
    /// An entity is right only if it has exactly the true mention spans, and a fact only if both of
    /// its entities are right. The facts as shown need only mentions that overlap.
    pub fn from_raw_text(predicted: &[Document], gold: &[Document]) -> Self {
        let (mut counts, mut verdicts) = ([Counts::default(); 4], Vec::new());
        let mut by_relation = BTreeMap::<String, Counts>::new();
        let mut by_type = BTreeMap::<String, Counts>::new();
        for (predicted, gold) in predicted.iter().zip(gold) {
            let all = predicted.entities().iter().chain(gold.entities());
            for kind in HashSet::<_>::from_iter(all.map(|entity| &entity.kind)) {
                let [ours, theirs] = [predicted, gold].map(|it| mentions_of_type(it, kind));
                by_type.entry(kind.clone()).or_default().add(&ours, &theirs);
            }
            counts[0].add(&mentions(predicted), &mentions(gold));
            counts[1].add(&entities(predicted), &entities(gold));
            counts[2].add(&facts(predicted), &facts(gold));

            let Judgement { right, matches } = Judgement::new(predicted, gold);
            let judged = predicted.facts.iter().zip(right).zip(predicted.restatements());
            for ((fact, is_right), _) in judged.filter(|(_, restated)| restated.is_empty()) {
                let of_relation = by_relation.entry(fact.relation.id.clone()).or_default();
                for counts in [&mut counts[3], of_relation] {
                    counts.predicted += 1;
                    counts.right += usize::from(is_right);
                }
                verdicts.extend(fact.score.map(|score| (score.into(), is_right)));
            }
            for (fact, matches) in gold.distinct_facts().zip(matches) {
                let of_relation = by_relation.entry(fact.relation.id.clone()).or_default();
                for counts in [&mut counts[3], of_relation] {
                    counts.gold += 1;
                    counts.found += usize::from(!matches.is_empty());
                }
            }
        }
        let rows = [
            ("mentions", "mention_"),
            ("entities", "entity_"),
            ("facts", ""),
            ("facts as shown", "shown_"),
        ];
        let (rows, calibration) =
            (rows.into_iter().zip(counts).collect(), calibration::bins(&verdicts));
        Self { rows, by_relation, by_type, calibration, ..Self::default() }
    }
}

fn mentions(document: &Document) -> HashSet<Span> {
    document.mentions().into_iter().map(|(span, _)| span).collect()
}

fn mentions_of_type(document: &Document, kind: &str) -> HashSet<Span> {
    let entities = document.entities().iter().filter(|entity| entity.kind == kind);
    entities.flat_map(|entity| entity.mentions.iter().copied()).collect()
}

fn entities(document: &Document) -> HashSet<&[Span]> {
    document.entities().iter().map(|entity| &entity.mentions[..]).collect()
}

fn facts(document: &Document) -> HashSet<(&[Span], &[Span], &str)> {
    let spans = |entity: usize| &document.entities()[entity].mentions[..];
    document
        .facts
        .iter()
        .map(|fact| (spans(fact.head), spans(fact.tail), &fact.relation.id[..]))
        .collect()
}
