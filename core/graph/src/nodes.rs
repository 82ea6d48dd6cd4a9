//! Gathers the entities that were merged into nodes, and names each node.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::aliases::Aliases;
use crate::error::Result;
use crate::member::{Member, Role};
use crate::records::Node;
use crate::store::{Log, Table};

pub struct Nodes {
    /// The members of each node.
    pub groups: Log<Vec<Member>>,
    /// By the number of a node's first entity, its index in `groups`.
    pub indices: Vec<u32>,
}

/// `roots` gives each entity the first entity of its node, and `is_linked` is true of those firsts
/// whose nodes have an edge.
pub fn build(
    mut members: Log<Member>,
    roots: &[u32],
    is_linked: &[bool],
    all_entities: bool,
) -> Result<Nodes> {
    let (mut table, mut indices, mut count) = (Table::new(), vec![0; roots.len()], 0);
    for (number, member) in members.iter().enumerate() {
        let (member, root) = (member?, roots[number]);
        if is_linked[root as usize] || (all_entities && member.role != Role::Unmerged) {
            table.insert(&root.to_be_bytes(), &member)?;
            if root as usize == number {
                indices[number] = count;
                count += 1;
            }
        }
    }
    drop(members);
    let mut groups = Log::new();
    table.into_groups()?.try_for_each(|group| groups.push(&group?))?;
    Ok(Nodes { groups, indices })
}

pub fn describe(node: String, members: Vec<Member>, aliases: &Aliases) -> Node {
    let line = members.iter().find_map(|member| member.line).map(|line| &aliases.lines[line]);
    let country = members.iter().find_map(|member| match &member.role {
        Role::Country(name) => Some(name),
        _ => None,
    });
    let names = by_frequency(members.iter().map(|member| &member.spellings[0]));
    // A name of several words says more than a surname or an acronym, however common that is.
    let fullest = names.iter().find(|name| name.contains(' ')).unwrap_or(&names[0]);
    let name = line.map(|line| &line.name).or(country).unwrap_or(fullest).clone();
    let kind = by_frequency(members.iter().map(|member| &member.kind))[0];
    let spellings = by_frequency(members.iter().flat_map(|member| &member.spellings));
    let ids = line.iter().map(|line| &line.id).chain(members.iter().map(|member| &member.id));
    Node {
        node,
        kind: line.and_then(|line| line.kind.as_ref()).unwrap_or(kind).clone(),
        id: ids.flatten().next().cloned(),
        value: match &members[0].role {
            Role::Value(canonical) => Some(canonical.clone()),
            _ => None,
        },
        aliases: spellings.into_iter().filter(|&spelling| *spelling != name).cloned().collect(),
        name,
        entities: members.into_iter().map(|member| member.place).collect(),
    }
}

/// The distinct strings, the most frequent first, and otherwise in the order given.
fn by_frequency<'a>(strings: impl Iterator<Item = &'a String>) -> Vec<&'a String> {
    let (mut counts, mut distinct) = (HashMap::new(), Vec::new());
    for string in strings {
        *counts.entry(string).or_insert_with(|| {
            distinct.push(string);
            0_usize
        }) += 1;
    }
    distinct.sort_by_cached_key(|string| Reverse(counts[string]));
    distinct
}
