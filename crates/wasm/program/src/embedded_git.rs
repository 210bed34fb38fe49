use agent_board_cli::host::{EmbeddedGit, Endpoint, Object, Oid, Refs};
use async_trait::async_trait;
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::Node;
use crate::values::{Thrown, bytes, json};

#[wasm_bindgen(raw_module = "../../program/embedded-git.ts")]
extern "C" {
    type Git;
    #[wasm_bindgen(js_name = hasGit)]
    pub fn has_git() -> bool;
    fn describe(thrown: JsValue) -> String;
    #[wasm_bindgen(catch, js_name = loadGit)]
    async fn load_git() -> Thrown<JsValue>;
    #[wasm_bindgen(method, catch, js_name = listRefs)]
    async fn list_refs(this: &Git, from: &str) -> Thrown<JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn fetch(this: &Git, git_dir: &str, from: &str, branch: &str, is_first: bool) -> Thrown<JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn read(this: &Git, git_dir: &str, oids: &str) -> Thrown<JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn write(this: &Git, git_dir: &str, kind: &str, content: Uint8Array) -> Thrown<()>;
    #[wasm_bindgen(method, catch)]
    async fn push(
        this: &Git,
        git_dir: &str,
        to: &str,
        name: &str,
        parent: Option<String>,
        commit: &str,
    ) -> Thrown<()>;
    #[wasm_bindgen(method, catch, js_name = pushNothing)]
    async fn push_nothing(this: &Git, git_dir: &str, to: &str, name: &str) -> Thrown<()>;
}

async fn git() -> Result<Git, String> {
    load_git().await.map(JsCast::unchecked_into).map_err(describe)
}

fn text(answer: Thrown<JsValue>) -> Result<String, String> {
    Ok(answer.map_err(describe)?.as_string().unwrap_or_default())
}

#[async_trait(?Send)]
impl EmbeddedGit for Node {
    async fn list_refs(&self, from: &Endpoint) -> Result<Refs, String> {
        serde_json::from_str(&text(git().await?.list_refs(&json(from)).await)?)
            .map_err(|error| error.to_string())
    }

    async fn fetch(
        &self,
        git_dir: &str,
        from: &Endpoint,
        branch: &str,
        is_first: bool,
    ) -> Result<Oid, String> {
        let commit = text(git().await?.fetch(git_dir, &json(from), branch, is_first).await)?;
        Oid::parse(&commit).ok_or("the fetch brought no commit".to_owned())
    }

    async fn read(&self, git_dir: &str, oids: &[Oid]) -> Result<Vec<Option<Vec<u8>>>, String> {
        let contents = git().await?.read(git_dir, &json(&oids)).await.map_err(describe)?;
        Ok(contents.unchecked_into::<Array>().iter().map(bytes).collect())
    }

    async fn write(&self, git_dir: &str, objects: &[Object]) -> Result<(), String> {
        let git = git().await?;
        for object in objects {
            git.write(git_dir, object.kind.into(), object.content.as_slice().into())
                .await
                .map_err(describe)?;
        }
        Ok(())
    }

    async fn push(
        &self,
        git_dir: &str,
        to: &Endpoint,
        name: &str,
        parent: Option<Oid>,
        commit: Oid,
    ) -> Result<(), String> {
        let parent = parent.map(|oid| oid.to_string());
        git().await?.push(git_dir, &json(to), name, parent, &commit.to_string()).await.map_err(describe)
    }

    async fn push_nothing(&self, git_dir: &str, to: &Endpoint, name: &str) -> Result<(), String> {
        git().await?.push_nothing(git_dir, &json(to), name).await.map_err(describe)
    }
}
