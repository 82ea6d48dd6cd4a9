//! Edits a labelled document's text, and keeps its labels in step.

use std::collections::BTreeSet;
use std::ops::Range;

use ncdre_document::{Document, Fact, Span};

/// Replaces each span with its new text. The spans must be sorted and disjoint, and must not cross
/// a mention's boundary.
pub fn replaced(document: &Document, edits: &[(Span, String)]) -> Document {
    let mut text = document.text.clone();
    edits.iter().rev().for_each(|(span, new)| text.replace_range(span.start..span.end, new));
    let shift = |offset: usize| {
        let before = edits.iter().take_while(|(span, _)| span.end <= offset);
        before.fold(offset, |offset, (span, new)| offset + new.len() - (span.end - span.start))
    };
    shift_spans(Document { text, ..document.clone() }, shift)
}

/// Keeps only the given sentences. An entity pair becomes ignored if one of its facts may depend on
/// a sentence that was dropped.
pub fn cropped(document: &Document, sentences: Range<usize>) -> Document {
    let kept = sentences.start..sentences.end.min(document.sentences.len());
    let part =
        Span::new(document.sentences[kept.start].start, document.sentences[kept.end - 1].end);
    let is_kept = |span: &Span| part.start <= span.start && span.end <= part.end;
    let mut entities = document.entities().to_vec();
    entities.iter_mut().for_each(|entity| entity.mentions.retain(is_kept));
    let present: Vec<_> =
        (0..entities.len()).filter(|&it| !entities[it].mentions.is_empty()).collect();
    let renumber = |[head, tail]: [usize; 2]| {
        Some([present.binary_search(&head).ok()?, present.binary_search(&tail).ok()?])
    };
    let sentences_of = |entity: usize| {
        BTreeSet::from_iter(entities[entity].mentions.iter().map(|&it| document.sentence_of(it)))
    };
    let is_stated = |Fact { head, tail, evidence, clues, .. }: &Fact| {
        let shared = &sentences_of(*head) & &sentences_of(*tail);
        match evidence.is_empty() {
            true => !shared.is_empty() && clues.iter().all(|clue| is_kept(&clue.span)),
            false => {
                evidence.iter().all(|it| kept.contains(it))
                    || evidence.iter().any(|it| shared.contains(it))
            }
        }
    };
    let unsure = document.facts.iter().filter(|fact| !is_stated(fact)).map(|it| [it.head, it.tail]);
    let ignored: BTreeSet<_> =
        unsure.chain(document.ignored_pairs.iter().copied()).filter_map(renumber).collect();
    let facts = document.facts.iter().filter_map(|fact| {
        let [head, tail] = renumber([fact.head, fact.tail]).filter(|it| !ignored.contains(it))?;
        let evidence =
            fact.evidence.iter().filter(|it| kept.contains(it)).map(|it| it - kept.start);
        let clues = fact.clues.iter().copied().filter(|clue| is_kept(&clue.span)).collect();
        Some(Fact {
            head,
            tail,
            evidence: evidence.collect(),
            clues,
            passage: None,
            ..fact.clone()
        })
    });
    let crop = Document {
        id: document.id.clone(),
        text: part.of(&document.text).to_owned(),
        sentences: document.sentences[kept.clone()].to_vec(),
        entities: Some(present.iter().map(|&entity| entities[entity].clone()).collect()),
        facts: facts.collect(),
        done: document.done,
        judged: document.judged.clone(),
        ignored_pairs: ignored.into_iter().collect(),
        fields: Vec::new(),
    };
    shift_spans(crop, |offset| offset - part.start)
}

/// Concatenates two documents. A pair with one entity from each is a negative, unless either
/// entity's name occurs in both documents, in which case the pair is ignored.
pub fn joined(first: &Document, second: &Document) -> Document {
    let is_in = |other: &Document, own: &Document, entity: usize| {
        let names = || own.entities()[entity].mentions.iter().map(|span| span.of(&own.text));
        other.mentions().iter().any(|(span, _)| names().any(|name| name == span.of(&other.text)))
    };
    let [in_second, in_first] = [(first, second), (second, first)].map(|(own, other)| {
        Vec::from_iter((0..own.entities().len()).map(|entity| is_in(other, own, entity)))
    });
    let (entities, sentences) = (first.entities().len(), first.sentences.len());
    let mut both = first.clone();
    let second = shift_spans(second.clone(), |offset| offset + first.text.len() + 1);
    both.text = format!("{} {}", first.text, second.text);
    both.sentences.extend(second.sentences);
    both.entities.get_or_insert_default().extend(second.entities.unwrap_or_default());
    both.facts.extend(second.facts.into_iter().map(|fact| Fact {
        head: fact.head + entities,
        tail: fact.tail + entities,
        evidence: fact.evidence.iter().map(|sentence| sentence + sentences).collect(),
        ..fact
    }));
    both.done &= second.done;
    if let Some(mut judged) = second.judged {
        judged.retain(|relation| first.judges(relation));
        both.judged = Some(judged);
    }
    both.ignored_pairs.extend(second.ignored_pairs.iter().map(|pair| pair.map(|it| it + entities)));
    for (a, &a_is_shared) in in_second.iter().enumerate() {
        for (b, _) in (entities..).zip(&in_first).filter(|&(_, &shared)| shared || a_is_shared) {
            both.ignored_pairs.extend([[a, b], [b, a]]);
        }
    }
    both
}

fn shift_spans(mut document: Document, shift: impl Fn(usize) -> usize) -> Document {
    let mentions = document.entities.iter_mut().flatten().flat_map(|entity| &mut entity.mentions);
    let of_facts = document
        .facts
        .iter_mut()
        .flat_map(|fact| fact.clues.iter_mut().map(|clue| &mut clue.span).chain(&mut fact.passage));
    for span in document.sentences.iter_mut().chain(mentions).chain(of_facts) {
        *span = Span::new(shift(span.start), shift(span.end));
    }
    document
}
