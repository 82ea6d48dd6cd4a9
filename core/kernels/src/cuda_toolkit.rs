//! The part of NVIDIA's toolkit that CUDA's shaders are compiled against.

/// Whether `cuda_runtime.h` is where CubeCL looks for it: under `CUDA_PATH`, or in a usual place.
pub fn has_cuda_headers() -> bool {
    cubecl::cuda::install::cuda_path().is_some_and(|it| it.join("include/cuda_runtime.h").is_file())
}
