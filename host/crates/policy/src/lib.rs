//! The operator's policy: what each tenant may use, ask for and compose.
//!
//! - [`Policy`] is one version of the file, whose fields are in `rule`, and [`PolicyFile`] follows
//!   the file as it changes.
//! - [`Policy::grant`] finds a tenant's rule. The [`Grant`] answers every question about one
//!   request, so a reload never changes the rule under it. A [`Refusal`] names the rule.
//! - `pattern` matches names, `place` registries and URLs, and `objects` what a step requires or
//!   composes. `futile` finds what could never match.
//! - `secrets` is the one limit that holds with no policy too: see [`Grant::without_policy`].
//!
//! ```
//! # use bulkhead_policy::{Code, Policy};
//! let text = "rules: [{name: teams, tenants: [team-*], guests: [kcl]}]";
//! let policy = Policy::parse("policy.yaml", text.as_bytes(), &["kcl", "cel-filter"]).unwrap();
//! let grant = policy.grant("team-a").unwrap();
//! assert!(grant.guest(Code::Named("kcl")).is_ok());
//! assert!(grant.guest(Code::Named("cel-filter")).is_err());
//! ```
#![forbid(unsafe_code)]

mod file;
mod futile;
mod grant;
mod objects;
mod pattern;
mod place;
mod policy;
mod rule;
mod secrets;

pub use self::file::{PolicyFile, Reloads};
pub use self::grant::{Code, Grant, Refusal, Terms};

pub use self::policy::{Invalid, Policy};
pub use self::rule::Allowance;
