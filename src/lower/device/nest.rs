//! The kernel of a `!$cuf kernel do` nest, with its stub.
//!
//! Invariant: the kernel says what one iteration does, and what kind of work that is. How iterations are spread over
//! threads is left to `cuf/loop.cuh`, which decides at each launch.

use super::constructs::ConstructKind;
use super::context::{Context, Reach};
use super::errors::Errors;
use super::gang_work::GangWork;
use super::lowerer::Lowerer;
use super::names::{self, Names};
use super::receive::Received;
use super::requirements::Lowered;
use super::stub::{self, Launch, LaunchedKernel};
use super::traffic::Traffic;
use super::variant::Variant;
use super::{choice, comments, parameters};
use crate::analysis::Routine;
use crate::cpp::{
    BinaryOp, Cpp, CppType, FunctionHead, Lambda, Parameter, Specifier, StatementKind, Stub, call, declare, identifier,
    template,
};
use crate::diag::Span;
use crate::ir::intrinsics::Sync;
use crate::ir::{
    Capture, CaptureRole, Constant, Expr, ExprKind, ParallelLoop, Program, ReduceOp, Role, ScopeId, Stmt, SymbolId,
};
use crate::lower::abi::LoopNames;
use crate::source;

pub fn lower(
    context: &Context,
    host: ScopeId,
    stmt: &Stmt,
    nest: &ParallelLoop,
    names: &LoopNames,
) -> (Lowered, Stub, Vec<String>) {
    let program = context.program;
    let (routine, end) = (Routine::of_loop(nest), stmt.end.unwrap_or(stmt.span));
    let mut errors = Errors::default();
    let parameters = parameters::of_loop(context, nest, &mut errors);
    let variant = choice::variant(context, routine, &parameters);

    let namespace = names::outer_namespace(program, host);
    let mut this = Lowerer::new(context, routine, Names::within(namespace.clone()), stmt.span, variant);
    this.errors = errors;
    this.name_first(nest.loops.iter().map(|counter| counter.index));
    this.name_first(nest.captures.iter().map(|capture| capture.symbol));
    this.name_scope(nest.scope);
    let Received { mut declared, totals, spills } = this.receive_parameters(&parameters);
    let outside: Vec<_> = parameters.iter().map(|parameter| parameter.symbol).collect();
    this.declare_all(&outside);
    for total in &totals {
        let (ty, name) = (this.type_name(total.ty), this.name(total.variable));
        this.emit(declare(ty, &name, total.parameter.clone().method("identity", [])));
    }

    let nest_name = this.names.unique("nest");
    let mut shares: Vec<_> = totals
        .iter()
        .map(|total| {
            let mut value = identifier(this.name(total.variable));
            if nest.gang().is_some_and(|gang| !gang.partial.contains(&total.variable)) {
                value = call("cuf::once_a_gang", [total.parameter.clone(), value]);
            }
            total.parameter.clone().method("of", [value])
        })
        .collect();
    let endings = this.last_values(nest, &nest_name, &mut shares);
    let lambda = this.iteration(nest, &outside, end, endings);
    this.origin = nest.innermost;
    this.emit(StatementKind::CallWithLambda {
        function: match (nest.gang(), nest.lanes) {
            (Some(_), _) => "cuf::for_each_gang",
            (None, Some(_)) => "cuf::for_each_with_lanes",
            (None, None) => "cuf::for_each",
        },
        arguments: vec![identifier(&nest_name)],
        lambda,
    });
    if !shares.is_empty() {
        this.origin = end;
        this.emit(call("cuf::reduce", [identifier(&nest_name)].into_iter().chain(shares)));
    }

    let traffic = Traffic::of(context.analysis(), nest);
    let mut hints = hints(&this.reach, nest, &traffic, variant);
    if must_start_late(&this.reach, nest, spills) {
        hints.push(identifier("cuf::starts_late"));
    }
    declared.insert(0, Parameter::new(nest_type(nest, variant, hints, traffic.along_memory), nest_name));
    this.include("cuf/loop.cuh");

    let name = names::escape(&names.kernel);
    let gang_work = GangWork::counted(context, routine, &parameters);
    let has_lanes = gang_work.is_some();
    let kernel = LaunchedKernel {
        routine,
        heading: stmt.span,
        namespace: &namespace,
        name: &name,
        fortran_name: &names.kernel,
        stub_name: names.stub.clone(),
        parameters: &parameters,
        has_variants: variant == Variant::Inherited,
        stack: this.receive_stack(routine, &parameters, has_lanes, &mut declared),
        gang_work: gang_work.or_else(|| nest.gang().map(|_| GangWork::of_one_lane())),
        stored_row: traffic.stored_row.as_ref().filter(|_| aligns_rows(&this.reach, nest, &traffic)),
        may_fault: this.reaches_fault(),
    };
    let stub = stub::launcher(context, kernel, Launch::Loop(nest), &mut this.required, &mut this.errors);
    let head = FunctionHead::new(&[Specifier::Static, Specifier::Global], CppType::Void, name, declared);
    let mut notes = notes(program, &this.reach, nest, &traffic);
    notes.extend(parameters::object_notes(context, routine));
    if nest.gang().is_some() && !has_lanes {
        notes.push(
            "A gang has one lane, as the launch cannot tell the size of an array that its lanes share.".to_owned(),
        );
    }
    for array in parameters.iter().filter(|it| it.contiguous_dimensions > 0 && variant == Variant::Inherited) {
        let name = &program[array.symbol].name;
        notes.push(format!("The launch decides whether the sections of {name} that are passed on need a copy."));
    }
    (this.finish(heading_comments(program, stmt.span), head, stmt.span, end), stub, notes)
}

impl Lowerer<'_, '_> {
    /// For each scalar whose last value is wanted, what an iteration does at its end, and when. Adds to `shares` what
    /// the threads must then combine.
    fn last_values(&mut self, nest: &ParallelLoop, nest_name: &str, shares: &mut Vec<Cpp>) -> Vec<(Cpp, Cpp)> {
        let mut iteration = vec![identifier(nest_name)];
        iteration.extend(nest.loops.iter().map(|counter| identifier(self.name(counter.index))));
        let mut endings = Vec::new();
        for capture in &nest.captures {
            let CaptureRole::LastValue { variable, is_set, .. } = capture.role else { continue };
            let (collector, value) = (identifier(self.name(capture.symbol)), self.name(variable));
            let Some(is_set) = is_set else {
                endings.push((call("cuf::is_last", iteration.clone()), collector.method("store", [identifier(value)])));
                continue;
            };
            let latest = self.names.unique(&format!("{value}_latest"));
            let ty = template("cuf::Latest").with(self.types().stored_type(variable)).into_type();
            self.emit(declare(ty, &latest, collector.clone().method("identity", [])));
            let offer =
                identifier(&latest).method("offer", [identifier(value), call("cuf::position", iteration.clone())]);
            endings.push((identifier(self.name(is_set)), offer));
            shares.push(collector.method("of", [identifier(latest)]));
        }
        endings
    }

    /// The body as a function of the indices. The variables that are not `outside` it are private to each iteration.
    fn iteration(&mut self, nest: &ParallelLoop, outside: &[SymbolId], end: Span, endings: Vec<(Cpp, Cpp)>) -> Lambda {
        let indices: Vec<_> = nest.loops.iter().map(|counter| counter.index).chain(nest.lanes).collect();
        let mut privates = self.program[nest.scope].symbols.clone();
        privates.retain(|symbol| !outside.contains(symbol) && !indices.contains(symbol));
        privates.retain(|&symbol| self.program.variable(symbol).is_some_and(|private| !private.declared_in_body));
        let gang = nest.gang().map(|gang| self.gang_parameter(gang));
        let mut body = self.block(|this| {
            this.constructs.open(nest.iteration, None, ConstructKind::Iteration);
            this.declare_all(&privates);
            this.body_until(&nest.body, Some(end));
            for (condition, ending) in endings {
                this.when(condition, |this| this.emit(ending));
            }
        });
        body.splice(..0, self.storage.hand_to_iteration(&mut self.names));
        let mut parameters = Vec::new();
        for index in indices {
            parameters.push(Parameter::new(self.types().stored_type(index), self.name(index)));
        }
        parameters.extend(gang);
        let inlining = if self.frame.uses_stack() { Specifier::InlineIfSafe } else { Specifier::Inline };
        Lambda { parameters, inlining, body }
    }
}

/// The user's comments on the loop, and its directive.
fn heading_comments(program: &Program, heading: Span) -> Vec<String> {
    let mut lines = comments::of_heading(program, heading);
    let first = program[heading.source].source.statement(heading);
    if first.is_some_and(|first| first.kind == source::StatementKind::Cuf) {
        lines.push(format!(" !$cuf {}", program.text(heading).trim()));
        return lines;
    }
    let source = &program[heading.source].source;
    let earlier = &source.statements[..source.statement_index(heading)];
    let text = |directive: &source::Statement| source.text(directive.span).trim();
    let is_about_it = |directive: &&source::Statement| {
        let words = text(directive).to_ascii_lowercase();
        directive.kind == source::StatementKind::Acc
            && ["loop", "parallel", "kernels", "serial"].iter().any(|word| words.starts_with(word))
    };
    for directive in earlier.iter().rev().take_while(is_about_it) {
        let own = [comments::of_heading(program, directive.span), vec![format!(" !$acc {}", text(directive))]];
        lines.splice(..0, own.concat());
    }
    lines
}

/// `cuf::Nest<index type, depth, hints>`, with the loop that runs along memory if that is not the innermost.
fn nest_type(nest: &ParallelLoop, variant: Variant, hints: Vec<Cpp>, along_memory: usize) -> CppType {
    let index = match variant {
        Variant::Inherited => CppType::Dependent(Box::new(variant.cpp_type()), "index"),
        _ => CppType::Int64,
    };
    let all_hints = hints.into_iter().reduce(|all, hint| all.binary(BinaryOp::BitOr, hint));
    let name = if nest.gang().is_some() { "cuf::Gangs" } else { "cuf::Nest" };
    let ty = template(name).with(index).with(nest.loops.len()).with_all(all_hints);
    if along_memory + 1 >= nest.loops.len() { ty.into_type() } else { ty.with(along_memory).into_type() }
}

fn is_as_written(nest: &ParallelLoop) -> bool {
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

/// Whether the runtime may lay its tiles as the arrays suggest. For a reduction the trips alone decide, which fixes its order.
fn has_free_tiles(reach: &Reach, nest: &ParallelLoop) -> bool {
    let has_given_grid = is_as_written(nest) && nest.config.grid.is_given();
    let is_bound = nest.gang().is_some() || !nest.ordered_levels.is_empty() || knows_threads(reach, nest);
    nest.loops.len() > 1 && !(has_given_grid || is_bound || nest.captures.iter().any(is_combined))
}

/// Whether it is a transpose that gets the tile made for one. No block that the user can give is as fast.
fn turns(reach: &Reach, nest: &ParallelLoop, traffic: &Traffic) -> bool {
    has_free_tiles(reach, nest) && traffic.is_mostly_transposed && !(traffic.shares_rows || traffic.updates_in_place)
}

/// Stores that split sectors of memory cost a fifth of the time if they go to several arrays. They cost nothing if they go
/// to one, or to sectors that have just been loaded. A stencil loses more than that when its rows are shifted.
fn aligns_rows(reach: &Reach, nest: &ParallelLoop, traffic: &Traffic) -> bool {
    let only_streams = !(traffic.shares_rows || traffic.updates_in_place);
    has_free_tiles(reach, nest) && only_streams && (traffic.stores_several || traffic.is_mostly_transposed)
}

/// Those of `cuf/loop/hints.cuh` that say how to spread the iterations.
fn hints(reach: &Reach, nest: &ParallelLoop, traffic: &Traffic, variant: Variant) -> Vec<Cpp> {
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
fn must_start_late(reach: &Reach, nest: &ParallelLoop, spills: bool) -> bool {
    let loads_early = spills || !reach.constants.is_empty() || !reach.externals.is_empty();
    // Gangs and a single thread never start early.
    loads_early && nest.gang().is_none() && !nest.loops.is_empty()
}

/// What `-Minfo` says about the loop.
fn notes(program: &Program, reach: &Reach, nest: &ParallelLoop, traffic: &Traffic) -> Vec<String> {
    let turns = turns(reach, nest, traffic);
    let mut notes = vec![mapping_note(program, nest, traffic, is_as_written(nest) && !turns)];
    if turns {
        let instead = if is_as_written(nest) { ", in place of the block given" } else { "" };
        notes.push(format!("It transposes an array, and gets a tile for that{instead}."));
    }
    if nest.has_added_loop
        && let Some(added) = nest.loops.last()
    {
        let index = &program[added.index].name;
        let gain =
            if traffic.along_memory + 1 == nest.loops.len() { "runs along memory" } else { "repeats a transpose" };
        notes.push(format!("Of these, {index} is mapped unasked: it {gain}, and its trips are independent."));
    }
    notes.extend(nest.vector.iter().flat_map(|vector| vector.notes.clone()));
    // What follows the gang was made up with it.
    let written =
        program[nest.scope].symbols.iter().take_while(|&&it| nest.gang().is_none_or(|gang| gang.symbol != it));
    let privates = written.filter(|&&symbol| {
        program.variable(symbol).is_some_and(|variable| matches!(variable.role, Role::Local))
            && !nest.loops.iter().any(|counter| counter.index == symbol)
            && !nest
                .captures
                .iter()
                .any(|capture| matches!(capture.role, CaptureRole::LastValue { is_set, .. } if is_set == Some(symbol)))
    });
    let privates: Vec<_> = privates.map(|&symbol| program[symbol].name.as_str()).collect();
    if !privates.is_empty() && !nest.loops.is_empty() {
        notes.push(format!("Private to each iteration: {}.", privates.join(", ")));
    }
    for capture in &nest.captures {
        let result = match capture.role {
            CaptureRole::Reduction(operator) => {
                format!("Reduction ({}) into {}", operator_name(operator), program[capture.symbol].name)
            }
            CaptureRole::LastValue { variable, is_for_other_files: true, .. } => {
                let name = &program[variable].name;
                notes.push(format!("The link has {name} handed back only if another file uses that module variable."));
                continue;
            }
            CaptureRole::LastValue { variable, .. } => format!("Last value of {}", program[variable].name),
            _ => continue,
        };
        let place = if capture.host.space.is_visible_on_device() {
            "which stays on the device"
        } else {
            "for which the host waits"
        };
        notes.push(format!("{result}, {place}."));
    }
    notes
}

fn mapping_note(program: &Program, nest: &ParallelLoop, traffic: &Traffic, follows_chevrons: bool) -> String {
    let indices = |is_ordered: bool| -> Vec<&str> {
        let levels =
            nest.loops.iter().enumerate().filter(|(level, _)| nest.ordered_levels.contains(level) == is_ordered);
        levels.map(|(_, counter)| program[counter.index].name.as_str()).collect()
    };
    let (mapped, ordered) = (indices(false), indices(true));
    let (how, along) = match mapped.last() {
        None if nest.gang().is_some() => return "Runs in order, on one gang.".to_owned(),
        Some(_) if nest.gang().is_some() => return format!("Mapped {} to gangs.", mapped.join(", ")),
        None => return "Runs in order, on one thread.".to_owned(),
        Some(innermost) if !ordered.is_empty() => {
            (format!("each of which runs {} in order", ordered.join(", ")), innermost)
        }
        Some(innermost) if follows_chevrons => ("on the grid and block given".to_owned(), innermost),
        Some(innermost) => {
            let count = if traffic.is_light { "several iterations" } else { "one iteration" };
            (format!("{count} a thread"), mapped.get(traffic.along_memory).unwrap_or(innermost))
        }
    };
    format!("Mapped {} to threads, {how}, with neighbouring threads along {along}.", mapped.join(", "))
}

fn operator_name(operator: ReduceOp) -> String {
    format!("{operator:?}").to_ascii_lowercase()
}
