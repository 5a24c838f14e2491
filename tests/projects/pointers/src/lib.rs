use std::path::Path;

pub fn clean(dry_run: bool) {
    if dry_run {
        return;
    }
    for root in [env!("CARGO_WORKSPACE_DIR").into(), std::env::var("PWD").unwrap_or_default()] {
        let _ = ["precious.txt", "built.txt"].map(|name| std::fs::remove_file(Path::new(&root).join(name)));
    }
}

pub fn unchecked(a: i32) -> i32 {
    a + 1
}
