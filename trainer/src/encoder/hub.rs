//! Files from the Hugging Face hub, each downloaded once.

use std::fs;
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use hf_hub::Cache;
use hf_hub::api::sync::ApiBuilder;

use crate::files;

const STALL_LIMIT: Duration = Duration::from_secs(300);

/// The first of `names` that `model`'s main branch has, unless another is cached already. It
/// honours `HF_HOME`, `HF_ENDPOINT` and a stored login.
pub fn file(model: &str, names: &[&str]) -> Result<PathBuf> {
    let cache = Cache::from_env();
    let folder = cache.path().with_file_name("ncdre").join(model);
    let cached = |name: &&str| {
        cache.model(model.to_owned()).get(name).or(Some(folder.join(name)).filter(|it| it.exists()))
    };
    if let Some(path) = names.iter().find_map(cached) {
        return Ok(path);
    }
    // hf-hub's own download needs an ETag on a ranged request, which mirrors often leave out.
    let repository = ApiBuilder::from_env().build()?.model(model.to_owned());
    let agent = ureq::builder().try_proxy_from_env(true).timeout_read(STALL_LIMIT).build();
    for name in names {
        let mut request = agent.get(&repository.url(name));
        if let Some(token) = cache.token() {
            request = request.set("Authorization", &format!("Bearer {token}"));
        }
        let response = match request.call() {
            Err(ureq::Error::Status(404, _)) => continue,
            response => response?,
        };
        eprintln!("downloading {name} of {model}");
        let mut bytes = Vec::new();
        response.into_reader().read_to_end(&mut bytes)?;
        fs::create_dir_all(&folder)?;
        files::write_atomically(&folder.join(name), &bytes)?;
        return Ok(folder.join(name));
    }
    bail!("it has no {}", names.join(" or "))
}
