//! Keeps a tenant's steps to the Secrets of its own namespace, unless its rule has a `require`.
//!
//! The fence is on what a step asks for. What the Composition declares is its author's choice, and
//! comes in the same field as the answers to a step's own requirements, with no mark. So an answer
//! counts as declared unless its field or its name shows that the step asked for it.

use std::collections::BTreeSet;

use bulkhead_proto::v1::{Requirements, Resources};
use bulkhead_shares::Tenant;

use crate::grant::shorten;
use crate::objects::Object;
use crate::{Grant, Refusal};

/// No namespace is longer.
const MAX_NAMESPACE_BYTES: usize = 63;

impl Grant {
    /// Whether an answer holds a Secret that the fence would not let the step ask for.
    pub fn holds_fenced_secret(&self, answer: &Resources) -> bool {
        // Every Secret in a cluster has a namespace. One in a file for `render` may not.
        let is_fenced = |object: Object| !object.namespace.is_empty() && self.is_fenced(&object);
        self.has_fence() && Object::all_in(answer).any(is_fenced)
    }

    pub(crate) fn check_fence(&self, requirements: &Requirements) -> Result<(), Refusal> {
        let fenced = Object::all_asked(requirements).filter(|(_, object)| self.is_fenced(object));
        let fenced: Vec<_> = fenced.collect();
        let Some((name, first)) = fenced.first() else { return Ok(()) };
        let name = shorten(name);
        let place = match &first.namespace[..] {
            "" => "all namespaces".to_owned(),
            namespace if is_namespace(namespace) => format!("the namespace {namespace:?}"),
            _ => {
                return Err(Refusal(format!(
                    "the requirement {name:?} is for Secrets, and its namespace is not a valid \
                     name; set it to {:?}",
                    self.tenant
                )));
            }
        };
        let wanted = fenced.iter().filter_map(|(_, object)| match &object.namespace[..] {
            "" => Some("*"),
            namespace => is_namespace(namespace).then_some(namespace),
        });
        Err(Refusal(format!(
            "the requirement {name:?} is for Secrets in {place}, but a step of the tenant {:?} may \
             require only those of its own namespace. Ask in that namespace, or declare the Secret \
             under the step's `requirements` and do not ask for it. {}",
            self.tenant,
            self.how_to_allow(wanted)
        )))
    }

    /// The refusal for an answer that is fenced, under a name that the step has used itself.
    pub fn refuse_answer(&self, name: &str) -> Refusal {
        Refusal(format!(
            "Crossplane sent a Secret from outside the namespace {:?} as the required resource \
             {:?}, which the step has asked for itself; rename the requirement or the step",
            self.tenant,
            shorten(name)
        ))
    }

    /// Whether the rule's `secretsFrom` allows it.
    pub(crate) fn is_listed_secret(&self, object: &Object) -> bool {
        is_secret(object) && self.lists_namespace(&self.rule.secrets_from, object)
    }

    fn has_fence(&self) -> bool {
        self.rule.require.is_none() && &*self.tenant != Tenant::CLUSTER
    }

    fn is_fenced(&self, object: &Object) -> bool {
        self.has_fence()
            && is_secret(object)
            && object.namespace != *self.tenant
            && !self.is_listed_secret(object)
    }

    /// It ends in one line of YAML with no double quotes, which survives being logged and quoted.
    fn how_to_allow<'a>(&self, wanted: impl Iterator<Item = &'a str>) -> String {
        let quote = |text: &str| format!("'{}'", text.replace('\'', "''"));
        let listed = self.rule.secrets_from.iter().map(|pattern| quote(&pattern.text()));
        let namespaces: BTreeSet<_> = listed.chain(wanted.map(quote)).collect();
        let line = format!("secretsFrom: [{}]", Vec::from_iter(namespaces).join(", "));
        if self.has_policy() {
            format!(
                "Or the operator can allow it for all tenants of policy rule {:?}, with this line \
                 in the rule: {line}",
                self.rule()
            )
        } else {
            format!(
                "Or the operator can allow it, with this file as --policy: rules: [{{name: \
                 shared-secrets, tenants: [{}], {line}}}, {{name: others, tenants: ['*']}}]",
                quote(&self.tenant)
            )
        }
    }
}

/// Whether Kubernetes' clients might take it for the core group's Secret.
///
/// They read `/v1` as `v1`, know each kind in lower case too, and drop `List` from the kind of a
/// list. It does no harm to include spellings that they refuse.
fn is_secret(object: &Object) -> bool {
    let is_core = match object.api_version.split_once('/') {
        Some((group, version)) => matches!(group, "" | "core") || version.contains('/'),
        None => true,
    };
    let kind = object.kind.to_lowercase();
    is_core && matches!(kind.trim_end_matches("list"), "secret" | "secrets")
}

/// Any other text might be a pattern once it is in a policy, or a value that must not be shown.
fn is_namespace(text: &str) -> bool {
    let fits = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    text.len() <= MAX_NAMESPACE_BYTES && text.bytes().all(fits)
}
