//! The way to the remote, which fails in every way.

use agent_board_host::{EmbeddedGit, Endpoint, Object, Oid, Refs, Update};
use async_trait::async_trait;

use crate::process::Process;
use crate::remote::BRANCH;

const NO_ATOMIC_PUSH: &str = r#"{"kind":"error","text":"it has no atomic push","sent":false}"#;

impl Process<'_> {
    /// One way over the network, during which other processes run.
    async fn travel(&self) -> Result<(), String> {
        self.world.sleep(1 + self.world.below(20) as i64).await;
        let is_faulty = self.world.below(200) < self.world.state().remote.fault_rate;
        let faults = ["HTTP 502", "HTTP 429", "no answer", "socket hang up", "ECONNREFUSED"];
        if self.step() && !is_faulty {
            Ok(())
        } else {
            Err(faults[self.world.below(faults.len())].to_owned())
        }
    }

    async fn ask_tip(&self) -> Result<Option<Oid>, String> {
        self.travel().await?;
        let tip = self.world.state().remote.tip;
        self.travel().await.map(|()| tip)
    }

    async fn push_all(&self, updates: &[Update]) -> Result<(), String> {
        let answer = self.send_push(updates).await;
        answer.unwrap_or_else(|doubt| if self.world.state().remote.hides_doubt { Ok(()) } else { Err(doubt) })
    }

    async fn send_push(&self, updates: &[Update]) -> Result<Result<(), String>, String> {
        if self.step() && self.world.below(300) < self.world.state().remote.fault_rate {
            let due_ms = self.world.below(400) as i64 + self.world.state().now_ms;
            self.world.state().remote.late.push((due_ms, updates.to_vec()));
            return Err("no answer".to_owned());
        }
        self.travel().await?;
        let now_ms = self.world.state().now_ms;
        let answer = self.world.state().remote.update(updates, now_ms);
        self.travel().await.map(|()| answer)
    }
}

#[async_trait(?Send)]
impl EmbeddedGit for Process<'_> {
    async fn list_refs(&self, _: &Endpoint) -> Result<Refs, String> {
        let board_refs = self.world.state().remote.listed_waiting();
        let branches = self.ask_tip().await?.map(|tip| ("main".to_owned(), tip)).into_iter().collect();
        Ok(Refs { head: Some("main".to_owned()), branches, board_refs })
    }

    async fn fetch(&self, _: &str, _: &Endpoint, _: &str, _: bool) -> Result<Oid, String> {
        self.ask_tip().await?.ok_or("couldn't find remote ref".to_owned())
    }

    async fn read(&self, _: &str, oids: &[Oid]) -> Result<Vec<Option<Vec<u8>>>, String> {
        self.world.sleep(self.world.below(2) as i64).await;
        let state = self.world.state();
        Ok(oids.iter().map(|oid| state.remote.objects.get(oid).cloned()).collect())
    }

    async fn write(&self, _: &str, objects: &[Object]) -> Result<(), String> {
        self.world.sleep(self.world.below(2) as i64).await;
        self.world
            .state()
            .remote
            .objects
            .extend(objects.iter().map(|object| (object.oid, object.content.clone())));
        Ok(())
    }

    async fn push(
        &self,
        _: &str,
        _: &Endpoint,
        name: &str,
        parent: Option<Oid>,
        commit: Oid,
    ) -> Result<(), String> {
        self.push_all(&[Update { name: name.to_owned(), from: parent, to: Some(commit) }]).await
    }

    /// The first machine's git has none, so it lands as isomorphic-git does, and takes nobody's ref.
    fn has_atomic_push(&self) -> bool {
        self.machine > 0
    }

    async fn fetch_refs(
        &self,
        _: &str,
        _: &Endpoint,
        names: &[String],
    ) -> Result<Option<Vec<(String, Oid)>>, String> {
        if !self.has_atomic_push() {
            return Ok(None);
        }
        self.travel().await?;
        // A server reads its refs one after another, in the order of their names.
        let mut refs = self.world.state().remote.listed_waiting();
        self.world.sleep(self.world.below(3) as i64).await;
        let tip = self.world.state().remote.tip;
        refs.extend(tip.into_iter().flat_map(|tip| [BRANCH, "HEAD"].map(|name| (name.to_owned(), tip))));
        refs.retain(|(name, _)| names.iter().any(|wanted| name.starts_with(wanted)));
        self.travel().await.map(|()| Some(refs))
    }

    async fn update_refs(&self, _: &str, _: &Endpoint, updates: &[Update]) -> Result<(), String> {
        if self.has_atomic_push() { self.push_all(updates).await } else { Err(NO_ATOMIC_PUSH.to_owned()) }
    }
}
