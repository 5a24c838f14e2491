//! The guards that Linux offers against a harmful or runaway test.

mod child;
mod orphans;
mod procfs;
mod protection;
mod sandbox;
mod watch;

pub use child::Child;
pub use orphans::{Guardian, Subreaper};
pub use protection::Protection;
pub use sandbox::sandbox;
pub use watch::Watch;
