//! The guests inside the binary, and the inputs that choose them.
//!
//! To add one, list it here and in `build.rs`.

use bulkhead_fetch::registry::Credentials;

use crate::sandbox::{Budget, Embedded};

/// A guest inside the binary.
pub struct Builtin {
    pub name: &'static str,
    pub code: Embedded,
    /// The API group of its input.
    pub group: &'static str,
    /// The kinds of its input.
    pub kinds: &'static [&'static str],
    /// Where other functions use the same kind: the fields, as JSON Pointers, that mark an input
    /// with an unknown group as this guest's.
    pub marks: &'static [&'static str],
    /// The variables that the original reads, which this guest sees without being listed.
    pub environment: &'static [&'static str],
    /// Set if its inputs name remote sources. No other guest may fetch.
    pub fetches: Option<Fetches>,
    /// What it may use unless the operator says otherwise.
    pub budget: Budget,
}

/// Where a guest's sources get their credentials, which the guest never sees.
pub struct Fetches {
    /// The name of the step's credential.
    pub credential: &'static str,
    /// The variables that hold the operator's URL, user name and password, if the original has any.
    pub login_variables: Option<[&'static str; 3]>,
}

impl Fetches {
    /// The operator's password always names a host, since a step could name any server as its source.
    pub fn operator_login(&self) -> Credentials {
        let Some([url, username, password]) = self.login_variables else {
            return Credentials::Operator;
        };
        let read = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let Some(password) = read(password) else { return Credentials::Operator };
        let url = read(url).unwrap_or_else(|| "github.com".into());
        let username = read(username).unwrap_or_default();
        let fields = [("url", &url), ("username", &username), ("password", &password)];
        let get =
            |key: &str| fields.iter().find(|(name, _)| *name == key).map(|(_, it)| it.as_bytes());
        Credentials::from_secret(get).unwrap_or_default()
    }
}

/// The variable in which the `kcl` guest gets the text of `--dependencies`.
pub const DEPENDENCIES: &str = "BULKHEAD_KCL_DEPENDENCIES";

macro_rules! embedded {
    ($file:literal) => {
        $crate::sandbox::Embedded {
            wasm: include_bytes!(concat!(env!("BULKHEAD_GUESTS"), "/bulkhead_", $file, ".wasm")),
            digest: *include_bytes!(concat!(env!("OUT_DIR"), "/bulkhead_", $file, ".blake3")),
        }
    };
}
pub(crate) use embedded;

/// In the order in which they are compiled at start.
pub static BUILTINS: &[Builtin] = &[
    Builtin {
        name: "auto-ready",
        code: embedded!("auto_ready"),
        group: "autoready.fn.crossplane.io",
        kinds: &["Input"],
        marks: &["/ttl", "/celHealthCheckCustomization", "/celHealthCheckCustomizationFrom"],
        environment: &["CELHealthcheckCustomizations"],
        fetches: None,
        budget: Budget::STANDARD,
    },
    Builtin {
        name: "cel-filter",
        code: embedded!("cel_filter"),
        group: "cel.fn.crossplane.io",
        kinds: &["Filters"],
        marks: &[],
        environment: &[],
        fetches: None,
        budget: Budget::STANDARD,
    },
    Builtin {
        name: "environment-configs",
        code: embedded!("environment_configs"),
        group: "environmentconfigs.fn.crossplane.io",
        kinds: &["Input"],
        marks: &["/spec/environmentConfigs", "/spec/defaultData", "/spec/policy"],
        environment: &[],
        fetches: None,
        budget: Budget::STANDARD,
    },
    Builtin {
        name: "patch-and-transform",
        code: embedded!("patch_and_transform"),
        group: "pt.fn.crossplane.io",
        kinds: &["Resources"],
        marks: &[],
        environment: &[],
        fetches: None,
        budget: Budget::STANDARD,
    },
    Builtin {
        name: "go-templating",
        code: embedded!("go_templating"),
        group: "gotemplating.fn.crossplane.io",
        kinds: &["GoTemplate"],
        marks: &[],
        environment: &[
            "FUNCTION_GO_TEMPLATING_DEFAULT_SOURCE",
            "FUNCTION_GO_TEMPLATING_DEFAULT_OPTIONS",
        ],
        fetches: Some(Fetches { credential: "go-templating-registry", login_variables: None }),
        // For the helpers that make RSA keys. The guest bounds a template's own steps.
        budget: Budget { fuel: 50_000_000_000, ..Budget::STANDARD },
    },
    Builtin {
        name: "kcl",
        code: embedded!("kcl"),
        group: "krm.kcl.dev",
        kinds: &["KCLInput", "KCLRun"],
        marks: &[],
        environment: &[
            "FUNCTION_KCL_DEFAULT_SOURCE",
            "KPM_REG",
            "KPM_REPO",
            "KPM_FEATURE_GATES",
            DEPENDENCIES,
        ],
        fetches: Some(Fetches {
            credential: "kcl-registry",
            login_variables: Some(["KCL_SRC_URL", "KCL_SRC_USERNAME", "KCL_SRC_PASSWORD"]),
        }),
        // Compiling a megabyte of generated schemas takes up to 100 million.
        budget: Budget { fuel: 5_000_000_000, ..Budget::STANDARD },
    },
];
