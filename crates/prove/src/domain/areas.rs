//! Areas. The size of an image's block is the product of two of its fields, and the program will
//! multiply them again. Where paths differ in such a size, their join states the product.

use crashproof_binary::Operator;
use crashproof_logic::{Fact, Term, equal, operates};
use crashproof_symex::bits;
use crashproof_symex::state::{Location, Path};

use super::affine::Affine;

/// A size is compared with the products of so many pairs of values.
const MOST_PAIRS: usize = 4;

/// The products that hold of the parameters. Each path comes with its values for them.
pub fn facts(affine: &Affine, paths: &[(&Path, &[Term])]) -> Vec<Fact> {
    let is_number = |at: &Location, anchor: Option<_>| at.is_variable() && anchor.is_none();
    let varying = affine.varying.iter().zip(affine.offsets());
    let varying = varying.filter_map(|((at, anchor), it)| is_number(at, *anchor).then_some(it));
    let fixed = (affine.fixed.iter()).filter(|(at, it)| is_number(at, it.anchor));
    let values = varying.chain(fixed.map(|(_, it)| it.term.clone()));
    let values = Vec::from_iter(values.filter(|it| it.as_constant().is_none()));
    let on = |term: &Term, arguments| term.substitute(affine.base(), arguments);
    let holds = |[x, y, z]: &[Term; 3]| {
        paths.iter().all(|(path, arguments)| {
            let mut path = path.continued(path.state.clone());
            let product = bits::times(&mut path, &on(x, arguments), &on(y, arguments));
            path.holds(&equal(&product, &on(z, arguments)))
        })
    };
    let area = |size: Term| {
        let mut guesses = Vec::new();
        for (path, arguments) in paths {
            let holder = |factor: &Term| values.iter().find(|it| on(it, arguments) == *factor);
            for (x, y, z) in bits::products(path) {
                let guess = || {
                    let unit = on(&size, arguments).coefficient(z.as_var()?);
                    let count = size.divide(&unit).filter(|_| size.divisible(unit))?;
                    Some([holder(&x)?.clone(), holder(&y)?.clone(), count])
                };
                guesses.extend(guess().filter(|it| it[0] <= it[1] && !guesses.contains(it)));
            }
        }
        let [x, y, z] = guesses.into_iter().take(MOST_PAIRS).find(holds)?;
        Some(operates(Operator::Mul, &x, &y, &z))
    };
    affine.sizes().filter_map(area).collect()
}
