//! What one tenant may do, under one version of the policy.

use std::sync::{Arc, LazyLock};

use bulkhead_fetch::registry::cosign::Keys;
use bulkhead_fetch::registry::{Digest, Reference};
use bulkhead_fetch::sources::{self, SourcePolicy};
use url::Url;

use crate::Allowance;
use crate::pattern::{self, Pattern, TENANT};
use crate::place::Place;
use crate::rule::{Entry, Rule};

/// Names come from guests, and may have any length.
const MAX_QUOTED_CHARS: usize = 256;

/// A tenant's rule. Clones are cheap.
#[derive(Debug, Clone)]
pub struct Grant {
    pub(crate) rule: Arc<Rule>,
    pub(crate) tenant: Arc<str>,
}

/// A guest, as `guests` matches it.
#[derive(Debug, Clone, Copy)]
pub enum Code<'a> {
    /// A built-in guest's name, or a path under `--guest-dir`.
    Named(&'a str),
    /// In a registry.
    Pulled(&'a Reference),
}

/// On what terms a guest or a source may be used.
#[derive(Debug, Clone, Copy)]
pub struct Terms<'a> {
    grant: &'a Grant,
    entry: Option<&'a Entry>,
}

/// What a rule does not allow, and where the operator could.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub(crate) String);

/// The rule of every tenant when there is no policy.
static NO_POLICY: LazyLock<Arc<Rule>> = LazyLock::new(Arc::default);

impl Grant {
    /// What a tenant may do when there is no policy: all but require other namespaces' Secrets.
    pub fn without_policy(tenant: &str) -> Self {
        Self { rule: NO_POLICY.clone(), tenant: tenant.into() }
    }

    pub(crate) fn has_policy(&self) -> bool {
        !Arc::ptr_eq(&self.rule, &NO_POLICY)
    }

    /// The rule's name.
    pub fn rule(&self) -> &str {
        &self.rule.name
    }

    /// The tenant's share, and the ceilings of its calls.
    pub fn allowance(&self) -> Allowance {
        self.rule.allowance()
    }

    /// Whether the tenant may run a guest.
    pub fn guest(&self, code: Code<'_>) -> Result<Terms<'_>, Refusal> {
        let terms = self.find(&self.rule.guests, |place| match code {
            Code::Named(name) => place.has_name(name, &self.tenant),
            Code::Pulled(reference) => place.has_artifact(reference, &self.tenant),
        });
        terms.ok_or_else(|| self.refuse("this guest", "guests"))
    }

    /// Whether the tenant may use a source from a registry.
    pub fn artifact(&self, reference: &Reference) -> Result<Terms<'_>, Refusal> {
        let terms =
            self.find(&self.rule.sources, |place| place.has_artifact(reference, &self.tenant));
        terms.ok_or_else(|| self.refuse("this repository", "sources"))
    }

    /// Whether the tenant may have a git or web server asked for a URL.
    pub fn url(&self, url: &Url) -> Result<(), Refusal> {
        let terms = self.find(&self.rule.sources, |place| place.has_url(url, &self.tenant));
        terms.map(drop).ok_or_else(|| self.refuse("this URL", "sources"))
    }

    /// Equal only for grants that treat every source alike, and `None` if sources are not
    /// restricted. What was fetched or prepared under one may serve under the other.
    pub fn sources_fingerprint(&self) -> Option<Digest> {
        let entries = self.rule.sources.as_ref()?.iter().map(|Entry { from, keys, .. }| {
            let tenant = if from.text.contains(TENANT) { &self.tenant } else { "" };
            let keys = keys.fingerprint();
            Digest::of_parts([from.text.as_bytes(), tenant.as_bytes(), keys.as_bytes()])
        });
        let entries: Vec<_> = entries.collect();
        // The name, since callers who share an attempt share its refusal.
        let parts = entries.iter().map(|entry| &entry.as_bytes()[..]);
        Some(Digest::of_parts(parts.chain([self.rule().as_bytes()])))
    }

    fn find<'a>(
        &'a self,
        entries: &'a Option<Vec<Entry>>,
        fits: impl Fn(&Place) -> bool,
    ) -> Option<Terms<'a>> {
        let entry = match entries {
            Some(entries) => Some(entries.iter().find(|entry| fits(&entry.from.place))?),
            None => None,
        };
        Some(Terms { grant: self, entry })
    }

    /// `what` follows "does not allow".
    pub(crate) fn refuse(&self, what: impl std::fmt::Display, field: &str) -> Refusal {
        Refusal(format!(
            "policy rule {:?} does not allow {what}; the operator can add it to the rule's `{field}`",
            self.rule()
        ))
    }
}

impl SourcePolicy for Grant {
    fn allow_artifact(&self, reference: &Reference) -> sources::Result<Option<Keys>> {
        Ok(self.artifact(reference)?.signers())
    }

    fn allow_url(&self, url: &Url) -> sources::Result<()> {
        Ok(self.url(url)?)
    }

    fn fingerprint(&self) -> Option<Digest> {
        self.sources_fingerprint()
    }
}

impl From<Refusal> for sources::Error {
    fn from(refusal: Refusal) -> Self {
        Self::invalid(refusal.0)
    }
}

impl Terms<'_> {
    /// The keys of which one must have signed it, if any.
    pub fn signers(&self) -> Option<Keys> {
        let entry = self.entry?;
        let rule = self.grant.rule();
        let names = entry.signed_by.as_ref()?.join(" or ");
        Some(entry.keys.clone().described(format!("the key {names}, as policy rule {rule:?} asks")))
    }

    /// Whether the guest may see the step's credential of this name.
    pub fn credential(&self, name: &str) -> Result<(), Refusal> {
        let own = self.entry.and_then(|entry| entry.credentials.as_deref());
        let list: Option<&[Pattern]> = own.or(self.grant.rule.credentials.as_deref());
        if pattern::allows(list, name, &self.grant.tenant) {
            return Ok(());
        }
        let what = format!("this guest to see the credential {:?}", shorten(name));
        Err(self.grant.refuse(what, "credentials"))
    }
}

impl Refusal {
    pub(crate) fn no_rule(tenant: &str) -> Self {
        Self(format!(
            "no policy rule matches the tenant {:?}; the operator can add it to a rule's `tenants`",
            shorten(tenant)
        ))
    }
}

pub fn shorten(text: &str) -> &str {
    text.char_indices().nth(MAX_QUOTED_CHARS).map_or(text, |(end, _)| &text[..end])
}
