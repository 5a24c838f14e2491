//! Finds out from samples of their stacks in which packages the tests spend their time.
//!
//! Most unoptimised time goes to generic code, such as `Iterator::next`. That code is compiled with
//! the crate which uses it, and gets quicker only when that crate is optimised. So a sample counts
//! for the innermost function on its stack that was compiled in the crate which defines it.

use super::packages::{Package, Packages, Unit};
use crate::os::platform::Stack;
use elf::ElfBytes;
use elf::abi::STT_FUNC;
use elf::endian::AnyEndian;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// For each package, the share of the tests' processor time that goes to its code.
pub type Shares = BTreeMap<Package, f64>;

/// The samples of one run of a test.
pub struct SampledTest {
    /// How much of the work that is left this test stands for, in any unit.
    pub weight: f64,
    pub stacks: Vec<Stack>,
}

/// The share of each package, or `None` if there is no sample of a program with symbols.
pub fn shares(packages: &Packages, tests: &[SampledTest]) -> Option<Shares> {
    let mut attribution = Attribution::new(packages);
    let mut shares = Shares::new();
    let mut total_weight = 0.0;
    for test in tests {
        for stack in &test.stacks {
            if attribution.symbols(&stack.program).functions.is_empty() {
                continue;
            }
            let weight = test.weight / test.stacks.len() as f64;
            total_weight += weight;
            if let Some(package) = attribution.package_of_stack(stack) {
                *shares.entry(package).or_default() += weight;
            }
        }
    }
    for share in shares.values_mut() {
        *share /= total_weight;
    }
    (total_weight > 0.0).then_some(shares)
}

/// The functions of one program.
#[derive(Default)]
struct Symbols {
    entry_point: u64,
    /// In the order of their addresses.
    functions: Vec<Function>,
}

struct Function {
    addresses: Range<u64>,
    /// The mangled name.
    symbol: String,
}

impl Symbols {
    fn read(program: &Path) -> Option<Symbols> {
        let bytes = std::fs::read(program).ok()?;
        let file = ElfBytes::<AnyEndian>::minimal_parse(&bytes).ok()?;
        let (table, names) = file.symbol_table().ok()??;
        let mut functions = Vec::new();
        for entry in table.iter() {
            if entry.st_symtype() == STT_FUNC && entry.st_size > 0 {
                functions.push(Function {
                    addresses: entry.st_value..entry.st_value.saturating_add(entry.st_size),
                    symbol: names.get(entry.st_name as usize).ok()?.to_owned(),
                });
            }
        }
        functions.sort_by_key(|function| function.addresses.start);
        Some(Symbols {
            entry_point: file.ehdr.e_entry,
            functions,
        })
    }

    /// The symbol of the function around this offset from the entry point. The first address of a
    /// function does not count, since on a stack that is a pointer and not a call in progress.
    fn at(&self, offset: u64) -> Option<&str> {
        let address = self.entry_point.wrapping_add(offset);
        let starts_before = |function: &Function| function.addresses.start < address;
        let after = self.functions.partition_point(starts_before);
        let function = self.functions[..after].last()?;
        let is_inside = function.addresses.contains(&address);
        is_inside.then_some(&function.symbol)
    }

    /// The symbols of a stack from the innermost on. There are none if the thread is outside the
    /// program's Rust code, where optimising would not help.
    fn of_stack(&self, stack: &Stack) -> Vec<String> {
        let innermost = stack.offsets.first().and_then(|&offset| self.at(offset));
        if innermost.is_none_or(|symbol| rustc_demangle::try_demangle(symbol).is_err()) {
            return Vec::new();
        }
        let symbols = stack.offsets.iter().filter_map(|&offset| self.at(offset));
        symbols.map(str::to_owned).collect()
    }
}

/// Assigns samples to packages, and keeps the files that it has read for that.
struct Attribution<'a> {
    packages: &'a Packages,
    symbols_by_program: HashMap<PathBuf, Symbols>,
    content_by_library: HashMap<&'a Path, Vec<u8>>,
    package_by_symbol: HashMap<String, Option<Package>>,
}

impl<'a> Attribution<'a> {
    fn new(packages: &'a Packages) -> Attribution<'a> {
        Attribution {
            packages,
            symbols_by_program: HashMap::new(),
            content_by_library: HashMap::new(),
            package_by_symbol: HashMap::new(),
        }
    }

    fn symbols(&mut self, program: &Path) -> &Symbols {
        let entry = self.symbols_by_program.entry(program.to_owned());
        entry.or_insert_with(|| Symbols::read(program).unwrap_or_default())
    }

    fn package_of_stack(&mut self, stack: &Stack) -> Option<Package> {
        let program = self.packages.program(&stack.program)?;
        for symbol in self.symbols(&stack.program).of_stack(stack) {
            if let Some(package) = self.library_that_holds(&symbol) {
                return Some(package);
            }
            if crates_named_in(&symbol).contains(&program.crate_name) {
                return Some(program.package.clone());
            }
        }
        None
    }

    /// The package of the library that both defines this function and holds its machine code.
    fn library_that_holds(&mut self, symbol: &str) -> Option<Package> {
        if let Some(known) = self.package_by_symbol.get(symbol) {
            return known.clone();
        }
        let crates = crates_named_in(symbol);
        let libraries = self.packages.libraries();
        let mut named = libraries.filter(|library| crates.contains(&library.crate_name));
        let holder = named.find(|library| self.holds(library, symbol));
        let package = holder.map(|library| library.package.clone());
        self.package_by_symbol
            .insert(symbol.to_owned(), package.clone());
        package
    }

    fn holds(&mut self, library: &'a Unit, symbol: &str) -> bool {
        let entry = self.content_by_library.entry(&library.file);
        let content = entry.or_insert_with(|| std::fs::read(&library.file).unwrap_or_default());
        memchr::memmem::find(content, symbol.as_bytes()).is_some()
    }
}

/// The first segment of each path in a symbol. `<a::Block as core::ops::Not>::not` names the
/// crates `a` and `core`.
fn crates_named_in(symbol: &str) -> Vec<String> {
    let name = format!("{:#}", rustc_demangle::demangle(symbol));
    let is_in_path = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == ':';
    let paths = name.split(|letter| !is_in_path(letter));
    let first_segments = paths.filter_map(|path| Some(path.split_once("::")?.0));
    first_segments
        .filter(|segment| !segment.is_empty())
        .map(str::to_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_names_the_crates_with_which_its_paths_begin() {
        assert_eq!(
            crates_named_in("_ZN4core4time3now17h0123456789abcdefE"),
            ["core"]
        );
        assert_eq!(crates_named_in("_RNvCs1234_6argon28compress"), ["argon2"]);
        assert_eq!(
            crates_named_in(
                "_ZN43_$LT$a..Block$u20$as$u20$core..ops..Not$GT$3not17h0123456789abcdefE"
            ),
            ["a", "core"]
        );
        assert!(crates_named_in("memcpy").is_empty());
    }

    #[test]
    fn a_stack_gives_the_calls_in_progress_unless_it_is_outside_rust_code() {
        let function = |addresses, symbol: &str| Function {
            addresses,
            symbol: symbol.to_owned(),
        };
        let symbols = Symbols {
            entry_point: 100,
            functions: vec![
                function(50..60, "_ZN1a5innerE"),
                function(110..120, "_ZN1b5outerE"),
                function(120..130, "sqlite3_step"),
            ],
        };
        let of_stack = |addresses: &[u64]| {
            let offsets = addresses.iter().map(|address| address.wrapping_sub(100));
            symbols.of_stack(&Stack {
                program: PathBuf::new(),
                offsets: offsets.collect(),
            })
        };
        assert_eq!(
            of_stack(&[55, 0, 120, 70, 115]),
            ["_ZN1a5innerE", "_ZN1b5outerE"]
        );
        assert!(of_stack(&[125, 115]).is_empty());
        assert!(of_stack(&[9000, 115]).is_empty());
        assert!(of_stack(&[]).is_empty());
    }
}
