//! Which facts only say again what another says, so that each is shown once.

use std::collections::HashMap;

use crate::{Country, Document, Fact, RelationType, Status};

/// At most this many entities count as one country. That bounds the facts that are compared.
const MAX_SPELLINGS: usize = 8;

/// What a fact says about a pair of entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Predicate<'a> {
    /// The relation's id.
    pub relation: &'a str,
    /// Whether the head is the second entity of the pair.
    pub is_reversed: bool,
}

impl Predicate<'_> {
    /// Whether `other` adds nothing to this: it is the same, the inverse, or vaguer.
    pub fn says(self, other: Self) -> bool {
        let sign = if self.is_reversed == other.is_reversed { "" } else { "-" };
        let is_other = |id: &String| id.strip_prefix(sign) == Some(other.relation);
        self == other
            || RelationType::built_in(self.relation)
                .is_some_and(|it| it.implies.iter().chain(&it.covers).any(is_other))
    }
}

/// A fact, in which all the entities that stand for one country count as the first of them.
struct Claim<'a> {
    pair: [usize; 2],
    predicate: Predicate<'a>,
    position: Option<usize>,
    nationality_words: usize,
    ends: [usize; 2],
}

impl Document {
    /// For each fact, the indices of the facts that already say what it says: its inverse, a more
    /// specific fact about the same two entities, or the same with "Germany" for "German". These
    /// links never form a circle.
    pub fn restatements(&self) -> Vec<Vec<usize>> {
        let claims = self.claims();
        let mut comparable = HashMap::<_, Vec<_>>::new();
        for (index, claim) in claims.iter().enumerate() {
            if self.facts[index].status != Status::Rejected {
                comparable.entry(claim.group()).or_default().push(index);
            }
        }
        let restated = |index: usize| {
            let others = comparable.get(&claims[index].group()).into_iter().flatten().copied();
            others.filter(|&other| claims[other].supersedes(&claims[index])).collect()
        };
        (0..claims.len()).map(restated).collect()
    }

    /// The facts that nobody has rejected, without those that only restate another.
    pub fn distinct_facts(&self) -> impl Iterator<Item = &Fact> {
        let facts = self.facts.iter().zip(self.restatements());
        let is_shown = |fact: &Fact, restated: &[usize]| {
            fact.status != Status::Rejected && restated.is_empty()
        };
        facts.filter(move |(fact, restated)| is_shown(fact, restated)).map(|(fact, _)| fact)
    }

    /// The facts to show a person: the distinct ones, or with `all` every one that is not rejected.
    pub fn shown_facts(&self, all: bool) -> Vec<&Fact> {
        if all { self.standing_facts().collect() } else { self.distinct_facts().collect() }
    }

    fn claims(&self) -> Vec<Claim<'_>> {
        let mut spellings = HashMap::<_, Vec<_>>::new();
        let mut stand_ins = HashMap::new();
        for (index, entity) in self.entities().iter().enumerate() {
            let Some(country) = Country::of(entity) else { continue };
            let entities = spellings.entry(country.name).or_default();
            if entities.len() < MAX_SPELLINGS {
                entities.push(index);
                stand_ins.insert(index, (entities[0], country.is_nationality));
            }
        }
        let claims = self.facts.iter().map(|fact| {
            let ends = [fact.head, fact.tail];
            let found = ends.map(|end| stand_ins.get(&end).copied().unwrap_or((end, false)));
            let [head, tail] = if found[0].0 == found[1].0 { ends } else { found.map(|it| it.0) };
            Claim {
                pair: [head.min(tail), head.max(tail)],
                predicate: Predicate { relation: &fact.relation.id, is_reversed: head > tail },
                position: RelationType::position(&fact.relation.id),
                nationality_words: found.iter().filter(|(_, is_word)| *is_word).count(),
                ends,
            }
        });
        claims.collect()
    }
}

impl Claim<'_> {
    /// Only the claims of one group can restate each other.
    fn group(&self) -> ([usize; 2], Option<&str>) {
        (self.pair, self.position.is_none().then_some(self.predicate.relation))
    }

    /// Whether this is shown in place of `other`, which is of the same group.
    fn supersedes(&self, other: &Self) -> bool {
        let rank = |it: &Self| (it.position, it.nationality_words, it.ends);
        self.predicate.says(other.predicate)
            && (!other.predicate.says(self.predicate) || rank(self) < rank(other))
    }
}
