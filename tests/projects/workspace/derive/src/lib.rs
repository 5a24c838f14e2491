#[proc_macro]
pub fn four(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    (2 + 2).to_string().parse().unwrap()
}
