//! `bulkhead guest`: the `bulkhead-authoring` crate, with guests that run in this process.

use std::io::stdout;
use std::time::Duration;

use bulkhead_authoring::{
    self as authoring, BuildArgs, InspectArgs, NewArgs, Project, PullArgs, PushArgs, TestArgs,
    World,
};
use bulkhead_function::Function;

use super::guest_flags::{CROSSPLANE_MAX_RESPONSE, GuestFlags};

/// For one run of a guest, as in the server by default.
const RUN_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a guest's project, with its SDK, a Composition and test cases
    New(NewArgs),
    /// Build a guest into dist/
    Build(BuildArgs),
    /// Build a guest, render each case in tests/, and compare with the expected output
    Test {
        #[command(flatten)]
        cases: TestArgs,
        #[command(flatten)]
        guests: Box<GuestFlags>,
    },
    /// Show a guest's size, imports, exports and input schema
    Inspect(InspectArgs),
    /// Push a built guest to a registry
    Push(PushArgs),
    /// Save a guest from a registry as a file
    Pull(PullArgs),
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::New(args) => authoring::new(&args, stdout()),
        Command::Build(args) => authoring::build(&args, stdout()),
        Command::Test { cases, guests } => test(&cases, *guests).await,
        Command::Inspect(args) => authoring::inspect(&args, stdout()).await,
        Command::Push(args) => authoring::push(&args, stdout()).await,
        Command::Pull(args) => authoring::pull(&args, stdout()).await,
    }
}

async fn test(cases: &TestArgs, guests: GuestFlags) -> anyhow::Result<()> {
    if !cases.no_build {
        authoring::build(&BuildArgs { dir: cases.dir.clone(), debug: false }, stdout())?;
    }
    let project = Project::open(&cases.dir)?;
    if project.world == World::Krm {
        return super::krm::test(cases, guests, RUN_TIMEOUT).await;
    }
    let mut options = guests.into_options(RUN_TIMEOUT, CROSSPLANE_MAX_RESPONSE);
    options.guest_dir.get_or_insert(project.dist());
    authoring::test(cases, &Function::new(options)?, stdout()).await
}
