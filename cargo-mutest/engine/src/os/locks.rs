//! Locks among threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A thread that panics ends the run, so no one goes on with what it left half done.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
