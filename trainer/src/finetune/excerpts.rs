//! Sets a person's sentences into longer texts, so that what they teach is found in whole articles.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;
use ncdre_document::{Document, Entity, Fact, Span, Status};
use ncdre_model::ModelConfig;

use crate::augmentation::Lexicon;
use crate::augmentation::edit::{cropped, replaced};

const MAX_SENTENCES: usize = 3;
const MAX_BYTES: usize = 500;
/// A text takes one excerpt, and one more for each this many bytes.
const HOST_BYTES_PER_EXCERPT: usize = 400;
/// More copies of one excerpt would outweigh the rehearsal of facts that look like its own.
const MAX_COPIES: usize = 12;
const RENAME_CHANCE: f32 = 0.6;
/// The chance that one of an excerpt's entities becomes an entity of the text round it.
const SHARED_ENTITY_CHANCE: f32 = 0.6;

/// A few sentences of a document.
pub struct Excerpt<'a> {
    document: &'a Document,
    sentences: Range<usize>,
}

impl<'a> Excerpt<'a> {
    /// All of a short document, or else the sentences of each rejection and of each new relation.
    pub fn of_corrections(document: &'a Document, base: &ModelConfig) -> Vec<Self> {
        if let Some(whole) = Self::new(document, 0..document.sentences.len()) {
            return vec![whole];
        }
        let is_correction = |fact: &&Fact| match fact.status {
            Status::Rejected => true,
            Status::Confirmed => base.relation_index(&fact.relation.id).is_err(),
            Status::Predicted => false,
        };
        let corrections = document.facts.iter().filter(is_correction);
        let places: BTreeSet<_> = corrections.filter_map(|it| place_of(it, document)).collect();
        places
            .into_iter()
            .filter_map(|[first, last]| Self::new(document, first..last + 1))
            .collect()
    }

    /// Each sentence that has a mention.
    pub fn of_mentions(document: &'a Document) -> Vec<Self> {
        let mentions = document.mentions().into_iter();
        let sentences: BTreeSet<_> = mentions.map(|(span, _)| document.sentence_of(span)).collect();
        sentences.into_iter().filter_map(|at| Self::new(document, at..at + 1)).collect()
    }

    fn new(document: &'a Document, sentences: Range<usize>) -> Option<Self> {
        let kept = document.sentences.get(sentences.clone())?;
        let bytes = kept.last()?.end - kept.first()?.start;
        (kept.len() <= MAX_SENTENCES && bytes <= MAX_BYTES).then_some(Self { document, sentences })
    }

    /// The sentences with their entities and decisions.
    fn cut(&self) -> Document {
        let mut document = self.document.clone();
        document.facts.retain(|fact| fact.status != Status::Predicted);
        document.facts.iter_mut().for_each(|fact| fact.clues.clear());
        if self.sentences.len() == document.sentences.len() {
            // A crop doubts a fact across sentences unless it has evidence, and this one loses none.
            let all = Vec::from_iter(self.sentences.clone());
            document.facts.iter_mut().for_each(|fact| fact.evidence.clone_from(&all));
        }
        cropped(&document, self.sentences.clone())
    }
}

/// The first and the last sentence of a fact's evidence, or else the one that names both entities.
fn place_of(fact: &Fact, document: &Document) -> Option<[usize; 2]> {
    if let Some((&first, &last)) = fact.evidence.first().zip(fact.evidence.last()) {
        return Some([first, last]);
    }
    let [head, tail] = [fact.head, fact.tail].map(|entity| {
        let mentions = document.entities()[entity].mentions.iter();
        BTreeSet::from_iter(mentions.map(|&span| document.sentence_of(span)))
    });
    let shared = &head & &tail;
    shared.first().filter(|_| shared.len() == 1).map(|&sentence| [sentence; 2])
}

/// The `hosts`, with excerpts between their sentences. With no host, the copies stand alone. A few
/// excerpts are repeated until there are `min_copies` in all.
pub fn embed(
    mut excerpts: Vec<Excerpt>,
    hosts: &[Document],
    min_copies: usize,
    seed: u64,
) -> Vec<Document> {
    let mut random = Rng::with_seed(seed);
    let slots = |(index, host): (usize, &Document)| {
        std::iter::repeat_n(index, 1 + host.text.len() / HOST_BYTES_PER_EXCERPT)
    };
    let mut slots: Vec<_> = hosts.iter().enumerate().flat_map(slots).collect();
    random.shuffle(&mut slots);
    random.shuffle(&mut excerpts);
    let count = (MAX_COPIES * excerpts.len()).min(slots.len().max(MAX_COPIES)).max(min_copies);
    let copies = excerpts.iter().cycle().take(count).map(Excerpt::cut);
    if hosts.is_empty() {
        return copies.collect();
    }
    let (lexicon, mut texts) = (Lexicon::of(&Vec::from_iter(hosts)), hosts.to_vec());
    for (mut excerpt, slot) in copies.zip(slots) {
        let host = &mut texts[slot];
        if random.f32() < RENAME_CHANCE && can_rename(&excerpt) {
            excerpt = lexicon.rename(&excerpt, &mut random);
        }
        if random.f32() < SHARED_ENTITY_CHANCE && can_rename(&excerpt) {
            excerpt = with_name_from(host, &excerpt, &mut random).unwrap_or(excerpt);
        }
        insert(host, random.usize(..=host.sentences.len()), excerpt);
    }
    texts
}

/// A name can be replaced only if it crosses no other name and no end of a sentence.
fn can_rename(document: &Document) -> bool {
    let mentions = document.mentions();
    let is_whole = |span: Span| span.end <= document.sentences[document.sentence_of(span)].end;
    mentions.iter().all(|&(span, _)| is_whole(span))
        && mentions.windows(2).all(|pair| pair[0].0.end <= pair[1].0.start)
}

/// The excerpt with one entity named as one of the host's of the same type. In an article, an entity
/// has other mentions and other neighbours, to which the excerpt's relation does not apply.
fn with_name_from(host: &Document, excerpt: &Document, random: &mut Rng) -> Option<Document> {
    let own = random.choice(excerpt.entities())?;
    let alike: Vec<_> = host.entities().iter().filter(|it| it.kind == own.kind).collect();
    let mentions = &random.choice(alike)?.mentions;
    let name = random.choice(mentions)?.of(&host.text);
    let edits: Vec<_> = own.mentions.iter().map(|&span| (span, name.to_owned())).collect();
    Some(replaced(excerpt, &edits))
}

/// Puts the excerpt before one of the host's sentences, or after the last. Entities with the same
/// type and a name in common are merged. No fact has evidence afterwards.
fn insert(host: &mut Document, sentence: usize, excerpt: Document) {
    if sentence == host.sentences.len() {
        host.text.push(' ');
    }
    let at = host.sentences.get(sentence).map_or(host.text.len(), |span| span.start);
    let moved = |span: Span, by: usize| Span::new(span.start + by, span.end + by);
    host.text.insert_str(at, &format!("{} ", excerpt.text));
    let entities = host.entities.get_or_insert_default();
    let mentions = entities.iter_mut().flat_map(|entity| &mut entity.mentions);
    for span in host.sentences.iter_mut().chain(mentions).filter(|span| span.start >= at) {
        *span = moved(*span, excerpt.text.len() + 1);
    }
    host.sentences.extend(excerpt.sentences.iter().map(|&span| moved(span, at)));
    host.sentences.sort_unstable();

    let (text, known, mut indices) = (&host.text, entities.len(), Vec::new());
    for Entity { kind, mentions, .. } in excerpt.entities() {
        let mut mentions: Vec<_> = mentions.iter().map(|&span| moved(span, at)).collect();
        let is_named = |span: &Span| mentions.iter().any(|own| own.of(text) == span.of(text));
        let same = |other: &Entity| other.kind == *kind && other.mentions.iter().any(is_named);
        let index = entities[..known].iter().position(same).unwrap_or(entities.len());
        if let Some(entity) = entities.get_mut(index) {
            mentions.append(&mut entity.mentions);
            *entity = Entity::new(kind, mentions, text);
        } else {
            entities.push(Entity::new(kind, mentions, text));
        }
        indices.push(index);
    }
    host.ignored_pairs.extend(excerpt.ignored_pairs.iter().map(|it| it.map(|end| indices[end])));
    host.facts.extend(excerpt.facts.into_iter().map(|fact| Fact {
        status: fact.status,
        ..Fact::confirmed(indices[fact.head], indices[fact.tail], fact.relation)
    }));
}
