//! Joins the CRDs in `package/input` into one stream, for `src/metadata.rs` to embed.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

const CRDS: &str = "../../../package/input";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={CRDS}");
    let entries = fs::read_dir(CRDS)?.map(|entry| entry.map(|entry| entry.path()));
    let mut paths = entries.collect::<Result<Vec<_>, _>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "yaml"));
    paths.sort();
    let mut stream = String::new();
    for path in paths {
        stream += "---\n";
        stream += &fs::read_to_string(path)?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("crds.yaml"), stream)?)
}
