//! Tells cargo of the folders that `src/scaffold.rs` embeds, so that it notices a new file in one.

fn main() {
    println!("cargo::rerun-if-changed=templates");
    for folder in ["wit", "sdk", "libs/strict", "libs/krm", "libs/yaml"] {
        println!("cargo::rerun-if-changed=../../../{folder}");
    }
}
