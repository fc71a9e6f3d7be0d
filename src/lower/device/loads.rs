//! Loads that are issued sooner than nvcc would issue them. `cuf/loads.cuh` has their functions.

use super::lowerer::Lowerer;
use crate::analysis::component_of_element;
use crate::cpp::{Cpp, call, template};
use crate::ir::Expr;

impl Lowerer<'_, '_> {
    pub fn load_first(&mut self, values: &[Expr]) {
        let (setup, places): (_, Vec<Cpp>) = self.capture(|this| values.iter().map(|it| this.place(it)).collect());
        // A subscript that needs statements of its own is not worth working out twice.
        if setup.is_empty() {
            self.include("cuf/loads.cuh");
            self.emit(call("cuf::load_first", places));
        }
    }

    /// Whether it is an element of a component that the kernel never stores to.
    pub fn is_unwritten(&self, element: &Expr) -> bool {
        component_of_element(self.program, element).is_some_and(|it| self.unwritten_components.contains(&it))
    }

    /// The value of an element, which lies at `place`.
    pub fn load_element(&mut self, element: &Expr, place: Cpp) -> Cpp {
        if !self.is_unwritten(element) {
            return place;
        }
        self.include("cuf/loads.cuh");
        template("cuf::unwritten").with(self.variant).call([place])
    }
}
