//! Whether a pattern matches any value that others leave, by Maranget's test of usefulness.

use crate::instrument::syntax::{last_name, text};
use crate::instrument::types::Types;
use syn::{Pat, Path};

#[derive(Clone)]
pub enum Shape {
    Any,
    Either(Vec<Shape>),
    Made(Maker, Vec<Shape>),
}

/// A variant, a tuple, or a literal.
#[derive(Clone)]
pub struct Maker {
    name: String,
    /// How many its type has, if they can be counted.
    among: Option<usize>,
}

impl Shape {
    pub fn of(pattern: &Pat, types: &Types<'_>) -> Shape {
        let inner = |pattern: &Pat| Shape::of(pattern, types);
        let made = |path: &Path, parts: Vec<Shape>| {
            let name = last_name(path);
            let among = match types.variant(path) {
                Some((of, _)) => (!of.is_partial).then_some(of.variants.len()),
                None if ["Some", "None", "Ok", "Err"].contains(&&*name) => Some(2),
                None => types.record(path).map(|_| 1),
            };
            Shape::Made(Maker { name, among }, parts)
        };
        // The parts after a `..` have no fixed place, and are taken to match anything.
        let listed = |parts: &syn::punctuated::Punctuated<Pat, syn::Token![,]>| {
            parts
                .iter()
                .take_while(|part| !matches!(part, Pat::Rest(_)))
                .map(inner)
                .collect()
        };
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => Shape::Any,
            Pat::Paren(within) => inner(&within.pat),
            Pat::Reference(within) => inner(&within.pat),
            Pat::Type(within) => inner(&within.pat),
            Pat::Or(cases) => Shape::Either(cases.cases.iter().map(inner).collect()),
            Pat::Ident(name) => match &name.subpat {
                Some((_, within)) => inner(within),
                None if name.ident.to_string().starts_with(char::is_uppercase) => {
                    made(&name.ident.clone().into(), Vec::new())
                }
                None => Shape::Any,
            },
            Pat::Path(path) => made(&path.path, Vec::new()),
            Pat::Tuple(tuple) => Shape::Made(
                Maker {
                    name: String::new(),
                    among: Some(1),
                },
                listed(&tuple.elems),
            ),
            Pat::TupleStruct(tuple) => made(&tuple.path, listed(&tuple.elems)),
            Pat::Struct(record) => {
                let given = |name: &str| {
                    record
                        .fields
                        .iter()
                        .find(|field| text(&field.member) == name)
                };
                let declared = types
                    .record(&record.path)
                    .into_iter()
                    .flat_map(|declared| &declared.fields);
                made(
                    &record.path,
                    declared
                        .map(|field| given(&field.name).map_or(Shape::Any, |its| inner(&its.pat)))
                        .collect(),
                )
            }
            _ => {
                let name = text(pattern);
                Shape::Made(
                    Maker {
                        among: (name == "true" || name == "false").then_some(2),
                        name,
                    },
                    Vec::new(),
                )
            }
        }
    }

    /// Whether it matches a value that none of the others does.
    pub fn adds_to<'a>(&self, others: impl IntoIterator<Item = &'a Shape>) -> bool {
        let rows: Vec<Vec<Shape>> = others
            .into_iter()
            .map(|other| vec![other.clone()])
            .collect();
        is_useful(&rows, std::slice::from_ref(self))
    }

    /// What matches both, if anything does.
    pub fn and(&self, other: &Shape) -> Option<Shape> {
        match (self, other) {
            (Shape::Any, shape) | (shape, Shape::Any) => Some(shape.clone()),
            (Shape::Either(cases), shape) | (shape, Shape::Either(cases)) => {
                let cases: Vec<Shape> = cases.iter().filter_map(|case| case.and(shape)).collect();
                (!cases.is_empty()).then_some(Shape::Either(cases))
            }
            (Shape::Made(maker, ours), Shape::Made(its, theirs)) if maker.name == its.name => {
                let both = |at: usize| {
                    ours.get(at)
                        .unwrap_or(&Shape::Any)
                        .and(theirs.get(at).unwrap_or(&Shape::Any))
                };
                Some(Shape::Made(
                    maker.clone(),
                    (0..ours.len().max(theirs.len()))
                        .map(both)
                        .collect::<Option<_>>()?,
                ))
            }
            _ => None,
        }
    }

    fn cases(&self) -> Vec<&Shape> {
        match self {
            Shape::Either(cases) => cases.iter().flat_map(Shape::cases).collect(),
            _ => vec![self],
        }
    }
}

fn is_useful(rows: &[Vec<Shape>], wanted: &[Shape]) -> bool {
    let Some((first, rest)) = wanted.split_first() else {
        return rows.is_empty();
    };
    let heads: Vec<(&Shape, &[Shape])> = rows
        .iter()
        .flat_map(|row| row[0].cases().into_iter().map(|case| (case, &row[1..])))
        .collect();
    let mut makers: Vec<(&Maker, usize)> = Vec::new();
    for shape in heads.iter().map(|head| head.0).chain(first.cases()) {
        let Shape::Made(maker, parts) = shape else {
            continue;
        };
        match makers.iter_mut().find(|known| known.0.name == maker.name) {
            Some(known) => known.1 = known.1.max(parts.len()),
            None => makers.push((maker, parts.len())),
        }
    }
    // The row for the values of one maker: its parts, and then the rest.
    let opened = |shape: &Shape, rest: &[Shape], (maker, size): (&Maker, usize)| {
        let mut row = match shape {
            Shape::Made(other, _) if other.name != maker.name => return None,
            Shape::Made(_, parts) => parts.clone(),
            _ => Vec::new(),
        };
        row.resize(size, Shape::Any);
        Some([&row, rest].concat())
    };
    let is_complete = makers
        .first()
        .is_some_and(|(maker, _)| maker.among == Some(makers.len()));
    first.cases().into_iter().any(|case| match case {
        Shape::Any if !is_complete => {
            let open = heads.iter().filter(|head| matches!(head.0, Shape::Any));
            is_useful(&open.map(|head| head.1.to_vec()).collect::<Vec<_>>(), rest)
        }
        _ => makers.iter().any(|&maker| {
            opened(case, rest, maker).is_some_and(|wanted| {
                is_useful(
                    &heads
                        .iter()
                        .filter_map(|head| opened(head.0, head.1, maker))
                        .collect::<Vec<_>>(),
                    &wanted,
                )
            })
        }),
    })
}
