//! The readings that are kept, so that a changed schema rescores a corpus without the encoder.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use ncdre_document::Document;
use ncdre_engine::Reading;

/// This holds about 500 documents of 20 entities.
const MAX_BYTES: usize = 256 << 20;

/// Readings by their [`key`]. Past [`MAX_BYTES`], the one used longest ago is dropped.
#[derive(Default)]
pub struct Readings {
    kept: HashMap<u64, Kept>,
    bytes: usize,
    clock: u64,
}

struct Kept {
    reading: Reading,
    bytes: usize,
    last_used: u64,
}

/// A hash of all that a document's scores depend on.
pub fn key(document: &Document) -> u64 {
    let mut hasher = DefaultHasher::new();
    let entities = Vec::from_iter(document.entities().iter().map(|it| (&it.kind, &it.mentions)));
    (&document.text, &document.sentences, entities).hash(&mut hasher);
    hasher.finish()
}

impl Readings {
    pub fn take(&mut self, key: u64) -> Option<Reading> {
        let Kept { reading, bytes, .. } = self.kept.remove(&key)?;
        self.bytes -= bytes;
        Some(reading)
    }

    pub fn put(&mut self, reading: Reading) {
        let (key, bytes) = (key(reading.document()), reading.bytes());
        self.take(key);
        while self.bytes + bytes > MAX_BYTES {
            let Some((&oldest, _)) = self.kept.iter().min_by_key(|it| it.1.last_used) else {
                break;
            };
            self.take(oldest);
        }
        (self.bytes, self.clock) = (self.bytes + bytes, self.clock + 1);
        self.kept.insert(key, Kept { reading, bytes, last_used: self.clock });
    }
}
