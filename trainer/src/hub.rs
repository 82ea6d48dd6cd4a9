//! Files from the Hugging Face hub, each downloaded once.

use std::fs;
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use hf_hub::Cache;
use hf_hub::api::sync::ApiBuilder;

use crate::files;

const STALL_LIMIT: Duration = Duration::from_secs(300);

/// A file of `model`'s main branch. It honours `HF_HOME`, `HF_ENDPOINT` and a stored login.
pub fn file(model: &str, name: &str) -> Result<PathBuf> {
    let cache = Cache::from_env();
    if let Some(path) = cache.model(model.to_owned()).get(name) {
        return Ok(path);
    }
    let folder = cache.path().with_file_name("ncdre").join(model);
    let path = folder.join(name);
    if !path.exists() {
        // hf-hub's own download needs an ETag on a ranged request, which mirrors often leave out.
        let url = ApiBuilder::from_env().build()?.model(model.to_owned()).url(name);
        let agent = ureq::builder().try_proxy_from_env(true).timeout_read(STALL_LIMIT).build();
        let mut request = agent.get(&url);
        if let Some(token) = cache.token() {
            request = request.set("Authorization", &format!("Bearer {token}"));
        }
        eprintln!("downloading {url}");
        let mut bytes = Vec::new();
        request.call()?.into_reader().read_to_end(&mut bytes)?;
        fs::create_dir_all(folder)?;
        files::write_atomically(&path, &bytes)?;
    }
    Ok(path)
}
