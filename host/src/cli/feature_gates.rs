//! `--feature-gates`, in the syntax that function-auto-ready takes.

use crate::BUILTINS;

/// Kubernetes' names for all the gates at one stage. Ours are all alpha.
const ALL_ALPHA: &str = "AllAlpha";
const ALL_BETA: &str = "AllBeta";

/// The gates that the operator has set. The others are on.
#[derive(Debug, Clone, Default)]
pub struct FeatureGates(pub Vec<(&'static str, bool)>);

fn gates() -> Vec<&'static str> {
    BUILTINS.all().flat_map(|builtin| &builtin.feature_gates).map(String::as_str).collect()
}

pub fn help() -> String {
    let defaults: Vec<_> = gates().iter().map(|gate| format!("{gate}=true")).collect();
    format!("Turns features of built-in guests on or off [default: {}]", defaults.join(","))
}

pub fn parse(text: &str) -> Result<FeatureGates, String> {
    let settings = text.split(',').filter(|part| !part.is_empty()).map(setting);
    let settings = settings.collect::<Result<Vec<_>, _>>()?;
    let last = |wanted| settings.iter().rfind(|(name, _)| *name == wanted).map(|(_, is_on)| *is_on);
    let set = gates().into_iter().filter_map(|gate| Some((gate, last(gate).or(last(ALL_ALPHA))?)));
    Ok(FeatureGates(set.collect()))
}

fn setting(text: &str) -> Result<(&str, bool), String> {
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    let name = name.trim();
    if !gates().contains(&name) && ![ALL_ALPHA, ALL_BETA].contains(&name) {
        return Err(bulkhead_strict::unknown("feature gate", name, &gates()));
    }
    match value.trim() {
        "true" | "True" | "TRUE" | "t" | "T" | "1" => Ok((name, true)),
        "false" | "False" | "FALSE" | "f" | "F" | "0" => Ok((name, false)),
        _ => Err(format!("write {name}=true or {name}=false")),
    }
}
