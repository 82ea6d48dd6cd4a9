//! Disjoint sets of entities, by union and find. A set's root is its lowest number.

#[derive(Default)]
pub struct Partition {
    parents: Vec<u32>,
    /// By root, whether an identifier or the alias file says what the set is.
    is_pinned: Vec<bool>,
}

impl Partition {
    /// Adds an entity in a set of its own, and returns its number.
    pub fn push(&mut self) -> u32 {
        let number = self.parents.len() as u32;
        self.parents.push(number);
        self.is_pinned.push(false);
        number
    }

    pub fn root(&mut self, mut entity: u32) -> u32 {
        while self.parents[entity as usize] != entity {
            let grandparent = self.parents[self.parents[entity as usize] as usize];
            self.parents[entity as usize] = grandparent;
            entity = grandparent;
        }
        entity
    }

    pub fn pin(&mut self, entity: u32) {
        let root = self.root(entity);
        self.is_pinned[root as usize] = true;
    }

    pub fn is_pinned(&mut self, entity: u32) -> bool {
        let root = self.root(entity);
        self.is_pinned[root as usize]
    }

    /// Two pinned sets are never merged.
    pub fn may_merge(&mut self, a: u32, b: u32) -> bool {
        self.root(a) == self.root(b) || !(self.is_pinned(a) && self.is_pinned(b))
    }

    pub fn merge(&mut self, a: u32, b: u32) {
        if self.may_merge(a, b) {
            let [a, b] = [a, b].map(|entity| self.root(entity) as usize);
            self.parents[a.max(b)] = a.min(b) as u32;
            self.is_pinned[a.min(b)] |= self.is_pinned[a.max(b)];
        }
    }

    /// The root of each entity.
    pub fn into_roots(mut self) -> Vec<u32> {
        for entity in 0..self.parents.len() {
            self.parents[entity] = self.parents[self.parents[entity] as usize];
        }
        self.parents
    }
}
