//! `by-path`: steps with dots between, where `*` is any one step and `**` is any number.

/// Whether a field's path, such as `.spec.containers[0].image`, fits a pattern.
pub fn matches(pattern: &str, path: &str) -> bool {
    let steps: Vec<_> = path.strip_prefix('.').unwrap_or(path).split('.').collect();
    // Whether the pattern so far fits the first N steps.
    let mut fits = vec![false; steps.len() + 1];
    fits[0] = true;
    for part in pattern.split('.') {
        if part == "**" {
            let first = fits.iter().position(|does_fit| *does_fit).unwrap_or(fits.len());
            fits[first..].fill(true);
            continue;
        }
        for (at, step) in steps.iter().enumerate().rev() {
            fits[at + 1] = fits[at] && step_matches(part, step);
        }
        fits[0] = false;
    }
    fits[steps.len()]
}

fn step_matches(part: &str, step: &str) -> bool {
    if part == "*" || part == step {
        return true;
    }
    let mut part = part.split('[');
    let mut step = step.split('[');
    match [part.next(), part.next(), step.next(), step.next()] {
        [Some(name), Some(index), Some(own_name), Some(own_index)] => {
            (name == "*" || name == own_name) && (index == "*]" || index == own_index)
        }
        _ => false,
    }
}

#[test]
fn wildcards_stand_for_steps_and_indexes() {
    let path = ".spec.containers[1].image";
    for pattern in ["**", "**.image", "spec.*.image", "spec.**.containers[*].**", "*.*[1].image"] {
        assert!(matches(pattern, path), "{pattern}");
    }
    for pattern in ["spec", "*.image", "spec.containers.image", "**.containers[0].*", "**.image.*"]
    {
        assert!(!matches(pattern, path), "{pattern}");
    }
}
