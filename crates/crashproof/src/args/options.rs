//! From the command line to the driver's options.

use std::ffi::OsString;
use std::path::Path;

use crashproof_build::{ANSWERING, Checks, MAY_RETURN_NULL, Request};
use crashproof_driver::{self as driver, Effort, Error, Target, check, fuzz, project, prove};
use crashproof_project::{Additions, Script, fuzz_target};

use super::project::Engine;
use super::{Audit, Auditing, Build, Check, Checking, Fuzz, Prove, Seeds, Sources, Work};

impl Work {
    /// The options that `prove` and `audit` share, and then the files.
    pub fn options(&self) -> Vec<OsString> {
        let Self {
            sources,
            checking,
            seeds,
            ..
        } = self;
        let mut all = vec![
            sources.level.to_string(),
            format!("--sanitize={}", checking.sanitize),
        ];
        all.extend(sources.arch.map(|it| format!("--arch={}", it.name())));
        all.push(format!("--audit-time={}", self.audit_time.as_secs_f64()));
        all.extend(checking.malloc_may_fail.then(|| "--malloc-may-fail".into()));
        all.extend(
            checking
                .allocator_may_return_null
                .then(|| "--allocator-may-return-null".into()),
        );
        all.extend(checking.allow_exit.then(|| "--allow-exit".into()));
        all.extend(
            (sources.definitions.iter().chain(&sources.features))
                .map(|definition| format!("-D{definition}")),
        );
        let mut all = Vec::from_iter(all.into_iter().map(OsString::from));
        for (option, paths) in [
            ("-I=", &sources.include_folders[..]),
            ("--spec=", checking.spec.as_slice()),
            ("--patch=", &sources.patch),
            ("--corpus=", &seeds.corpus),
            ("--dict=", &seeds.dict),
        ] {
            all.extend(
                paths
                    .iter()
                    .map(|path| OsString::from_iter([option.as_ref(), path.as_os_str()])),
            );
        }
        all.into_iter()
            .chain(["--".into()])
            .chain(sources.files.iter().map(OsString::from))
            .collect()
    }
}

impl Sources {
    /// Without the patches, and with the default checks.
    pub fn request(&self) -> Request {
        let request = Request {
            files: self.files.clone(),
            include_folders: self.include_folders.clone(),
            definitions: [&self.definitions[..], &self.features].concat(),
            level: self.level,
            ..Request::default()
        };
        match self.arch {
            Some(architecture) => request.on(architecture),
            None => request,
        }
    }

    fn target(&self, checking: Option<&Checking>, seeds: &Seeds) -> Target {
        let mut request = self.request();
        if let Some(checking) = checking {
            request.checks = checking.checks();
            let refuses = checking.allocator_may_return_null;
            request
                .definitions
                .extend(refuses.then(|| MAY_RETURN_NULL.to_owned()));
            (request.definitions).extend(checking.spec.iter().map(|_| ANSWERING.to_owned()));
        }
        Target {
            request,
            patches: self.patch.clone(),
            seeds: driver::Seeds {
                folders: seeds.corpus.clone(),
                dictionaries: seeds.dict.clone(),
            },
        }
    }
}

impl Checking {
    fn checks(&self) -> Checks {
        Checks {
            sanitizers: self.sanitize,
            malloc_may_fail: self.malloc_may_fail,
            allow_exit: self.allow_exit,
        }
    }
}

impl Prove {
    pub fn out(&self) -> &Path {
        self.out.as_deref().unwrap_or(Path::new("crashproof-out"))
    }

    /// `--cargo` with one target and no option for many stands for that target's file.
    pub fn settle(&mut self) -> Result<(), Error> {
        let project = &self.project;
        let Some(folder) = &project.cargo else {
            return Ok(());
        };
        let is_alone =
            project.on.is_none() && project.shard.is_none() && project.baseline.is_empty();
        let ([name], true) = (&project.target[..], is_alone) else {
            let target = self.for_files().target;
            let is_plain = target.request.preprocessor_options().is_empty()
                && (target.request.level, target.request.checks) == Default::default()
                && target.seeds.folders.is_empty()
                && target.seeds.dictionaries.is_empty()
                && self.function.is_none();
            let help = "name one --target, or run `crashproof init` and put them into the manifest";
            let refusal = || Error::new("these options are for one target", help.to_owned());
            return is_plain.then_some(()).ok_or_else(refusal);
        };
        self.sources
            .files
            .push(fuzz_target::main_file(folder, name)?);
        self.seeds.corpus.extend(fuzz_target::corpus(folder, name));
        self.out = Some(self.out.take().unwrap_or_else(|| self.out().join(name)));
        Ok(())
    }

    fn effort(&self) -> Effort {
        Effort {
            timeout: self.timeout,
            search_time: self.search_time,
            memory_limit: self.memory_limit,
            quick: self.quick,
            function: self.function.clone(),
            no_search: self.no_search,
            keep_going: self.keep_going,
            no_native: self.no_native,
            statistics: self.statistics,
            without: self.without.iter().copied().collect(),
        }
    }

    pub fn for_files(&self) -> prove::Options<'_> {
        prove::Options {
            target: self.sources.target(Some(&self.checking), &self.seeds),
            auditing: self.auditing.options(),
            hints: self.hints.as_deref(),
            specification: self.checking.spec.as_deref(),
            effort: self.effort(),
            out: self.out(),
            if_changed: self.if_changed,
            fresh: self.fresh,
        }
    }

    pub fn for_project(&self) -> project::Options<'_> {
        project::Options {
            manifest: self.project.manifest.as_deref(),
            targets: &self.project.target,
            shard: self.project.shard,
            jobs: self.project.jobs,
            baseline: &self.project.baseline,
            cargo: self.project.cargo.as_deref(),
            settings: project::Settings {
                architecture: self.sources.arch,
                effort: self.effort(),
                audit_time: self.auditing.audit_time,
                fresh: self.fresh,
            },
            additions: Additions {
                hints: self.hints.clone(),
                patches: self.sources.patch.clone(),
                crashes: self.auditing.crash.clone(),
            },
            saves: self.project.save,
            cluster: self.project.on.map(|Engine::Slurm| project::Cluster {
                options: &self.project.slurm_option,
                rechecks: !self.project.no_recheck,
            }),
            out: self.out(),
        }
    }
}

impl Auditing {
    pub fn options(&self) -> driver::Auditing {
        driver::Auditing {
            crashes: self.crash.clone(),
            time: self.audit_time,
        }
    }
}

impl Audit {
    pub fn target(&self) -> Target {
        self.sources.target(Some(&self.checking), &self.seeds)
    }
}

impl Build {
    pub fn script(&self) -> Script<'_> {
        Script {
            file: &self.script,
            sources: &self.sources,
            out: &self.out,
        }
    }
}

impl Check {
    pub fn options(&self) -> check::Options<'_> {
        check::Options {
            bundle: &self.bundle,
            rebuild: self.rebuild,
            paranoid: self.paranoid,
            timeout: self.timeout,
            memory_limit: self.memory_limit,
        }
    }
}

impl Fuzz {
    pub fn options(&self) -> fuzz::Options<'_> {
        fuzz::Options {
            target: self.sources.target(None, &self.seeds),
            out: &self.out,
            time: self.time,
            valgrind: self.valgrind,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use clap::Parser;
    use crashproof_build::Level;

    use crate::args::{Arguments, Command};

    #[test]
    fn compiler_options_are_joined_or_apart_and_anywhere() {
        let line = "crashproof prove -Ia x.c -I b -DA=1 -O0 y.c -D B --out o -O s";
        let Command::Prove(prove) = Arguments::parse_from(line.split(' ')).command else {
            panic!("not the prove command");
        };
        let request = prove.for_files().target.request;
        assert_eq!(request.files, ["x.c", "y.c"].map(PathBuf::from));
        assert_eq!(request.include_folders, ["a", "b"].map(PathBuf::from));
        assert_eq!(request.definitions, ["A=1", "B"]);
        assert_eq!(request.level, Level::Os);
    }
}
