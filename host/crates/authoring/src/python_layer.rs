//! Builds guests on `sdk/python-function`, the layer that lets code on function-sdk-python run in one.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use include_dir::{Dir, File, include_dir};
use walkdir::WalkDir;

use crate::fingerprint::Fingerprint;
use crate::venv::{self, Venv};
use crate::{project, python_snapshot, static_link, tools};

static LAYER: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../../sdk/python-function");
static WIT: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../../wit");

const TOOLS: &str = include_str!("../../../../sdk/python-function/tools.txt");
const LIBRARIES: &str = include_str!("../../../../sdk/python-function/requirements.txt");
const WORLDS: &str = include_str!("../../../../sdk/python-function/worlds.wit");

/// The packages that a function must not bring itself: the layer has them, or stands in for them.
pub const PROVIDED: &[&str] = &[
    "annotated-types",
    "click",
    "grpcio",
    "grpcio-reflection",
    "protobuf",
    "pydantic",
    "pydantic-core",
    "structlog",
    "typing-extensions",
    "typing-inspection",
    "tzdata",
];

/// A build imports the function's modules, and takes well under a minute.
const MAX_BUILD_TIME: Duration = Duration::from_mins(10);

/// With these, pip chooses the same wheels on every machine.
const WHEELS: [&str; 4] = [
    "--only-binary=:all:",
    "--platform=manylinux2014_x86_64",
    "--implementation=cp",
    "--python-version=3.14",
];

/// A hash of all that the layer puts into a guest.
pub fn fingerprint() -> String {
    let mut fingerprint = Fingerprint::new();
    add_files(&mut fingerprint, &LAYER);
    add_files(&mut fingerprint, &WIT);
    fingerprint.finish()
}

/// The layer's tools and libraries, installed.
pub struct Layer {
    venv: Venv,
    /// Has the libraries in `lib/site-packages`, as a virtual environment does.
    libraries: PathBuf,
}

impl Layer {
    /// Installs from PyPI into a folder that builds share, unless that has been done.
    pub fn install(tools_dir: &Path) -> Result<Self> {
        let venv = Venv::pinned(tools_dir, TOOLS)?;
        let lists = || Ok(Fingerprint::new().add(LIBRARIES).clone());
        let name = format!("python-libraries-{}", &lists()?.finish()[..16]);
        let libraries = std::path::absolute(tools_dir.join(name))?;
        let _lock = tools::lock(&libraries)?;
        let packages = libraries.join("lib/site-packages");
        tools::install_when_changed(&packages, lists, || {
            // pip would keep what an interrupted install has left.
            tools::remove_folder(&packages)?;
            project::write(&libraries.join("requirements.txt"), LIBRARIES.as_bytes())?;
            let mut pip = venv.python();
            pip.args([
                "-m",
                "pip",
                "install",
                "--requirement=requirements.txt",
                "--require-hashes",
            ]);
            pip.args(["--no-deps", "--no-compile", "--target=lib/site-packages"]).args(WHEELS);
            venv::tools(&libraries).run("Installing function-sdk-python", &mut pip).map(drop)
        })?;
        Ok(Self { venv, libraries })
    }

    /// The environment of the tools, which has pip.
    pub fn venv(&self) -> &Venv {
        &self.venv
    }

    /// Builds a function, whose `app_module` has the `Runner` that `bulkhead_crossplane.serve` gives.
    /// Modules are looked for in `paths` first, then in the layer, and then in its libraries.
    pub fn componentize(&self, app_module: &str, paths: &[&Path]) -> Result<Vec<u8>> {
        self.componentize_for("python-function", app_module, paths)
    }

    /// The same for any world of `worlds.wit`.
    pub(crate) fn componentize_for(
        &self,
        world: &str,
        app_module: &str,
        paths: &[&Path],
    ) -> Result<Vec<u8>> {
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path();
        extract(&LAYER, &folder.join("layer"))?;
        extract(&WIT, &folder.join("wit"))?;
        project::write(&folder.join("wit/python.wit"), WORLDS.as_bytes())?;
        // The function's code can write in each folder that it imports from, and all builds share this one.
        let libraries = folder.join("libraries");
        tools::copy_folder(&self.libraries, &libraries)?;

        let mut command = self.venv.componentize_py();
        // It takes all of this environment's packages, and the tools' own has pip among them.
        command.env("VIRTUAL_ENV", libraries);
        command.args(["--wit-path=wit", "--world", world, "componentize", app_module]);
        for path in paths {
            command.arg("--python-path").arg(std::path::absolute(path)?);
        }
        command.args(["--python-path=layer", "--output=guest.wasm"]);
        let tools = venv::tools(folder).with_time_limit(MAX_BUILD_TIME);
        tools.run("Building with componentize-py", &mut command)?;
        let mut wasm = project::read(&folder.join("guest.wasm"))?;
        let objects = project::read(&folder.join("layer/bulkhead_crossplane/immortal.bin"))?;
        python_snapshot::make_immortal(&mut wasm, &objects)?;
        static_link::link(&wasm).context("cannot link what componentize-py has built")
    }

    /// The licence files of componentize-py and of each library, under their names and versions.
    pub fn notices(&self) -> Result<String> {
        let mut files = BTreeMap::new();
        let tools = Path::new(self.venv.python().get_program()).with_file_name("../lib");
        let entries = WalkDir::new(tools).into_iter().chain(WalkDir::new(&self.libraries));
        for entry in entries {
            let path = entry?.into_path();
            if let Some(package) = licensed_package(&path)
                && (path.starts_with(&self.libraries) || package.starts_with("componentize_py-"))
            {
                let text = fs::read_to_string(&path)
                    .with_context(|| format!("cannot read {}", path.display()))?;
                files.insert((package.to_owned(), path.file_name().map(ToOwned::to_owned)), text);
            }
        }
        let mut notices = String::new();
        for ((package, _), text) in files {
            write!(notices, "{}\nFrom {package}:\n\n{}\n\n", "=".repeat(80), text.trim())?;
        }
        Ok(notices)
    }
}

/// The name and version of the package whose licence file this is, if it is one.
fn licensed_package(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    let is_licence = path.is_file() && (name.starts_with("LICENSE") || name.starts_with("NOTICE"));
    let mut folders = path.ancestors().filter_map(|folder| folder.file_name()?.to_str());
    folders.find_map(|folder| folder.strip_suffix(".dist-info")).filter(|_| is_licence)
}

/// Running the layer's tests may have left compiled files beside its source.
fn source_files(dir: &'static Dir) -> Vec<&'static File<'static>> {
    let folders = dir.dirs().filter(|folder| !folder.path().ends_with("__pycache__"));
    let mut files: Vec<_> = dir.files().chain(folders.flat_map(source_files)).collect();
    files.sort_by_key(|file| file.path());
    files
}

pub(crate) fn add_files(fingerprint: &mut Fingerprint, dir: &'static Dir) {
    for file in source_files(dir) {
        fingerprint.add(file.path().as_os_str().as_encoded_bytes()).add(file.contents());
    }
}

pub(crate) fn extract(dir: &'static Dir, folder: &Path) -> Result<()> {
    (source_files(dir).iter())
        .try_for_each(|file| project::write(&folder.join(file.path()), file.contents()))
}
