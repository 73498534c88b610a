//! A weak topological order: each loop is a contiguous run of blocks with its head first, and only
//! edges to the head of an enclosing loop go backwards.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use petgraph::Direction::Incoming;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::NodeIndexable;

type Graph = DiGraphMap<u64, ()>;

/// For the head of a loop with several ways in. Those with the most edges to them are tried.
const MOST_CANDIDATES: usize = 24;

pub struct Rank {
    pub block: u64,
    pub merges: bool,
    /// For a head, the index after the loop's last block.
    pub loop_end: Option<usize>,
}

pub fn weak_topological(entry: u64, edges: &[(u64, u64)]) -> Vec<Rank> {
    let mut graph = Graph::from_edges(edges);
    graph.add_node(entry);
    let mut order = Vec::new();
    arrange(&graph, entry, &graph.nodes().collect(), &mut order);
    order
}

fn arrange(graph: &Graph, entry: u64, blocks: &BTreeSet<u64>, order: &mut Vec<Rank>) {
    for component in components(graph, blocks) {
        let cyclic = is_cyclic(graph, &component);
        let head = choose_head(graph, entry, &component);
        let index = order.len();
        order.push(Rank {
            block: head,
            merges: merges(graph, head),
            loop_end: None,
        });
        if cyclic {
            arrange(graph, entry, &without(&component, head), order);
            order[index].loop_end = Some(order.len());
        }
    }
}

/// The strongly connected components among `blocks`, sources first.
fn components(graph: &Graph, blocks: &BTreeSet<u64>) -> Vec<BTreeSet<u64>> {
    let (mut part, mut nodes) = (Graph::new(), Vec::from_iter(blocks.iter().copied()));
    nodes.sort_by_cached_key(|block| graph.to_index(*block));
    nodes.iter().for_each(|block| _ = part.add_node(*block));
    for from in nodes {
        for to in graph.neighbors(from).filter(|it| blocks.contains(it)) {
            part.add_edge(from, to, ());
        }
    }
    let sinks_first = tarjan_scc(&part).into_iter();
    sinks_first.rev().map(BTreeSet::from_iter).collect()
}

fn is_cyclic(graph: &Graph, component: &BTreeSet<u64>) -> bool {
    component.len() > 1 || component.iter().any(|&b| graph.contains_edge(b, b))
}

fn merges(graph: &Graph, block: u64) -> bool {
    graph.neighbors_directed(block, Incoming).nth(1).is_some()
}

fn without(component: &BTreeSet<u64>, head: u64) -> BTreeSet<u64> {
    component.iter().copied().filter(|&b| b != head).collect()
}

/// The only way in, if there is just one. Compilers also make loops with several, by copying the
/// test at their top; then the best head is the block that leaves the fewest others in inner loops.
fn choose_head(graph: &Graph, entry: u64, component: &BTreeSet<u64>) -> u64 {
    let is_entered = |&block: &u64| {
        let mut sources = graph.neighbors_directed(block, Incoming);
        block == entry || sources.any(|source| !component.contains(&source))
    };
    let entries: Vec<u64> = component.iter().copied().filter(is_entered).collect();
    if let [only] = entries[..] {
        return only;
    }
    let left_in_loops = |head: u64| -> usize {
        let inner = components(graph, &without(component, head));
        let loops = inner.iter().filter(|part| is_cyclic(graph, part));
        loops.map(BTreeSet::len).sum()
    };
    let all = component.iter().copied();
    let mut candidates =
        Vec::from_iter(all.filter(|it| merges(graph, *it) || entries.contains(it)));
    candidates.sort_by_cached_key(|it| Reverse(graph.neighbors_directed(*it, Incoming).count()));
    (candidates.into_iter().take(MOST_CANDIDATES))
        .min_by_key(|block| (left_in_loops(*block), !entries.contains(block), *block))
        .expect("every block can be reached from the entry")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(edges: &[(u64, u64)]) -> Vec<(u64, Option<usize>)> {
        let places = weak_topological(0, edges);
        places.iter().map(|p| (p.block, p.loop_end)).collect()
    }

    #[test]
    fn nested_loops_are_contiguous() {
        let edges = [(0, 1), (1, 2), (2, 2), (2, 3), (3, 1), (1, 4)];
        let expected = [(0, None), (1, Some(4)), (2, Some(3)), (3, None), (4, None)];
        assert_eq!(order(&edges), expected);
    }

    #[test]
    fn a_loop_with_two_entries_gets_the_head_that_cuts_every_cycle() {
        let edges = [(0, 1), (0, 2), (1, 3), (2, 3), (3, 1), (3, 2)];
        let heads: Vec<_> = order(&edges)
            .into_iter()
            .filter(|(_, end)| end.is_some())
            .collect();
        assert_eq!(heads, [(3, Some(4))]);
    }
}
