//! libFuzzer alone, on a native build with AddressSanitizer.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use crashproof_build::{Clang, Request};

use crate::measure::measure;

/// libFuzzer looks at its clock only between jobs.
const GRACE: Duration = Duration::from_secs(2);

/// The seconds until its first crash, if there is one within the limit.
pub fn time_to_crash(request: &Request, limit: Duration) -> Result<Option<f64>> {
    let native = Clang::find()?.build_like_ours(request)?;
    let folder = crashproof_cache::scratch()?;
    let mut command = Command::new(native.path());
    command
        .current_dir(folder.path())
        .env("TMPDIR", folder.path());
    command.env("ASAN_OPTIONS", "detect_leaks=0:symbolize=0");
    command.arg(format!("-fork={}", std::thread::available_parallelism()?));
    command.args([
        "-seed=1".to_owned(),
        format!("-max_total_time={}", limit.as_secs()),
    ]);
    let measured = measure(&mut command, limit + GRACE)?;
    let is_crash =
        |file: std::fs::DirEntry| file.file_name().to_string_lossy().starts_with("crash-");
    let has_crashed = std::fs::read_dir(folder.path())?.flatten().any(is_crash);
    Ok(has_crashed.then_some(measured.seconds))
}
