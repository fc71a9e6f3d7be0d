//! The `allocate` statement, for device, managed and pinned objects.
//!
//! gfortran allocates first, so it checks the status and fills in the type. That is an empty placeholder, unless the
//! type has values of its own to start with. The runtime then points the descriptor at the real memory.
//!
//! ```fortran
//! allocate(a_d(0:n))
//! ```
//! becomes
//! ```fortran
//! allocate(a_d(1:0))
//! call cuf2cu_place('a_d', 'a.cuf:1', cuf2cu_slot(a_d), cuf2cu_device, storage_size(a_d, 8), [integer(8) :: 0, n])
//! ```

use super::assignment::Origin;
use super::deep_copy::Copying;
use super::names::{integers, space_constant};
use super::operands::Operand;
use super::plan::statement;
use super::{Lowering, Step, data, ownership};
use crate::diag::Span;
use crate::ir::{Allocation, Bounds, Expr, Space, Type};

/// The lower and upper bound of each dimension.
pub type BoundTexts = [(String, String)];

/// What an `allocate` statement says besides its objects.
#[derive(Clone, Default)]
pub struct Options {
    /// With its `::`.
    ty: String,
    stat: Option<String>,
    errmsg: Option<String>,
    pinned: Option<String>,
    /// The `source=` or `mold=` that gfortran is to see.
    model: Option<String>,
}

/// What the expression after `source=` or `mold=`, if there is one, gives the new objects.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Model {
    /// At most their type and shape.
    Mold,
    /// Their values too, which gfortran can read.
    HostSource,
    DeviceSource,
}

impl Options {
    fn status(&self) -> Vec<String> {
        let named = [("stat", &self.stat), ("errmsg", &self.errmsg)];
        named.into_iter().filter_map(|(keyword, value)| Some(format!("{keyword}={}", value.as_ref()?))).collect()
    }

    fn for_runtime(&self) -> Vec<String> {
        [self.status(), self.pinned.iter().map(|flag| format!("pinned={flag}")).collect()].concat()
    }

    /// Makes later steps depend on the success of the first.
    fn in_turn(&self, mut steps: Vec<Step>, later: Vec<Step>) -> Vec<Step> {
        match &self.stat {
            Some(stat) if !steps.is_empty() && !later.is_empty() => {
                steps.push(Step::when(format!("{stat} == 0"), later))
            }
            _ => steps.extend(later),
        }
        steps
    }
}

fn allocate_statement(object: &Operand<'_>, bounds: &BoundTexts, options: &Options) -> Step {
    let dims: Vec<_> = bounds.iter().map(|(lower, upper)| format!("{lower}:{upper}")).collect();
    let shape = if dims.is_empty() { String::new() } else { format!("({})", dims.join(", ")) };
    let rest: String = options.model.iter().chain(&options.status()).map(|option| format!(", {option}")).collect();
    statement!("allocate({}{}{shape}{rest})", options.ty, object.text)
}

pub fn bounds_list(bounds: &BoundTexts) -> String {
    integers(&bounds.iter().map(|(lower, upper)| format!("{lower}, {upper}")).collect::<Vec<_>>())
}

impl<'p> Lowering<'p> {
    fn object_moves(&self, object: &Expr) -> bool {
        data::whole_variable(self.program, object)
            .is_some_and(|whole| self.moves(whole, data::space(self.program, object)))
    }

    /// The derived type that stands before the `::` of an `allocate` statement.
    fn named_type(&self, name: Span) -> Type {
        let program = self.program;
        let symbol = program.lookup(self.scope, &self.text(name).to_ascii_lowercase());
        let symbol = symbol.and_then(|symbol| program.generic(symbol).map_or(Some(symbol), |it| it.derived_type));
        symbol.map_or(Type::Unknown, Type::Derived)
    }

    /// Whether gfortran would read device memory to copy a source into these objects.
    fn is_beyond_gfortran(&mut self, source: &Expr, objects: &[Allocation]) -> bool {
        let program = self.program;
        self.refuse_gathered_objects(source);
        let (space, may_extend) = (data::space(program, source), data::is_polymorphic(program, source));
        let takes_type = |allocation: &Allocation| {
            data::is_polymorphic(program, &allocation.object)
                && !data::space(program, &allocation.object).is_device_only()
        };
        let is_copied_rightly = ownership::is_constructor(source)
            || objects.iter().all(takes_type) && ownership::is_copied_by_dynamic_type(program, source.ty, may_extend);
        space.is_device_only() || data::owns_device_memory(program, source.ty, space, may_extend) && !is_copied_rightly
    }

    /// Whether a computed model can stand where it is needed, once. A variable for it would be finalised.
    fn needs_no_name(&self, model: &Expr, objects: &[Allocation], role: Model) -> bool {
        let [Allocation { object, .. }] = objects else { return false };
        data::is_kept_by_gfortran(self.program, model.ty)
            && [model, object].iter().all(|expr| !data::space(self.program, expr).is_device_only())
            && (role != Model::DeviceSource || object.rank == 0 && self.can_call_copier(object.ty))
    }

    /// The steps that replace the statement, if any do.
    pub(super) fn allocate(
        &mut self,
        ty: Option<Span>,
        objects: &'p [Allocation],
        given: &'p [(String, Expr)],
    ) -> Option<Vec<Step>> {
        let program = self.program;
        let option = |wanted: &str| given.iter().find(|(keyword, _)| keyword == wanted).map(|(_, value)| value);
        let source = option("source").map(Expr::unconverted);
        for Allocation { object, .. } in objects.iter().filter(|it| data::is_polymorphic(program, &it.object)) {
            match (source.or(option("mold")), ty) {
                (Some(model), _) => self.note_type_of(model),
                (None, Some(ty)) => self.note_dynamic_type(self.named_type(ty)),
                (None, None) => self.note_dynamic_type(object.ty),
            }
        }
        let is_source_on_device = source.is_some_and(|source| self.is_beyond_gfortran(source, objects));
        let has_parts_to_move = source.is_some_and(|source| self.has_parts_to_move(source.ty, Space::Host));
        let is_plain = !is_source_on_device
            && !has_parts_to_move
            && ["pinned", "stream", "align"].iter().all(|keyword| option(keyword).is_none());
        if is_plain && !objects.iter().any(|allocation| self.object_moves(&allocation.object)) {
            for Allocation { object, bounds } in objects {
                self.designator(object);
                for Bounds { lower, upper } in bounds {
                    if let Some(lower) = lower {
                        self.value(lower);
                    }
                    self.value(upper);
                }
            }
            self.allocation_options(given);
            return None;
        }
        let mut status = |keyword| {
            let value = option(keyword)?;
            self.call_subscripts_once(value);
            Some(self.text_after(value.span, |this| this.stored_by_host(value, "`allocate`")))
        };
        let (stat, errmsg, pinned) = (status("stat"), status("errmsg"), status("pinned"));
        let ty = ty.map_or(String::new(), |ty| format!("{} :: ", self.text(ty)));
        let options = Options { ty, stat, errmsg, pinned, model: None };
        let role = match source {
            None => Model::Mold,
            Some(_) if is_source_on_device => Model::DeviceSource,
            Some(_) => Model::HostSource,
        };
        let each = |this: &mut Self, model: Option<&Operand<'p>>| {
            let mut steps = Vec::new();
            for allocation in objects {
                let next = this.allocate_object(allocation, model, role, &options);
                steps = options.in_turn(steps, next);
            }
            steps
        };
        Some(match source.or(option("mold").map(Expr::unconverted)) {
            Some(model) if self.needs_no_name(model, objects, role) => {
                let model = self.operand(model);
                each(self, Some(&model))
            }
            Some(model) => self.with_value(model, |this, model| each(this, Some(model))),
            None => each(self, None),
        })
    }

    /// The options of a statement that gfortran carries out.
    pub(super) fn allocation_options(&mut self, options: &'p [(String, Expr)]) {
        for (keyword, value) in options {
            match keyword.as_str() {
                "stat" | "errmsg" => self.stored_by_host(value, &format!("`{keyword}=`")),
                _ => self.designator(value),
            }
        }
    }

    pub(super) fn bound_texts(&mut self, bounds: &'p [Bounds]) -> Vec<(String, String)> {
        let mut text = |bound: &'p Expr| self.value_text(bound.unconverted());
        bounds
            .iter()
            .map(|bounds| (bounds.lower.as_ref().map_or("1".to_owned(), &mut text), text(&bounds.upper)))
            .collect()
    }

    pub(super) fn bounds_of(&mut self, model: &Operand<'p>) -> Vec<(String, String)> {
        (1..=model.rank)
            .map(|dim| {
                let mut ask = |inquiry| self.intrinsic(inquiry, format!("{}, {dim}, 8", model.text));
                if model.whole.is_some() { (ask("lbound"), ask("ubound")) } else { ("1".to_owned(), ask("size")) }
            })
            .collect()
    }

    fn allocate_object(
        &mut self,
        allocation: &'p Allocation,
        model: Option<&Operand<'p>>,
        role: Model,
        options: &Options,
    ) -> Vec<Step> {
        let mut object = self.operand(&allocation.object);
        if !self.object_moves(&allocation.object) {
            object.space = Space::Host;
        }
        let is_computed = model.and_then(|model| model.expr).is_some_and(|expr| !data::is_designator(expr));
        let bounds = match model {
            Some(model) if allocation.bounds.is_empty() && !is_computed => self.bounds_of(model),
            _ => self.bound_texts(&allocation.bounds),
        };
        let takes_type = object.is_polymorphic() || object.has_deferred_length();
        let is_derived = data::derived(self.program, object.ty).is_some();
        let stays_with_gfortran = role == Model::HostSource
            && (takes_type || object.space == Space::Host || is_derived && !object.space.is_device_only());
        let shown = match model {
            Some(model) if stays_with_gfortran => Some(format!("source={}", model.text)),
            Some(model) if takes_type || is_computed && role == Model::Mold => Some(format!("mold={}", model.text)),
            _ => None,
        };
        let steps = self.allocate_like_declared(&object, &bounds, &Options { model: shown, ..options.clone() });
        if stays_with_gfortran && is_derived {
            let placed = Operand { whole: None, ..object };
            return options.in_turn(steps, self.adopt_all(&placed, 0));
        }
        let source = match model {
            Some(source) if role != Model::Mold && !stays_with_gfortran => source,
            _ => return steps,
        };
        let copy = match data::derived(self.program, object.ty) {
            Some(_) if object.space == Space::Host || data::is_kept_by_gfortran(self.program, object.ty) => {
                let copy = self.copy(&object, source, Copying::SOURCE);
                self.steps_or_refusal(&object, copy)
            }
            _ if source.expr.is_some_and(|source| data::is_named_constant(self.program, source)) => {
                let value = Origin::Value { text: source.text.clone(), rank: source.rank, lower: None };
                self.transfer(&object, value, false)
            }
            _ => self.transfer(&object, Origin::Data(source), false),
        };
        options.in_turn(steps, copy)
    }

    /// Whether a new object of the type has values that gfortran must give it.
    pub(super) fn starts_with_values(&self, ty: Type) -> bool {
        data::has_default_value(self.program, ty) || data::is_kept_by_gfortran(self.program, ty)
    }

    /// Allocates an object in its own space.
    pub(super) fn allocate_like_declared(
        &mut self,
        object: &Operand<'p>,
        bounds: &BoundTexts,
        options: &Options,
    ) -> Vec<Step> {
        if object.space == Space::Host {
            let mut steps = vec![allocate_statement(object, bounds, options)];
            steps.extend(options.pinned.iter().map(|flag| statement!("{flag} = .false.")));
            return steps;
        }
        if options.model.is_some() || object.is_polymorphic() || self.starts_with_values(object.ty) {
            return options
                .in_turn(vec![allocate_statement(object, bounds, options)], vec![self.adopt(object, options)]);
        }
        let empty = vec![("1".to_owned(), "0".to_owned()); object.rank.into()];
        options.in_turn(vec![allocate_statement(object, &empty, options)], vec![self.place(object, bounds, options)])
    }

    /// Allocates an object on the host, with these bounds or else with no elements.
    pub(super) fn placeholder(&self, object: &Operand<'p>, bounds: &BoundTexts) -> Step {
        let empty = vec![("1".to_owned(), "0".to_owned()); object.rank.into()];
        allocate_statement(object, if bounds.is_empty() { &empty } else { bounds }, &Options::default())
    }

    pub(super) fn place(&mut self, object: &Operand<'p>, bounds: &BoundTexts, options: &Options) -> Step {
        self.relocate("place", object, bounds_list(bounds), options)
    }

    pub(super) fn adopt(&mut self, object: &Operand<'p>, options: &Options) -> Step {
        self.relocate("adopt", object, format!("{}_8", object.rank), options)
    }

    fn relocate(&mut self, subroutine: &str, object: &Operand<'p>, shape: String, options: &Options) -> Step {
        let space = space_constant(data::storage(self.program, object.ty, object.space)).to_owned();
        self.with_slot(object, |this, slot| {
            let described = vec![format!("{slot}({})", object.text), space, this.bits(object), shape];
            this.runtime_call(
                subroutine,
                &[this.name_and_site(&object.name, object.span), described, options.for_runtime()].concat(),
            )
        })
    }
}
