//! Words of 64 bits as functions of the input's bytes, and how SMT-LIB spells them.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use crashproof_emulator::Op;

use super::summary::{Bounds, Support, bounds};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Term(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Constant(u64),
    /// The byte at this offset of the input.
    Byte(usize),
    /// What an instruction computes; for a branch, 1 if it is taken.
    Apply(Op, Term, Term),
}

/// Equal terms are one, and each comes after its operands.
#[derive(Default)]
pub(super) struct Terms {
    nodes: Vec<(Node, Support, Bounds)>,
    known: HashMap<Node, Term>,
}

impl Terms {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    fn intern(&mut self, node: Node, support: Support, bounds: Bounds) -> Term {
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push((node, support, bounds));
            Term(self.nodes.len() as u32 - 1)
        })
    }

    pub fn constant(&mut self, value: u64) -> Term {
        self.intern(Node::Constant(value), Support::default(), (value, value))
    }

    /// `number` counts the bytes that vary.
    pub fn byte(&mut self, number: usize, offset: usize) -> Term {
        self.intern(Node::Byte(offset), Support::of(number), (0, 255))
    }

    pub fn apply(&mut self, op: Op, a: Term, b: Term) -> Term {
        let [x, y] = [a, b].map(|term| self.nodes[term.0 as usize].2);
        match (op, bounds(op, x, y)) {
            (Op::Add | Op::Or | Op::Sll | Op::Srl | Op::Sra, _) if y == (0, 0) => a,
            (Op::Add | Op::Or, _) if x == (0, 0) => b,
            (_, (low, high)) if low == high => self.constant(low),
            (_, bounds) => self.intern(
                Node::Apply(op, a, b),
                self.support(a).with(self.support(b)),
                bounds,
            ),
        }
    }

    pub fn with_constant(&mut self, op: Op, a: Term, b: u64) -> Term {
        let b = self.constant(b);
        self.apply(op, a, b)
    }

    pub fn varies(&self, term: Term) -> bool {
        self.support(term) != Support::default()
    }

    /// The bytes that a term depends on.
    pub fn support(&self, term: Term) -> Support {
        self.nodes[term.0 as usize].1
    }

    /// Commands that ask for bytes which make all these terms nonzero, unless they weigh more than
    /// `most`. Byte N is named `bN`.
    pub fn query(&self, conditions: &[Term], most: usize) -> Option<String> {
        let (mut needed, mut pending, mut weight) = (BTreeSet::new(), conditions.to_vec(), 0);
        while let Some(term) = pending.pop() {
            if needed.insert(term)
                && let Node::Apply(op, a, b) = self.nodes[term.0 as usize].0
            {
                pending.extend([a, b]);
                weight += weight_of(op);
            }
            (weight <= most).then_some(())?;
        }
        let (mut text, mut names, mut bindings) = (String::new(), String::new(), String::new());
        for Term(number) in &needed {
            let value = match self.nodes[*number as usize].0 {
                Node::Constant(value) => format!("#x{value:016x}"),
                Node::Byte(offset) => {
                    writeln!(text, "(declare-const b{offset} (_ BitVec 8))").ok()?;
                    write!(names, " b{offset}").ok()?;
                    format!("((_ zero_extend 56) b{offset})")
                }
                Node::Apply(op, a, b) => spelled(op, &format!("t{}", a.0), &format!("t{}", b.0)),
            };
            writeln!(bindings, "(let ((t{number} {value}))").ok()?;
        }
        let nonzero = conditions
            .iter()
            .map(|term| format!(" (distinct t{} (_ bv0 64))", term.0));
        let (all, ends) = (nonzero.collect::<String>(), ")".repeat(needed.len()));
        Some(format!(
            "{text}(assert {bindings}(and true{all}){ends})\n(check-sat)\n(get-value ({names}))\n"
        ))
    }
}

/// About how many times as many gates an operation takes as a sum.
fn weight_of(op: Op) -> usize {
    match op {
        Op::Mulh | Op::Mulhsu | Op::Mulhu | Op::Div | Op::Divu | Op::Rem | Op::Remu => 2000,
        Op::Mul | Op::Divw | Op::Divuw | Op::Remw | Op::Remuw => 400,
        Op::Mulw => 100,
        _ => 1,
    }
}

fn spelled(op: Op, a: &str, b: &str) -> String {
    let plain = |name| format!("({name} {a} {b})");
    let test = |name| format!("(ite ({name} {a} {b}) (_ bv1 64) (_ bv0 64))");
    let shift = |name| format!("({name} {a} (bvand {b} (_ bv63 64)))");
    let low = |word: &str| format!("((_ extract 31 0) {word})");
    let short = |name, b: &str| format!("((_ sign_extend 32) ({name} {} {}))", low(a), low(b));
    let short_shift = |name| short(name, &format!("(bvand {b} (_ bv31 64))"));
    let high = |x, y| {
        format!("((_ extract 127 64) (bvmul ((_ {x}_extend 64) {a}) ((_ {y}_extend 64) {b})))")
    };
    // SMT-LIB differs from RISC-V only in the signed quotient by zero.
    let unless_zero = |divisor: String, quotient| {
        format!("(ite (= {divisor} (bvxor {divisor} {divisor})) (bvnot (_ bv0 64)) {quotient})")
    };
    match op {
        Op::Add => plain("bvadd"),
        Op::Sub => plain("bvsub"),
        Op::And => plain("bvand"),
        Op::Or => plain("bvor"),
        Op::Xor => plain("bvxor"),
        Op::Mul => plain("bvmul"),
        Op::Div => unless_zero(b.to_owned(), plain("bvsdiv")),
        Op::Divu => plain("bvudiv"),
        Op::Rem => plain("bvsrem"),
        Op::Remu => plain("bvurem"),
        Op::Sll => shift("bvshl"),
        Op::Srl => shift("bvlshr"),
        Op::Sra => shift("bvashr"),
        Op::Mulh => high("sign", "sign"),
        Op::Mulhsu => high("sign", "zero"),
        Op::Mulhu => high("zero", "zero"),
        Op::Addw => short("bvadd", b),
        Op::Subw => short("bvsub", b),
        Op::Mulw => short("bvmul", b),
        Op::Divw => unless_zero(low(b), short("bvsdiv", b)),
        Op::Divuw => short("bvudiv", b),
        Op::Remw => short("bvsrem", b),
        Op::Remuw => short("bvurem", b),
        Op::Sllw => short_shift("bvshl"),
        Op::Srlw => short_shift("bvlshr"),
        Op::Sraw => short_shift("bvashr"),
        Op::Beq => test("="),
        Op::Bne => test("distinct"),
        Op::Slt | Op::Blt => test("bvslt"),
        Op::Sltu | Op::Bltu => test("bvult"),
        Op::Bge => test("bvsge"),
        Op::Bgeu => test("bvuge"),
        _ => unreachable!("{op:?} computes nothing"),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::Z3;

    #[test]
    fn z3_and_the_emulator_agree_on_every_operation() {
        use Op::*;
        #[rustfmt::skip]
        let ops = [
            Add, Sub, And, Or, Xor, Sll, Srl, Sra, Slt, Sltu, Mul, Mulh, Mulhsu, Mulhu, Div, Divu,
            Rem, Remu, Addw, Subw, Sllw, Srlw, Sraw, Mulw, Divw, Divuw, Remw, Remuw,
            Beq, Bne, Blt, Bge, Bltu, Bgeu,
        ];
        let words = [0, 33, 1 << 31, 1 << 63, !0, 0x1234_5678_9abc_def0];
        let z3 = Z3::find().expect("scripts/setup installs z3");
        for op in ops {
            let mut terms = Terms::default();
            let byte = terms.byte(0, 3);
            let mut conditions = vec![terms.with_constant(Beq, byte, 7)];
            for (a, b) in words.iter().flat_map(|a| words.map(|b| (*a, b))) {
                let expected = op.compute(a, b).or(op.decide(a, b).map(u64::from));
                // A constant in disguise, which no bounds can fold.
                let nothing = terms.with_constant(Sub, byte, 7);
                let a = terms.with_constant(Add, nothing, a);
                let result = terms.with_constant(op, a, b);
                conditions.push(terms.with_constant(Beq, result, expected.unwrap()));
            }
            let query = terms.query(&conditions, usize::MAX).unwrap();
            let answers = z3.solve(&[query], Duration::from_secs(60), || false);
            assert_eq!(answers.unwrap(), [[(3, 7)]], "{op:?}");
        }
    }
}
