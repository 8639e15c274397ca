//! `math`

use crate::signatures::Native;
use crate::value::{Result, Value};

use crate::stdlib::Call;
use crate::stdlib::invocation::number;

pub(super) fn run<'a>(call: &Call<'a>) -> Result<Value<'a>> {
    if call.native == Native::MathIsinf {
        return Ok(Value::Bool(matches!(*call.value(0)?, Value::Float(x) if x.is_infinite())));
    }
    let argument = call.value(0)?;
    let x = call.number(0)?;
    // The logarithm of an int is cut down to an int.
    let like_argument = |result: f64| match argument {
        Value::Int(_) => Value::Int(result as i64),
        _ => Value::Float(result),
    };
    Ok(match call.native {
        Native::MathCeil | Native::MathFloor if matches!(argument, Value::Int(_)) => {
            argument.clone()
        }
        Native::MathCeil => Value::Int(x.ceil() as i64),
        Native::MathFloor => Value::Int(x.floor() as i64),
        Native::MathExp => Value::Float(x.exp()),
        Native::MathExpm1 => Value::Float(x.exp_m1()),
        Native::MathFactorial => match (argument, factorial(call, x)?) {
            (Value::Int(_), product) => Value::Int(product),
            (_, product) => Value::Float(product as f64),
        },
        Native::MathGcd => Value::Int(gcd(call.int(0)?, call.int(1)?)),
        Native::MathIsfinite => Value::Bool(x.is_finite()),
        Native::MathIsnan => Value::Bool(x.is_nan()),
        Native::MathLog => {
            // The checker knows the base as `e`, and the function as `base`.
            let base = call.arguments.get(1, "base").filter(|base| matches!(base, Value::Float(_)));
            like_argument(x.log(base.and_then(number).unwrap_or(std::f64::consts::E)))
        }
        Native::MathLog10 => Value::Float(x.log10()),
        // Official KCL adds one twice.
        Native::MathLog1p => Value::Float((x + 1.0).ln_1p()),
        Native::MathLog2 => like_argument(x.log2()),
        Native::MathModf => Value::list(vec![Value::Float(x.fract()), Value::Float(x.trunc())]),
        Native::MathPow => match (argument, call.value(1)?) {
            (&Value::Int(x), &Value::Int(y @ 0..)) => Value::Int(x.wrapping_pow(y as u32)),
            (&Value::Float(x), &Value::Int(y)) => Value::Float(x.powi(y as i32)),
            _ => Value::Float(x.powf(call.number(1)?)),
        },
        Native::MathSqrt => Value::Float(x.sqrt()),
        _ => return Err(call.misrouted()),
    })
}

fn factorial(call: &Call, x: f64) -> Result<i64> {
    if x < 0.0 || x.fract() != 0.0 {
        return Err(call.error("'x' must be a whole number, and not negative"));
    }
    let product = (1..=x as i64).try_fold(1, i64::checked_mul);
    product.ok_or_else(|| call.error("the result does not fit in 64 bits"))
}

fn gcd(mut a: i64, mut b: i64) -> i64 {
    while b != 0 {
        (a, b) = (b, a.wrapping_rem(b));
    }
    a.wrapping_abs()
}
