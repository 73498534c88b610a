//! Division, shifts and masks by constants, as sums of quotients. Any other operation is a call.

use crashproof_logic::{Int, operate};
use crashproof_spec::formula::{Formula, Order, Value};
use crashproof_spec::operator::{QUOTIENT, with_sign};
use crashproof_spec::stated::{Condition, Function, Parameter, Stated};
use crashproof_spec::{Problem, Span, digest};

use super::lower::clauses_of;
use super::scope::Scope;
use super::values::Compiled;

const LONGEST_SHIFT: u32 = 128;

/// Rounded down.
pub fn quotient(scope: &mut Scope, value: Value, divisor: Int) -> Value {
    match value.as_number() {
        Some(number) => return Value::Number(number.div_floor(&divisor)),
        None if divisor.is_one() => return value,
        None => {}
    }
    let (id, name) = (QUOTIENT, format!("quotient_by_{divisor}"));
    let divided = |value| Value::Call(id, vec![value, Value::number(&divisor)]);
    if !scope.theory.stated.contains_key(&digest(&name)) {
        let function = Function {
            rocq: "Z.div".into(),
            takes_array: vec![false; 2],
            span: None,
        };
        scope.theory.add_function(id, function);
        let symbol = scope.symbol();
        let rest = Value::Symbol(symbol).minus(divided(Value::Symbol(symbol)).times(&divisor));
        let low = rest.clone().is(Order::AtLeast, Value::number(0));
        let bounds = Formula::All(vec![low, rest.is(Order::Below, Value::number(&divisor))]);
        scope.theory.add_stated(Stated {
            name,
            proof: "intros; Z.div_mod_to_equations; lia".into(),
            span: None,
            is_automatic: true,
            parameters: vec![Parameter::Number(symbol)],
            names: [(symbol, "x".into())].into(),
            needed: Condition::default(),
            given: Condition {
                clauses: clauses_of(&bounds, Span::default()).expect("they are two"),
                holding: Vec::new(),
            },
        });
    }
    divided(value)
}

pub fn remainder(scope: &mut Scope, value: Value, divisor: Int) -> Value {
    let quotient = quotient(scope, value.clone(), divisor.clone());
    value.minus(quotient.times(divisor))
}

/// A call of the function of an operator.
fn operation(scope: &mut Scope, sign: &str, a: Value, b: Value) -> Value {
    let (operator, id, rocq) = with_sign(sign).expect("it is an operator");
    let both = a.as_number().zip(b.as_number());
    if let Some(number) = both.and_then(|(a, b)| operate(operator, a, b)) {
        return Value::Number(number);
    }
    let function = Function {
        rocq: rocq.into(),
        takes_array: vec![false; 2],
        span: None,
    };
    scope.theory.add_function(id, function);
    Value::Call(id, vec![a, b])
}

pub fn product(scope: &mut Scope, sign: &str, a: Value, b: Value, span: Span) -> Compiled<Value> {
    let (value, constant) = match (a.as_number().cloned(), b.as_number().cloned()) {
        (_, Some(constant)) => (a, constant),
        (Some(constant), _) if ["*", "&", "|", "^"].contains(&sign) => (b, constant),
        _ => return Ok(operation(scope, sign, a, b)),
    };
    let power = constant
        .to_u32()
        .filter(|n| *n <= LONGEST_SHIFT)
        .map(Int::pow2);
    Ok(match (sign, power) {
        ("*", _) => value.times(constant),
        ("/", _) if constant.is_positive() => quotient(scope, value, constant),
        ("%", _) if constant.is_positive() => remainder(scope, value, constant),
        ("<<", Some(power)) => value.times(power),
        (">>", Some(power)) => quotient(scope, value, power),
        ("&", _) if constant.to_u64().is_some() => {
            // Where the mask's bits begin, the higher bits count; where they end, no longer.
            let edges = u128::from(constant.low_u64());
            let edges = edges ^ (edges << 1);
            let mut bits = (0..=64)
                .filter(|bit| edges >> bit & 1 == 1)
                .zip([1, -1].iter().cycle());
            bits.try_fold(Value::number(0), |sum, (bit, sign)| {
                let high = quotient(scope, value.clone(), Int::pow2(bit));
                Ok(sum.plus(high.times(Int::pow2(bit) * i128::from(*sign))))
            })?
        }
        ("&" | "|" | "^", _) => operation(scope, sign, value, Value::Number(constant)),
        _ => {
            return Err(Problem::new(
                span,
                format!("this constant is out of range for `{sign}`"),
            ));
        }
    })
}
