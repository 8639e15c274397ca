//! Why a render failed, as the root Kptfile's status tells it.

use std::path::Path;

use anyhow::Result;
use cap_std::fs::Dir;

use crate::args::Render;
use crate::console::Console;
use crate::kptfile::{Kptfile, Place, Unreadable, edit};
use crate::package::{BadFile, Emptied, KPTFILE, Package};

pub struct Failure {
    pub cause: anyhow::Error,
    /// From the root.
    pub package: String,
    pub is_in_function: bool,
}

impl Failure {
    /// A fault in a subpackage's Kptfile is better told as such.
    pub fn of_reading(cause: anyhow::Error, dir: &Dir, args: &Render) -> Self {
        let package = cause.downcast_ref().and_then(BadFile::subpackage).unwrap_or(".");
        let place = Place { dir, package, shown: &args.dir.join(package) };
        let in_kptfile = Kptfile::read(&place, &args.common.image_prefix).err();
        Self { package: package.into(), cause: in_kptfile.unwrap_or(cause), is_in_function: false }
    }

    /// Writes the status of a package that cannot be read, so that no earlier success stands.
    pub fn record(&self, folder: &Path, console: &mut Console) -> Result<()> {
        let (package, mut resources) = Package::read(&folder.join(KPTFILE), console)?;
        if let Some(kptfile) = edit::find(&mut resources)? {
            edit::set_status(kptfile, &[], Some(&self.message(&[], false)))?;
        }
        package.write(resources, Emptied::Keep, None)
    }

    /// In kpt's layout, which follows the way that it took through `packages`.
    pub fn message(&self, packages: &[String], is_top_down: bool) -> String {
        let Self { cause, package, .. } = self;
        let step = if self.is_in_function { "\n\tpipeline.run:" } else { "" };
        if package == "." {
            return format!("pkg.render: pkg .:{step} {cause:#}");
        }
        if let Some(Unreadable { cause, .. }) = cause.downcast_ref() {
            return format!(
                "pkg.render: pkg .:\n\tpkg.Subpackages: pkg ./{package}: error reading Kptfile at \
                 \"./{package}\": {cause}"
            );
        }
        if is_top_down {
            return format!("pkg.render: pkg .:{step} pkg ./{package}: {cause:#}");
        }
        let is_above = |other: &&String| *other != package && Path::new(package).starts_with(other);
        let above: String =
            packages.iter().filter(is_above).map(|other| format!("pkg ./{other}:\n\t")).collect();
        format!("pkg.render: {above}pkg ./{package}:{step} {cause:#}")
    }
}
