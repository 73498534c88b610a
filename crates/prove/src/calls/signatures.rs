//! Makes the signatures of all modular functions. They own the constant data, which is learnt by
//! running the program up to its harness.

use std::sync::atomic::AtomicU64;

use crashproof_binary::STACK_SIZE;
use crashproof_logic::{Resource, Saying, Slots};
use crashproof_symex::state::{Context, Path};

use super::dispatch::{Dispatcher, HARNESS};
use crate::calls::summary::modular::{Signature, Signatures, stack_needs};
use crate::cfg::Cfgs;
use crate::config::Config;
use crate::engine::{Engine, Limits};
use crate::options::Options;

/// In instructions, with the rounds of loops that are undone.
const LONGEST_PRELUDE: u64 = 1_000_000;

/// The memory at the first call of the harness.
fn prelude(root: &Path) -> Option<crashproof_logic::Slots> {
    let (options, budget) = (&Options::default(), &AtomicU64::new(LONGEST_PRELUDE));
    let (config, signatures) = (Config::default().following_hints(), Signatures::new());
    let cfgs = Cfgs::new(root.context, config.slicing);
    let mut engine = Engine::new(root.context, cfgs, config, Limits { options, budget });
    let mut dispatcher = Dispatcher::new(&signatures);
    dispatcher.goal = Some(root.context.debug.entry_of(HARNESS)?);
    dispatcher.explore(&mut engine, None).err()?;
    Some(dispatcher.at_goal?.state.memory)
}

/// The segments that are never written, as the harness finds them.
fn constants(root: &Path) -> Option<Slots> {
    let mut memory = prelude(root)?;
    memory.retain(|(_, resource)| {
        resource
            .as_object()
            .is_some_and(|object| object.is_constant())
    });
    for (_, resource) in &mut memory {
        let object = resource.as_object()?;
        let lasting = object
            .notes
            .iter()
            .filter(|note| matches!(note.says, Saying::Addressable | Saying::Image(_)));
        *resource = Resource::Bytes(object.with_notes(lasting.cloned()));
    }
    Some(memory)
}

pub fn signatures(context: Context) -> Option<Signatures> {
    let functions = context.hints.functions.iter();
    let modular = Vec::from_iter(
        functions
            .filter(|(_, guidance)| guidance.is_modular)
            .map(|(entry, _)| *entry),
    );
    let context = Context {
        precision: Config::default().following_hints().symex,
        ..context
    };
    let root = Path::start(context).filter(|_| !modular.is_empty())?;
    let constants = constants(&root)?;
    let deepest = |entry| {
        let most =
            Signature::new(&root, entry, &constants, (0, 0)).and_then(|draft| draft.deepest(&root));
        most.unwrap_or(STACK_SIZE).min(STACK_SIZE)
    };
    let needs = stack_needs(context, &modular, deepest).into_iter();
    needs
        .map(|(entry, need)| Some((entry, Signature::new(&root, entry, &constants, need)?)))
        .collect()
}
