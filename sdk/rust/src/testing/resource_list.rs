//! The `resource-list` import, on the same list that the host keeps.

use std::cell::RefCell;

use bulkhead_krm::list::{self as list, List};

use crate::bindings::resource_list::{File, Finding, Format, Item, Reference};

/// What a KRM function's run holds.
#[derive(Default)]
pub struct Run {
    pub image: String,
    pub list: List,
    pub findings: Vec<Finding>,
}

thread_local! {
    pub static RUN: RefCell<Run> = RefCell::default();
}

fn with<T>(call: impl FnOnce(&mut List) -> list::Result<T>) -> T {
    RUN.with_borrow_mut(|run| call(&mut run.list)).unwrap_or_else(|cause| panic!("{cause}"))
}

fn convert(form: Format) -> list::Format {
    match form {
        Format::Json => list::Format::Json,
        Format::Yaml => list::Format::Yaml,
    }
}

pub fn image() -> String {
    RUN.with_borrow(|run| run.image.clone())
}

pub fn config(form: Format) -> Option<String> {
    with(|list| list.config(convert(form)))
}

pub fn items() -> Vec<Item> {
    let item = |list::Head { id, api_version, kind, name, namespace, file }| Item {
        id,
        reference: Reference { api_version, kind, name, namespace },
        file: file.map(|(path, index)| File { path, index }),
    };
    with(|list| Ok(list.heads().map(item).collect()))
}

pub fn get(id: u32, form: Format) -> String {
    with(|list| list.get(id, convert(form)))
}

pub fn set(id: u32, form: Format, text: &str) {
    with(|list| list.set(id, convert(form), text));
}

pub fn add(form: Format, text: &str) -> u32 {
    with(|list| list.add(convert(form), text))
}

pub fn remove(id: u32) {
    with(|list| list.remove(id));
}

pub fn retain(ids: &[u32]) {
    with(|list| list.retain(ids));
}

pub fn report(added: &Finding) {
    RUN.with_borrow_mut(|run| run.findings.push(added.clone()));
}
