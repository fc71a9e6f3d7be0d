//! Data as the runtime is told about it: its view, which says where the elements are, and its slot, its descriptor.
//!
//! Invariant: neither makes gfortran copy the data.

use super::names::{deferred_shape, integers, space_constant, zero};
use super::plan::statement;
use super::{Lowering, Step, data};
use crate::diag::{Diagnostic, Span};
use crate::ir::{Expr, ExprKind, Role, Shape, Space, Subscript, SymbolId, Type, Variable};

/// The most dimensions that the generic `cuf2cu_slot` takes.
const GENERIC_SLOT_RANK: u8 = 7;

/// A designator, of the user's or of ours.
#[derive(Clone)]
pub struct Operand<'p> {
    pub text: String,
    /// What messages call it.
    pub name: String,
    pub span: Span,
    pub ty: Type,
    pub rank: u8,
    pub space: Space,
    /// The variable or component, when it is all of one.
    pub whole: Option<&'p Variable>,
    /// Its elements may lie further apart than their size says.
    pub is_indirect: bool,
    pub is_slice: bool,
    /// The user's expression for it.
    pub expr: Option<&'p Expr>,
}

impl<'p> Operand<'p> {
    pub fn is_allocatable(&self) -> bool {
        self.whole.is_some_and(|variable| variable.allocatable)
    }

    pub fn is_polymorphic(&self) -> bool {
        self.whole.is_some_and(|variable| variable.polymorphic)
    }

    pub fn has_deferred_length(&self) -> bool {
        self.ty == Type::Character(None) && self.whole.is_some_and(|variable| !variable.has_stated_length)
    }

    /// An associate name, or an element of one, for data like this.
    pub fn renamed(&self, text: String, rank: u8) -> Self {
        Operand { text, rank, whole: None, is_slice: false, expr: None, ..self.clone() }
    }

    pub fn component(&self, name: &str, component: &'p Variable) -> Self {
        Operand {
            text: format!("{}%{name}", self.text),
            name: format!("{}%{name}", self.name),
            span: self.span,
            ty: component.ty,
            rank: component.shape.rank(),
            space: data::component_space(component, self.space),
            whole: Some(component),
            is_indirect: component.pointer,
            is_slice: false,
            expr: None,
        }
    }
}

/// gfortran's code for a type, in its descriptors.
pub fn category(ty: Type) -> u8 {
    match ty {
        Type::Unknown => 0,
        Type::Integer(_) => 1,
        Type::Logical(_) => 2,
        Type::Real(2) | Type::Derived(_) => 5,
        Type::Real(_) => 3,
        Type::Complex(_) => 4,
        Type::Character(_) => 6,
    }
}

impl<'p> Lowering<'p> {
    pub(super) fn operand(&mut self, expr: &'p Expr) -> Operand<'p> {
        let program = self.program;
        let space = data::space(program, expr);
        if space.is_device_only() && data::has_vector_subscript(expr) {
            self.refuse_vector_subscript(expr);
        }
        self.call_subscripts_once(expr);
        let array = data::whole_variable(program, data::parent_array(expr));
        Operand {
            text: self.text_after(expr.span, |this| this.designator(expr)),
            name: self.name_of(expr),
            span: expr.span,
            ty: expr.ty,
            rank: expr.rank,
            space,
            whole: data::whole_variable(program, expr),
            is_indirect: array.is_some_and(|array| array.pointer || matches!(array.role, Role::Associate(_))),
            is_slice: data::is_slice(program, expr, &self.slice_pointers),
            expr: Some(expr),
        }
    }

    /// A variable, by the name that it is declared with.
    pub(super) fn variable_operand(&self, symbol: SymbolId, variable: &'p Variable, span: Span) -> Operand<'p> {
        let name = self.program[symbol].name.clone();
        Operand {
            text: name.clone(),
            name,
            span,
            ty: variable.ty,
            rank: variable.shape.rank(),
            space: variable.space,
            whole: Some(variable),
            is_indirect: variable.pointer,
            is_slice: self.slice_pointers.contains(&symbol),
            expr: None,
        }
    }

    /// A designator as the user wrote it, less its last subscripts.
    pub(super) fn name_of(&self, expr: &Expr) -> String {
        data::written_name(self.program, expr).to_owned()
    }

    /// A `cuf2cu_data` whose lower bounds are 1.
    pub(super) fn view(&mut self, operand: &Operand<'p>) -> String {
        self.view_with(operand, None)
    }

    /// A `cuf2cu_data` with the bounds that `lbound` gives.
    pub(super) fn bounded_view(&mut self, operand: &Operand<'p>) -> String {
        let starts_at_one = |whole: &Variable| {
            (0..whole.shape.rank()).all(|dimension| matches!(whole.shape.lower_bound(dimension.into()), Some(None)))
        };
        if operand.rank == 0 || operand.whole.is_none_or(starts_at_one) {
            return self.view(operand);
        }
        let lower = self.lower_bounds(operand);
        self.view_with(operand, Some(lower))
    }

    pub(super) fn lower_bounds(&mut self, array: &Operand<'p>) -> String {
        self.repeat(array.expr);
        self.intrinsic("lbound", format!("{}, kind=8", array.text))
    }

    fn view_with(&mut self, operand: &Operand<'p>, lower: Option<String>) -> String {
        let is_spaced = operand.is_slice || operand.is_polymorphic() || data::needs_spacing(self.program, operand.ty);
        let mut args = if is_spaced { self.spacing(operand) } else { vec![operand.text.clone()] };
        if !matches!(operand.space, Space::Host | Space::Mapped) {
            args.push(space_constant(operand.space).to_owned());
        }
        args.extend(lower.map(|lower| format!("lower={lower}")));
        if !is_spaced && operand.rank == 0 && operand.ty != Type::Unknown {
            args.push(format!("category={}_8", category(operand.ty)));
        }
        let function = if is_spaced {
            "spaced_view"
        } else if operand.is_indirect && operand.rank > 0 {
            "pointer_view"
        } else {
            "view"
        };
        self.runtime(function, &args)
    }

    /// An array of its shape that is no slice, for inquiries.
    pub(super) fn array_text(&mut self, operand: &Operand<'p>) -> String {
        self.repeat(operand.expr);
        match operand.expr.map(data::array_part) {
            Some(part) => self.text_after(part.span, |this| this.designator(part)),
            None => operand.text.clone(),
        }
    }

    /// Describes by the addresses of elements what cannot be passed as an array.
    fn spacing(&mut self, operand: &Operand<'p>) -> Vec<String> {
        let array = self.array_text(operand);
        let is_assumed_size = operand.whole.is_some_and(|whole| matches!(whole.shape, Shape::AssumedSize { .. }));
        let extents: Vec<_> = (1..=operand.rank)
            .map(|dim| {
                if is_assumed_size && dim == operand.rank {
                    "1_8".to_owned()
                } else {
                    self.intrinsic("size", format!("{array}, {dim}, 8"))
                }
            })
            .collect();
        let first = self.element(operand, None);
        let mut addresses = vec![self.address(&first, operand.ty)];
        for (dim, extent) in extents.iter().enumerate() {
            let steps = self.intrinsic("min", format!("1_8, {extent} - 1"));
            let neighbour = self.element(operand, Some((dim, &steps)));
            addresses.push(self.address(&neighbour, operand.ty));
        }
        let bits = self.intrinsic("storage_size", format!("{first}, 8"));
        vec![format!("[{}]", addresses.join(", ")), integers(&extents), bits, format!("{}_8", category(operand.ty))]
    }

    /// The first element, or the one that lies some steps from it along one dimension.
    fn element(&mut self, operand: &Operand<'p>, moved: Option<(usize, &str)>) -> String {
        if operand.rank == 0 {
            return operand.text.clone();
        }
        let (array, subscripts, rest) = match operand.expr {
            Some(expr) => {
                let (part, parent) = (data::array_part(expr), data::parent_array(expr));
                let rest =
                    self.text_after(Span { start: part.span.end, ..expr.span }, |this| this.trailing_subscripts(expr));
                let subscripts = match &part.kind {
                    ExprKind::Index { subscripts, .. } => subscripts.iter().map(Some).collect(),
                    _ => vec![None; operand.rank.into()],
                };
                (self.text_after(parent.span, |this| this.designator(parent)), subscripts, rest)
            }
            None => (operand.text.clone(), vec![None; operand.rank.into()], String::new()),
        };
        let mut ranges = 0..;
        let mut chosen = Vec::new();
        for (place, subscript) in subscripts.into_iter().enumerate() {
            let (start, step) = match subscript {
                Some(Subscript::Index(index)) => {
                    chosen.push(self.value_text(index));
                    continue;
                }
                Some(Subscript::Range { start, step, .. }) => (start.as_deref(), step.as_deref()),
                None => (None, None),
            };
            let mut text = match start {
                Some(start) => self.value_text(start),
                None => self.intrinsic("lbound", format!("{array}, {}, 8", place + 1)),
            };
            let dim = ranges.next();
            if let Some((_, steps)) = moved.filter(|&(moved, _)| Some(moved) == dim) {
                let step = step.map_or(String::new(), |step| format!("({})*", self.value_text(step)));
                text = format!("{text} + {step}{steps}");
            }
            chosen.push(text);
        }
        format!("{array}({}){rest}", chosen.join(", "))
    }

    fn trailing_subscripts(&mut self, expr: &'p Expr) {
        if let Some(base) = expr.base()
            && data::array_part(expr).id != expr.id
        {
            self.trailing_subscripts(base);
            self.subscripts(expr);
        }
    }

    /// A scalar of the operand's type, for `transfer`, which does not read it.
    pub(super) fn mold(&mut self, operand: &Operand<'p>) -> String {
        zero(operand.ty).unwrap_or_else(|| {
            self.repeat(operand.expr);
            self.element(operand, None)
        })
    }

    /// The address of a scalar or a contiguous array, as an integer. `loc` is not pure, so it is the second choice.
    pub(super) fn address(&mut self, text: &str, ty: Type) -> String {
        if data::has_bindings(self.program, ty) {
            self.intrinsic("loc", text)
        } else {
            self.runtime("address", &[text.to_owned()])
        }
    }

    /// The size of an element in bits.
    pub(super) fn bits(&mut self, operand: &Operand<'p>) -> String {
        self.intrinsic("storage_size", format!("{}, 8", operand.text))
    }

    /// The steps that `make` builds from the name of the function that gives this allocatable's or pointer's slot.
    pub(super) fn with_slot(&mut self, operand: &Operand<'p>, make: impl FnOnce(&mut Self, &str) -> Step) -> Step {
        self.unit.uses_runtime = true;
        self.repeat(operand.expr);
        let is_typed = !(1..=GENERIC_SLOT_RANK).contains(&operand.rank)
            || operand.is_slice
            || operand.is_polymorphic()
            || data::has_bindings(self.program, operand.ty);
        if !is_typed {
            return make(self, "cuf2cu_slot");
        }
        let Some(ty) = self.dummy_type(operand) else {
            let what = format!("allocating `{}`, whose type cannot be named here,", operand.name);
            self.refuse(
                Diagnostic::unsupported(operand.span, what).help("make its type public, or give its module too"),
            );
            return statement!("continue");
        };
        let is_pointer = operand.whole.is_some_and(|variable| variable.pointer);
        let attributes = if is_pointer { "pointer" } else { "allocatable, target" };
        let mut body =
            vec![statement!("{ty}, {attributes}, intent(in) :: cuf2cu_object{}", deferred_shape(operand.rank))];
        if ty.starts_with("type") || ty.starts_with("class") {
            body.insert(0, statement!("import"));
        }
        let function = Step::function("pure integer(8) function cuf2cu_typed_slot(cuf2cu_object)".to_owned(), body);
        Step::block(vec![Step::interface(function), make(self, "cuf2cu_typed_slot")])
    }

    pub(super) fn dummy_type(&mut self, operand: &Operand<'p>) -> Option<String> {
        match operand.ty {
            Type::Derived(symbol) if operand.is_polymorphic() => {
                Some(format!("class({})", self.derived_type_name(symbol)?))
            }
            Type::Unknown if operand.is_polymorphic() => Some("class(*)".to_owned()),
            Type::Character(None) if operand.has_deferred_length() => Some("character(:)".to_owned()),
            Type::Character(None) => Some("character(*)".to_owned()),
            ty => self.type_spec(ty),
        }
    }
}
