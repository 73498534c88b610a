//! What a new fact implies of the results that have been named.

use crashproof_logic::{Fact, Term};

use super::{bit_test, bitwise, products, quotients, scaling};
use crate::state::{Heuristic, Path};

/// Draws from a fact that was just learnt what linear programming would miss.
pub fn sharpen(path: &mut Path, fact: &Fact) {
    let [term] = fact.terms() else { return };
    quotients::bound_quotients(path, term);
    if path.uses(Heuristic::LateWraps) {
        quotients::bound_wraps_of(path, term);
    }
    if path.uses(Heuristic::ProductTightening) {
        products::tighten_products(path, term);
    }
    if path.uses(Heuristic::XorEquality) {
        bitwise::compare_operands(path, term);
    }
    if path.uses(Heuristic::BitTests) {
        bit_test::test_bit(path, term);
    }
}

/// States what linear programming would miss on the way to `term >= 0`. Gives whether that now holds.
pub fn help(path: &mut Path, term: &Term) -> bool {
    let goal = Fact::Ge(term.clone());
    if path.uses(Heuristic::WholeWords)
        && quotients::round_to_words(path, term)
        && path.holds(&goal)
    {
        return true;
    }
    path.uses(Heuristic::ScaledBounds) && scaling::prove_by_rows(path, term)
}
