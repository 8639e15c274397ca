//! Generates the messages with each `google.protobuf.Struct` as `bytes`, which is the same on the
//! wire. Reflection gets the files as they are written.

use std::{env, error::Error, fs, path::Path};

use protox::prost::Message;
use protox::prost_reflect::prost_types::{
    DescriptorProto, OneofDescriptorProto, field_descriptor_proto::Type,
};

const FILES: [&str; 2] = [
    "apiextensions/fn/proto/v1/run_function.proto",
    "apiextensions/fn/proto/v1beta1/run_function.proto",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=apiextensions");
    let mut files = protox::compile(FILES, ["."])?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("descriptors.bin"), files.encode_to_vec())?;

    files.file.iter_mut().flat_map(|file| &mut file.message_type).for_each(leave_structs_encoded);
    tonic_prost_build::configure().btree_map(".").bytes(".").compile_fds(files)?;
    Ok(())
}

fn leave_structs_encoded(message: &mut DescriptorProto) {
    for field in &mut message.field {
        if field.type_name() != ".google.protobuf.Struct" {
            continue;
        }
        field.type_name = None;
        field.set_type(Type::Bytes);
        // An empty object differs from no object, so the field must keep its presence.
        if field.oneof_index.is_none() {
            field.proto3_optional = Some(true);
            field.oneof_index = message.oneof_decl.len().try_into().ok();
            let name = Some(format!("_{}", field.name()));
            message.oneof_decl.push(OneofDescriptorProto { name, options: None });
        }
    }
}
