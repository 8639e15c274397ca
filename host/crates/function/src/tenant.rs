//! Whose a request is.

use bulkhead_proto::Document;
use bulkhead_proto::v1::RunFunctionRequest;
use bulkhead_shares::{Share, Tenant};

use crate::Function;

const NAMESPACE: &[&str] = &["metadata", "namespace"];
const CLAIM_REF: &[&str] = &["spec", "claimRef", "namespace"];
/// Crossplane sets it on a claim's XR and on all that is composed below that, over any other value.
const CLAIM_LABEL: &[&str] = &["metadata", "labels", "crossplane.io/claim-namespace"];

/// No namespace is longer.
const MAX_NAME_BYTES: usize = 63;

/// The XR's namespace, else its claim's, else the cluster's own tenant.
///
/// A tenant writes all of a namespaced XR, so nothing counts there but its namespace. A guest writes
/// the `spec` of a nested XR, so there the label counts before a `claimRef`.
pub fn name_of(request: &RunFunctionRequest) -> String {
    let composite = request.observed.as_ref().and_then(|observed| observed.composite.as_ref());
    let xr = composite.and_then(|composite| composite.resource.clone());
    let xr = Document::from_struct(xr.unwrap_or_default());
    let namespace = |keys: &[&str]| {
        let name = xr.text_at(keys).filter(|name| !name.is_empty())?;
        Some(name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned())
    };
    let of_claim = || {
        let places =
            if is_nested(&xr) { [CLAIM_LABEL, CLAIM_REF] } else { [CLAIM_REF, CLAIM_LABEL] };
        places.into_iter().find_map(namespace)
    };
    namespace(NAMESPACE).or_else(of_claim).unwrap_or_else(|| Tenant::CLUSTER.to_owned())
}

/// Crossplane makes an XR the owner of all that it composes. A claim cannot own its XR.
fn is_nested(xr: &Document) -> bool {
    xr.at_keys(&["metadata", "ownerReferences"]).is_some()
}

impl Function {
    /// A tenant's part of the cores, and its queue.
    pub fn share_of(&self, tenant: &str) -> Share {
        let grant = self.policy.as_ref().and_then(|policy| policy.grant(tenant).ok());
        grant.map_or(Share::DEFAULT, |grant| grant.allowance().share)
    }
}

#[cfg(test)]
mod tests {
    use bulkhead_proto::v1::{Resource, State};
    use serde_json::{Value, json};

    use super::*;

    fn tenant_of(xr: Value) -> String {
        let resource = Document::encode(&xr).unwrap().to_struct().ok();
        let composite = Some(Resource { resource, ..Default::default() });
        let observed = Some(State { composite, ..Default::default() });
        name_of(&RunFunctionRequest { observed, ..Default::default() })
    }

    #[test]
    fn the_xrs_namespace_wins_over_its_claims() {
        let xr = |own: Value, claims: Value| json!({"metadata": {"namespace": own}, "spec": {"claimRef": {"namespace": claims}}});
        assert_eq!(tenant_of(xr(json!("own"), json!("claims"))), "own");
        assert_eq!(tenant_of(xr(json!(""), json!("claims"))), "claims");
        assert_eq!(tenant_of(xr(Value::Null, json!(7))), Tenant::CLUSTER);
        assert_eq!(name_of(&RunFunctionRequest::default()), Tenant::CLUSTER);
    }

    #[test]
    fn only_what_crossplane_sets_names_the_tenant() {
        let labels = json!({"crossplane.io/claim-namespace": "label"});
        let owners = json!([{"kind": "XParent", "controller": true}]);
        let claimed = json!({"claimRef": {"namespace": "claim"}});
        for (metadata, spec, tenant) in [
            (json!({"labels": labels, "ownerReferences": owners}), &json!({}), "label"),
            (json!({"labels": labels, "ownerReferences": owners}), &claimed, "label"),
            (json!({"labels": labels}), &json!({}), "label"),
            (json!({"labels": labels}), &claimed, "claim"),
            (
                json!({"labels": labels, "ownerReferences": owners, "namespace": "own"}),
                &claimed,
                "own",
            ),
            (json!({"ownerReferences": owners}), &json!({}), Tenant::CLUSTER),
        ] {
            assert_eq!(
                tenant_of(json!({"metadata": metadata, "spec": spec})),
                tenant,
                "{metadata}"
            );
        }
    }
}
