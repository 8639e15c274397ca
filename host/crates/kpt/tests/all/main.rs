//! The commands on real folders, with stand-ins for guests.

mod eval;
mod files;
mod harness;
mod pipes;
mod render;
