//! Arrays in the logic: contents with the type of their elements, and the function that reads one.
//! Mirrors `theories/Library/Arrays.v`.

use crashproof_binary::View;
use crashproof_logic::{DefinitionId, Fact, Relation, Term};

/// The function that gives an element of an array.
pub const ITEM: DefinitionId = DefinitionId(1);
/// Observed as a call of an address and a size, it says that an array in a `struct` lies there. Its
/// result is the address.
pub const MEMBER: DefinitionId = DefinitionId(15);
/// Observed as a call, it is 1 if some elements of an array are known to own a heap block each. It takes
/// the address of element 0, the stride, the first index, the end, the blocks' size, and whether a
/// null pointer will do.
pub const OWNERS: DefinitionId = DefinitionId(14);
const TAGS: i128 = 32;

pub fn element_tag(view: View) -> i128 {
    i128::from(view.bits / 8) + if view.signed { 16 } else { 0 }
}

pub fn array(contents: &Term, view: View) -> Term {
    contents * TAGS + element_tag(view)
}

/// The contents and the type of an array, if its spelling shows them.
pub fn array_parts(array: &Term) -> Option<(Term, View)> {
    let tag = array.offset().mod_floor(&TAGS.into()).to_u32()?;
    let (signed, bits) = (tag >= 16, tag % 16 * 8);
    if ![8, 16, 32, 64].contains(&bits) {
        return None;
    }
    Some((array.divide(&TAGS.into())?, View { signed, bits }))
}

pub fn yields(function: DefinitionId, operands: &[Term], result: &Term) -> Fact {
    let all = [std::slice::from_ref(result), operands].concat();
    Fact::Rel(Relation::Defined(function), all)
}
