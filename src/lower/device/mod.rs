//! Turns checked device code into a tree in the shape of CUDA C++.
//!
//! Invariant: whatever is in the tree computes what the Fortran says; anything else has been refused with a located
//! error. Everything is decided here, so the emitter only lays the tree out.

mod body;
mod call;
mod choice;
mod comments;
mod constant;
mod constructs;
mod context;
mod control;
mod declare;
mod designator;
mod errors;
mod expr;
mod external;
mod frame;
mod function;
mod gang;
mod gang_work;
mod given;
mod heap;
mod hints;
mod inquiry;
mod intrinsic;
mod kernel;
mod layout;
mod lifetimes;
mod linkage;
mod loads;
mod loop_notes;
mod loops;
mod lowerer;
mod names;
mod nest;
mod operators;
mod options;
mod parameters;
mod pointer;
mod receive;
mod representation;
mod requirements;
mod signature;
mod sites;
mod sizes;
mod stack;
mod stack_budget;
mod stmt;
mod storage;
mod stored_row;
mod strips;
mod structs;
mod stub;
mod temporary;
mod thread;
mod traffic;
mod types;
mod unit;
mod usage;
mod variables;
mod variant;

pub use options::Options;
pub use unit::{file, header, header_name};
