//! How a record becomes words.

use std::marker::PhantomData;

use crate::signatures::Native;
use crate::syntax::ast::{BinaryOp, CompareOp, EntryOp, Format, Quantifier, UnaryOp};

pub(crate) type Word = [u8; 4];

/// No record is longer. So many spare words follow the last one.
pub(crate) const MAX_WORDS: u32 = 32;

const ABSENT: u32 = u32::MAX;

/// Something with a fixed layout in words.
pub trait Flat: Copy {
    /// The most words that it takes.
    const WORDS: u32;

    /// Appends it.
    fn write(self, out: &mut Vec<u32>);

    /// Reads it, and moves `at` past it.
    fn read(words: &[Word], at: &mut usize) -> Self;
}

/// Where a `T` is.
#[derive(Debug)]
pub struct Ref<T>(pub u32, PhantomData<T>);

/// Where some `T`s are, one after the other.
#[derive(Debug)]
pub struct List<T> {
    pub(crate) first: Ref<T>,
    pub(crate) len: u32,
}

/// An interned string.
#[derive(Clone, Copy, Debug, Default)]
pub struct Text {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

/// A place in the source: an offset into the lines that the code keeps for its errors.
pub type Place = u32;

impl<T> Ref<T> {
    /// The record at a position that an earlier `Ref` had.
    pub fn new(position: u32) -> Self {
        Self(position, PhantomData)
    }
}

impl<T: Flat> List<T> {
    /// How many there are.
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Where one of them is.
    pub fn at(self, index: usize) -> Ref<T> {
        Ref::new(self.first.0 + index as u32 * T::WORDS)
    }
}

// Not derived, which would ask the same of `T`.
impl<T> Clone for Ref<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ref<T> {}

impl<T> PartialEq for Ref<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { first: Ref::new(0), len: 0 }
    }
}

impl Flat for u32 {
    const WORDS: u32 = 1;

    fn write(self, out: &mut Vec<u32>) {
        out.push(self);
    }

    #[inline(always)]
    fn read(words: &[Word], at: &mut usize) -> Self {
        *at += 1;
        Self::from_le_bytes(words[*at - 1])
    }
}

impl<A: Flat, B: Flat> Flat for (A, B) {
    const WORDS: u32 = A::WORDS + B::WORDS;

    fn write(self, out: &mut Vec<u32>) {
        self.0.write(out);
        self.1.write(out);
    }

    #[inline(always)]
    fn read(words: &[Word], at: &mut usize) -> Self {
        (A::read(words, at), B::read(words, at))
    }
}

/// Stores a type as another.
macro_rules! stored_as {
    ($($(<$generic:ident>)? [$ty:ty] as $stored:ty: $to:expr, $from:expr;)*) => {$(
        impl$(<$generic>)? Flat for $ty {
            const WORDS: u32 = <$stored>::WORDS;

            fn write(self, out: &mut Vec<u32>) {
                let to: fn(Self) -> $stored = $to;
                to(self).write(out);
            }

            #[inline(always)]
            fn read(words: &[Word], at: &mut usize) -> Self {
                let from: fn($stored) -> Self = $from;
                from(Flat::read(words, at))
            }
        }
    )*};
}

stored_as! {
    [bool] as u32: u32::from, |word| word != 0;
    [i64] as (u32, u32):
        |n| (n as u32, (n >> 32) as u32), |(low, high)| i64::from(low) | i64::from(high) << 32;
    [f64] as i64: |n| n.to_bits() as i64, |bits| f64::from_bits(bits as u64);
    [Text] as (u32, u32): |text| (text.start, text.end), |(start, end)| Text { start, end };
    [Option<u32>] as u32: |n| n.unwrap_or(ABSENT), |word| (word != ABSENT).then_some(word);
    [Option<i16>] as Option<u32>: |n| n.map(|n| u32::from(n as u16)), |n| n.map(|n| n as i16);
    [Native] as u32: |native| native.index().into(), |index| Native::ALL[index as usize];
    [Option<Native>] as u32:
        |native| native.map_or(ABSENT, |native| native.index().into()),
        |index| Native::ALL.get(index as usize).copied();
    <T> [Ref<T>] as u32: |at| at.0, Ref::new;
    <T> [Option<Ref<T>>] as Option<u32>: |at| at.map(|at| at.0), |at| at.map(Ref::new);
    <T> [List<T>] as (Ref<T>, u32): |list| (list.first, list.len), |(first, len)| List { first, len };
}

/// Stores the syntax's own enums; the variants are listed in their order.
macro_rules! choices {
    ($($ty:ident: $($variant:ident)*;)*) => {
        stored_as! {$(
            [$ty] as u32: |choice| choice as u32, |word| [$($ty::$variant),*][word as usize];
        )*}
        $(const _: () = {
            let all = [$($ty::$variant),*];
            let mut at = 0;
            while at < all.len() {
                assert!(all[at] as usize == at);
                at += 1;
            }
        };)*
    };
}

choices! {
    UnaryOp: Plus Minus Invert Not;
    BinaryOp: Add Subtract Multiply Divide FloorDivide Remainder Power ShiftLeft ShiftRight BitAnd
        BitXor BitOr;
    CompareOp: Equal NotEqual Less LessOrEqual Greater GreaterOrEqual In NotIn Is IsNot;
    EntryOp: Union Override Insert;
    Format: Plain Json Yaml;
    Quantifier: All Any Filter Map;
}

/// Declares a struct or an enum, with its layout: a word for the variant, then the fields in order.
macro_rules! record {
    ($(#[$doc:meta])* struct $name:ident { $($(#[$about:meta])* $field:ident: $ty:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name { $($(#[$about])* pub $field: $ty,)* }

        impl $crate::code::Flat for $name {
            const WORDS: u32 = 0 $(+ <$ty>::WORDS)*;

            fn write(self, out: &mut Vec<u32>) {
                $(self.$field.write(out);)*
            }

            #[inline(always)]
            fn read(words: &[$crate::code::flat::Word], at: &mut usize) -> Self {
                Self { $($field: $crate::code::Flat::read(words, at),)* }
            }
        }
    };
    ($(#[$doc:meta])* enum $name:ident {
        $($(#[$about:meta])* $variant:ident $({ $($field:ident: $ty:ty),* $(,)? })?,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub enum $name { $($(#[$about])* $variant $({ $($field: $ty),* })?,)* }

        const _: () = {
            enum Tag { $($variant,)* }

            impl $crate::code::Flat for $name {
                const WORDS: u32 = {
                    let mut most = 0;
                    $($(
                        let words = 0 $(+ <$ty>::WORDS)*;
                        if words > most {
                            most = words;
                        }
                    )?)*
                    1 + most
                };

                fn write(self, out: &mut Vec<u32>) {
                    match self {$(
                        Self::$variant $({ $($field),* })? => {
                            out.push(Tag::$variant as u32);
                            $($($field.write(out);)*)?
                        }
                    )*}
                }

                #[inline(always)]
                fn read(words: &[$crate::code::flat::Word], at: &mut usize) -> Self {
                    let tag = u32::read(words, at);
                    $(if tag == Tag::$variant as u32 {
                        return Self::$variant $({ $($field: $crate::code::Flat::read(words, at)),* })?;
                    })*
                    unreachable!("this build did not write the code")
                }
            }
        };
    };
}

pub(crate) use record;
