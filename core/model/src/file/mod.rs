//! The model file: one safetensors file with a checksum. See `docs/formats.md`.

mod device_check;
mod known_answer;

use std::collections::{BTreeMap, HashMap};

use burn::tensor::TensorData;
use ncdre_kernels::QuantisedMatrix;
use ncdre_kernels::backend::Cpu;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::config::ModelConfig;
use crate::error::{Error, Result};
use crate::model::{Model, Precision};
use crate::weights::{Weights, f32_values};

pub use known_answer::KnownAnswer;

/// The format of the model files that this version writes. It reads all earlier ones too.
pub const FORMAT_VERSION: u32 = 2;

const STAMP_KEY: &str = "ncdre";
const HEADER: &str = "header.json";
const TOKENIZER: &str = "tokenizer.json";
/// Smaller matrices stay f32, since quantising them would save next to nothing.
const MIN_INT8_VALUES: usize = 1 << 15;

/// A model on the host, before it goes to a device.
#[derive(Clone)]
pub struct ModelFile {
    pub name: String,
    pub config: ModelConfig,
    /// The contents of a Hugging Face `tokenizer.json`.
    pub tokenizer: String,
    /// The f32 weights.
    pub weights: Weights,
    /// The weights that were stored as int8.
    pub quantised: BTreeMap<String, QuantisedMatrix>,
    /// The CPU's outputs for a fixed input. [`Self::to_bytes`] recomputes them.
    pub known_answer: KnownAnswer,
}

/// The format version and the checksum, stored as JSON under `STAMP_KEY` in the file's metadata.
#[derive(Serialize, Deserialize)]
struct Stamp {
    format: u32,
    #[serde(default)]
    crc32: u32,
}

#[derive(Serialize, Deserialize)]
struct Header {
    name: String,
    config: ModelConfig,
    known_answer: KnownAnswer,
}

type Views<'a> = BTreeMap<String, TensorView<'a>>;
type Stored = BTreeMap<String, (Dtype, Vec<usize>, Vec<u8>)>;

impl ModelFile {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (header, views) = open(bytes)?;
        let copy = |it: TensorView| (it.dtype(), it.shape().to_vec(), it.data().to_vec());
        Self::from_stored(
            header,
            views.into_iter().map(|(name, view)| (name, copy(view))).collect(),
        )
    }

    /// As [`Self::from_bytes`], but frees the file from its end as each tensor is copied. The model
    /// is then never held twice, which matters in wasm, whose memory does not shrink.
    pub fn from_vec(mut bytes: Vec<u8>) -> Result<Self> {
        let (header, views) = open(&bytes)?;
        let place = |(name, view): (String, TensorView)| {
            let start = view.data().as_ptr().addr() - bytes.as_ptr().addr();
            (start..start + view.data().len(), name, view.dtype(), view.shape().to_vec())
        };
        let mut places: Vec<_> = views.into_iter().map(place).collect();
        places.sort_by_key(|(range, ..)| (range.start, range.end));
        let mut stored = Stored::new();
        for (range, name, dtype, shape) in places.into_iter().rev() {
            stored.insert(name, (dtype, shape, bytes[range.clone()].to_vec()));
            bytes.truncate(range.start);
            bytes.shrink_to_fit();
        }
        Self::from_stored(header, stored)
    }

    fn from_stored(header: Header, mut stored: Stored) -> Result<Self> {
        let tokenizer = String::from_utf8(take(&mut stored, TOKENIZER)?.2).map_err(damaged)?;
        let (weights, quantised) = decode(stored)?;
        Ok(Self {
            name: header.name,
            config: header.config,
            tokenizer,
            weights,
            quantised,
            known_answer: header.known_answer,
        })
    }

    /// Reads only the config, which is much quicker than decoding the weights.
    pub fn config_from_bytes(bytes: &[u8]) -> Result<ModelConfig> {
        Ok(open(bytes)?.0.config)
    }

    /// Serialises the model. Large matrices are quantised to int8, with a scale for each row.
    pub async fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut stored = encode(&self.weights, self.quantised.clone())?;
        let (weights, quantised) = decode(stored.clone())?;
        let model = Model::<Cpu>::load(
            &self.config,
            weights,
            quantised,
            Precision::F32,
            &Default::default(),
        )?;
        let header = Header {
            name: self.name.clone(),
            config: self.config.clone(),
            known_answer: KnownAnswer::compute(&model, &self.config).await?,
        };
        let header = serde_json::to_vec(&header).map_err(damaged)?;
        for (name, bytes) in [(HEADER, header), (TOKENIZER, self.tokenizer.clone().into_bytes())] {
            stored.insert(name.to_owned(), (Dtype::U8, vec![bytes.len()], bytes));
        }
        let views = views(&stored)?;
        let stamp = Stamp { format: FORMAT_VERSION, crc32: checksum(&views) };
        let stamp = serde_json::to_string(&stamp).map_err(damaged)?;
        safetensors::serialize(views, Some(HashMap::from([(STAMP_KEY.to_owned(), stamp)])))
            .map_err(damaged)
    }
}

/// Checks the format and the checksum, and returns the header and the remaining tensors.
fn open(bytes: &[u8]) -> Result<(Header, Views<'_>)> {
    let (_, metadata) =
        SafeTensors::read_metadata(bytes).map_err(|error| unreadable(bytes, error))?;
    let stamp = metadata.metadata().as_ref().and_then(|entries| entries.get(STAMP_KEY));
    let stamp: Stamp = serde_json::from_str(stamp.ok_or(Error::NotAModel)?).map_err(damaged)?;
    if stamp.format > FORMAT_VERSION {
        return Err(Error::NewerModel(stamp.format));
    }
    let mut views: Views =
        SafeTensors::deserialize(bytes).map_err(damaged)?.tensors().into_iter().collect();
    if checksum(&views) != stamp.crc32 {
        return Err(damaged("its checksum does not match"));
    }
    let header: Header =
        serde_json::from_slice(take(&mut views, HEADER)?.data()).map_err(damaged)?;
    Ok((header, views))
}

fn encode(weights: &Weights, mut quantised: BTreeMap<String, QuantisedMatrix>) -> Result<Stored> {
    let f32_bytes = |values: &[f32]| values.iter().flat_map(|value| value.to_le_bytes()).collect();
    let mut stored = Stored::new();
    for (name, data) in weights {
        let (shape, values) = (data.shape.to_vec(), data.as_slice::<f32>().map_err(damaged)?);
        if shape.len() == 2 && values.len() >= MIN_INT8_VALUES {
            quantised.insert(name.clone(), QuantisedMatrix::new(values, shape[1]));
        } else {
            stored.insert(name.clone(), (Dtype::F32, shape, f32_bytes(values)));
        }
    }
    for (name, matrix) in quantised {
        let (shape, (values, scales)) = (matrix.shape(), matrix.into_parts());
        stored.insert(format!("{name}.scale"), (Dtype::F32, vec![shape[0]], f32_bytes(&scales)));
        let bytes = values.into_iter().map(i8::cast_unsigned).collect();
        stored.insert(name, (Dtype::I8, shape.into(), bytes));
    }
    Ok(stored)
}

fn decode(mut stored: Stored) -> Result<(Weights, BTreeMap<String, QuantisedMatrix>)> {
    let (mut weights, mut quantised) = (Weights::new(), BTreeMap::new());
    // A matrix sorts before its `{name}.scale`, so it is seen first and takes its scales.
    while let Some((name, (dtype, shape, bytes))) = stored.pop_first() {
        match (dtype, &shape[..]) {
            (Dtype::F32, shape) => {
                weights.insert(name, TensorData::new(f32_values(&bytes), shape.to_vec()));
            }
            (Dtype::I8, &[_, columns]) => {
                let (scale_type, scale_shape, scales) =
                    take(&mut stored, &format!("{name}.scale"))?;
                let values = bytes.into_iter().map(u8::cast_signed).collect();
                let matrix = QuantisedMatrix::from_parts(values, f32_values(&scales), columns)
                    .filter(|_| scale_type == Dtype::F32 && scale_shape.len() == 1)
                    .ok_or_else(|| {
                        damaged(format!("the tensor {name} needs one f32 scale a row"))
                    })?;
                quantised.insert(name, matrix);
            }
            (dtype, _) => {
                return Err(damaged(format!("the tensor {name} cannot have type {dtype}")));
            }
        }
    }
    Ok((weights, quantised))
}

fn views(stored: &Stored) -> Result<Views<'_>> {
    (stored.iter())
        .map(|(name, (dtype, shape, bytes))| {
            Ok((name.clone(), TensorView::new(*dtype, shape.clone(), bytes).map_err(damaged)?))
        })
        .collect()
}

fn take<T>(tensors: &mut BTreeMap<String, T>, name: &str) -> Result<T> {
    tensors.remove(name).ok_or_else(|| damaged(format!("the tensor {name} is missing")))
}

fn checksum(views: &Views) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for (name, view) in views {
        hasher.update(name.as_bytes());
        hasher.update(view.data());
    }
    hasher.finalize()
}

/// Tells a damaged model file from some other kind of file, by the start of its JSON header.
fn unreadable(bytes: &[u8], error: SafeTensorError) -> Error {
    let opening = format!(r#"{{"__metadata__":{{"{STAMP_KEY}""#);
    match error {
        _ if !bytes.get(8..).is_some_and(|json| json.starts_with(opening.as_bytes())) => {
            Error::NotAModel
        }
        SafeTensorError::InvalidHeaderLength | SafeTensorError::MetadataIncompleteBuffer => {
            damaged("it is truncated, or has bytes after its end")
        }
        error => damaged(error),
    }
}

fn damaged(cause: impl ToString) -> Error {
    Error::DamagedModel(cause.to_string())
}
