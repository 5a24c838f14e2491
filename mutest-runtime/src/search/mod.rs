//! The test process's half of `cargo mutest suggest`, which runs scenarios on the inputs that it is
//! sent. Only the code that `suggest` adds to its copy of a project starts any of this.

pub mod clock;
pub mod frame;
mod inputs;
pub mod views;

pub use inputs::{invalid, Inputs};

use crate::switch::guide::{Coverage, FUEL, ITERATIONS};
use mutest_protocol::search::{End, Input, Place, Reply, Request, Viewed, MARK, VARIABLE};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::panic::{self, PanicHookInfo};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::Mutex;
use views::Sight;

/// The first panic of the current trial.
static FIRST_PANIC: Mutex<Option<Panic>> = Mutex::new(None);

#[derive(Default)]
struct Panic {
    place: Place,
    message: String,
}

/// A piece of a test whose literals have become inputs.
pub struct Scenario {
    /// The number by which requests choose it.
    pub number: usize,
    pub run: fn(Inputs) -> Sight,
}

inventory::collect!(Scenario);

/// Registers a [`Scenario`].
#[doc(hidden)]
#[macro_export]
macro_rules! __scenario {
    ($number:expr, $run:expr) => {
        $crate::switch::submit! { $crate::search::Scenario { number: $number, run: $run } }
    };
}

/// What the requests so far have set up.
struct Server {
    scenarios: HashMap<usize, &'static Scenario>,
    coverage: Coverage,
    /// Whether replies hold values, and not only their digest.
    gives_detail: bool,
}

/// Answers every request, and ends the process. Without requests it returns at once.
pub fn serve() {
    let Some(path) = std::env::var_os(VARIABLE) else {
        return;
    };
    let Ok(requests) = std::fs::read_to_string(path) else {
        return;
    };
    panic::set_hook(Box::new(remember_panic));

    let scenarios = inventory::iter::<Scenario>().map(|scenario| (scenario.number, scenario));
    let mut server = Server {
        scenarios: scenarios.collect(),
        coverage: Coverage::start(),
        gives_detail: false,
    };
    for request in requests.lines().map_while(Request::parse) {
        server.handle(request);
    }
    std::process::exit(0)
}

impl Server {
    fn handle(&mut self, request: Request) {
        match request {
            Request::Watch(site) => self.coverage.watch(site),
            Request::Known(features) => self.coverage.learn(&features),
            Request::Fuel(iterations) => FUEL.store(iterations, Relaxed),
            Request::Clock(seconds) => clock::stop_at(seconds),
            Request::Detail => self.gives_detail = true,
            Request::Try(input) => send(&self.try_input(input).unwrap_or_default()),
        }
    }

    /// Runs the scenario that the input chooses, if there is one.
    fn try_input(&mut self, input: Input) -> Option<Reply> {
        let Input::Choice(number, inputs) = input else {
            return None;
        };
        let scenario = self.scenarios.get(&number)?;
        let mut reply = run(scenario, Inputs::new(inputs));
        self.coverage.drain(&mut reply);
        if !self.gives_detail {
            reply.detail.clear();
            reply.views.clear();
        }
        Some(reply)
    }
}

fn run(scenario: &Scenario, inputs: Inputs) -> Reply {
    ITERATIONS.store(0, Relaxed);
    let result = panic::catch_unwind(|| (scenario.run)(inputs));
    let mut reply = Reply {
        iterations: ITERATIONS.load(Relaxed),
        ..Reply::default()
    };
    let first_panic = FIRST_PANIC.lock().unwrap().take().unwrap_or_default();

    // The count decides, since the code may have caught the unwinding that was to end it.
    if reply.iterations > FUEL.load(Relaxed) {
        reply.end = End::Endless;
        return reply;
    }
    match result {
        Ok(sight) => {
            reply.end = End::Returned;
            reply.digest = digest(&sight.views);
            reply.detail = sight.type_name.to_owned();
            reply.views = sight.views;
        }
        Err(payload) => {
            // Our own unwinding carries its reason, and any other is a panic.
            reply.end = payload.downcast_ref().copied().unwrap_or(End::Panicked);
            reply.place = first_panic.place;
            reply.detail = first_panic.message;
        }
    }
    reply
}

fn digest(views: &[Viewed]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for viewed in views {
        (viewed.view as u8).hash(&mut hasher);
        viewed.text.hash(&mut hasher);
    }
    hasher.finish()
}

fn remember_panic(info: &PanicHookInfo<'_>) {
    let mut panic = Panic::default();
    if let Some(location) = info.location() {
        panic.place.file = location.file().to_owned();
        panic.place.line = location.line();
    }
    if let Some(formatted) = info.payload().downcast_ref::<String>() {
        panic.message.push_str(formatted);
    } else if let Some(literal) = info.payload().downcast_ref::<&str>() {
        panic.message.push_str(literal);
    }
    FIRST_PANIC.lock().unwrap().get_or_insert(panic);
}

/// Prints a reply. libtest captures what the scenarios print, but not this.
fn send(reply: &Reply) {
    let line = format!("{MARK}{reply}\n");
    if std::io::stdout().write_all(line.as_bytes()).is_err() {
        std::process::exit(1)
    }
}
