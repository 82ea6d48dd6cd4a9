//! The second pass, which joins a cluster called "IMF" or "Berg" to one that has a longer name.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::enough_evidence;
use super::namesakes::Cluster;
use super::occurrence::Occurrence;
use super::partition::Partition;
use super::profile::{Conflict, Feature, Frequencies, Profile};
use super::shortlist::Shortlist;
use crate::error::Result;
use crate::names::Class;
use crate::store::Table;

/// A cluster is compared by this many of the names near it.
const COMPARED_NAMES: usize = 128;

/// A cluster, filed under a name that it may go by.
#[derive(Serialize, Deserialize)]
pub struct Claim {
    ground: Ground,
    /// The cluster's own name.
    name: Feature,
    profile: Profile,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Ground {
    /// It is the cluster's own name.
    Own {
        is_acronym: bool,
        is_common: bool,
    },
    /// This many of the cluster's entities have it as a mention.
    Mention {
        uses: u32,
    },
    Initials,
    /// It is a part of a person's name.
    Part,
}

/// Files `cluster` under its name, which is that of `named`, and under every shorter one.
pub fn file(named: &Occurrence, cluster: Cluster, claims: &mut Table<Claim>) -> Result<()> {
    let Occurrence { class, name, .. } = named;
    let Cluster { mut profile, aliases, .. } = cluster;
    profile.keep_commonest(COMPARED_NAMES);
    let is_common = *class == Class::Person && name.is_common_for_a_person();
    let mut keys =
        vec![(named.key.clone(), Ground::Own { is_acronym: named.is_acronym, is_common })];
    let derived = name.short_forms(class).into_iter().map(|key| (key, Ground::Part));
    let initials =
        name.acronym().filter(|_| *class != Class::Person).map(|key| (key, Ground::Initials));
    keys.extend(derived.chain(initials).filter(|(key, _)| !aliases.contains_key(key)));
    keys.extend(aliases.into_iter().map(|(key, uses)| (key, Ground::Mention { uses })));
    let mut claim = Claim { ground: Ground::Part, name: named.feature(), profile };
    for (key, ground) in keys {
        claim.ground = ground;
        claims.insert(&class.block(&key), &claim)?;
    }
    Ok(())
}

/// Each cluster that has a name as its own joins at most one of those that go by it too.
pub fn link(block: Vec<Claim>, partition: &mut Partition, frequencies: &Frequencies) {
    let (owners, mut longer): (Vec<_>, Vec<_>) =
        block.into_iter().partition(|claim| matches!(claim.ground, Ground::Own { .. }));
    if owners.is_empty() {
        return;
    }
    longer.sort_by_key(|claim| Reverse(claim.profile.size));
    let mut shortlist = Shortlist::default();
    longer.iter().enumerate().for_each(|(index, claim)| shortlist.note(index, &claim.profile));
    let all_uses: u32 = longer.iter().map(Claim::uses).sum();
    for owner in owners {
        let Ground::Own { is_acronym, is_common } = owner.ground else { continue };
        let matches = shortlist.of(&owner.profile).into_iter().filter_map(|index| {
            let claim @ Claim { ground, name, profile } = &longer[index];
            let conflict = owner.profile.conflict(profile);
            let evidence = owner.profile.evidence(profile, frequencies);
            // A document that has both names as two entities says that they are two.
            let are_two = 2 * owner.profile.count(*name) >= owner.profile.size;
            // One odd grouping must not rename what many more documents call by this name alone.
            let is_outweighed = owner.profile.size > 4 * profile.size && !is_common;
            // The name is usual for this cluster, and mostly means it.
            let is_usual = 10 * claim.uses() >= profile.size && 3 * claim.uses() > 2 * all_uses;
            let fits = match ground {
                _ if conflict == Conflict::Certain => false,
                Ground::Initials if !is_acronym => false,
                Ground::Part if are_two => false,
                Ground::Mention { .. } if !is_acronym && (is_outweighed || are_two) => false,
                _ if is_usual && !is_common && conflict == Conflict::None => true,
                _ => evidence >= enough_evidence(longer.len()),
            };
            let may_merge = partition.may_merge(owner.profile.entity, profile.entity);
            (fits && may_merge).then_some((evidence, index))
        });
        let mut matches = Vec::from_iter(matches);
        matches.sort_by_key(|&(evidence, _)| Reverse(evidence));
        match matches[..] {
            // "Berg" fits two people about as well, so it stays apart from both.
            [(best, _), (second, _), ..] if is_common && 2 * best < 3 * second => {}
            [(_, index), ..] => {
                partition.merge(owner.profile.entity, longer[index].profile.entity);
                // Two namesakes that conflict must not meet again in the longer name.
                longer[index].profile.absorb_traits(&owner.profile);
            }
            [] => {}
        }
    }
}

impl Claim {
    fn uses(&self) -> u32 {
        if let Ground::Mention { uses } = self.ground { uses } else { 0 }
    }
}
