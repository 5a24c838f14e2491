use mutest_runtime::mutate;

#[mutate]
pub struct NotCode;

#[mutate(skp)]
pub fn unknown_argument() {}

#[mutate(skip(comparision))]
pub fn unknown_operator() {}

#[mutate(skip())]
pub fn no_operator() {}

#[mutate(reason = "why")]
pub fn reason_without_skip() {}

#[mutate(skip, reason = 7)]
pub fn reason_not_text() {}

#[mutate]
pub fn inner_misuse() {
    #[mutate(skip(typo))]
    let _ = 1;
}

mutest_runtime::mutate_module!(skip);

pub fn the_items_are_still_there() -> NotCode {
    unknown_argument();
    unknown_operator();
    inner_misuse();
    NotCode
}
