//! Finds the syntax that surrounds a mutant.

use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, ExprIf, ExprMatch, Item, ItemImpl, Signature, Stmt, Visibility};

/// The functions, statements and expressions of a file. Each comes before those inside it.
#[derive(Default)]
pub struct Outline<'a> {
    nodes: Vec<Node<'a>>,
    /// These three say where the visit is, while the outline is being made.
    module: &'a [Item],
    owner: Option<&'a ItemImpl>,
    block: &'a [Stmt],
}

#[derive(Clone)]
pub struct Node<'a> {
    pub range: Range<usize>,
    pub part: Part<'a>,
    /// The statements of the innermost block around it.
    pub block: &'a [Stmt],
}

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Function(Function<'a>),
    Statement(&'a Stmt),
    Expression(&'a Expr),
    Arm(Arm<'a>),
    /// The condition of this `if`.
    Condition(&'a ExprIf),
    /// The condition of a `while`.
    LoopCondition(&'a Expr),
    /// The guard of this arm.
    Guard(Arm<'a>),
}

#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub signature: &'a Signature,
    pub body: &'a Block,
    /// The items of its module.
    pub module: &'a [Item],
    pub owner: Option<&'a ItemImpl>,
    /// Whether it stands in a trait or in another function, whose names it may use too.
    pub is_nested: bool,
    /// Whether only its own crate can call it.
    pub is_private: bool,
}

/// One arm, with the `match` that holds it.
#[derive(Clone, Copy)]
pub struct Arm<'a> {
    pub owner: &'a ExprMatch,
    pub index: usize,
}

/// The place of one mutant in the syntax of its file.
pub struct Site<'a> {
    pub source: &'a str,
    /// The bytes that the mutant replaces.
    pub range: Range<usize>,
    /// The nodes that contain those bytes, the innermost first.
    pub ancestors: Vec<Node<'a>>,
}

impl<'a> Outline<'a> {
    pub fn of(file: Option<&'a syn::File>) -> Outline<'a> {
        let mut outline = Outline::default();
        if let Some(file) = file {
            outline.module = &file.items;
            outline.visit_file(file);
        }
        outline
    }

    pub fn site(&self, source: &'a str, range: Range<usize>) -> Site<'a> {
        let innermost_first = self.nodes.iter().rev();
        let around = innermost_first.filter(|node| contains(&node.range, &range));
        let ancestors = around.cloned().collect();
        Site {
            source,
            range,
            ancestors,
        }
    }

    fn add(&mut self, code: &impl Spanned, part: Part<'a>) {
        self.nodes.push(Node {
            range: range_of(code),
            part,
            block: self.block,
        });
    }

    /// A function of a trait has no `visibility` of its own.
    fn add_function(
        &mut self,
        signature: &'a Signature,
        body: &'a Block,
        visibility: Option<&Visibility>,
    ) {
        let is_in_trait = visibility.is_none();
        let is_of_trait = is_in_trait || self.owner.is_some_and(|it| it.trait_.is_some());
        let function = Function {
            signature,
            body,
            is_private: !is_of_trait && !matches!(visibility, Some(Visibility::Public(_))),
            module: self.module,
            owner: self.owner,
            is_nested: is_in_trait || !self.block.is_empty(),
        };
        self.nodes.push(Node {
            range: function.range(),
            part: Part::Function(function),
            block: self.block,
        });
        self.visit_block(body);
    }
}

impl<'a> Visit<'a> for Outline<'a> {
    fn visit_item_mod(&mut self, module: &'a syn::ItemMod) {
        if let Some((_, items)) = &module.content {
            let outer = std::mem::replace(&mut self.module, items);
            visit::visit_item_mod(self, module);
            self.module = outer;
        }
    }

    fn visit_item_impl(&mut self, owner: &'a ItemImpl) {
        let outer = self.owner.replace(owner);
        visit::visit_item_impl(self, owner);
        self.owner = outer;
    }

    fn visit_block(&mut self, block: &'a Block) {
        let outer = std::mem::replace(&mut self.block, &block.stmts);
        visit::visit_block(self, block);
        self.block = outer;
    }

    fn visit_item_fn(&mut self, function: &'a syn::ItemFn) {
        self.add_function(&function.sig, &function.block, Some(&function.vis));
    }

    fn visit_impl_item_fn(&mut self, function: &'a syn::ImplItemFn) {
        self.add_function(&function.sig, &function.block, Some(&function.vis));
    }

    fn visit_trait_item_fn(&mut self, function: &'a syn::TraitItemFn) {
        if let Some(body) = &function.default {
            self.add_function(&function.sig, body, None);
        }
    }

    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.add(statement, Part::Statement(statement));
        visit::visit_stmt(self, statement);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.add(expr, Part::Expression(expr));
        match expr {
            Expr::If(branch) => self.add(&branch.cond, Part::Condition(branch)),
            Expr::While(repeat) => self.add(&repeat.cond, Part::LoopCondition(&repeat.cond)),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_expr_match(&mut self, owner: &'a ExprMatch) {
        self.visit_expr(&owner.expr);
        for (index, syntax) in owner.arms.iter().enumerate() {
            let arm = Arm { owner, index };
            self.add(syntax, Part::Arm(arm));
            if let Some(guard) = arm.guard() {
                self.add(guard, Part::Guard(arm));
            }
            self.visit_arm(syntax);
        }
    }
}

impl<'a> Arm<'a> {
    pub fn body(self) -> &'a Expr {
        &self.owner.arms[self.index].body
    }

    pub fn guard(self) -> Option<&'a Expr> {
        let (_, guard) = self.owner.arms[self.index].guard.as_ref()?;
        Some(guard)
    }

    pub fn pattern(self) -> &'a syn::Pat {
        &self.owner.arms[self.index].pat
    }

    /// All the arms of the same `match`.
    pub fn siblings(self) -> impl Iterator<Item = Arm<'a>> {
        (0..self.owner.arms.len()).map(move |index| Arm { index, ..self })
    }
}

impl<'a> Site<'a> {
    /// The code that the mutant replaces.
    pub fn original(&self) -> &'a str {
        self.source.get(self.range.clone()).unwrap_or_default()
    }

    pub fn text(&self, code: &impl Spanned) -> &'a str {
        self.source.get(range_of(code)).unwrap_or_default()
    }

    pub fn is_within(&self, code: &impl Spanned) -> bool {
        contains(&range_of(code), &self.range)
    }

    pub fn covers(&self, code: &impl Spanned) -> bool {
        contains(&self.range, &range_of(code))
    }

    pub fn function(&self) -> Option<Function<'a>> {
        self.ancestors.iter().find_map(|node| match node.part {
            Part::Function(function) => Some(function),
            _ => None,
        })
    }

    /// The innermost condition, arm, statement or function around the mutant.
    pub fn unit(&self) -> Option<&Node<'a>> {
        let mut ancestors = self.ancestors.iter();
        ancestors.find(|node| !matches!(node.part, Part::Expression(_)))
    }

    /// The expressions around the mutant that lie within its unit, the innermost first.
    pub fn expressions(&self) -> impl Iterator<Item = &'a Expr> {
        self.ancestors.iter().map_while(|node| match node.part {
            Part::Expression(expr) => Some(expr),
            _ => None,
        })
    }

    /// All the expressions around the mutant, the innermost first.
    pub fn all_expressions(&self) -> impl Iterator<Item = &'a Expr> {
        self.ancestors.iter().filter_map(|node| match node.part {
            Part::Expression(expr) => Some(expr),
            _ => None,
        })
    }

    /// The expression of the mutant's unit, if that is a statement of nothing else.
    pub fn statement_expression(&self) -> Option<&'a Expr> {
        match self.unit()?.part {
            Part::Statement(Stmt::Expr(expr, _)) => Some(expr),
            _ => None,
        }
    }

    /// The index of the mutant's element in the outermost array around it.
    pub fn index_in_array(&self) -> Option<usize> {
        let arrays = self.all_expressions().filter_map(|expr| match expr {
            Expr::Array(array) => Some(array),
            _ => None,
        });
        let mut elements = arrays.last()?.elems.iter();
        elements.position(|element| self.range.start < range_of(element).end)
    }

    /// The innermost `if` that has the mutant in its first branch.
    pub fn enclosing_if(&self) -> Option<&'a ExprIf> {
        self.ancestors.iter().find_map(|node| match node.part {
            Part::Expression(Expr::If(branch)) if self.is_within(&branch.then_branch) => {
                Some(branch)
            }
            _ => None,
        })
    }

    /// The `if` whose whole branch is the mutant's statement.
    pub fn if_of_sole_statement(&self) -> Option<&'a ExprIf> {
        let branch = self.enclosing_if()?;
        let Part::Statement(statement) = self.unit()?.part else {
            return None;
        };
        let last = branch.then_branch.stmts.last()?;
        // Macros before it are most often logging.
        let mut statements = branch.then_branch.stmts.iter().rev().skip(1);
        let is_sole = statements.all(|earlier| matches!(earlier, Stmt::Macro(_)));
        (std::ptr::eq(last, statement) && is_sole).then_some(branch)
    }
}

impl<'a> Function<'a> {
    /// A function whose surroundings do not matter.
    pub fn alone(signature: &'a Signature, body: &'a Block) -> Function<'a> {
        Function {
            signature,
            body,
            module: &[],
            owner: None,
            is_nested: false,
            is_private: false,
        }
    }

    /// The bytes of its body, with the braces.
    pub fn range(self) -> Range<usize> {
        self.body.brace_token.span.join().byte_range()
    }

    /// The words of the result's type, such as `Result`, `bool` and `Error`.
    pub fn result_words(self) -> Vec<String> {
        words(&self.signature.output)
    }

    /// The expression with which the body ends.
    pub fn tail(self) -> Option<&'a Expr> {
        match self.body.stmts.last()? {
            Stmt::Expr(expr, None) => Some(expr),
            _ => None,
        }
    }
}

pub fn range_of(code: &impl Spanned) -> Range<usize> {
    code.span().byte_range()
}

pub fn contains(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// The identifiers and keywords in some code, those in the arguments of macros included.
pub fn words(code: &impl quote::ToTokens) -> Vec<String> {
    let tokens = flat_tokens(code).into_iter();
    let identifiers = tokens.filter(|token| matches!(token, proc_macro2::TokenTree::Ident(_)));
    identifiers.map(|token| token.to_string()).collect()
}

/// The tokens of some code in order, without the brackets.
pub fn flat_tokens(code: &impl quote::ToTokens) -> Vec<proc_macro2::TokenTree> {
    let mut tokens = Vec::new();
    for token in code.to_token_stream() {
        match token {
            proc_macro2::TokenTree::Group(group) => tokens.extend(flat_tokens(&group.stream())),
            other => tokens.push(other),
        }
    }
    tokens
}
