use burn::tensor::TensorData;

/// A matrix as a model file stores it: each value is a whole number of its row's steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Rounded {
    /// Row-major, from -127 to 127.
    pub(crate) steps: Vec<i8>,
    /// The size of a step in each row.
    pub(crate) scales: Vec<f32>,
    /// Never 0.
    pub(crate) columns: usize,
}

impl Rounded {
    pub fn new(values: &[f32], columns: usize) -> Self {
        let (mut scales, mut steps) = (Vec::new(), Vec::new());
        for row in values.chunks(columns) {
            let scale = row.iter().fold(0.0, |peak, value| value.abs().max(peak)) / 127.0;
            // A row of zeros divides 0 by 0, which casts to 0.
            steps.extend(row.iter().map(|value| (value / scale).round() as i8));
            scales.push(scale);
        }
        Self { steps, scales, columns }
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.scales.len(), self.columns]
    }

    pub fn to_data(&self) -> TensorData {
        let rows = (0..self.scales.len()).map(Some);
        TensorData::new(self.rows(rows), self.shape())
    }

    pub(crate) fn row(&self, index: usize) -> &[i8] {
        &self.steps[index * self.columns..][..self.columns]
    }

    /// The f32 values of some rows, and zeros for `None`.
    pub(crate) fn rows(&self, indices: impl ExactSizeIterator<Item = Option<usize>>) -> Vec<f32> {
        let mut values = vec![0.0; indices.len() * self.columns];
        for (values, index) in values.chunks_mut(self.columns).zip(indices) {
            let Some(index) = index else { continue };
            let scale = self.scales[index];
            for (value, &step) in values.iter_mut().zip(self.row(index)) {
                *value = f32::from(step) * scale;
            }
        }
        values
    }
}
