//! Machine arithmetic, told in linear facts. A result that is not linear gets a variable, and the
//! checker's laws say what follows of it.

mod bit_test;
mod bitwise;
mod blocks;
mod division;
mod fields;
mod leading;
mod operators;
mod products;
mod quotients;
mod respell;
mod results;
mod scaling;
mod sharpen;

pub use blocks::tell_apart;
pub use fields::{fields_of, word_of};
pub use operators::{evaluate, operated};
pub use products::{note_product, products, times};
pub use quotients::{
    halve, multiple, multiple_of_difference, quotient, state_bounds, without_fixed, wrapped,
};
pub use respell::{
    may_be_respelled, pin, pin_everywhere, pin_variables, replace_variable, restate, settle_wraps,
    sign_words, spell_constant,
};
pub use results::results;
pub use scaling::{compare_products, has_product};
pub use sharpen::{help, sharpen};
