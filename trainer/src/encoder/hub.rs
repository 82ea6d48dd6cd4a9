//! Downloads files from the Hugging Face hub into the cache that the hub's other clients use.
//!
//! hf-hub's own download needs an ETag on a ranged request, which mirrors often leave out.

use std::fs;
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use hf_hub::api::sync::ApiBuilder;
use hf_hub::{Cache, Repo, RepoType};
use ureq::{AgentBuilder, Response};

use crate::files;

const STALL_LIMIT: Duration = Duration::from_secs(300);

/// The local path of the first of `names` that is cached, or else of the first that `model`'s main
/// branch has. This honours `HF_HOME`, `HF_ENDPOINT`, `HF_TOKEN` and a stored login.
pub fn file(model: &str, names: &[&str]) -> Result<PathBuf> {
    let (cache, main) = (Cache::from_env(), Repo::model(model.to_owned()));
    let cached = cache.repo(main.clone());
    if let Some(path) = names.iter().find_map(|name| cached.get(name)) {
        return Ok(path);
    }
    let api = ApiBuilder::from_env().build()?;
    let token = std::env::var("HF_TOKEN").ok().or_else(|| cache.token());
    for name in names {
        // The commit id is in the first response, before any redirect to a file server.
        let url = api.repo(main.clone()).url(name);
        let Some(head) = request("HEAD", &url, token.as_deref())? else { continue };
        let commit =
            head.header("X-Repo-Commit").filter(|id| id.chars().all(|c| c.is_ascii_hexdigit()));
        let commit = commit.context("the hub names no commit for it: was it renamed?")?;

        eprintln!("downloading {name} of {model}, at commit {commit}");
        let pinned =
            api.repo(Repo::with_revision(model.to_owned(), RepoType::Model, commit.to_owned()));
        let file = request("GET", &pinned.url(name), token.as_deref())?;
        let mut bytes = Vec::new();
        file.context("the file has gone")?.into_reader().read_to_end(&mut bytes)?;

        let folder = cache.path().join(main.folder_name()).join("snapshots").join(commit);
        fs::create_dir_all(&folder)?;
        files::write_atomically(&folder.join(name), &bytes)?;
        cached.create_ref(commit)?;
        return Ok(folder.join(name));
    }
    bail!("it has no {}", names.join(" or "))
}

/// Returns `None` if there is no such file. Only a GET follows redirects.
fn request(method: &str, url: &str, token: Option<&str>) -> Result<Option<Response>> {
    let agent = AgentBuilder::new().try_proxy_from_env(true).timeout_read(STALL_LIMIT);
    let agent = if method == "GET" { agent } else { agent.redirects(0) };
    let mut request = agent.build().request(method, url);
    if let Some(token) = token {
        request = request.set("Authorization", &format!("Bearer {token}"));
    }
    match request.call() {
        Err(ureq::Error::Status(404, _)) => Ok(None),
        response => Ok(Some(response?)),
    }
}
