//! Makes the jumps in Go's functions direct, which changes no result.
//!
//! A goroutine must be able to resume in the middle of a function. So each function begins with a
//! `br_table` on its first parameter, inside a loop, and Go sends every jump through it:
//!
//! ```text
//! loop
//!   block block ...  local.get 0  br_table ...  end
//!   ...  i32.const LABEL  local.set 0  br LOOP  ...
//! ```
//!
//! That costs a fuel check and an indirect branch, which the processor cannot predict in code that
//! runs once. A jump forward can leave the block that the table names, with no detour.

use anyhow::Result;
use wasm_encoder::{CodeSection, InstructionSink};
use wasmparser::{BlockType, CodeSectionReader, FunctionBody, Operator, OperatorsReader};

/// The parameter that holds the label to go on at.
const LABEL: u32 = 0;

/// The start of a function. Its blocks and loops are numbered from the outermost.
struct Dispatch {
    /// The loop that a jump goes to in order to reach the table.
    restart: Option<u32>,
    /// How many blocks are around the table.
    depth: u32,
    /// By label, the block whose end it is. The last is for all further labels.
    targets: Vec<u32>,
    /// Where `local.get` is in the module.
    offset: usize,
}

pub fn shorten(code: CodeSectionReader) -> Result<CodeSection> {
    let mut section = CodeSection::new();
    for body in code {
        section.raw(&shorten_in(&body?)?);
    }
    Ok(section)
}

fn shorten_in(body: &FunctionBody) -> Result<Vec<u8>> {
    let mut operators = body.get_operators_reader()?;
    let Some(dispatch) = Dispatch::read(&mut operators)? else {
        return Ok(body.as_bytes().to_vec());
    };
    let start = body.range().start;
    let mut copied = dispatch.offset - start;
    let mut output = body.as_bytes()[..copied].to_vec();
    // A call begins at the first label, and needs no table either.
    let to_first = dispatch.depth - 1 - dispatch.target(0);
    InstructionSink::new(&mut output).local_get(LABEL).i32_eqz().br_if(to_first);

    let mut depth = dispatch.depth;
    // Of the blocks around the table, those that have not ended.
    let mut open = dispatch.depth;
    let mut before = [Operator::Nop, Operator::Nop];
    while !operators.eof() {
        let (operator, offset) = operators.read_with_offset()?;
        match (&before, &operator) {
            (.., Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. }) => {
                depth += 1
            }
            // Go has no exceptions, whose blocks are not counted here.
            (.., Operator::Try { .. } | Operator::TryTable { .. }) => {
                return Ok(body.as_bytes().to_vec());
            }
            (.., Operator::End) => {
                depth = depth.saturating_sub(1);
                open = open.min(depth);
            }
            (
                [Operator::I32Const { value }, Operator::LocalSet { local_index: LABEL }],
                Operator::Br { relative_depth },
            ) if dispatch
                .restart
                .is_some_and(|restart| block_at(depth, *relative_depth) == Some(restart)) =>
            {
                let target = dispatch.target(value.cast_unsigned());
                if target < open {
                    output.extend(&body.as_bytes()[copied..offset - start]);
                    InstructionSink::new(&mut output).br(depth - 1 - target);
                    copied = operators.original_position() - start;
                }
            }
            _ => {}
        }
        let [_, last] = before;
        before = [last, operator];
    }
    output.extend(&body.as_bytes()[copied..]);
    Ok(output)
}

/// The block that a branch names, from within this many. `None` stands for the function's own.
fn block_at(depth: u32, relative_depth: u32) -> Option<u32> {
    depth.checked_sub(relative_depth)?.checked_sub(1)
}

impl Dispatch {
    /// `None` for a function that begins in any other way.
    fn read(operators: &mut OperatorsReader) -> Result<Option<Self>> {
        let mut restart = None;
        let mut depth = 0;
        let offset = loop {
            match operators.read_with_offset()? {
                // Go first copies the stack pointer into a local.
                (Operator::GlobalGet { .. } | Operator::LocalSet { .. }, _) if depth == 0 => {
                    continue;
                }
                (Operator::Block { blockty: BlockType::Empty }, _) => {}
                (Operator::Loop { blockty: BlockType::Empty }, _) => restart = Some(depth),
                (Operator::LocalGet { local_index: LABEL }, offset) => break offset,
                _ => return Ok(None),
            }
            depth += 1;
        };
        let Operator::BrTable { targets: table } = operators.read()? else { return Ok(None) };
        let mut targets = Vec::new();
        for relative_depth in table.targets().chain([Ok(table.default())]) {
            match block_at(depth, relative_depth?) {
                Some(target) if Some(target) > restart => targets.push(target),
                _ => return Ok(None),
            }
        }
        Ok(Some(Self { restart, depth, targets, offset }))
    }

    fn target(&self, label: u32) -> u32 {
        self.targets[(label as usize).min(self.targets.len() - 1)]
    }
}

#[cfg(test)]
mod tests {
    use wasmparser::{Parser, Payload};

    use super::*;

    /// The body of a function with these instructions, before and after.
    fn bodies(instructions: &str) -> [Vec<u8>; 2] {
        let text =
            format!("(module (global i32 i32.const 0) (func (param i32 i32) {instructions}))");
        let module = wat::parse_str(text).unwrap();
        wasmparser::validate(&module).unwrap();
        let body = Parser::new(0).parse_all(&module).find_map(|payload| match payload {
            Ok(Payload::CodeSectionEntry(body)) => Some(body),
            _ => None,
        });
        let body = body.unwrap();
        [body.as_bytes().to_vec(), shorten_in(&body).unwrap()]
    }

    /// Labels 0 and 1 are the first part, 2 is the second, and any other is the third.
    fn function(entry: &str, [from_first, from_if, from_second]: [&str; 3]) -> String {
        format!(
            "global.get 0  local.set 1
             block  loop $restart  block $third  block $second  block $first
               {entry}  local.get 0  br_table $first $first $second $third
             end
               local.get 1  if  i32.const 9  local.set 0  {from_if}  end
               i32.const 2  local.set 0  {from_first}
             end
               local.get 1  if  i32.const 2  local.set 0  br $restart  end
               local.get 1  if  i32.const 1  local.set 0  br $restart  end
               local.get 1  if  i32.const 3  local.set 1  br $restart  end
               local.get 1  if  i32.const 3  local.set 0  br 1  end
               i32.const 3  local.set 0  {from_second}
             end
               block  block  i32.const 3  local.set 0  br $restart  end  end
             end  end"
        )
    }

    #[test]
    fn calls_and_jumps_forward_skip_the_table_and_all_else_stays() {
        let [_, shortened] = bodies(&function("", ["br $restart"; 3]));
        let entry = "local.get 0  i32.eqz  br_if $first";
        let [expected, _] = bodies(&function(entry, ["br $second", "br $third", "br $third"]));
        assert_eq!(shortened, expected);
    }

    #[test]
    fn a_function_of_another_shape_stays() {
        for instructions in [
            "",
            "loop  local.get 0  drop  i32.const 0  local.set 0  br 0  end",
            "loop  block  local.get 1  br_table 0  end  i32.const 0  local.set 0  br 0  end",
            "loop  block  local.get 0  br_table 0 1  end  end",
            "loop  block  local.get 0  br_table 0  end  try_table  end  end",
            "loop  global.get 0  local.set 0  block  local.get 0  br_table 0  end  end",
        ] {
            let [before, after] = bodies(instructions);
            assert_eq!(before, after, "{instructions}");
        }
    }
}
