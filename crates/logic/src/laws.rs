//! Laws of arithmetic beyond sums. Mirrors `Laws.v`; fields are in the order of its arguments.

use crashproof_binary::{MODULUS, Operator};

use crate::{Effect, Fact, Int, Relation, Term, Var, between, equal, le, operates, reads, require};

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Law {
    Have(Fact),
    /// Names a term.
    Define(Term),
    /// `t, d`: names `t / d`.
    Quotient(Term, Int),
    /// `op, x, y`: names a result.
    Result(Operator, Term, Term),
    /// `size, contents, index`: names a read.
    ReadResult(u32, Term, Term),
    /// `relation, x, y, z, other`: equal operands give equal results.
    Functional(Relation, Term, Term, Term, Term),
    /// `op, x, y, z`.
    Commute(Operator, Term, Term, Term),
    /// `op, x, c, q`: a shift, division or high product by `c`, from its quotient `q`.
    ByConstant(Operator, Term, Int, Term),
    /// `x, y, less`.
    Compare(Term, Term, bool),
    /// `x, y, z`.
    CompareBounds(Term, Term, Term),
    /// `x, c, quotients`: `x & c`, from `x / 2^k` at each `k` where the bits of `c` change.
    Mask(Term, Int, Vec<Term>),
    /// `x, y, z`: or and exclusive or, from and.
    FromAnd(Term, Term, Term),
    /// `x, y, z`.
    AndBelow(Term, Term, Term),
    /// `x, y, z, signed, k`: bit operations stay within `k` bits.
    AndWithin(Term, Term, Term, bool, u32),
    /// `q, y, k`: `2^k * q` shares no bit with a small `y`.
    AndDisjoint(Term, Term, u32),
    /// `x, y, z, zero`.
    XorZero(Term, Term, Term, bool),
    /// `x, y, z, a, b, x_above, y_above`: the sign of `(x - a) * (y - b)`.
    ProductSign(Term, Term, Term, Int, Int, bool, bool),
    /// `x, y, z, other, product, j, k, c`: `x * (j * y + k * other + c)`.
    Distribute(Term, Term, Term, Term, Term, Int, Int, Int),
    /// `x, y, q`: names `y * q`.
    Division(Term, Term, Term),
    /// `x, y, z`.
    ShiftBelow(Term, Term, Term),
    /// `x, y, z, low, high`: names `2^y` for a left shift.
    Power(Term, Term, Term, u32, u32),
    /// `x, y, z, q`: the high word of the product `z`.
    HighProduct(Term, Term, Term, Term),
    /// `x, y, z, xh, yh, zh, k`: and, from the low `k` bits and the others.
    AndSplit(Term, Term, Term, Term, Term, Term, u32),
    /// `x, y, z, p`: a right shift divides by the power `p`.
    ShiftDivides(Term, Term, Term, Term),
    /// `x, y, q, r`: division rounds towards zero.
    Negated(Term, Term, Term, Term),
    /// `a, b, p, q, r`: `2^a * 2^b = 2^(a + b)`.
    PowerSum(Term, Term, Term, Term, Term),
}

pub fn is_quotient(term: &Term, divisor: &Int, quotient: &Term) -> Vec<Fact> {
    between(0, &(term - quotient * divisor), divisor - 1)
}

pub(crate) fn implies(needed: impl Into<Vec<Fact>>, given: impl Into<Vec<Fact>>) -> Option<Effect> {
    Some(Effect::demands(needed.into()).giving(given.into()))
}

/// `2^k`, for an exponent small enough to compute with.
fn power(k: u32) -> Option<Int> {
    (k <= 128).then(|| Int::pow2(k))
}

fn by_constant(op: Operator, x: &Term, c: &Int, q: &Term) -> Option<Effect> {
    let result = |z: &Term| [operates(op, x, &Term::constant(c), z)];
    match op {
        Operator::ShiftLeft => implies([], result(&(x * &power(c.to_u32()?)?))),
        Operator::ShiftRight => implies(is_quotient(x, &power(c.to_u32()?)?, q), result(q)),
        Operator::MulHigh => implies(is_quotient(&(x * c), &MODULUS.into(), q), result(q)),
        Operator::Mul => implies([], result(&(x * c))),
        Operator::Quot | Operator::Rem if c.is_positive() => {
            let z = if op == Operator::Quot {
                q.clone()
            } else {
                x - q * c
            };
            implies(
                [vec![Fact::Ge(x.clone())], is_quotient(x, c, q)].concat(),
                result(&z),
            )
        }
        _ => None,
    }
}

/// How many low bits of `c` equal its lowest, up to 129.
pub fn run_length(c: &Int) -> u32 {
    let even = if (c & 1).is_zero() { c.clone() } else { !c };
    even.trailing_zeros().map_or(129, |zeros| zeros.min(129))
}

/// `x & c`, one run of equal bits of `c` at a time, and what must be proved of the quotients.
pub fn masked(x: &Term, c: &Int, quotients: &[Term]) -> Option<(Term, Vec<Fact>)> {
    let Some((q, quotients)) = quotients.split_first() else {
        return (*c == 0 || *c == -1).then(|| (x * &-c, Vec::new()));
    };
    let run = run_length(c);
    let divisor = Int::pow2(run);
    let (high, goals) = masked(q, &(c >> run), quotients)?;
    let low = (x - q * &divisor) * &(c & 1);
    Some((
        low + high * &divisor,
        [is_quotient(x, &divisor, q), goals].concat(),
    ))
}

pub fn or_from(x: &Term, y: &Term, and: &Term) -> Term {
    x + y - and
}

pub fn xor_from(x: &Term, y: &Term, and: &Term) -> Term {
    x + y - and * 2
}

pub fn law_effect(next: Var, law: &Law) -> Option<Effect> {
    use Operator::{And, Less, Mul, MulHigh, Or, Quot, Rem, ShiftLeft, ShiftRight, Xor};
    let new = &Term::var(next);
    let names = |inputs: &[&Term], needed: Vec<Fact>, given: Vec<Fact>| {
        require(inputs.iter().all(|input| input.scoped(next)))?;
        Some(Effect::demands(needed).naming(given))
    };
    let ge = |term: &Term| Fact::Ge(term.clone());
    let is_power = |exponent: &Term, z: &Term| operates(ShiftLeft, &Term::constant(1), exponent, z);
    match law {
        Law::Have(fact) => implies([fact.clone()], [fact.clone()]),
        Law::Define(t) => names(&[t], vec![], vec![equal(new, t)]),
        Law::Quotient(t, d) => {
            require(d.is_positive())?;
            names(&[t], vec![], is_quotient(t, d, new))
        }
        Law::Result(op, x, y) => names(&[x, y], vec![], vec![operates(*op, x, y, new)]),
        Law::ReadResult(size, contents, index) => {
            require(*size <= 8)?;
            let mut given = vec![reads(*size, contents, index, new)];
            given.extend(between(0, new, Int::pow2(8 * size) - 1));
            names(&[contents, index], vec![], given)
        }
        Law::Functional(Relation::Defined(_), ..) => None,
        Law::Functional(relation, x, y, z, other) => {
            let gives = |z: &Term| Fact::Rel(*relation, vec![x.clone(), y.clone(), z.clone()]);
            implies([gives(z), gives(other)], [equal(z, other)])
        }
        Law::Commute(op, x, y, z) => {
            require(op.modular() || *op == MulHigh)?;
            implies([operates(*op, x, y, z)], [operates(*op, y, x, z)])
        }
        Law::ByConstant(op, x, c, q) => by_constant(*op, x, c, q),
        Law::Compare(x, y, less) => {
            let needed = if *less { le(&(x + 1), y) } else { le(y, x) };
            implies([needed], [operates(Less, x, y, &Term::constant(*less))])
        }
        Law::CompareBounds(x, y, z) => implies([operates(Less, x, y, z)], between(0, z, 1)),
        Law::Mask(x, c, quotients) => {
            let (z, goals) = masked(x, c, quotients)?;
            implies(goals, [operates(And, x, &Term::constant(c), &z)])
        }
        Law::FromAnd(x, y, z) => implies(
            [operates(And, x, y, z)],
            [
                operates(Or, x, y, &or_from(x, y, z)),
                operates(Xor, x, y, &xor_from(x, y, z)),
            ],
        ),
        Law::AndBelow(x, y, z) => implies([operates(And, x, y, z), ge(x)], [ge(z), le(z, x)]),
        Law::AndWithin(x, y, z, signed, k) => {
            let limit = power(*k)?;
            let fits = |t: &Term| between(if *signed { -&limit } else { Int::ZERO }, t, &limit - 1);
            implies(
                [vec![operates(And, x, y, z)], fits(x), fits(y)].concat(),
                [fits(z), fits(&or_from(x, y, z)), fits(&xor_from(x, y, z))].concat(),
            )
        }
        Law::AndDisjoint(q, y, k) => {
            let limit = power(*k)?;
            implies(
                between(0, y, &limit - 1),
                [operates(And, &(q * &limit), y, &Term::ZERO)],
            )
        }
        Law::XorZero(x, y, z, zero) => {
            let test = if *zero { Fact::Eq } else { Fact::Ne };
            implies([operates(Xor, x, y, z), test(z.clone())], [test(x - y)])
        }
        Law::ProductSign(x, y, z, a, b, x_above, y_above) => {
            let signed = |positive: bool, t: Term| Fact::Ge(if positive { t } else { -t });
            implies(
                [
                    operates(Mul, x, y, z),
                    signed(*x_above, x - a),
                    signed(*y_above, y - b),
                ],
                [signed(x_above == y_above, z - x * b - y * a + a * b)],
            )
        }
        Law::Distribute(x, y, z, other, product, j, k, c) => implies(
            [operates(Mul, x, y, z), operates(Mul, x, other, product)],
            [operates(
                Mul,
                x,
                &(y * j + other * k + c),
                &(z * j + product * k + x * c),
            )],
        ),
        Law::Division(x, y, q) => {
            let rest = &(x - new);
            let needed = vec![operates(Quot, x, y, q), ge(x), Fact::Ge(y - 1)];
            let mut given = vec![operates(Mul, y, q, new), operates(Rem, x, y, rest)];
            given.extend([ge(rest), le(&(rest + 1), y), ge(q), le(q, new)]);
            names(&[x, y, q], needed, given)
        }
        Law::ShiftBelow(x, y, z) => implies(
            [operates(ShiftRight, x, y, z), ge(x), ge(y)],
            [ge(z), le(z, x)],
        ),
        Law::Power(x, y, z, low, high) => {
            let needed = [vec![operates(ShiftLeft, x, y, z)], between(*low, y, *high)].concat();
            let mut given = vec![is_power(y, new), operates(Mul, x, new, z)];
            given.extend(between(power(*low)?, new, power(*high)?));
            names(&[x, y, z], needed, given)
        }
        Law::HighProduct(x, y, z, q) => {
            let mut needed = vec![operates(Mul, x, y, z)];
            needed.extend(is_quotient(z, &MODULUS.into(), q));
            implies(needed, [operates(MulHigh, x, y, q)])
        }
        Law::AndSplit(x, y, z, xh, yh, zh, k) => {
            let limit = power(*k)?;
            let whole = |low: &Term, high: &Term| low + high * &limit;
            let mut needed = vec![operates(And, x, y, z), operates(And, xh, yh, zh)];
            needed.extend([x, y].into_iter().flat_map(|t| between(0, t, &limit - 1)));
            let given = operates(And, &whole(x, xh), &whole(y, yh), &whole(z, zh));
            implies(needed, [given])
        }
        Law::ShiftDivides(x, y, z, p) => implies(
            [operates(ShiftRight, x, y, z), is_power(y, p), ge(x), ge(y)],
            [operates(Quot, x, p, z)],
        ),
        Law::Negated(x, y, q, r) => {
            let divides = Fact::Ne(y.clone());
            implies(
                [operates(Quot, x, y, q), operates(Rem, x, y, r), divides],
                [operates(Quot, &-x, y, &-q), operates(Rem, &-x, y, &-r)],
            )
        }
        Law::PowerSum(a, b, p, q, r) => {
            let sum = is_power(&(a + b), r);
            implies(
                [is_power(a, p), is_power(b, q), sum, ge(a), ge(b)],
                [operates(Mul, p, q, r)],
            )
        }
    }
}
