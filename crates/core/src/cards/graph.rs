//! Cycles among cards, in time that grows with their number however long their chains are.

/// For each node: whether it may be on a cycle. `edges` has the nodes that each one leads to. Only a node that both
/// leads to a cycle and is reached from one is doubtful, and [`reaches`] can settle those.
pub(crate) fn doubtful(edges: &[Vec<usize>]) -> Vec<bool> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&to| reversed[to].push(from));
    }
    let before_cycle = leads_to_cycle(edges, &reversed);
    let after_cycle = leads_to_cycle(&reversed, edges);
    before_cycle.into_iter().zip(after_cycle).map(|(before, after)| before && after).collect()
}

/// Takes away each node that leads nowhere, until none does. Those that are left lead to a cycle.
fn leads_to_cycle(edges: &[Vec<usize>], reversed: &[Vec<usize>]) -> Vec<bool> {
    let mut ways_on: Vec<usize> = edges.iter().map(Vec::len).collect();
    let mut dead_ends: Vec<usize> = (0..edges.len()).filter(|&node| ways_on[node] == 0).collect();
    while let Some(node) = dead_ends.pop() {
        for &before in &reversed[node] {
            ways_on[before] -= 1;
            if ways_on[before] == 0 {
                dead_ends.push(before);
            }
        }
    }
    ways_on.into_iter().map(|count| count > 0).collect()
}

/// Whether one or more edges lead from one node to another.
pub(crate) fn reaches(edges: &[Vec<usize>], from: usize, to: usize) -> bool {
    let mut is_seen = vec![false; edges.len()];
    let mut unvisited = edges[from].clone();
    while let Some(node) = unvisited.pop() {
        if node == to {
            return true;
        }
        if !std::mem::replace(&mut is_seen[node], true) {
            unvisited.extend(&edges[node]);
        }
    }
    false
}
