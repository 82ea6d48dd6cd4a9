//! The first pass, which parts the entities of one name into the things that they stand for.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::enough_evidence;
use super::occurrence::Occurrence;
use super::partition::Partition;
use super::profile::{Conflict, Frequencies, Profile};
use super::shortlist::Shortlist;
use crate::names::Class;

/// Entities of one name that stand for one thing.
#[derive(Default)]
pub struct Cluster {
    pub profile: Profile,
    /// The keys of their other mentions, each with how many of the entities have it.
    pub aliases: BTreeMap<String, u32>,
    last_document: u32,
    is_country: bool,
}

struct Match {
    index: usize,
    evidence: u32,
    conflict: Conflict,
}

/// Each entity joins the cluster that fits it best, or starts one.
pub fn cluster(
    block: &[Occurrence],
    partition: &mut Partition,
    frequencies: &Frequencies,
) -> Vec<Cluster> {
    let is_person = block[0].class == Class::Person;
    let is_common = is_person && block[0].name.is_common_for_a_person();
    let (mut clusters, mut shortlist) = (Vec::<Cluster>::new(), Shortlist::default());
    // Pinned entities come first, so that the others can choose among them.
    let (pinned, free): (Vec<_>, Vec<_>) =
        block.iter().partition(|it| partition.is_pinned(it.profile.entity));
    let mut by_root = HashMap::new();
    for occurrence in pinned {
        let index =
            *by_root.entry(partition.root(occurrence.profile.entity)).or_insert(clusters.len());
        join(&mut clusters, index, occurrence, partition);
        shortlist.note(index, &occurrence.profile);
    }
    for occurrence in free {
        let (profile, needed) = (&occurrence.profile, enough_evidence(clusters.len()));
        let matches = shortlist.of(profile).into_iter().filter_map(|index| {
            let cluster = Some(&clusters[index]).filter(|it| it.profile.size > 0)?;
            let conflict = match profile.conflict(&cluster.profile) {
                _ if occurrence.is_country != cluster.is_country => Conflict::Certain,
                _ if occurrence.is_country => Conflict::None,
                // The document itself keeps these two people apart.
                _ if is_person && cluster.last_document == occurrence.document => Conflict::Certain,
                conflict => conflict,
            };
            let evidence = profile.evidence(&cluster.profile, frequencies);
            let is_name_enough = !is_common && conflict == Conflict::None;
            let fits = is_name_enough || (conflict != Conflict::Certain && evidence >= needed);
            fits.then_some(Match { index, evidence, conflict })
        });
        let mut matches = Vec::from_iter(matches);
        // A cluster with many entities is the likelier one to be meant again.
        matches.sort_by_key(|it| {
            (it.conflict, Reverse(it.evidence + 2 * clusters[it.index].profile.size.ilog2()))
        });
        let best = matches.first().map_or(clusters.len(), |it| it.index);
        join(&mut clusters, best, occurrence, partition);
        shortlist.note(best, profile);

        // An entity that clearly fits two clusters shows that they are one.
        for other in
            matches.iter().skip(1).filter(|it| it.evidence.min(matches[0].evidence) >= needed)
        {
            let [kept, other_profile] = [best, other.index].map(|index| &clusters[index].profile);
            if kept.conflict(other_profile) == Conflict::None
                && partition.may_merge(kept.entity, other_profile.entity)
            {
                let other = std::mem::take(&mut clusters[other.index]);
                shortlist.note(best, &other.profile);
                clusters[best].absorb(&other.profile, other.aliases, partition);
            }
        }
    }
    clusters.retain(|cluster| cluster.profile.size > 0);
    clusters
}

/// An `index` past the last cluster starts a new one.
fn join(
    clusters: &mut Vec<Cluster>,
    index: usize,
    occurrence: &Occurrence,
    partition: &mut Partition,
) {
    if index == clusters.len() {
        clusters.push(Cluster::default());
        clusters[index].profile.entity = occurrence.profile.entity;
    }
    let aliases = occurrence.aliases.iter().map(|alias| (alias.clone(), 1));
    clusters[index].absorb(&occurrence.profile, aliases, partition);
    clusters[index].last_document = occurrence.document;
    clusters[index].is_country = occurrence.is_country;
}

impl Cluster {
    fn absorb(
        &mut self,
        profile: &Profile,
        aliases: impl IntoIterator<Item = (String, u32)>,
        partition: &mut Partition,
    ) {
        partition.merge(self.profile.entity, profile.entity);
        self.profile.absorb(profile);
        for (alias, count) in aliases {
            *self.aliases.entry(alias).or_default() += count;
        }
    }
}
