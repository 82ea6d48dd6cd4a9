//! The tests of merging and writing, which need no model.

mod aliases;
mod edges;
mod formats;
mod merging;
mod properties;

use ncdre_document::{Document, Fact, Relation, Span, Status};
use ncdre_graph::{Aliases, Builder, Edge, Graph, Node, Options};

/// Makes a document from `"PER Ada Berg/Berg, LOC Oslo; 0 P19 1"`, which lists the entities with
/// their mentions, and then the facts. A fact is a prediction, unless it ends in `yes` or `no`.
fn document(id: &str, outline: &str) -> Document {
    let mut parts = outline.split("; ");
    let mut text = String::new();
    let entities = parts.next().unwrap().split(", ").map(|entity| {
        let (kind, mentions) = entity.split_once(' ').unwrap();
        let spans = mentions.split('/').map(|mention| {
            text += &format!("{mention} – ");
            Span::new(text.len() - mention.len() - " – ".len(), text.len() - " – ".len())
        });
        (kind, spans.collect())
    });
    let entities = Vec::from_iter(entities);
    let sentence = vec![Span::new(0, text.len())];
    let document = Document::with_sentences(id.to_owned(), text, sentence).unwrap();
    let mut document = document.with_entities(entities).unwrap();
    for fact in parts {
        let words = Vec::from_iter(fact.split(' '));
        let [head, tail] = [words[0], words[2]].map(|index| index.parse().unwrap());
        let status = match words.get(3) {
            None => Status::Predicted,
            Some(&"yes") => Status::Confirmed,
            Some(_) => Status::Rejected,
        };
        document
            .facts
            .push(Fact { status, ..Fact::confirmed(head, tail, Relation::named(words[1])) });
    }
    document
}

/// The documents are called "a", "b" and so on.
fn documents(outlines: &[&str]) -> Vec<Document> {
    outlines.iter().zip('a'..).map(|(outline, id)| document(&id.to_string(), outline)).collect()
}

fn build(documents: &[Document], options: Options) -> Graph {
    let mut builder = Builder::new(options);
    documents.iter().for_each(|document| builder.add(document).unwrap());
    builder.finish().unwrap()
}

fn contents(graph: &mut Graph) -> (Vec<Node>, Vec<Edge>) {
    (graph.nodes().map(Result::unwrap).collect(), graph.edges().map(Result::unwrap).collect())
}

/// The nodes that have some document's first entity, as `"Ada Berg: ab"` for documents a and b.
fn merged(documents: &[Document], aliases: &str) -> Vec<String> {
    let aliases = Aliases::parse(aliases).unwrap();
    let options = Options { aliases, all_entities: true, ..Options::default() };
    let nodes = contents(&mut build(documents, options)).0.into_iter().filter_map(|node| {
        let firsts = node.entities.iter().filter(|it| it.entity == 0);
        let ids = String::from_iter(firsts.map(|it| it.document.as_str()));
        (!ids.is_empty()).then(|| format!("{}: {ids}", node.name))
    });
    nodes.collect()
}
