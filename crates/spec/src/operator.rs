//! The operators of C as functions of the logic, where their operands make them other than linear.

use crashproof_binary::Operator;
use crashproof_logic::DefinitionId;

/// The function that divides by a constant, and rounds down.
pub const QUOTIENT: DefinitionId = DefinitionId(2);

/// Each with its sign and its meaning in Rocq. Their functions follow [`QUOTIENT`] in this order.
const OPERATORS: [(Operator, &str, &str); 8] = [
    (Operator::Mul, "*", "Z.mul"),
    (Operator::And, "&", "Z.land"),
    (Operator::Or, "|", "Z.lor"),
    (Operator::Xor, "^", "Z.lxor"),
    (Operator::ShiftLeft, "<<", "Z.shiftl"),
    (Operator::ShiftRight, ">>", "Z.shiftr"),
    (Operator::Quot, "/", "Micro.operate Micro.Quot"),
    (Operator::Rem, "%", "Micro.operate Micro.Rem"),
];

/// Each with its function.
pub fn operators() -> impl Iterator<Item = (Operator, DefinitionId)> {
    let ids = (QUOTIENT.0 + 1..).map(DefinitionId);
    OPERATORS.iter().map(|row| row.0).zip(ids)
}

pub fn operator_of(function: DefinitionId) -> Option<Operator> {
    operators().find(|it| it.1 == function).map(|it| it.0)
}

/// The operator with a sign, its function, and that in Rocq.
pub fn with_sign(sign: &str) -> Option<(Operator, DefinitionId, &'static str)> {
    let (row, (operator, id)) = OPERATORS
        .iter()
        .zip(operators())
        .find(|it| it.0.1 == sign)?;
    Some((operator, id, row.2))
}

pub fn is_arithmetic(function: DefinitionId) -> bool {
    function == QUOTIENT || operator_of(function).is_some()
}
