//! A git remote with one branch, behind a network that fails in every way.

use std::collections::{BTreeMap, HashMap};

use agent_board_cli::host::{EmbeddedGit, Endpoint, Object, ObjectKind, Oid, Refs};
use async_trait::async_trait;

use crate::process::Process;

pub type Tree = BTreeMap<String, Vec<u8>>;

#[derive(Default)]
pub struct Remote {
    objects: HashMap<Oid, Vec<u8>>,
    tip: Option<Oid>,
    /// Pushes whose sender has given up on them: when each arrives, its parent and its commit.
    late: Vec<(i64, Option<Oid>, Oid)>,
    /// Of a hundred requests, how many meet a fault.
    pub fault_rate: usize,
    /// Answers "accepted" where the outcome is unknown, which is what a client with no check assumes.
    pub hides_doubt: bool,
}

impl Remote {
    pub fn deliver_late_pushes(&mut self, now_ms: i64) {
        for (_, parent, commit) in
            self.late.extract_if(.., |(due_ms, ..)| *due_ms <= now_ms).collect::<Vec<_>>()
        {
            let _ = self.advance(parent, commit);
        }
    }

    fn advance(&mut self, parent: Option<Oid>, commit: Oid) -> Result<(), String> {
        if self.tip != parent {
            return Err("stale info".to_owned());
        }
        self.tip = Some(commit);
        Ok(())
    }

    pub fn files(&self) -> Tree {
        let mut files = Tree::new();
        if let Some(tip) = self.tip {
            self.read_tree(
                Oid::parse(std::str::from_utf8(&self.objects[&tip][5..45]).unwrap()).unwrap(),
                "",
                &mut files,
            );
        }
        files
    }

    fn read_tree(&self, tree: Oid, prefix: &str, files: &mut Tree) {
        let mut rest = self.objects[&tree].as_slice();
        while let Some(end) = rest.iter().position(|byte| *byte == 0) {
            let (mode, name) = std::str::from_utf8(&rest[..end]).unwrap().split_once(' ').unwrap();
            let oid = Oid::from_bytes(&rest[end + 1..end + 21]).unwrap();
            match mode {
                "40000" => self.read_tree(oid, &format!("{prefix}{name}/"), files),
                _ => drop(files.insert(format!("{prefix}{name}"), self.objects[&oid].clone())),
            }
            rest = &rest[end + 21..];
        }
    }

    /// Someone else's push, which leaves exactly these files.
    pub fn commit(&mut self, files: &Tree) {
        let tree = self
            .write_tree(&files.iter().map(|(path, content)| (path.as_str(), content)).collect::<Vec<_>>());
        let parent = self.tip.map(|tip| format!("parent {tip}\n")).unwrap_or_default();
        self.tip =
            Some(self.write(ObjectKind::Commit, format!("tree {tree}\n{parent}\nChange\n").into_bytes()));
    }

    fn write_tree(&mut self, files: &[(&str, &Vec<u8>)]) -> Oid {
        let mut tree = Vec::new();
        for group in files.chunk_by(|a, b| a.0.split('/').next() == b.0.split('/').next()) {
            let (label, oid) = match group[0].0.split_once('/') {
                None => {
                    (format!("100644 {}\0", group[0].0), self.write(ObjectKind::Blob, group[0].1.clone()))
                }
                Some((folder, _)) => {
                    let inner: Vec<_> =
                        group.iter().map(|(path, content)| (&path[folder.len() + 1..], *content)).collect();
                    (format!("40000 {folder}\0"), self.write_tree(&inner))
                }
            };
            tree.extend([label.as_bytes(), oid.as_bytes()].concat());
        }
        self.write(ObjectKind::Tree, tree)
    }

    fn write(&mut self, kind: ObjectKind, content: Vec<u8>) -> Oid {
        let object = Object::new(kind, content, false);
        self.objects.insert(object.oid, object.content);
        object.oid
    }
}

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

    async fn send_push(&self, parent: Option<Oid>, commit: Oid) -> Result<Result<(), String>, String> {
        if self.step() && self.world.below(300) < self.world.state().remote.fault_rate {
            let due_ms = self.world.below(400) as i64 + self.world.state().now_ms;
            self.world.state().remote.late.push((due_ms, parent, commit));
            return Err("no answer".to_owned());
        }
        self.travel().await?;
        let answer = self.world.state().remote.advance(parent, commit);
        self.travel().await.map(|()| answer)
    }
}

#[async_trait(?Send)]
impl EmbeddedGit for Process<'_> {
    async fn list_refs(&self, _: &Endpoint) -> Result<Refs, String> {
        let branches = self.ask_tip().await?.map(|tip| ("main".to_owned(), tip)).into_iter().collect();
        Ok(Refs { head: Some("main".to_owned()), branches })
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
        _: &str,
        parent: Option<Oid>,
        commit: Oid,
    ) -> Result<(), String> {
        let answer = self.send_push(parent, commit).await;
        answer.unwrap_or_else(|doubt| if self.world.state().remote.hides_doubt { Ok(()) } else { Err(doubt) })
    }
}
