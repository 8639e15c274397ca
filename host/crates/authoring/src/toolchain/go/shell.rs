//! Makes a component of Go's core module, by putting it into the one that the build script has made.

use anyhow::{Context, Result, bail};
use wasm_encoder::{ComponentSectionId, Encode, EntityType, ImportSection, Module, RawSection};
use wasmparser::{BinaryReader, CodeSectionReader, Import, Parser, Payload, TypeRef};

use super::jumps;

/// A component whose first module is a placeholder, with all the imports that a guest may have.
pub const SHELL: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/go-shell.wasm"));

pub fn wrap(module: &[u8]) -> Result<Vec<u8>> {
    // The component is written up to the end of each section before the placeholder's.
    let mut before = 0;
    for payload in Parser::new(0).parse_all(SHELL) {
        let payload = payload?;
        if let Payload::ModuleSection { unchecked_range: placeholder, .. } = payload {
            let imports = renamed_imports(&SHELL[placeholder.clone()], module)?;
            let module = rewrite(module, &imports)?;
            let mut component = SHELL[..before].to_vec();
            component.push(ComponentSectionId::CoreModule.into());
            module.encode(&mut component);
            component.extend_from_slice(&SHELL[placeholder.end..]);
            return Ok(component);
        }
        before = match &payload {
            Payload::Version { range, .. } => range.end,
            section => section.as_section().map_or(before, |(_, range)| range.end),
        };
    }
    unreachable!("the build script puts a module into the shell")
}

/// A module in a component may not import one name twice, as Go's does. So each import takes a name
/// of the placeholder's, which has `fd_write`, `fd_write [v2]` and so on.
fn renamed_imports(placeholder: &[u8], module: &[u8]) -> Result<ImportSection> {
    let mut offered = imports(placeholder)?;
    let mut renamed = ImportSection::new();
    for wanted in imports(module)? {
        let is_wanted = |import: &Import| {
            import.module == wanted.module && import.name.split(' ').next() == Some(wanted.name)
        };
        let (Some(index), TypeRef::Func(signature)) =
            (offered.iter().position(is_wanted), wanted.ty)
        else {
            bail!(
                "the function has `//go:wasmimport {} {}`, which Bulkhead does not provide to it",
                wanted.module,
                wanted.name
            );
        };
        let import = offered.remove(index);
        renamed.import(import.module, import.name, EntityType::Function(signature));
    }
    Ok(renamed)
}

/// The module with other imports, and with direct jumps.
fn rewrite(module: &[u8], imports: &ImportSection) -> Result<Vec<u8>> {
    let mut output = Module::new();
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload.context("Go's module is damaged")?;
        if matches!(payload, Payload::ImportSection(_)) {
            output.section(imports);
        } else if let Payload::CodeSectionStart { range, .. } = payload {
            let reader = BinaryReader::new(&module[range.clone()], range.start);
            output.section(&jumps::shorten(CodeSectionReader::new(reader)?)?);
        } else if let Some((id, range)) = payload.as_section() {
            output.section(&RawSection { id, data: &module[range] });
        }
    }
    Ok(output.finish())
}

fn imports(module: &[u8]) -> Result<Vec<Import<'_>>> {
    for payload in Parser::new(0).parse_all(module) {
        if let Payload::ImportSection(section) = payload? {
            return Ok(section.into_imports().collect::<Result<_, _>>()?);
        }
    }
    Ok(Vec::new())
}
