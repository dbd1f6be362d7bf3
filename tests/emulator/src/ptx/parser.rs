//! Parses PTX that `ptxas` has already accepted.

use super::lexer::{Lexer, Token};
use super::{Function, Initial, Instruction, Module, Operand, Space, Statement, Variable};

type Result<T> = std::result::Result<T, String>;

pub(crate) fn parse(source: &str) -> Result<Module<'_>> {
    let mut parser = Parser(Lexer::new(source));
    let mut module = Module::default();
    while parser.0.token != Token::End {
        parser.item(&mut module)?;
    }
    Ok(module)
}

struct Parser<'a>(Lexer<'a>);

impl<'a> Parser<'a> {
    fn item(&mut self, module: &mut Module<'a>) -> Result<()> {
        match self.peek_word() {
            ".version" | ".target" | ".address_size" => self.0.skip_line(),
            ".visible" | ".weak" | ".extern" | ".common" => _ = self.0.advance(),
            ".section" => self.skip_past(b'}')?,
            ".pragma" => self.skip_past(b';')?,
            ".entry" | ".func" => module.functions.push(self.function()?),
            ".file" => {
                let mut line = Parser(self.0.clone());
                self.0.skip_line();
                line.0.advance();
                let number = line.integer()? as u32;
                if let Token::Text(path) = line.0.token {
                    module.files.insert(number, path);
                }
            }
            ".alias" => {
                self.0.advance();
                let alias = self.word()?;
                self.expect(b',')?;
                module.aliases.push([alias, self.word()?]);
                self.expect(b';')?;
            }
            _ => module.variables.extend(self.declaration()?),
        }
        Ok(())
    }

    fn function(&mut self) -> Result<Function<'a>> {
        let is_kernel = self.word()? == ".entry";
        let results = self.parameters()?;
        let mut function = Function {
            is_kernel,
            results,
            name: self.word()?,
            parameters: self.parameters()?,
            max_threads: None,
            body: None,
        };
        while !self.eat(b';') {
            if self.eat(b'{') {
                function.body = Some(self.body()?);
                break;
            }
            match self.peek_word() {
                ".maxntid" | ".reqntid" => {
                    self.0.advance();
                    let sizes = self.separated(Self::integer)?;
                    function.max_threads = Some(sizes.iter().product::<u64>() as u32);
                }
                // These only guide the assembler.
                ".minnctapersm" | ".maxnctapersm" | ".maxnreg" | ".maxclusterrank" => {
                    self.0.advance();
                    self.integer()?;
                }
                ".noreturn" => _ = self.0.advance(),
                ".pragma" => self.skip_past(b';')?,
                _ => return Err(self.0.error("a function's body")),
            }
        }
        Ok(function)
    }

    fn parameters(&mut self) -> Result<Vec<Variable<'a>>> {
        if !self.eat(b'(') {
            return Ok(Vec::new());
        }
        self.list(b')', |parser| {
            let kind = parser.variable_kind()?;
            parser.variable(&kind)
        })
    }

    fn body(&mut self) -> Result<Vec<Statement<'a>>> {
        let (mut body, mut depth) = (Vec::new(), 0);
        loop {
            match self.0.token {
                Token::Mark(b'{') => {
                    self.0.advance();
                    depth += 1;
                    body.push(Statement::OpenScope);
                }
                Token::Mark(b'}') => {
                    self.0.advance();
                    if depth == 0 {
                        return Ok(body);
                    }
                    depth -= 1;
                    body.push(Statement::CloseScope);
                }
                Token::Mark(b';') => _ = self.0.advance(),
                Token::Word(".pragma") => self.skip_past(b';')?,
                Token::Word(".loc") => {
                    let mut rest = Parser(self.0.clone());
                    self.0.skip_line();
                    rest.0.advance();
                    let (file, line) = (rest.integer()? as u32, rest.integer()? as u32);
                    body.push(Statement::Location { file, line });
                }
                Token::Word(word) if word.starts_with('.') => {
                    body.extend(self.declaration()?.into_iter().map(Statement::Variable));
                }
                _ => body.push(self.label_or_instruction()?),
            }
        }
    }

    fn label_or_instruction(&mut self) -> Result<Statement<'a>> {
        let start = self.0.start;
        let guard = self.eat(b'@').then(|| self.operand()).transpose()?;
        let word = self.word()?;
        if self.eat(b':') {
            match self.peek_word() {
                ".callprototype" | ".calltargets" => self.skip_past(b';')?,
                ".branchtargets" => {
                    self.0.advance();
                    return Ok(Statement::BranchTargets(word, self.list(b';', Self::word)?));
                }
                _ => {}
            }
            return Ok(Statement::Label(word));
        }
        let operands = match self.0.token {
            Token::Mark(b';') => Some(Vec::new()),
            _ => self.separated(Self::operand).ok(),
        };
        let operands = operands.filter(|_| self.0.token == Token::Mark(b';'));
        self.skip_to(b';')?;
        Ok(Statement::Instruction(Instruction {
            span: start..self.0.start,
            guard,
            opcode: word,
            operands,
        }))
    }

    fn declaration(&mut self) -> Result<Vec<Variable<'a>>> {
        let kind = self.variable_kind()?;
        self.list(b';', |parser| parser.variable(&kind))
    }

    /// The directives before a variable's name, as a variable of one element with no name.
    fn variable_kind(&mut self) -> Result<Variable<'a>> {
        let (mut space, mut element, mut alignment, mut lanes) = (None, None, None, 1);
        let mut describes_pointee = false;
        while let Some(directives) = self.peek_word().strip_prefix('.') {
            let before = self.0.clone();
            self.0.advance();
            for directive in directives.split('.') {
                match directive {
                    "ptr" => describes_pointee = true,
                    "align" if describes_pointee => _ = self.integer()?,
                    _ if describes_pointee => {}
                    "align" => alignment = Some(self.integer()? as usize),
                    "global" => space = Some(Space::Global),
                    "const" => space = Some(Space::Const),
                    "shared" => space = Some(Space::Shared),
                    "local" => space = Some(Space::Local),
                    "param" => space = Some(Space::Param),
                    "reg" => space = Some(Space::Register),
                    "v2" => lanes = 2,
                    "v4" => lanes = 4,
                    _ => match size_of_type(directive) {
                        Some(size) => element = Some((directive, size)),
                        None => return Err(before.error("a known directive")),
                    },
                }
            }
        }
        let (Some(space), Some((element, element_size))) = (space, element) else {
            return Err(self.0.error("a declaration"));
        };
        Ok(Variable {
            name: "",
            space,
            element,
            element_size,
            alignment: alignment.unwrap_or(element_size * lanes),
            size: element_size * lanes,
            is_numbered: false,
            initial: Vec::new(),
        })
    }

    fn variable(&mut self, kind: &Variable<'a>) -> Result<Variable<'a>> {
        let mut variable = Variable {
            name: self.word()?,
            is_numbered: self.eat(b'<'),
            initial: Vec::new(),
            ..*kind
        };
        if variable.is_numbered {
            self.skip_past(b'>')?;
        }
        while self.eat(b'[') {
            let length = self.list(b']', Self::integer)?;
            variable.size *= length.first().map_or(0, |length| *length as usize);
        }
        if self.eat(b'=') {
            variable.initial = if self.eat(b'{') {
                self.list(b'}', Self::initial)?
            } else {
                vec![self.initial()?]
            };
            let given = variable.initial.len() * variable.element_size;
            variable.size = variable.size.max(given);
        }
        Ok(variable)
    }

    fn initial(&mut self) -> Result<Initial<'a>> {
        let (mut value, mut mask) = (self.operand()?, u64::MAX);
        if self.eat(b'(') {
            if let Operand::Integer(bits) = value {
                mask = bits;
            }
            // `generic(name)` needs nothing more, since every name stands for a generic address.
            value = self.initial()?.value;
            self.expect(b')')?;
            if let Operand::Name(_, offset) = &mut value {
                *offset = offset.wrapping_add(self.offset()?);
            }
        }
        Ok(Initial { value, mask })
    }

    fn operand(&mut self) -> Result<Operand<'a>> {
        let operand = if self.eat(b'[') {
            let address = Box::new(self.operand()?);
            self.expect(b']')?;
            Operand::Address(address)
        } else if self.eat(b'{') {
            Operand::Vector(self.list(b'}', Self::operand)?)
        } else if self.eat(b'(') {
            Operand::List(self.list(b')', Self::operand)?)
        } else if self.eat(b'!') {
            Operand::Not(self.word()?)
        } else if self.eat(b'-') {
            match self.operand()? {
                Operand::Integer(value) => Operand::Integer(value.wrapping_neg()),
                Operand::Double(bits) => Operand::Double(bits ^ 1 << 63),
                _ => return Err(self.0.error("a number")),
            }
        } else if self.peek_word().starts_with(|c: char| c.is_ascii_digit()) {
            number(self.word()?).ok_or_else(|| self.0.error("a number"))?
        } else {
            Operand::Name(self.word()?, self.offset()?)
        };
        if self.eat(b'|') {
            return Ok(Operand::Pair(Box::new([operand, self.operand()?])));
        }
        Ok(operand)
    }

    fn offset(&mut self) -> Result<u64> {
        if self.eat(b'+') || self.0.token == Token::Mark(b'-') {
            self.integer()
        } else {
            Ok(0)
        }
    }

    fn integer(&mut self) -> Result<u64> {
        match self.operand()? {
            Operand::Integer(value) => Ok(value),
            _ => Err(self.0.error("an integer")),
        }
    }

    fn separated<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(b',') {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn list<T>(&mut self, closer: u8, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.eat(closer) {
            return Ok(Vec::new());
        }
        let items = self.separated(item)?;
        self.expect(closer).map(|()| items)
    }

    fn peek_word(&self) -> &'a str {
        match self.0.token {
            Token::Word(word) => word,
            _ => "",
        }
    }

    fn word(&mut self) -> Result<&'a str> {
        let Token::Word(word) = self.0.token else {
            return Err(self.0.error("a name"));
        };
        self.0.advance();
        Ok(word)
    }

    fn eat(&mut self, mark: u8) -> bool {
        let is_next = self.0.token == Token::Mark(mark);
        if is_next {
            self.0.advance();
        }
        is_next
    }

    fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) {
            return Ok(());
        }
        Err(self.0.error(&format!("`{}`", char::from(mark))))
    }

    fn skip_to(&mut self, mark: u8) -> Result<()> {
        while self.0.token != Token::Mark(mark) {
            if self.0.advance() == Token::End {
                return self.expect(mark);
            }
        }
        Ok(())
    }

    fn skip_past(&mut self, mark: u8) -> Result<()> {
        self.skip_to(mark)?;
        self.expect(mark)
    }
}

fn size_of_type(name: &str) -> Option<usize> {
    match name {
        "pred" => Some(1),
        "f16x2" | "bf16x2" => Some(4),
        _ => Some(
            name.trim_start_matches(['b', 'f', 's', 'u'])
                .parse::<usize>()
                .ok()?
                / 8,
        ),
    }
}

fn number(word: &str) -> Option<Operand<'static>> {
    let word = word.trim_end_matches('U');
    let digits = |skip: usize, radix| u64::from_str_radix(&word[skip..], radix).ok();
    Some(match word.as_bytes() {
        [b'0', b'f' | b'F', ..] => Operand::Single(digits(2, 16)? as u32),
        [b'0', b'd' | b'D', ..] => Operand::Double(digits(2, 16)?),
        [b'0', b'x' | b'X', ..] => Operand::Integer(digits(2, 16)?),
        [b'0', b'b' | b'B', ..] => Operand::Integer(digits(2, 2)?),
        _ if word.contains('.') => Operand::Double(word.parse::<f64>().ok()?.to_bits()),
        [b'0', ..] => Operand::Integer(digits(0, 8)?),
        _ => Operand::Integer(digits(0, 10)?),
    })
}
