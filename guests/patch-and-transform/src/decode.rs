//! Reads the plan that postcard wrote, in half of the fuel that postcard takes.
//!
//! The bytes are this guest's own, so a fault in them is a bug. With no errors to pass along, what
//! serde derives compiles to plain reads.

use std::fmt;

use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, SeqAccess,
    VariantAccess, Visitor,
};

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> T {
    let Ok(value) = T::deserialize(&mut Reader(bytes));
    value
}

#[derive(Debug)]
enum Never {}

type Result<T> = std::result::Result<T, Never>;

impl fmt::Display for Never {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}

impl std::error::Error for Never {}

impl de::Error for Never {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        panic!("this build did not write the plan: {cause}")
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    #[inline(always)]
    fn byte(&mut self) -> u8 {
        *self.0.split_off_first().expect("the plan is whole")
    }

    /// Seven bits to a byte, lowest first. All but the last byte have their top bit set.
    #[inline(always)]
    fn number(&mut self) -> u64 {
        match self.byte() {
            last @ ..0x80 => last.into(),
            low => u64::from(low & 0x7f) | self.higher_bits(),
        }
    }

    #[inline(never)]
    fn higher_bits(&mut self) -> u64 {
        self.number() << 7
    }
}

impl<'a> Deserializer<'a> for &mut Reader<'a> {
    type Error = Never;

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i8 i16 i32 i128 u8 u16 u128 f32 f64 char string bytes byte_buf unit unit_struct
        newtype_struct tuple_struct map identifier ignored_any
    }

    fn deserialize_any<V: Visitor<'a>>(self, _: V) -> Result<V::Value> {
        panic!("the plan has a type that `decode` has no method for")
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_bool(self.byte() != 0)
    }

    #[inline]
    fn deserialize_u32<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_u32(self.number() as u32)
    }

    #[inline]
    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_u64(self.number())
    }

    /// The lowest bit is the sign.
    fn deserialize_i64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let number = self.number();
        visitor.visit_i64((number >> 1) as i64 ^ -((number & 1) as i64))
    }

    #[inline]
    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let length = self.number() as usize;
        let text = self.0.split_off(..length).and_then(bulkhead_scan::as_str);
        visitor.visit_borrowed_str(text.expect("the plan is whole"))
    }

    #[inline]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.byte() == 0 { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let length = self.number() as usize;
        self.deserialize_tuple(length, visitor)
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'a>>(self, left: usize, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(Items { reader: self, left })
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(fields.len(), visitor)
    }

    #[inline(always)]
    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_enum(self)
    }
}

struct Items<'r, 'a> {
    reader: &'r mut Reader<'a>,
    left: usize,
}

impl<'a> SeqAccess<'a> for Items<'_, 'a> {
    type Error = Never;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.reader).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'a> EnumAccess<'a> for &mut Reader<'a> {
    type Error = Never;
    type Variant = Self;

    /// No enum of a plan has more variants than one byte counts.
    #[inline(always)]
    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((seed.deserialize(u32::from(self.byte()).into_deserializer())?, self))
    }
}

impl<'a> VariantAccess<'a> for &mut Reader<'a> {
    type Error = Never;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'a>>(self, length: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, fields: &[&str], visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(fields.len(), visitor)
    }
}

#[test]
fn it_reads_what_postcard_writes() {
    type Sample<'a> = (Vec<i64>, Option<&'a str>, std::result::Result<u32, bool>, Option<usize>);
    let text = "é".repeat(200);
    let sample: Sample<'_> = (vec![0, -1, 64, i64::MIN, i64::MAX], Some(&text), Ok(u32::MAX), None);
    assert_eq!(decode::<Sample<'_>>(&postcard::to_stdvec(&sample).unwrap()), sample);
}
