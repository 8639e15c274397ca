//! Renders files with a fake runner in place of the sandbox.

mod composed;
mod development;
mod inputs;
mod output;
mod pipeline;
mod routing;
mod scene;
mod status;
mod xr;
