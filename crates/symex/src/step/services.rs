//! Calls of the core and of Linux: finds the resources and notes that each contract takes.

use crashproof_binary::{LARGEST_BLOCK, Micro, Obstacle, Register, Service};
use crashproof_logic::{
    Fact, Law, Order, Reshape, Resource, Slot, Step, Term, Usage, Window, equal, le,
};

use super::progress::Progress;
use crate::state::{Alarm, AlarmKind, Heuristic, Path, Refusal, Split, UNREACHABLE};
use crate::theories::{self, Theories, Theory, Write};
use crate::{bits, memory, quantifiers};

/// A range of bytes, with its object and the position of the note that makes it addressable.
struct Checked {
    slot: Slot,
    mark: usize,
    first: Term,
    last: Term,
}

pub fn serve(path: &mut Path) -> Result<Progress, Split> {
    if let Some(progress) = super::reply::reply(path) {
        return Ok(progress);
    }
    if path.state.calls_protect(path.context.program) {
        return Ok(Progress::onward_if(protect(path)));
    }
    let Some((service, _, back)) = path.state.called_service(path.context.program) else {
        path.alarms.push(not_understood(path));
        return Ok(Progress::Stuck);
    };
    let passed = path.abi().passed_to(service);
    path.name_registers(passed, false);
    let arguments: Vec<Term> = passed.iter().map(|r| memory::unsigned(path, r)).collect();
    let pointers = match service {
        Service::Move | Service::Copy => 2,
        Service::Check | Service::Fill | Service::Release | Service::Measure => 1,
        _ => 0,
    };
    for pointer in &arguments[..pointers] {
        Theories::default().reveal(path, pointer)?;
    }
    let goes_on = match (service, &arguments[..]) {
        (Service::Exit, _) => return Ok(exit(path)),
        (Service::Check | Service::Move | Service::Copy | Service::Fill, [rest @ .., size]) => {
            let site = back.as_constant().and_then(|back| back.to_u64());
            path.trace.checks.extend(site);
            let places = if service == Service::Fill {
                &rest[..1]
            } else {
                rest
            };
            on_ranges(path, service, places, size)?
        }
        (Service::Mark, [first, size, open]) => {
            let last = first + size;
            let slot = memory::locate(path, first, &last);
            if let Some(slot) = slot.filter(|slot| memory::is_heap_block(path, *slot)) {
                if open.is_zero() && *first != path.object(slot).start {
                    keep_empty_input(path, &back);
                }
                memory::cut_marks(path, slot, first, &last);
            }
            on_buffer(path, first, size, false)
        }
        (Service::Read, [_, first, size]) => on_buffer(path, first, size, true),
        (Service::Write, [_, first, size]) => on_buffer(path, first, size, false),
        (Service::Allocate, [size]) => {
            let mut usage = Usage::default();
            let is_bounded = |path: &Path| path.holds(&le(size, &Term::constant(LARGEST_BLOCK)));
            // A mark asks for the bound on a granted size.
            if path.uses(Heuristic::GrantedSizes) && !is_bounded(path) {
                usage.marks.push(0);
            }
            let step = Step::Serve(Vec::new(), path.free_slots(2), usage);
            quantifiers::insist(path, step, |path, _| Alarm::request(&path.range(size)))
        }
        (Service::Release | Service::Measure, [block]) => on_block(path, service, block),
        _ => {
            let step = Step::Serve(Vec::new(), Vec::new(), Usage::default());
            quantifiers::insist(path, step, |path, _| not_understood(path))
        }
    };
    Ok(Progress::onward_if(goes_on))
}

/// A mark of no bytes leaves no note, unless its size is a variable. [`protect`] needs a note.
fn keep_empty_input(path: &mut Path, back: &Term) {
    let caller = (path.context.debug).function_at(back.offset().low_u64());
    if caller.is_some_and(|function| function.name == "__crashproof_seal")
        && let Some(zero) = path.name(Law::Define(Term::ZERO), &[])
    {
        let _ = path.attempt(Step::Restate(Register::THIRD_ARGUMENT, zero, Term::ZERO));
    }
}

/// The driver makes the input read-only. Its address is rounded, so each object is tried.
fn protect(path: &mut Path) -> bool {
    let candidates = Vec::from_iter(path.objects().filter_map(|(slot, object)| {
        let mark = object.notes.iter().position(|note| note.is_addressable())?;
        // A specification speaks of the input's contents.
        let has_dialogue = path.context.program.dialogue().is_some();
        let contents = (0..object.notes.len())
            .filter(|it| has_dialogue && !object.notes[*it].is_addressable());
        let usage = Usage {
            marks: [mark].into_iter().chain(contents).collect(),
            ..Usage::default()
        };
        Some(Step::Serve(vec![slot], vec![slot], usage))
    }));
    let is_done = candidates
        .into_iter()
        .any(|step| path.attempt(step).is_ok());
    if !is_done {
        path.alarms.push(not_understood(path));
    }
    is_done
}

fn exit(path: &mut Path) -> Progress {
    bits::pin(path, Register::FIRST_ARGUMENT);
    if path.state.exits_cleanly(path.context.program) {
        return Progress::Finish;
    }
    path.alarms.push(Alarm::exit());
    Progress::Stuck
}

/// A service that checks `size` bytes at each of `places`, and writes to the first unless it
/// is only a check.
fn on_ranges(
    path: &mut Path,
    service: Service,
    places: &[Term],
    size: &Term,
) -> Result<bool, Split> {
    if service == Service::Check {
        return serve_ranges(path, service, places, size, None);
    }
    theories::settle_length(path, size)?;
    let mut theories = Theories::default();
    theories.before_copy(path, places, size)?;
    let window = theories.before_transfer(path, places, size);
    let outcome = serve_ranges(path, service, places, size, window.as_ref());
    theories.after_transfer(path, outcome.is_ok());
    outcome
}

fn serve_ranges(
    path: &mut Path,
    service: Service,
    places: &[Term],
    size: &Term,
    window: Option<&Window>,
) -> Result<bool, Split> {
    let mut ranges = Vec::new();
    let mut lost = None;
    for first in places {
        match checked(path, first, size) {
            Ok(range) => ranges.push(range),
            Err(alarm) => lost = Some(alarm),
        }
    }
    let step = lost
        .is_none()
        .then(|| range_step(path, service, &ranges, window));
    if let Some(step) = &step {
        let mut helped = Vec::new();
        loop {
            match path.attempt(step.clone()) {
                Ok(()) => return Ok(true),
                Err(Refusal::Unproved(Fact::Ge(term)))
                    if !helped.contains(&term) && bits::help(path, &term) =>
                {
                    helped.push(term);
                }
                Err(Refusal::Misapplied | Refusal::Unproved(_)) => break,
            }
        }
    }
    // No bytes may be taken from anywhere.
    let nothing = Step::Serve(Vec::new(), Vec::new(), Usage::default());
    if path.attempt(nothing).is_ok() {
        return Ok(true);
    }
    if !path.holds(&Fact::Ne(size.clone())) {
        return Err(Split(Fact::Eq(size.clone())));
    }
    let may_be_literal = |place: &Term| {
        let range = path.range(place);
        range.both().is_some_and(|(low, high)| {
            low < high && (path.is_literal(low) || path.is_literal(high))
        })
    };
    path.trace.mixes_literals |= places.iter().any(may_be_literal);
    let Some(step) = step else {
        path.alarms.extend(lost);
        return Ok(false);
    };
    if *size == Term::constant(1) {
        path.stray_byte = Some(places[0].clone());
    }
    Ok(quantifiers::insist(path, step, |path, _| {
        let outside = |r: &Checked| memory::outside_note(path, r.slot, r.mark, &r.first, &r.last);
        (ranges.iter().find_map(outside)).unwrap_or_else(|| {
            let written = &ranges[0];
            if service == Service::Copy && path.object(written.slot).mutable {
                return Alarm::overlap();
            }
            memory::outside_object(path, written.slot, &written.first, &written.last, true)
        })
    }))
}

fn checked(path: &mut Path, first: &Term, size: &Term) -> Result<Checked, Alarm> {
    let (first, last) = (first.clone(), first + size);
    let slot = (memory::locate(path, &first, &last))
        .ok_or_else(|| Alarm::no_object(&path.range(&first)))?;
    let object = path.object(slot);
    let mark = (memory::addressable(path, object, &first, &last))
        .ok_or_else(|| memory::not_addressable(path, &first))?;
    let note = object.notes[mark].clone();
    path.note_guard(&first, &note.from);
    path.note_guard(&last, &note.until);
    Ok(Checked {
        slot,
        mark,
        first,
        last,
    })
}

fn range_step(path: &Path, service: Service, ranges: &[Checked], window: Option<&Window>) -> Step {
    let mut slots: Vec<Slot> = ranges.iter().map(|range| range.slot).collect();
    slots.dedup();
    let mut usage = Usage {
        marks: ranges.iter().map(|range| range.mark).collect(),
        ..Usage::default()
    };
    if service == Service::Check {
        return Step::Serve(slots, Vec::new(), usage);
    }
    let to = &ranges[0];
    let write = Write::new(to.slot, &to.first, &to.last);
    usage.written = (window.cloned()).unwrap_or_else(|| Theories::default().window(path, &write));
    if let (Service::Copy, [_, from], [_]) = (service, ranges, &slots[..]) {
        usage.ordered = if path.holds(&le(&to.last, &from.first)) {
            Order::Before
        } else if path.holds(&le(&from.last, &to.first)) {
            Order::Behind
        } else {
            Order::Identical
        };
    }
    Step::Serve(slots.clone(), slots, usage)
}

/// A service that needs to own a range, addressable or not.
fn on_buffer(path: &mut Path, first: &Term, size: &Term, writes: bool) -> bool {
    let last = first + size;
    let Some(slot) = memory::locate_or_alarm(path, first, &last) else {
        return false;
    };
    let mut usage = Usage::default();
    if writes {
        let (mut theories, write) = (Theories::default(), Write::new(slot, first, &last));
        theories.before_write(path, &write);
        usage.written = theories.window(path, &write);
    }
    path.note_guard(&last, &path.object(slot).stop.clone());
    let step = Step::Serve(vec![slot], vec![slot], usage);
    quantifiers::insist(path, step, |path, _| {
        memory::outside_object(path, slot, first, &last, writes)
    })
}

fn on_block(path: &mut Path, service: Service, pointer: &Term) -> bool {
    let slot_where = |test: &dyn Fn(&Resource) -> bool| {
        let found = path
            .state
            .memory
            .iter()
            .find(|(_, resource)| test(resource));
        found.map(|(slot, _)| *slot)
    };
    let is_at = |first: &Term| path.holds(&equal(first, pointer));
    let block = slot_where(&|r| matches!(r, Resource::Block(first, _) if is_at(first)));
    let object = slot_where(&|r| r.as_object().is_some_and(|o| is_at(&o.start)));
    let takes = match (service, object, block) {
        (Service::Measure, _, Some(block)) => vec![block],
        (_, Some(object), Some(block)) => vec![object, block],
        _ => {
            path.alarms.push(Alarm::no_block());
            return false;
        }
    };
    let step = Step::Serve(takes.clone(), Vec::new(), Usage::default());
    let goes_on = quantifiers::insist(path, step, |_, _| Alarm::no_block());
    if service == Service::Release && path.uses(Heuristic::SlotReuse) {
        refill(path, &takes);
    }
    goes_on
}

/// Moves the last block into the slots of a freed one. After `realloc`, memory then has the
/// shape that it had before. What a caller has lent stays where it is.
fn refill(path: &mut Path, freed: &[Slot]) -> Option<()> {
    let blocks = path
        .state
        .memory
        .iter()
        .filter_map(|(slot, resource)| match resource {
            Resource::Block(first, _) if !path.borrowed.contains(slot) => Some((*slot, first)),
            _ => None,
        });
    let (block, first) = blocks.max_by_key(|(slot, _)| *slot)?;
    let (object, _) = path
        .objects()
        .find(|(_, object)| first.gap(&object.start).is_some())?;
    if block <= *freed.last()? {
        return None;
    }
    let step = Step::UseReshape(Reshape::Reslot, vec![object, block], freed.to_vec());
    path.attempt(step).ok()
}

/// For an instruction or a system call that has no rule.
fn not_understood(path: &Path) -> Alarm {
    let Some(pc) = path.state.address() else {
        return Alarm::unknown_target();
    };
    if let Some(Micro::System { .. }) = path.context.program.fetch(pc) {
        let number = path.register(Register::NUMBER).and_then(Term::as_constant);
        let name = number.and_then(|it| (path.abi().calls.name)(it.to_u64()?));
        if let (Some(name @ ("read" | "write" | "exit" | "exit_group")), Some(_)) =
            (name, path.context.program.dialogue())
        {
            return Alarm::new(
                AlarmKind::Reply,
                format!("under a specification, only the reply may use `{name}` like this"),
                UNREACHABLE,
            );
        }
        let name = match (name, number) {
            (Some(name), _) => format!("`{name}`"),
            (None, Some(number)) => format!("number {number}"),
            (None, None) => "of unknown number".into(),
        };
        return Alarm::new(
            AlarmKind::SystemCall,
            format!("the system call {name} is not supported"),
            UNREACHABLE,
        );
    }
    let (obstacle, pc) = (
        path.context.program.obstacle(pc),
        path.abi().instruction(pc),
    );
    match path.context.debug.function_at(pc) {
        Some(symbol) if symbol.name == "__crashproof_wrong_delete" => Alarm::new(
            AlarmKind::Abort,
            "this `delete` may be given another size or alignment than `new` was",
            "that the object has the type by which it is deleted",
        ),
        Some(symbol) if symbol.name == "__crashproof_finish" && obstacle == Obstacle::Trap => {
            Alarm::new(
                AlarmKind::Reply,
                "the harness may end without a reply",
                "a call of `crashproof_accept` or `crashproof_refuse` on every path",
            )
        }
        // A function that is nothing but a trap stands for `abort` and its kin.
        Some(symbol) if symbol.start == pc && symbol.stop - pc <= 4 => Alarm::new(
            AlarmKind::Abort,
            format!("`{}` may be called", symbol.name),
            UNREACHABLE,
        ),
        _ if obstacle == Obstacle::NoCode => Alarm::unknown_target(),
        _ if obstacle == Obstacle::Fault => Alarm::new(
            AlarmKind::Trap,
            "this instruction may fault, as a division does for a zero divisor or an overflow",
            "that its operands are always in range",
        ),
        _ if obstacle == Obstacle::Unknown => Alarm::new(
            AlarmKind::UnknownInstruction,
            "the prover has no rule for this instruction",
            UNREACHABLE,
        ),
        _ => Alarm::new(
            AlarmKind::Trap,
            "a check that the compiler put here may trap, as for a zero divisor or an index \
             out of bounds",
            "that the checked condition always holds",
        ),
    }
}
