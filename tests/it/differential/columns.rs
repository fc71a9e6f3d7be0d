//! Random loops down the columns of three arrays, of the kinds that the optimiser unrolls, loads ahead or maps.
//!
//! Each case is called with arrays that lie apart, with one array twice, and with sections that overlap. Some kernels
//! keep a column in a local array, and some reach their arrays as the components of two objects, which may be one.

use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;

const DRIVER: &str = "
  subroutine fill()
    integer :: n
    host = reshape([(mod(n * n, 1013), n = 1, size(host))], shape(host))
    work = host
  end subroutine

  subroutine to_objects()
    one%u = host(:, :, 1); one%v = host(:, :, 2); two%u = host(:, :, 3)
  end subroutine

  subroutine from_objects()
    !@cuf if (cudaDeviceSynchronize() /= 0) error stop
    host(:, :, 1) = one%u; host(:, :, 2) = one%v; host(:, :, 3) = two%u
    work = host
  end subroutine

  subroutine show(number, run)
    integer :: number, run, n
    host = work
    print *, number, run, 0, sum(int(reshape(host, [size(host)]), 8) * [(n, n = 1, size(host))])
    call fill()
  end subroutine
end program
";

pub fn program(seed: u64, numbers: Range<u64>) -> String {
    let (mut procedures, mut calls) = (String::new(), String::new());
    for number in numbers {
        let mut case = Case::new(Rng::with_seed(seed << 32 | number));
        procedures += &case.procedure(number);
        let shifted = if case.is_transposed { "work(2:, :, 1)" } else { "work(:, 2:, 1)" };
        let launch = if case.is_kernel { " LAUNCH" } else { "" };
        let apart = ["work(:, :, 1)", "work(:, :, 2)", "work(:, :, 3)"];
        let runs = [apart, apart, [apart[0], apart[1], apart[0]], [apart[0], shifted, apart[2]]];
        for (run, [a, b, c]) in runs.into_iter().enumerate() {
            let last = case.random.i32(6..=26);
            let call = |arguments: &str| format!("call case{number}{launch} ({arguments}, 8, {last})");
            let statements = match case.storage {
                Storage::Components => {
                    let objects = if run < 2 { "one, two" } else { "one, one" };
                    format!("call to_objects(); {}; call from_objects()", call(objects))
                }
                Storage::Dummies | Storage::Local => call(&format!("{a}, {b}, {c}")),
            };
            writeln!(calls, "  {statements}; call show({number}, {run})").unwrap();
        }
    }
    format!(
        "! flags: -cuda\n#ifdef _CUDA\n#define LAUNCH <<<1, 5>>>\n#define MANAGED , managed\n#else\n#define LAUNCH\n#define MANAGED\n#endif\n\
         module cases\n  !@cuf use cudafor\n  implicit none\n  type :: pair\n    integer, allocatable MANAGED :: u(:, :), v(:, :)\n\
         \x20 end type\ncontains\n{procedures}end module\n\n\
         program main\n  use cases\n  integer :: host(34, 34, 3), work(34, 34, 3)\n  !@cuf attributes(device) :: work\n\
         \x20 type(pair), allocatable MANAGED :: one, two\n  allocate(one, two)\n\
         \x20 allocate(one%u(34, 34), one%v(34, 34), two%u(34, 34))\n  call fill()\n{calls}contains{DRIVER}"
    )
}

/// Where the arrays that the statements call `a`, `b` and `c` are.
#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Dummies,
    /// The thread's column of `b` is a local array.
    Local,
    Components,
}

struct Case {
    random: Rng,
    storage: Storage,
    is_kernel: bool,
    /// The inner loop runs along the first subscript.
    is_transposed: bool,
    /// Neither a scalar nor an array carries a value from trip to trip, unless two arrays are one.
    is_independent: bool,
}

impl Case {
    fn new(mut random: Rng) -> Case {
        let (is_kernel, is_transposed) = (random.bool(), random.bool());
        let choices = [Storage::Dummies, Storage::Local, Storage::Components];
        let storage = if is_kernel { choices[random.usize(..3)] } else { Storage::Dummies };
        let is_independent = is_transposed && !is_kernel && random.u8(..3) > 0;
        Case { random, storage, is_kernel, is_transposed, is_independent }
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    fn procedure(&mut self, number: u64) -> String {
        let mut column = "    t = i\n".to_owned() + &self.inner_loop();
        if !self.is_independent {
            column += &if self.random.bool() { self.inner_loop() } else { String::new() };
            let kept = self.pick(&["t", "t + k"]);
            column += &format!("    {} = {kept}\n", self.element("c", "1"));
        }
        if self.storage == Storage::Local {
            let given = if self.is_transposed { "b(:33, i)" } else { "b(i, :33)" };
            column = format!("    own = {given}\n{column}    {} = mod(sum(own), 1009)\n", self.element("c", "2"));
        }
        let (dummies, declared) = match self.storage {
            Storage::Components => ("x, y", "type(pair) :: x, y"),
            _ => ("a, b, c", "integer :: a(:, :), b(:, :), c(:, :)\n  !@cuf attributes(device) :: a, b, c"),
        };
        let (prefix, body) = if self.is_kernel {
            let start = "#ifdef _CUDA\n  i = threadIdx%x\n#else\n  do i = 1, 5\n#endif\n";
            (
                "#ifdef _CUDA\nattributes(global) &\n#endif\n",
                format!("{start}{column}#ifndef _CUDA\n  end do\n#endif\n"),
            )
        } else {
            ("", format!("  !$cuf kernel do <<<*, *>>>\n  do i = 1, 5\n{column}  end do\n"))
        };
        format!(
            "{prefix}subroutine case{number}({dummies}, first, last)\n  {declared}\n  integer :: i, k, t, own(33)\n\
             \x20 integer, value :: first, last\n{body}end subroutine\n"
        )
    }

    fn inner_loop(&mut self) -> String {
        let bounds = self.pick(&[
            "first, last",
            "first, last",
            "last, first, -1",
            "first, last, 2",
            "last, first, -3",
            "8, 19",
            "8, 19",
            "19, 8, -1",
            "8, 12",
        ]);
        let statements: String = (0..self.random.usize(1..=3)).map(|_| self.statement()).collect();
        format!("    do k = {bounds}\n{statements}    end do\n")
    }

    fn statement(&mut self) -> String {
        let targets: &[&str] = if self.is_independent { &["a", "c"] } else { &["a", "a", "b", "c", "t"] };
        let (target, [x, y]) = (self.operand(targets), [(); 2].map(|()| self.operand(&["a", "a", "b", "c", "t"])));
        let guard = match self.random.u8(..5) {
            0 => format!("if (mod({}, 3) > 0) ", self.operand(&["a", "b", "c", "t"])),
            _ => String::new(),
        };
        format!("      {guard}{target} = mod({x} + 3 * {y} + k, 1009)\n")
    }

    fn operand(&mut self, names: &[&str]) -> String {
        let name = self.pick(names);
        let level = match name {
            "t" => return name.to_owned(),
            "a" | "c" if self.is_independent => "k",
            _ => self.pick(&["k", "k", "k", "k", "k - 1", "k - 1", "k + 1", "k - 3", "k - 4", "k + 5", "12", "34 - k"]),
        };
        self.element(name, level)
    }

    fn element(&self, array: &str, level: &str) -> String {
        let array = match (self.storage, array) {
            (Storage::Local, "b") => return format!("own({level})"),
            (Storage::Components, "a") => "x%u",
            (Storage::Components, "b") => "x%v",
            (Storage::Components, _) => "y%u",
            _ => array,
        };
        if self.is_transposed { format!("{array}({level}, i)") } else { format!("{array}(i, {level})") }
    }
}
