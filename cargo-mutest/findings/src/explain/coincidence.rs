//! What all the calls that ran a mutant had in common, which is often why it lived.

use mutest_engine::model::mutant::Expression;
use mutest_engine::model::mutant::Mutant;
use mutest_protocol::inspect::Call;
use mutest_protocol::question::Question;
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::Expr;

/// More different values than this are no coincidence.
const MOST_VALUES: usize = 3;

pub struct Evidence<'a> {
    pub mutant: &'a Mutant,
    pub calls: &'a [Call],
    pub show: &'a dyn Fn(&str) -> String,
}

impl Evidence<'_> {
    /// A clause for the note.
    pub fn coincidence(&self) -> Option<String> {
        let Some(pair @ [one, other]) = &self.pair() else {
            return paths(&self.mutant.subject.whole).find_map(|path| self.sameness(path));
        };
        let times = if self.calls.len() == 1 {
            "the only call".to_owned()
        } else {
            format!("all {} calls", self.calls.len())
        };
        self.are_equal(pair)?
            .then(|| format!("`{one}` equalled `{other}` in {times}"))
    }

    /// The two variables that the mutant takes for each other, if it does.
    pub fn pair(&self) -> Option<[String; 2]> {
        let Expression { whole, left, right } = &self.mutant.subject;
        let [one, other] = match &self.mutant.question {
            Some(Question::Sibling(other)) => [whole, other],
            Some(Question::Swap) => [left, right],
            _ => return None,
        };
        // The value of anything more is not that of the variable in it.
        let variable = |code: &String| {
            Some(code.trim_start_matches(['&', '*']))
                .filter(|it| paths(it).next() == Some(it))
                .map(str::to_owned)
        };
        Some([variable(one)?, variable(other)?])
    }

    pub fn are_equal(&self, [one, other]: &[String; 2]) -> Option<bool> {
        Some(self.values(one)? == self.values(other)?)
    }

    fn sameness(&self, path: &str) -> Option<String> {
        let values = self.values(path)?;
        let lengths: Option<Vec<usize>> = values
            .iter()
            .map(|it| Some(syn::parse_str::<syn::ExprArray>(it).ok()?.elems.len()))
            .collect();
        match lengths.and_then(|lengths| lengths.into_iter().max()) {
            Some(0) => Some(format!("`{path}` was always empty")),
            Some(1) => Some(format!("`{path}` never had more than one element")),
            Some(_) => None,
            None if ["true", "false"]
                .iter()
                .all(|both| values.iter().any(|it| it == both)) =>
            {
                None
            }
            // The probes have said all there is to say of a number.
            None if values
                .iter()
                .all(|it| it == "NaN" || syn::parse_str::<syn::Lit>(it).is_ok())
                && self.mutant.instances[0].switch.probe.is_some() =>
            {
                None
            }
            None => Some(format!(
                "the argument `{path}` was only ever {}",
                self.few(values.iter(), " or ")?
            )),
        }
    }

    /// Whether the sides of its comparison were ever equal, and a clause on what they were.
    pub fn operands(&self) -> Option<(bool, Option<String>)> {
        let site = self.mutant.instances.first()?.switch.probe?;
        let all: Vec<_> = self
            .calls
            .iter()
            .flat_map(|call| &call.comparisons)
            .filter(|it| it.site == site)
            .collect();
        let side = |at: usize| {
            let (code, values) = (
                [&self.mutant.comparison.left, &self.mutant.comparison.right][at],
                self.few(all.iter().map(|it| &it.operands[at]), " and ")?,
            );
            // A constant stands for itself.
            (!code
                .rsplit("::")
                .next()?
                .starts_with(|it: char| it.is_uppercase() || it == '"'))
            .then(|| format!("`{code}` was {values}"))
        };
        let sides: Vec<String> = (0..2).filter_map(side).collect();
        (!all.is_empty()).then(|| {
            (
                all.iter().any(|it| it.is_equal),
                (!sides.is_empty()).then(|| sides.join(", and ")),
            )
        })
    }

    fn few<'v>(
        &self,
        values: impl Iterator<Item = &'v String>,
        conjunction: &str,
    ) -> Option<String> {
        let shown: Vec<String> = values
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(|value| (self.show)(value))
            .collect();
        let is_clear = shown.len() <= MOST_VALUES
            && shown
                .iter()
                .all(|value| !value.is_empty() && !value.contains('…'));
        is_clear.then(|| {
            shown
                .iter()
                .map(|value| format!("`{value}`"))
                .collect::<Vec<_>>()
                .join(conjunction)
        })
    }

    /// The value in each call of an argument, or of a field of one.
    fn values(&self, path: &str) -> Option<Vec<String>> {
        let value = |call: &Call| {
            let mut names = path.split('.');
            let argument = names.next()?;
            let text = &call
                .arguments
                .iter()
                .find(|given| given.name == argument)?
                .value;
            names.try_fold(text.clone(), |text, name| field(&text, name))
        };
        self.calls
            .iter()
            .map(value)
            .collect::<Option<Vec<_>>>()
            .filter(|values| !values.is_empty())
    }
}

/// One field of the `Debug` text of a struct.
fn field(text: &str, name: &str) -> Option<String> {
    let Expr::Struct(value) = syn::parse_str(text).ok()? else {
        return None;
    };
    let found = value
        .fields
        .iter()
        .find(|field| field.member.to_token_stream().to_string() == name)?;
    text.get(syn::spanned::Spanned::span(&found.expr).byte_range())
        .map(str::to_owned)
}

/// The variables in some code, each with its fields: `order.lines` in `order.lines.iter()`.
fn paths(code: &str) -> impl Iterator<Item = &str> {
    let is_part = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '.';
    let pieces = code.split_inclusive(move |letter| !is_part(letter));
    pieces.filter_map(move |piece| match piece.strip_suffix('(') {
        Some(call) => Some(call.rsplit_once('.')?.0),
        None => {
            Some(piece.trim_end_matches(|letter| !is_part(letter))).filter(|path| !path.is_empty())
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coincidence(subject: &str, question: Option<Question>, orders: &[&str]) -> Option<String> {
        let mutant = Mutant {
            subject: Expression {
                whole: subject.to_owned(),
                ..Expression::default()
            },
            question,
            ..Mutant::default()
        };
        let call = |order: &&str| Call {
            arguments: vec![mutest_protocol::inspect::Argument {
                name: "order".to_owned(),
                value: (*order).to_owned(),
            }],
            ..Call::default()
        };
        Evidence {
            mutant: &mutant,
            calls: &orders.iter().map(call).collect::<Vec<_>>(),
            show: &str::to_owned,
        }
        .coincidence()
    }

    #[test]
    fn a_coincidence_holds_in_every_call() {
        let orders = [
            "O { from: A, to: A, lines: [1] }",
            "O { from: B, to: B, lines: [] }",
            "O { from: A, to: B, lines: [1, 2] }",
        ];
        let sibling = || Some(Question::Sibling("order.to".to_owned()));
        assert_eq!(
            coincidence("&order.from", sibling(), &orders[..2]).unwrap(),
            "`order.from` equalled `order.to` in all 2 calls"
        );
        assert_eq!(
            coincidence("order.lines.iter()", None, &orders[..2]).unwrap(),
            "`order.lines` never had more than one element"
        );
        assert_eq!(
            coincidence("f(order.to)", None, &orders).unwrap(),
            "the argument `order.to` was only ever `A` or `B`"
        );
        assert_eq!(
            [
                coincidence("order.from", sibling(), &orders),
                coincidence("order.lines", None, &orders)
            ],
            [None, None]
        );
    }
}
