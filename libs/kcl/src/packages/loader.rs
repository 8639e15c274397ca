//! Follows imports.

use std::collections::HashMap;

use crate::signatures::Module;
use crate::source::{
    Diagnostic, ErrorKind, FileKind, Files, Report, SourceMap, Span, did_you_mean, path,
};
use crate::syntax::Margins;
use crate::syntax::ast::{Dotted, StmtKind};
use bumpalo::Bump;

use crate::packages::{File, Import, Imported, Layout, MAIN, Package, Program};

/// The longest chain of imports. Generated schemas need about five.
const MAX_IMPORT_DEPTH: usize = 200;

/// All of a program's text. Spans are 32 bits wide; the largest providers' schemas are 100 MB.
const MAX_SOURCE_BYTES: usize = 1 << 30;

type Result<T> = std::result::Result<T, Box<Report>>;

/// Parses the main package, and all that it imports.
pub fn load<'a>(arena: &'a Bump, files: &dyn Files, layout: &Layout) -> Result<Program<'a>> {
    let mut loader = Loader {
        arena,
        files,
        externals: &layout.externals,
        margins: layout.margins,
        program: Program { sources: SourceMap::default(), packages: Vec::new(), root: ".".into() },
        loaded: HashMap::new(),
        loading: Vec::new(),
        bytes: 0,
    };
    let mut paths = Vec::new();
    for entry in &layout.entries {
        let entry = path::join(".", entry);
        match files.kind(&entry) {
            Some(FileKind::Folder) => paths.extend(loader.files_in(&entry)?),
            _ => paths.push(entry),
        }
    }
    let Some(first) = paths.first() else {
        let message = format!("there are no .k files in {}", layout.entries.join(", "));
        return Err(Report::new(ErrorKind::Import, message));
    };
    loader.program.root = loader.root_of(first);
    loader.package(MAIN, &paths, None)?;
    Ok(loader.program)
}

/// Where absolute imports start: an entry's root, or an external package's.
#[derive(Clone, Copy)]
struct Root<'r> {
    name: &'r str,
    folder: &'r str,
}

struct Loader<'a, 'l> {
    arena: &'a Bump,
    files: &'l dyn Files,
    externals: &'l [(String, String)],
    margins: Margins,
    program: Program<'a>,
    /// Packages by their path, with no `.k`.
    loaded: HashMap<String, usize>,
    /// The chain of imports that is being followed.
    loading: Vec<&'a str>,
    bytes: usize,
}

impl<'a> Loader<'a, '_> {
    fn root_of(&self, file: &str) -> String {
        let folder = path::parent(file).unwrap_or(".");
        let mut upwards = std::iter::successors(Some(folder), |folder| path::parent(folder));
        let is_root = |folder: &&str| self.files.kind(&path::join(folder, "kcl.mod")).is_some();
        upwards.find(is_root).unwrap_or(folder).to_owned()
    }

    /// Entries may come from several modules, and each imports from its own.
    fn entry_root(&self, file: &str) -> Root<'a> {
        let folder = self.arena.alloc_str(&self.root_of(file));
        let external = self.externals.iter().find(|(_, at)| path::join(at, "") == *folder);
        let name = match external {
            Some((name, _)) if *folder != self.program.root => name.replace('-', "_"),
            _ => String::new(),
        };
        Root { name: self.arena.alloc_str(&name), folder }
    }

    fn files_in(&self, folder: &str) -> Result<Vec<String>> {
        let names = self.files.list(folder).map_err(|cause| unreadable(folder, cause))?;
        let is_source = |name: &&String| {
            name.ends_with(".k") && !name.starts_with('_') && !name.ends_with("_test.k")
        };
        Ok(names.iter().filter(is_source).map(|name| path::join(folder, name)).collect())
    }

    fn package(&mut self, name: &'a str, paths: &[String], root: Option<Root>) -> Result<usize> {
        self.loading.push(name);
        let mut files = paths.iter().map(|path| self.parse(path)).collect::<Result<Vec<_>>>()?;
        for file in &mut files {
            let root = root.unwrap_or_else(|| self.entry_root(file.path));
            for statement in file.body {
                if let StmtKind::Import { leading_dots, path, alias } = statement.kind {
                    let span = statement.span;
                    let target = self.import(file.path, leading_dots, path, span, root)?;
                    let name = alias.unwrap_or(path[path.len() - 1]).text;
                    file.imports.push(Import { name, target, span });
                }
            }
        }
        self.loading.pop();
        self.program.packages.push(Package { name, files });
        Ok(self.program.packages.len() - 1)
    }

    fn parse(&mut self, path: &str) -> Result<File<'a>> {
        let bytes = self.files.read(path).map_err(|cause| unreadable(path, cause))?;
        self.bytes += bytes.len() + 1;
        if self.bytes > MAX_SOURCE_BYTES {
            return Err(unreadable(path, "the program's files are over the limit of 1 GiB"));
        }
        let text = String::from_utf8(bytes)
            .map_err(|e| unreadable(path, format!("{e}; save it as UTF-8")))?;
        let text = self.arena.alloc_str(&text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        let path = self.arena.alloc_str(path);
        let base = self.program.sources.add(path, text);
        let body = crate::syntax::parse(self.arena, text, base, self.margins)
            .map_err(|error| error.report(&self.program.sources))?;
        Ok(File { path, body, imports: Vec::new() })
    }

    fn import(
        &mut self,
        importer: &str,
        leading_dots: u32,
        names: Dotted,
        span: Span,
        root: Root,
    ) -> Result<Imported> {
        let names: Vec<_> = names.iter().map(|name| name.text).collect();
        if let (0, [name]) = (leading_dots, &names[..])
            && let Some(module) = Module::find(name)
        {
            return Ok(Imported::System(module));
        }

        let here = path::parent(importer).unwrap_or(".");
        let external = self.externals.iter().find(|(name, _)| name.replace('-', "_") == names[0]);
        let (root, place) = match (leading_dots, external) {
            (0, Some((_, folder))) => {
                (Root { name: names[0], folder }, path::join(folder, &names[1..].join("/")))
            }
            (0, None) => (root, path::join(root.folder, &names.join("/"))),
            (dots, _) => {
                (root, path::join(here, &("../".repeat(dots as usize - 1) + &names.join("/"))))
            }
        };
        if let Some(&package) = self.loaded.get(&place) {
            return Ok(Imported::Package(package));
        }

        let single_file = format!("{place}.k");
        let mut paths = match self.files.kind(&place) {
            Some(FileKind::Folder) => self.files_in(&place)?,
            _ => Vec::new(),
        };
        if paths.is_empty() && self.files.kind(&single_file).is_some() {
            paths.push(single_file);
        }
        if paths.is_empty() {
            return Err(self.refuse(span, self.not_found(&place)));
        }

        let below_root = place.strip_prefix(root.folder).unwrap_or(&place);
        let parts = [root.name].into_iter().chain(below_root.split('/')).filter(|p| !p.is_empty());
        let name = &*self.arena.alloc_str(&parts.collect::<Vec<_>>().join("."));
        if let Some(first) = self.loading.iter().position(|&loading| loading == name) {
            let cycle = self.loading[first..].join(" -> ");
            let message = format!(
                "packages import each other: {cycle} -> {name}; move what they share to a third"
            );
            return Err(self.refuse(span, message));
        }
        if self.loading.len() > MAX_IMPORT_DEPTH {
            return Err(
                self.refuse(span, format!("imports are nested over {MAX_IMPORT_DEPTH} deep"))
            );
        }
        let package = self.package(name, &paths, Some(root))?;
        self.loaded.insert(place, package);
        Ok(Imported::Package(package))
    }

    fn not_found(&self, place: &str) -> String {
        let name = place.rsplit('/').next().unwrap_or(place);
        let beside = self.files.list(path::parent(place).unwrap_or(".")).unwrap_or_default();
        let beside = beside.iter().map(|name| name.strip_suffix(".k").unwrap_or(name));
        let hint = did_you_mean(name, beside.chain(Module::ALL.iter().map(|module| module.name())));
        format!("cannot find this package: there is no {place}.k, and no .k file in {place}/{hint}")
    }

    fn refuse(&self, span: Span, message: String) -> Box<Report> {
        Diagnostic::new(ErrorKind::Import, span, message).report(&self.program.sources)
    }
}

fn unreadable(path: &str, cause: impl std::fmt::Display) -> Box<Report> {
    Report::new(ErrorKind::Import, format!("cannot read {path}: {cause}"))
}

#[cfg(test)]
mod tests {
    use crate::source::MemoryFiles;

    use super::*;

    fn packages(files: &[(&str, &str)]) -> std::result::Result<Vec<String>, String> {
        let layout = Layout {
            entries: vec![files[0].0.into()],
            externals: vec![("my-lib".into(), "vendor/lib".into())],
            ..Layout::default()
        };
        let files = MemoryFiles::from_iter(files.iter().copied());
        load(&Bump::new(), &files, &layout)
            .map(|program| program.packages.iter().map(|package| package.name.into()).collect())
            .map_err(|report| report.message)
    }

    #[test]
    fn loads_each_package_once_and_before_its_importers() {
        let found = packages(&[
            ("app/main.k", "import math\nimport base.a\nimport ..base.a as b\nimport my_lib"),
            ("kcl.mod", ""),
            ("base/a/x.k", "\u{feff}import ..b\r\n"),
            ("base/a/x_test.k", "not KCL at all ("),
            ("base/b.k", ""),
            ("vendor/lib/main.k", "import util"),
            ("vendor/lib/util.k", ""),
        ]);
        assert_eq!(found.unwrap(), ["base.b", "base.a", "my_lib.util", "my_lib", MAIN]);
    }

    #[test]
    fn each_entry_imports_from_its_own_module() {
        let files = MemoryFiles::from_iter([
            ("app/main.k", "import util\nimport lib.util as theirs"),
            ("app/util.k", ""),
            ("lib/kcl.mod", ""),
            ("lib/render/render.k", "import util"),
            ("lib/util.k", ""),
        ]);
        let layout = Layout {
            entries: vec!["app/main.k".into(), "lib/render/render.k".into()],
            externals: vec![("lib".into(), "lib".into())],
            ..Layout::default()
        };
        let arena = Bump::new();
        let program = load(&arena, &files, &layout).unwrap();
        let [ours, theirs] = &program.packages.last().unwrap().files[..] else { panic!() };
        assert_eq!(theirs.imports[0].target, ours.imports[1].target);
        assert_ne!(theirs.imports[0].target, ours.imports[0].target);
    }

    #[test]
    fn names_a_cycle_and_a_likely_package() {
        let cycle = packages(&[("main.k", "import a"), ("a.k", "import b"), ("b.k", "import a")]);
        assert!(cycle.unwrap_err().contains("a -> b -> a"));
        assert!(packages(&[("main.k", "import jsno")]).unwrap_err().contains("mean 'json'"));
    }
}
