//! Learns from a program's checks which variants they let through, such as a role that may do more.

use super::calls::{gives_nothing, is_check};
use super::conditions::{Refusal, bare, refusal, refusal_in};
use super::site::{Function, Site, words};
use std::collections::HashMap;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, UnOp};

#[derive(Default)]
pub struct Grants {
    /// For each variant, the cases in which a check accepts it, less those in which one refuses it.
    balance: HashMap<Variant, i32>,
}

#[derive(PartialEq, Eq, Hash)]
struct Variant {
    owner: String,
    name: String,
}

impl Grants {
    /// Takes in a function, if all that it does is to say yes or no.
    pub fn add(&mut self, function: Function<'_>) {
        if is_check(function) && gives_nothing(function) {
            self.visit_block(function.body);
        }
    }

    /// Whether the mutant puts one variant for another that the checks accept less often.
    pub fn is_raised(&self, site: &Site<'_>, replacement: &str) -> bool {
        let Some(Expr::Path(named)) = site.expressions().next() else {
            return false;
        };
        let [.., owner, old] = &words(named)[..] else {
            return false;
        };
        let balance = |name: &str| {
            let variant = Variant {
                owner: owner.clone(),
                name: name.to_owned(),
            };
            self.balance.get(&variant).copied().unwrap_or(0)
        };
        let new = replacement.rsplit("::").next().unwrap_or_default();
        balance(new.trim()) > balance(old)
    }

    fn count(&mut self, code: &impl quote::ToTokens, is_accepted: bool) {
        for pair in words(code).windows(2) {
            let variant = Variant {
                owner: pair[0].clone(),
                name: pair[1].clone(),
            };
            *self.balance.entry(variant).or_default() += if is_accepted { 1 } else { -1 };
        }
    }

    /// `accepts` says what the check does when the condition is true.
    fn count_condition(&mut self, condition: &Expr, accepts: bool) {
        match bare(condition) {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
                self.count_condition(&unary.expr, !accepts);
            }
            Expr::Binary(binary) => match binary.op {
                BinOp::And(_) | BinOp::Or(_) => {
                    self.count_condition(&binary.left, accepts);
                    self.count_condition(&binary.right, accepts);
                }
                BinOp::Eq(_) | BinOp::Ge(_) => self.count(binary, accepts),
                BinOp::Ne(_) | BinOp::Lt(_) => self.count(binary, !accepts),
                _ => {}
            },
            Expr::Macro(call) if call.mac.path.is_ident("matches") => self.count(call, accepts),
            _ => {}
        }
    }
}

impl Visit<'_> for Grants {
    fn visit_expr_match(&mut self, choice: &syn::ExprMatch) {
        let refuses = |arm: &syn::Arm| refusal(&arm.body) == Some(Refusal::Error);
        if choice.arms.iter().any(refuses) {
            // An arm that refuses mostly takes what an earlier guard has turned away.
            for arm in choice.arms.iter().filter(|arm| !refuses(arm)) {
                self.count(&arm.pat, true);
            }
        }
        visit::visit_expr_match(self, choice);
    }

    fn visit_expr_if(&mut self, branch: &syn::ExprIf) {
        let refuses = refusal_in(&branch.then_branch) == Some(Refusal::Error);
        self.count_condition(&branch.cond, !refuses);
        visit::visit_expr_if(self, branch);
    }
}
