//! The test process's half of `cargo mutest suggest`: it runs scenarios on the inputs that it is sent.
//! Only the code that `suggest` adds to its copy of a project starts any of this.

pub mod clock;
mod inputs;
pub mod views;

pub use inputs::{invalid, Inputs};

use crate::switch::guide::{Map, FUEL, ITERATIONS};
use mutest_protocol::search::{End, Input, Place, Reply, Request, Viewed, MARK, VARIABLE};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::panic;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::Mutex;
use views::Sight;

/// The place and the message of a trial's first panic.
static PANIC: Mutex<Option<(Place, String)>> = Mutex::new(None);

/// A piece of a test, with its literals behind switches.
pub struct Scenario(pub usize, pub fn(Inputs) -> Sight);

inventory::collect!(Scenario);

#[doc(hidden)]
#[macro_export]
macro_rules! __scenario {
    ($number:expr, $run:expr) => {
        $crate::switch::submit! { $crate::search::Scenario($number, $run) }
    };
}

/// Answers every request, and ends the process.
pub fn serve() {
    let Some(Ok(requests)) = std::env::var_os(VARIABLE).map(std::fs::read_to_string) else {
        return;
    };
    let scenarios: HashMap<_, _> = inventory::iter::<Scenario>()
        .map(|scenario| (scenario.0, scenario.1))
        .collect();
    panic::set_hook(Box::new(|info| {
        let place = info
            .location()
            .map(|at| Place {
                file: at.file().to_owned(),
                line: at.line(),
            })
            .unwrap_or_default();
        let message = info.payload().downcast_ref::<String>().map(String::as_str);
        let message = message
            .or(info.payload().downcast_ref::<&str>().copied())
            .unwrap_or_default();
        PANIC
            .lock()
            .unwrap()
            .get_or_insert((place, message.to_owned()));
    }));
    let (mut map, mut has_detail) = (Map::start(), false);
    for request in requests.lines().map_while(Request::parse) {
        match request {
            Request::Watch(site) => map.watch(site),
            Request::Known(features) => map.learn(&features),
            Request::Fuel(iterations) => FUEL.store(iterations, Relaxed),
            Request::Clock(seconds) => clock::stop_at(seconds),
            Request::Detail => has_detail = true,
            Request::Try(Input::Choice(number, inputs)) if scenarios.contains_key(&number) => {
                let mut reply = run(scenarios[&number], Inputs::new(inputs));
                map.drain(&mut reply);
                if !has_detail {
                    (reply.detail, reply.views) = Default::default();
                }
                answer(&reply);
            }
            Request::Try(_) => answer(&Reply::default()),
        }
    }
    std::process::exit(0)
}

fn run(scenario: fn(Inputs) -> Sight, inputs: Inputs) -> Reply {
    ITERATIONS.store(0, Relaxed);
    let result = panic::catch_unwind(|| scenario(inputs));
    let mut reply = Reply {
        iterations: ITERATIONS.load(Relaxed),
        ..Reply::default()
    };
    let panic = PANIC.lock().unwrap().take();
    match result {
        // The code may have caught the unwinding that was to end it.
        _ if reply.iterations > FUEL.load(Relaxed) => reply.end = End::Endless,
        Ok(Sight(kind, views)) => {
            let mut hasher = DefaultHasher::new();
            views
                .iter()
                .for_each(|Viewed { view, text }| (*view as u8, text).hash(&mut hasher));
            (reply.end, reply.digest, reply.detail, reply.views) =
                (End::Returned, hasher.finish(), kind.into(), views);
        }
        Err(payload) => {
            reply.end = payload.downcast_ref().copied().unwrap_or(End::Panicked);
            (reply.place, reply.detail) = panic.unwrap_or_default();
        }
    }
    reply
}

/// libtest captures what the scenarios print, but not this.
fn answer(reply: &Reply) {
    if std::io::stdout()
        .write_all(format!("{MARK}{reply}\n").as_bytes())
        .is_err()
    {
        std::process::exit(1)
    }
}
