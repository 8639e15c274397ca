//! set-labels, from v0.2 on.

mod v0_1;

use bulkhead_krm::yaml::{Node, Type};
use bulkhead_sdk::krm::{Finding, Reference, ResourceList};
use bulkhead_sdk::{Error, Result, bail};

use crate::failure;
use crate::field_spec::WORKLOADS;
use crate::release::Release;
use crate::resource::{self, LOCAL_CONFIG, Strings, items_mut};

const METADATA: &[&str] = &["metadata", "labels"];
const SELECTOR: &[&str] = &["selector", "matchLabels"];
const POD_SELECTOR: &[&str] = &["podSelector", "matchLabels"];

/// What happens to a label that a mapping lacks.
#[derive(Clone, Copy, PartialEq)]
enum Missing {
    Add,
    Leave,
}

struct Labeller<'a> {
    labels: &'a Strings,
    /// One for each label at each place, whether or not it changed.
    count: usize,
}

pub fn run(list: &ResourceList, release: Release) -> Result<()> {
    if release.is_before([0, 2, 0]) {
        return v0_1::run(list);
    }
    let labels = configure(&resource::config(list)?).or_else(failure::as_sdk(list))?;
    if labels.is_none() {
        list.report(Finding::info("`FunctionConfig` is not given"));
    }
    let mut labeller =
        Labeller { labels: labels.as_ref().unwrap_or(const { &Strings::new() }), count: 0 };
    let mut has_input = false;
    let mut has_failed = false;
    for item in list.items() {
        let labelled = resource::edit(&item, |root| {
            if resource::is_local(root.text_at(&["metadata", "annotations", LOCAL_CONFIG])) {
                return Ok(());
            }
            has_input = true;
            labeller.resource(item.reference(), root)
        });
        if let Err(error) = labelled {
            list.report(Finding::error(error.message()).about(&item));
            has_failed = true;
        }
    }
    list.report(match &labels {
        _ if !has_input => Finding::info("no input resources"),
        None => return Err(failure::of_sdk()),
        Some(labels) if labels.is_empty() => {
            Finding::warning("no `labels` arguments are given in FunctionConfig")
        }
        Some(_) => Finding::info(format!("set {} labels in total", labeller.count)),
    });
    resource::sort(list);
    if has_failed { Err(failure::of_sdk()) } else { Ok(()) }
}

/// The labels, if there is a config. With no arguments, kpt passes an empty `function-input`.
fn configure(config: &Node) -> Result<Option<Strings>> {
    let reference = resource::reference(config);
    let data = resource::strings(config.get("data"));
    match (resource::group_version(&reference).0, reference.kind.as_str()) {
        _ if resource::is_empty(config) => Ok(None),
        ("", "ConfigMap") if data.is_empty() && reference.name == "function-input" => Ok(None),
        ("", "ConfigMap") => Ok(Some(data)),
        ("fn.kpt.dev", "SetLabels") => own_labels(config.get("labels")).map(Some),
        (group, kind) => {
            let dot = if group.is_empty() { "" } else { "." };
            bail!(
                "unknown FunctionConfig `{kind}{dot}{group}`, expect `SetLabels.fn.kpt.dev` or \
                 `ConfigMap.v1`"
            )
        }
    }
}

fn own_labels(labels: Option<&Node>) -> Result<Strings> {
    let check = |node: &Node, expected: Type, go_type: &str| {
        let found = match node.type_of() {
            own if own == expected => return Ok(()),
            Type::Null => return Ok(()),
            Type::Bool => "bool",
            Type::Int | Type::Float => "number",
            Type::String => "string",
            Type::List => "array",
            Type::Map => "object",
        };
        Err(Error::new(format!(
            "unable to convert object to *setlabels.SetLabels with error: json: cannot unmarshal \
             {found} into Go struct field SetLabels.labels of type {go_type}"
        )))
    };
    if let Some(labels) = labels {
        check(labels, Type::Map, "map[string]string")?;
        labels.entries().try_for_each(|(_, value)| check(value, Type::String, "string"))?;
    }
    Ok(resource::strings(labels))
}

fn map_mut<'a>(node: &'a mut Node, key: &str) -> Option<&'a mut Node> {
    node.get_mut(key).filter(|child| child.as_map().is_some())
}

impl Labeller<'_> {
    fn resource(&mut self, reference: &Reference, root: &mut Node) -> Result<()> {
        // A file with no kind, such as a kustomization, passes for every kind at once.
        let is =
            |[group, version, kind]: [&str; 3]| resource::is_gvk(reference, group, version, kind);
        let is_stateful = is(["apps", "", "StatefulSet"]);
        let is_network_policy = is(["networking.k8s.io", "", "NetworkPolicy"]);
        let is_workload = is_stateful || WORKLOADS.into_iter().any(is);

        self.set(root, METADATA, Missing::Add)?;
        if is(["", "v1", "Service"]) || is(["", "v1", "ReplicationController"]) {
            self.set(root, &["spec", "selector"], Missing::Add)?;
        }
        if is_stateful
            || ["Deployment", "ReplicaSet", "DaemonSet"].iter().any(|kind| is(["", "", kind]))
        {
            self.set(root, &["spec", "selector", "matchLabels"], Missing::Add)?;
        } else if is(["batch", "", "Job"]) || is(["policy", "", "PodDisruptionBudget"]) {
            self.set(root, &["spec", "selector", "matchLabels"], Missing::Leave)?;
        }
        if is_network_policy {
            self.set(root, &["spec", "podSelector", "matchLabels"], Missing::Leave)?;
        }

        let Some(spec) = map_mut(root, "spec") else { return Ok(()) };
        if is_workload {
            self.template(spec)?;
        }
        if let Some(job) = map_mut(spec, "jobTemplate").filter(|_| is(["batch", "", "CronJob"])) {
            self.set(job, METADATA, Missing::Add)?;
            if let Some(spec) = map_mut(job, "spec") {
                self.set(spec, SELECTOR, Missing::Leave)?;
                self.template(spec)?;
            }
        }
        for claim in items_mut(spec, "volumeClaimTemplates").filter(|_| is_stateful) {
            self.set(claim, METADATA, Missing::Add)?;
            self.set(claim, SELECTOR, Missing::Leave)?;
        }
        for (rules, peers) in [("ingress", "from"), ("egress", "to")] {
            let rules = items_mut(spec, rules).filter(|_| is_network_policy);
            for peer in rules.flat_map(|rule| items_mut(rule, peers)) {
                self.set(peer, POD_SELECTOR, Missing::Leave)?;
            }
        }
        Ok(())
    }

    /// The original looks for a pod's affinity terms one level too high, and so never sets them.
    fn template(&mut self, spec: &mut Node) -> Result<()> {
        let Some(pod) = map_mut(spec, "template") else { return Ok(()) };
        self.set(pod, METADATA, Missing::Add)?;
        let Some(spec) = map_mut(pod, "spec") else { return Ok(()) };
        items_mut(spec, "topologySpreadConstraints").try_for_each(|constraint| {
            self.set(constraint, &["labelSelector", "matchLabels"], Missing::Leave)
        })
    }

    fn set(&mut self, node: &mut Node, path: &[&str], missing: Missing) -> Result<()> {
        for (key, value) in self.labels {
            let path = [path, &[key]].concat();
            if missing == Missing::Add || node.at(&path).is_some() {
                resource::set_text(node, &path, value)?;
            }
            self.count += 1;
        }
        Ok(())
    }
}
