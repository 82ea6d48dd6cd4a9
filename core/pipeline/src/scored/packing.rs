//! A passage's scores as one list of numbers, which is how they pass between workers.

use ncdre_model::{Error, Result};

use super::Scored;

impl Scored {
    /// Four counts, and then the pairs, the logits, any vectors and the affinities. The counts and
    /// the integers are below 2²⁴, so f32 holds them exactly.
    pub(crate) fn pack(self) -> Vec<f32> {
        let Self { pairs, logits, vectors, affinities } = self;
        let width = |values: usize| (values / pairs.len().max(1)) as f32;
        let vector_width = vectors.as_ref().map_or(-1.0, |it| width(it.len()));
        let mut values =
            vec![pairs.len() as f32, width(logits.len()), vector_width, affinities.len() as f32];
        values.extend(pairs.as_flattened().iter().map(|&entity| entity as f32));
        values.extend(logits);
        values.extend(vectors.into_iter().flatten().map(f32::from));
        values.extend(affinities.into_iter().flatten());
        values
    }

    pub(crate) fn unpack(values: &[f32]) -> Result<Self> {
        let unpacked = || {
            let (&[pairs, classes, width, entities], mut rest) = values.split_first_chunk::<4>()?;
            let mut rows = |width: f32| rest.split_off(..pairs as usize * width as usize);
            let pairs = rows(2.0)?.as_chunks::<2>().0.iter().map(|it| it.map(|at| at as usize));
            let (pairs, logits, vectors) = (pairs.collect(), rows(classes)?, rows(width.max(0.0))?);
            let tokens = rest.len().checked_div(entities as usize).filter(|&it| it > 0)?;
            Some(Self {
                pairs,
                logits: logits.to_vec(),
                vectors: (width >= 0.0).then(|| vectors.iter().map(|&it| it as i16).collect()),
                affinities: rest.chunks(tokens).map(<[_]>::to_vec).collect(),
            })
        };
        unpacked().ok_or_else(|| Error::Device("a worker's result is cut short".to_owned()))
    }
}
