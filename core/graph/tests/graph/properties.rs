use std::collections::HashSet;

use fastrand::Rng;
use ncdre_document::{Document, Predicate, Status};
use ncdre_graph::{Format, Options};

use crate::{build, contents, document};

const ENTITIES: [&str; 16] = [
    "PER John Smith/Smith",
    "PER Smith",
    "PER Mr.",
    "PER Ada M. Berg",
    "PER Ada Berg",
    "LOC Peru",
    "LOC Peruvian",
    "LOC Texas",
    "LOC Lima",
    "ORG Nordic Rail Board/NRB",
    "ORG NRB",
    "ORG Inc.",
    "ORG ?",
    "ORG Ministry",
    "TIME 1931",
    "NUM 7",
];
const RELATIONS: [&str; 12] =
    ["P17", "P131", "P150", "P1376", "P36", "P26", "P27", "P35", "P569", "P355", "P749", "own"];

fn random_document(id: usize, random: &mut Rng) -> Document {
    let count = random.usize(1..7);
    let entities = Vec::from_iter((0..count).map(|_| random.choice(ENTITIES).unwrap()));
    let facts = (0..random.usize(..9)).map(|_| {
        let (relation, status) = (random.choice(RELATIONS), random.choice(["", "", " yes", " no"]));
        let [head, tail] = [(); 2].map(|()| random.usize(..count));
        format!("; {head} {} {tail}{}", relation.unwrap(), status.unwrap())
    });
    document(&id.to_string(), &(entities.join(", ") + &String::from_iter(facts)))
}

#[test]
fn any_corpus_gives_a_sound_graph_and_always_the_same() {
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let documents = Vec::from_iter((0..30).map(|id| random_document(id, random)));
        let mut graph = build(&documents, Options::default());
        let (nodes, edges) = contents(&mut graph);

        let linked: HashSet<_> = edges.iter().flat_map(|edge| [&edge.head, &edge.tail]).collect();
        assert_eq!(linked, nodes.iter().map(|node| &node.node).collect(), "seed {seed}");
        let mut taken = HashSet::new();
        for node in &nodes {
            let uses = edges.iter().filter(|edge| edge.tail == node.node).count();
            let mut entities = node.entities.iter().map(|it| (&it.document, it.entity));
            assert!(if node.value.is_some() {
                uses == 1
            } else {
                entities.all(|it| taken.insert(it))
            });
        }
        for (index, edge) in edges.iter().enumerate() {
            for source in &edge.sources {
                let document = &documents[source.document.parse::<usize>().unwrap()];
                assert_ne!(document.facts[source.fact].status, Status::Rejected);
                let quoted = document.text.chars().take(source.end).skip(source.start);
                assert_eq!(String::from_iter(quoted), source.text);
            }
            for other in &edges[..index] {
                let is_reversed = other.head != edge.head;
                let ends = if is_reversed {
                    [&other.tail, &other.head]
                } else {
                    [&other.head, &other.tail]
                };
                let said = Predicate { relation: &edge.relation, is_reversed: false };
                let other = Predicate { relation: &other.relation, is_reversed };
                let are_twins = said.says(other) && other.says(said);
                assert!(!(ends == [&edge.head, &edge.tail] && are_twins), "seed {seed}: {edge:?}");
            }
        }
        let [first, second] = [graph, build(&documents, Options::default())].map(|mut graph| {
            let mut bytes = Vec::new();
            graph.write(Format::JsonLines, &mut bytes).unwrap();
            bytes
        });
        assert!(first == second, "seed {seed}");
    }
}

#[test]
fn each_restated_fact_leads_to_one_that_is_shown() {
    let random = &mut Rng::with_seed(1);
    for document in (0..2000).map(|id| random_document(id, random)) {
        let restatements = document.restatements();
        let mut paths = Vec::from_iter(0..restatements.len());
        for _ in 0..restatements.len() {
            paths = paths.iter().flat_map(|&index| &restatements[index]).copied().collect();
        }
        assert!(paths.is_empty(), "these links form a circle: {document:?}");
    }
}
