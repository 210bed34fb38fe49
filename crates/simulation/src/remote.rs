//! A git remote with one branch, and refs that wait to land on it.

use std::collections::{BTreeMap, HashMap};

use agent_board_host::{Object, ObjectKind, Oid, Update};

pub(crate) const BRANCH: &str = "refs/heads/main";

pub type Tree = BTreeMap<String, Vec<u8>>;

/// What a host does otherwise than git itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Rule {
    #[default]
    None,
    /// It refuses a push of more refs than this.
    MostRefs(usize),
    /// It answers HTTP 403 to a push of any ref but the branch.
    ForbidsOtherRefs,
    /// It takes other refs, and no fetch shows them.
    HidesOtherRefs,
    RefusesDeletions,
    /// It answers HTTP 429 for this many milliseconds after each push that it takes.
    Throttles(i64),
}

#[derive(Default)]
pub struct Remote {
    pub rule: Rule,
    /// How many pushes it has taken.
    pub pushes: usize,
    /// When it last took a push.
    pushed_ms: i64,
    pub(crate) objects: HashMap<Oid, Vec<u8>>,
    pub(crate) tip: Option<Oid>,
    pub waiting: BTreeMap<String, Oid>,
    /// How many of those a push to the branch has deleted.
    pub taken: usize,
    /// Whether a deletion goes through wherever its ref is, as one with no lease does.
    pub ignores_leases: bool,
    /// Pushes whose sender has given up on them, and when each arrives.
    pub(crate) late: Vec<(i64, Vec<Update>)>,
    /// The files of the branch before a force-push.
    before_rewind: Tree,
    /// Of a hundred requests, how many meet a fault.
    pub fault_rate: usize,
    /// Answers "accepted" where the outcome is unknown, which is what a client with no check assumes.
    pub hides_doubt: bool,
}

impl Remote {
    pub fn deliver_late_pushes(&mut self, now_ms: i64) {
        for (_, updates) in self.late.extract_if(.., |(due_ms, ..)| *due_ms <= now_ms).collect::<Vec<_>>() {
            let _ = self.update(&updates, now_ms);
        }
    }

    pub(crate) fn update(&mut self, updates: &[Update], now_ms: i64) -> Result<(), String> {
        let now = |name: &str| if name == BRANCH { self.tip } else { self.waiting.get(name).copied() };
        if updates
            .iter()
            .any(|update| now(&update.name) != update.from && !(self.ignores_leases && update.to.is_none()))
        {
            return Err("stale info".to_owned());
        }
        self.check_rule(updates, now_ms)?;
        self.pushes += 1;
        self.pushed_ms = now_ms;
        self.taken += updates.len() - 1;
        for Update { name, to, .. } in updates {
            match to {
                _ if name == BRANCH => self.tip = *to,
                Some(commit) => drop(self.waiting.insert(name.clone(), *commit)),
                None => drop(self.waiting.remove(name)),
            }
        }
        Ok(())
    }

    fn check_rule(&self, updates: &[Update], now_ms: i64) -> Result<(), String> {
        const DECLINED: &str = "[remote rejected] (pre-receive hook declined)";
        let answer = match self.rule {
            Rule::MostRefs(most) if updates.len() > most => DECLINED,
            Rule::ForbidsOtherRefs if updates.iter().any(|update| update.name != BRANCH) => "HTTP 403",
            Rule::RefusesDeletions if updates.iter().any(|update| update.to.is_none()) => DECLINED,
            Rule::Throttles(gap_ms) if now_ms < self.pushed_ms + gap_ms => "HTTP 429",
            _ => return Ok(()),
        };
        Err(answer.to_owned())
    }

    /// The waiting refs that a fetch shows.
    pub(crate) fn listed_waiting(&self) -> Vec<(String, Oid)> {
        if self.rule == Rule::HidesOtherRefs { Vec::new() } else { Vec::from_iter(self.waiting.clone()) }
    }

    /// Whether any waiting ref holds this text.
    pub fn has_waiting(&self, text: &str) -> bool {
        self.waiting.values().any(|commit| String::from_utf8_lossy(&self.objects[commit]).contains(text))
    }

    /// A push of objects that need not be well formed: the tree of `board/`, and the rest of the commit's text.
    pub fn commit_raw(&mut self, board: &[u8], text: &[u8]) {
        let board = self.write(ObjectKind::Tree, board.to_vec());
        let root = self.write(ObjectKind::Tree, [b"40000 board\0", board.as_bytes()].concat());
        self.tip = Some(self.write(ObjectKind::Commit, [format!("tree {root}\n").as_bytes(), text].concat()));
    }

    /// A force-push that takes the last commits off the branch, and may leave no branch at all.
    pub fn rewind(&mut self, commits: usize) {
        self.before_rewind = self.files();
        for _ in 0..commits {
            let text = self.tip.map(|tip| String::from_utf8_lossy(&self.objects[&tip]).into_owned());
            self.tip = text.and_then(|text| Oid::parse(text.lines().nth(1)?.strip_prefix("parent ")?));
        }
    }

    /// Whether the branch has, or had before a force-push, a file whose last line is this text.
    pub fn has_had(&self, path: &str, text: &str) -> bool {
        let ending = format!("\n{text}\n");
        [&self.files(), &self.before_rewind]
            .iter()
            .any(|files| files.get(path).is_some_and(|file| file.ends_with(ending.as_bytes())))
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
