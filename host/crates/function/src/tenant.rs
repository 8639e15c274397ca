//! Whose a request is.

use bulkhead_proto::Document;
use bulkhead_proto::v1::RunFunctionRequest;
use bulkhead_shares::{Share, Tenant};

use crate::Function;

/// Where an XR names its tenant. Only a cluster-scoped XR has no namespace of its own, so a tenant
/// cannot pass for another by writing a `claimRef`.
const PLACES: [&[&str]; 2] = [&["metadata", "namespace"], &["spec", "claimRef", "namespace"]];

/// No namespace is longer.
const MAX_NAME_BYTES: usize = 63;

/// The XR's namespace, else its claim's, else the cluster's own tenant.
pub fn name_of(request: &RunFunctionRequest) -> String {
    let composite = request.observed.as_ref().and_then(|observed| observed.composite.as_ref());
    let xr = composite.and_then(|composite| composite.resource.clone());
    let xr = Document::from_struct(xr.unwrap_or_default());
    let namespace = |keys: &[&str]| {
        let value = keys.iter().try_fold(xr.clone(), |parent, key| parent.get(key).ok()?)?;
        let name = value.as_str().ok()?.filter(|name| !name.is_empty())?;
        Some(name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned())
    };
    PLACES.into_iter().find_map(namespace).unwrap_or_else(|| Tenant::CLUSTER.to_owned())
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
}
