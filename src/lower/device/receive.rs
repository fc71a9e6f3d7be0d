//! A kernel's own C++ parameters, from which its variables are declared later.
//!
//! Invariant: they match, in order, the arguments that `stub` passes for the same [`KernelParameter`]s.

use super::lowerer::Lowerer;
use super::parameters::{self, Form, KernelParameter, Spill, reduction_tag};
use super::representation::{Incoming, Representation, representation};
use super::stack_budget::{StackBudget, Uncounted};
use super::variant::Variant;
use crate::analysis::Routine;
use crate::cpp::{Cpp, CppType, Declaration, Parameter, declare, identifier, template};
use crate::ir::{SymbolId, Type};

#[derive(Default)]
pub struct Received {
    pub declared: Vec<Parameter>,
    /// The reduction variables of a loop, each with the parameter that collects it.
    pub totals: Vec<Total>,
    /// Some variant finds bounds in device memory.
    pub spills: bool,
}

pub struct Total {
    pub variable: SymbolId,
    pub ty: Type,
    pub parameter: Cpp,
}

impl Lowerer<'_, '_> {
    pub fn receive_parameters(&mut self, parameters: &[KernelParameter]) -> Received {
        let spill = parameters::spill(self.program, parameters, self.origin, &mut self.errors);
        self.name_first(parameters.iter().map(|parameter| parameter.symbol));
        let mut received = Received { spills: spill != Spill::Never, ..Received::default() };
        for parameter in parameters {
            let declared = self.receive_parameter(parameter, spill, &mut received.totals);
            received.declared.extend(declared);
        }
        received
    }

    fn receive_parameter(
        &mut self,
        parameter: &KernelParameter,
        spill: Spill,
        totals: &mut Vec<Total>,
    ) -> Vec<Parameter> {
        let (symbol, name) = (parameter.symbol, self.name(parameter.symbol));
        let is_const = parameter.is_memory() && !parameter.is_written;
        if is_const {
            self.variables.make_read_only(symbol);
        }
        let has_variants = self.variant == Variant::Inherited;
        let element = self.types().element_type(parameter.ty, is_const);
        let pointer = if has_variants && parameter.is_unaliased(&self.reach) {
            template("cuf::unaliased").with(Variant::Inherited).with(element.clone()).into_type()
        } else if parameter.is_unchanged_object {
            template("cuf::unchanged").with(element.clone()).into_type()
        } else {
            element.clone().pointer()
        };
        match &parameter.form {
            Form::Value if parameter.is_optional => {
                let given = self.names.unique(&format!("{name}_given"));
                let address = identifier(&given)
                    .member("is_present")
                    .choose(identifier(&given).member("value").address_of(), Cpp::NULL);
                self.emit(declare(element.clone().pointer(), &name, address));
                return vec![Parameter::new(template("cuf::optional").with(element).into_type(), given)];
            }
            Form::Value => return vec![Parameter::new(element, name)],
            Form::Reduction { operator, .. } => {
                let total = self.names.unique(&format!("{name}_reduction"));
                totals.push(Total { variable: symbol, ty: parameter.ty, parameter: identifier(&total) });
                let ty = template("cuf::Reduction").with(reduction_tag(*operator)).with(element).into_type();
                return vec![Parameter::new(ty, total)];
            }
            Form::LastValue { is_conditional, .. } => {
                let collector = if *is_conditional {
                    template("cuf::Reduction").with(CppType::named("cuf::Last"))
                } else {
                    template("cuf::LastValue")
                };
                return vec![Parameter::new(collector.with(element).into_type(), name)];
            }
            Form::StubOnly => return Vec::new(),
            Form::Scalar if representation(self.program, symbol) == Representation::Pointer => {
                return vec![Parameter::new(pointer, name)];
            }
            _ => {}
        }
        let data = self.names.data_of(&name);
        let mut declared = vec![Parameter::new(pointer, &data)];
        let data = identifier(data);
        let is_complex = has_variants && matches!(parameter.ty, Type::Complex(_));
        let address = if is_complex && parameter.rank > 0 {
            template("cuf::aligned").with(Variant::Inherited).call([data])
        } else {
            data
        };
        let incoming = match parameter.form {
            Form::Described { has_bounds, .. } => {
                let kind = if has_bounds { "layout" } else { "shape" };
                let steps = self.names.unique(&format!("{name}_{kind}"));
                let ty = template(format!("cuf::{kind}")).with(parameter.rank).with(self.variant).into_type();
                let ty = match spill {
                    Spill::Never => ty,
                    Spill::UnlessFast => template("cuf::spilled_unless_fast").with(self.variant).with(ty).into_type(),
                    Spill::Always => template("cuf::spilled").with(ty).into_type(),
                };
                declared.push(Parameter::new(ty, &steps));
                Incoming::Described(address, identifier(steps))
            }
            Form::Scalar => Incoming::Scalar(address),
            _ => Incoming::Sequence(address),
        };
        if self.usage.referenced.contains(&symbol) || parameter.accessor.is_some() {
            self.variables.expect(symbol, incoming);
        }
        declared
    }

    /// If the kernel uses the stack, adds the parameter that says how much there is, and gives what the stub must reserve.
    pub fn receive_stack(
        &mut self,
        routine: Routine,
        parameters: &[KernelParameter],
        in_gang: bool,
        declared: &mut Vec<Parameter>,
    ) -> Option<StackBudget> {
        let stack = self.storage.stack()?.to_owned();
        let budget = StackBudget::of(self.context, routine, parameters, in_gang);
        let bytes = self.names.unique("stack_bytes");
        let mut arguments = vec![identifier(&bytes)];
        if self.variant == Variant::Inherited && budget.uncounted == Uncounted::Nothing {
            arguments.push(Variant::Inherited.cpp_type().static_member("is_fast"));
        }
        declared.push(Parameter::new(CppType::Unsigned, bytes));
        self.body.add_to_preamble(Declaration::constructed(CppType::named("cuf::stack"), stack, arguments));
        Some(budget)
    }
}
