//! Lists the Rocq files of `theories/`, so that the executable carries them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn rocq_files(folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            rocq_files(&path, found)?;
        } else if path.extension().is_some_and(|extension| extension == "v") {
            found.push(path);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("theories");
    println!("cargo::rerun-if-changed={}", root.display());
    let mut files = Vec::new();
    rocq_files(&root, &mut files)?;
    files.sort();

    let mut table = String::new();
    for path in files {
        let name = path.strip_prefix(&root)?.with_extension("");
        let name = name.to_string_lossy().replace('/', ".");
        table += &format!("({name:?}, include_str!({path:?})),\n");
    }
    let out = Path::new(&env::var("OUT_DIR")?).join("theories.rs");
    Ok(fs::write(out, format!("&[{table}]"))?)
}
