//! Deep copies, which official KCL makes for an assignment, for `|` and for `**`.

use crate::value::{Depth, Dict, Result, Value};

impl Value<'_> {
    /// An equal value that shares no list or dict with any other. Only the parts that somebody
    /// else holds are copied.
    #[inline]
    pub fn unshared(mut self) -> Result<Self> {
        self.unshare(Depth::default())?;
        Ok(self)
    }

    #[inline(always)]
    fn unshare(&mut self, depth: Depth) -> Result<()> {
        if matches!(self, Self::List(_) | Self::Dict(_)) {
            self.unshare_parts(depth.deeper()?)?;
        }
        Ok(())
    }

    fn unshare_parts(&mut self, depth: Depth) -> Result<()> {
        match self {
            Self::List(list) => {
                list.detach();
                list.items_mut().iter_mut().try_for_each(|item| item.unshare(depth))
            }
            Self::Dict(dict) => dict.unshare(depth),
            _ => Ok(()),
        }
    }
}

impl Dict<'_> {
    /// See [`Value::unshared`].
    pub(crate) fn unshared(mut self) -> Result<Self> {
        self.unshare(Depth::default())?;
        Ok(self)
    }

    fn unshare(&mut self, depth: Depth) -> Result<()> {
        self.detach();
        let content = &mut *self.0.content.borrow_mut();
        match &mut content.unread {
            // What has not been read yet comes fresh from the source.
            Some(unread) => unread.seen.unshare(depth),
            None => content.entries.iter_mut().try_for_each(|entry| entry.value.unshare(depth)),
        }
    }
}
