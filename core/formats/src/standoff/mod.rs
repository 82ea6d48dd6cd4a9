//! What PubTator, BioC, brat and the annotation tools share: they mark mentions, and entities follow
//! from ids, links and spelling.

mod facts;
mod grouping;
mod ids;
pub mod notes;

use std::borrow::Borrow;
use std::collections::HashSet;
use std::ops::Range;

use ids::{OWN_ID, split_ids};
pub use ids::{distinct_ids, needed_ids};
use ncdre_document::{Document, Entity, OffsetUnit, Offsets, Relation, Span, Status};

use crate::record::Parsed;
use crate::salvage::{Salvage, quote};
use crate::spelling::same_words;

/// The name of the link that we write between an entity's mentions, then other people's.
pub const COREFERENCE: [&str; 4] = ["Coreference", "Coref", "Equiv", "Alias"];
/// What tools put for the gap when they quote a discontinuous mention.
const ELLIPSES: [&str; 4] = ["[...]", "[…]", "...", "…"];

#[derive(Clone, Default)]
pub struct Standoff {
    pub id: String,
    pub text: String,
    /// Where a title or passage starts, in bytes. No sentence runs across one.
    pub parts: Vec<usize>,
    pub mentions: Vec<Mention>,
    pub links: Vec<Link>,
    pub completion: Completion,
    /// What the format's reader has left out already.
    pub salvage: Salvage,
    /// Whether that includes a relation.
    pub has_lost_links: bool,
}

/// What a file says about whether a document's relations are complete.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Completion {
    /// It says nothing, as a published corpus does not. They are presumed complete if the document
    /// has annotations, and none is a prediction.
    #[default]
    Unstated,
    /// A person submitted the document, perhaps in a project that marks only entities.
    Submitted,
    Done,
    NotDone,
    /// A person marked the entities, in a task that has no relations.
    EntitiesOnly,
}

#[derive(Clone, Default)]
pub struct Mention {
    /// What links call it, if anything.
    pub key: String,
    /// Several if it is discontinuous. The mention then covers them all.
    pub ranges: Vec<Range<usize>>,
    /// What the file says is at `ranges`.
    pub stated: Option<String>,
    pub kind: String,
    /// The ids of its entities, as [`split_ids`] reads them.
    pub ids: String,
}

#[derive(Clone)]
pub struct Link {
    pub ends: [End; 2],
    /// Its id is empty if the file gives it no label.
    pub relation: Relation,
    pub status: Status,
    pub suggested: bool,
    pub score: Option<f32>,
    /// Whether it makes two mentions one entity, instead of stating a fact.
    pub joins: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum End {
    Mention(String),
    Entity(String),
}

/// A mention as part of one entity.
struct Member<'a> {
    mention: &'a Mention,
    span: Span,
    id: Option<&'a str>,
}

impl Link {
    /// `name` is the relation as the file spells it.
    pub fn new(ends: [End; 2], name: &str) -> Self {
        let joins = matches!(ends, [End::Mention(_), End::Mention(_)]) && is_coreference(name);
        Self {
            ends,
            relation: Relation::named(name),
            status: Status::Confirmed,
            suggested: false,
            score: None,
            joins,
        }
    }
}

pub fn is_coreference(name: &str) -> bool {
    COREFERENCE.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Reads a document in the first of the given ways that misplaces the fewest mentions.
pub fn read_best<S: Borrow<Standoff>>(
    ways: impl IntoIterator<Item = (S, OffsetUnit)>,
) -> Result<Parsed, String> {
    let mut best: Option<(usize, S, OffsetUnit)> = None;
    for (way, unit) in ways {
        let Standoff { text, mentions, .. } = way.borrow();
        let offsets = Offsets::new(text, unit);
        let misplaced = mentions.iter().filter(|it| it.locate(text, &offsets).is_err()).count();
        if best.as_ref().is_none_or(|(fewest, ..)| misplaced < *fewest) {
            best = Some((misplaced, way, unit));
        }
        if misplaced == 0 {
            break;
        }
    }
    let (_, way, unit) = best.expect("there is a way to read it");
    let standoff = way.borrow();
    standoff.read(unit).map_err(|cause| format!("{}: {cause}", quote(&standoff.id)))
}

impl Standoff {
    pub fn lose_link(&mut self, cause: &str) {
        self.has_lost_links = true;
        self.salvage.leave_out(cause);
    }

    fn read(&self, unit: OffsetUnit) -> Result<Parsed, String> {
        let document = Document::with_parts(self.id.clone(), self.text.clone(), &self.parts);
        let mut document = document.map_err(|error| error.to_string())?;
        let mut salvage = self.salvage.clone();
        let members = self.members(unit, &mut salvage);
        let entity_of = self.group(&members, &mut salvage);
        let is_predicted = |link: &Link| link.status == Status::Predicted;
        document.done = match self.completion {
            Completion::Unstated => !members.is_empty() && !self.links.iter().any(is_predicted),
            Completion::Submitted | Completion::Done => true,
            Completion::NotDone | Completion::EntitiesOnly => false,
        };
        if document.done || !members.is_empty() {
            document.entities = Some(self.entities(&members, &entity_of));
            document.mend_sentences();
        }
        self.add_facts(&mut document, &members, &entity_of, &mut salvage);
        let mut parsed = Parsed {
            is_presumed_done: document.done && self.completion != Completion::Done,
            has_relations: self.has_lost_links || self.links.iter().any(|link| !link.joins),
            ..Parsed::new(document, salvage.finish()?)
        };
        if self.completion == Completion::EntitiesOnly && !members.is_empty() {
            parsed.keep_entities_only();
        }
        Ok(parsed)
    }

    /// In text order.
    fn members(&self, unit: OffsetUnit, salvage: &mut Salvage) -> Vec<Member<'_>> {
        let offsets = Offsets::new(&self.text, unit);
        let related: HashSet<_> =
            self.links.iter().flat_map(|link| &link.ends).map(End::name).collect();
        let mut members = Vec::new();
        for mention in &self.mentions {
            let located = mention.locate(&self.text, &offsets);
            let ids = split_ids(&mention.ids, &related);
            let none = ids.is_empty().then_some(None);
            for id in ids.into_iter().map(Some).chain(none) {
                let span = salvage.mention(located.clone(), mention.stated.is_some(), &self.text);
                let Some(span) = span.and_then(|span| span.trimmed(&self.text)) else { break };
                members.push(Member { mention, span, id });
            }
        }
        members.sort_by_key(|member| member.span);
        members
    }

    fn entities(&self, members: &[Member], entity_of: &[usize]) -> Vec<Entity> {
        let mut groups = vec![Vec::new(); entity_of.iter().max().map_or(0, |last| last + 1)];
        for (member, &entity) in members.iter().zip(entity_of) {
            groups[entity].push(member);
        }
        let entity = |group: Vec<&Member>| {
            let mut ids = group.iter().filter_map(|member| member.id);
            let spans = group.iter().map(|member| member.span).collect();
            Entity {
                id: ids.find(|id| !id.starts_with(OWN_ID)).map(str::to_owned),
                ..Entity::new(&group[0].mention.kind, spans, &self.text)
            }
        };
        groups.into_iter().map(entity).collect()
    }
}

impl Mention {
    /// The span that covers all of its ranges.
    fn locate(&self, text: &str, offsets: &Offsets) -> Result<Span, String> {
        let place = || {
            self.ranges.iter().map(|range| format!("{range:?}")).collect::<Vec<_>>().join(" and ")
        };
        let outside = || format!("the span {} is not within the text", place());
        let spans: Option<Vec<_>> =
            self.ranges.iter().map(|range| offsets.to_span(range.clone())).collect();
        let spans = spans.ok_or_else(outside)?;
        let cover = |a: Span, b: Span| Span::new(a.start.min(b.start), a.end.max(b.end));
        let whole = spans.iter().copied().reduce(cover).ok_or_else(outside)?;
        let lists_fragments = |stated: &str| {
            let fragments = spans.iter().flat_map(|span| span.of(text).chars());
            let fragments = fragments.filter(|character| !character.is_whitespace());
            fragments.eq(stated.chars().filter(|character| !character.is_whitespace()))
        };
        let is_right = |stated: &str| {
            same_words(stated, whole.of(text))
                || lists_fragments(stated)
                || (spans.len() > 1
                    && ELLIPSES.iter().any(|gap| lists_fragments(&stated.replace(gap, ""))))
        };
        match self.stated.as_deref().filter(|stated| !is_right(stated)) {
            Some(stated) => {
                let (found, stated) = (quote(whole.of(text)), quote(stated));
                Err(format!("the span {} holds {found}, not {stated}", place()))
            }
            None => Ok(whole),
        }
    }
}

impl End {
    fn name(&self) -> &str {
        let (Self::Mention(name) | Self::Entity(name)) = self;
        name
    }

    fn missing(&self) -> String {
        format!("a relation names {}, which no mention has as its id", quote(self.name()))
    }
}

/// For each entity, how many mentions the entities before it have.
pub fn first_mention_numbers(document: &Document) -> Vec<usize> {
    let advance = |next: &mut usize, entity: &Entity| {
        Some(std::mem::replace(next, *next + entity.mentions.len()))
    };
    document.entities().iter().scan(0, advance).collect()
}

/// Whether a character would end a field or a line, also for Python's `splitlines`.
pub fn breaks_line(character: char) -> bool {
    matches!(character, '\t'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}
