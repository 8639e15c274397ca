//! Python on Bulkhead's SDK, with componentize-py.

use std::fs;

use anyhow::Result;

use super::{Build, native_module};
use crate::fingerprint::Fingerprint;
use crate::project::{self, World};
use crate::venv::{self, Venv};
use crate::{static_link, tools};

pub fn build(build: &Build) -> Result<Vec<u8>> {
    let (world, exports) = match build.project.world {
        // A project has its own copy of the SDK, which may be from before `check`.
        World::Function if build.dir.join("sdk/bulkhead/check.py").exists() => {
            ("analyzed-function", "bulkhead._exports")
        }
        World::Function => ("prepared-function", "bulkhead._exports"),
        World::Krm => ("krm-function", "bulkhead._krm_exports"),
    };
    let venv = Venv::of_project(&build.dir)?;
    let packages = venv.site_packages()?;
    let tools = venv::tools(&build.dir);
    let componentize_py = || {
        let mut command = venv.componentize_py();
        command.args(["--wit-path", "sdk/wit", "--world", world]);
        command
    };

    let mut inputs = Fingerprint::new();
    inputs.add_files(&build.dir.join("src"))?.add_files(&build.dir.join("sdk"))?;
    inputs.add_files(&packages)?;
    // An editable install leaves its source where it is, and a `.pth` file that names the folder.
    for entry in fs::read_dir(&packages)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "pth") {
            for folder in project::read_text(&path)?.lines().filter(|line| !line.trim().is_empty())
            {
                inputs.add_files(&packages.join(folder))?;
            }
        }
    }

    let write_types = || {
        tools::remove_folder(&build.dir.join(".bindings"))?;
        tools.run("Writing types", componentize_py().args(["bindings", ".bindings"]))
    };
    let wasm = build.unless_unchanged(inputs, || {
        write_types()?;
        let scratch = tempfile::tempdir()?;
        let output = scratch.path().join("guest.wasm");
        let built = tools.run(
            "Building with componentize-py",
            componentize_py()
                .args(["componentize", exports, "--python-path", "src", "--python-path", "sdk"])
                .arg("--output")
                .arg(&output),
        );
        built.map_err(|error| native_module::explain(error, &packages))?;
        let wasm = project::read(&output)?;
        // The project may bring a native module or a componentize-py that cannot be linked so.
        Ok(static_link::link(&wasm).unwrap_or(wasm))
    })?;
    if !build.dir.join(".bindings").exists() {
        write_types()?;
    }
    Ok(wasm)
}
