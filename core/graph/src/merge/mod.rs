//! Cross-document coreference: which entities of a corpus are one thing.
//!
//! The alias file and identifiers decide first. The rest is blocking: entities are sorted by name,
//! and only those that share a name are compared, by their facts and by the names near them.

mod namesakes;
mod occurrence;
mod partition;
mod profile;
mod short_names;
mod shortlist;

use ncdre_document::Document;

use crate::error::Result;
use crate::member::{Member, Role};
use crate::store::Table;
use occurrence::Occurrence;
use partition::Partition;
use profile::Frequencies;

/// The bits of evidence that make up for a doubtful name. One rare shared name gives about seven,
/// and a shared country two.
const EVIDENCE_BITS: u32 = 5;

/// With more candidates, one is likelier to fit by chance.
fn enough_evidence(candidates: usize) -> u32 {
    EVIDENCE_BITS + 2 * (candidates / 2).max(1).ilog2()
}

pub struct Merger {
    partition: Partition,
    frequencies: Frequencies,
    /// For each line of the alias file, the first entity that it took.
    first_of_line: Vec<Option<u32>>,
    by_id: Table<u32>,
    by_name: Table<Occurrence>,
}

impl Merger {
    pub fn new(alias_lines: usize) -> Self {
        Self {
            partition: Partition::default(),
            frequencies: Frequencies::new(),
            first_of_line: vec![None; alias_lines],
            by_id: Table::new(),
            by_name: Table::new(),
        }
    }

    /// The entities are numbered from 0, through all documents.
    pub fn add(&mut self, document: &Document, members: &[Member]) -> Result<()> {
        let numbers = Vec::from_iter(members.iter().map(|_| self.partition.push()));
        for (member, &number) in members.iter().zip(&numbers) {
            if let Some(line) = member.line {
                self.partition.merge(*self.first_of_line[line].get_or_insert(number), number);
                self.partition.pin(number);
            }
            if let Some(id) = member.id.as_ref().filter(|_| member.role != Role::Unmerged) {
                // A bare number is unique only within one database, such as that of genes.
                let is_number = id.bytes().all(|byte| byte.is_ascii_digit());
                let scope = if is_number { member.kind.as_str() } else { "" };
                self.by_id.insert(&[scope.as_bytes(), &[255], id.as_bytes()].concat(), &number)?;
            }
        }
        let Some(&first) = numbers.first() else { return Ok(()) };
        let occurrences = Occurrence::all(document, members, first);
        self.frequencies.add_document(occurrences.iter().map(Occurrence::feature));
        occurrences.iter().try_for_each(|it| self.by_name.insert(&it.class.block(&it.key), it))
    }

    /// The indices of the alias file's lines that took no entity.
    pub fn unused_lines(&self) -> impl Iterator<Item = usize> {
        (0..self.first_of_line.len()).filter(|&line| self.first_of_line[line].is_none())
    }

    /// Returns for each entity the first entity that is the same thing.
    pub fn finish(self) -> Result<Vec<u32>> {
        let Self { mut partition, frequencies, by_id, by_name, .. } = self;
        for entities in by_id.into_groups()? {
            let entities = entities?;
            entities.iter().for_each(|&entity| partition.merge(entities[0], entity));
            partition.pin(entities[0]);
        }
        let mut claims = Table::new();
        for block in by_name.into_groups()? {
            let block = block?;
            for cluster in namesakes::cluster(&block, &mut partition, &frequencies) {
                short_names::file(&block[0], cluster, &mut claims)?;
            }
        }
        for block in claims.into_groups()? {
            short_names::link(block?, &mut partition, &frequencies);
        }
        Ok(partition.into_roots())
    }
}
