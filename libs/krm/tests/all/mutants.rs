#[path = "../../../../tests/.fuzz/mutator.rs"]
mod mutator;
#[path = "../../../../tests/.fuzz/yaml_samples.rs"]
mod samples;

#[test]
fn mutants_of_files() {
    mutator::run(&samples::SAMPLES, &samples::WORDS, 3000, crate::oracle::check);
}
