//! Gathers the facts about each pair of nodes into edges.

use std::collections::{BTreeMap, HashSet};

use ncdre_document::{
    Document, Fact, OffsetUnit, Offsets, Predicate, Relation, RelationType, Span, Status,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use crate::member::{Member, Role};
use crate::records::{Edge, EntityRef, Source, node_id};
use crate::store::{Log, Table};
use crate::values::Value;

/// Every source repeats its document's fields, so those that do not fit in this are left out.
const MAX_METADATA_BYTES: usize = 2_000;

/// One fact of one document.
#[derive(Serialize, Deserialize)]
pub struct Statement {
    document: String,
    /// The number of the document's first entity, which tells documents of one id apart.
    first: u32,
    fact: usize,
    /// The numbers of the head and the tail.
    ends: [u32; 2],
    /// Set if the tail is a date or a number.
    value: Option<Value>,
    relation: Relation,
    status: Status,
    is_suggestion: bool,
    score: Option<f32>,
    excerpts: Vec<Excerpt>,
    metadata: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Excerpt {
    start: usize,
    end: usize,
    text: String,
}

/// The statements of one edge.
#[derive(Serialize, Deserialize)]
pub struct Group {
    /// The number of the first entity of the head's node.
    head: u32,
    tail: Tail,
    relation: Relation,
    statements: Vec<Statement>,
}

#[derive(Serialize, Deserialize)]
enum Tail {
    Node(u32),
    /// An index into [`Edges::values`].
    Value(usize),
}

pub struct Edges {
    pub groups: Log<Group>,
    /// The members of each node that is a value.
    pub values: Log<Vec<Member>>,
    /// By the number of a node's first entity, whether the node has an edge.
    pub is_linked: Vec<bool>,
}

impl Statement {
    /// Rejected facts are among them, since they also cancel their inverses.
    pub fn all(document: &Document, first: u32, unit: OffsetUnit) -> impl Iterator<Item = Self> {
        let (offsets, metadata) = (Offsets::new(&document.text, unit), metadata(document));
        document.facts.iter().enumerate().map(move |(index, fact)| {
            let excerpt = |span: Span| {
                let range = offsets.to_units(span);
                let text = span.of(&document.text).to_owned();
                Excerpt { start: range.start, end: range.end, text }
            };
            Self {
                document: document.id.clone(),
                first,
                fact: index,
                ends: [fact.head, fact.tail].map(|entity| first + entity as u32),
                value: Value::of(&document.entities()[fact.tail]),
                relation: fact.relation.clone(),
                status: fact.status,
                is_suggestion: fact.is_suggestion(),
                score: fact.score,
                excerpts: passages(document, fact).into_iter().map(excerpt).collect(),
                metadata: metadata.clone(),
            }
        })
    }

    fn nodes(&self, roots: &[u32]) -> [u32; 2] {
        self.ends.map(|entity| roots[entity as usize])
    }

    fn predicate(&self, roots: &[u32]) -> Predicate<'_> {
        let [head, tail] = self.nodes(roots);
        Predicate { relation: &self.relation.id, is_reversed: self.value.is_none() && head > tail }
    }

    fn value_member(&self) -> Option<Member> {
        let Value { text, kind, canonical } = self.value.clone()?;
        let entity = (self.ends[1] - self.first) as usize;
        let place = EntityRef { document: self.document.clone(), entity };
        let role = Role::Value(canonical);
        Some(Member { place, spellings: vec![text], kind, id: None, role, line: None })
    }
}

/// The evidence of `fact`, with adjacent sentences joined.
fn passages(document: &Document, fact: &Fact) -> Vec<Span> {
    let mut spans = document.excerpts(fact);
    spans.dedup_by(|next, span| {
        let between = document.text.get(span.end..next.start);
        let is_adjacent = between.is_some_and(|text| text.len() < 10 && text.trim().is_empty());
        if is_adjacent {
            span.end = next.end;
        }
        is_adjacent
    });
    spans
}

fn metadata(document: &Document) -> Option<String> {
    let (mut entries, mut bytes) = (Vec::new(), 0);
    for field in &document.fields {
        let size = field.name.len() + field.json().len();
        if bytes + size <= MAX_METADATA_BYTES {
            bytes += size;
            entries.push(format!("{}:{}", serde_json::Value::from(&*field.name), field.json()));
        }
    }
    (!entries.is_empty()).then(|| format!("{{{}}}", entries.join(",")))
}

/// `roots` gives each entity the first entity of its node.
pub fn build(mut statements: Log<Statement>, roots: &[u32], all_facts: bool) -> Result<Edges> {
    let mut by_pair = Table::new();
    for statement in statements.iter() {
        let statement = statement?;
        let [head, tail] = statement.nodes(roots);
        let key = match &statement.value {
            // No entity has the highest number, so a value's key is never that of two nodes.
            Some(value) => [&pair_key(head, u32::MAX)[..], value.canonical.as_bytes()].concat(),
            // "German" is in the country "Germany", which says nothing once they are one node.
            None if head == tail && statement.ends[0] != statement.ends[1] => continue,
            None => pair_key(head.min(tail), head.max(tail)).to_vec(),
        };
        by_pair.insert(&key, &statement)?;
    }
    drop(statements);
    let is_linked = vec![false; roots.len()];
    let mut edges = Edges { groups: Log::new(), values: Log::new(), is_linked };
    for pair in by_pair.into_groups()? {
        let pair = pair?;
        let plans = plan(&pair, roots, all_facts);
        let mut pair = Vec::from_iter(pair.into_iter().map(Some));
        for Plan { leader, statements } in plans {
            let leader = pair[leader].as_ref().expect("each statement is in one edge at most");
            let (nodes, relation) = (leader.nodes(roots), leader.relation.clone());
            let statements = statements.iter().filter_map(|&index| pair[index].take());
            edges.push(nodes, relation, statements.collect())?;
        }
    }
    Ok(edges)
}

fn pair_key(first: u32, second: u32) -> [u8; 8] {
    (u64::from(first) << 32 | u64::from(second)).to_be_bytes()
}

/// One edge, as indices into the statements about a pair of nodes.
struct Plan {
    /// The statement that gives the edge its relation and its direction.
    leader: usize,
    statements: Vec<usize>,
}

/// Decides which edges join one pair of nodes.
fn plan(pair: &[Statement], roots: &[u32], all_facts: bool) -> Vec<Plan> {
    let predicate = |index: usize| pair[index].predicate(roots);
    let rejections = (0..pair.len()).filter(|&index| pair[index].status == Status::Rejected);
    let rejections: HashSet<_> = rejections.map(|it| (pair[it].first, predicate(it))).collect();
    let mut by_predicate = BTreeMap::<_, Vec<_>>::new();
    for (index, statement) in pair.iter().enumerate() {
        let position = RelationType::position(&statement.relation.id);
        by_predicate.entry((position, predicate(index))).or_default().push(index);
    }
    // Only the built-in relations, which are few, say anything of each other.
    let related = Vec::from_iter(by_predicate.keys().filter(|it| it.0.is_some()).map(|it| it.1));
    let are_twins = |a: Predicate, b: Predicate| a.says(b) && b.says(a);

    let (mut plans, mut others) = (Vec::<Plan>::new(), Vec::new());
    for ((position, said), mut statements) in by_predicate {
        let twins = related.iter().copied().filter(|&it| position.is_some() && are_twins(said, it));
        let twins = Vec::from_iter(twins.chain([said]));
        statements.retain(|&index| match pair[index].status {
            Status::Predicted => {
                !twins.iter().any(|&it| rejections.contains(&(pair[index].first, it)))
            }
            status => status == Status::Confirmed,
        });
        let Some(&leader) = statements.first() else { continue };
        if all_facts || position.is_none() {
            others.push(Plan { leader, statements });
        } else if let Some(twin) = plans.iter_mut().find(|it| are_twins(predicate(it.leader), said))
        {
            twin.statements.extend(statements);
            // The sort is stable, so within a document the edge's own direction stays first.
            twin.statements.sort_by_key(|&index| pair[index].first);
        } else {
            plans.push(Plan { leader, statements });
        }
    }
    // One wrong "capital of" must not hide a "lies within" that many documents state.
    let support = |Plan { statements, .. }: &Plan| {
        let is_confirmed = statements.iter().any(|&index| pair[index].status == Status::Confirmed);
        (is_confirmed, statements.chunk_by(|&a, &b| pair[a].first == pair[b].first).count())
    };
    let claims = Vec::from_iter(plans.iter().map(|plan| (predicate(plan.leader), support(plan))));
    let mut is_restated = claims.iter().map(|&(said, support)| {
        claims.iter().any(|&(other, more)| other != said && other.says(said) && more >= support)
    });
    plans.retain(|_| is_restated.next() == Some(false));
    plans.extend(others);
    plans
}

impl Edges {
    fn push(
        &mut self,
        nodes: [u32; 2],
        relation: Relation,
        statements: Vec<Statement>,
    ) -> Result<()> {
        let [head, tail] = nodes;
        let mut members = Vec::from_iter(statements.iter().filter_map(Statement::value_member));
        members.dedup_by(|a, b| a.place == b.place);
        self.is_linked[head as usize] = true;
        let tail = if members.is_empty() {
            self.is_linked[tail as usize] = true;
            Tail::Node(tail)
        } else {
            self.values.push(&members)?;
            Tail::Value(self.values.len() - 1)
        };
        self.groups.push(&Group { head, tail, relation, statements })
    }
}

impl Group {
    pub fn value(&self) -> Option<&Value> {
        self.statements[0].value.as_ref()
    }

    /// `indices` gives each node's index by its first entity. The values' start at `first_value`.
    pub fn into_edge(self, indices: &[u32], first_value: usize) -> Result<Edge> {
        let Self { head, tail, relation: Relation { id, label }, statements } = self;
        let score = statements.iter().filter_map(|statement| statement.score).reduce(f32::max);
        let is_confirmed = statements.iter().any(|it| it.status == Status::Confirmed);
        let suggested = statements.iter().all(|statement| statement.is_suggestion);
        let (mut sources, mut seen) = (Vec::new(), HashSet::new());
        for Statement { document, first, fact, excerpts, metadata, .. } in statements {
            let metadata = metadata.map(RawValue::from_string).transpose().map_err(Error::store)?;
            for Excerpt { start, end, text } in excerpts {
                if seen.insert((first, start, end)) {
                    let (document, metadata) = (document.clone(), metadata.clone());
                    sources.push(Source { document, start, end, text, fact, metadata });
                }
            }
        }
        // DocRED and brat files hold only ids such as P19.
        let known = RelationType::built_in(&id).filter(|_| label == id);
        Ok(Edge {
            head: node_id(indices[head as usize] as usize),
            label: known.map_or(label, |known| known.label.clone()),
            relation: id,
            tail: node_id(match tail {
                Tail::Node(tail) => indices[tail as usize] as usize,
                Tail::Value(index) => first_value + index,
            }),
            score,
            status: if is_confirmed { Status::Confirmed } else { Status::Predicted },
            suggested,
            sources,
        })
    }
}
