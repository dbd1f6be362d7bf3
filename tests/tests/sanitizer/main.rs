//! The sanitizer finds each mistake at its line, and nothing in correct code.

mod corpus;
