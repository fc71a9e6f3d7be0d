//! What the kernel of a nest tells the runtime about its work. `cuf/loop/hints.cuh` defines the hints.

use super::context::Reach;
use super::traffic::Traffic;
use super::variant::Variant;
use crate::cpp::{Cpp, call, identifier, template};
use crate::ir::intrinsics::Sync;
use crate::ir::{Capture, CaptureRole, Constant, Expr, ExprKind, ParallelLoop};

pub fn is_as_written(nest: &ParallelLoop) -> bool {
    nest.vector.is_none() && nest.config.has_extents()
}

/// Whether the threads combine their results for it.
fn is_combined(capture: &Capture) -> bool {
    matches!(capture.role, CaptureRole::Reduction(_) | CaptureRole::LastValue { is_set: Some(_), .. })
}

fn knows_threads(reach: &Reach, nest: &ParallelLoop) -> bool {
    nest.lanes.is_some()
        || reach.behaviour.reads_thread_indices
        || matches!(reach.behaviour.sync, Sync::Barrier | Sync::Fence)
}

/// Whether the runtime may lay its tiles to suit the stores. For a reduction the trips alone decide, which fixes its order.
/// A stencil loses when its rows are shifted, and an update in place stores to sectors that it has just loaded.
fn has_free_tiles(reach: &Reach, nest: &ParallelLoop, traffic: &Traffic) -> bool {
    let has_given_grid = is_as_written(nest) && nest.config.grid.is_given();
    let is_bound = nest.gang().is_some() || !nest.ordered_levels.is_empty() || knows_threads(reach, nest);
    let only_streams = !(traffic.shares_rows || traffic.updates_in_place);
    nest.loops.len() > 1 && only_streams && !(has_given_grid || is_bound || nest.captures.iter().any(is_combined))
}

/// Whether it is a transpose that gets the tile made for one. No block that the user can give is as fast.
pub fn turns(reach: &Reach, nest: &ParallelLoop, traffic: &Traffic) -> bool {
    has_free_tiles(reach, nest, traffic) && traffic.is_mostly_transposed
}

/// Stores that split sectors of memory cost a fifth of the time if they go to several arrays, and nothing if they go to one.
pub fn aligns_rows(reach: &Reach, nest: &ParallelLoop, traffic: &Traffic) -> bool {
    has_free_tiles(reach, nest, traffic) && (traffic.stores_several || traffic.is_mostly_transposed)
}

/// Those of `cuf/loop/hints.cuh` that say how to spread the iterations.
pub fn hints(reach: &Reach, nest: &ParallelLoop, traffic: &Traffic, variant: Variant) -> Vec<Cpp> {
    let is_one = |step: &Expr| matches!(step.unconverted().kind, ExprKind::Literal(Constant::Integer(1)));
    let turns = turns(reach, nest, traffic);
    let follows_chevrons = is_as_written(nest) && !turns;
    let has_own_tiles = nest.gang().is_none() && !follows_chevrons;
    let plain = [
        (if traffic.is_light { "cuf::light" } else { "cuf::heavy" }, true),
        ("cuf::reduces", nest.captures.iter().any(is_combined)),
        ("cuf::stepped", nest.loops.iter().any(|counter| counter.step.as_ref().is_some_and(|step| !is_one(step)))),
        ("cuf::in_place", traffic.is_light && traffic.updates_in_place),
        ("cuf::stencil", has_own_tiles && traffic.shares_rows),
        (if nest.config.grid.is_given() { "cuf::as_written" } else { "cuf::given_block" }, follows_chevrons),
        ("cuf::turns", turns),
        ("cuf::threaded", nest.gang().is_none() && knows_threads(reach, nest)),
    ];
    let mut hints: Vec<_> = plain.into_iter().filter(|(_, holds)| *holds).map(|(hint, _)| identifier(hint)).collect();

    let of_loop = |level: usize| [Cpp::Integer(level as i64)];
    if has_own_tiles {
        hints.extend(traffic.transposed.map(|level| call("cuf::transposed", of_loop(level))));
    }
    hints.extend(nest.ordered_levels.iter().map(|&level| call("cuf::in_order", of_loop(level))));
    if nest.has_added_loop {
        let variant = if reach.fast_means_apart() { variant } else { Variant::General };
        hints.push(template("cuf::in_order_unless_apart").with(variant).call(of_loop(nest.loops.len() - 1)));
    }
    if nest.needs_arrays_apart {
        hints.push(template("cuf::may_keep_order").with(variant).call([]));
    }
    hints
}

/// A nest's kernel may start before the one before it has ended, as `cuf::for_each` then waits. That is too late for
/// spilled bounds, which the kernel loads to declare its arrays, and for `constant` data, which ptxas loads as early as it likes.
pub fn must_start_late(reach: &Reach, nest: &ParallelLoop, spills: bool) -> bool {
    let loads_early = spills || !reach.constants.is_empty() || !reach.externals.is_empty();
    // Gangs and a single thread never start early.
    loads_early && nest.gang().is_none() && !nest.loops.is_empty()
}
