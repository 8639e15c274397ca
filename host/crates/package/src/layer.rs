//! Archives that depend on nothing but their files.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bulkhead_fetch::registry::Digest;
use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tar::{EntryType, Header};

pub const READABLE: u32 = 0o444;
pub const EXECUTABLE: u32 = 0o555;
const FOLDER: u32 = 0o755;

pub const LAYER_TYPE: &str = "application/vnd.oci.image.layer.v1.tar+gzip";

/// A layer, config, manifest or index.
pub struct Blob {
    pub media_type: &'static str,
    pub content: Bytes,
    pub digest: Digest,
}

impl Blob {
    pub fn new(media_type: &'static str, content: impl Into<Bytes>) -> Self {
        let content = content.into();
        Self { media_type, digest: Digest::of(&content), content }
    }

    pub fn descriptor(&self) -> Value {
        json!({
            "mediaType": self.media_type,
            "digest": self.digest.to_string(),
            "size": self.content.len(),
        })
    }
}

pub struct Layer {
    pub blob: Blob,
    /// The digest before compression.
    pub diff_id: Digest,
}

/// A tar archive whose entries are root's, and dated 1970.
pub struct Archive<W: Write> {
    tar: tar::Builder<W>,
    folders: BTreeSet<PathBuf>,
}

impl<W: Write> Archive<W> {
    pub fn new(to: W) -> Self {
        Self { tar: tar::Builder::new(to), folders: BTreeSet::new() }
    }

    /// Adds a file, after those of its folders that are new.
    pub fn add(&mut self, path: &str, mode: u32, content: &[u8]) -> io::Result<()> {
        let path = Path::new(path.trim_start_matches('/'));
        let mut folder = PathBuf::new();
        for name in path.parent().into_iter().flatten() {
            folder.push(name);
            if self.folders.insert(folder.clone()) {
                self.append(EntryType::Directory, &folder, FOLDER, &[])?;
            }
        }
        self.append(EntryType::Regular, path, mode, content)
    }

    fn append(&mut self, kind: EntryType, path: &Path, mode: u32, data: &[u8]) -> io::Result<()> {
        let mut header = Header::new_ustar();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        header.set_size(data.len() as u64);
        self.tar.append_data(&mut header, path, data)
    }

    pub fn finish(self) -> io::Result<W> {
        self.tar.into_inner()
    }
}

impl Archive<Vec<u8>> {
    pub fn into_layer(self) -> io::Result<Layer> {
        let tar = self.finish()?;
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        gzip.write_all(&tar)?;
        Ok(Layer { blob: Blob::new(LAYER_TYPE, gzip.finish()?), diff_id: Digest::of(&tar) })
    }
}
