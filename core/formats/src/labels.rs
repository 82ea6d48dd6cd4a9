use std::collections::{BTreeMap, BTreeSet};

/// What an annotation tool should offer.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    pub entity_types: BTreeSet<String>,
    /// Labels by id.
    pub relations: BTreeMap<String, String>,
}
