//! The paths from one label of a machine to the next. They are not joined on the way, since each
//! may lead to another state.

use crashproof_symex::state::Alarm;
use crashproof_symex::theories::shapes::Occasion;

use super::layout::Layout;
use crate::cfg::Position;
use crate::engine::{Leaf, Stop};
use crate::fixpoint::blocks::Fixpoint;
use crate::fixpoint::waiting::Waiting;
use crate::fixpoint::{merge, shapes};

/// How often a body may go through all the machine's blocks. Only a jump that the flow graph lacks
/// leads back without passing a label.
const MOST_PASSES: usize = 8;

#[derive(Default)]
pub struct Body<'a> {
    /// The paths that have come to a label.
    pub arrived: Vec<(Position, Leaf<'a>)>,
    pub exits: Waiting<'a>,
}

pub fn run<'a>(
    fixpoint: &mut Fixpoint<'a, '_>,
    layout: &Layout,
    (start, leaf): (Position, Leaf<'a>),
) -> Result<Body<'a>, Stop> {
    let (function, mut body) = (layout.function, Body::default());
    let mut turns = 0..MOST_PASSES * (layout.blocks.end.0 - layout.blocks.start.0);
    body.exits.add(start, leaf);
    while let Some(at) = body.exits.first_in(layout.blocks.clone()) {
        let (block, leaves) = (function.block(at), body.exits.take(at));
        let mut next = Waiting::default();
        if turns.next().is_none() {
            for leaf in leaves {
                fixpoint.engine.give_up(leaf, Alarm::no_invariant());
            }
        } else if let Some(blocks) = layout.plain_loop(at) {
            leaves.into_iter().for_each(|leaf| next.add(at, leaf));
            fixpoint.run_loop(function, blocks, &mut next)?;
        } else {
            for leaf in merge::if_too_many(fixpoint.engine, block, leaves) {
                fixpoint.run_block(function, block, leaf, &mut next)?;
            }
        }
        while let Some(to) = next.first_in(layout.blocks.clone()) {
            let leaves = next.take(to);
            if layout.has_label(at, to) {
                let prepared = prepare(fixpoint, layout, to, leaves).into_iter();
                body.arrived.extend(prepared.map(|leaf| (to, leaf)));
            } else {
                leaves.into_iter().for_each(|it| body.exits.add(to, it));
            }
        }
        body.exits.absorb(next);
    }
    Ok(body)
}

fn prepare<'a>(
    fixpoint: &mut Fixpoint<'a, '_>,
    layout: &Layout,
    at: Position,
    leaves: Vec<Leaf<'a>>,
) -> Vec<Leaf<'a>> {
    let block = layout.function.block(at);
    let leaves = merge::forget_dead(block, leaves);
    shapes::normalise(
        fixpoint.engine,
        leaves,
        block.relevant.into(),
        Occasion::Join,
    )
}
