//! Where C leaves the result open, does what an x86-64 processor does. RISC-V would go on quietly,
//! and on either the optimiser may take any result.
//!
//! Each case is a small function that is always inlined, so no block of the caller need be split.

use std::collections::BTreeMap;

use super::module::Module;
use super::syntax::{Instruction, typed};

/// The functions that a module needs, by name.
type Helpers = BTreeMap<String, String>;

pub fn run(module: &mut Module) {
    let mut helpers = Helpers::new();
    module.rewrite(|line, instruction| match instruction.name {
        "sdiv" | "srem" => Some(vec![
            overflow_check(instruction, &mut helpers)?,
            line.to_owned(),
        ]),
        "fptosi" | "fptoui" => Some(vec![conversion(instruction, &mut helpers)?]),
        // Those with no place in the source are the compiler's own, and are never reached.
        "unreachable" if !instruction.place().is_empty() => {
            let trap = format!("call void @llvm.trap(){}", instruction.place());
            Some(vec![trap, line.to_owned()])
        }
        _ => None,
    });
    module.declare("declare void @llvm.trap()");
    let helpers = Module::parse(&String::from_iter(helpers.into_values()));
    module.functions.extend(helpers.functions);
}

/// The least integer divided by -1 is SIGFPE, and so is the remainder.
fn overflow_check(division: Instruction, helpers: &mut Helpers) -> Option<String> {
    let operands = division.operands();
    let ((ty, dividend), divisor) = (typed(operands[0]), operands[1]);
    let least = [("i32", i32::MIN.into()), ("i64", i64::MIN)];
    let (_, least) = least.into_iter().find(|it| it.0 == ty)?;
    let differs = |operand: &str, from: i64| operand.parse().is_ok_and(|it: i64| it != from);
    if differs(dividend, least) || differs(divisor, -1) {
        return None;
    }
    let name = format!("@crashproof.divide.{ty}");
    let call = format!(
        "call void {name}({ty} {dividend}, {ty} {divisor}){}",
        division.place()
    );
    let definition = format!(
        "define internal void {name}({ty} %a, {ty} %b) alwaysinline nounwind {{
  %negates = icmp eq {ty} %b, -1
  br i1 %negates, label %test, label %fine
test:
  %least = icmp eq {ty} %a, {least}
  br i1 %least, label %trap, label %fine
trap:
  call void @llvm.trap() nomerge
  unreachable
fine:
  ret void
}}
"
    );
    helpers.insert(name, definition);
    Some(call)
}

/// x86-64 converts to a signed integer of 32 or 64 bits, whichever holds the type, and cuts that
/// down. What does not fit becomes the least such integer. Soft float would give the nearest.
fn conversion(conversion: Instruction, helpers: &mut Helpers) -> Option<String> {
    let (operand, to) = conversion.operands()[0].rsplit_once(" to ")?;
    let ((from, value), operation) = (typed(operand), conversion.name);
    let formats = [
        ("float", 32, 23),
        ("double", 64, 52),
        ("x86_fp80", 80, 64),
        ("fp128", 128, 112),
    ];
    let (_, width, fraction) = formats.into_iter().find(|it| it.0 == from)?;
    let bits: u32 = to.strip_prefix('i')?.parse().ok().filter(|&it| it <= 64)?;
    let is_unsigned = operation == "fptoui";
    let wide = if bits + u32::from(is_unsigned) <= 32 {
        32
    } else {
        64
    };

    // Floats are compared by their exponents, which spares a call of the soft float library.
    let bias = (1u32 << (width - fraction - 2)) - 1;
    let (limit, exponents, least) = (bias + wide - 1, 2 * bias + 1, -1i128 << (wide - 1));
    let cut = if bits == wide { "bitcast" } else { "trunc" };
    let beyond = match is_unsigned && bits == 64 {
        true => format!(
            "  %holds = icmp eq i{width} %top, {limit}
  br i1 %holds, label %upper, label %least
upper:
  %large = fptoui {from} %x to i64
  ret i64 %large"
        ),
        false => "  br label %least".to_owned(),
    };
    let name = format!("@crashproof.{operation}.{from}.{to}");
    let call = format!(
        "{} = call {to} {name}({from} {value}){}",
        conversion.result,
        conversion.place()
    );
    let definition = format!(
        "define internal {to} {name}({from} %x) alwaysinline nounwind {{
  %bits = bitcast {from} %x to i{width}
  %top = lshr i{width} %bits, {fraction}
  %exponent = and i{width} %top, {exponents}
  %fits = icmp ult i{width} %exponent, {limit}
  br i1 %fits, label %exact, label %beyond
exact:
  %wide = fptosi {from} %x to i{wide}
  %result = {cut} i{wide} %wide to {to}
  ret {to} %result
beyond:
{beyond}
least:
  %none = {cut} i{wide} {least} to {to}
  ret {to} %none
}}
"
    );
    helpers.insert(name, definition);
    Some(call)
}
