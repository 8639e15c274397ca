//! Expressions.

use crate::code::nodes::{Arguments, Expr, Format, Item, Lambda, Loop, Outer, Parameter};
use crate::code::{List, Ref};
use crate::packages::Imported;
use crate::signatures::{Constant, Member, Native, Owner};
use crate::syntax::ast::{self, ExprKind, Literal, Name, Piece};
use crate::syntax::regroup::Order;

use crate::compile::Compiler;
use crate::compile::scope::Binder;

impl<'a> Compiler<'a> {
    pub(crate) fn expr(&mut self, expr: &ast::Expr<'a>) -> Ref<Expr> {
        let node = self.node(expr);
        self.out.add(node)
    }

    pub(crate) fn optional(&mut self, expr: Option<&ast::Expr<'a>>) -> Option<Ref<Expr>> {
        expr.map(|expr| self.expr(expr))
    }

    /// The slot of a name that is read here.
    pub(crate) fn read(&mut self, name: &'a str) -> u32 {
        let slot = self.names.slot(self.file.package, name);
        self.scope.read(name, slot);
        slot
    }

    pub(crate) fn bind(&mut self, name: Name<'a>, binder: Binder) -> u32 {
        self.scope.bind(name.text, binder);
        self.names.slot(self.file.package, name.text)
    }

    fn node(&mut self, expr: &ast::Expr<'a>) -> Expr {
        let span = expr.span;
        match expr.kind {
            ExprKind::Literal(literal) => self.literal(literal),
            ExprKind::Interpolation(pieces) => Expr::Interpolation {
                pieces: self.list(pieces, Self::piece),
                place: self.out.place(span),
            },
            ExprKind::Name(name) => Expr::Name { slot: self.read(name) },
            ExprKind::Paren(inner) => self.node(inner),
            ExprKind::Unary(op, operand) => {
                Expr::Unary { op, operand: self.expr(operand), place: self.out.place(span) }
            }
            ExprKind::Binary(left, op, right) => Expr::Binary {
                left: self.expr(left),
                op,
                right: self.expr(right),
                place: self.out.place(span),
            },
            ExprKind::And(left, right) => {
                Expr::And { left: self.expr(left), right: self.expr(right) }
            }
            ExprKind::Or(left, right) => {
                Expr::Or { left: self.expr(left), right: self.expr(right) }
            }
            ExprKind::Compare(first, rest) => Expr::Compare {
                first: self.expr(first),
                rest: self.list(rest, |this, &(op, operand)| (op, this.expr(operand))),
                place: self.out.place(span),
            },
            ExprKind::Cast(value, ty) => Expr::Cast {
                value: self.expr(value),
                ty: self.optional_type(Some(ty)),
                place: self.out.place(span),
            },
            ExprKind::Conditional { condition, then, otherwise } => Expr::Conditional {
                condition: self.expr(condition),
                then: self.expr(then),
                otherwise: self.expr(otherwise),
            },
            ExprKind::Member { of, name, optional } => self.member(of, name, optional),
            ExprKind::Index { of, index, optional } => Expr::Index {
                of: self.expr(of),
                index: self.expr(index),
                optional,
                place: self.out.place(index.span),
            },
            ExprKind::Slice { of, bounds, optional } => Expr::Slice {
                of: self.expr(of),
                bounds: self.list(*bounds, Self::optional),
                optional,
                place: self.out.place(span),
            },
            ExprKind::Call(callee, arguments) => Expr::Call {
                callee: self.expr(callee),
                arguments: self.arguments(arguments),
                place: self.out.place(span),
            },
            ExprKind::List(items) => Expr::List { items: self.items(items) },
            ExprKind::ListComprehension(item, loops) => {
                self.scoped(|this| Expr::ListComprehension {
                    loops: this.list(loops, Self::for_loop),
                    item: this.expr(item),
                })
            }
            ExprKind::Config(entries) => {
                Expr::Config { config: self.config(&[(entries, self.file)], Order::Written) }
            }
            ExprKind::DictComprehension(pair, loops) => {
                self.scoped(|this| Expr::DictComprehension {
                    loops: this.list(loops, Self::for_loop),
                    key: this.expr(pair.key),
                    op: pair.op,
                    value: this.expr(pair.value),
                    place: this.out.place(pair.key.span),
                })
            }
            ExprKind::Instance(instance) => self.instance(instance, &[], span),
            ExprKind::Quantifier(kind, over, body) => self.scoped(|this| {
                let over = this.for_loop(over);
                Expr::Quantifier { kind, over: this.out.add(over), body: this.expr(body) }
            }),
            ExprKind::Lambda(lambda) => self.lambda(lambda, expr),
        }
    }

    /// Compiles something whose bindings end with it.
    pub(crate) fn scoped<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.scope.mark();
        let compiled = compile(self);
        self.scope.leave(mark);
        compiled
    }

    pub(crate) fn literal(&mut self, literal: Literal<'a>) -> Expr {
        match literal {
            Literal::None => Expr::None,
            Literal::Undefined => Expr::Undefined,
            Literal::Bool(value) => Expr::Bool { value },
            Literal::Int(value) => Expr::Int { value },
            Literal::Float(value) => Expr::Float { value },
            Literal::Quantity(count, unit) => Expr::Quantity { count, unit: self.out.text(unit) },
            Literal::Str(text) => Expr::Str { text: self.out.text(text) },
        }
    }

    fn piece(&mut self, piece: &Piece<'a>) -> (Ref<Expr>, Format) {
        match *piece {
            Piece::Text(text) => {
                let text = self.literal(Literal::Str(text));
                (self.out.add(text), Format::Plain)
            }
            Piece::Value(value, format) => (self.expr(value), format),
        }
    }

    fn member(&mut self, of: &ast::Expr<'a>, name: Name<'a>, optional: bool) -> Expr {
        let import = match of.kind {
            ExprKind::Name(of) if !self.scope.is_variable(of) => self.names.import(self.file, of),
            _ => None,
        };
        match import {
            Some(Imported::Package(package)) => {
                Expr::Imported { outer: self.names.outer(package, name.text) }
            }
            Some(Imported::System(module)) => match module.member(name.text) {
                Some(Member::Function(native)) => {
                    Expr::Imported { outer: Outer::Native { native } }
                }
                Some(Member::Constant(Constant::Int(value))) => Expr::Int { value },
                Some(Member::Constant(Constant::Float(value))) => Expr::Float { value },
                Some(Member::NumberMultiplier) | None => Expr::Undefined,
            },
            None => {
                self.lists_instances |= name.text == "instances";
                Expr::Member {
                    of: self.expr(of),
                    name: self.out.text(name.text),
                    optional,
                    method: Native::find(Owner::Str, name.text),
                    place: self.out.place(name.span),
                }
            }
        }
    }

    pub(crate) fn arguments(&mut self, arguments: &ast::Arguments<'a>) -> Arguments {
        Arguments {
            positional: self.list(arguments.positional, |this, value| this.expr(value)),
            named: self.list(arguments.named, |this, (name, value)| {
                (this.out.text(name.text), this.expr(value))
            }),
        }
    }

    fn items(&mut self, items: &[ast::Item<'a>]) -> List<Item> {
        self.list(items, |this, item| match *item {
            ast::Item::Value(value) => Item::Value { value: this.expr(value) },
            ast::Item::Spread(value) => {
                Item::Spread { value: this.expr(value), place: this.out.place(value.span) }
            }
            ast::Item::If(choice) => Item::If {
                condition: this.expr(choice.condition),
                then: this.items(choice.then),
                otherwise: this.items(choice.otherwise),
            },
        })
    }

    fn for_loop(&mut self, clause: &ast::Loop<'a>) -> Loop {
        Loop {
            over: self.expr(clause.over),
            first: self.bind(clause.first, Binder::Loop),
            second: clause.second.map(|name| self.bind(name, Binder::Loop)),
            filter: self.optional(clause.filter),
            place: self.out.place(clause.over.span),
        }
    }

    fn lambda(&mut self, lambda: &ast::Lambda<'a>, expr: &ast::Expr) -> Expr {
        self.scope.open_lambda();
        let (parameters, body) =
            self.scoped(|this| (this.parameters(lambda.parameters), this.lambda_body(lambda.body)));
        let captures = self.scope.close_lambda();
        let code = Lambda {
            captures: self.out.list(&captures),
            parameters,
            result: self.optional_type(lambda.result),
            body,
            place: self.out.place(expr.span),
        };
        Expr::Lambda { code: self.out.add(code) }
    }

    pub(crate) fn parameters(&mut self, parameters: &[ast::Parameter<'a>]) -> List<Parameter> {
        self.list(parameters, |this, parameter| Parameter {
            name: this.out.text(parameter.name.text),
            ty: this.optional_type(parameter.ty),
            default: this.optional(parameter.default),
            slot: this.bind(parameter.name, Binder::Parameter),
        })
    }
}
