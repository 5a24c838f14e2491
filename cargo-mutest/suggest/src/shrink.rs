//! Simpler inputs than a given one, for the search to try in its place.

use super::template::Hole;
use super::vary::{alternatives, flatten, replace};
use mutest_protocol::search::Input;

/// Less is simpler. A number costs its digits first, so that 100 is simpler than 99_999 and than 97.
pub fn weight(inputs: &[Input]) -> u64 {
    let letter = |letter: char| match letter {
        'a' | '1' => 100,
        'b'..='d' | '0'..='9' => 101,
        _ if letter.is_ascii_alphanumeric() => 102,
        _ if letter.is_ascii_graphic() || letter == ' ' => 104,
        _ => 130,
    };
    let number = |digits: String| {
        digits
            .chars()
            .map(|digit| {
                digit
                    .to_digit(10)
                    .map_or(60, |it| if it == 0 { 12 } else { 30 + u64::from(it) })
            })
            .sum()
    };
    let one = |input: &Input| match input {
        // Zero hides the difference between most operations, so it says little to a reader.
        Input::Integer(0) => 35,
        Input::Integer(value) => number(value.to_string()),
        Input::Float(value) => number(value.to_string()),
        Input::Text(text) if text.is_empty() => 103,
        Input::Text(text) => text.chars().map(letter).sum(),
        Input::Bytes(bytes) => bytes.iter().map(|&byte| letter(byte.into())).sum(),
        Input::Char(value) => letter(*value),
        Input::Choice(index, inputs) => {
            u64::from(*index > 0) + 20 * inputs.len() as u64 + weight(inputs)
        }
        Input::List(items) => 500 * items.len() as u64 + weight(items),
    };
    inputs.iter().map(one).sum()
}

/// The simplest first.
pub fn simpler(holes: &[Hole], inputs: &[Input]) -> Vec<Vec<Input>> {
    let (all, mut found) = (flatten(holes, inputs), Vec::new());
    for (path, hole, old) in &all {
        let twins: Vec<_> = all
            .iter()
            .filter(|(.., other)| other == old)
            .map(|(path, ..)| path)
            .collect();
        for new in smaller(hole, old) {
            let mut changed = inputs.to_vec();
            replace(&mut changed, path, new.clone());
            found.push(changed.clone());
            // What matters may be that two values are equal.
            if twins.len() > 1 && twins[0] == path && alternatives(hole).is_empty() {
                twins
                    .iter()
                    .for_each(|twin| replace(&mut changed, twin, new.clone()));
                found.push(changed);
            }
        }
    }
    let limit = weight(inputs);
    found.retain(|candidate| weight(candidate) < limit);
    found.sort_by_cached_key(|candidate| weight(candidate));
    found.dedup();
    found
}

fn smaller(hole: &Hole, input: &Input) -> Vec<Input> {
    match input {
        Input::Integer(value) => integers(*value).map(Input::Integer).collect(),
        Input::Float(value) => {
            let rounded = [10.0, 100.0]
                .map(|scale| (value * scale).round() / scale)
                .into_iter()
                .filter(|it| it.is_finite());
            integers(*value as i128)
                .map(|whole| whole as f64)
                .chain(rounded)
                .map(Input::Float)
                .collect()
        }
        Input::Text(text) => {
            let texts = sequences(&text.chars().collect::<Vec<_>>(), &['a', '1', 'b', '0']);
            texts
                .into_iter()
                .map(|letters| Input::Text(letters.into_iter().collect()))
                .collect()
        }
        Input::Bytes(bytes) => sequences(bytes, b"a")
            .into_iter()
            .map(Input::Bytes)
            .collect(),
        Input::Char(_) => ['a', '1', 'A', ' '].map(Input::Char).into(),
        Input::Choice(..) => alternatives(hole)
            .iter()
            .enumerate()
            .map(|(index, it)| Input::Choice(index, it.example.clone()))
            .collect(),
        Input::List(items) => sequences(items, &[]).into_iter().map(Input::List).collect(),
    }
}

fn integers(value: i128) -> impl Iterator<Item = i128> {
    let round = (1..20)
        .map(|digits| 10_i128.pow(digits))
        .take_while(move |unit| *unit <= value.saturating_abs());
    let round = round.flat_map(move |unit| {
        [
            unit,
            value / unit * unit,
            (value / unit * unit).saturating_add(unit),
        ]
    });
    (-1..=5)
        .chain([
            value,
            value / 2,
            value / 10,
            value.saturating_neg(),
            value - value.signum(),
        ])
        .chain(round)
}

/// With a piece cut out, or with one element made plain.
fn sequences<T: Clone + PartialEq>(items: &[T], plain: &[T]) -> Vec<Vec<T>> {
    let halves = std::iter::successors(Some(items.len()), |length| Some(length / 2))
        .take_while(|length| *length > 4);
    let mut found = Vec::new();
    for length in halves.chain(1..=4).filter(|length| *length <= items.len()) {
        let starts = (0..=items.len() - length).step_by(length.div_ceil(4).max(items.len() / 32));
        found.extend(starts.map(|start| [&items[..start], &items[start + length..]].concat()));
    }
    for (at, new) in (0..items.len().min(40)).flat_map(|at| plain.iter().map(move |new| (at, new)))
    {
        found.push([&items[..at], std::slice::from_ref(new), &items[at + 1..]].concat());
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shrunk(
        holes: &[Hole],
        mut inputs: Vec<Input>,
        holds: impl Fn(&[Input]) -> bool,
    ) -> Vec<Input> {
        while let Some(next) = simpler(holes, &inputs).into_iter().find(|next| holds(next)) {
            inputs = next;
        }
        inputs
    }

    #[test]
    fn only_what_matters_is_left_of_a_text() {
        let holds = |inputs: &[Input]| matches!(&inputs[0], Input::Text(text) if text.find('-').is_some_and(|at| at > 0));
        assert_eq!(
            shrunk(&[Hole::Text], vec![Input::Text("é€x-yyyy😀".into())], holds),
            [Input::Text("a-".into())]
        );
    }

    #[test]
    fn equal_numbers_shrink_together() {
        let holes = vec![Hole::Integer(String::new()); 2];
        let small = shrunk(&holes, vec![Input::Integer(48_271); 2], |inputs| {
            inputs[0] == inputs[1]
        });
        assert_eq!(small, vec![Input::Integer(1); 2]);
    }
}
