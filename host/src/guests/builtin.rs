//! The guests inside the binary, and the inputs that choose them.
//!
//! To add one, list it here and in `build.rs`.

use crate::sandbox::Budget;

/// A guest inside the binary.
pub struct Builtin {
    pub name: &'static str,
    pub wasm: &'static [u8],
    /// The API group of its input.
    pub group: &'static str,
    /// The kinds of its input.
    pub kinds: &'static [&'static str],
    /// Where other functions use the same kind: the fields, as JSON Pointers, that mark an input
    /// with an unknown group as this guest's.
    pub marks: &'static [&'static str],
    /// The variables that the original reads, which this guest sees without being listed.
    pub environment: &'static [&'static str],
    /// What it may use unless the operator says otherwise.
    pub budget: Budget,
}

macro_rules! wasm {
    ($file:literal) => {
        include_bytes!(concat!(env!("BULKHEAD_GUESTS"), "/bulkhead_", $file, ".wasm"))
    };
}

/// In the order in which they are compiled at start.
pub static BUILTINS: &[Builtin] = &[
    Builtin {
        name: "auto-ready",
        wasm: wasm!("auto_ready"),
        group: "autoready.fn.crossplane.io",
        kinds: &["Input"],
        marks: &["/ttl", "/celHealthCheckCustomization", "/celHealthCheckCustomizationFrom"],
        environment: &["CELHealthcheckCustomizations"],
        budget: Budget::STANDARD,
    },
    Builtin {
        name: "cel-filter",
        wasm: wasm!("cel_filter"),
        group: "cel.fn.crossplane.io",
        kinds: &["Filters"],
        marks: &[],
        environment: &[],
        budget: Budget::STANDARD,
    },
    Builtin {
        name: "environment-configs",
        wasm: wasm!("environment_configs"),
        group: "environmentconfigs.fn.crossplane.io",
        kinds: &["Input"],
        marks: &["/spec/environmentConfigs", "/spec/defaultData", "/spec/policy"],
        environment: &[],
        budget: Budget::STANDARD,
    },
    Builtin {
        name: "patch-and-transform",
        wasm: wasm!("patch_and_transform"),
        group: "pt.fn.crossplane.io",
        kinds: &["Resources"],
        marks: &[],
        environment: &[],
        budget: Budget::STANDARD,
    },
    Builtin {
        name: "go-templating",
        wasm: wasm!("go_templating"),
        group: "gotemplating.fn.crossplane.io",
        kinds: &["GoTemplate"],
        marks: &[],
        environment: &[
            "FUNCTION_GO_TEMPLATING_DEFAULT_SOURCE",
            "FUNCTION_GO_TEMPLATING_DEFAULT_OPTIONS",
        ],
        // For the helpers that make RSA keys.
        budget: Budget { fuel: 50_000_000_000, ..Budget::STANDARD },
    },
    Builtin {
        name: "kcl",
        wasm: wasm!("kcl"),
        group: "krm.kcl.dev",
        kinds: &["KCLInput", "KCLRun"],
        marks: &[],
        environment: &["FUNCTION_KCL_DEFAULT_SOURCE"],
        // Compiling a megabyte of generated schemas takes up to 100 million.
        budget: Budget { fuel: 5_000_000_000, ..Budget::STANDARD },
    },
];
