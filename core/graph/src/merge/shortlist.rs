//! Picks the few profiles that another is compared with, however many have the same name.

use std::collections::HashMap;

use super::profile::{Feature, Profile};

/// The first profiles are always compared. Later ones are found by the names near them.
const ALWAYS_COMPARED: usize = 16;
/// Each name leads to the last profiles that it stood near.
const PER_NAME: usize = 4;
const MAX_FOUND: usize = 16;

#[derive(Default)]
pub struct Shortlist {
    len: usize,
    by_name: HashMap<Feature, Vec<usize>>,
}

impl Shortlist {
    /// Notes that the profile at `index` has the context of `profile`.
    pub fn note(&mut self, index: usize, profile: &Profile) {
        self.len = self.len.max(index + 1);
        for name in profile.names().filter(|_| index >= ALWAYS_COMPARED) {
            let indices = self.by_name.entry(name).or_default();
            if !indices.contains(&index) {
                if indices.len() == PER_NAME {
                    indices.remove(0);
                }
                indices.push(index);
            }
        }
    }

    /// The indices to compare `profile` with. A name that leads to few profiles is followed first.
    pub fn of(&self, profile: &Profile) -> Vec<usize> {
        let mut leads = Vec::from_iter(profile.names().filter_map(|name| self.by_name.get(&name)));
        leads.sort_by_key(|indices| indices.len());
        let mut indices = Vec::from_iter(0..self.len.min(ALWAYS_COMPARED));
        for index in leads.into_iter().flatten() {
            if indices.len() < ALWAYS_COMPARED + MAX_FOUND && !indices.contains(index) {
                indices.push(*index);
            }
        }
        indices
    }
}
