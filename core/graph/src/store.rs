//! Records that may not fit in memory. They go to temporary files, which only this process can open
//! and which vanish with it. A browser has no files, so there they stay in memory.

use std::borrow::Cow;
use std::convert::Infallible;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::iter;
use std::marker::PhantomData;

use grenad::{ChunkCreator, MergeFunction, Sorter};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// How much of a table is sorted in memory at once.
const RUN_BYTES: usize = 32 << 20;
/// With more sorted runs than this they are merged, since each is an open file.
const MAX_RUNS: usize = 100;
const BUFFER_BYTES: usize = 64 << 10;
/// A key ends in the record's number, which makes it unique.
const NUMBER_BYTES: usize = size_of::<u64>();

#[cfg(not(target_family = "wasm"))]
type Scratch = tempfile::SpooledTempFile;
#[cfg(target_family = "wasm")]
type Scratch = io::Cursor<Vec<u8>>;

/// A file is made only once there is more than a mebibyte to keep.
#[cfg(not(target_family = "wasm"))]
fn scratch() -> Scratch {
    tempfile::spooled_tempfile(1 << 20)
}

#[cfg(target_family = "wasm")]
fn scratch() -> Scratch {
    Scratch::default()
}

/// Records that are read back in the order in which they were pushed.
pub struct Log<T> {
    file: BufWriter<Scratch>,
    len: usize,
    buffer: Vec<u8>,
    records: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Log<T> {
    pub fn new() -> Self {
        let file = BufWriter::with_capacity(BUFFER_BYTES, scratch());
        Self { file, len: 0, buffer: Vec::new(), records: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// No record may be pushed once the log has been read.
    pub fn push(&mut self, record: &T) -> Result<()> {
        encode(record, &mut self.buffer)?;
        self.file.write_all(&(self.buffer.len() as u64).to_le_bytes()).map_err(Error::store)?;
        self.len += 1;
        self.file.write_all(&self.buffer).map_err(Error::store)
    }

    pub fn iter(&mut self) -> impl Iterator<Item = Result<T>> {
        let mut failure = self.file.seek(SeekFrom::Start(0)).err();
        let mut file = BufReader::with_capacity(BUFFER_BYTES, self.file.get_mut());
        let buffer = &mut self.buffer;
        (0..self.len).map(move |_| {
            let read = failure.take().map_or_else(|| read_record(&mut file, buffer), Err);
            read.map_err(Error::store)?;
            rmp_serde::from_slice(buffer).map_err(Error::store)
        })
    }
}

fn read_record(file: &mut impl Read, buffer: &mut Vec<u8>) -> io::Result<()> {
    let mut length = [0; size_of::<u64>()];
    file.read_exact(&mut length)?;
    buffer.resize(u64::from_le_bytes(length) as usize, 0);
    file.read_exact(buffer)
}

fn encode(record: &impl Serialize, buffer: &mut Vec<u8>) -> Result<()> {
    buffer.clear();
    rmp_serde::encode::write(buffer, record).map_err(Error::store)
}

/// Records that are read back in groups of equal keys.
pub struct Table<T> {
    sorter: Sorter<UniqueKeys, Runs>,
    len: u64,
    buffer: Vec<u8>,
    records: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Table<T> {
    pub fn new() -> Self {
        let mut sorter = Sorter::builder(UniqueKeys);
        sorter.dump_threshold(RUN_BYTES).max_nb_chunks(MAX_RUNS).block_size(BUFFER_BYTES);
        let sorter = sorter.chunk_creator(Runs).build();
        Self { sorter, len: 0, buffer: Vec::new(), records: PhantomData }
    }

    pub fn insert(&mut self, key: &[u8], record: &T) -> Result<()> {
        encode(record, &mut self.buffer)?;
        self.len += 1;
        // With its length first, a key cannot sort among the records of a key that it starts with.
        let key = [&(key.len() as u32).to_be_bytes(), key, &self.len.to_be_bytes()].concat();
        self.sorter.insert(key, &self.buffer).map_err(Error::store)
    }

    /// Keys of one length come in ascending order, and their records in the order of insertion.
    pub fn into_groups(self) -> Result<impl Iterator<Item = Result<Vec<T>>>> {
        let mut sorted = self.sorter.into_stream_merger_iter().map_err(Error::store)?;
        let (mut current, mut group) = (Vec::new(), Vec::new());
        let mut next_group = move || {
            while let Some((key, record)) = sorted.next().map_err(Error::store)? {
                let record = rmp_serde::from_slice(record).map_err(Error::store)?;
                let key = &key[..key.len() - NUMBER_BYTES];
                if key != current {
                    key.clone_into(&mut current);
                    if !group.is_empty() {
                        return Ok(Some(std::mem::replace(&mut group, vec![record])));
                    }
                }
                group.push(record);
            }
            Ok(Some(std::mem::take(&mut group)).filter(|last| !last.is_empty()))
        };
        Ok(iter::from_fn(move || next_group().transpose()))
    }
}

struct UniqueKeys;

impl MergeFunction for UniqueKeys {
    type Error = Infallible;

    fn merge<'a>(
        &self,
        _key: &[u8],
        values: &[Cow<'a, [u8]>],
    ) -> std::result::Result<Cow<'a, [u8]>, Infallible> {
        Ok(values[0].clone())
    }
}

struct Runs;

impl ChunkCreator for Runs {
    type Chunk = Scratch;
    type Error = Infallible;

    fn create(&self) -> std::result::Result<Scratch, Infallible> {
        Ok(scratch())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_table_of_several_runs_gives_each_key_its_records_in_order() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut table, mut expected) = (Table::new(), BTreeMap::<_, Vec<_>>::new());
        let padding = "x".repeat(RUN_BYTES / 100);
        for number in 0..250 {
            let key = vec![0; random.usize(..5)];
            table.insert(&key, &(number, padding.clone())).unwrap();
            expected.entry(key).or_default().push(number);
        }
        let numbers = |group: Vec<(u32, String)>| Vec::from_iter(group.iter().map(|it| it.0));
        let groups = Vec::from_iter(table.into_groups().unwrap().map(|it| numbers(it.unwrap())));
        assert_eq!(groups, Vec::from_iter(expected.into_values()));
    }
}
