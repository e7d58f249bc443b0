//! Reads blocks, statements and values.

use super::{Parser, constant};
use crate::ir::{
    Address, Atomic, Base, Binary, Block, Collective, Combiner, Counted, Definition, Destination, Factors, Fence,
    Intrinsic, Label, Op, Operands, Orientation, Primitive, Query, Statement, Step, Team, Unroll, ValueId,
};

const BINARIES: [Binary; 18] = {
    use Binary::*;
    [Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max, Eq, Ne, Lt, Le, Gt, Ge]
};
const COMBINERS: [Combiner; 9] = {
    use Combiner::*;
    [Plus, Multiplies, Minimum, Maximum, BitAnd, BitOr, BitXor, LogicalAnd, LogicalOr]
};
const TEAMS: [Team; 2] = [Team::Group, Team::SubGroup];

impl Parser<'_> {
    /// The one value for a constant, a parameter or a query.
    pub(super) fn global(&mut self, ty: Primitive, op: Op) -> ValueId {
        let definition = Definition { ty, lanes: 1, op, name: None };
        let known = self.program.values.handles().find(|&value| self.program[value] == definition);
        known.unwrap_or_else(|| self.program.values.push(definition))
    }

    pub(super) fn value(&mut self) -> ValueId {
        if self.tokens.peek().starts_with('%') {
            self.named('%')
        } else if let Some((ty, leaf)) = constant(self.tokens.peek()) {
            self.tokens.next();
            self.global(ty, Op::Constant(leaf))
        } else if self.tokens.eat("dead") {
            self.program.values.push(Definition { ty: Primitive::USIZE, lanes: 1, op: Op::Counter, name: None })
        } else {
            let query = self.query();
            self.global(Primitive::USIZE, Op::Query(query))
        }
    }

    fn value_after(&mut self, token: &str) -> ValueId {
        self.tokens.expect(token);
        self.value()
    }

    pub(super) fn values(&mut self) -> Operands {
        self.list(["(", ")"], Self::value).into()
    }

    fn query(&mut self) -> Query {
        use Query::*;
        if self.tokens.eat("extent") {
            self.tokens.expect("(");
            let resource = self.named('@');
            self.tokens.expect(",");
            let dimension = self.tokens.number();
            self.tokens.expect(")");
            return Extent { resource, dimension };
        }
        for query in [Range, GlobalId, LocalId, LocalRange, GroupId, GroupRange] {
            if self.tokens.eat_variant(&[query(0)]).is_some() {
                return query(self.tokens.number_in_brackets());
            }
        }
        let of_groups = self.tokens.eat_variant(&[IdsPerItem, LocalLinearId, GroupSize, GroupLinearId, HasWarpgroups]);
        let of_sub_groups = [SubGroupMaxSize, SubGroupCount, SubGroupId, SubGroupLocalId, SubGroupSize];
        of_groups.or_else(|| self.tokens.eat_variant(&of_sub_groups)).unwrap_or_else(|| self.tokens.fail("a value"))
    }

    pub(super) fn binary(&mut self) -> Binary {
        self.tokens.variant(&BINARIES)
    }

    /// `%name: type`. It stays a counter unless it is given an operation.
    fn new_value(&mut self) -> ValueId {
        let name = self.declare(self.program.values.len());
        self.tokens.expect(":");
        let (ty, lanes) = self.ty();
        self.program.values.push(Definition { ty, lanes, op: Op::Counter, name })
    }

    pub(super) fn block(&mut self) -> Block {
        self.tokens.expect("{");
        let mut block = Block::new();
        while !self.tokens.eat("}") {
            block.push(self.statement());
        }
        block
    }

    fn statement(&mut self) -> Statement {
        if self.tokens.peek().starts_with('%') {
            let value = self.new_value();
            self.tokens.expect("=");
            self.program[value].op = self.op();
            return Statement::Let(value);
        }
        if self.tokens.peek().starts_with('\'') {
            let label = self.program.labels.push(Destination);
            self.declare(label.index());
            self.tokens.expect(":");
            return if self.tokens.eat("block") {
                Statement::Labelled(label, self.block())
            } else {
                self.a_loop(label)
            };
        }
        match self.tokens.next() {
            "store" => Statement::Store(self.address(), self.value_after(",")),
            "if" => {
                let condition = self.value();
                let then = self.block();
                let otherwise = if self.tokens.eat("else") { self.block() } else { Block::new() };
                Statement::If(condition, then, otherwise)
            }
            "return" => Statement::Break(Label::ENTRY),
            "break" => Statement::Break(self.named('\'')),
            "report" => Statement::Report(self.named('!'), self.values()),
            "barrier" => Statement::Barrier(self.tokens.variant(&TEAMS), self.optional_location()),
            "fence" => {
                let flags = self.list(["(", ")"], |parser| parser.tokens.next());
                let has = |flag| flags.contains(&flag);
                Statement::Fence(Fence {
                    device_wide: has("device_wide"),
                    acquires: has("acquires"),
                    releases: has("releases"),
                })
            }
            "comment" => Statement::Comment(self.tokens.string()),
            "await_copies" => Statement::AwaitCopies(self.tokens.number()),
            "source" => Statement::At(self.location()),
            other => self.tokens.fail(&format!("a statement, not `{other}`,")),
        }
    }

    fn a_loop(&mut self, label: Label) -> Statement {
        let counted = if self.tokens.eat("for") {
            Some(Counted { counter: self.new_value(), start: self.value_after("in"), end: self.value_after("..") })
        } else {
            self.tokens.expect("loop");
            None
        };
        let unroll = if !self.tokens.eat("unroll") {
            Unroll::Auto
        } else if self.tokens.peek() == "(" {
            Unroll::By(self.tokens.number_in_brackets())
        } else {
            Unroll::Fully
        };
        Statement::Loop { label, counted, unroll, body: self.block() }
    }

    fn op(&mut self) -> Op {
        if let Some(op) = self.tokens.eat_variant(&BINARIES) {
            return Op::Binary(op, self.value(), self.value_after(","));
        }
        match self.tokens.next() {
            "not" => Op::Not(self.value()),
            "negate" => Op::Negate(self.value()),
            "cast" => Op::Cast(self.value()),
            "bits" => Op::Bits(self.value()),
            "any_lane" => Op::AnyLane(self.value()),
            "launch_failed" => Op::LaunchFailed,
            "uniform" => Op::Uniform(self.tokens.variant(&TEAMS), self.value()),
            "agreed" => Op::Agreed(self.tokens.variant(&TEAMS), self.value(), self.optional_location()),
            "promised" => Op::Promised(self.value()),
            "no_overflow" => Op::NoOverflow(self.binary(), self.value(), self.value_after(",")),
            "fits" => Op::Fits(self.binary(), self.value(), self.value_after(",")),
            "select" => Op::Select(self.value(), self.value_after(","), self.value_after(",")),
            "pack" => Op::Pack(self.values()),
            "load" => Op::Load(self.address()),
            "call" => {
                let intrinsic = Intrinsic::ALL.iter().find(|intrinsic| self.tokens.eat(intrinsic.name()));
                Op::Call(*intrinsic.unwrap_or_else(|| self.tokens.fail("an intrinsic")), self.values())
            }
            "lane" => {
                let vector = self.value();
                self.tokens.expect(",");
                Op::Lane(vector, self.tokens.number())
            }
            "check" => {
                let holds = self.value();
                self.tokens.expect("else");
                Op::Check { holds, site: self.named('!'), details: self.values() }
            }
            "atomic" => {
                let plain = self.tokens.eat_variant(&[Atomic::Load, Atomic::Swap, Atomic::CompareExchange]);
                let atomic = plain.unwrap_or_else(|| Atomic::Update(self.binary()));
                let operands = self.values();
                Op::Atomic(atomic, self.address(), operands)
            }
            "collective" => {
                Op::Collective(self.tokens.variant(&TEAMS), self.collective(), self.values(), self.optional_location())
            }
            other => self.tokens.fail(&format!("an operation, not `{other}`,")),
        }
    }

    fn collective(&mut self) -> Collective {
        for collective in [Collective::Reduce, Collective::InclusiveScan, Collective::ExclusiveScan] {
            if self.tokens.eat_variant(&[collective(Combiner::Plus)]).is_some() {
                return collective(self.tokens.variant(&COMBINERS));
            }
        }
        let factors = [Factors::F16, Factors::Bf16, Factors::I8, Factors::Tf32];
        if self.tokens.eat("multiply") {
            return Collective::Multiply(self.tokens.variant(&factors));
        }
        if self.tokens.eat("multiply_row") {
            let factors = self.tokens.variant(&factors);
            let orientation = self.tokens.variant(&[Orientation::Plain, Orientation::Transposed]);
            return Collective::MultiplyRow(factors, orientation);
        }
        use Collective::{Ballot, Broadcast, Fragments, Shuffle, TransposedFragments};
        self.tokens.variant(&[Shuffle, Broadcast, Ballot, Fragments, TransposedFragments])
    }

    fn address(&mut self) -> Box<Address> {
        let is_variable = self.tokens.peek().starts_with('$');
        let base = if is_variable { Base::Variable(self.named('$')) } else { Base::Resource(self.named('@')) };
        let index = if self.tokens.peek() == "[" { self.list(["[", "]"], Self::value) } else { Vec::new() };
        let mut path = Vec::new();
        loop {
            if self.tokens.eat(".field") {
                path.push(Step::Field(self.tokens.number_in_brackets()));
            } else if self.tokens.eat(".vector") {
                path.push(Step::Vector(self.tokens.number_in_brackets()));
            } else if self.tokens.eat(".element") {
                path.extend(self.values().into_iter().map(Step::Element));
            } else if self.tokens.eat(".lane") {
                path.extend(self.values().into_iter().map(Step::Lane));
            } else {
                break;
            }
        }
        let guard = if self.tokens.eat("when") { self.value() } else { ValueId::TRUE };
        Box::new(Address { base, index: index.into(), path, guard })
    }
}
