//! The sparse matrix with which the model gathers, pads and averages rows.

use burn::prelude::*;

use crate::upload::floats;

/// A matrix in compressed sparse row (CSR) form. Each row of its product with `x` is a weighted sum
/// of a few rows of `x`.
#[derive(Clone, Debug)]
pub struct SparseRows {
    /// The offset in `terms` of each row, and then the end of the last.
    pub(crate) starts: Vec<usize>,
    /// The non-zero entries, each as the index of a row of `x` and its weight.
    pub(crate) terms: Vec<(usize, f32)>,
}

impl SparseRows {
    pub fn new(sums: impl IntoIterator<Item = impl IntoIterator<Item = (usize, f32)>>) -> Self {
        let (mut starts, mut terms) = (vec![0], Vec::new());
        for sum in sums {
            terms.extend(sum);
            starts.push(terms.len());
        }
        Self { starts, terms }
    }

    /// Averages each group of rows. A group of one copies its row, and an empty group gives zeros.
    pub fn means(groups: impl IntoIterator<Item = impl IntoIterator<Item = usize>>) -> Self {
        let unweighted = |row| (row, 0.0);
        let mut sums = Self::new(groups.into_iter().map(|it| it.into_iter().map(unweighted)));
        for ends in sums.starts.windows(2) {
            let weight = 1.0 / (ends[1] - ends[0]) as f32;
            sums.terms[ends[0]..ends[1]].iter_mut().for_each(|term| term.1 = weight);
        }
        sums
    }

    /// Selects `rows`, in that order.
    pub fn gather(rows: impl IntoIterator<Item = usize>) -> Self {
        Self::new(rows.into_iter().map(|row| [(row, 1.0)]))
    }

    pub(crate) fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn iter_rows(&self) -> impl Iterator<Item = &[(usize, f32)]> {
        self.starts.windows(2).map(|ends| &self.terms[ends[0]..ends[1]])
    }

    /// The transpose, which maps the product's gradient to that of `x`. `x` has `rows` rows.
    #[cfg(feature = "autodiff")]
    pub(crate) fn transposed(&self, rows: usize) -> Self {
        let mut sums = vec![Vec::new(); rows];
        for (index, terms) in self.iter_rows().enumerate() {
            terms.iter().for_each(|&(row, weight)| sums[row].push((index, weight)));
        }
        Self::new(sums)
    }

    /// The product in plain Burn.
    pub(crate) fn plain<B: Backend>(&self, x: Tensor<B, 2>) -> Tensor<B, 2> {
        let device = x.device();
        let indices = |values: Vec<i32>| Tensor::<B, 1, Int>::from_data(&values[..], &device);
        let zeros = Tensor::zeros([self.count(), x.dims()[1]], &device);
        if self.terms.is_empty() {
            return zeros;
        }
        let (rows, weights) = self.terms.iter().map(|&(row, weight)| (row as i32, weight)).unzip();
        let output_rows =
            (0..).zip(self.iter_rows()).flat_map(|(sum, terms)| terms.iter().map(move |_| sum));
        let terms = x.select(0, indices(rows)) * floats(weights, [self.terms.len(), 1], &device);
        zeros.select_assign(
            0,
            indices(output_rows.collect()),
            terms,
            burn::tensor::IndexingUpdateOp::Add,
        )
    }
}
