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
