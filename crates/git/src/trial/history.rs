//! Questions about commits and their parents.

use agent_board_host::Oid;

use super::{PATHS_AT_ONCE, Trials};
use crate::fault::Outcome;
use crate::{Cause, Fault};

impl Trials<'_> {
    /// Whether a ref of the clone has ever had this commit, by its reflog. It may have been rebased since.
    pub async fn was_on(&self, name: &str, commit: Oid) -> bool {
        let earlier = self.git.commits(&["--walk-reflogs", name, "--"]).await.unwrap_or_default();
        let excluded: String = earlier.iter().map(|tip| format!("^{tip}\n")).collect();
        let arguments = ["rev-list", "-1", &commit.to_string(), &format!("^{name}"), "--stdin"];
        self.git.read(&arguments, excluded.as_bytes()).await.is_ok_and(|new| new.is_empty())
    }

    /// Where two histories part. Criss-cross merges give several commits, and this is the first.
    pub async fn merge_base(&self, a: Oid, b: Oid) -> Outcome<Oid> {
        if a == b { Ok(a) } else { self.common_base(&[a, b]).await }
    }

    /// The newest commit that all of these have.
    pub async fn common_base(&self, tips: &[Oid]) -> Outcome<Oid> {
        let tips: Vec<String> = tips.iter().map(Oid::to_string).collect();
        let ask = async {
            let mut arguments = vec!["merge-base", "--octopus"];
            arguments.extend(tips.iter().map(String::as_str));
            let found = self.git.run(&arguments, b"").await?;
            Oid::parse(String::from_utf8_lossy(&found.stdout).trim())
                .ok_or_else(|| Fault::new(Cause::Other, "this clone has no history that they share"))
        };
        self.remember(&format!("base {tips:?}"), ask).await
    }

    /// Whether `older` is `newer` or comes before it.
    pub async fn is_ancestor(&self, older: Oid, newer: Oid) -> bool {
        self.merge_base(older, newer).await.is_ok_and(|base| base == older)
    }

    /// The commits that any of `tips` has and `known` lacks, each with its parents. Children come first.
    pub async fn commits_beyond(&self, known: Oid, tips: &[Oid]) -> Outcome<Vec<(Oid, Vec<Oid>)>> {
        let wanted: String = tips.iter().filter(|tip| **tip != known).map(|tip| format!("{tip}\n")).collect();
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let input = format!("{wanted}^{known}\n");
        let arguments = ["rev-list", "--parents", "--topo-order", "--stdin"];
        let listed = self.git.read(&arguments, input.as_bytes()).await?;
        let with_parents = |line: &str| {
            let mut commits = line.split(' ').filter_map(Oid::parse);
            Some((commits.next()?, commits.collect()))
        };
        Ok(String::from_utf8_lossy(&listed).lines().filter_map(with_parents).collect())
    }

    /// The commits after `base` and up to `tip` that touch the first of these paths, oldest first. `options` are those of
    /// `git rev-list`.
    pub async fn commits_touching(
        &self,
        (base, tip): (Oid, Oid),
        paths: &[&str],
        options: &[&str],
    ) -> Outcome<Vec<Oid>> {
        let range = format!("{base}..{tip}");
        let arguments =
            [options, &["--reverse", &range, "--"], &paths[..paths.len().min(PATHS_AT_ONCE)]].concat();
        self.remember(&format!("touching {arguments:?}"), self.comparing().commits(&arguments)).await
    }
}
