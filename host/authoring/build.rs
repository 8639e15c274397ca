//! Tells cargo of the folders that `src/scaffold.rs` embeds, so that it notices a new file in one.

fn main() {
    println!("cargo::rerun-if-changed=templates");
    for folder in ["wit", "guests/sdk", "guests/sdk-js", "guests/sdk-python", "guests/strict"] {
        println!("cargo::rerun-if-changed=../../{folder}");
    }
}
