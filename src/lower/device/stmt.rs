//! Statements, in order, with their labels and comments.
//!
//! Invariant: in a routine that has a `goto`, no statement leaves a declaration of the printer's own behind it, so a
//! jump never passes one. The passes have seen to their own.

use super::layout::takes_room;
use super::lifetimes;
use super::lowerer::Lowerer;
use super::types::component_name;
use crate::cpp::{
    self, BinaryOp, Cpp, CppType, Declaration, LoopHead, Parameter, StatementKind, boolean, call, declare, identifier,
};
use crate::ir::{Expr, ExprKind, PrintPart, Stmt, StmtKind, Tuning, Type};
use crate::sema::fold;
use crate::source;

impl Lowerer<'_, '_> {
    pub fn statements(&mut self, body: &[Stmt]) {
        let written: Vec<_> = body.chunk_by(|one, next| one.span == next.span).collect();
        for (parts, is_enclosed) in written.iter().zip(lifetimes::enclosed(self.program, &self.sites, &written)) {
            let [first, ..] = parts else { continue };
            let comment = self.comments_up_to(first.span);
            if is_enclosed && self.usage.labels.is_empty() {
                let block = self.block(|this| this.parts_of_statement(parts, comment));
                self.origin = first.span;
                self.emit(StatementKind::Block(block));
            } else {
                self.parts_of_statement(parts, comment);
            }
        }
    }

    /// A comment beside a statement goes beside the last of those that the passes made of it.
    fn parts_of_statement(&mut self, parts: &[Stmt], mut comment: Option<String>) {
        let mut rest = parts;
        while let [stmt, later @ ..] = rest {
            rest = later;
            if let Some(Tuning::LoadsFirst(values)) = stmt.tuning.as_deref() {
                self.origin = stmt.span;
                self.load_first(values);
            }
            if let [next, after @ ..] = later
                && (comment.is_none() || !after.is_empty())
                && self.append_to_temporary(stmt, next)
            {
                rest = after;
            } else {
                self.statement(stmt, if rest.is_empty() { comment.take() } else { None });
            }
        }
    }

    fn statement(&mut self, stmt: &Stmt, comment: Option<String>) {
        self.origin = stmt.span;
        if let Some(label) = stmt.label.filter(|label| self.usage.labels.contains(label))
            && self.constructs.pass_label(label)
        {
            self.emit(StatementKind::Label(format!("label_{label}")));
        }
        let first = self.body.position();
        let active_mask_queries = self.active_mask_queries;
        let (lowered, exit_label) = self.capture(|this| this.construct(stmt));
        let declares = |one: &cpp::Statement| matches!(one.kind, StatementKind::Declaration(_));
        self.origin = stmt.span;
        let must_last = matches!(stmt.kind, StmtKind::Declare { .. } | StmtKind::Print { part: PrintPart::Begin, .. });
        if !self.usage.labels.is_empty() && !must_last && lowered.iter().any(declares) {
            self.emit(StatementKind::Block(lowered));
        } else {
            self.body.append(lowered);
        }
        if let Some(comment) = comment {
            self.body.comment_on(first, comment);
        }
        if let Some(label) = exit_label {
            self.emit(StatementKind::Label(label));
        }
        // On the CPU the lanes that went different ways join again here, as they do on a GPU.
        if self.active_mask_queries != active_mask_queries && !stmt.bodies().is_empty() {
            self.emit(call("cuf::yield", []));
        }
    }

    /// A statement that holds no others.
    pub fn action(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Assign { target: target @ Expr { kind: ExprKind::Variable(symbol), .. }, value }
                if self.sites.declares(stmt) =>
            {
                let (value, ty, name) = (self.assigned(value), self.type_name(target.ty), self.name(*symbol));
                self.emit(declare(ty, &name, value));
            }
            StmtKind::Assign { target, value } => self.assign(target, value),
            StmtKind::PointerAssign { target, bounds, value } => self.pointer_assignment(target, bounds, value),
            StmtKind::Nullify(pointers) => {
                for pointer in pointers {
                    self.nullify(pointer);
                }
            }
            StmtKind::Allocate { objects, options, .. } => self.allocate(objects, options),
            StmtKind::Deallocate { objects, .. } => objects.iter().for_each(|object| self.deallocate(object)),
            StmtKind::Call(call) => {
                let code = self.invocation(call, None);
                self.emit(code);
            }
            StmtKind::IntrinsicCall(call) => self.intrinsic_statement(call),
            StmtKind::Declare { symbol, value } => self.declaration(*symbol, value.as_ref()),
            StmtKind::Where(_) | StmtKind::Forall { .. } => _ = self.left_by_passes(stmt.span, "an array construct"),
            StmtKind::Print { format, items, part } => self.print(format.as_deref(), items, *part),
            StmtKind::Fail(message) => {
                self.may_fault();
                self.emit(call("cuf::fail", [self.site(stmt.span), cpp::string(&source::encode(message))]));
            }
            StmtKind::Stop { error, code } => {
                self.may_fault();
                let arguments = [self.site(stmt.span), boolean(*error)];
                let code = code.as_ref().map(|code| self.value(code));
                self.emit(call("cuf::stop_program", arguments.into_iter().chain(code)));
            }
            StmtKind::Continue | StmtKind::EndLabel => {}
            StmtKind::Launch { .. } | StmtKind::ParallelLoop(_) => {
                self.refuse(
                    stmt.span,
                    "launching a kernel",
                    "launch it from the host, or call it as a device procedure",
                );
            }
            _ => _ = self.refuse(stmt.span, "this statement", "move it to host code"),
        }
    }

    fn assign(&mut self, target: &Expr, value: &Expr) {
        if self.copies_parts(target, value) {
            return self.assign_with_parts(target, value);
        }
        if let Some(update) = self.update_of_temporary(target, value) {
            return self.emit(update);
        }
        let (value, place) = (self.assigned(value), self.place(target));
        self.store(target, place, value);
    }

    fn print(&mut self, format: Option<&str>, items: &[Expr], part: PrintPart) {
        self.include("cuf/print.cuh");
        if let Some(edit) = format.and_then(unknown_edit) {
            let help = "use I, F, E, ES, D, G, L, A, Z, B, O, X, `/` and `:`, or `print *`";
            self.refuse(self.origin, format!("the edit descriptor `{edit}`"), help);
        }
        if !lifetimes::needs_record(format, items, part) {
            let items: Vec<_> = items.iter().map(|item| self.exact(item)).collect();
            return self.emit(call("cuf::print", items));
        }
        if matches!(part, PrintPart::Whole | PrintPart::Begin) {
            let line = self.names.temporary(lifetimes::RECORD);
            let record = CppType::named("cuf::Record");
            self.emit(match format {
                Some(format) => Declaration::constructed(record, &line, [cpp::string(&source::encode(format))]),
                None => Declaration::new(record, &line),
            });
            self.record = Some(line);
        }
        let Some(line) = self.record.clone() else {
            self.left_by_passes(self.origin, "a part of a `print` with no beginning");
            return;
        };
        for item in items {
            let value = self.exact(item);
            self.print_item(&line, value, item.ty);
        }
        if matches!(part, PrintPart::Whole | PrintPart::End) {
            self.emit(identifier(line).method("end", []));
        }
    }

    fn print_item(&mut self, line: &str, value: Cpp, ty: Type) {
        if !matches!(ty, Type::Derived(_)) {
            return self.emit(identifier(line).binary(BinaryOp::ShiftLeft, value));
        }
        let object = self.bind(CppType::Auto.constant().reference(), "item", value);
        let program = self.program;
        for (symbol, part) in program.components(ty).filter(|(_, part)| takes_room(program, part)) {
            let member = object.clone().member(component_name(self.program, symbol));
            if fold::bounds(self.program, symbol).is_none() || part.pointer || part.allocatable {
                self.refuse(
                    self.origin,
                    "printing an object with pointer or allocatable components",
                    "print its components",
                );
            } else if part.shape.rank() == 0 {
                self.print_item(line, member, part.ty);
            } else {
                let element = self.names.temporary("element");
                let body = self.block(|this| this.print_item(line, identifier(&element), part.ty));
                let variable = Parameter::new(CppType::Auto.constant().reference(), element);
                let head = LoopHead::RangeFor { variable, range: member.member("elements") };
                self.emit(head.around(body));
            }
        }
    }
}

/// The first edit descriptor of a format that device code cannot print with.
fn unknown_edit(format: &str) -> Option<String> {
    let (mut edits, mut open_quote) = (String::new(), None);
    for letter in format.chars() {
        match (open_quote, letter) {
            (Some(quote), _) if letter == quote => open_quote = None,
            (Some(_), _) | (None, ' ') => {}
            (None, '\'' | '"') => {
                open_quote = Some(letter);
                edits.push(',');
            }
            (None, _) => edits.push(letter.to_ascii_uppercase()),
        }
    }
    let edits = edits.replace("ES", "E");
    let pair = ["EN", "BN", "BZ", "DC", "DP", "DT", "EX"].into_iter().find(|pair| edits.contains(pair));
    let single = edits.chars().find(|letter| !letter.is_ascii_digit() && !"IFEDGLAZBOX/:(),.*".contains(*letter));
    pair.map(str::to_owned).or(single.map(String::from))
}
