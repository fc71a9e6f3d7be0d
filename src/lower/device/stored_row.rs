//! Where the iterations of a nest store, so that the launch can start each row's threads at a sector of memory.
//!
//! ```text
//! u(i + 1, j, 2) = ...      ->      loop.align_stores(u, {{1, 1}, {0, 0}, {cuf::no_loop, 2}});
//! ```
//!
//! Invariant: it is about speed alone. A nest is right however its rows are aligned.

use crate::analysis::Affine;
use crate::cpp::{Cpp, braces, identifier};
use crate::ir::{Expr, ExprKind, ParallelLoop, Program, Subscript, SymbolId};

/// An element of a captured array.
pub struct StoredRow {
    pub array: SymbolId,
    subscripts: Vec<Offset>,
}

/// A subscript: the index of a mapped loop, counted from the outermost, plus a constant.
struct Offset {
    level: Option<usize>,
    constant: i64,
}

impl StoredRow {
    /// None unless the first subscript follows the loop at `along_memory`. `varies` says whether an expression differs
    /// between iterations.
    pub fn of(
        program: &Program,
        nest: &ParallelLoop,
        element: &Expr,
        along_memory: usize,
        varies: &dyn Fn(&Expr) -> bool,
    ) -> Option<Self> {
        let ExprKind::Index { base, subscripts } = &element.kind else { return None };
        let array = nest.captures.iter().map(|capture| capture.symbol).find(|&it| base.whole() == Some(it))?;
        let offset = |subscript: &Subscript| {
            let Subscript::Index(index) = subscript else { return None };
            let level_of = |part: &Expr| nest.loops.iter().position(|counter| part.whole() == Some(counter.index));
            let sum = Affine::of(program, index, &mut |part| Affine::unknown(level_of(part)));
            let constant = i64::try_from(sum.constant).ok()?;
            match sum.terms[..] {
                [] => Some(Offset { level: None, constant }),
                [(Some(level), 1)] => Some(Offset { level: Some(level), constant }),
                // The launch cannot know it, so 1 is a guess: right for the first trip of a loop over a cell's variables.
                _ => (!varies(index)).then_some(Offset { level: None, constant: 1 }),
            }
        };
        let subscripts: Vec<_> = subscripts.iter().map(offset).collect::<Option<_>>()?;
        (subscripts.len() > 1 && subscripts[0].level == Some(along_memory)).then_some(StoredRow { array, subscripts })
    }

    /// The call in the stub, where `array` is its descriptor.
    pub fn advice(&self, array: Cpp) -> Cpp {
        let subscript = |offset: &Offset| {
            let level = offset.level.map_or_else(|| identifier("cuf::no_loop"), |level| Cpp::Integer(level as i64));
            braces([level, Cpp::Integer(offset.constant)])
        };
        identifier("loop").method("align_stores", [array, braces(self.subscripts.iter().map(subscript))])
    }
}
