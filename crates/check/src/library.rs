//! Compiled theories. Each module is compiled once, into a cache entry whose key covers its source
//! and all that it requires. A library is a folder of links to some modules and their requirements.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex};
use std::time::Instant;

use crashproof_cache::{At, Entry, Key, write};

use crate::rocq::Job;
use crate::{Error, Rocq, Run, theories};

/// Told, before each compilation, how many modules are done out of how many.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// Some compiled modules, with all that they require.
#[derive(Clone, Debug)]
pub struct Library {
    pub(crate) rocq: Rocq,
    folder: PathBuf,
}

impl Library {
    /// Compiles those of `modules`, such as `Spec.Statement`, that the cache does not have.
    pub fn prepare(rocq: &Rocq, modules: &[&str], progress: Progress) -> Result<Library, Error> {
        let mut plan = Plan::default();
        for name in modules {
            plan.add(rocq, name, &mut Vec::new())?;
        }
        let entry = Entry::new(
            "libraries",
            &Key::of(plan.0.values().map(|module| &module.key)),
        );
        let folder = entry.ensure(|draft| {
            plan.compile_all(rocq, progress)?;
            plan.link(plan.0.keys(), draft)
        })?;
        Ok(Library {
            rocq: rocq.clone(),
            folder: folder.to_owned(),
        })
    }

    /// The folder to give to Rocq as `-Q FOLDER Crashproof`.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Compiles `text` as the module `name`, in `folder`. Later modules there can require it.
    pub fn run(
        &self,
        folder: &Path,
        name: &str,
        text: &str,
        deadline: Option<Instant>,
    ) -> Result<Run, Error> {
        let file = path_of(name, "v");
        write(&folder.join(&file), text)?;
        self.rocq.compile(Job {
            deadline,
            ..Job::new(&self.folder, folder, &file)
        })
    }
}

fn path_of(name: &str, extension: &str) -> PathBuf {
    Path::new(&name.replace('.', "/")).with_extension(extension)
}

struct Module {
    key: Key,
    entry: Entry,
    /// All the modules that it requires, directly or not.
    below: BTreeSet<String>,
}

#[derive(Default)]
struct Plan(BTreeMap<String, Module>);

/// What the compiling threads share.
struct Queue<'a> {
    waiting: Vec<&'a String>,
    unfinished: BTreeSet<&'a String>,
    failure: Option<Error>,
}

impl Plan {
    fn add(&mut self, rocq: &Rocq, name: &str, above: &mut Vec<String>) -> Result<(), Error> {
        if self.0.contains_key(name) {
            return Ok(());
        }
        if above.iter().any(|other| other == name) {
            return Err(Error::Cycle(name.to_owned()));
        }
        let source = theories::source(name)?;
        let mut keys = vec![rocq.key.clone(), Key::of([name, source])];
        let mut below = BTreeSet::new();
        above.push(name.to_owned());
        for required in theories::requirements(source) {
            self.add(rocq, required, above)?;
            keys.push(self.0[required].key.clone());
            below.extend(self.0[required].below.iter().cloned());
            below.insert(required.to_owned());
        }
        above.pop();
        let key = Key::of(keys);
        let entry = Entry::new("modules", &key);
        self.0.insert(name.to_owned(), Module { key, entry, below });
        Ok(())
    }

    fn compile_all(&self, rocq: &Rocq, progress: Progress) -> Result<(), Error> {
        let missing = self.0.keys().filter(|&name| !self.0[name].entry.exists());
        let mut waiting: Vec<_> = missing.collect();
        // Those that most others wait for go first, to keep every core busy.
        let dependents = |name| self.0.values().filter(|m| m.below.contains(name)).count();
        waiting.sort_by_cached_key(|&name| std::cmp::Reverse(dependents(name)));
        let total = waiting.len();
        let unfinished = waiting.iter().copied().collect();
        let queue = Mutex::new(Queue {
            waiting,
            unfinished,
            failure: None,
        });
        let changed = Condvar::new();

        let work = || {
            let mut state = queue.lock().unwrap();
            while state.failure.is_none() && !state.waiting.is_empty() {
                let ready = |&name: &&String| {
                    !self.0[name]
                        .below
                        .iter()
                        .any(|m| state.unfinished.contains(m))
                };
                let Some(position) = state.waiting.iter().position(ready) else {
                    state = changed.wait(state).unwrap();
                    continue;
                };
                let name = state.waiting.remove(position);
                progress(total - state.unfinished.len(), total);
                drop(state);
                let result = self.compile(rocq, name);
                state = queue.lock().unwrap();
                state.unfinished.remove(name);
                state.failure = state.failure.take().or(result.err());
                changed.notify_all();
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
                scope.spawn(work);
            }
        });
        queue.into_inner().unwrap().failure.map_or(Ok(()), Err)
    }

    fn compile(&self, rocq: &Rocq, name: &str) -> Result<(), Error> {
        let module = &self.0[name];
        let compiled = module.entry.ensure(|draft| {
            let file = path_of(name, "v");
            self.link(&module.below, draft)?;
            write(&draft.join(&file), theories::source(name)?)?;
            let run = rocq.compile(Job::new(Path::new("."), draft, &file))?;
            run.expect_accepted(name).map(drop)
        });
        compiled.map(drop)
    }

    fn link<'a>(
        &self,
        names: impl IntoIterator<Item = &'a String>,
        into: &Path,
    ) -> Result<(), Error> {
        for name in names {
            let file = path_of(name, "vo");
            let (from, to) = (self.0[name].entry.path().join(&file), into.join(&file));
            let folder = to.parent().unwrap_or(into);
            fs::create_dir_all(folder).at(folder)?;
            fs::hard_link(&from, &to)
                .or_else(|_| fs::copy(&from, &to).map(drop))
                .at(&from)?;
        }
        Ok(())
    }
}
