//! Generated bindings. The workspace's lints apply to them, as a user's would.

/// The kernels as a debug build has them.
#[forbid(unsafe_code)]
pub mod copying {
    offload_runtime::include_kernels!("copying");
}

/// The kernels as a release build has them.
pub mod in_place {
    offload_runtime::include_kernels!("in_place");

    /// Has the name of a parameter, which must not become a pattern.
    #[allow(non_upper_case_globals)]
    pub const n: usize = 0;
}

/// Functions whose types are hard to bind.
#[deny(unsafe_code, clippy::pedantic)]
pub mod raw {
    offload_runtime::include_kernels!("raw");
}
