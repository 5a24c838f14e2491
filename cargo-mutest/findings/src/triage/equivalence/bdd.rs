//! Binary decision diagrams. They give each Boolean function one form, so two functions are the
//! same exactly if their [`Bit`]s are equal.

use std::collections::HashMap;

/// Some functions, such as a product, have no small diagram. The work stops after this many steps,
/// which are enough to choose between two numbers of 64 bits a few times.
const MOST_STEPS: usize = 80_000;

/// A Boolean function of the inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bit(u32);

pub const FALSE: Bit = Bit(0);
pub const TRUE: Bit = Bit(1);

/// The inputs are tested in the order of their levels. Constants come after all of them.
pub type Level = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    level: Level,
    if_true: Bit,
    if_false: Bit,
}

/// Holds the functions that one proof builds.
pub struct Diagram {
    nodes: Vec<Node>,
    bit_of_node: HashMap<Node, Bit>,
    known_choices: HashMap<[Bit; 3], Bit>,
    has_given_up: bool,
}

impl Diagram {
    pub fn new() -> Diagram {
        let constant = |value| Node {
            level: Level::MAX,
            if_true: value,
            if_false: value,
        };
        Diagram {
            nodes: vec![constant(FALSE), constant(TRUE)],
            bit_of_node: HashMap::new(),
            known_choices: HashMap::new(),
            has_given_up: false,
        }
    }

    /// Whether the work grew too large. No result means anything after that.
    pub fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    /// The input of this level.
    pub fn input(&mut self, level: Level) -> Bit {
        self.node(level, TRUE, FALSE)
    }

    /// The function `if condition { if_true } else { if_false }`, from which all others are built.
    pub fn choose(&mut self, condition: Bit, if_true: Bit, if_false: Bit) -> Bit {
        if condition == TRUE || if_true == if_false {
            return if_true;
        }
        if condition == FALSE {
            return if_false;
        }
        if if_true == TRUE && if_false == FALSE {
            return condition;
        }
        let operands = [condition, if_true, if_false];
        if let Some(&known) = self.known_choices.get(&operands) {
            return known;
        }
        if self.known_choices.len() >= MOST_STEPS {
            self.has_given_up = true;
            return FALSE;
        }

        let levels = operands.map(|bit| self.nodes[bit.0 as usize].level);
        let first_level = levels[0].min(levels[1]).min(levels[2]);
        let [when_set, when_clear] = [true, false].map(|value| {
            let [condition, if_true, if_false] =
                operands.map(|bit| self.given(bit, first_level, value));
            self.choose(condition, if_true, if_false)
        });
        let result = self.node(first_level, when_set, when_clear);
        self.known_choices.insert(operands, result);
        result
    }

    pub fn not(&mut self, bit: Bit) -> Bit {
        self.choose(bit, FALSE, TRUE)
    }

    pub fn and(&mut self, left: Bit, right: Bit) -> Bit {
        self.choose(left, right, FALSE)
    }

    pub fn and_not(&mut self, left: Bit, right: Bit) -> Bit {
        self.choose(right, FALSE, left)
    }

    pub fn or(&mut self, left: Bit, right: Bit) -> Bit {
        self.choose(left, TRUE, right)
    }

    pub fn xor(&mut self, left: Bit, right: Bit) -> Bit {
        let opposite = self.not(right);
        self.choose(left, opposite, right)
    }

    /// What is left of a function once the input of `level` has this value. The function must not
    /// depend on an earlier level.
    fn given(&self, bit: Bit, level: Level, value: bool) -> Bit {
        let node = self.nodes[bit.0 as usize];
        match value {
            _ if node.level != level => bit,
            true => node.if_true,
            false => node.if_false,
        }
    }

    fn node(&mut self, level: Level, if_true: Bit, if_false: Bit) -> Bit {
        if if_true == if_false {
            return if_true;
        }
        let node = Node {
            level,
            if_true,
            if_false,
        };
        *self.bit_of_node.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Bit(self.nodes.len() as u32 - 1)
        })
    }
}
