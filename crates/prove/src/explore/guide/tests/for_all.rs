//! "For all i below k, byte i is below 16", where `classify` writes the bytes and `tally` indexes
//! a table with them. The guide supplies the label of the first loop, extends the fact at each
//! store, and instantiates it at each load of the second loop.

use crashproof_binary::{Expr, Micro, Register};
use crashproof_logic::{
    Edit, Ending, Fact, Label, Law, Name, Note, Relation, Reshape, Saying, Sketch, Slot, Step,
    Term, Var, between, le, reads,
};

use super::{Case, Guide, instructions, place};
use crate::explore::{Explorer, Leaf};
use crate::path::{Gap, Path, Subject, anchor};

const TABLE_SIZE: i128 = 16;

/// None of the first `count` bytes of `contents` lies beyond the table.
fn all_small(contents: &Term, count: &Term) -> Fact {
    let [bytes, length, index, byte] = [1, 2, 3, 4].map(|n| Term::var(Var(n)));
    let mut body = between(TABLE_SIZE, &byte, 255);
    body.extend([
        le(&Term::ZERO, &index),
        le(&(&index + 1), &length),
        reads(1, &bytes, &index, &byte),
    ]);
    Fact::Never(vec![contents.clone(), count.clone()], 2, body)
}

/// The position of the first note that gives the contents of an object from `from` on, and those.
fn contents(path: &Path, slot: Slot, from: &Term) -> (usize, Term) {
    let notes = path.object(slot).notes.iter().enumerate();
    let mut found = notes.filter_map(|(index, note)| match &note.says {
        Saying::Contents(number, _) if note.from == *from => Some((index, number.clone())),
        _ => None,
    });
    found.next().unwrap()
}

/// The object that the load or store at `pc` touches, its start, and the address.
fn access(path: &Path, pc: u64) -> (Slot, Term, Term) {
    let Some(Micro::Load { address, .. } | Micro::Store { address, .. }) =
        path.subject.program.fetch(pc)
    else {
        panic!("no access");
    };
    let address = path.state.simple_value(&address).unwrap();
    let (slot, _) = anchor(&path.state.memory, &address).unwrap();
    (slot, path.object(slot).start.clone(), address)
}

fn reshape(path: &mut Path, rule: Reshape, takes: &[Slot], puts: &[Slot]) {
    let step = Step::UseReshape(rule.clone(), takes.to_vec(), puts.to_vec());
    assert!(path.attempt(step).is_ok(), "{rule:?}");
}

fn close<'a>(explorer: &mut Explorer<'a, '_>, leaf: Leaf<'a>, counterexample: &[Term]) {
    if let Some(possible) = explorer.refute(leaf, counterexample) {
        let (what, missing) = ("an index may be too large".into(), String::new());
        explorer.give_up(possible, Gap { what, missing });
    }
}

struct Quantifier {
    /// The first and the last instruction of the first loop, and the registers that it advances.
    head: u64,
    latch: u64,
    strides: Vec<(Register, i128)>,
    store: u64,
    load: u64,
    /// The first loop's label, and the slots of the array's written and unwritten parts.
    label: Option<(Name, Label)>,
    parts: [Slot; 2],
}

fn quantifier<'a>(subject: Subject<'a>) -> Option<Box<dyn Guide<'a>>> {
    let code = instructions(subject, "classify");
    let (head, latch) = code.iter().find_map(|(pc, micro)| match micro {
        Micro::IfEqual { yes, no, .. } if yes.min(no) < pc => Some((*yes.min(no), *pc)),
        _ => None,
    })?;
    let stride = |(pc, micro): &(u64, Micro)| match micro {
        Micro::Assign {
            register,
            value: Expr::Add(old, step),
            ..
        } if (head..latch).contains(pc) && **old == Expr::Reg(*register) => match **step {
            Expr::Const(step) => Some((*register, step)),
            _ => None,
        },
        _ => None,
    };
    Some(Box::new(Quantifier {
        head,
        latch,
        strides: code.iter().filter_map(stride).collect(),
        store: place(subject, "classify", |m| {
            matches!(m, Micro::Store { size: 1, .. })
        }),
        load: place(subject, "tally", |m| {
            matches!(m, Micro::Load { size: 1, .. })
        }),
        label: None,
        parts: [Slot(0); 2],
    }))
}

impl Quantifier {
    /// The label has two parameters: the number of rounds so far, and the bytes that they wrote.
    fn sketch(&self, path: &Path) -> Sketch {
        let [count, bytes] = [0, 1].map(|n| Term::var(path.state.next_var.advance(n)));
        let (array, start, _) = access(path, self.store);
        let says = Saying::Contents(bytes.clone(), start.clone());
        let written = Note::new(&start, &(&start + &count), says);
        let edit = |(slot, _): &(Slot, _)| match *slot == array {
            true => Edit::Edit(array, Vec::new(), vec![written.clone()]),
            false => Edit::Keep(*slot),
        };
        let is_fixed = |register: &Register| self.strides.iter().all(|(r, _)| r != register);
        let advanced =
            |(r, step): &(Register, i128)| (*r, &count * *step + path.register(*r).unwrap());
        Sketch {
            parameters: 2,
            pc: path.state.pc.clone(),
            kept_registers: Register::CALLEE_SAVED
                .into_iter()
                .filter(is_fixed)
                .collect(),
            changed_registers: self.strides.iter().map(advanced).collect(),
            edits: path.state.memory.iter().map(edit).collect(),
            facts: vec![
                le(&Term::ZERO, &count),
                le(&(&written.until + 1), &path.object(array).stop),
                all_small(&bytes, &count),
            ],
        }
    }

    fn enter<'a>(&mut self, explorer: &mut Explorer<'a, '_>, leaf: Leaf<'a>) -> Leaf<'a> {
        let [mut leaf, counterexample] =
            explorer.suppose(leaf, all_small(&Term::ZERO, &Term::ZERO));
        close(explorer, counterexample, &[]);
        // The register that will hold each byte may be a saved one.
        let mut sketch = self.sketch(&leaf.path);
        let code = instructions(leaf.path.subject, "classify");
        let in_loop = code
            .iter()
            .filter(|(pc, _)| (self.head..self.latch).contains(pc));
        for (_, micro) in in_loop {
            if let Micro::Assign { register, .. } | Micro::Load { register, .. } = micro {
                sketch.kept_registers.retain(|kept| kept != register);
            }
        }
        let (name, state) = (explorer.fresh_name(), &mut leaf.path.state);
        let label = state.label(state.next_var, &sketch).unwrap();
        let body = state.enter(&label.entry, &[], &[name]);
        let body = leaf.path.continued(body);
        self.label = Some((name, label));
        let checkpoint = explorer.tree.checkpoint(leaf);
        let entry = explorer.tree.resume(checkpoint);
        self.jump(explorer, entry, vec![Term::ZERO; 2]);
        explorer.tree.define(checkpoint.node, name, sketch, body)
    }

    fn jump<'a>(&self, explorer: &mut Explorer<'a, '_>, leaf: Leaf<'a>, arguments: Vec<Term>) {
        let (name, label) = self.label.as_ref().unwrap();
        let (goals, _) = leaf.path.state.arrive(*name, label, &arguments).unwrap();
        let proofs = leaf.path.prove_all(&goals).unwrap();
        explorer
            .tree
            .finish(leaf, Ending::Goto(*name, arguments, proofs));
    }

    /// The store then touches another object than the one whose contents are known.
    fn set_aside(&mut self, path: &mut Path) {
        let (array, _, address) = access(path, self.store);
        self.parts = [array, path.free_slots(1)[0]];
        reshape(path, Reshape::SplitAt(address), &[array], &self.parts);
    }

    /// Names the bytes up to the stored one. A large one among them is that one or an older one.
    fn extend<'a>(&self, explorer: &mut Explorer<'a, '_>, mut leaf: Leaf<'a>) -> Leaf<'a> {
        let (path, array) = (&mut leaf.path, self.parts[0]);
        reshape(path, Reshape::Merge, &self.parts, &[array]);
        let (_, start, address) = access(path, self.store);
        let (old, _) = contents(path, array, &start);
        let (stored, value) = contents(path, array, &address);
        let [bytes, index, byte] = [0, 1, 2].map(|n| Term::var(path.state.next_var.advance(n)));
        assert!(path.reshape(Reshape::NameBytes(start.clone(), &address + 1), array));
        let count = &address - &start;
        let [extended, found] = explorer.suppose(leaf, all_small(&bytes, &(&count + 1)));
        let [mut older, mut newest] = explorer.suppose(found, le(&(&index + 1), &count));

        // Each new note comes first, and so moves the others.
        assert!((older.path).reshape(Reshape::Observe(0, &start + &index, 1, byte.clone()), array));
        reshape(&mut older.path, Reshape::Witness(old + 2, 0), &[array], &[]);
        close(explorer, older, &[index.clone(), byte.clone()]);

        reshape(
            &mut newest.path,
            Reshape::Witness(0, stored + 1),
            &[array],
            &[],
        );
        assert!((newest.path).law(Law::Functional(
            Relation::Reads(1),
            bytes,
            index,
            byte,
            value
        )));
        close(explorer, newest, &[]);
        extended
    }

    fn instantiate<'a>(&self, explorer: &mut Explorer<'a, '_>, mut leaf: Leaf<'a>) -> Leaf<'a> {
        let path = &mut leaf.path;
        let (array, start, address) = access(path, self.load);
        let (note, bytes) = contents(path, array, &start);
        let (index, byte) = (&address - &start, Term::var(path.state.next_var));
        assert!(path.law(Law::ReadResult(1, bytes, index.clone())));
        assert!(path.reshape(Reshape::Observe(note, address, 1, byte.clone()), array));
        let [small, large] = explorer.suppose(leaf, Fact::Ge(-&byte + (TABLE_SIZE - 1)));
        close(explorer, large, &[index, byte]);
        small
    }
}

impl<'a> Guide<'a> for Quantifier {
    fn after(
        &mut self,
        explorer: &mut Explorer<'a, '_>,
        pc: u64,
        mut leaf: Leaf<'a>,
    ) -> Vec<Leaf<'a>> {
        let next = leaf.path.state.address();
        if next == Some(self.head) && pc == self.latch {
            let (array, start, address) = access(&leaf.path, self.store);
            let (_, bytes) = contents(&leaf.path, array, &start);
            self.jump(explorer, leaf, vec![address - start, bytes]);
            return Vec::new();
        } else if next == Some(self.head) {
            leaf = self.enter(explorer, leaf);
        } else if next == Some(self.store) {
            self.set_aside(&mut leaf.path);
        } else if pc == self.store {
            leaf = self.extend(explorer, leaf);
        } else if next == Some(self.load) {
            leaf = self.instantiate(explorer, leaf);
        }
        vec![leaf]
    }
}

#[test]
fn a_fact_about_all_entries_outlives_its_loop() {
    let case = Case {
        file: "cases/guided/indices.c",
        guide: quantifier,
        lemmas: None,
    };
    case.is_proved_but_for("an index may be too large");
}
