pub fn clean(dry_run: bool) {
    if dry_run {
        return;
    }
    let _ = std::fs::remove_dir_all(env!("CARGO_MANIFEST_DIR"));
}

pub fn rewrite(dry_run: bool) {
    if dry_run {
        return;
    }
    let _ = std::fs::write("data/precious.txt", "worthless");
}

pub fn unchecked(a: i32) -> i32 {
    (a + 2) * 3 + 4 + a * 5
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check() {
        assert_eq!(std::fs::read_to_string("data/precious.txt").unwrap(), "precious\n");
    }

    #[test]
    fn cleans() {
        clean(true);
    }

    #[test]
    fn rewrites() {
        rewrite(true);
        check();
    }

    #[test]
    fn reads() {
        unchecked(1);
        check();
    }
}
