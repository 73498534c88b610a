//! Arrays whose elements hints speak of. One note names the contents of the whole variable or block.
//! A load is then a call of `item`, and a write gives new contents, which agree with the old elsewhere.

use crashproof_binary::View;
use crashproof_hints::{Claim, ITEM, array, yields};
use crashproof_logic::{
    Fact, Int, Note, Reshape, Saying, Script, Slot, Term, Var, Window, in_note, le, value_at,
};

use super::Path;

/// A table in the binary of at most so many elements is known element by element.
const LONGEST_TABLE: u32 = 64;
/// A note of at most so many bytes holds one value.
const WIDEST_VALUE: i128 = 16;

/// The contents and the origin, if the note names an array.
pub(crate) fn as_array(note: &Note) -> Option<(&Term, &Term)> {
    let is_value =
        (note.from.gap(&note.until)).is_some_and(|size| size.is_positive() && size <= WIDEST_VALUE);
    match &note.says {
        Saying::Contents(contents, origin) if !is_value => Some((contents, origin)),
        _ => None,
    }
}

fn size_of(view: View) -> Int {
    Int::from(view.bits / 8)
}

fn exactly(term: &Term, divisor: &Int) -> Option<Term> {
    term.divide(divisor).filter(|_| term.divisible(divisor))
}

/// An array that is being written to.
pub(super) struct Rewriting {
    slot: Slot,
    whole: Note,
    pub window: Window,
}

impl Path<'_> {
    fn position_of(&self, slot: Slot, note: &Note) -> Option<usize> {
        self.object(slot)
            .notes
            .iter()
            .position(|other| other == note)
    }

    fn lies_in(&self, note: &Note, first: &Term, last: &Term) -> bool {
        in_note(note, first, last)
            .iter()
            .all(|fact| self.holds(fact))
    }

    /// The note of the array that provably holds some bytes.
    pub(super) fn array_around(&self, slot: Slot, first: &Term, last: &Term) -> Option<Note> {
        let mut notes = self
            .object(slot)
            .notes
            .iter()
            .filter(|_| self.subject.is_hinted);
        notes
            .find(|note| as_array(note).is_some() && self.lies_in(note, first, last))
            .cloned()
    }

    /// The ends of the variable or the block that a pointer points into.
    fn extent_around(&self, slot: Slot, pointer: &Term) -> Option<(Term, Term)> {
        let object = self.object(slot);
        let mark = &object.notes[self.addressable(object, pointer, &(pointer + 1))?];
        // A global's redzone follows it, so its range may begin with data that has none.
        let last = mark
            .until
            .as_constant()
            .and_then(|until| (until - 1).to_u64());
        let global = last.and_then(|last| self.subject.debug.variable_at(last));
        let first = global
            .map(|symbol| Term::constant(symbol.start))
            .filter(|g| mark.from.at_most(g));
        Some((first.unwrap_or(mark.from.clone()), mark.until.clone()))
    }

    pub fn extent_of(&self, pointer: &Term) -> Option<(Term, Term)> {
        self.extent_around(self.locate(pointer, pointer)?, pointer)
    }

    /// The contents of what a pointer points into, and which element it points to.
    pub(super) fn array_at(
        &mut self,
        slot: Slot,
        pointer: &Term,
        view: View,
    ) -> Option<(Term, Term)> {
        let (first, last) = self.extent_around(slot, pointer)?;
        let position = exactly(&(pointer - &first), &size_of(view))?;
        Some((self.contents_of(slot, &first, &last, Some(view))?, position))
    }

    /// Names the contents of a range, unless a note does.
    pub(super) fn contents_of(
        &mut self,
        slot: Slot,
        first: &Term,
        last: &Term,
        view: Option<View>,
    ) -> Option<Term> {
        let notes = || self.object(slot).notes.iter();
        let own = notes().find(|n| {
            n.from == *first && n.until == *last && as_array(n).is_some_and(|a| a.1 == first)
        });
        if let Some((contents, _)) = own.and_then(as_array) {
            return Some(contents.clone());
        }
        let contents = Term::var(self.state.next_var);
        let whole = Note::new(
            first,
            last,
            Saying::Contents(contents.clone(), first.clone()),
        );
        as_array(&whole)?;
        let overlaps = |note: &&Note| {
            !note.is_addressable()
                && !self.holds(&le(&note.until, first))
                && !self.holds(&le(last, &note.from))
        };
        let parts: Vec<Note> = notes().filter(overlaps).cloned().collect();
        let pieces =
            notes().filter(|note| overlaps(note) || self.lies_in(&whole, &note.from, &note.until));
        let earlier = pieces
            .filter_map(as_array)
            .flat_map(|(old, _)| self.beyond.views_of(old));
        let mut views: Vec<View> = earlier.chain(view).collect();
        views.sort();
        views.dedup();

        self.reshape(Reshape::NameBytes(first.clone(), last.clone()), slot)
            .then_some(())?;
        for (part, view) in parts
            .iter()
            .flat_map(|part| views.iter().map(move |view| (part, *view)))
        {
            self.carry_over(slot, &whole, part, view);
        }
        let is_replaced = |note: &Note| {
            *note != whole
                && matches!(note.says, Saying::Contents(..))
                && self.lies_in(&whole, &note.from, &note.until)
        };
        let replaced: Vec<Note> = self
            .object(slot)
            .notes
            .iter()
            .filter(|n| is_replaced(n))
            .cloned()
            .collect();
        self.forget_values(slot, |note| replaced.contains(note));
        Some(contents)
    }

    /// Says of the elements of `whole` what another note says of their bytes.
    fn carry_over(&mut self, slot: Slot, whole: &Note, part: &Note, view: View) -> Option<()> {
        let size = size_of(view);
        match &part.says {
            Saying::Contents(..) if as_array(part).is_none() => {
                let (_, _, width) = value_at(self.object(slot), self.position_of(slot, part)?)?;
                (Int::from(width) == size).then_some(())?;
                self.state_element(slot, whole, self.position_of(slot, part)?, view)
                    .map(drop)
            }
            Saying::Image(_) => {
                let count = whole.from.gap(&whole.until)?.div_floor(&size).to_u32()?;
                for index in (0..count).filter(|_| count <= LONGEST_TABLE) {
                    let address = &whole.from + &size * i128::from(index);
                    let recall = Reshape::Recall(
                        self.position_of(slot, part)?,
                        address,
                        view.bits as u8 / 8,
                    );
                    self.reshape(recall, slot).then_some(())?;
                    self.state_element(slot, whole, 0, view)?;
                }
                Some(())
            }
            Saying::Contents(..) | Saying::Filled(_) => self.state_range(slot, whole, part, view),
            _ => None,
        }
    }

    /// From the note of one element to a call. Gives the call's operands and its result.
    fn state_element(
        &mut self,
        slot: Slot,
        whole: &Note,
        index: usize,
        view: View,
    ) -> Option<Vec<Term>> {
        let (note, number, _) = value_at(self.object(slot), index)?;
        let (number, (contents, origin)) = (number.clone(), as_array(whole)?);
        let position = exactly(&(&note.from - origin), &size_of(view))?;
        let spans = self.multiple(View::unsigned(view.bits), &number);
        let own_spans = self.multiple(view, &number);
        let value = &number - &own_spans * view.span();
        self.reshape(
            Reshape::Rewrap(index, number - &spans * view.span(), spans.clone()),
            slot,
        )
        .then_some(())?;
        let witness = Reshape::Witness(self.position_of(slot, whole)?, 0);
        self.reshape(witness, slot).then_some(())?;
        let arguments = vec![
            contents.clone(),
            position.clone(),
            value.clone(),
            own_spans - spans,
        ];
        self.lemma(Claim::Decode(view), arguments)?;
        Some(vec![value, array(contents, view), position])
    }

    /// With the range of its type, which a call that a hint has named may lack.
    pub(super) fn element(&mut self, contents: &Term, view: View, position: &Term) -> Option<Term> {
        let operands = [array(contents, view), position.clone()];
        let value = self.call(ITEM, &operands)?;
        let ends = [view.lowest(), view.lowest() + view.span() - 1].map(Term::constant);
        if !self.holds(&le(&ends[0], &value)) || !self.holds(&le(&value, &ends[1])) {
            let same = self.lemma(
                Claim::Select(view),
                vec![contents.clone(), position.clone()],
            )?;
            let both = [[value.clone(), same], operands].concat();
            self.lemma(Claim::Functional(ITEM, 2), both)?;
        }
        Some(value)
    }

    /// From a call to a note, which comes first.
    fn note_element(
        &mut self,
        slot: Slot,
        whole: &Note,
        position: &Term,
        view: View,
    ) -> Option<Term> {
        let (contents, origin) = as_array(whole)?;
        let value = self.element(contents, view, position)?;
        let spans = self.lemma(
            Claim::Encode(view),
            vec![contents.clone(), position.clone(), value.clone()],
        )?;
        let (address, number) = (
            origin + position * &size_of(view),
            &value + &spans * view.span(),
        );
        let observe = Reshape::Observe(
            self.position_of(slot, whole)?,
            address,
            view.bits / 8,
            number,
        );
        (self.reshape(observe, slot)
            && self.reshape(Reshape::Rewrap(0, value.clone(), spans), slot))
        .then_some(value)
    }

    /// That the elements of `whole` within `part` are those of its array, or its filling.
    fn state_range(&mut self, slot: Slot, whole: &Note, part: &Note, view: View) -> Option<()> {
        let (size, (contents, origin)) = (size_of(view), as_array(whole)?);
        let v = |number| Term::var(Var(number));
        let (index, new, old) = (v(7), v(8), v(9));
        let mut body = vec![
            yields(ITEM, &[v(1), index.clone()], &new),
            Fact::Ne(&new - &old),
        ];
        for (low, high) in [(Term::ZERO, v(2)), (v(3), v(4))] {
            body.extend([
                le(&low, &(&index * &size)),
                le(&((&index + 1) * &size), &high),
            ]);
        }
        let mut arguments = vec![
            array(contents, view),
            &whole.until - origin,
            &part.from - origin,
            &part.until - origin,
        ];
        let earlier = as_array(part)
            .map(|(old, own)| Some([array(old, view), exactly(&(origin - own), &size)?]));
        let count = match earlier {
            Some(earlier) => {
                arguments.extend(earlier?);
                body.insert(1, yields(ITEM, &[v(5), &index + v(6)], &old));
                3
            }
            None => {
                let filling = crashproof_logic::noted_value(
                    self.subject.program,
                    &part.says,
                    origin,
                    view.bits as u8 / 8,
                )?;
                arguments.extend([
                    crashproof_logic::wrap_constant(view, filling.as_constant()?).into(),
                    Term::ZERO,
                ]);
                body[1] = Fact::Ne(&new - v(5));
                2
            }
        };
        let (found, shift) = (self.state.next_var, arguments[5].clone());
        let refute = |mut path: Self| -> Option<Script> {
            let index = Term::var(found);
            if count == 3 {
                path.note_element(slot, part, &(&index + shift), view)?;
            } else {
                let recall = Reshape::Recall(
                    path.position_of(slot, part)?,
                    origin + index * &size,
                    view.bits as u8 / 8,
                );
                path.reshape(recall, slot).then_some(())?;
            }
            let stated = path.state_element(slot, whole, 0, view)?;
            path.lemma(
                Claim::Functional(ITEM, 2),
                [vec![found.advance(1).into()], stated].concat(),
            )?;
            path.absurd()
        };
        self.aside(&Fact::Never(arguments, count, body), refute)
            .then(|| self.beyond.mark_frame(contents))
    }

    /// If an address holds an element of an array, gives its value a note, which comes first.
    pub(super) fn read_element(&mut self, slot: Slot, address: &Term, view: View) -> Option<Term> {
        let whole = self.array_around(slot, address, &(address + size_of(view)))?;
        let (contents, origin) = as_array(&whole)?;
        let mut views = self.beyond.views_of(contents).into_iter();
        let view = views.find(|known| known.bits == view.bits).unwrap_or(view);
        let value = self.note_element(
            slot,
            &whole,
            &exactly(&(address - origin), &size_of(view))?,
            view,
        )?;
        self.consult(&value);
        Some(value)
    }

    /// If a write lies in an array, sets apart what lies before and after it.
    pub(super) fn begin_rewriting(
        &mut self,
        slot: Slot,
        first: &Term,
        last: &Term,
    ) -> Option<Rewriting> {
        let whole = self.array_around(slot, first, last)?;
        for (from, until) in [(&whole.from, first), (last, &whole.until)] {
            let piece =
                Reshape::Narrow(self.position_of(slot, &whole)?, from.clone(), until.clone());
            self.reshape(piece, slot).then_some(())?;
        }
        let window = Window {
            bounds: Some((whole.from.clone(), whole.until.clone())),
            spared: vec![(0, false), (1, true)],
        };
        Some(Rewriting {
            slot,
            whole,
            window,
        })
    }

    pub(super) fn finish_rewriting(&mut self, Rewriting { slot, whole, .. }: Rewriting) {
        self.contents_of(slot, &whole.from, &whole.until, None);
    }

    /// Makes an array that has been copied into a block, as by `realloc`, reach the block's end.
    pub(super) fn extend_copied_array(&mut self, slot: Slot) {
        let object = self.object(slot).clone();
        let is_copied = |note: &Note| as_array(note).is_some() && note.from == object.start;
        if self.subject.is_hinted && slot != super::STACK && object.notes.iter().any(is_copied) {
            self.contents_of(slot, &object.start, &object.stop, None);
        }
    }
}
