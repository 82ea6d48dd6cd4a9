//! Matrices in int8, as a model file stores them.

use burn::tensor::TensorData;

/// A matrix with symmetric int8 quantisation: an entry is its integer times its row's scale.
#[derive(Clone, Debug, PartialEq)]
pub struct QuantisedMatrix {
    /// The integers in row-major order, from -127 to 127.
    pub(crate) values: Vec<i8>,
    pub(crate) scales: Vec<f32>,
    /// The length of a row, which is never 0.
    columns: usize,
}

impl QuantisedMatrix {
    /// Quantises row-major `values`, so that each row's largest magnitude becomes 127.
    pub fn new(values: &[f32], columns: usize) -> Self {
        let (mut scales, mut integers) = (Vec::new(), Vec::new());
        for row in values.chunks(columns) {
            let scale = row.iter().fold(0.0, |peak, value| value.abs().max(peak)) / 127.0;
            // A row of zeros divides 0 by 0, which casts to 0.
            integers.extend(row.iter().map(|value| (value / scale).round() as i8));
            scales.push(scale);
        }
        Self { values: integers, scales, columns }
    }

    /// Returns `None` unless there is one scale for each row of `columns` integers.
    pub fn from_parts(values: Vec<i8>, scales: Vec<f32>, columns: usize) -> Option<Self> {
        let fits = columns > 0 && scales.len().checked_mul(columns) == Some(values.len());
        fits.then_some(Self { values, scales, columns })
    }

    /// The row-major integers, and each row's scale.
    pub fn into_parts(self) -> (Vec<i8>, Vec<f32>) {
        (self.values, self.scales)
    }

    /// `[rows, columns]`.
    pub fn shape(&self) -> [usize; 2] {
        [self.scales.len(), self.columns]
    }

    /// Dequantises the whole matrix.
    pub fn to_data(&self) -> TensorData {
        let rows = (0..self.scales.len()).map(Some);
        TensorData::new(self.rows(rows), self.shape())
    }

    /// Dequantises some rows. An index of `None` gives a row of zeros.
    pub fn rows(&self, indices: impl ExactSizeIterator<Item = Option<usize>>) -> Vec<f32> {
        let mut values = vec![0.0; indices.len() * self.columns];
        for (values, index) in values.chunks_mut(self.columns).zip(indices) {
            let Some(index) = index else { continue };
            let scale = self.scales[index];
            for (value, &integer) in values.iter_mut().zip(self.row(index)) {
                *value = f32::from(integer) * scale;
            }
        }
        values
    }

    pub(crate) fn row(&self, index: usize) -> &[i8] {
        &self.values[index * self.columns..][..self.columns]
    }
}
