//! The operators and functions that evaluate all of their arguments.

use serde::{Deserialize, Serialize};

macro_rules! functions {
    ($($function:ident $name:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Function {
            $($function,)*
        }

        impl Function {
            pub const ALL: &[Self] = &[$(Self::$function,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$function => $name,)*
                }
            }
        }
    };
}

functions! {
    Not "!",
    Negate "-",
    Add "+",
    Subtract "-",
    Multiply "*",
    Divide "/",
    Remainder "%",
    Equal "==",
    NotEqual "!=",
    Less "<",
    LessOrEqual "<=",
    Greater ">",
    GreaterOrEqual ">=",
    In "in",
    Index "[]",
    Size "size",
    Contains "contains",
    StartsWith "startsWith",
    EndsWith "endsWith",
    Matches "matches",
    Bool "bool",
    Bytes "bytes",
    Double "double",
    Duration "duration",
    Dyn "dyn",
    Int "int",
    String "string",
    Timestamp "timestamp",
    Type "type",
    Uint "uint",
    FullYear "getFullYear",
    Month "getMonth",
    DayOfYear "getDayOfYear",
    DayOfMonth "getDayOfMonth",
    Date "getDate",
    DayOfWeek "getDayOfWeek",
    Hours "getHours",
    Minutes "getMinutes",
    Seconds "getSeconds",
    Milliseconds "getMilliseconds",
}

impl Function {
    /// Says that it cannot be applied to these types, with the way out of the commonest case.
    pub fn mismatch(self, types: &[&str]) -> String {
        let mixes_numbers =
            types.contains(&"double") && types.iter().any(|name| name.ends_with("int"));
        let hint = if mixes_numbers {
            "; numbers in resources are doubles, so write 1.0 for 1, or convert with int()"
        } else {
            ""
        };
        format!("{:?} cannot be applied to ({}){hint}", self.name(), types.join(", "))
    }
}
