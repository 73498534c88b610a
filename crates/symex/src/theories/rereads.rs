//! Follows the [bytes that are read twice](Awaited), and finds the loads that read them first.

use crashproof_binary::Register;
use crashproof_logic::{Fact, Int, Reshape, Saying, Slot, Term, Var, Window, le, noted_byte};

use super::theory::Theory;
use crate::bits;
use crate::memory::{self, Read};
use crate::state::{Awaited, Introduction, Path, Reread, Split, Stage, mentions};

/// Of a header, in bytes.
const LONGEST_HEADER: usize = 10;
const FEW_LENGTHS: i128 = 8;

/// The load that named the byte at an address, and whether a join has come since.
fn first_load(path: &Path, slot: Slot, address: &Term) -> Option<(u64, bool)> {
    let object = path.object(slot);
    let mut bytes = (0..object.notes.len()).filter_map(|index| noted_byte(object, index));
    let var = bytes.find(|(at, _)| *at == address)?.1.as_var()?;
    let (mut origin, mut has_joined) = (path.provenance.as_ref()?, false);
    while origin.variables.start > var {
        has_joined |= origin.how != Introduction::Load;
        origin = origin.earlier.as_ref()?;
    }
    let is_loaded = origin.how == Introduction::Load && origin.variables.contains(&var);
    is_loaded.then_some((origin.pc, has_joined))
}

/// Follows a load at `pc` whose value matters. `reread` is what earlier attempts saw of this load.
pub fn note_byte_read(
    path: &mut Path,
    read: &Read,
    (pc, register): (u64, Register),
    reread: Option<Reread>,
) {
    if read.size != 1 || path.object(read.slot).is_constant() {
        return;
    }
    let (slot, offset) = (read.slot, &read.address - &path.object(read.slot).start);
    let is_fixed = offset.as_constant().is_some();
    if is_fixed && let Some((first, true)) = first_load(path, slot, &read.address) {
        // Of three parsers of one header, the second is also followed by another.
        let earlier = path.last_reread.replace((read.address.clone(), pc));
        let second = earlier.filter(|it| it.0 == read.address && it.1 != pc);
        let loads = [first].into_iter().chain(second.map(|it| it.1));
        (path.trace.first_reads).extend(loads.map(|pc| (pc, Reread::InPlace)));
    }
    let is_read = |it: &mut Awaited| (it.slot, &it.offset) == (slot, &offset);
    let arrived = path.awaited.extract_if(.., is_read).last();
    if arrived.is_some_and(|it| it.stage == Stage::Copied) && reread != Some(Reread::InCopy) {
        path.hold(register);
    }
    let precedes =
        |it: &Awaited| it.stage == Stage::Parsed && it.slot == slot && &it.offset + 1 == offset;
    let is_header = reread == Some(Reread::InPlace) || path.awaited.iter().any(precedes);
    let stage = match path.register(Register::STACK) {
        Some(frame) if reread == Some(Reread::InCopy) => Stage::Inspected(frame.clone()),
        _ if is_header && is_fixed && path.awaited.len() < LONGEST_HEADER => Stage::Parsed,
        _ => return,
    };
    path.awaited.push(Awaited {
        slot,
        offset,
        stage,
    });
}

/// Asks for a case for each of the few values of an awaited byte, if they decide the length of its copy.
pub fn settle_length(path: &Path, size: &Term) -> Result<(), Split> {
    let mentions_any = |fact: &Fact, term: &Term| term.vars().any(|var| mentions(fact, var));
    let inspected = path
        .awaited
        .iter()
        .filter(|it| matches!(it.stage, Stage::Inspected(_)));
    for (_, value) in inspected.filter_map(|it| it.noted(&path.state)) {
        let mut facts = path.state.known.iter().map(|(_, fact)| fact);
        if facts.any(|fact| mentions_any(fact, value) && mentions_any(fact, size))
            && let Some(fact) = bits::halve(path, value, FEW_LENGTHS)
        {
            return Err(Split(fact));
        }
    }
    Ok(())
}

/// An awaited byte on its way into a copy. A copy of varying length takes no note along, so the
/// whole source gets a name, and the byte travels as a fact about that.
struct Packed {
    source: Awaited,
    value: Term,
    contents: Term,
    target: Slot,
    address: Term,
}

#[derive(Default)]
pub struct Rereads(Option<Packed>);

fn pack(path: &mut Path, to: &Term, first: &Term, size: &Term) -> Option<Packed> {
    let last = first + size;
    let slot = memory::locate(path, first, &last)?;
    if let Some((pc, _)) = first_load(path, slot, first) {
        path.trace.first_reads.push((pc, Reread::InCopy));
    }
    let offset = first - &path.object(slot).start;
    let is_first = |it: &&Awaited| it.slot == slot && it.offset == offset;
    let source = path.awaited.iter().find(is_first)?.clone();
    let target = memory::locate(path, to, &(to + size))?;
    let (index, value) = source.noted(&path.state)?;
    let (value, contents) = (value.clone(), Term::var(path.state.next_var));
    let is_named = path.object(target).start.gap(to).is_some()
        && path.holds(&le(&(first + 1), &last))
        && path.reshape(Reshape::NameBytes(first.clone(), last), slot);
    is_named.then(|| {
        path.reshape(Reshape::Witness(0, index + 1), slot);
        Packed {
            source,
            value,
            contents,
            target,
            address: to.clone(),
        }
    })
}

fn unpack(path: &mut Path, packed: Packed) {
    let (target, address) = (packed.target, packed.address);
    let copy = Saying::Contents(packed.contents.clone(), address.clone());
    let offset = &address - &path.object(target).start;
    if let Some(index) = (path.object(target).notes.iter()).position(|it| it.says == copy)
        && path.reshape(Reshape::Observe(index, address, 1, packed.value), target)
    {
        // The original would only give each later join one more value to relate.
        let source = &packed.source;
        if (source.slot, &source.offset) != (target, &offset)
            && let Some((index, _)) = source.noted(&path.state)
        {
            path.reshape(Reshape::DropNotes(vec![index]), source.slot);
        }
        path.awaited.retain(|it| it != source);
        path.awaited.push(Awaited {
            slot: target,
            offset,
            stage: Stage::Copied,
        });
    }
    for slot in [packed.source.slot, target] {
        path.forget_values(slot, |note| note.terms().any(|it| *it == packed.contents));
    }
}

impl<'a> Theory<'a> for Rereads {
    fn before_transfer(
        &mut self,
        path: &mut Path<'a>,
        places: &[Term],
        size: &Term,
    ) -> Option<Window> {
        if let ([to, first], None) = (places, size.as_constant()) {
            self.0 = pack(path, to, first, size);
        }
        None
    }

    /// Spells a byte by its quotient once its remainder is known, so that joins keep the stride.
    fn learn(&mut self, path: &mut Path<'a>, _fact: &Fact) {
        let inspected = path.awaited.iter().filter(|it| it.stage != Stage::Parsed);
        let bytes = inspected.filter_map(|it| it.noted(&path.state)?.1.as_var());
        for byte in Vec::from_iter(bytes) {
            let strided = |(dividend, divisor, quotient): &(Term, Int, Var)| {
                let whole = Some(Term::var(*quotient) * divisor)
                    .filter(|_| dividend.as_var() == Some(byte))?;
                let rest = path.range(&(dividend - &whole));
                Some(whole + rest.single()?)
            };
            if let Some(spelling) = path.bits.quotients.iter().find_map(strided) {
                bits::replace_variable(path, byte, &spelling);
            }
        }
    }

    fn after_transfer(&mut self, path: &mut Path<'a>, _has_run: bool) {
        if let Some(packed) = self.0.take() {
            unpack(path, packed);
        }
    }
}
