//! Maps the labels of one model to those of another, so that their weights can be copied over.

use burn::tensor::TensorData;

use crate::config::ModelConfig;

/// For each label of a new model, its index in the old model, or `None` if the label is new.
pub(crate) struct LabelMap {
    pub entity_types: Vec<Option<usize>>,
    pub relations: Vec<Option<usize>>,
    /// The number of entity types in the old model.
    pub old_entity_types: usize,
}

/// For each index along one axis of a new tensor, the index of the old tensor to copy, if any.
pub(crate) struct Reindexing {
    pub axis: usize,
    pub sources: Vec<Option<usize>>,
}

impl LabelMap {
    pub fn new(old: &ModelConfig, new: &ModelConfig) -> Self {
        let entity_types = new.entity_types.iter().map(|kind| old.entity_type_index(kind).ok());
        let relations = new.relations.iter().map(|relation| old.relation_index(&relation.id).ok());
        Self {
            entity_types: entity_types.collect(),
            relations: relations.collect(),
            old_entity_types: old.entity_types.len(),
        }
    }

    /// The old row of each new row, in a table with two rows for each entity type from `first` on.
    pub fn two_per_entity_type(&self, first: usize) -> impl Iterator<Item = Option<usize>> {
        let rows = move |kind: &Option<usize>| [0, 1].map(|row| Some(first + 2 * (*kind)? + row));
        self.entity_types.iter().flat_map(rows)
    }
}

impl Reindexing {
    pub fn rows(sources: impl IntoIterator<Item = Option<usize>>) -> Self {
        Self { axis: 0, sources: sources.into_iter().collect() }
    }

    /// Copies from `old` into `new`, whose other entries stay as they are.
    pub fn copy(&self, old: &TensorData, new: &mut TensorData) {
        let inner: usize = new.shape[self.axis + 1..].iter().product();
        let old_blocks = old.as_slice::<f32>().expect("weights are f32");
        let new_blocks = new.as_mut_slice::<f32>().expect("weights are f32");
        let blocks = new_blocks.chunks_mut(self.sources.len() * inner);
        for (new, old) in blocks.zip(old_blocks.chunks(old.shape[self.axis] * inner)) {
            for (new, source) in new.chunks_mut(inner).zip(&self.sources) {
                source.inspect(|source| new.copy_from_slice(&old[source * inner..][..inner]));
            }
        }
    }
}
