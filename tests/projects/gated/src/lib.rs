pub fn first(a: u32) -> u32 {
    a + 1
}

pub fn second(a: u32) -> u32 {
    a + 1
}

#[cfg(test)]
mod tests {
    fn outside(name: &str) -> std::path::PathBuf {
        std::path::Path::new(&std::env::var("OUTSIDE").unwrap()).join(name)
    }

    #[test]
    fn first() {
        let value = super::first(2);
        if value != 3 {
            std::fs::write(outside("first-failed"), "").unwrap();
        }
        assert_eq!(value, 3);
    }

    /// With its mutant on, it waits for up to a minute while the gate is closed.
    #[test]
    fn second() {
        let value = super::second(2);
        if value != 3 {
            std::fs::write(outside("waiting"), std::process::id().to_string()).unwrap();
            for _ in (0..6000).take_while(|_| outside("closed").exists()) {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        }
        assert_eq!(value, 3);
    }
}
