//! From links, which name mentions or ids, to facts between entities.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};

use ncdre_document::{Document, Fact, Status};

use super::ids::is_variant;
use super::{End, Link, Member, Standoff};
use crate::salvage::{Salvage, quote};

/// The most spellings of one gene variant that a relation may name at once.
const MAX_VARIANTS: usize = 16;

/// The entities that each end of a link may name.
#[derive(Default)]
struct Index<'a> {
    named: HashMap<End, BTreeSet<usize>>,
    /// The gene variants that have each attribute, such as `RS#:113488022`.
    variants: HashMap<&'a str, BTreeSet<usize>>,
}

impl Standoff {
    pub(super) fn add_facts(
        &self,
        document: &mut Document,
        members: &[Member],
        entity_of: &[usize],
        salvage: &mut Salvage,
    ) {
        let index = Index::new(members, entity_of);
        let (mut positions, mut unlabelled) = (HashMap::new(), BTreeSet::new());
        for link in self.links.iter().filter(|link| !link.joins) {
            let [heads, tails] = link.ends.each_ref().map(|end| index.entities(end));
            let ends = heads.and_then(|heads| Ok((heads, tails?)));
            let Some((heads, tails)) = salvage.keep(ends) else { continue };
            let pairs = heads.iter().flat_map(|&head| tails.iter().map(move |&tail| [head, tail]));
            if link.relation.id.is_empty() {
                salvage.leave_out("a relation has no label");
                unlabelled.extend(pairs);
                continue;
            }
            for [head, tail] in pairs {
                let fact = Fact::confirmed(head, tail, link.relation.clone());
                let Link { status, suggested, score, .. } = *link;
                let fact = Fact { status, suggested, score, ..fact };
                match positions.entry((head, tail, &link.relation.id)) {
                    Entry::Vacant(entry) => {
                        entry.insert(document.facts.len());
                        document.facts.push(fact);
                    }
                    // One mention that states a fact is enough, whatever the others do.
                    Entry::Occupied(entry) if fact.status == Status::Confirmed => {
                        document.facts[*entry.get()].status = fact.status;
                    }
                    Entry::Occupied(_) => {}
                }
            }
        }
        // A person saw some relation there, so the pair must not be trained as unrelated.
        let related: HashSet<_> = document.facts.iter().map(|it| [it.head, it.tail]).collect();
        document.ignored_pairs.extend(unlabelled.into_iter().filter(|it| !related.contains(it)));
    }
}

impl<'a> Index<'a> {
    fn new(members: &[Member<'a>], entity_of: &[usize]) -> Self {
        let mut index = Self::default();
        for (Member { mention, id, .. }, &entity) in members.iter().zip(entity_of) {
            // PubTator 3 writes the type before the id.
            let ids = id.iter().flat_map(|id| [(*id).to_owned(), format!("{}|{id}", mention.kind)]);
            for end in ids.map(End::Entity).chain([End::Mention(mention.key.clone())]) {
                index.named.entry(end).or_default().insert(entity);
            }
            for attribute in id.filter(|id| is_variant(id)).into_iter().flat_map(|id| id.split(';'))
            {
                index.variants.entry(attribute).or_default().insert(entity);
            }
        }
        index
    }

    fn entities(&self, end: &End) -> Result<Vec<usize>, String> {
        let (found, most) = match self.named.get(end) {
            Some(entities) => (entities.iter().copied().take(2).collect(), 1),
            None => (self.variants_with(end.name()).unwrap_or_default(), MAX_VARIANTS),
        };
        match found.len() {
            0 => Err(end.missing()),
            count if count <= most => Ok(found),
            _ => Err(format!("a relation names {}, which is several entities", quote(end.name()))),
        }
    }

    /// A relation names a variant by only some of its attributes, in any order.
    fn variants_with(&self, attributes: &str) -> Option<Vec<usize>> {
        let holders = |attribute: &str| {
            let untyped = || self.variants.get(attribute.split_once('|')?.1);
            self.variants.get(attribute).or_else(untyped)
        };
        let holders: Vec<_> = attributes.split(';').map(holders).collect::<Option<_>>()?;
        let fewest = holders.iter().min_by_key(|entities| entities.len())?;
        let has_all = |entity: &usize| holders.iter().all(|entities| entities.contains(entity));
        Some(fewest.iter().copied().filter(has_all).take(MAX_VARIANTS + 1).collect())
    }
}
