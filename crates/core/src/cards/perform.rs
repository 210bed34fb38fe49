//! From a request to all the files that it writes.

use std::collections::{BTreeMap, BTreeSet};

use super::{Acted, Cards, ContractFile, Outside, Refusal, Request, Verb};

/// The files that come with a request.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Attachments {
    /// For `add` and `amend`.
    pub contracts: Vec<Vec<u8>>,
    /// For `put`.
    pub blob: Option<Vec<u8>>,
}

/// What a request came to.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Performed {
    /// One for each card. An action that had been taken before has no entry.
    pub actions: Vec<Acted>,
    /// The contracts and blobs to write beside the entries, by path.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Cards {
    /// The hashes of the blobs that [`Cards::perform`] will ask for.
    pub fn blobs_needed(&self, request: &Request) -> BTreeSet<String> {
        let approved = self.get(&request.card).filter(|_| request.verb == Verb::ReviewApprove);
        approved.iter().flat_map(|card| card.cited_blobs()).map(|artifact| artifact.sha256.clone()).collect()
    }

    /// Takes any action, or changes nothing. `blob` gives a blob's content by its hash.
    pub fn perform<B: AsRef<[u8]>>(
        &mut self,
        request: &Request,
        attachments: &Attachments,
        blob: impl Fn(&str) -> Option<B>,
        outside: &Outside,
    ) -> Result<Performed, Refusal> {
        let mut files = BTreeMap::new();
        if matches!(request.verb, Verb::Add | Verb::Amend) && !attachments.contracts.is_empty() {
            let parse = |content: &Vec<u8>| ContractFile::parse(content, &outside.leaks);
            let plan: Vec<ContractFile> = attachments.contracts.iter().map(parse).collect();
            let actions = self.land_plan(&plan, request, outside)?;
            let changed = plan.iter().zip(&actions).filter(|(_, acted)| acted.entry.is_some());
            files.extend(changed.flat_map(|(file, _)| file.files()));
            return Ok(Performed { actions, files });
        }
        let mut request = request.clone();
        if let Some(content) = &attachments.blob {
            files.extend(request.attach(content.clone(), &outside.leaks)?);
        }
        if request.verb == Verb::ReviewApprove && self.write(&request, None, outside).is_ok() {
            for artifact in self.find(&request.card)?.cited_blobs() {
                artifact.verify(blob(&artifact.sha256))?;
            }
        }
        Ok(Performed { actions: vec![self.act(&request, outside)?], files })
    }
}
