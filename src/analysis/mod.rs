//! Answers every question about what code does, and says the worst when it does not know.
//!
//! Invariant: it only reads the IR. Each answer is built on those before it in this table.
//!
//! | Question | Where |
//! |---|---|
//! | Which part of which variable does a designator name? May two be one storage? | `place`, `aliases` |
//! | Do an array's elements lie next to one another? | `contiguity` |
//! | Which variables does a routine need, and what does it call? | `routine`, `calls` |
//! | What can run after what? | `control_flow` |
//! | What does a statement read, write and surely set? And a call? | `effects`, `summary`, through [`Analysis`] |
//! | Can a place be read before it is set? | `flow`, and `paths` for the paths that can really be taken |
//! | May the host read a place afterwards? | `liveness` |
//! | Is a scalar a reduction? Do iterations depend on one another? | `reduction`, `dependence` |
//! | Can iterations be proved not to? | `independence`, and `linearised` for `a(i + j*nx)` |
//! | How many trips of a serial loop lie between a store and a load? | `distance` |
//! | Can a kernel change the bytes of an object? | `objects` |
//! | Is an operation costly? | `cost` |

mod access;
mod affine;
mod aliases;
mod calls;
mod context;
mod contiguity;
mod control_flow;
mod cost;
mod dependence;
mod distance;
mod effects;
mod flow;
mod independence;
mod inline;
mod jumps;
mod linearised;
mod liveness;
mod mapping;
mod objects;
mod paths;
mod place;
mod polynomial;
mod reduction;
mod routine;
mod summary;

pub use access::{Access, Behaviour, Effects, Mode, Route};
pub use affine::Affine;
pub use aliases::{may_alias, may_have_other_names, surely_aliases};
pub use calls::{
    VisibleBodies, calls, dummies_of_body, each_expr, own_symbols, routine_has_clause, scope_exprs, visible_body,
};
pub use context::{Analysis, Summaries};
pub use contiguity::{contiguity, keeps_contiguity};
pub use control_flow::ENTRY;
pub use cost::is_costly;
pub use dependence::{Dependence, proven_dependences};
pub use distance::{Distance, SerialLoop};
pub use flow::Flow;
pub use independence::Independence;
pub use inline::Inliner;
pub use jumps::{holds_jump, is_left_early, jump_targets, jumps_out};
pub use liveness::Liveness;
pub use mapping::{Mappable, holds_directive};
pub use objects::{Stores, component_of_element};
pub use paths::{Paths, UnsetAccess};
pub use place::Place;
pub use reduction::{find_reduction, is_idempotent_flag};
pub use routine::Routine;
