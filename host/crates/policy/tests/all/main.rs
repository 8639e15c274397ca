//! The policy's tests.

mod code;
mod objects;
mod reading;
mod reloading;
mod secrets;

use bulkhead_policy::{Grant, Invalid, Policy};

const BUILTINS: [&str; 3] = ["auto-ready", "kcl", "patch-and-transform"];

const KEYS: &str = "
keys:
  platform: |
    -----BEGIN PUBLIC KEY-----
    MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEm6+hjo+GeIHbeNMsbTtC7R8EfEbt
    dj+nqgRkrWMz2nceJ9tglSlWooz9rvBnppgGMHKYfjKt8AD3VArjdEfZmg==
    -----END PUBLIC KEY-----
  vendor: |
    -----BEGIN PUBLIC KEY-----
    MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEXIF8V1zGXsC9nMR/yJZP27PoF2UG
    XgCGydSvwnqa5m6ad1HHlWEjKPnxJfGOgmfbeCcNb55Xf1KQlyL3upMFJg==
    -----END PUBLIC KEY-----
";

fn parse(text: &str) -> Result<Policy, Invalid> {
    Policy::parse("policy.yaml", text.as_bytes(), &BUILTINS)
}

/// A file whose one rule, `teams`, has these fields on its fourth line.
fn with_fields(fields: &str) -> String {
    format!("rules:\n- name: teams\n  tenants: ['*']\n  {fields}\n{KEYS}")
}

fn grant_for(tenant: &str, fields: &str) -> Grant {
    parse(&with_fields(fields)).unwrap().grant(tenant).unwrap()
}

fn grant(fields: &str) -> Grant {
    grant_for("team-a", fields)
}
