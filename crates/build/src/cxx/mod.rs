//! Links a program that has C++, with our own support for the language in place of libc++abi's
//! and libunwind.
//!
//! What those libraries work out at each throw is worked out here once, from a first link: how to
//! leave each frame, and which handler takes which type. The answers become plain code at the end
//! of the program, which is linked again.

mod calls;
mod frames;
mod handlers;
mod image;
mod landings;
mod library;
mod support;
mod transfers;
mod types;

use std::fs;
use std::path::{Path, PathBuf};

use crashproof_cache::At;

use crate::{Checks, Error, Zig};
use image::Image;

/// Compiles what every C++ program needs, unless the cache has it. Calls `announce` if it has not.
pub fn prepare(zig: &Zig, announce: impl FnOnce()) -> Result<(), Error> {
    if !support::entry(zig).exists() || !library::BASE.entry(zig).exists() {
        announce();
    }
    let (own, base) = rayon::join(|| support::prepare(zig), || library::BASE.prepare(zig));
    own.and(base).map(drop)
}

/// Gives the path of the program.
pub fn link(
    zig: &Zig,
    folder: &Path,
    objects: &[PathBuf],
    checks: Checks,
) -> Result<PathBuf, Error> {
    let support = support::prepare(zig)?;
    let mut objects = [objects, &support::objects(&support, checks)].concat();
    let link_with =
        |objects: &[PathBuf], unwinder: PathBuf| zig.link(folder, &[objects, &[unwinder]].concat());

    let (mut wanted, mut linked) = (vec![&library::BASE], Vec::new());
    let program = loop {
        for part in wanted {
            objects.extend(part.prepare(zig)?);
            linked.push(part.name);
        }
        match link_with(&objects, support::empty_unwinder(&support)) {
            Err(Error::Link { output }) => {
                wanted = library::parts_for(&output, &linked);
                if wanted.is_empty() {
                    return Err(Error::Link { output });
                }
            }
            result => break result?,
        }
    };

    let Some(landings) = landings_of(zig, &program)? else {
        return Ok(program);
    };
    let program = link_with(&objects, support::unwinder(zig, folder, &landings)?)?;
    if landings_of(zig, &program)? != Some(landings) {
        return Err(unreadable("the second link has moved its code"));
    }
    Ok(program)
}

/// Gives nothing if no call can throw.
fn landings_of(zig: &Zig, program: &Path) -> Result<Option<landings::Landings>, Error> {
    let bytes = fs::read(program).at(program)?;
    let landings = Image::parse(&bytes, zig.architecture()).and_then(|image| landings::of(&image));
    landings.map_err(unreadable)
}

fn unreadable(why: impl std::fmt::Display) -> Error {
    Error::Link {
        output: format!("its exceptions cannot be laid out: {why}"),
    }
}
