//! The field types of the kinds that the original decodes whole.
//!
//! An API server never returns an object that breaks them, but a file of observed resources can.
//! Parts that are `OPAQUE`, such as affinities, are not looked into.

use crate::shape::Shape;
use crate::shape::Shape::{Flag, Integer, IntegerOrText, List, Map, Object, Quantity, Text, Time};

const OPAQUE: Shape = Object(&[]);
const TEXTS: Shape = List(&Text);
const QUANTITIES: Shape = Map(&Quantity);

const METADATA: Shape = Object(&[
    (Text, "name generateName namespace selfLink uid resourceVersion"),
    (Integer, "generation deletionGracePeriodSeconds"),
    (Time, "creationTimestamp deletionTimestamp"),
    (Map(&Text), "labels annotations"),
    (TEXTS, "finalizers"),
    (List(&OWNER), "ownerReferences"),
    (List(&Object(&[(Text, "manager operation apiVersion"), (Time, "time")])), "managedFields"),
]);

const OWNER: Shape =
    Object(&[(Text, "apiVersion kind name uid"), (Flag, "controller blockOwnerDeletion")]);

const REFERENCE: Shape = Object(&[(Text, "kind name")]);

const SELECTOR: Shape = Object(&[
    (Map(&Text), "matchLabels"),
    (List(&Object(&[(Text, "key operator"), (TEXTS, "values")])), "matchExpressions"),
]);

const CONDITIONS: Shape = List(&Object(&[
    (Text, "type status reason message"),
    (Time, "lastProbeTime lastTransitionTime"),
]));

const RESOURCES: Shape = Object(&[(QUANTITIES, "limits requests")]);

const PROBE: Shape = Object(&[
    (Integer, "initialDelaySeconds timeoutSeconds periodSeconds"),
    (Integer, "successThreshold failureThreshold terminationGracePeriodSeconds"),
    (Object(&[(TEXTS, "command")]), "exec"),
    (Object(&[(IntegerOrText, "port"), (Text, "host")]), "httpGet tcpSocket"),
    (Object(&[(Integer, "port"), (Text, "service")]), "grpc"),
]);

const SECURITY: Shape = Object(&[(Integer, "runAsUser runAsGroup"), (Flag, "runAsNonRoot")]);

const PORT: Shape = Object(&[(Text, "name protocol hostIP"), (Integer, "containerPort hostPort")]);

const MOUNT: Shape = Object(&[(Text, "name mountPath subPath subPathExpr"), (Flag, "readOnly")]);

const CONTAINER: Shape = Object(&[
    (Text, "name image imagePullPolicy workingDir restartPolicy"),
    (Text, "terminationMessagePath terminationMessagePolicy"),
    (Flag, "stdin stdinOnce tty"),
    (TEXTS, "command args"),
    (List(&PORT), "ports"),
    (List(&Object(&[(Text, "name value"), (OPAQUE, "valueFrom")])), "env"),
    (List(&MOUNT), "volumeMounts"),
    (RESOURCES, "resources"),
    (PROBE, "livenessProbe readinessProbe startupProbe"),
    (SECURITY, "securityContext"),
    (OPAQUE, "lifecycle"),
    (List(&OPAQUE), "envFrom resizePolicy volumeDevices"),
]);

const TOLERATION: Shape =
    Object(&[(Text, "key operator value effect"), (Integer, "tolerationSeconds")]);

const VOLUME: Shape =
    Object(&[(Text, "name"), (Object(&[(Text, "medium"), (Quantity, "sizeLimit")]), "emptyDir")]);

const POD_SPEC: Shape = Object(&[
    (Text, "restartPolicy dnsPolicy serviceAccountName serviceAccount nodeName hostname subdomain"),
    (Text, "schedulerName priorityClassName runtimeClassName preemptionPolicy"),
    (Integer, "terminationGracePeriodSeconds activeDeadlineSeconds priority"),
    (Flag, "automountServiceAccountToken enableServiceLinks shareProcessNamespace"),
    (Flag, "hostNetwork hostPID hostIPC hostUsers setHostnameAsFQDN"),
    (List(&CONTAINER), "containers initContainers ephemeralContainers"),
    (Map(&Text), "nodeSelector"),
    (QUANTITIES, "overhead"),
    (RESOURCES, "resources"),
    (SECURITY, "securityContext"),
    (List(&TOLERATION), "tolerations"),
    (List(&VOLUME), "volumes"),
    (OPAQUE, "affinity dnsConfig os"),
    (List(&OPAQUE), "imagePullSecrets hostAliases readinessGates schedulingGates"),
    (List(&OPAQUE), "topologySpreadConstraints resourceClaims"),
]);

const POD_TEMPLATE: Shape = Object(&[(METADATA, "metadata"), (POD_SPEC, "spec")]);

const TERMINATED: Shape = Object(&[
    (Text, "reason message containerID"),
    (Integer, "exitCode signal"),
    (Time, "startedAt finishedAt"),
]);

const CONTAINER_STATE: Shape = Object(&[
    (Object(&[(Text, "reason message")]), "waiting"),
    (Object(&[(Time, "startedAt")]), "running"),
    (TERMINATED, "terminated"),
]);

const CONTAINER_STATUS: Shape = Object(&[
    (Text, "name image imageID containerID"),
    (Flag, "ready started"),
    (Integer, "restartCount"),
    (CONTAINER_STATE, "state lastState"),
    (QUANTITIES, "allocatedResources"),
    (RESOURCES, "resources"),
]);

const POD_STATUS: Shape = Object(&[
    (Text, "phase message reason nominatedNodeName hostIP podIP qosClass"),
    (Integer, "observedGeneration"),
    (Time, "startTime"),
    (CONDITIONS, "conditions"),
    (List(&Object(&[(Text, "ip")])), "hostIPs podIPs"),
    (List(&CONTAINER_STATUS), "containerStatuses initContainerStatuses ephemeralContainerStatuses"),
]);

pub const POD: Shape =
    Object(&[(METADATA, "metadata"), (POD_SPEC, "spec"), (POD_STATUS, "status")]);

const VOLUME_CLAIM_SPEC: Shape = Object(&[
    (Text, "volumeName storageClassName volumeMode volumeAttributesClassName"),
    (TEXTS, "accessModes"),
    (SELECTOR, "selector"),
    (RESOURCES, "resources"),
    (REFERENCE, "dataSource dataSourceRef"),
]);

const VOLUME_CLAIM_STATUS: Shape = Object(&[
    (Text, "phase currentVolumeAttributesClassName"),
    (TEXTS, "accessModes"),
    (QUANTITIES, "capacity allocatedResources"),
    (CONDITIONS, "conditions"),
]);

pub const VOLUME_CLAIM: Shape =
    Object(&[(METADATA, "metadata"), (VOLUME_CLAIM_SPEC, "spec"), (VOLUME_CLAIM_STATUS, "status")]);

const REPLICA_SET_SPEC: Shape = Object(&[
    (Integer, "replicas minReadySeconds"),
    (SELECTOR, "selector"),
    (POD_TEMPLATE, "template"),
]);

const REPLICA_SET_STATUS: Shape = Object(&[
    (Integer, "replicas fullyLabeledReplicas readyReplicas availableReplicas terminatingReplicas"),
    (Integer, "observedGeneration"),
    (CONDITIONS, "conditions"),
]);

pub const REPLICA_SET: Shape =
    Object(&[(METADATA, "metadata"), (REPLICA_SET_SPEC, "spec"), (REPLICA_SET_STATUS, "status")]);

const JOB_SPEC: Shape = Object(&[
    (Integer, "parallelism completions activeDeadlineSeconds ttlSecondsAfterFinished"),
    (Integer, "backoffLimit backoffLimitPerIndex maxFailedIndexes"),
    (Flag, "manualSelector suspend"),
    (Text, "completionMode podReplacementPolicy managedBy"),
    (SELECTOR, "selector"),
    (POD_TEMPLATE, "template"),
    (OPAQUE, "podFailurePolicy successPolicy"),
]);

const JOB_STATUS: Shape = Object(&[
    (Integer, "active succeeded failed terminating ready"),
    (Text, "completedIndexes failedIndexes"),
    (Time, "startTime completionTime"),
    (CONDITIONS, "conditions"),
    (OPAQUE, "uncountedTerminatedPods"),
]);

pub const JOB: Shape =
    Object(&[(METADATA, "metadata"), (JOB_SPEC, "spec"), (JOB_STATUS, "status")]);

const CRON_JOB_SPEC: Shape = Object(&[
    (Text, "schedule timeZone concurrencyPolicy"),
    (Integer, "startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit"),
    (Flag, "suspend"),
    (Object(&[(METADATA, "metadata"), (JOB_SPEC, "spec")]), "jobTemplate"),
]);

const CRON_JOB_STATUS: Shape =
    Object(&[(List(&REFERENCE), "active"), (Time, "lastScheduleTime lastSuccessfulTime")]);

pub const CRON_JOB: Shape =
    Object(&[(METADATA, "metadata"), (CRON_JOB_SPEC, "spec"), (CRON_JOB_STATUS, "status")]);

const METRIC_VALUE: Shape =
    Object(&[(Quantity, "value averageValue"), (Integer, "averageUtilization")]);

const METRIC: Shape = Object(&[
    (Text, "type"),
    (
        Object(&[(METRIC_VALUE, "target current")]),
        "object pods resource containerResource external",
    ),
]);

const AUTOSCALER_SPEC: Shape = Object(&[
    (Integer, "minReplicas maxReplicas"),
    (REFERENCE, "scaleTargetRef"),
    (List(&METRIC), "metrics"),
    (OPAQUE, "behavior"),
]);

const AUTOSCALER_STATUS: Shape = Object(&[
    (Integer, "observedGeneration currentReplicas desiredReplicas"),
    (Time, "lastScaleTime"),
    (List(&METRIC), "currentMetrics"),
    (CONDITIONS, "conditions"),
]);

pub const AUTOSCALER: Shape =
    Object(&[(METADATA, "metadata"), (AUTOSCALER_SPEC, "spec"), (AUTOSCALER_STATUS, "status")]);
