mutest_runtime::mutate_module!();

pub mod child;
pub mod generated;
#[cfg(test)]
mod tests;

pub fn in_file() -> bool {
    true
}

#[mutest_runtime::mutate(skip)]
pub fn skipped_in_file() -> bool {
    true
}
