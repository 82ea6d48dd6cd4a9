//! Scores of facts between given entities.

use std::collections::{BTreeSet, HashSet};

use ncdre_document::{Document, Fact};

use super::{Counts, KnownFacts, Scores, calibration};

/// Head, tail and relation.
type Key<'a> = (usize, usize, &'a str);

/// The ten relations that Re-DocRED's scorer calls frequent.
const FREQUENT: [&str; 10] =
    ["P17", "P131", "P27", "P150", "P175", "P577", "P463", "P527", "P495", "P361"];

impl Scores {
    /// `predicted` has the facts for each document of `gold`, in order.
    pub fn of_facts(
        predicted: &[Vec<Fact>],
        gold: &[Document],
        known: Option<&KnownFacts>,
    ) -> Self {
        let mut scores = Self::default();
        let [mut all, mut intra, mut inter, mut inferred, mut frequent, mut rare, mut evidence] =
            [Counts::default(); 7];
        let mut known_evidence = Counts::default();
        let (mut filtered, mut seen_in_training) = (Counts::default(), 0);
        for (predicted, document) in predicted.iter().zip(gold) {
            let (ours, theirs) = (keys(predicted), keys(&document.facts));
            let count = |counts: &mut Counts, keep: &dyn Fn(&Key) -> bool| {
                let [ours, theirs] =
                    [&ours, &theirs].map(|keys| keys.iter().filter(|key| keep(key)).collect());
                counts.add(&ours, &theirs);
            };
            let sentences = sentences_by_entity(document);
            let share_a_sentence =
                |&(head, tail, _): &Key| !sentences[head].is_disjoint(&sentences[tail]);
            let [mut own, mut own_inter] = [Counts::default(); 2];
            own.add(&ours, &theirs);
            count(&mut own_inter, &|key| !share_a_sentence(key));
            scores.by_document.push([own, own_inter]);
            all += own;
            inter += own_inter;
            count(&mut filtered, &|key| !document.ignored_pairs.contains(&[key.0, key.1]));
            count(&mut intra, &share_a_sentence);
            count(&mut frequent, &|key| FREQUENT.contains(&key.2));
            count(&mut rare, &|key| !FREQUENT.contains(&key.2));
            let [our_sides, their_sides] = [&ours, &theirs].map(in_triangles);
            inferred.predicted += our_sides.len();
            inferred.right += our_sides.intersection(&theirs).count();
            inferred.gold += their_sides.len();
            inferred.found += their_sides.intersection(&ours).count();
            for relation in ours.union(&theirs).map(|key| key.2).collect::<HashSet<_>>() {
                count(scores.by_relation.entry(relation.to_owned()).or_default(), &|key| {
                    key.2 == relation
                });
            }
            let cited = [&predicted[..], &document.facts].map(evidence_keys);
            evidence.add(&cited[0], &cited[1]);
            let with_evidence: HashSet<_> = cited[1].iter().map(|it| it.0).collect();
            let is_judged =
                |it: &(Key, usize)| with_evidence.contains(&it.0) && ours.contains(&it.0);
            let [our_sentences, their_sentences] =
                cited.map(|it| it.into_iter().filter(is_judged).collect());
            known_evidence.add(&our_sentences, &their_sentences);
            let is_known = |&&(head, tail, relation): &&Key| {
                known.is_some_and(|known| known.contains(&document.id, [head, tail], relation))
            };
            seen_in_training += ours.intersection(&theirs).filter(is_known).count();
        }
        let verdicts =
            predicted.iter().zip(gold).flat_map(|(it, gold)| calibration::verdicts(it, gold));
        scores.calibration = calibration::bins(&Vec::from_iter(verdicts));
        let unseen = Counts {
            right: all.right - seen_in_training,
            predicted: all.predicted - seen_in_training,
            ..all
        };
        let rows = [
            (("facts", ""), all, true),
            (
                ("pairs not ignored", "filtered_"),
                filtered,
                gold.iter().any(|it| !it.ignored_pairs.is_empty()),
            ),
            (("not in training", "ign_"), unseen, known.is_some()),
            (("within a sentence", "intra_"), intra, true),
            (("across sentences", "inter_"), inter, true),
            (("in a triangle", "infer_"), inferred, inferred.gold > 0),
            (("frequent relations", "freq_"), frequent, frequent.gold > 0),
            (("other relations", "long_tail_"), rare, frequent.gold > 0),
            (("evidence", "evidence_"), evidence, evidence.gold > 0 && evidence.predicted > 0),
            (
                ("evidence where known", "known_evidence_"),
                known_evidence,
                known_evidence.predicted > 0,
            ),
        ];
        scores.rows =
            rows.into_iter().filter(|row| row.2).map(|(row, counts, _)| (row, counts)).collect();
        scores
    }
}

fn key(fact: &Fact) -> Key<'_> {
    (fact.head, fact.tail, &fact.relation.id)
}

fn keys(facts: &[Fact]) -> HashSet<Key<'_>> {
    facts.iter().map(key).collect()
}

fn evidence_keys(facts: &[Fact]) -> HashSet<(Key<'_>, usize)> {
    facts
        .iter()
        .flat_map(|fact| fact.evidence.iter().map(|&sentence| (key(fact), sentence)))
        .collect()
}

fn sentences_by_entity(document: &Document) -> Vec<BTreeSet<usize>> {
    let entities = document.entities().iter();
    entities
        .map(|entity| entity.mentions.iter().map(|&span| document.sentence_of(span)).collect())
        .collect()
}

/// The facts that are a side of some triangle `h → o`, `o → t`, `h → t` within `facts`.
fn in_triangles<'a>(facts: &HashSet<Key<'a>>) -> HashSet<Key<'a>> {
    let related: BTreeSet<_> =
        facts.iter().filter(|key| key.0 != key.1).map(|key| [key.0, key.1]).collect();
    let mut sides = HashSet::new();
    for &[head, other] in &related {
        for &[_, tail] in related.range([other, 0]..[other + 1, 0]) {
            if related.contains(&[head, tail]) {
                sides.extend([[head, other], [other, tail], [head, tail]]);
            }
        }
    }
    facts.iter().filter(|key| sides.contains(&[key.0, key.1])).copied().collect()
}
