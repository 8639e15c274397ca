//! Finds what can be known with no XR: a calculation on literals, and parameters with no effect.

use bulkhead_input::Path;
use bulkhead_sdk::{Check, Error, Result, json};

use crate::argument::Request;
use crate::call::{Call, Function};
use crate::input::Parameters;
use crate::prefix::Prefix;

/// Checks the input.
pub fn check(check: &mut Check) -> Result<()> {
    check.makes_only([]);
    let parameters: Parameters = check.input()?;
    if check.prepared().is_none() {
        return Ok(());
    }
    if !is_in_status(&parameters.output_path()?) {
        let message = "Crossplane applies only the XR's status, so only later steps see this";
        check.warn(Error::new(message).at("/outputField"));
    }
    negative_literals(check, &parameters);

    let Some(function) = Function::fixed(&parameters)? else { return Ok(()) };
    if !matches!(function, Function::MultiPrefixLoop)
        && let Prefix::DesiredResource { name, .. } = Prefix::new(&parameters)?
    {
        let message = format!("no earlier step can compose {name:?}");
        check.needs(name, Error::new(message).at("/prefixField"));
    }
    let call = Call::new(function, &parameters)?;
    if !call.reads_fields() && call.evaluate(&Request::default())?.is_null() {
        check.warn(Error::new("this asks for no subnets, so it writes null").at("/cidrFunc"));
    }
    Ok(())
}

fn is_in_status(path: &Path) -> bool {
    let mut object = json!({});
    path.set(&mut object, json!(true)).is_ok() && object.get("status").is_some()
}

fn negative_literals(check: &mut Check, parameters: &Parameters) {
    let mut warn_if_negative = |number: Option<i64>, at: &str| {
        if number.is_some_and(i64::is_negative) {
            check.warn(Error::new("a negative number counts as 0 here").at(at));
        }
    };
    warn_if_negative(parameters.net_num_count, "/netNumCount");
    for (index, entry) in parameters.multi_prefix.iter().flatten().enumerate() {
        warn_if_negative(entry.offset, &format!("/multiPrefix/{index}/offset"));
    }
}
