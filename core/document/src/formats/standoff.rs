//! What PubTator, BioC, brat and Label Studio share: they mark mentions, and entities follow from
//! ids, links and spelling.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::{Document, Entity, Fact, OffsetUnit, Offsets, Relation, Span, Status};

/// The name of the link that we write between an entity's mentions, then other people's.
pub const COREFERENCE: [&str; 4] = ["Coreference", "Coref", "Equiv", "Alias"];
/// Starts the id that we write for an entity with none of its own.
const OWN_ID: &str = "ncdre:";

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

    /// Each member's entity, numbered by first mention. Mentions are one entity if they share a
    /// type and an id, or are linked. One with neither joins the first of its type and spelling.
    fn group(&self, members: &[Member]) -> Result<Vec<usize>, String> {
        let mut parents: Vec<_> = (0..members.len()).collect();
        let mut is_placed: Vec<_> = members.iter().map(|member| member.id.is_some()).collect();
        let by_key: HashMap<_, _> = members
            .iter()
            .zip(0..)
            .map(|(member, at)| (End::Mention(member.mention.key.clone()), at))
            .collect();
        for link in self.links.iter().filter(|link| link.joins()) {
            let [a, b] =
                link.ends.each_ref().map(|end| by_key.get(end).ok_or_else(|| end.missing()));
            let (&a, &b) = (a?, b?);
            (is_placed[a], is_placed[b]) = (true, true);
            join(&mut parents, a, b);
        }
        let (mut with_id, mut spelt) = (HashMap::new(), HashMap::new());
        let spelling =
            |member: &Member| (member.mention.kind.clone(), squeezed(member.span.of(&self.text)));
        // Those that an id or a link placed come first, so that the others can join them.
        let mut order: Vec<_> = (0..members.len()).collect();
        order.sort_by_key(|&at| !is_placed[at]);
        for at in order {
            let member = &members[at];
            let first_spelt = *spelt.entry(spelling(member)).or_insert(at);
            match member.id {
                Some(id) => {
                    join(&mut parents, at, *with_id.entry((&member.mention.kind, id)).or_insert(at))
                }
                None if !is_placed[at] => join(&mut parents, at, first_spelt),
                None => {}
            }
        }
        let mut numbers = HashMap::new();
        let number = |at| {
            let next = numbers.len();
            *numbers.entry(root(&mut parents, at)).or_insert(next)
        };
        Ok((0..members.len()).map(number).collect())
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

/// "D1|D2" and "D1,D2" name two entities, while the variant "c|SUB|G|12|A" is one, and "-1" none.
/// What a relation names `whole` is one entity too.
fn split_ids<'a>(ids: &'a str, whole: &HashSet<&str>) -> Vec<&'a str> {
    let ids = ids.split(',').flat_map(|id| {
        let parts: Vec<_> = id.split(['|', ';']).collect();
        if !whole.contains(id) && parts.iter().all(|part| part.contains(char::is_numeric)) {
            parts
        } else {
            vec![id]
        }
    });
    ids.map(str::trim).filter(|id| !["", "-", "-1"].contains(id)).collect()
}

/// An id for each entity that reads back as that entity alone: its own, if that will.
pub fn distinct_ids(document: &Document) -> Vec<String> {
    let mut taken = HashSet::new();
    let id = |(index, entity): (usize, &Entity)| {
        let is_plain = |id: &String| {
            split_ids(id, &HashSet::new()) == [id]
                && !id.starts_with(OWN_ID)
                && !id.contains(|c: char| c.is_whitespace() || c.is_control())
        };
        let own = entity.id.clone().filter(|id| is_plain(id) && taken.insert(id.clone()));
        own.unwrap_or_else(|| format!("{OWN_ID}{index}"))
    };
    document.entities().iter().enumerate().map(id).collect()
}

/// For formats that link mentions: the ids that entities have, and those that keep a lone mention
/// apart from another entity's of the same spelling.
pub fn needed_ids(document: &Document) -> Vec<Option<String>> {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for (span, _) in document.mentions() {
        *uses.entry(squeezed(span.of(&document.text))).or_default() += 1;
    }
    let needs_id = |entity: &Entity| match entity.mentions[..] {
        [only] if uses[&squeezed(only.of(&document.text))] > 1 => true,
        _ => entity.id.is_some(),
    };
    let ids = distinct_ids(document).into_iter().zip(document.entities());
    ids.map(|(id, entity)| needs_id(entity).then_some(id)).collect()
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

fn root(parents: &mut [usize], mut at: usize) -> usize {
    while parents[at] != at {
        parents[at] = parents[parents[at]];
        at = parents[at];
    }
    at
}

fn join(parents: &mut [usize], a: usize, b: usize) {
    let (a, b) = (root(parents, a), root(parents, b));
    parents[a.max(b)] = a.min(b);
}

/// Whether a character would end a field or a line, also for Python's `splitlines`.
pub fn breaks_line(character: char) -> bool {
    matches!(character, '\t'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}
