//! What PubTator, BioC, brat and Label Studio share: they mark mentions, and entities follow from
//! ids, links and spelling.

mod grouping;
mod ids;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use ids::{OWN_ID, split_ids};
pub use ids::{distinct_ids, needed_ids};
use ncdre_document::{Document, Entity, Fact, OffsetUnit, Offsets, Relation, Span, Status};

/// The name of the link that we write between an entity's mentions, then other people's.
pub const COREFERENCE: [&str; 4] = ["Coreference", "Coref", "Equiv", "Alias"];

#[derive(Default)]
pub struct Standoff {
    pub id: String,
    pub text: String,
    /// Where a title or passage starts, in bytes. No sentence runs across one.
    pub parts: Vec<usize>,
    pub mentions: Vec<Mention>,
    pub links: Vec<Link>,
    /// Whether `links` are complete.
    pub done: bool,
}

#[derive(Default)]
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
    pub relation: Relation,
    pub status: Status,
    pub score: Option<f32>,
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
    pub fn new(ends: [End; 2], relation: Relation) -> Self {
        Self { ends, relation, status: Status::Confirmed, score: None }
    }

    fn joins(&self) -> bool {
        matches!(self.ends, [End::Mention(_), End::Mention(_)])
            && COREFERENCE.iter().any(|name| name.eq_ignore_ascii_case(&self.relation.id))
    }
}

/// The first success, or else the first error.
pub fn in_any_unit(
    units: &[OffsetUnit],
    read: impl Fn(OffsetUnit) -> Result<Document, String>,
) -> Result<Document, String> {
    read(units[0]).or_else(|error| units[1..].iter().find_map(|&unit| read(unit).ok()).ok_or(error))
}

impl Standoff {
    pub fn to_document(&self, unit: OffsetUnit) -> Result<Document, String> {
        let build = || {
            let document = Document::with_parts(self.id.clone(), self.text.clone(), &self.parts);
            let mut document = document.map_err(|error| error.to_string())?;
            if self.mentions.is_empty() && self.links.is_empty() {
                return Ok(document);
            }
            let members = self.members(unit)?;
            let entity_of = self.group(&members)?;
            document.facts = self.facts(&members, &entity_of)?;
            document.entities = Some(self.entities(&members, &entity_of));
            document.done = self.done;
            document.mend_sentences();
            Ok(document)
        };
        build().map_err(|cause: String| format!("{:?}: {cause}", self.id))
    }

    /// In text order.
    fn members(&self, unit: OffsetUnit) -> Result<Vec<Member<'_>>, String> {
        let offsets = Offsets::new(&self.text, unit);
        let related: HashSet<_> =
            self.links.iter().flat_map(|link| &link.ends).map(End::name).collect();
        let mut members = Vec::new();
        for mention in &self.mentions {
            let span = mention.locate(&self.text, &offsets)?;
            let ids = split_ids(&mention.ids, &related);
            let none = ids.is_empty().then_some(None);
            members.extend(ids.into_iter().map(Some).chain(none).map(|id| Member {
                mention,
                span,
                id,
            }));
        }
        members.sort_by_key(|member| member.span);
        Ok(members)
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

    fn facts(&self, members: &[Member], entity_of: &[usize]) -> Result<Vec<Fact>, String> {
        let mut named: HashMap<End, Vec<usize>> = HashMap::new();
        for (Member { mention, id, .. }, &entity) in members.iter().zip(entity_of) {
            // PubTator 3 writes the type before the id.
            let ids = id.iter().flat_map(|id| [(*id).to_owned(), format!("{}|{id}", mention.kind)]);
            for end in ids.map(End::Entity).chain([End::Mention(mention.key.clone())]) {
                let entities = named.entry(end).or_default();
                if entities.len() < 2 && !entities.contains(&entity) {
                    entities.push(entity);
                }
            }
        }
        let entity = |end: &End| match named.get(end).map(Vec::as_slice) {
            Some(&[entity]) => Ok(entity),
            Some(_) => Err(format!("a relation names {:?}, which is several entities", end.name())),
            None => Err(end.missing()),
        };
        let (mut facts, mut seen) = (Vec::new(), HashSet::new());
        for link in self.links.iter().filter(|link| !link.joins()) {
            let (head, tail) = (entity(&link.ends[0])?, entity(&link.ends[1])?);
            if seen.insert((head, tail, &link.relation.id)) {
                let fact = Fact::confirmed(head, tail, link.relation.clone());
                facts.push(Fact { status: link.status, score: link.score, ..fact });
            }
        }
        Ok(facts)
    }
}

impl Mention {
    fn locate(&self, text: &str, offsets: &Offsets) -> Result<Span, String> {
        let place = || {
            self.ranges.iter().map(|range| format!("{range:?}")).collect::<Vec<_>>().join(" and ")
        };
        let spans: Option<Vec<_>> =
            self.ranges.iter().map(|range| offsets.to_span(range.clone())).collect();
        let spans = spans.ok_or_else(|| format!("the span {} is not within the text", place()))?;
        let found = spans.iter().map(|span| span.of(text)).collect::<Vec<_>>().join(" ");
        if let Some(stated) =
            self.stated.as_ref().filter(|stated| squeezed(stated) != squeezed(&found))
        {
            return Err(format!("the span {} holds {found:?}, not {stated:?}", place()));
        }
        let ends =
            spans.iter().map(|span| span.start).min().zip(spans.iter().map(|span| span.end).max());
        (ends.and_then(|(start, end)| Span::new(start, end).trimmed(text)))
            .ok_or_else(|| format!("the mention at {} holds no text", place()))
    }
}

impl End {
    fn name(&self) -> &str {
        let (Self::Mention(name) | Self::Entity(name)) = self;
        name
    }

    fn missing(&self) -> String {
        format!("a relation names {:?}, which no mention has as its id", self.name())
    }
}

/// For each entity, how many mentions the entities before it have.
pub fn first_mention_numbers(document: &Document) -> Vec<usize> {
    let advance = |next: &mut usize, entity: &Entity| {
        Some(std::mem::replace(next, *next + entity.mentions.len()))
    };
    document.entities().iter().scan(0, advance).collect()
}

/// Formats differ in what they do to the white space in a quoted mention.
pub fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Whether a character would end a field or a line, also for Python's `splitlines`.
pub fn breaks_line(character: char) -> bool {
    matches!(character, '\t'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}
