//! The system modules.

use crate::signatures::{Native, Owner};

macro_rules! modules {
    ($($variant:ident = $name:literal,)*) => {
        /// A module that `import` finds without any source file.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Module {
            $(#[doc = concat!("`import ", $name, "`")] $variant,)*
        }

        impl Module {
            /// Every system module; `module as usize` is its place here.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name that imports it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

modules! {
    Base32 = "base32",
    Base64 = "base64",
    Collection = "collection",
    Crypto = "crypto",
    Datetime = "datetime",
    Duration = "duration",
    File = "file",
    Json = "json",
    Manifests = "manifests",
    Math = "math",
    Net = "net",
    Regex = "regex",
    Runtime = "runtime",
    Template = "template",
    Units = "units",
    Yaml = "yaml",
}

/// What `module.name` stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Member {
    /// A function.
    Function(Native),
    /// A constant of `units`. The checker types them all as `int`, even the fractions.
    Constant(Constant),
    /// The type `units.NumberMultiplier`.
    NumberMultiplier,
}

/// The value of a [`Member::Constant`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    /// A whole number.
    Int(i64),
    /// A fraction.
    Float(f64),
}

const UNITS: [(&str, Member); 15] = {
    const fn int(value: i64) -> Member {
        Member::Constant(Constant::Int(value))
    }
    [
        ("n", Member::Constant(Constant::Float(1e-9))),
        ("u", Member::Constant(Constant::Float(1e-6))),
        ("m", Member::Constant(Constant::Float(1e-3))),
        ("k", int(1_000)),
        ("K", int(1_000)),
        ("M", int(1_000_000)),
        ("G", int(1_000_000_000)),
        ("T", int(1_000_000_000_000)),
        ("P", int(1_000_000_000_000_000)),
        ("Ki", int(1 << 10)),
        ("Mi", int(1 << 20)),
        ("Gi", int(1 << 30)),
        ("Ti", int(1 << 40)),
        ("Pi", int(1 << 50)),
        ("NumberMultiplier", Member::NumberMultiplier),
    ]
};

impl Module {
    /// The system module that `import name` means.
    pub fn find(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|module| module.name() == name)
    }

    /// All that the module holds, by name.
    pub fn members(self) -> impl Iterator<Item = (&'static str, Member)> {
        let functions = Native::owned_by(Owner::Module(self)).iter();
        let others = if self == Self::Units { &UNITS[..] } else { &[] };
        functions
            .map(|&native| (native.signature().name, Member::Function(native)))
            .chain(others.iter().copied())
    }

    /// What `name` stands for in this module.
    pub fn member(self, name: &str) -> Option<Member> {
        self.members().find_map(|(own, member)| (own == name).then_some(member))
    }
}
