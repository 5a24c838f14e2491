//! Gives Rust's operators their meaning in a [`Machine`].

use super::super::conditions::{bare, literal};
use super::bdd::{Bit, Diagram, FALSE, TRUE};
use super::machine::{Machine, Value};
use super::number::{Layout, Number, Wrapped};
use super::types::Type;
use syn::{BinOp, Expr, ExprBinary, ExprCast, ExprMethodCall, ExprUnary, Lit, UnOp};

/// A product or a quotient has a small diagram only if few bits of its operands vary.
const MOST_VARYING_BITS: usize = 8;

impl<'a> Machine<'a> {
    pub fn literal(&mut self, expr: &'a Expr, expected: Option<Layout>) -> Option<Number> {
        let layout = self.layout_of_result(&self.scope.type_of(expr), expected)?;
        self.literal_as(literal(expr)?, layout)
    }

    pub fn literal_as(&mut self, literal: &Lit, layout: Layout) -> Option<Number> {
        let value = match literal {
            Lit::Int(number) => number.base10_parse().ok()?,
            Lit::Bool(truth) => u128::from(truth.value),
            Lit::Byte(byte) => u128::from(byte.value()),
            Lit::Char(letter) => u128::from(letter.value()),
            _ => return None,
        };
        Some(Number::constant(value, layout))
    }

    /// The layout of this type, or the expected one if the compiler infers the type.
    fn layout_of_result(&self, ty: &Type, expected: Option<Layout>) -> Option<Layout> {
        let layout = self.layout(ty)?;
        Some(
            expected
                .filter(|_| layout == Layout::ANY_INTEGER)
                .unwrap_or(layout),
        )
    }

    pub fn cast(&mut self, cast: &'a ExprCast) -> Option<Number> {
        let layout = self.layout(&self.scope.types.read(&cast.ty))?;
        Some(self.number(&cast.expr, None)?.cast(layout))
    }

    pub fn unary(&mut self, unary: &'a ExprUnary, expected: Option<Layout>) -> Option<Number> {
        let operand = self.number(&unary.expr, expected)?;
        let is_negative_literal =
            matches!(unary.op, UnOp::Neg(_)) && literal(&unary.expr).is_some();
        if operand.layout() == Layout::ANY_INTEGER && !is_negative_literal {
            return None;
        }
        if matches!(unary.op, UnOp::Not(_)) {
            return Some(self.diagram.invert(&operand));
        }
        let zero = Number::constant(0, operand.layout());
        let negated = self.diagram.subtract(&zero, &operand);
        // `-128i8` is a literal of its own.
        if is_negative_literal {
            return Some(negated.value);
        }
        Some(self.checked("negate", negated))
    }

    pub fn method(&mut self, call: &'a ExprMethodCall, expected: Option<Layout>) -> Option<Number> {
        let receiver = self.scope.type_of(&call.receiver);
        let has_length = matches!(receiver.referent(), Type::Sequence(_) | Type::Text);
        match call.method.to_string().as_str() {
            "len" if has_length => self.length(&call.receiver),
            "is_empty" if has_length => {
                let length = self.length(&call.receiver)?;
                let zero = Number::constant(0, length.layout());
                let has_items = self.diagram.differ(&length, &zero);
                Some(Number::of_bool(self.diagram.not(has_items)))
            }
            name @ ("min" | "max") => {
                let argument = call.args.first()?;
                let ty = self.scope.common_type(&call.receiver, argument)?;
                let layout = self.layout_of_result(&ty, expected)?;
                let left = self.number_as(&call.receiver, layout)?;
                let right = self.number_as(argument, layout)?;
                let is_less = self.diagram.less(&left, &right);
                Some(if name == "min" {
                    self.diagram.choose_number(is_less, &left, &right)
                } else {
                    self.diagram.choose_number(is_less, &right, &left)
                })
            }
            _ => None,
        }
    }

    fn length(&mut self, sequence: &'a Expr) -> Option<Number> {
        let place = self.referent(sequence)?;
        let layout = Layout::unsigned(self.build().pointer_width);
        self.input(&format!("length of {place}"), layout)
    }

    pub fn binary(&mut self, binary: &'a ExprBinary, expected: Option<Layout>) -> Option<Value> {
        use BinOp::*;
        let ExprBinary { left, right, .. } = binary;
        let evaluate_right = |machine: &mut Self| machine.truth(right).map(Value::of_bool);
        match binary.op {
            And(_) => {
                let first = self.truth(left)?;
                self.branch(first, evaluate_right, |_| Some(Value::of_bool(FALSE)))
            }
            Or(_) => {
                let first = self.truth(left)?;
                self.branch(first, |_| Some(Value::of_bool(TRUE)), evaluate_right)
            }
            Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_) => {
                self.compare(binary).map(Value::of_bool)
            }
            Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_) | BitAnd(_) | BitOr(_) | BitXor(_) => {
                let ty = self.scope.common_type(left, right)?;
                let layout = self.layout_of_result(&ty, expected)?;
                let left = self.number_as(left, layout)?;
                let right = self.number_as(right, layout)?;
                self.compute(binary.op, &left, &right).map(Value::Number)
            }
            Shl(_) | Shr(_) => {
                let left = self.number(left, expected)?;
                let right = self.number(right, None)?;
                self.compute(binary.op, &left, &right).map(Value::Number)
            }
            _ => self.assign(left, Some(binary.op), right),
        }
    }

    /// For `=`, and for an operator such as `+=`.
    pub fn assign(
        &mut self,
        target: &'a Expr,
        operator: Option<BinOp>,
        value: &'a Expr,
    ) -> Option<Value> {
        let layout = self.layout(&self.scope.type_of(target))?;
        let mut value = match operator {
            Some(BinOp::ShlAssign(_) | BinOp::ShrAssign(_)) => self.number(value, None)?,
            _ => self.number_as(value, layout)?,
        };
        // Two indices may be the same element.
        if has_index(target) {
            return None;
        }
        let place = self.place(target)?;
        if let Some(operator) = operator {
            let old = self.load(&place, layout)?;
            value = self.compute(operator, &old, &value)?;
        }
        self.store(place, &value)?;
        Some(Value::Nothing)
    }

    fn compare(&mut self, comparison: &'a ExprBinary) -> Option<Bit> {
        let ty = self
            .scope
            .common_type(&comparison.left, &comparison.right)?;
        let layout = self.layout(&ty)?;
        let left = self.number_as(&comparison.left, layout)?;
        let right = self.number_as(&comparison.right, layout)?;
        let bit = match comparison.op {
            BinOp::Eq(_) | BinOp::Ne(_) => self.diagram.differ(&left, &right),
            BinOp::Lt(_) | BinOp::Ge(_) => self.diagram.less(&left, &right),
            _ => self.diagram.less(&right, &left),
        };
        Some(match comparison.op {
            BinOp::Eq(_) | BinOp::Ge(_) | BinOp::Le(_) => self.diagram.not(bit),
            _ => bit,
        })
    }

    fn compute(&mut self, operator: BinOp, left: &Number, right: &Number) -> Option<Number> {
        use BinOp::*;
        // Without a width, nobody knows when the result overflows.
        if left.layout() == Layout::ANY_INTEGER {
            return None;
        }
        let diagram = &mut self.diagram;
        Some(match operator {
            BitAnd(_) | BitAndAssign(_) => diagram.bitwise(left, right, Diagram::and),
            BitOr(_) | BitOrAssign(_) => diagram.bitwise(left, right, Diagram::or),
            BitXor(_) | BitXorAssign(_) => diagram.bitwise(left, right, Diagram::xor),
            Shl(_) | ShlAssign(_) => left.shift_left(shift_distance(left, right)?),
            Shr(_) | ShrAssign(_) => left.shift_right(shift_distance(left, right)?),
            Add(_) | AddAssign(_) => {
                let sum = diagram.add(left, right);
                self.checked("add", sum)
            }
            Sub(_) | SubAssign(_) => {
                let difference = diagram.subtract(left, right);
                self.checked("subtract", difference)
            }
            Mul(_) | MulAssign(_) => {
                let product = self.multiply(left, right)?;
                self.checked("multiply", product)
            }
            Div(_) | DivAssign(_) => self.quotient(left, right)?,
            Rem(_) | RemAssign(_) => self.remainder(left, right)?,
            _ => return None,
        })
    }

    /// Each operation panics with a message of its own, which a test can expect.
    fn checked(&mut self, operation: &str, result: Wrapped) -> Number {
        if self.build().checks_overflow {
            self.exit(format!("attempt to {operation}"), result.overflows);
        }
        result.value
    }

    /// An unknown result of an operation, which is the same wherever the operands are the same.
    fn result_of(&mut self, operation: &str, left: &Number, right: &Number) -> Option<Number> {
        self.input(&format!("{operation} of {left:?} {right:?}"), left.layout())
    }

    fn multiply(&mut self, left: &Number, right: &Number) -> Option<Wrapped> {
        if is_small(left, right) {
            return Some(self.diagram.multiply(left, right));
        }
        Some(Wrapped {
            value: self.result_of("product", left, right)?,
            overflows: self.result_of("overflow", left, right)?.bits[0],
        })
    }

    fn quotient(&mut self, dividend: &Number, divisor: &Number) -> Option<Number> {
        let constant = safe_divisor(dividend, divisor)?;
        if constant.is_power_of_two() {
            return Some(dividend.shift_right(constant.ilog2() as usize));
        }
        if is_small(dividend, divisor) {
            return Some(self.diagram.divide(dividend, divisor).quotient);
        }
        self.result_of("quotient", dividend, divisor)
    }

    fn remainder(&mut self, dividend: &Number, divisor: &Number) -> Option<Number> {
        let constant = safe_divisor(dividend, divisor)?;
        let layout = dividend.layout();
        let low_bits = Layout::unsigned(constant.next_power_of_two().ilog2() as usize);
        if constant.is_power_of_two() {
            return Some(dividend.cast(low_bits).cast(layout));
        }
        if is_small(dividend, divisor) {
            return Some(self.diagram.divide(dividend, divisor).remainder);
        }
        // All that is known of it is that it lies below the divisor.
        let unknown = self.result_of("remainder", dividend, divisor)?;
        let unknown = unknown.cast(low_bits).cast(layout);
        let is_possible = self.diagram.less(&unknown, divisor);
        let zero = Number::constant(0, layout);
        Some(self.diagram.choose_number(is_possible, &unknown, &zero))
    }
}

/// The divisor, if it is a positive constant and the dividend is never negative.
fn safe_divisor(dividend: &Number, divisor: &Number) -> Option<u128> {
    let constant = divisor.as_constant()?;
    let is_safe = (1..1 << 127).contains(&constant) && dividend.sign() == FALSE;
    is_safe.then_some(constant)
}

/// The distance of a shift, if it is a constant that does not overflow.
fn shift_distance(shifted: &Number, distance: &Number) -> Option<usize> {
    let distance = usize::try_from(distance.as_constant()?).ok()?;
    (distance < shifted.bits.len()).then_some(distance)
}

fn is_small(left: &Number, right: &Number) -> bool {
    left.varying_bits() + right.varying_bits() <= MOST_VARYING_BITS
}

fn has_index(place: &Expr) -> bool {
    match bare(place) {
        Expr::Field(field) => has_index(&field.base),
        Expr::Unary(unary) => has_index(&unary.expr),
        other => matches!(other, Expr::Index(_)),
    }
}
