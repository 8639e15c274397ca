//! Which kinds have namespaces, as far as the originals know: Kubernetes 1.21's built-in ones.

use bulkhead_sdk::krm::Reference;

use crate::resource::group_version;

/// A group, its versions, the kinds with namespaces and those without.
type Row = (&'static str, &'static str, &'static str, &'static str);

const KNOWN: [Row; 21] = [
    (
        "",
        "v1",
        "ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodAttachOptions \
         PodExecOptions PodPortForwardOptions PodProxyOptions PodTemplate ReplicationController \
         ResourceQuota Secret Service ServiceAccount ServiceProxyOptions",
        "ComponentStatus Namespace Node NodeProxyOptions PersistentVolume",
    ),
    ("apps", "v1", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet", ""),
    (
        "admissionregistration.k8s.io",
        "v1 v1beta1",
        "",
        "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
    ),
    ("apiextensions.k8s.io", "v1 v1beta1", "", "CustomResourceDefinition"),
    ("apiregistration.k8s.io", "v1 v1beta1", "", "APIService"),
    ("autoscaling", "v1 v2beta1 v2beta2", "HorizontalPodAutoscaler Scale", ""),
    ("batch", "v1 v1beta1", "CronJob Job", ""),
    ("certificates.k8s.io", "v1 v1beta1", "", "CertificateSigningRequest"),
    ("coordination.k8s.io", "v1 v1beta1", "Lease", ""),
    ("discovery.k8s.io", "v1 v1beta1", "EndpointSlice", ""),
    ("events.k8s.io", "v1 v1beta1", "Event", ""),
    ("extensions", "v1beta1", "Ingress", ""),
    ("flowcontrol.apiserver.k8s.io", "v1beta1", "", "FlowSchema PriorityLevelConfiguration"),
    ("networking.k8s.io", "v1 v1beta1", "Ingress NetworkPolicy", "IngressClass"),
    ("node.k8s.io", "v1 v1beta1", "", "RuntimeClass"),
    ("policy", "v1", "PodDisruptionBudget", ""),
    ("policy", "v1beta1", "PodDisruptionBudget", "PodSecurityPolicy"),
    (
        "rbac.authorization.k8s.io",
        "v1 v1beta1",
        "Role RoleBinding",
        "ClusterRole ClusterRoleBinding",
    ),
    ("scheduling.k8s.io", "v1 v1beta1", "", "PriorityClass"),
    ("storage.k8s.io", "v1 v1beta1", "", "CSIDriver CSINode StorageClass VolumeAttachment"),
    ("storage.k8s.io", "v1beta1", "CSIStorageCapacity", ""),
];

/// Whether a kind has namespaces, if it is known.
pub fn of_kind(reference: &Reference) -> Option<bool> {
    let (group, version) = group_version(reference);
    let lists =
        |words: &str, word: &str| !word.is_empty() && words.split(' ').any(|listed| listed == word);
    let mut rows = KNOWN.iter().filter(|row| row.0 == group && lists(row.1, version));
    rows.find_map(|(_, _, with, without)| {
        lists(with, &reference.kind)
            .then_some(true)
            .or(lists(without, &reference.kind).then_some(false))
    })
}

/// An unknown kind has namespaces if this resource names one.
pub fn is_namespaced(reference: &Reference) -> bool {
    of_kind(reference).unwrap_or(!reference.namespace.is_empty())
}
