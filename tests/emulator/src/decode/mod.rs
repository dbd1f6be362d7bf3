//! Turns PTX into a [`Program`], and gives its variables their memory.

mod access;
mod bits;
mod compare;
mod control;
mod convert;
mod float;
mod function;
mod instruction;
mod integer;
mod types;

use crate::memory::{Memory, Origin};
use crate::program::{Function, Program, SharedVariable, window};
use crate::ptx::{self, Operand, Space, Statement, Variable};
use std::collections::HashMap;
use types::Type;

/// An error is a sentence that says what the emulator does not understand.
type Result<T = ()> = std::result::Result<T, String>;

/// The address of each variable and function of the module.
type Addresses<'a> = HashMap<&'a str, u64>;

/// An instruction that cannot be decoded is no error here. It fails the thread that reaches it.
pub(crate) fn load(text: &str, memory: &mut Memory, gpu: usize) -> Result<Program> {
    let text = &ptx::link(text)?;
    let module = ptx::parse(text)?;
    let files = module.files.iter();
    let mut loader = Loader {
        program: Program {
            text: text.to_owned(),
            files: files.map(|(id, path)| (*id, (*path).into())).collect(),
            ..Program::default()
        },
        addresses: Addresses::new(),
        memory,
        gpu,
    };

    let mut functions: Vec<&ptx::Function<'_>> = Vec::new();
    let mut indices = HashMap::new();
    for function in &module.functions {
        let index = *indices.entry(function.name).or_insert(functions.len());
        if index == functions.len() {
            functions.push(function);
        } else if function.body.is_some() {
            functions[index] = function;
        }
        let address = window::address_of(window::FUNCTIONS, window::FUNCTION_STRIDE, index);
        loader.addresses.insert(function.name, address);
    }
    for [alias, name] in &module.aliases {
        loader.addresses.insert(alias, loader.address_of(name)?);
    }

    // One variable may start with the address of a later one.
    for variable in &module.variables {
        let address = loader.place(variable)?;
        loader.addresses.insert(variable.name, address);
    }
    for variable in &module.variables {
        loader.initialize(variable, loader.addresses[variable.name])?;
    }
    for function in functions {
        let function = loader.function(function)?;
        loader.program.functions.push(function);
    }
    Ok(loader.program)
}

struct Loader<'a, 'm> {
    program: Program,
    addresses: Addresses<'a>,
    memory: &'m mut Memory,
    gpu: usize,
}

impl<'a> Loader<'a, '_> {
    fn function(&mut self, function: &'a ptx::Function<'a>) -> Result<Function> {
        let mut statics = Vec::new();
        for statement in function.body.iter().flatten() {
            if let Statement::Variable(variable) = statement
                && matches!(variable.space, Space::Global | Space::Const | Space::Shared)
            {
                let address = self.place(variable)?;
                self.initialize(variable, address)?;
                statics.push(address);
            }
        }
        function::decode(function, &statics, &self.addresses, &mut self.program)
    }

    fn address_of(&self, name: &str) -> Result<u64> {
        let address = self.addresses.get(name).copied();
        address.ok_or_else(|| format!("`{name}` is not declared"))
    }

    fn place(&mut self, variable: &Variable<'_>) -> Result<u64> {
        let name = variable.name.to_owned();
        match variable.space {
            Space::Global | Space::Const => {
                let address = self
                    .memory
                    .allocate(self.gpu, Origin::Variable, variable.size);
                let address = address.ok_or_else(|| format!("there is no room for `{name}`"))?;
                self.program.variables.push((name, address));
                Ok(address)
            }
            Space::Shared => {
                let shared = &mut self.program.shared;
                let size = Some(variable.size).filter(|size| *size != 0);
                // All arrays of open length are the launch's dynamic shared memory.
                let same = shared.iter().position(|it| it.size.or(size).is_none());
                let index = same.unwrap_or_else(|| {
                    shared.push(SharedVariable { name, size });
                    shared.len() - 1
                });
                if index as u64 * window::SHARED_STRIDE > u32::MAX.into() {
                    return Err("there are too many shared variables".into());
                }
                Ok(window::address_of(
                    window::SHARED,
                    window::SHARED_STRIDE,
                    index,
                ))
            }
            _ => Err(format!("`{name}` cannot be outside a function")),
        }
    }

    fn initialize(&mut self, variable: &Variable<'_>, address: u64) -> Result {
        if variable.space == Space::Shared || variable.size == 0 {
            return Ok(());
        }
        let mut bytes = Vec::with_capacity(variable.size);
        let element = Type::named(variable.element);
        for initial in &variable.initial {
            let value = match &initial.value {
                Operand::Name(name, offset) => self.address_of(name)?.wrapping_add(*offset),
                other => (element.and_then(|element| element.literal(other)))
                    .ok_or_else(|| format!("`{}` has an unknown first value", variable.name))?,
            };
            let value = (value & initial.mask) >> initial.mask.trailing_zeros();
            bytes.extend(&value.to_le_bytes()[..variable.element_size]);
        }
        // PTX promises zeros in what is left.
        bytes.resize(variable.size, 0);
        let memory = self.memory.bytes(self.gpu, address, variable.size);
        memory
            .map_err(|fault| fault.message)?
            .copy_from_slice(&bytes);
        Ok(())
    }
}
