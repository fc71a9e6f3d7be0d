//! A loop that `passes::optimise` has chosen to take in strips, with their loads first. `cuf/strips.cuh` shows the result.

use super::lowerer::Lowerer;
use super::names::escape;
use crate::cpp::{Cpp, CppType, Lambda, LoopHead, Parameter, Specifier, StatementKind, call, identifier, template};
use crate::ir::intrinsics::Sync;
use crate::ir::{Counter, Expr, ExprId, ExprKind, Stmt, Subscript, walk_statements};
use crate::sema::fold;

/// The defaults of `cuf::strips`.
const USUAL_STEP: i64 = 1;
const USUAL_LENGTH: i64 = 4;

impl Lowerer<'_, '_> {
    /// The pass saw less of the kernel's callees than is known now.
    pub fn may_load_ahead(&self, of_components: bool) -> bool {
        if of_components { self.reach.behaviour.sync == Sync::None } else { self.reach.fast_means_apart() }
    }

    pub fn loop_in_strips(&mut self, stmt: &Stmt, counter: &Counter, length: i64, loads: &[Vec<ExprId>]) {
        let Some(step) = counter.step.as_ref().map_or(Some(1), |step| fold::integer(self.program, step)) else {
            self.internal_error(stmt.span, "a loop in strips has no constant step");
            return;
        };
        self.include("cuf/strips.cuh");
        let index = Parameter::new(self.type_name(counter.start.ty), self.name(counter.index));
        let given: &[i64] = match (step, length) {
            (USUAL_STEP, USUAL_LENGTH) => &[],
            (_, USUAL_LENGTH) => &[step],
            _ => &[step, length],
        };
        let ty = template("cuf::strips").with(self.variant).with(index.ty.clone());
        let ty = ty.with_all(given.iter().map(|&number| Cpp::Integer(number))).into_type();
        let mut strips = ty.construct([self.assigned(&counter.start), self.assigned(&counter.end)]);
        let is_index_kept = !self.sites.declares(stmt);
        if is_index_kept {
            strips = self.bind(CppType::Auto.constant(), "strips", strips);
        }

        let mut strip = String::new();
        let body = self.block(|this| {
            strip = this.names.temporary("strip");
            for uses in loads {
                this.load_ahead(stmt, &strip, &index, uses);
            }
            let trip = this.block(|this| this.body_until(stmt.loop_body(), stmt.end));
            this.loaded_ahead.clear();
            this.emit(StatementKind::CallWithLambda {
                function: "cuf::for_each",
                arguments: vec![identifier(&strip)],
                lambda: Lambda { parameters: vec![index.clone()], inlining: Specifier::Inline, body: trip },
            });
        });
        let variable = Parameter::new(CppType::Auto.constant(), strip);
        self.emit(LoopHead::RangeFor { variable, range: strips.clone() }.around(body));
        if is_index_kept {
            self.emit(identifier(index.name).assign(strips.method("final_index", [])));
        }
    }

    fn load_ahead(&mut self, stmt: &Stmt, strip: &str, index: &Parameter, uses: &[ExprId]) {
        let Some((element, array)) =
            find(stmt.loop_body(), uses).and_then(|found| Some((found, found.base()?.whole()?)))
        else {
            self.internal_error(stmt.span, "an element to load ahead is not in its loop");
            return;
        };
        let (setup, address) = self.capture(|this| this.place(element).address_of());
        // A subscript that needs statements of its own cannot stand in the lambda, so its element is loaded as written.
        if !setup.is_empty() {
            return;
        }
        let locate = Cpp::Lambda(Box::new(index.ty.clone()), index.name.clone(), Box::new(address));
        let function = if self.is_unwritten(element) { "cuf::load_unwritten_ahead" } else { "cuf::load_ahead" };
        let stem = escape(&format!("{}{}_ahead", self.program[array].name, self.constant_subscripts(element)));
        let loaded = self.bind(CppType::Auto.constant(), &stem, call(function, [identifier(strip), locate]));
        self.loaded_ahead.extend(uses.iter().map(|&id| (id, loaded.clone().apply([identifier(&index.name)]))));
    }

    /// `_2` for `w(i, k, 2)`, so that each of a cell's variables is loaded under its own number.
    fn constant_subscripts(&self, element: &Expr) -> String {
        let ExprKind::Index { subscripts, .. } = &element.kind else { return String::new() };
        let mut suffix = String::new();
        for subscript in subscripts {
            if let Subscript::Index(index) = subscript
                && let Some(value @ 0..) = fold::integer(self.program, index)
            {
                suffix += &format!("_{value}");
            }
        }
        suffix
    }
}

fn find<'a>(body: &'a [Stmt], ids: &[ExprId]) -> Option<&'a Expr> {
    let mut found = None;
    walk_statements(body, &mut |stmt| {
        stmt.operands(&mut |operand| {
            operand.walk(&mut |part| found = found.or(ids.contains(&part.id).then_some(part)))
        });
    });
    found
}
