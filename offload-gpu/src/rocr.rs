//! Asks ROCr, AMD's library for HSA, about its cards and their memory.

use crate::{Gpu, Obstacle, Vendor, load_failure};
use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

const AGENT_KIND: c_int = 17;
const KIND_GPU: u32 = 1;
const ISA_NAME_LENGTH: c_int = 0;
const ISA_NAME: c_int = 1;
const POOL_SEGMENT: c_int = 0;
const SEGMENT_GLOBAL: u32 = 0;
const POOL_FLAGS: c_int = 1;
const FINE_GRAINED: u32 = 2;

type Handle = u64;
type Visitor = unsafe extern "C" fn(Handle, *mut Vec<Handle>) -> c_int;

/// One of HSA's GPUs.
struct Agent {
    handle: Handle,
    /// The architectures whose code it runs, its own first.
    archs: Vec<String>,
}

/// Calls a function of ROCr. Each use gives the signature in `hsa.h`, and pointers to live locals.
macro_rules! call {
    ($name:ident($($value:expr => $type:ty),*)) => {{
        let library = Vendor::Amd.library().map_err(missing)?;
        // SAFETY: see above.
        let status = unsafe { library.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name)).map(|f| f($($value),*)) };
        check(stringify!($name), status)?
    }};
}

pub(crate) fn check_usable(gpu: &Gpu, runtime_reads_last_isa: bool) -> Result<(), Obstacle> {
    let agent = agents()?.get(gpu.ordinal as usize);
    let archs = agent.map_or(&[][..], |agent| &agent.archs);
    let (message, help) = match (archs.first(), archs.last()) {
        (Some(own), _) if *own != gpu.arch => (
            format!("ROCr takes it for {own}"),
            "check HSA_OVERRIDE_GFX_VERSION; an older ROCr knows no override for one node",
        ),
        (_, Some(last)) if runtime_reads_last_isa && *last != gpu.arch => (
            format!("LLVM 19 takes it for {last}, which this ROCr lists last, and cannot open it"),
            "run `cargo offload setup --portable --amd` and build with OFFLOAD_LLVM=portable, or run with the ROCr of a ROCm before 6.4",
        ),
        (Some(_), _) => return Ok(()),
        (None, _) => (
            "ROCr does not list it".to_owned(),
            "install a ROCm that supports it, or name a card like it in HSA_OVERRIDE_GFX_VERSION",
        ),
    };
    let help = help.to_owned();
    Err(Obstacle { message, help })
}

/// The ordinal of the GPU whose memory holds `address`.
pub fn amd_gpu_holding(address: *const c_void) -> Option<u32> {
    /// The leading fields of `hsa_amd_pointer_info_t`.
    #[repr(C)]
    #[derive(Default)]
    struct PointerInfo {
        size: u32,
        kind: u32,
        _extent_and_user_data: [usize; 4],
        owner: Handle,
    }
    let find = || -> Result<_, Obstacle> {
        let mut info = PointerInfo {
            size: size_of::<PointerInfo>() as u32,
            ..PointerInfo::default()
        };
        let (agents, none) = (agents()?, ptr::null());
        call!(hsa_amd_pointer_info(address => *const c_void, &mut info => *mut PointerInfo, none => *const c_void, none => *const c_void, none => *const c_void));
        let owns = |agent: &Agent| info.kind != 0 && agent.handle == info.owner;
        Ok(agents.iter().position(owns))
    };
    find().ok().flatten().map(|ordinal| ordinal as u32)
}

/// Host memory that is never freed, in which the processor and every GPU see each other's writes
/// at once.
pub fn share_with_amd_gpus(bytes: usize) -> Result<*mut c_void, Obstacle> {
    let gpus = Vec::from_iter(agents()?.iter().map(|agent| agent.handle));
    let (mut all, mut pools) = (Vec::new(), Vec::new());
    call!(hsa_iterate_agents(collect => Visitor, &mut all => *mut Vec<Handle>));
    for agent in all.into_iter().filter(|agent| !gpus.contains(agent)) {
        call!(hsa_amd_agent_iterate_memory_pools(agent => Handle, collect => Visitor, &mut pools => *mut Vec<Handle>));
    }
    for pool in pools {
        let (mut segment, mut flags, mut memory) = (0, 0, ptr::null_mut());
        call!(hsa_amd_memory_pool_get_info(pool => Handle, POOL_SEGMENT => c_int, &mut segment => *mut u32));
        call!(hsa_amd_memory_pool_get_info(pool => Handle, POOL_FLAGS => c_int, &mut flags => *mut u32));
        if segment == SEGMENT_GLOBAL && flags & FINE_GRAINED != 0 {
            call!(hsa_amd_memory_pool_allocate(pool => Handle, bytes => usize, 0 => u32, &mut memory => *mut *mut c_void));
            call!(hsa_amd_agents_allow_access(gpus.len() as u32 => u32, gpus.as_ptr() => *const Handle, ptr::null() => *const u32, memory => *const c_void));
            return Ok(memory);
        }
    }
    Err(failure("it has no fine-grained host memory"))
}

unsafe extern "C" fn collect(handle: Handle, all: *mut Vec<Handle>) -> c_int {
    // SAFETY: ROCr passes back the pointer that it was given, during that call.
    unsafe { (*all).push(handle) };
    0
}

fn agents() -> Result<&'static [Agent], Obstacle> {
    static AGENTS: OnceLock<Result<Vec<Agent>, Obstacle>> = OnceLock::new();
    AGENTS
        .get_or_init(list_agents)
        .as_deref()
        .map_err(Obstacle::clone)
}

fn list_agents() -> Result<Vec<Agent>, Obstacle> {
    let (mut handles, mut agents) = (Vec::new(), Vec::new());
    call!(hsa_init());
    call!(hsa_iterate_agents(collect => Visitor, &mut handles => *mut Vec<Handle>));
    for handle in handles {
        let (mut kind, mut isas) = (0, Vec::new());
        call!(hsa_agent_get_info(handle => Handle, AGENT_KIND => c_int, &mut kind => *mut u32));
        if kind == KIND_GPU {
            call!(hsa_agent_iterate_isas(handle => Handle, collect => Visitor, &mut isas => *mut Vec<Handle>));
            let archs = isas.into_iter().map(arch_of).collect::<Result<_, _>>()?;
            agents.push(Agent { handle, archs });
        }
    }
    Ok(agents)
}

/// `gfx90a`, from a name such as `amdgcn-amd-amdhsa--gfx90a:xnack-`.
fn arch_of(isa: Handle) -> Result<String, Obstacle> {
    let mut length = 0;
    call!(hsa_isa_get_info_alt(isa => Handle, ISA_NAME_LENGTH => c_int, &mut length => *mut u32));
    let mut name = vec![0; length as usize + 1];
    call!(hsa_isa_get_info_alt(isa => Handle, ISA_NAME => c_int, name.as_mut_ptr() => *mut u8));
    let name = String::from_utf8_lossy(&name);
    let target = name.split_once("--").map_or(&*name, |(_, target)| target);
    Ok(target.chars().take_while(|c| !":\0".contains(*c)).collect())
}

fn missing(reason: &str) -> Obstacle {
    Obstacle {
        message: format!("there is no ROCr, AMD's runtime library ({reason})"),
        help: "install libhsa-runtime64-1 or ROCm, or add ROCm's `lib` folder to LD_LIBRARY_PATH"
            .into(),
    }
}

fn check(function: &str, status: Result<c_int, libloading::Error>) -> Result<(), Obstacle> {
    let reason = match status {
        Ok(0) => return Ok(()),
        Ok(code) => format!("{function} gave error {code:#x}"),
        Err(error) => load_failure(&error),
    };
    Err(failure(&reason))
}

fn failure(reason: &str) -> Obstacle {
    Obstacle {
        message: format!("ROCr fails: {reason}"),
        help: "install a ROCm that supports this card and kernel; `rocminfo` says more".into(),
    }
}
