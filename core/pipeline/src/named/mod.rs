//! Relations that are chosen or named at run time. See `docs/relations.md`.

mod classifier;
mod examples;
mod pair;

use std::collections::HashMap;
use std::sync::Arc;

use ncdre_document::{
    Definition, InvalidDefinition, Meaning, Relation, RelationType, Schema, type_index,
};
use ncdre_kernels::{Kernels, to_host};
use ncdre_model::{Error, Result};

use crate::pipeline::Pipeline;
use classifier::{Classifier, Lesson, Prior};
use examples::{ExampleKey, ReadExample};
use pair::Pair;
pub(crate) use pair::{dot, normalised};

/// The relations that a pipeline looks for, in place of all of its own.
#[derive(Default)]
pub(crate) struct Selection {
    definitions: Vec<Definition>,
    pub relations: Vec<Selected>,
    /// Whether pairs get vectors. That spares a page, which names relations later, a second reading.
    pub needs_vectors: bool,
    /// The examples as the model read them, so that one more example costs one more reading.
    examples: HashMap<ExampleKey, Arc<ReadExample>>,
    /// The pairs of some built-in paragraphs, which are read when the first example is.
    background: Arc<Vec<Pair>>,
}

pub(crate) struct Selected {
    pub relation: Relation,
    /// The type indices that the head may have, and those for the tail. An empty list allows all.
    pub types: [Vec<usize>; 2],
    pub symmetric: bool,
    pub classifier: Classifier,
}

impl<B: Kernels> Pipeline<B> {
    /// From now on, looks only for these relations. With `None` it looks for its own again.
    pub async fn set_schema(&self, definitions: Option<&[Definition]>) -> Result<()> {
        let selection = match definitions {
            Some(definitions) => Some(Arc::new(self.select(definitions).await?)),
            None => None,
        };
        self.replace_selection(selection);
        Ok(())
    }

    /// The relations that [`Self::set_schema`] was last given.
    pub fn schema(&self) -> Option<Vec<Definition>> {
        self.selection().map(|selection| selection.definitions.clone())
    }

    async fn select(&self, definitions: &[Definition]) -> Result<Selection> {
        Definition::check_all(definitions, &self.config.entity_types)?;
        let (schema, earlier) = (self.config.schema(), self.selection().unwrap_or_default());
        let (mut examples, mut lessons) = (HashMap::new(), Vec::new());
        for (index, definition) in definitions.iter().enumerate() {
            self.check_direction(index, definition, &schema)?;
            let types = self.types_of(definition);
            let mut read = [Vec::new(), Vec::new()];
            let marked = [&definition.examples, &definition.counterexamples];
            for (read, marked) in read.iter_mut().zip(marked) {
                for text in marked {
                    let key = ExampleKey { marked: text.clone(), types: types.clone() };
                    let example = match examples.get(&key).or(earlier.examples.get(&key)) {
                        Some(known) => Arc::clone(known),
                        None => Arc::new(self.read_example(&key, &definition.name).await?),
                    };
                    read.push(example.clone());
                    examples.insert(key, example);
                }
            }
            let ([examples, counterexamples], meaning) = (read, schema.meaning(&definition.name));
            let symmetric = definition.symmetric || is_symmetric(meaning, &schema);
            let prior = match meaning {
                Some(meaning) => Prior::Class(meaning),
                None => Prior::Name(self.read_name(&definition.name).await?),
            };
            lessons.push(Lesson { prior, symmetric, examples, counterexamples });
        }

        let background = match earlier.background.is_empty() && !examples.is_empty() {
            true => Arc::new(self.read_background().await?),
            false => earlier.background.clone(),
        };
        let selected = |(definition, lesson): (&Definition, &Lesson)| {
            let name = definition.name.trim();
            let own = self.config.relations.iter().find(|relation| relation.id == name);
            Selected {
                relation: own.cloned().unwrap_or_else(|| Relation::named(name)),
                types: self.types_of(definition),
                // The model's own relations have twins or not, as they do without a schema.
                symmetric: definition.symmetric
                    || own.map_or(lesson.symmetric, |it| self.config.symmetric.contains(&it.id)),
                classifier: Classifier::fit(lesson, &lessons, &background),
            }
        };
        let relations: Vec<_> = definitions.iter().zip(&lessons).map(selected).collect();
        let needs_vectors = self.model.ncdre.prototypes.is_some()
            && (relations.is_empty() || relations.iter().any(|it| it.classifier.needs_vectors()));
        Ok(Selection {
            definitions: definitions.to_vec(),
            relations,
            needs_vectors,
            examples,
            background,
        })
    }

    /// An inverse is read from the reversed pair, which a model with one-way types never scores.
    fn check_direction(&self, index: usize, wanted: &Definition, schema: &Schema) -> Result<()> {
        let is_one_way = (self.config.type_pairs.as_ref())
            .is_some_and(|pairs| pairs.iter().any(|&[head, tail]| !pairs.contains(&[tail, head])));
        match schema.meaning(&wanted.name).filter(|meaning| meaning.reversed && is_one_way) {
            Some(Meaning { relation, .. }) => {
                let own = &schema.relations[relation].label;
                let cause = format!("this model reads its types one way only, so ask for {own:?}");
                let (name, field) = (wanted.name.clone(), ("name", 0));
                Err(InvalidDefinition { index, name, field, cause }.into())
            }
            None => Ok(()),
        }
    }

    fn types_of(&self, definition: &Definition) -> [Vec<usize>; 2] {
        let index = |kind: &String| type_index(kind, &self.config.entity_types);
        [&definition.head, &definition.tail].map(|kinds| kinds.iter().filter_map(index).collect())
    }

    /// A name that the model does not know, as the pair that would express it best.
    async fn read_name(&self, name: &str) -> Result<Pair> {
        let head = self.model.ncdre.prototypes.as_ref();
        let head = head.ok_or_else(|| Error::NoPrototypes(name.to_owned()))?;
        let pieces = self.tokenizer.pieces(&name.replace('_', " "))?;
        let vector = to_host(head.names(&[&pieces], &self.model.embeddings, &self.device)).await?;
        let words = self.model.embeddings.on_host(&pieces);
        Ok(Pair::new(vector, &words, &vec![1.0; pieces.len()], Default::default()))
    }
}

fn is_symmetric(meaning: Option<Meaning>, schema: &Schema) -> bool {
    meaning.is_some_and(|meaning| {
        let RelationType { id, implies, .. } = &schema.relations[meaning.relation];
        implies.contains(&format!("-{id}"))
    })
}
