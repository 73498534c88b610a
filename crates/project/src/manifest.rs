//! The format of `crashproof.toml`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use crashproof_binary::Architecture;
use crashproof_build::{Level, Request, Sanitizers};
use serde::{Deserialize, Serialize};

use crate::fuzz_target;
use crate::origin::Origin;

pub const FILE_NAME: &str = "crashproof.toml";
const VERSION: i64 = 1;
const LARGEST_FILE: u64 = 1 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    source: BTreeMap<String, Origin>,
    #[serde(default)]
    defaults: Target,
    #[serde(default, rename = "target")]
    pub targets: BTreeMap<String, Target>,
}

/// A path is from the manifest's folder, or from a source's if it begins with `$NAME`.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Target {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) files: Vec<String>,
    /// In place of files: a crate with fuzz targets, and which of them is meant.
    pub(crate) cargo: Option<String>,
    pub(crate) target: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    features: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) include: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    define: Vec<String>,
    pub(crate) arch: Option<String>,
    optimize: Option<toml::Value>,
    sanitize: Option<String>,
    malloc_may_fail: Option<bool>,
    pub(crate) allocator_may_return_null: Option<bool>,
    allow_exit: Option<bool>,
    spec: Option<String>,
    pub(crate) hints: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) patches: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) crashes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) seeds: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) dictionaries: Vec<String>,
    timeout: Option<f64>,
    search_time: Option<f64>,
    memory_limit: Option<u32>,
    /// For other tools.
    pub metadata: Option<toml::Table>,
}

/// It names a folder, so it must be a plain word.
pub(crate) fn is_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.+".contains(c);
    name.len() <= 100 && name.starts_with(char::is_alphanumeric) && name.chars().all(is_plain)
}

/// A path that a manifest takes for just that file.
pub(crate) fn spelled(path: &Path) -> String {
    let text = path.to_string_lossy();
    match &*text {
        "" => ".".into(),
        _ if text.starts_with('$') => format!("./{text}"),
        _ => text.into_owned(),
    }
}

/// The text of a manifest with these targets.
pub(crate) fn text(comment: &str, targets: &BTreeMap<String, Target>) -> Result<String> {
    let tables = toml::to_string_pretty(&BTreeMap::from([("target", targets)]))?;
    Ok(format!("# {comment}\nversion = {VERSION}\n\n{tables}"))
}

/// The parser quotes a faulty line, however long.
fn clipped(error: toml::de::Error) -> anyhow::Error {
    let lines = Vec::from_iter(error.to_string().lines().map(|line| format!("{line:.300}")));
    anyhow!(lines.join("\n"))
}

impl Target {
    fn with(&self, defaults: &Self) -> Self {
        let both = |list: fn(&Self) -> &Vec<String>| [&list(defaults)[..], list(self)].concat();
        let (own, defaults) = (self.clone(), defaults.clone());
        Self {
            files: both(|t| &t.files),
            cargo: own.cargo.or(defaults.cargo),
            target: own.target,
            features: both(|t| &t.features),
            include: both(|t| &t.include),
            define: both(|t| &t.define),
            arch: own.arch.or(defaults.arch),
            optimize: own.optimize.or(defaults.optimize),
            sanitize: own.sanitize.or(defaults.sanitize),
            malloc_may_fail: own.malloc_may_fail.or(defaults.malloc_may_fail),
            allocator_may_return_null: (own.allocator_may_return_null)
                .or(defaults.allocator_may_return_null),
            allow_exit: own.allow_exit.or(defaults.allow_exit),
            spec: own.spec.or(defaults.spec),
            hints: own.hints.or(defaults.hints),
            patches: both(|t| &t.patches),
            crashes: both(|t| &t.crashes),
            seeds: both(|t| &t.seeds),
            dictionaries: both(|t| &t.dictionaries),
            timeout: own.timeout.or(defaults.timeout),
            search_time: own.search_time.or(defaults.search_time),
            memory_limit: own.memory_limit.or(defaults.memory_limit),
            metadata: own.metadata,
        }
    }

    /// In seconds, and in megabytes.
    #[doc(hidden)]
    pub fn limits(&self) -> (Option<f64>, Option<u32>) {
        (self.timeout, self.memory_limit)
    }

    fn level(&self) -> Option<String> {
        let level = self.optimize.as_ref()?;
        Some(level.as_str().map_or(level.to_string(), String::from))
    }

    fn architecture(&self) -> Result<Option<Architecture>> {
        let names = || Architecture::ALL.map(Architecture::name).join(" and ");
        let named = |name| {
            Architecture::named(name)
                .with_context(|| format!("`arch`: the processors are {}", names()))
        };
        self.arch.as_deref().map(named).transpose()
    }

    fn validate(&self) -> Result<()> {
        match self.cargo {
            None => ensure!(!self.files.is_empty(), "it has no `files`, and no `cargo`"),
            Some(_) => ensure!(self.files.is_empty(), "it has both `files` and `cargo`"),
        }
        self.architecture()?;
        let level = self.level().map(|level| level.parse::<Level>()).transpose();
        level.map_err(|why| anyhow!("`optimize`: {why}"))?;
        let sanitizers = self
            .sanitize
            .as_deref()
            .map(str::parse::<Sanitizers>)
            .transpose();
        sanitizers
            .map(drop)
            .map_err(|why| anyhow!("`sanitize`: {why}"))
    }
}

impl Manifest {
    /// Bytes that are not UTF-8 do no harm in a comment.
    pub fn parse(bytes: &[u8]) -> Result<Manifest> {
        ensure!(
            bytes.len() as u64 <= LARGEST_FILE,
            "a manifest may have at most {LARGEST_FILE} bytes"
        );
        ensure!(!bytes.contains(&0), "it is not UTF-8 text; save it as that");
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}');
        let version = text
            .parse::<toml::Table>()
            .map_err(clipped)?
            .get("version")
            .and_then(toml::Value::as_integer);
        ensure!(
            version == Some(VERSION),
            "this release reads manifests that begin with `version = {VERSION}`"
        );
        let mut manifest: Manifest = toml::from_str(text).map_err(clipped)?;
        for (name, target) in &mut manifest.targets {
            ensure!(
                is_name(name),
                "{name:?} is no name for a target; use letters, digits and `-_.+`"
            );
            *target = target.with(&manifest.defaults);
            target.target.get_or_insert_with(|| name.clone());
            target
                .validate()
                .with_context(|| format!("target `{name}`"))?;
        }
        for (name, origin) in &manifest.source {
            origin
                .validate()
                .with_context(|| format!("source `{name}`"))?;
        }
        Ok(manifest)
    }

    pub fn read(path: &Path) -> Result<Manifest> {
        let mut bytes = Vec::new();
        let read =
            File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
        let parsed = read
            .map_err(Into::into)
            .and_then(|_| Manifest::parse(&bytes));
        parsed.with_context(|| path.display().to_string())
    }

    /// The folder that a path begins in, and the rest. Downloads a source, unless the cache has it.
    fn split<'p>(
        &self,
        folder: &Path,
        path: &'p str,
        announce: &dyn Fn(&str),
    ) -> Result<(PathBuf, &'p str)> {
        let Some(path) = path.strip_prefix('$') else {
            return Ok((folder.to_owned(), path));
        };
        let (name, rest) = path.split_once('/').unwrap_or((path, ""));
        let origin = self
            .source
            .get(name)
            .with_context(|| format!("there is no `[source.{name}]`"))?;
        Ok((
            origin
                .unpacked(folder, announce)
                .with_context(|| format!("source `{name}`"))?,
            rest,
        ))
    }

    /// Downloads what a target needs and the cache lacks, and tells `announce` from where.
    #[doc(hidden)]
    pub fn fetch(&self, folder: &Path, target: &Target, announce: &dyn Fn(&str)) -> Result<()> {
        let lists = [
            &target.files,
            &target.include,
            &target.patches,
            &target.crashes,
            &target.seeds,
            &target.dictionaries,
        ];
        let mut paths = (lists.into_iter().flatten())
            .chain(&target.spec)
            .chain(&target.hints)
            .chain(&target.cargo);
        paths.try_for_each(|path| self.split(folder, path, announce).map(drop))
    }

    pub fn path(&self, folder: &Path, path: &str) -> Result<PathBuf> {
        let (base, rest) = self.split(folder, path, &|_| {})?;
        Ok(if rest.is_empty() {
            base.join(".")
        } else {
            base.join(rest)
        })
    }

    fn files(&self, folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
        let (base, rest) = self.split(folder, pattern, &|_| {})?;
        if base.join(rest).exists() || !rest.contains(['*', '?', '[']) {
            return Ok(vec![base.join(rest)]);
        }
        let whole = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(rest);
        let found: Vec<_> = glob::glob(&whole.to_string_lossy())?.collect::<Result<_, _>>()?;
        ensure!(!found.is_empty(), "no file matches `{pattern}`");
        Ok(found)
    }

    /// What a target compiles, and the other options of `crashproof prove`. `folder` is the manifest's.
    pub fn resolve(&self, folder: &Path, target: &Target) -> Result<(Request, Vec<OsString>)> {
        let mut request = Request {
            definitions: [&target.define[..], &target.features].concat(),
            ..Request::default()
        };
        if let Some(architecture) = target.architecture()? {
            request = request.on(architecture);
        }
        if let Some((cargo, name)) = target.cargo.as_ref().zip(target.target.as_ref()) {
            request
                .files
                .push(fuzz_target::main_file(&self.path(folder, cargo)?, name)?);
        }
        for pattern in &target.files {
            let mut found = self.files(folder, pattern)?;
            found.retain(|file| !request.files.contains(file));
            request.files.extend(found);
        }
        for path in &target.include {
            request.include_folders.push(self.path(folder, path)?);
        }
        let plain = [
            target.level().map(|level| format!("-O{level}")),
            target
                .sanitize
                .as_ref()
                .map(|list| format!("--sanitize={list}")),
            (target.malloc_may_fail == Some(true)).then(|| "--malloc-may-fail".into()),
            (target.allocator_may_return_null == Some(true))
                .then(|| "--allocator-may-return-null".into()),
            (target.allow_exit == Some(true)).then(|| "--allow-exit".into()),
            target.timeout.map(|seconds| format!("--timeout={seconds}")),
            target
                .search_time
                .map(|seconds| format!("--search-time={seconds}")),
            target
                .memory_limit
                .map(|size| format!("--memory-limit={size}")),
        ];
        let mut options = Vec::from_iter(plain.into_iter().flatten().map(OsString::from));
        for (option, paths) in [
            ("--spec=", target.spec.as_slice()),
            ("--hints=", target.hints.as_slice()),
            ("--patch=", &target.patches),
            ("--crash=", &target.crashes),
            ("--corpus=", &target.seeds),
            ("--dict=", &target.dictionaries),
        ] {
            for path in paths {
                options.push(OsString::from_iter([
                    option.as_ref(),
                    self.path(folder, path)?.as_os_str(),
                ]));
            }
        }
        Ok((request, options))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_add_to_the_defaults_and_other_values_replace_them() {
        let text = b"\xef\xbb\xbfversion = 1 # caf\xe9\r\n[defaults]\r\ndefine = ['A']\r\ntimeout = 9\r\noptimize = 's'\r\n\
            [target.one]\r\nfiles = ['a b.c']\r\ndefine = ['B']\r\noptimize = 0\r\nhints = 'h.hints'\r\n";
        let manifest = Manifest::parse(text).unwrap();
        let (request, options) = manifest
            .resolve(Path::new("top"), &manifest.targets["one"])
            .unwrap();
        assert_eq!(request.files, [Path::new("top/a b.c")]);
        assert_eq!(request.definitions, ["A", "B"]);
        assert_eq!(options, ["-O0", "--timeout=9", "--hints=top/h.hints"]);
    }

    #[test]
    fn a_target_may_have_a_processor_of_its_own() {
        let [first, second] = Architecture::ALL;
        let text = format!(
            "version = 1\n[defaults]\nfiles = ['a.c']\narch = '{}'\n[target.a]\n[target.b]\narch = '{}'",
            second.name(),
            first.name()
        );
        let manifest = Manifest::parse(text.as_bytes()).unwrap();
        let of = |name| {
            manifest
                .resolve(Path::new(""), &manifest.targets[name])
                .unwrap()
                .0
                .architecture()
        };
        assert_eq!([of("a"), of("b")], [second, first]);
    }

    #[test]
    fn a_fault_is_named() {
        let nested = format!("version = 1\nx = {}", "[".repeat(100_000));
        for (text, phrase) in [
            ("", "version = 1"),
            ("version = 2\nnew = 1", "version = 1"),
            ("version = 1\n[target.a]\nfile = []", "line 3"),
            ("version = 1\n[target.a]", "no `files`"),
            ("version = 1\n[target.'../a']\nfiles = ['a.c']", "no name"),
            (
                "version = 1\n[target.a]\nfiles = ['a.c']\noptimize = 9",
                "the levels are",
            ),
            (
                "version = 1\n[target.a]\nfiles = ['a.c']\narch = 'z80'",
                "the processors are",
            ),
            ("version = 1\n[source.a]\ngit = 'x'\ncommit = 'main'", "40"),
            ("version = 1\n[source.a]\narchive = 'x'", "sha256"),
            (&nested, "line 2"),
            (&"#".repeat(2 << 20), "at most"),
        ] {
            let message = format!("{:#}", Manifest::parse(text.as_bytes()).err().unwrap());
            assert!(message.contains(phrase), "{message:.300}");
        }
    }
}
