//! What the optimiser chooses, and what nvcc then makes of it. `differential/columns.rs` checks the values.

use crate::support::{Sandbox, repository};

/// What `-Minfo` says of a source.
fn report(source: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox
        .write("s.cuf", source)
        .sh("cuf2cu check --no-gfortran --format=short --flags -Minfo s.cuf")
        .succeeds()
        .stderr
        .clone()
}

/// Of a `!$cuf` loop over `i` with this body.
fn loop_report(body: &str) -> String {
    report(&format!(
        "subroutine s(a, b, at, n)\nreal, device :: a(n, n), b(n, n)\ninteger, device :: at(n)\nreal, device :: own(n), mine(5, n)\n\
         !$cuf kernel do\ndo i = 1, n\n{body}\nend do\nend\n"
    ))
}

/// The variables whose loads a report says are issued early.
fn loaded_early(report: &str) -> Option<&str> {
    report.split_once("The loads of ").and_then(|(_, rest)| rest.split(" are ").next())
}

#[test]
fn an_inner_loop_is_mapped_if_it_runs_along_memory_and_is_proved_independent() {
    for (body, is_mapped) in [
        ("do k = 1, 5; a(k, i) = a(k, i) + b(1, i); end do", true),
        ("t = 1. / i; do k = 1, size(a, 1); a(k, i) = t * b(k, i); end do", true),
        ("t = 1 / own(i); do k = 1, 5; mine(k, i) = t * b(k, i); end do", true),
        ("t = 1 / b(1, i); do k = 1, 5; a(k, i) = t * b(k, i); end do", false),
        ("do k = 1, 5; a(i, k) = b(i, k); end do", false),
        ("do k = 1, 5; a(k, i) = a(k, i) / a(1, i); end do", false),
        ("do k = 1, 5; a(at(k), i) = k; end do", false),
        ("do k = 1, at(i); a(k, i) = 0; end do", false),
        ("t = 0; do k = 1, 5; t = t + b(k, i); a(k, i) = t; end do", false),
    ] {
        let report = loop_report(body);
        assert!(report.contains(if is_mapped { "Mapped i, k to" } else { "Mapped i to" }), "{body}: {report}");
        assert!(!report.contains("warning:"), "{body}: {report}");
    }
}

#[test]
fn an_assignment_to_a_section_is_mapped_like_such_a_loop() {
    for (body, is_mapped) in [
        ("a(:, i) = a(:, i) + at(i) * b(:, i)", true),
        ("mine(:, i) = own(i)", true),
        ("a(:, i) = a(:, i) * b(1, i)", false),
        ("a(:, i) = exp(real(i))", false),
        ("t = i; a(2:4, i) = t", true),
        ("a(i, :) = b(i, :)", false),
        ("a(2:5, i) = a(1:4, i)", false),
        ("a(:, i) = a(:, i) / a(1, i)", false),
        ("a(:at(i), i) = 0", false),
    ] {
        let report = loop_report(body);
        assert!(report.contains(if is_mapped { "Mapped i, element to" } else { "Mapped i to" }), "{body}: {report}");
    }
}

#[test]
fn the_shape_of_a_block_follows_what_neighbouring_iterations_read() {
    for (body, hints) in [
        ("a(i, j) = b(i, j)", "cuf::light>"),
        ("a(i, j) = a(i, j) + b(i + 1, j) - b(i, j)", "cuf::light | cuf::in_place>"),
        ("jm = j - 1; a(i, j) = b(i, j) - b(i, jm)", "cuf::light | cuf::stencil>"),
        ("a(i, j) = b(j, i)", "cuf::light | cuf::turns | cuf::transposed(0)>"),
        ("a(i, j) = a(i, j) + b(j, i)", "cuf::light | cuf::in_place | cuf::transposed(0)>"),
        ("a(i, j) = w(i, j, 1) * w(i, j, 2) + b(j, i)", "cuf::light | cuf::transposed(0)>"),
        ("a(i, j) = w(i, j, 1) + w(i, j, 2) + w(i, j, 3) + w(i, j, 4) + w(i, j, 5)", "cuf::heavy>"),
        ("do m = 1, n; a(i, j) = a(i, j) + b(i, m) * b(m, j); end do", "cuf::heavy | cuf::stencil>"),
        ("do m = 1, 9; w(i, j, m) = v(i - m, j - m, m); end do", "cuf::heavy>"),
        ("a(i, j) = scale", "cuf::light | cuf::starts_late>"),
    ] {
        let source = format!(
            "module m\nreal, constant :: scale\ncontains\nsubroutine s(a, b, v, w, n)\n\
             real(8), device :: a(n, n), b(n, n), v(n, n, 9), w(n, n, 9)\n\
             !$cuf kernel do(2)\ndo j = 1, n\ndo i = 1, n\n{body}\nend do\nend do\nend\nend\n"
        );
        let sandbox = Sandbox::new();
        let run = sandbox.write("s.cuf", &source).sh("cuf2cu preview --cuda s.cuf");
        assert!(run.succeeds().stdout.contains(&format!("2, {hints}")), "{body}: {}", run.stdout);
    }
}

#[test]
fn a_transpose_gets_its_own_tile_and_the_loop_over_its_fields_is_mapped() {
    let fields = |statement: &str| format!("do m = 1, 5; {statement}; end do");
    for (chevrons, body, said) in [
        ("*, *", fields("w(i, j, m) = v(j, i, m)"), "m is mapped unasked"),
        ("*, *", fields("w(i, j, m) = v(i, j, m)"), "Mapped j, i to threads"),
        ("*, *", fields("w(i, j, m) = v(j, i, m) + w(i, j, m - 1)"), "Mapped j, i to threads"),
        ("*, (8, 8)", "w(i, j, 1) = v(j, i, 1)".to_owned(), "in place of the block given"),
        ("(4, 4), (8, 8)", "w(i, j, 1) = v(j, i, 1)".to_owned(), "on the grid and block given"),
        ("*, (8, 8)", "w(i, j, 1) = v(j, i, 1) + threadIdx%x".to_owned(), "on the grid and block given"),
    ] {
        let report = report(&format!(
            "subroutine s(v, w, n)\nuse cudafor\nreal, device :: v(n, n, 5), w(n, n, 0:5)\n\
             !$cuf kernel do(2) <<<{chevrons}>>>\ndo j = 1, n\ndo i = 1, n\n{body}\nend do\nend do\nend\n"
        ));
        assert!(report.contains(said), "{body}: {report}");
    }
}

#[test]
fn a_loop_that_stores_to_several_arrays_tells_its_launch_where() {
    for (body, advice) in [
        ("a(i + 1, j) = 0; b(i, j) = 1", Some("a, {{1, 1}, {0, 0}}")),
        ("do m = 1, 9; w(i, j - 2, m) = m; end do", Some("w, {{1, 0}, {0, -2}, {cuf::no_loop, 1}}")),
        ("w(i, j, 3) = b(j, i)", Some("w, {{1, 0}, {0, 0}, {cuf::no_loop, 3}}")),
        ("a(i, j) = b(i, j)", None),
        ("a(i, j) = a(i, j) + 1; b(i, j) = 1", None),
        ("a(i + n, j) = 0; b(i, j) = 1", None),
        ("a(i, j) = 0; b(i, j) = 1; total = total + 1", None),
    ] {
        let source = format!(
            "subroutine s(a, b, w, n, total)\nreal, device :: a(2 * n, n), b(n, n), w(n, -1:n, 9)\n\
             !$cuf kernel do(2)\ndo j = 1, n\ndo i = 1, n\n{body}\nend do\nend do\nend\n"
        );
        let sandbox = Sandbox::new();
        let run = sandbox.write("s.cuf", &source).sh("cuf2cu translate s.cuf -o out; cat out/s.stubs.cuh");
        let given = run.succeeds().stdout.split_once("align_stores(").and_then(|(_, rest)| rest.split(");").next());
        assert_eq!(given, advice, "{body}: {}", run.stdout);
    }
}

#[test]
fn tables_that_all_threads_read_give_way_when_registers_are_short() {
    let terms: Vec<_> = (1..=8).map(|term| format!("own(k + {term}0) * b(i + {term}, k)")).collect();
    let report = loop_report(&format!("do k = 1, n; a(i, k) = a(i, k) + {}; end do", terms.join(" &\n+ ")));
    assert!(report.contains("The loads of `a`, `b` are issued for 4 trips"), "{report}");
}

#[test]
fn only_elements_that_are_surely_read_are_loaded_before_a_division() {
    for (body, loaded) in [
        ("t = 1 / b(i, 1); a(i, 1) = t * own(i)", Some("`b`, `own`")),
        ("x = b(i, 1); y = b(i, 2); a(i, 1) = sqrt(x); a(i, 2) = y", Some("`x`, `y`")),
        ("a(i, 1) = b(i, 1) / b(i, 2)", None),
        ("t = 1 / b(i, 1); if (i < n) a(i, 1) = t * b(i + 1, 2)", None),
        ("t = 1 / b(i, 1); k = t; a(i, 1) = b(k, 2)", None),
        ("t = 1 / b(i, 1); a(i, 1) = t * b(at(i), 2)", None),
    ] {
        let report = loop_report(body);
        assert_eq!(loaded_early(&report), loaded, "{body}: {report}");
    }
}

#[test]
fn host_dummies_that_are_managed_by_a_flag_may_be_one_array_too() {
    let sandbox = Sandbox::new();
    let source = "subroutine s(a, b, n)\nreal :: a(5, n), b(5, n)\n!$cuf kernel do\n\
                  do i = 1, n; t = b(1, i); do k = 1, 5; a(k, i) = b(k, i) / t; end do; end do\nend\n";
    let run = sandbox
        .write("s.cuf", source)
        .sh("cuf2cu check --no-gfortran --format=short --flags '-Minfo -gpu=managed' s.cuf");
    let report = &run.succeeds().stderr;
    assert!(report.contains("Mapped i to"), "{report}");
}

#[test]
fn only_what_each_trip_surely_reads_and_no_nearby_trip_stores_is_loaded_ahead() {
    for (statement, arrays) in [
        ("a(i, k) = a(i, k - 1) + b(i, k)", Some("`b`")),
        ("a(i, k) = a(i, k) + a(i, k - 1) * b(i, k)", Some("`a`, `b`")),
        ("a(i, k) = a(i, k - 4)", Some("`a`")),
        ("a(i, k) = a(i, k - 3)", None),
        ("t = t + b(i, k); a(i, k) = t", Some("`b`")),
        ("a(i, k) = a(i, k - 1) + merge(b(i, k + 1), 0., k < n)", None),
        ("a(i, at(k)) = a(i, k) + b(i, k)", Some("`b`")),
        ("if (b(i, k) < 0) exit; a(i, k) = a(i, k - 1) + b(i, k)", None),
        ("a(i, k) = b(i, k)", None),
        ("a(i, k) = b(i, k); end do; do k = 1, n; b(i, k) = 0", Some("`b`")),
        ("t = t + b(i, k); end do; do k = 1, n; b(i, k) = t", None),
    ] {
        let report = loop_report(&format!("t = 0; do k = 5, n; {statement}; end do"));
        assert_eq!(loaded_early(&report), arrays, "{statement}: {report}");
    }
}

#[test]
fn a_short_loop_loads_what_it_updates_first_if_the_elements_are_a_stride_apart() {
    for (statement, is_loaded_ahead) in
        [("a(i, k) = a(i, k) + b(i, k)", true), ("a(k, i) = a(k, i) + a(k - 1, i)", false)]
    {
        let report = loop_report(&format!("do k = 2, 6; {statement}; end do"));
        assert_eq!(
            report.contains("The loads of `a` are issued for 5 trips"),
            is_loaded_ahead,
            "{statement}: {report}"
        );
    }
}

#[test]
fn each_variable_of_a_cell_is_loaded_ahead_under_its_own_number() {
    let source = "subroutine s(w, n)\nreal, device :: w(n, n, 2)\n!$cuf kernel do\ndo i = 1, n\n\
                  do k = 1, n; w(i, k, 1) = w(i, k, 2) / w(i, k, 1); end do\nend do\nend\n";
    let sandbox = Sandbox::new();
    let run = sandbox.write("s.cuf", source).sh("cuf2cu preview --cuda s.cuf");
    let cuda = &run.succeeds().stdout;
    assert!(cuda.contains("w(i, k, 1) = w_2_ahead(k) / w_1_ahead(k);"), "{cuda}");
}

#[test]
fn bounds_go_through_device_memory_only_in_the_variants_whose_parameters_they_overflow() {
    let sandbox = Sandbox::new();
    let run = sandbox.copy("fixtures/run/kernel_many_arrays.CUF").sh("cuf2cu preview --cuda *.CUF");
    let (some, every) = run.succeeds().stdout.split_once("void every(").unwrap();
    assert!(some.contains("cuf::spilled_unless_fast<") && !some.contains("cuf::spilled<"), "{some}");
    assert!(every.contains("cuf::spilled<") && !every.contains("cuf::spilled_unless_fast<"), "{every}");
}

#[test]
fn an_object_is_loaded_once_unless_a_store_may_reach_it() {
    for (statement, is_loaded_once) in [
        ("g%u(1) = g%dx", true),
        ("x(1) = g%u(1)", true),
        ("g%p(1) = g%dx", true),
        ("call set(g%u(2))", true),
        ("g%dx = g%u(1)", false),
        ("call set(g%dx); x(1) = g%u(1)", false),
        ("scalar = g%u(1)", false),
        ("counts(1) = g%u(1)", false),
        ("g%p => x", false),
        ("g%u(1) = 1; call threadfence()", false),
    ] {
        let report = report(&format!(
            "module m\ntype grid\nreal :: dx\ninteger :: cells(2)\nreal, allocatable, managed :: u(:)\n\
             real, pointer, device :: p(:)\nend type\ncontains\nattributes(device) subroutine set(y)\ny = 1\nend\n\
             attributes(global) subroutine k(g, x, scalar, counts)\ntype(grid) :: g\nreal, target :: x(9), scalar\n\
             integer :: counts(2)\n{statement}\nend\nend\n"
        ));
        assert_eq!(report.contains("of g are loaded once"), is_loaded_once, "{statement}: {report}");
    }
}

/// The machine code of each function whose name passes a test.
fn functions(listing: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<&str> {
    listing.split("Function : ").skip(1).filter(|code| code.lines().next().is_some_and(&is_wanted)).collect()
}

/// The machine code of a kernel's fast variant.
fn code_of<'a>(listing: &'a str, kernel: &str) -> &'a str {
    functions(listing, |name| name.contains(kernel) && !name.contains("general")).first().expect(kernel)
}

/// A kernel's loads from device memory as `L`, and its stores as `S`, in order.
fn traffic(listing: &str, kernel: &str) -> String {
    let letter = |word: &str| match word.split('.').next() {
        Some("LDG" | "LD") => Some('L'),
        Some("STG" | "ST") => Some('S'),
        _ => None,
    };
    code_of(listing, kernel).split_whitespace().filter_map(letter).collect()
}

/// Of a file of the repository, none of whose kernels may use its stack.
fn machine_code(path: &str) -> String {
    let sandbox = Sandbox::for_gpu().env("TOOLS", repository(".tools/cuobjdump/bin").to_str().unwrap());
    let script = "cuffc -O2 -gpu=cc90 -c *.cuf -o kernels.o; PATH=$TOOLS:$PATH cuobjdump --dump-sass kernels.o";
    let listing = sandbox.copy(path).sh(script).succeeds().stdout.clone();
    assert!(!listing.contains(" STL") && !listing.contains(" LDL"), "a kernel spills, or has a stack frame");
    listing
}

#[test]
#[ignore = "needs cuobjdump, which `make test` gets if micromamba is installed"]
fn the_machine_code_of_sweeps_loads_each_level_once_and_early() {
    let listing = &machine_code("fixtures/run/kernel_sweeps.cuf");
    // Four trips of a nine-point stencil would otherwise load 36 elements of `u`, and four of `d`.
    let strip = traffic(listing, "stencil_sweep");
    assert!(strip.matches('L').count() <= 16, "{strip}");
    // Four levels of three arrays, and the level before of each.
    assert_eq!(traffic(listing, "three_sweeps").matches('L').count(), 15);
    assert!(traffic(listing, "copy_and_clear").starts_with("LLLLSSSS"));
}

#[test]
#[ignore = "needs cuobjdump, which `make test` gets if micromamba is installed"]
fn the_machine_code_of_application_patterns_loads_no_more_than_it_must() {
    let listing = &machine_code("benches/gpu/patterns.cuf");
    assert_eq!(traffic(listing, "collide"), "L".repeat(19) + &"S".repeat(19));
    assert_eq!(traffic(listing, "rusanov"), "L".repeat(10) + &"S".repeat(5));
    let rusanov = code_of(listing, "rusanov");
    assert!(rusanov.rfind(" LDG") < rusanov.find(" MUFU"), "a load waits for a division");
    // Four arrays at four levels.
    assert!(traffic(listing, "thomas").contains(&"L".repeat(16)));
    // For arrays that overlap, the cache is asked instead.
    let general = functions(listing, |name| name.contains("thomas") && name.contains("general"));
    assert!(general.first().expect("a general variant").contains("CCTL.E.PF2"));
    // Six elements at four levels.
    assert!(traffic(listing, "advance").contains(&"L".repeat(24)));
}

#[test]
#[ignore = "needs cuobjdump, which `make test` gets if micromamba is installed"]
fn the_machine_code_of_a_loop_touches_no_memory_before_it_has_waited() {
    for path in ["benches/gpu/solver_patterns.cuf", "fixtures/gpu/loops_back_to_back.cuf"] {
        let listing = machine_code(path);
        let loops = functions(&listing, |name| name.contains("_loop_"));
        assert!(loops.len() >= 6);
        for code in loops {
            let (before, _) = code.split_once("ACQBULK").expect("a wait");
            assert!(
                ![" LDG", " LD.", " STG", " ST.", " ATOM", " RED"].iter().any(|it| before.contains(it)),
                "{before}"
            );
        }
    }
}
