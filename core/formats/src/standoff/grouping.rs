//! Which mentions are one entity.

use std::collections::HashMap;

use super::{End, Member, Standoff};
use crate::salvage::Salvage;
use crate::spelling::without_spaces;

impl Standoff {
    /// Each member's entity, numbered by first mention. Mentions are one entity if they share a
    /// type and an id, or are linked. One with neither joins the first of its type and spelling.
    pub(super) fn group(&self, members: &[Member], salvage: &mut Salvage) -> Vec<usize> {
        let mut parents: Vec<_> = (0..members.len()).collect();
        let mut is_placed: Vec<_> = members.iter().map(|member| member.id.is_some()).collect();
        let by_key: HashMap<_, _> = members
            .iter()
            .zip(0..)
            .map(|(member, at)| (End::Mention(member.mention.key.clone()), at))
            .collect();
        for link in self.links.iter().filter(|link| link.joins) {
            let [a, b] =
                link.ends.each_ref().map(|end| by_key.get(end).ok_or_else(|| end.missing()));
            let Some((&a, &b)) = salvage.keep(a.and_then(|a| Ok((a, b?)))) else { continue };
            (is_placed[a], is_placed[b]) = (true, true);
            join(&mut parents, a, b);
        }
        let (mut with_id, mut spelt) = (HashMap::new(), HashMap::new());
        let spelling = |member: &Member| {
            (member.mention.kind.clone(), without_spaces(member.span.of(&self.text)))
        };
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
        (0..members.len()).map(number).collect()
    }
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
