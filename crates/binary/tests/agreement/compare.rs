//! Flattens what this crate sees to numbers, and has Rocq compare those with its own.

use crashproof_binary::{Expr, Micro, Program, Service, View};
use crashproof_check::{Library, Rocq, packed};

fn of_view(view: View) -> Vec<i128> {
    vec![view.signed.into(), view.bits.into()]
}

fn of_expr(expr: &Expr) -> Vec<i128> {
    match expr {
        Expr::Const(c) => vec![0, *c],
        Expr::Reg(r) => vec![1, r.0.into()],
        Expr::Add(a, b) => [vec![2], of_expr(a), of_expr(b)].concat(),
        Expr::Scale(k, a) => [vec![3, *k], of_expr(a)].concat(),
        Expr::Wrap(view, a) => [vec![4], of_view(*view), of_expr(a)].concat(),
        Expr::Modular(op, a, b) => [vec![5, *op as i128], of_expr(a), of_expr(b)].concat(),
        Expr::Exact(op, va, a, vb, b) => [
            vec![6, *op as i128],
            of_view(*va),
            of_expr(a),
            of_view(*vb),
            of_expr(b),
        ]
        .concat(),
    }
}

pub fn of_micro(micro: Option<Micro>) -> Vec<i128> {
    let (numbers, exprs): (Vec<u64>, Vec<Expr>) = match micro {
        None => (vec![0], vec![]),
        Some(Micro::Assign {
            register,
            value,
            next,
        }) => (vec![1, register.0.into(), next], vec![value]),
        Some(Micro::Load {
            register,
            signed,
            size,
            address,
            next,
        }) => (
            vec![2, register.0.into(), signed.into(), size.into(), next],
            vec![address],
        ),
        Some(Micro::Store {
            size,
            address,
            value,
            next,
        }) => (vec![3, size.into(), next], vec![address, value]),
        Some(Micro::IfEqual { a, b, yes, no }) => (vec![4, yes, no], vec![a, b]),
        Some(Micro::IfLess {
            signed,
            a,
            b,
            yes,
            no,
        }) => (vec![5, signed.into(), yes, no], vec![a, b]),
        Some(Micro::Jump { link, back, target }) => (vec![6, link.0.into(), back], vec![target]),
        Some(Micro::System { next }) => (vec![7, next], vec![]),
    };
    let numbers = numbers.into_iter().map(i128::from);
    numbers.chain(exprs.iter().flat_map(of_expr)).collect()
}

pub fn of_service(service: Option<Service>) -> i128 {
    service.map_or(-1, |service| service as i128)
}

pub fn of_address(program: &Program, address: u64) -> Vec<i128> {
    let mut numbers = vec![
        program.ordinary_start().into(),
        of_service(program.core_service(address)),
        program.image(address).into(),
    ];
    for region in program.regions() {
        numbers.extend([region.start, region.stop, region.writable.into()].map(i128::from));
    }
    [numbers, of_micro(program.fetch(address))].concat()
}

/// Two arguments of a Rocq function, and what it should give, in the layout of `Agreement.v`.
pub fn case(x: u64, y: u32, expected: &[i128]) -> Vec<u8> {
    let mix = |hash: u64, x: i128| {
        hash.wrapping_add(x as u64)
            .wrapping_mul(0x100_0000_01b3)
            .wrapping_add(1)
    };
    let hash = expected
        .iter()
        .fold(0, |hash, &x| mix(mix(hash, x), x >> 32));
    [
        &x.to_le_bytes()[..],
        &y.to_le_bytes(),
        &(hash >> 7).to_le_bytes()[..7],
    ]
    .concat()
}

/// The first few cases on which the Rocq `function` differs, as Rocq prints them.
pub fn disagreements(function: &str, cases: impl IntoIterator<Item = Vec<u8>>) -> String {
    let cases: Vec<u8> = cases.into_iter().flatten().collect();
    let text = format!(
        "{}Definition found := compare_all {function} {}.\n\
         Close Scope uint63_scope.\nEval vm_compute in found.\n",
        include_str!("../fixtures/Agreement.v"),
        packed(&cases),
    );
    let modules = ["Spec.Bytes", "Machine.Prepare"];
    let library = Library::prepare(&Rocq::find().unwrap(), &modules, &|_, _| ()).unwrap();
    let folder = crashproof_cache::scratch().unwrap();
    let run = library
        .run(folder.path(), "Agreement", &text, None)
        .unwrap();
    let printed = run.expect_accepted("Agreement").unwrap();
    let (_, value) = printed.rsplit_once("= ").expect("Rocq prints a value");
    let (value, _) = value.split_once(':').expect("a type follows the value");
    value.trim().to_owned()
}
