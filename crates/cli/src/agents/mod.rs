//! What lets agents use the board unprompted: set-up, the brief, the gate, supervision, hooks and MCP.

pub mod brief;
pub mod capture;
pub mod children;
pub mod doctor;
pub mod exclusive;
pub mod frame;
pub mod gate;
pub mod holds;
pub mod hook;
pub mod judged;
pub mod mcp;
pub mod note;
pub mod setup;
pub mod sweep;
