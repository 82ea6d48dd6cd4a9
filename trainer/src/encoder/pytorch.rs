//! A `pytorch_model.bin`, as a zip or in the format before PyTorch 1.6.
//!
//! burn-store's reader ignores strides, and so scrambles the transposed matrices of any encoder
//! that was converted from TensorFlow.

use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use burn::tensor::{DType, TensorData};
use ncdre_model::weights::Weights;

use super::floats::to_f32;
use super::pickle::Object::{self, Items, Number, Text};
use super::pickle::{self, number, take};

/// A tensor as a view of a storage.
struct View {
    storage: Rc<str>,
    dtype: DType,
    offset: usize,
    shape: Vec<usize>,
    strides: Vec<usize>,
}

type Views = Vec<(String, View)>;
type Storages = HashMap<Rc<str>, Vec<u8>>;

pub fn read(bytes: &[u8]) -> Result<Weights> {
    let (views, storages) =
        if bytes.starts_with(b"PK") { read_zip(bytes)? } else { read_legacy(bytes)? };
    let tensor = |(name, view): (String, View)| {
        let storage = storages.get(&view.storage).map(|bytes| to_f32(bytes, view.dtype));
        let data = storage.and_then(|values| view.gather(&values));
        let data = data.with_context(|| format!("the values of {name} are missing"))?;
        Ok((name, data))
    };
    views.into_iter().filter(|(_, view)| view.dtype.is_float()).map(tensor).collect()
}

fn read_zip(bytes: &[u8]) -> Result<(Views, Storages)> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut files = Storages::new();
    for index in 0..archive.len() {
        let (mut file, mut contents) = (archive.by_index(index)?, Vec::new());
        file.read_to_end(&mut contents)?;
        files.insert(file.name().rsplit('/').next().unwrap_or_default().into(), contents);
    }
    let state = files.get("data.pkl").context("it has no data.pkl")?;
    Ok((views(&pickle::read(&mut &state[..])?)?, files))
}

/// The file holds five pickles (three headers, the state dict and a list of storage keys), and then
/// the storages in the order of that list.
fn read_legacy(mut bytes: &[u8]) -> Result<(Views, Storages)> {
    let bytes = &mut bytes;
    ensure!(bytes.starts_with(&[0x80]), "it is not a file that torch.save wrote");
    let pickles: Vec<_> = (0..5).map(|_| pickle::read(bytes)).collect::<Result<_>>()?;
    let (views, mut storages) = (views(&pickles[3])?, Storages::new());
    for key in items(&pickles[4]) {
        let Text(key) = key else { bail!("it is damaged") };
        let (_, view) =
            views.iter().find(|(_, view)| view.storage == *key).context("it is damaged")?;
        let length = number(bytes, 8)?.saturating_mul(view.dtype.size());
        storages.insert(key.clone(), take(bytes, length)?.to_vec());
    }
    Ok((views, storages))
}

fn views(state: &Object) -> Result<Views> {
    let numbers = |list| {
        items(list)
            .iter()
            .map(|item| if let Number(it) = item { Some(*it) } else { None })
            .collect::<Option<Vec<_>>>()
    };
    let view = |entry| {
        let [Text(name), tensor] = items(entry) else { return None };
        let [storage, Number(offset), shape, strides, ..] = items(tensor) else { return None };
        let [_, Text(class), Text(storage), ..] = items(storage) else { return None };
        let dtype = match class.strip_prefix("torch ")? {
            "FloatStorage" => DType::F32,
            "HalfStorage" => DType::F16,
            "BFloat16Storage" => DType::BF16,
            "LongStorage" => DType::I64,
            _ => return None,
        };
        let (shape, strides) = (numbers(shape)?, numbers(strides)?);
        Some((
            name.to_string(),
            View { storage: storage.clone(), dtype, offset: *offset, shape, strides },
        ))
    };
    items(state).iter().map(view).collect::<Option<_>>().context("it holds more than named tensors")
}

fn items(object: &Object) -> &[Object] {
    if let Items(items) = object { items } else { &[] }
}

impl View {
    /// Copies the view's values in row-major order. Returns `None` if it reaches outside `storage`.
    fn gather(&self, storage: &[f32]) -> Option<TensorData> {
        let count =
            self.shape.iter().try_fold(1_usize, |count, &length| count.checked_mul(length))?;
        let value = |mut index: usize| {
            let mut at = self.offset;
            for (length, stride) in self.shape.iter().zip(&self.strides).rev() {
                at = at.checked_add((index % length).checked_mul(*stride)?)?;
                index /= length;
            }
            storage.get(at).copied()
        };
        let values = (count <= storage.len())
            .then(|| (0..count).map(value).collect::<Option<Vec<_>>>())??;
        Some(TensorData::new(values, self.shape.clone()))
    }
}
