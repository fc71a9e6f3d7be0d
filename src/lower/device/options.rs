//! The flags that change the device code.

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The output follows Fortran's line numbers anyway.
    pub line_markers: bool,
}
