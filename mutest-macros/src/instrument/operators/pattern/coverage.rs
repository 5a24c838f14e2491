//! Decides whether a pattern matches any value that other patterns miss. This is the test of
//! usefulness from Luc Maranget's paper "Warnings for pattern matching".

use crate::instrument::syntax::{last_name, text};
use crate::instrument::types::{Types, PRELUDE_VARIANTS};
use syn::punctuated::Punctuated;
use syn::{Pat, PatStruct, Path, Token};

/// A pattern, reduced to what decides which values it matches.
#[derive(Clone)]
pub enum Shape {
    Any,
    Either(Vec<Shape>),
    Constructed(Constructor),
}

/// A variant, a struct, a tuple or a literal, with the shapes of its fields.
#[derive(Clone)]
pub struct Constructor {
    name: String,
    /// How many constructors its type has, if they can be counted.
    total: Option<usize>,
    /// The fields past the end of this list match anything.
    fields: Vec<Shape>,
}

impl Shape {
    pub fn of(pattern: &Pat, types: &Types<'_>) -> Shape {
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => Shape::Any,
            Pat::Paren(inner) => Shape::of(&inner.pat, types),
            Pat::Reference(inner) => Shape::of(&inner.pat, types),
            Pat::Type(inner) => Shape::of(&inner.pat, types),
            Pat::Or(alternatives) => {
                let cases = alternatives.cases.iter();
                Shape::Either(cases.map(|case| Shape::of(case, types)).collect())
            }
            Pat::Ident(name) => match &name.subpat {
                Some((_, inner)) => Shape::of(inner, types),
                None if name.ident.to_string().starts_with(char::is_uppercase) => {
                    Shape::named(&name.ident.clone().into(), Vec::new(), types)
                }
                None => Shape::Any,
            },
            Pat::Path(name) => Shape::named(&name.path, Vec::new(), types),
            Pat::TupleStruct(tuple) => {
                Shape::named(&tuple.path, tuple_fields(&tuple.elems, types), types)
            }
            Pat::Struct(record) => Shape::named(&record.path, named_fields(record, types), types),
            Pat::Tuple(tuple) => Shape::Constructed(Constructor {
                name: String::new(),
                total: Some(1),
                fields: tuple_fields(&tuple.elems, types),
            }),
            _ => Shape::literal(text(pattern)),
        }
    }

    /// The shape of a variant, a struct or a constant.
    fn named(path: &Path, fields: Vec<Shape>, types: &Types<'_>) -> Shape {
        let name = last_name(path);
        let total = match types.variant(path) {
            Some(variant) if variant.owner.is_partial => None,
            Some(variant) => Some(variant.owner.variants.len()),
            None if PRELUDE_VARIANTS.contains(&name.as_str()) => Some(2),
            None if types.record(path).is_some() => Some(1),
            None => None,
        };
        Shape::Constructed(Constructor {
            name,
            total,
            fields,
        })
    }

    /// The shape of a literal. A range or a slice counts as one too, known only by its text.
    fn literal(name: String) -> Shape {
        let is_bool = name == "true" || name == "false";
        Shape::Constructed(Constructor {
            name,
            total: is_bool.then_some(2),
            fields: Vec::new(),
        })
    }

    /// Whether this shape matches a value that none of the others does.
    pub fn adds_to(&self, others: &[&Shape]) -> bool {
        let rows: Vec<Row<'_>> = others.iter().map(|other| vec![*other]).collect();
        is_useful(&rows, &[self])
    }

    /// The shape of the values that match both, if there are any.
    pub fn intersection(&self, other: &Shape) -> Option<Shape> {
        match (self, other) {
            (Shape::Any, shape) | (shape, Shape::Any) => Some(shape.clone()),
            (Shape::Either(cases), shape) | (shape, Shape::Either(cases)) => {
                let common: Vec<Shape> = cases
                    .iter()
                    .filter_map(|case| case.intersection(shape))
                    .collect();
                (!common.is_empty()).then_some(Shape::Either(common))
            }
            (Shape::Constructed(ours), Shape::Constructed(theirs)) if ours.name == theirs.name => {
                let mut fields = Vec::new();
                for index in 0..ours.fields.len().max(theirs.fields.len()) {
                    fields.push(ours.field(index).intersection(theirs.field(index))?);
                }
                Some(Shape::Constructed(Constructor {
                    name: ours.name.clone(),
                    total: ours.total,
                    fields,
                }))
            }
            _ => None,
        }
    }

    /// The alternatives of this shape, none of which is an `Either`.
    fn cases(&self) -> Vec<&Shape> {
        match self {
            Shape::Either(cases) => cases.iter().flat_map(Shape::cases).collect(),
            _ => vec![self],
        }
    }
}

impl Constructor {
    fn field(&self, index: usize) -> &Shape {
        self.fields.get(index).unwrap_or(&Shape::Any)
    }
}

/// The fields after a `..` have no fixed index, and are taken to match anything.
fn tuple_fields(fields: &Punctuated<Pat, Token![,]>, types: &Types<'_>) -> Vec<Shape> {
    let before_rest = fields
        .iter()
        .take_while(|field| !matches!(field, Pat::Rest(_)));
    before_rest.map(|field| Shape::of(field, types)).collect()
}

/// The shapes of the fields, in the order of their declaration.
fn named_fields(pattern: &PatStruct, types: &Types<'_>) -> Vec<Shape> {
    let Some(record) = types.record(&pattern.path) else {
        return Vec::new();
    };
    let shape_of = |name: &str| match pattern
        .fields
        .iter()
        .find(|field| text(&field.member) == name)
    {
        Some(field) => Shape::of(&field.pat, types),
        None => Shape::Any,
    };
    record
        .fields
        .iter()
        .map(|field| shape_of(&field.name))
        .collect()
}

/// One shape for each of several values that are matched side by side.
type Row<'a> = Vec<&'a Shape>;

/// Whether some values match `wanted`, and none of the rows. It works through the columns from the
/// left, and at each one tries the constructors that the value in that column could have.
fn is_useful(rows: &[Row<'_>], wanted: &[&Shape]) -> bool {
    if wanted.is_empty() {
        return rows.is_empty();
    }
    let rows: Vec<Row<'_>> = rows
        .iter()
        .flat_map(|row| split_first_column(row))
        .collect();
    let wanted_rows = split_first_column(wanted);
    let constructors = first_constructors(rows.iter().chain(&wanted_rows));
    let names_all = constructors
        .first()
        .is_some_and(|first| first.total == Some(constructors.len()));
    wanted_rows.iter().any(|wanted| {
        if matches!(wanted[0], Shape::Any) && !names_all {
            // The value may have a constructor that no row names, which only a wildcard matches.
            let wildcards = rows.iter().filter(|row| matches!(row[0], Shape::Any));
            let rests: Vec<Row<'_>> = wildcards.map(|row| row[1..].to_vec()).collect();
            return is_useful(&rests, &wanted[1..]);
        }
        constructors.iter().any(|constructor| {
            let Some(wanted) = specialise(wanted, constructor) else {
                return false;
            };
            let specialised = rows.iter().filter_map(|row| specialise(row, constructor));
            is_useful(&specialised.collect::<Vec<_>>(), &wanted)
        })
    })
}

/// One row for each alternative in the first column.
fn split_first_column<'a>(row: &[&'a Shape]) -> Vec<Row<'a>> {
    let with_first = |case: &'a Shape| [&[case], &row[1..]].concat();
    row[0].cases().into_iter().map(with_first).collect()
}

/// Each constructor of the first column once, in the form that lists the most fields.
fn first_constructors<'a>(rows: impl Iterator<Item = &'a Row<'a>>) -> Vec<&'a Constructor> {
    let mut found: Vec<&Constructor> = Vec::new();
    for row in rows {
        let Shape::Constructed(constructor) = row[0] else {
            continue;
        };
        match found
            .iter_mut()
            .find(|known| known.name == constructor.name)
        {
            Some(known) if known.fields.len() < constructor.fields.len() => *known = constructor,
            Some(_) => {}
            None => found.push(constructor),
        }
    }
    found
}

/// The row for a first value that has this constructor: its fields take the place of the first
/// column. A row that needs another constructor gives `None`.
fn specialise<'a>(row: &[&'a Shape], constructor: &Constructor) -> Option<Row<'a>> {
    let mut columns: Row<'a> = match row[0] {
        Shape::Constructed(own) if own.name != constructor.name => return None,
        Shape::Constructed(own) => own.fields.iter().collect(),
        _ => Vec::new(),
    };
    columns.resize(constructor.fields.len(), &Shape::Any);
    columns.extend(&row[1..]);
    Some(columns)
}
