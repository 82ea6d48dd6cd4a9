//! What one document tells about each of its named entities.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use ncdre_document::{Document, Fact};
use serde::{Deserialize, Serialize};

use super::profile::{Attribute, Feature, Profile};
use crate::member::{Member, Role};
use crate::names::{self, Class, Name};
use crate::values::Value;

/// An entity's context is this many names before it, as many after, and as many from its facts.
const REACH: usize = 12;

/// The country of each region that English text uses to tell towns of one name apart.
static REGIONS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("regions.txt").lines().filter_map(|line| line.split_once("; "));
    lines.flat_map(|(country, all)| all.split(", ").map(move |region| (region, country))).collect()
});

/// A named entity of one document.
#[derive(Serialize, Deserialize)]
pub struct Occurrence {
    pub class: Class,
    pub name: Name,
    /// Entities are first merged only with those of the same class and key.
    pub key: String,
    /// The keys of its other mentions.
    pub aliases: Vec<String>,
    /// Whether its name is written in capitals.
    pub is_acronym: bool,
    pub is_country: bool,
    /// The number of its document's first entity.
    pub document: u32,
    pub profile: Profile,
}

/// One document's entities, while they are described.
struct Scene<'a> {
    document: &'a Document,
    members: &'a [Member],
    /// For each named entity, what it adds to the context of the others.
    features: Vec<Option<Feature>>,
    /// For each entity, the facts that it is a part of.
    facts: Vec<Vec<&'a Fact>>,
}

impl Occurrence {
    /// `first` is the number of the document's first entity.
    pub fn all(document: &Document, members: &[Member], first: u32) -> Vec<Self> {
        let entities = document.entities();
        let mut named =
            Vec::from_iter((0..members.len()).filter(|&it| members[it].role != Role::Unmerged));
        named.sort_by_key(|&index| entities[index].mentions[0]);
        let mut all = Vec::from_iter(named.iter().map(|&index| Self::new(&members[index], first)));

        let (features, facts) = (vec![None; members.len()], vec![Vec::new(); members.len()]);
        let mut scene = Scene { document, members, features, facts };
        for (&index, occurrence) in named.iter().zip(&all) {
            scene.features[index] = Some(occurrence.feature());
        }
        for fact in document.standing_facts() {
            scene.facts[fact.head].push(fact);
            scene.facts[fact.tail].push(fact);
        }
        let main_country = scene.main_country();
        for (at, (&index, occurrence)) in named.iter().zip(&mut all).enumerate() {
            let near = &named[at.saturating_sub(REACH)..named.len().min(at + REACH + 1)];
            let (context, traits) =
                (scene.context(index, near), scene.traits(index, &occurrence.class));
            occurrence.profile = Profile::new(first + index as u32, context, traits);
            if let Some((key, named)) =
                occurrence.name.institution().filter(|_| occurrence.class == Class::Thing)
            {
                let country = named.or_else(|| scene.stated_country(index)).or(main_country);
                occurrence.key = format!("{key}/{}", country.unwrap_or_default());
            }
        }
        all
    }

    fn new(member: &Member, document: u32) -> Self {
        let class = Class::of(&member.kind);
        let name = Name::new(&member.spellings[0], &class);
        let key = match &member.role {
            // No other key has a slash, so a language called "German" stays apart.
            Role::Country(country) => format!("/{country}"),
            _ => name.key(),
        };
        let aliases = member.spellings[1..].iter().map(|it| Name::new(it, &class).key());
        Self {
            aliases: aliases.filter(|alias| *alias != key).collect(),
            is_acronym: names::is_acronym(&member.spellings[0]),
            is_country: matches!(member.role, Role::Country(_)),
            profile: Profile::default(),
            class,
            name,
            key,
            document,
        }
    }

    /// What it adds to the context of another entity.
    pub fn feature(&self) -> Feature {
        Feature::new(
            &if self.is_country { self.key.clone() } else { self.name.key() },
            self.is_country,
        )
    }
}

impl<'a> Scene<'a> {
    fn context(&self, index: usize, near: &[usize]) -> Vec<Feature> {
        let ends = self.facts[index].iter().take(REACH).flat_map(|fact| [fact.head, fact.tail]);
        let others = near.iter().copied().chain(ends).filter_map(|other| self.features[other]);
        others.filter(|&feature| Some(feature) != self.features[index]).collect()
    }

    fn country(&self, index: usize) -> Option<&'a str> {
        match &self.members[index].role {
            Role::Country(name) => Some(name),
            _ => None,
        }
    }

    /// The country that is mentioned most often.
    fn main_country(&self) -> Option<&'a str> {
        let mut mentions = BTreeMap::<_, usize>::new();
        for (index, entity) in self.document.entities().iter().enumerate() {
            if let Some(country) = self.country(index) {
                *mentions.entry(country).or_default() += entity.mentions.len();
            }
        }
        mentions.into_iter().min_by_key(|&(_, count)| Reverse(count)).map(|(country, _)| country)
    }

    fn stated_country(&self, index: usize) -> Option<&'a str> {
        let is_home = |fact: &&&Fact| ["P17", "P1001"].contains(&fact.relation.id.as_str());
        self.facts[index].iter().filter(is_home).find_map(|fact| self.country(fact.tail))
    }

    fn traits(&self, index: usize, class: &Class) -> Vec<(Attribute, Feature)> {
        let mut traits = Vec::new();
        let mut add = |attribute, value: &str| traits.push((attribute, Feature::new(value, false)));
        if *class == Class::Person {
            let sex = self.members[index].spellings.iter().find_map(|it| names::is_female(it));
            sex.inspect(|is_female| add(Attribute::Sex, &is_female.to_string()));
        }
        for fact in self.facts[index].iter().filter(|fact| fact.head == index) {
            let (tail, country) = (&self.document.entities()[fact.tail], self.country(fact.tail));
            let region = REGIONS.get_key_value(country.unwrap_or(&tail.name));
            match (class, fact.relation.id.as_str()) {
                (Class::Person, id @ ("P569" | "P570")) => {
                    let event =
                        if id == "P569" { Attribute::BirthYear } else { Attribute::DeathYear };
                    Value::of(tail).and_then(|date| date.year()).inspect(|year| add(event, year));
                }
                (Class::Person, "P19") if country.is_none() && region.is_none() => {
                    add(Attribute::Birthplace, &names::plain_key(&tail.name));
                }
                (Class::Person, "P27") | (Class::Place, "P17" | "P131" | "P1376") => {
                    region
                        .filter(|_| *class == Class::Place)
                        .inspect(|it| add(Attribute::Region, it.0));
                    region.map(|it| *it.1).or(country).inspect(|it| add(Attribute::Country, it));
                }
                _ => {}
            }
        }
        traits
    }
}
