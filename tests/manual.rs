//! The manual's commands and examples.
