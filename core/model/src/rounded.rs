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
        self.rows(0..self.scales.len())
    }

    pub(crate) fn row(&self, index: usize) -> &[i8] {
        &self.steps[index * self.columns..][..self.columns]
    }

    /// The f32 values of some rows.
    pub(crate) fn rows(&self, indices: impl ExactSizeIterator<Item = usize>) -> TensorData {
        let shape = [indices.len(), self.columns];
        let mut values = Vec::with_capacity(shape[0] * shape[1]);
        for index in indices {
            let scale = self.scales[index];
            values.extend(self.row(index).iter().map(|&step| f32::from(step) * scale));
        }
        TensorData::new(values, shape)
    }
}
