//! Calls of the core and of Linux: finds the resources and notes that each contract takes.

use crashproof_binary::{Register, Service};
use crashproof_logic::{
    Fact, Order, Reshape, Resource, Slot, Step, Term, Usage, Window, equal, le,
};

use super::{Gap, Path, Progress, Refusal, Split};
use crate::flow::Registers;

/// A range of bytes, with its object and the position of the note that makes it addressable.
struct Checked {
    slot: Slot,
    mark: usize,
    first: Term,
    last: Term,
}

impl Path<'_> {
    pub(super) fn serve(&mut self) -> Result<Progress, Split> {
        let Some((service, _, back)) = self.state.called_service(self.subject.program) else {
            self.gaps.push(self.not_understood());
            return Ok(Progress::Stuck);
        };
        let passed = Registers::passed_to(service);
        self.name_registers(passed, false);
        let arguments: Vec<Term> = passed.iter().map(|r| self.unsigned(r)).collect();
        let pointers = match service {
            Service::Move | Service::Copy => 2,
            Service::Check | Service::Fill | Service::Release | Service::Measure => 1,
            _ => 0,
        };
        arguments[..pointers]
            .iter()
            .try_for_each(|pointer| self.reveal(pointer))?;
        let goes_on = match (service, &arguments[..]) {
            (Service::Exit, _) => return Ok(self.exit()),
            (Service::Check | Service::Move | Service::Copy | Service::Fill, [rest @ .., size]) => {
                let site = back.as_constant().and_then(|back| back.to_u64());
                self.trace.checks.extend(site);
                let places = if service == Service::Fill {
                    &rest[..1]
                } else {
                    rest
                };
                let packed = self.prepare_ranges(service, places, size);
                let outcome = self.on_ranges(service, places, size);
                packed.into_iter().for_each(|p| self.unpack_terminator(p));
                outcome?
            }
            (Service::Mark, [first, size, _]) => self.on_buffer(first, size, false),
            (Service::Read, [_, first, size]) => self.on_buffer(first, size, true),
            (Service::Write, [_, first, size]) => self.on_buffer(first, size, false),
            (Service::Allocate, [size]) => {
                let step = Step::Serve(Vec::new(), self.free_slots(2), Usage::default());
                self.insist(step, |path, _| Gap::request(&path.range(size)))
            }
            (Service::Release | Service::Measure, [block]) => self.on_block(service, block),
            _ => {
                let step = Step::Serve(Vec::new(), Vec::new(), Usage::default());
                self.insist(step, |path, _| path.not_understood())
            }
        };
        Ok(Progress::onward_if(goes_on))
    }

    fn exit(&mut self) -> Progress {
        self.pin(Register::FIRST_ARGUMENT);
        if self.state.exits_cleanly(self.subject.program) {
            return Progress::Finish;
        }
        self.gaps.push(Gap::exit());
        Progress::Stuck
    }

    /// The lowest slots that hold nothing, so that paths which allocate alike have one shape.
    pub fn free_slots(&self, count: usize) -> Vec<Slot> {
        let is_free = |slot: &Slot| self.state.resource(*slot).is_none();
        (1..).map(Slot).filter(is_free).take(count).collect()
    }

    /// A service that checks `size` bytes at each of `places`, and writes to the first unless it
    /// is only a check.
    fn on_ranges(&mut self, service: Service, places: &[Term], size: &Term) -> Result<bool, Split> {
        let (first, last) = (&places[0], &places[0] + size);
        let is_tracked = service != Service::Check && self.subject.is_hinted;
        let Some(slot) = is_tracked.then(|| self.locate(first, &last)).flatten() else {
            return self.serve_ranges(service, places, size, None);
        };
        let mut path = self.clone();
        let rewriting = (path.holds(&le(first, &last)))
            .then(|| path.begin_rewriting(slot, first, &last))
            .flatten();
        let goes_on =
            path.serve_ranges(service, places, size, rewriting.as_ref().map(|r| &r.window))?;
        match rewriting {
            Some(rewriting) => path.finish_rewriting(rewriting),
            None => path.extend_copied_array(slot),
        }
        *self = path;
        Ok(goes_on)
    }

    fn serve_ranges(
        &mut self,
        service: Service,
        places: &[Term],
        size: &Term,
        window: Option<&Window>,
    ) -> Result<bool, Split> {
        let mut ranges = Vec::new();
        let mut lost = None;
        for first in places {
            match self.checked(first, size) {
                Ok(range) => ranges.push(range),
                Err(gap) => lost = Some(gap),
            }
        }
        let step = lost
            .is_none()
            .then(|| self.range_step(service, &ranges, window));
        if let Some(step) = &step {
            match self.attempt(step.clone()) {
                Ok(()) => return Ok(true),
                Err(Refusal::Misapplied | Refusal::Unproved(_)) => {}
            }
        }
        // No bytes may be taken from anywhere.
        let nothing = Step::Serve(Vec::new(), Vec::new(), Usage::default());
        if self.attempt(nothing).is_ok() {
            return Ok(true);
        }
        if !self.holds(&Fact::Ne(size.clone())) {
            return Err(Split(Fact::Eq(size.clone())));
        }
        let Some(step) = step else {
            self.gaps.extend(lost);
            return Ok(false);
        };
        if *size == Term::constant(1) {
            self.stray_byte = Some(places[0].clone());
        }
        Ok(self.insist(step, |path, _| {
            let outside = |r: &Checked| path.outside_note(r.slot, r.mark, &r.first, &r.last);
            (ranges.iter().find_map(outside)).unwrap_or_else(|| {
                let written = &ranges[0];
                if service == Service::Copy && path.object(written.slot).mutable {
                    return Gap::overlap();
                }
                path.outside_object(written.slot, &written.first, &written.last, true)
            })
        }))
    }

    fn checked(&mut self, first: &Term, size: &Term) -> Result<Checked, Gap> {
        let (first, last) = (first.clone(), first + size);
        let slot =
            (self.locate(&first, &last)).ok_or_else(|| Gap::no_object(&self.range(&first)))?;
        let object = self.object(slot);
        let mark = (self.addressable(object, &first, &last)).ok_or_else(Gap::not_addressable)?;
        let note = object.notes[mark].clone();
        self.note_guard(&first, &note.from);
        self.note_guard(&last, &note.until);
        Ok(Checked {
            slot,
            mark,
            first,
            last,
        })
    }

    fn range_step(&self, service: Service, ranges: &[Checked], window: Option<&Window>) -> Step {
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
        usage.written = (window.cloned())
            .unwrap_or_else(|| self.window(self.object(to.slot), &to.first, &to.last));
        if let (Service::Copy, [_, from], [_]) = (service, ranges, &slots[..]) {
            usage.ordered = if self.holds(&le(&to.last, &from.first)) {
                Order::Before
            } else if self.holds(&le(&from.last, &to.first)) {
                Order::Behind
            } else {
                Order::Identical
            };
        }
        Step::Serve(slots.clone(), slots, usage)
    }

    /// A service that needs to own a range, addressable or not.
    fn on_buffer(&mut self, first: &Term, size: &Term, writes: bool) -> bool {
        let last = first + size;
        let Some(slot) = self.locate_or_explain(first, &last) else {
            return false;
        };
        let mut usage = Usage::default();
        if writes {
            self.prepare_write(slot, first, &last);
            usage.written = self.window(self.object(slot), first, &last);
        }
        self.note_guard(&last, &self.object(slot).stop.clone());
        let step = Step::Serve(vec![slot], vec![slot], usage);
        self.insist(step, |path, _| {
            path.outside_object(slot, first, &last, writes)
        })
    }

    fn on_block(&mut self, service: Service, pointer: &Term) -> bool {
        let slot_where = |test: &dyn Fn(&Resource) -> bool| {
            let found = self
                .state
                .memory
                .iter()
                .find(|(_, resource)| test(resource));
            found.map(|(slot, _)| *slot)
        };
        let is_at = |first: &Term| self.holds(&equal(first, pointer));
        let block = slot_where(&|r| matches!(r, Resource::Block(first, _) if is_at(first)));
        let object = slot_where(&|r| r.as_object().is_some_and(|o| is_at(&o.start)));
        let takes = match (service, object, block) {
            (Service::Measure, _, Some(block)) => vec![block],
            (_, Some(object), Some(block)) => vec![object, block],
            _ => {
                self.gaps.push(Gap::no_block());
                return false;
            }
        };
        let step = Step::Serve(takes.clone(), Vec::new(), Usage::default());
        let goes_on = self.insist(step, |_, _| Gap::no_block());
        if service == Service::Release {
            self.refill(&takes);
        }
        goes_on
    }

    /// Moves the last block into the slots of a freed one. After `realloc`, memory then has the
    /// shape that it had before.
    fn refill(&mut self, freed: &[Slot]) -> Option<()> {
        let blocks = self
            .state
            .memory
            .iter()
            .filter_map(|(slot, resource)| match resource {
                Resource::Block(first, _) => Some((*slot, first)),
                _ => None,
            });
        let (block, first) = blocks.max_by_key(|(slot, _)| *slot)?;
        let (object, _) = self.objects().find(|(_, object)| object.start == *first)?;
        (block > *freed.last()?).then_some(())?;
        let step = Step::UseReshape(Reshape::Reslot, vec![object, block], freed.to_vec());
        self.attempt(step).ok()
    }
}
