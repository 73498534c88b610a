//! The proof under construction: a tree whose leaves are the paths still being followed.
//!
//! A label is defined where the paths that jump to it last were one, so it inherits all that they
//! share. Nodes are numbered in the order of their birth, so an attempt at a loop is undone by
//! cutting the list short.

use std::collections::BTreeSet;
use std::mem;

use crashproof_logic::{Ending, Name, Script, Sketch};
use crashproof_symex::quantifiers::discharge;
use crashproof_symex::state::{AlarmKind, Context, Path, Trace};

use super::reentry::Reentry;
use crate::options::Options;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeId(usize);

pub struct Leaf<'a> {
    pub node: NodeId,
    pub path: Path<'a>,
}

/// A contract's name, entry and exits, as the certificate tells them.
pub type Header = (Name, Sketch, Vec<(Name, Sketch)>);

type Label = (Name, Sketch, NodeId);

/// Makes an ending from the scripts of a node's children.
type Assemble = Box<dyn FnOnce(Vec<Script>) -> Ending>;

#[derive(Default)]
enum End {
    /// The path is still being followed, or is stuck.
    #[default]
    Open,
    Continue(NodeId),
    Fork(Vec<NodeId>, Assemble),
}

#[derive(Default)]
struct Node<'a> {
    parent: Option<NodeId>,
    trace: Trace,
    /// The path after the node's steps, if anything follows it.
    last: Option<Path<'a>>,
    labels: Vec<Label>,
    /// The shared summaries that are defined here. Each body is a tree of its own, which no round undoes.
    summaries: Vec<(Header, Tree<'a>)>,
    /// Set if the node's last path is about to call a contract from its own body.
    reentry: Option<Reentry>,
    /// If the node jumps to a label: that label, after each since whose start no instruction has run.
    relays: Vec<(Name, Name)>,
    end: End,
}

#[derive(Default)]
pub struct Tree<'a> {
    nodes: Vec<Node<'a>>,
}

/// A node whose future can be tried again and again.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    pub node: NodeId,
    length: usize,
    labels: usize,
}

impl<'a> Tree<'a> {
    pub fn leaf(&mut self, parent: Option<NodeId>, path: Path<'a>) -> Leaf<'a> {
        self.nodes.push(Node {
            parent,
            ..Node::default()
        });
        let node = NodeId(self.nodes.len() - 1);
        Leaf { node, path }
    }

    /// Gives up on a path, and keeps its open checks.
    pub fn abandon(&mut self, mut leaf: Leaf<'a>) {
        self.nodes[leaf.node.0].trace = mem::take(&mut leaf.path.trace);
    }

    pub fn finish(&mut self, leaf: Leaf<'a>, ending: Ending) {
        if let Ending::Goto(target, ..) = &ending {
            let idle = leaf.path.state.waiting.iter();
            self.nodes[leaf.node.0].relays = idle.map(|name| (*name, *target)).collect();
        }
        self.nodes[leaf.node.0].end = End::Fork(Vec::new(), Box::new(|_| ending));
        self.abandon(leaf);
    }

    /// Ends a path with an ending that holds a script for each of the `following` paths.
    pub fn fork(
        &mut self,
        leaf: Leaf<'a>,
        following: Vec<Path<'a>>,
        assemble: impl FnOnce(Vec<Script>) -> Ending + 'static,
    ) -> Vec<Leaf<'a>> {
        leaf.path.solver.forget_vertices();
        let node = self.checkpoint(leaf).node;
        let leaves: Vec<_> = following
            .into_iter()
            .map(|path| self.leaf(Some(node), path))
            .collect();
        let children = leaves.iter().map(|leaf| leaf.node).collect();
        self.nodes[node.0].end = End::Fork(children, Box::new(assemble));
        leaves
    }

    pub fn checkpoint(&mut self, mut leaf: Leaf<'a>) -> Checkpoint {
        let node = &mut self.nodes[leaf.node.0];
        node.trace = mem::take(&mut leaf.path.trace);
        node.last = Some(leaf.path);
        self.checkpoint_at(leaf.node)
    }

    /// For labels at a node that already has children, which stay.
    pub fn checkpoint_at(&self, node: NodeId) -> Checkpoint {
        Checkpoint {
            node,
            length: self.nodes.len(),
            labels: self.nodes[node.0].labels.len(),
        }
    }

    pub fn undo(&mut self, checkpoint: Checkpoint) {
        self.nodes.truncate(checkpoint.length);
        (self.nodes[checkpoint.node.0].labels).truncate(checkpoint.labels);
    }

    /// Undoes all that followed a checkpoint, and goes on from it afresh.
    pub fn resume(&mut self, checkpoint: Checkpoint) -> Leaf<'a> {
        self.undo(checkpoint);
        let leaf = self.leaf(Some(checkpoint.node), self.scope(checkpoint.node).clone());
        self.nodes[checkpoint.node.0].end = End::Continue(leaf.node);
        leaf
    }

    /// Notes a recursive call, which is forgotten again if its round of some loop is undone.
    pub fn record(&mut self, leaf: Leaf<'a>, reentry: Reentry) -> Leaf<'a> {
        self.nodes[leaf.node.0].reentry = Some(reentry);
        let checkpoint = self.checkpoint(leaf);
        self.resume(checkpoint)
    }

    pub fn reentries_since(
        &self,
        checkpoint: Checkpoint,
    ) -> impl Iterator<Item = (&Reentry, &Path<'a>)> {
        let nodes = self.nodes[checkpoint.length..].iter();
        nodes.filter_map(|node| node.reentry.as_ref().zip(node.last.as_ref()))
    }

    /// The path from which the labels of a node inherit.
    pub fn scope(&self, node: NodeId) -> &Path<'a> {
        (self.nodes[node.0].last.as_ref()).expect("a node with children keeps its last path")
    }

    /// Defines a label at a node, and gives the leaf of its body.
    pub fn define(&mut self, node: NodeId, name: Name, sketch: Sketch, body: Path<'a>) -> Leaf<'a> {
        let leaf = self.leaf(Some(node), body);
        self.nodes[node.0].labels.push((name, sketch, leaf.node));
        leaf
    }

    /// Frees the paths of a tree that will get no further label.
    pub fn close(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.last = None);
    }

    pub fn define_summaries(&mut self, node: NodeId, summaries: Vec<(Header, Self)>) {
        self.nodes[node.0].summaries = summaries;
    }

    /// With those of the summaries, which define none themselves.
    fn all_nodes(&self) -> impl Iterator<Item = &Node<'a>> {
        let bodies = self.nodes.iter().flat_map(|node| &node.summaries);
        (self.nodes.iter()).chain(bodies.flat_map(|(_, body)| &body.nodes))
    }

    pub fn common_ancestor(&self, leaves: &[Leaf]) -> NodeId {
        let parent = |node: NodeId| self.nodes[node.0].parent.expect("the root is the eldest");
        let meet = |mut a: NodeId, mut b: NodeId| {
            while a != b {
                (a, b) = (a.min(b), parent(a.max(b)));
            }
            a
        };
        let nodes = leaves.iter().map(|leaf| leaf.node);
        nodes.reduce(meet).expect("there are leaves")
    }

    /// Gives whether all are proved.
    pub fn discharge(&mut self, context: Context, options: &Options) -> bool {
        let mut all_hold = true;
        for node in &mut self.nodes {
            all_hold &= discharge(&mut node.trace, context, &|| options.must_stop());
            for (_, body) in &mut node.summaries {
                all_hold &= body.discharge(context, options);
            }
        }
        all_hold
    }

    /// Whether a path is stuck elsewhere than at a trap, so that some code may have gone unseen.
    pub fn has_gaps(&self) -> bool {
        let stuck = self
            .all_nodes()
            .filter(|node| matches!(node.end, End::Open));
        let mut alarms = stuck.filter_map(|node| node.trace.open.last());
        alarms.any(|it| {
            !matches!(
                it.alarm.kind,
                AlarmKind::Abort | AlarmKind::Trap | AlarmKind::Exit
            )
        })
    }

    pub fn traces(&self) -> impl Iterator<Item = &Trace> {
        self.all_nodes().map(|node| &node.trace)
    }

    /// The traces of the finished nodes that followed a checkpoint.
    pub fn traces_since(&self, checkpoint: Checkpoint) -> impl Iterator<Item = &Trace> {
        self.nodes[checkpoint.length..]
            .iter()
            .map(|node| &node.trace)
    }

    /// The certificate, unless a path has no end.
    pub fn into_script(self) -> Option<Script> {
        let mut scripts: Vec<Option<Script>> = vec![None; self.nodes.len()];
        let relays = BTreeSet::from_iter(self.nodes.iter().flat_map(|it| it.relays.clone()));
        // Children are younger than their parents, so they are built first.
        for (index, node) in self.nodes.into_iter().enumerate().rev() {
            let mut take = |child: NodeId| scripts[child.0].take();
            let mut script = match node.end {
                End::Open => return None,
                End::Continue(child) => take(child)?,
                End::Fork(children, assemble) => {
                    assemble(children.into_iter().map(&mut take).collect::<Option<_>>()?).into()
                }
            };
            for group in groups(node.labels, &relays) {
                let labels = group.into_iter();
                let group = labels.map(|(name, sketch, body)| Some((name, sketch, take(body)?)));
                script = Ending::Labels(group.collect::<Option<_>>()?, script).into();
            }
            if !node.summaries.is_empty() {
                let group = node
                    .summaries
                    .into_iter()
                    .map(|((name, entry, exits), body)| {
                        Some((name, entry, exits, body.into_script()?))
                    });
                script = Ending::Contracts(group.collect::<Option<_>>()?, script).into();
            }
            scripts[index] = Some(node.trace.into_script(script));
        }
        scripts.into_iter().next()?
    }
}

/// The labels of one node in groups, the innermost first.
///
/// The kernel wants an instruction between two labels of one group. So a join that leads straight to
/// another label ends its group, and the later labels go around that. They lead back only to the heads
/// of a loop. Such a join is of the paths of one block or call, so it lies below those.
fn groups(labels: Vec<Label>, relays: &BTreeSet<(Name, Name)>) -> Vec<Vec<Label>> {
    let names = Vec::from_iter(labels.iter().map(|label| label.0));
    let mut groups = vec![Vec::new()];
    for label in labels {
        let is_relay = names.iter().any(|name| relays.contains(&(label.0, *name)));
        groups.last_mut().expect("there is a group").push(label);
        groups.extend(is_relay.then(Vec::new));
    }
    groups.retain(|group| !group.is_empty());
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grouped(relays: &[(u32, u32)]) -> Vec<Vec<u32>> {
        let labels = (1..=4).map(|name| (Name(name), Sketch::default(), NodeId(0)));
        let relays = relays.iter().map(|(from, to)| (Name(*from), Name(*to)));
        let groups = groups(labels.collect(), &relays.collect()).into_iter();
        let names = |group: Vec<Label>| group.iter().map(|label| label.0.0).collect();
        groups.map(names).collect()
    }

    #[test]
    fn a_join_is_never_in_the_group_of_the_label_that_it_leads_straight_to() {
        assert_eq!(grouped(&[(2, 4)]), [[1, 2], [3, 4]]);
        assert_eq!(grouped(&[(1, 2), (2, 3)]), [vec![1], vec![2], vec![3, 4]]);
        assert_eq!(grouped(&[(2, 9)]), [[1, 2, 3, 4]]);
    }
}
