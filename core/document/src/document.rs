use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Field, Span, segment};

/// The longest text that one document may hold.
pub const MAX_TEXT_BYTES: usize = 2_000_000;

/// A text is longer than [`MAX_TEXT_BYTES`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("the text is over the limit of {MAX_TEXT_BYTES} bytes: split it into several documents")]
pub struct TextTooLong;

/// A span or an index of a document points outside it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct InvalidDocument(String);

/// A text with what is known about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    pub id: String,
    /// The input, untouched.
    pub text: String,
    /// In text order and disjoint. Empty only if the text is blank.
    pub sentences: Vec<Span>,
    /// `None` until someone has looked for entities.
    pub entities: Option<Vec<Entity>>,
    pub facts: Vec<Fact>,
    /// Whether `facts` is complete, so that any other pair counts as unrelated.
    pub done: bool,
    /// The ids of the only relations that were looked for. The absence of any other says nothing.
    /// `None` stands for all relations.
    pub judged: Option<Vec<String>>,
    /// `[head, tail]` of the pairs that a data set leaves out of training and of its scores.
    pub ignored_pairs: Vec<[usize; 2]>,
    /// What else the input said about it, in the input's order.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub name: String,
    /// Its identifier in a database such as MeSH, if the input gave one.
    pub id: Option<String>,
    /// The entity type, such as `PER`.
    pub kind: String,
    /// At least one; in text order and distinct. They may overlap, also those of other entities.
    pub mentions: Vec<Span>,
}

/// A kind of fact, such as `P19`, "place of birth".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Relation {
    pub id: String,
    pub label: String,
}

/// A relation from the entity at index `head` to the one at `tail`. People's labels may relate an
/// entity to itself, as for a protein that binds to its own kind; the model never does.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub head: usize,
    pub tail: usize,
    pub relation: Relation,
    pub status: Status,
    /// Whether it was predicted from a relation's name alone, with no examples to go by.
    pub suggested: bool,
    /// In 0..1, with 0.5 at the pair's own threshold. `None` if no model has scored the fact.
    pub score: Option<f32>,
    /// The part of the text that the score was read from.
    pub passage: Option<Span>,
    /// Sentence indices, ascending. Empty means unknown.
    pub evidence: Vec<usize>,
    pub clues: Vec<Clue>,
}

/// Whether a fact is a model's prediction, or what a person decided about it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Predicted,
    #[default]
    Confirmed,
    Rejected,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Predicted => "predicted",
            Self::Confirmed => "confirmed",
            Self::Rejected => "rejected",
        }
    }
}

/// Words that a fact rests on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clue {
    pub span: Span,
    pub weight: f32,
}

impl Document {
    /// Splits `text` into sentences.
    ///
    /// ```
    /// let document = ncdre_document::Document::new("a", "Dr. Berg left. It rained.")?;
    /// assert_eq!(document.sentences[0].of(&document.text), "Dr. Berg left.");
    /// # Ok::<(), ncdre_document::TextTooLong>(())
    /// ```
    pub fn new(id: impl Into<String>, text: impl Into<String>) -> Result<Self, TextTooLong> {
        Self::with_sentences(id.into(), text.into(), Vec::new())
    }

    /// Takes `sentences` as given, unless there are none.
    pub fn with_sentences(
        id: String,
        text: String,
        mut sentences: Vec<Span>,
    ) -> Result<Self, TextTooLong> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(TextTooLong);
        }
        if sentences.is_empty() {
            sentences = segment::sentences(&text);
        }
        let (facts, ignored_pairs) = (Vec::new(), Vec::new());
        Ok(Self {
            id,
            text,
            sentences,
            entities: None,
            facts,
            done: false,
            judged: None,
            ignored_pairs,
            fields: Vec::new(),
        })
    }

    /// Splits `text` into sentences, with a break at each of the ascending offsets in `starts`.
    pub fn with_parts(id: String, text: String, starts: &[usize]) -> Result<Self, TextTooLong> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(TextTooLong);
        }
        let edges = [&[0], starts, &[text.len()]].concat();
        let sentences = edges.windows(2).flat_map(|part| {
            let shift = |span: Span| Span::new(part[0] + span.start, part[0] + span.end);
            segment::sentences(&text[part[0]..part[1]]).into_iter().map(shift)
        });
        let sentences = sentences.collect();
        Self::with_sentences(id, text, sentences)
    }

    /// Gives the document these entities, so that a model looks for no others.
    ///
    /// ```
    /// use ncdre_document::{Document, Span};
    ///
    /// let document = Document::new("a", "Ada Berg left Oslo.")?;
    /// let found = document.clone().with_entities([("PER", vec![Span::new(0, 8)])])?;
    /// assert_eq!(found.entities()[0].name, "Ada Berg");
    /// assert!(document.with_entities([("LOC", vec![Span::new(14, 99)])]).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_entities<'a>(
        mut self,
        entities: impl IntoIterator<Item = (&'a str, Vec<Span>)>,
    ) -> Result<Self, InvalidDocument> {
        let entity = |(kind, mentions): (_, Vec<_>)| {
            self.check_spans(&mentions).map(|()| Entity::new(kind, mentions, &self.text))
        };
        self.entities = Some(entities.into_iter().map(entity).collect::<Result<_, _>>()?);
        self.check().map(|()| self)
    }

    /// Fails if a span or an index points outside the document, as one may after its fields were set.
    pub fn check(&self) -> Result<(), InvalidDocument> {
        let invalid = |cause: &str| Err(InvalidDocument(cause.to_owned()));
        if self.text.len() > MAX_TEXT_BYTES {
            return invalid(&TextTooLong.to_string());
        }
        self.check_spans(&self.sentences)?;
        if self.sentences.windows(2).any(|pair| pair[0].end > pair[1].start) {
            return invalid("the sentences overlap or are out of order");
        } else if self.sentences.is_empty() && !self.text.trim().is_empty() {
            return invalid("the text has no sentences");
        }
        for Entity { mentions, .. } in self.entities() {
            if mentions.is_empty() || !mentions.is_sorted() {
                return invalid("an entity has no mention, or its mentions are out of order");
            }
            self.check_spans(mentions)?;
        }
        for fact in &self.facts {
            fact.check(self).map_err(InvalidDocument)?;
            self.check_spans(fact.clues.iter().map(|clue| &clue.span).chain(&fact.passage))?;
        }
        Ok(())
    }

    /// Fails if a span is reversed, leaves the text or splits a character.
    pub fn check_spans<'a>(
        &self,
        spans: impl IntoIterator<Item = &'a Span>,
    ) -> Result<(), InvalidDocument> {
        match spans.into_iter().find(|span| self.text.get(span.start..span.end).is_none()) {
            Some(Span { start, end }) => {
                Err(InvalidDocument(format!("the bytes {start}..{end} are not part of the text")))
            }
            None => Ok(()),
        }
    }

    /// The same text and fields, with no annotations and with its sentences found anew.
    pub fn raw(&self) -> Self {
        let raw = Self::new(&self.id, &self.text).expect("the text was within the limit before");
        Self { fields: self.fields.clone(), ..raw }
    }

    /// The same text, sentences and entities, with no facts and no decisions.
    pub fn unlabelled(&self) -> Self {
        Self { facts: Vec::new(), done: false, ..self.clone() }
    }

    pub fn entities(&self) -> &[Entity] {
        self.entities.as_deref().unwrap_or_default()
    }

    /// Whether the relation with this id was looked for.
    pub fn judges(&self, relation: &str) -> bool {
        self.judged.as_ref().is_none_or(|judged| judged.iter().any(|id| id == relation))
    }

    /// The facts that nobody has rejected.
    pub fn standing_facts(&self) -> impl Iterator<Item = &Fact> {
        self.facts.iter().filter(|fact| fact.status != Status::Rejected)
    }

    /// Every mention with the index of its entity, in text order.
    pub fn mentions(&self) -> Vec<(Span, usize)> {
        let entities = self.entities().iter().enumerate();
        let mut mentions: Vec<_> = entities
            .flat_map(|(index, entity)| entity.mentions.iter().map(move |&span| (span, index)))
            .collect();
        mentions.sort_unstable();
        mentions
    }

    /// The words and punctuation marks, in order. None crosses the edge of a sentence or mention.
    pub fn words(&self) -> Vec<Span> {
        let mentions = self.entities().iter().flat_map(|entity| &entity.mentions);
        let mut edges: Vec<_> =
            mentions.chain(&self.sentences).flat_map(|span| [span.start, span.end]).collect();
        edges.sort_unstable();
        edges.dedup();
        segment::words(&self.text, &edges)
    }

    /// The sentence that `span` starts in. Text between two sentences counts to the first.
    pub fn sentence_of(&self, span: Span) -> usize {
        self.sentences.partition_point(|sentence| sentence.start <= span.start).saturating_sub(1)
    }

    /// Joins sentences that were split inside a mention, as after the "St." of a name.
    pub fn mend_sentences(&mut self) {
        let mut mentions = self.mentions().into_iter().map(|(span, _)| span).peekable();
        let mut mentioned_until = 0;
        self.sentences.dedup_by(|next, sentence| {
            while let Some(mention) = mentions.next_if(|mention| mention.start < next.start) {
                mentioned_until = mentioned_until.max(mention.end);
            }
            let split_mention = mentioned_until > next.start;
            if split_mention {
                sentence.end = next.end;
            }
            split_mention
        });
    }
}

impl Relation {
    /// For a format that has no separate label.
    pub fn named(id: impl Into<String>) -> Self {
        let id = id.into();
        Self { label: id.clone(), id }
    }
}

impl Entity {
    /// Those of its mentions that start within `span`.
    pub fn mentions_in(&self, span: Span) -> &[Span] {
        let before = |offset| self.mentions.partition_point(|mention| mention.start < offset);
        &self.mentions[before(span.start)..before(span.end)]
    }

    /// An entity named after its longest mention in `text`.
    pub fn new(kind: impl Into<String>, mut mentions: Vec<Span>, text: &str) -> Self {
        mentions.sort_unstable();
        mentions.dedup();
        let longest = mentions.iter().min_by_key(|span| Reverse(span.end - span.start));
        let words: Vec<_> = longest.map_or("", |span| span.of(text)).split_whitespace().collect();
        Self { name: words.join(" "), id: None, kind: kind.into(), mentions }
    }
}

impl Fact {
    /// A fact that a person stated, with nothing else known about it.
    pub fn confirmed(head: usize, tail: usize, relation: Relation) -> Self {
        let (status, evidence, clues) = (Status::Confirmed, Vec::new(), Vec::new());
        let (suggested, score, passage) = (false, None, None);
        Self { head, tail, relation, status, suggested, score, passage, evidence, clues }
    }

    /// Whether it is a suggestion that nobody has decided on.
    pub fn is_suggestion(&self) -> bool {
        self.suggested && self.status == Status::Predicted
    }

    /// The name of its status, or "suggested" for a suggestion.
    pub fn standing(&self) -> &'static str {
        if self.is_suggestion() { "suggested" } else { self.status.name() }
    }

    /// Why this fact cannot belong to `document`, if it cannot.
    pub fn check(&self, document: &Document) -> Result<(), String> {
        let (entities, sentences) = (document.entities().len(), document.sentences.len());
        if let Some(index) = [self.head, self.tail].into_iter().find(|&index| index >= entities) {
            return Err(format!("a fact names entity {index}, but there are only {entities}"));
        }
        match self.evidence.iter().find(|&&index| index >= sentences) {
            Some(index) => {
                Err(format!("a fact cites sentence {index}, but there are only {sentences}"))
            }
            None => Ok(()),
        }
    }
}
