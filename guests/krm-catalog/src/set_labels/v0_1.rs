//! set-labels v0.1, which is kustomize's `commonLabels`.

use bulkhead_sdk::krm::ResourceList;
use bulkhead_sdk::{Result, bail};

use crate::failure;
use crate::field_spec::{self, Config, FieldSpec, Names, WORKLOADS};
use crate::resource::{self, Strings};

const NAMES: Names = Names {
    kinds: ["SetLabels", "SetLabelConfig"],
    fields: "additionalLabelFields",
    refusal: "`functionConfig` must be either a `ConfigMap` or `SetLabels`",
};

const STATEFUL_SET: [&str; 3] = ["apps", "", "StatefulSet"];
const CRON_JOB: [&str; 3] = ["batch", "", "CronJob"];
const NETWORK_POLICY: [&str; 3] = ["networking.k8s.io", "", "NetworkPolicy"];

/// What in a pod's spec has a `labelSelector`.
const SELECTING: [&str; 5] = [
    "affinity/podAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
    "affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution",
    "affinity/podAntiAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
    "affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution",
    "topologySpreadConstraints",
];

pub fn run(list: &ResourceList) -> Result<()> {
    let (labels, specs) =
        configure(list).or_else(failure::as_transformer(list, "configure function"))?;
    let mut set = |map: &mut _, _: &[String]| field_spec::set_members(map, &labels);
    let labelled = list.items().iter().try_for_each(|item| {
        resource::edit(item, |root| {
            specs.iter().try_for_each(|spec| spec.visit(item, root, &mut set))
        })
    });
    labelled.or_else(failure::as_transformer(list, "run function: failed to run transformer"))
}

fn configure(list: &ResourceList) -> Result<(Strings, Vec<FieldSpec>)> {
    let (labels, mut specs) = Config::read(list, &NAMES)?.members("labels");
    if labels.is_empty() {
        bail!("input label list cannot be empty");
    }
    specs.extend(default_specs());
    Ok((labels, specs))
}

fn default_specs() -> Vec<FieldSpec> {
    let made = FieldSpec::made;
    let found = FieldSpec::found;
    let mut specs = vec![
        made([""; 3], "metadata/labels"),
        made(["", "v1", "Service"], "spec/selector"),
        found(CRON_JOB, "spec/jobTemplate/spec/selector/matchLabels"),
        made(CRON_JOB, "spec/jobTemplate/metadata/labels"),
        made(CRON_JOB, "spec/jobTemplate/spec/template/metadata/labels"),
        found(["policy", "", "PodDisruptionBudget"], "spec/selector/matchLabels"),
        found(NETWORK_POLICY, "spec/podSelector/matchLabels"),
        found(NETWORK_POLICY, "spec/ingress/from/podSelector/matchLabels"),
        found(NETWORK_POLICY, "spec/egress/to/podSelector/matchLabels"),
    ];
    for gvk in WORKLOADS.into_iter().chain([STATEFUL_SET]) {
        specs.push(match gvk {
            [.., "ReplicationController"] => made(gvk, "spec/selector"),
            [.., "Job"] => found(gvk, "spec/selector/matchLabels"),
            _ => made(gvk, "spec/selector/matchLabels"),
        });
        specs.push(made(gvk, "spec/template/metadata/labels"));
    }
    for gvk in [["apps", "", "Deployment"], STATEFUL_SET] {
        let paths =
            SELECTING.map(|field| format!("spec/template/spec/{field}/labelSelector/matchLabels"));
        specs.extend(paths.iter().map(|path| FieldSpec::found(gvk, path)));
    }
    specs.push(made(STATEFUL_SET, "spec/volumeClaimTemplates[]/metadata/labels"));
    specs
}
