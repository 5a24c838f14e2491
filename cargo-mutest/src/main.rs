fn main() -> std::process::ExitCode {
    cargo_mutest::main()
}
