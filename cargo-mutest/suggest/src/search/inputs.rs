//! Reads and changes the inputs of a scenario, which form a tree: a choice holds the inputs of its
//! alternative, and a list holds its items.

use crate::scenario::Hole;
use mutest_protocol::search::Input;

/// One input in the tree.
pub struct Slot<'a> {
    /// The index to take at each level of the tree, to arrive at the input.
    pub path: Vec<usize>,
    /// The hole that the input fills. An item of a list has the list's hole.
    pub hole: &'a Hole,
    pub input: &'a Input,
}

/// Every input in the tree. A choice or a list comes before the inputs that it holds.
pub fn flatten<'a>(holes: &'a [Hole], inputs: &'a [Input]) -> Vec<Slot<'a>> {
    let mut slots = Vec::new();
    for (index, (hole, input)) in holes.iter().zip(inputs).enumerate() {
        collect_slots(&[index], hole, input, &mut slots);
    }
    slots
}

fn collect_slots<'a>(path: &[usize], hole: &'a Hole, input: &'a Input, slots: &mut Vec<Slot<'a>>) {
    slots.push(Slot {
        path: path.to_vec(),
        hole,
        input,
    });
    let path_to = |index: usize| [path, &[index]].concat();
    match input {
        Input::Choice(chosen, inner_inputs) => {
            let inner_holes = &hole.alternatives()[*chosen].holes;
            for (index, (hole, input)) in inner_holes.iter().zip(inner_inputs).enumerate() {
                collect_slots(&path_to(index), hole, input, slots);
            }
        }
        Input::List(items) => {
            for (index, item) in items.iter().enumerate() {
                collect_slots(&path_to(index), hole, item, slots);
            }
        }
        _ => {}
    }
}

/// What the example has in the place of the slot with this path. An item of a list is compared with
/// the example's item that is most like it.
pub fn example_at<'a>(
    holes: &'a [Hole],
    inputs: &[Input],
    example: &'a [Input],
    path: &[usize],
) -> &'a Input {
    let first = path[0];
    example_within(&holes[first], &inputs[first], &example[first], &path[1..])
}

fn example_within<'a>(
    hole: &'a Hole,
    input: &Input,
    example: &'a Input,
    path: &[usize],
) -> &'a Input {
    match input {
        Input::List(items) if !path.is_empty() => {
            example_within(hole, &items[path[0]], example, &path[1..])
        }
        Input::Choice(chosen, inner) if !path.is_empty() => {
            let alternative = &hole.alternatives()[*chosen];
            let inner_example =
                likest_choice(example, *chosen, inner).unwrap_or(&alternative.example);
            example_at(&alternative.holes, inner, inner_example, path)
        }
        _ => example,
    }
}

/// The inputs with which the example, or one of its items, makes this same choice.
fn likest_choice<'a>(example: &'a Input, chosen: usize, inputs: &[Input]) -> Option<&'a [Input]> {
    let choices = match example {
        Input::List(items) => items.as_slice(),
        choice => std::slice::from_ref(choice),
    };
    let alike = choices.iter().filter_map(|choice| match choice {
        Input::Choice(index, inner) if *index == chosen => Some(inner.as_slice()),
        _ => None,
    });
    alike.min_by_key(|inner| {
        inner
            .iter()
            .zip(inputs)
            .filter(|(old, new)| old != new)
            .count()
    })
}

/// Replaces the input at the path of a [`Slot`].
pub fn replace(inputs: &mut [Input], path: &[usize], new: Input) {
    let input = &mut inputs[path[0]];
    let rest_of_path = &path[1..];
    if rest_of_path.is_empty() {
        *input = new;
    } else if let Input::Choice(_, inner) | Input::List(inner) = input {
        replace(inner, rest_of_path, new);
    }
}
