//! Calls, constructors and closures.

use super::scope::Resolution;
use super::tree::{
    Closure, Expr, ExprKind, Format, FormatArgument, MethodCall, PatternKind, Sink, VariableId, Variant, VariantKind,
};
use super::{Parser, Recursion, bare, hints, is_capitalised, is_primitive, lone_ident, refuse, spelling};
use crate::source::Surroundings;
use proc_macro2::{Ident, Span};
use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::{ExprLit, ExprPath, Lit, LitStr, Result, ReturnType};

const ALLOCATING_TYPES: [&str; 8] = ["Vec", "Box", "String", "Rc", "Arc", "VecDeque", "HashMap", "BTreeMap"];
const ALLOCATING_METHODS: [&str; 3] = ["collect", "to_vec", "to_string"];

/// What is called.
enum Callee<'e> {
    Path(&'e ExprPath),
    Value(Expr),
}

impl Parser<'_> {
    fn callee<'e>(&mut self, function: &'e syn::Expr) -> Result<Callee<'e>> {
        let syn::Expr::Path(path) = bare(function) else { return self.expression(function).map(Callee::Value) };
        Ok(match lone_ident(function).map(|ident| self.scope.resolve(ident, false)) {
            Some(Resolution::Local(variable)) => Callee::Value(ExprKind::Variable(variable).at(path.span())),
            _ => Callee::Path(path),
        })
    }

    pub(super) fn call(&mut self, call: &syn::ExprCall) -> Result<Expr> {
        let callee = self.callee(&call.func)?;
        let arguments = call.args.iter().map(|argument| self.argument(argument)).collect::<Result<_>>()?;
        match callee {
            Callee::Path(path) => self.path_call(path, arguments),
            Callee::Value(closure) => {
                let span = closure.span;
                Ok(ExprKind::CallClosure { closure: Box::new(closure), arguments }.at(span))
            }
        }
    }

    fn path_call(&self, path: &ExprPath, mut arguments: Vec<Expr>) -> Result<Expr> {
        let mut names = path.path.segments.iter().rev().map(|segment| &segment.ident);
        let Some(name) = names.next() else { return refuse(path.span(), "expected a function") };
        if is_capitalised(name) {
            let kind = match Variant::written(&path.path) {
                Some(variant) if variant.kind != VariantKind::None && arguments.len() == 1 => {
                    ExprKind::Variant(variant, Box::new(arguments.remove(0)))
                }
                _ => ExprKind::TupleStruct { path: path.path.clone(), fields: arguments },
            };
            return Ok(kind.at(name.span()));
        }
        let has_type = path.path.segments.last().is_some_and(|last| !last.arguments.is_none());
        let is_in_mem = names.clone().next().is_none_or(|parent| parent == "mem");
        if (name == "size_of" || name == "align_of") && has_type && is_in_mem && arguments.is_empty() {
            return Ok(ExprKind::Constant(quote_spanned!(name.span()=> #path())).at(name.span()));
        }
        match names.next() {
            Some(parent) if ALLOCATING_TYPES.iter().any(|ty| parent == ty) => {
                return refuse(path.span(), "this allocates, which a device cannot; use an array or a buffer");
            }
            Some(parent) if parent == "Self" => self.refuse_recursion(name, Recursion::AsMethod)?,
            None if self.scope.can_capture() && self.is_outer_variable(name) => {
                let cure =
                    format!("define it inside the kernel, or make it with `function!` and write `{name}.call(..)`");
                return refuse(name.span(), format!("`{name}` is a closure from outside the kernel; {cure}"));
            }
            None if path.qself.is_none() => self.refuse_recursion(name, Recursion::AsFunction)?,
            _ => {}
        }
        Ok(ExprKind::Call { path: Box::new(path.clone()), arguments }.at(name.span()))
    }

    fn is_outer_variable(&self, name: &Ident) -> bool {
        self.surroundings.as_ref().is_some_and(|file| file.has_variable(&spelling(name)))
    }

    /// It may be a function's path.
    fn argument(&mut self, argument: &syn::Expr) -> Result<Expr> {
        match self.parameters_of_function(argument) {
            Some(parameters) => self.function_argument(argument, parameters),
            None => self.expression(argument),
        }
    }

    fn parameters_of_function(&self, argument: &syn::Expr) -> Option<usize> {
        let syn::Expr::Path(path) = bare(argument) else { return None };
        let mut names = path.path.segments.iter().rev().map(|segment| &segment.ident);
        let last = names.next().filter(|last| !is_capitalised(last))?;
        let name = spelling(last);
        match names.next() {
            Some(parent) if is_primitive(parent) => Some(hints::parameters_of_primitive(&name)),
            Some(_) => Surroundings::of(last.span())?.parameters_of(&name),
            None if self.scope.has_spelling(&name) => None,
            None => {
                let file = self.surroundings.as_ref()?;
                file.parameters_of(&name).filter(|_| !self.scope.can_capture() || file.lacks_variable(&name))
            }
        }
    }

    /// Lowering finds recursion too, but rustc would first stumble over the twin's own type.
    fn refuse_recursion(&self, callee: &Ident, form: Recursion) -> Result<()> {
        match &self.own_name {
            Some((own, own_form)) if own == callee && *own_form == form => {
                refuse(callee.span(), format!("`{own}` calls itself, which a device cannot run; use a loop"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Result<Expr> {
        let name = spelling(&call.method);
        let span = call.method.span();
        if ALLOCATING_METHODS.contains(&name.as_str()) {
            return refuse(span, format!("`{name}` allocates, which a device cannot; use an array or a buffer"));
        }
        if lone_ident(&call.receiver).is_some_and(|receiver| receiver == "self") {
            self.refuse_recursion(&call.method, Recursion::AsMethod)?;
        }
        let receiver = if hints::keeps_receiver(&name) && !hints::changes_slice(&name) {
            self.lasting(&call.receiver)?
        } else {
            self.expression(&call.receiver)?
        };
        if hints::changes_slice(&name) && !receiver.has_index() {
            self.let_change_memory(&receiver);
        }
        let mut arguments = Vec::new();
        for (position, argument) in call.args.iter().enumerate() {
            let is_last = position + 1 == call.args.len();
            arguments.push(match (bare(argument), hints::function_parameters(&name)) {
                (syn::Expr::Lit(ExprLit { lit: Lit::Str(message), .. }), _) if name == "expect" => {
                    self.panicking_closure(message, span)
                }
                (syn::Expr::Path(path), Some(parameters))
                    if is_last && self.may_be_function(path, &receiver, &name) =>
                {
                    self.function_argument(argument, parameters)?
                }
                _ => self.argument(argument)?,
            });
        }
        let call = MethodCall { receiver, method: call.method.clone(), turbofish: call.turbofish.clone(), arguments };
        Ok(ExprKind::MethodCall(Box::new(call)).at(span))
    }

    /// The twin of `expect` takes `|cause| panic!("{message}{cause}")`, since a kernel holds no string.
    fn panicking_closure(&mut self, message: &LitStr, span: Span) -> Expr {
        let cause = self.scope.add_hidden("cause".into());
        let shown = FormatArgument::Value(ExprKind::Variable(cause).at(span));
        let arguments = vec![(None, FormatArgument::Text(message.clone())), (None, shown)];
        let body = ExprKind::Format(Sink::Panic, Format { text: LitStr::new("{}{}", span), arguments }).at(span);
        self.closure_around(vec![cause], body)
    }

    /// In a kernel, a lone name may also be a capture, for a method of the user's.
    fn may_be_function(&self, path: &ExprPath, receiver: &Expr, method: &str) -> bool {
        let Some(last) = path.path.segments.last() else { return false };
        if is_capitalised(&last.ident) {
            // Any other may be a constant or a variant with no fields.
            let name = spelling(&last.ident);
            let is_called = || Surroundings::of(last.ident.span()).is_some_and(|file| file.has(&format!("{name}(")));
            return ["Some", "Ok", "Err", "Reverse", "Wrapping"].contains(&name.as_str())
                || method.contains("map") && is_called();
        }
        path.path.get_ident().is_none()
            || !self.scope.can_capture()
            || hints::mostly_takes_function(receiver, method, &self.scope.variables)
    }

    /// A function's path becomes a closure that calls it.
    fn function_argument(&mut self, function: &syn::Expr, parameters: usize) -> Result<Expr> {
        let path = match self.callee(function)? {
            Callee::Path(path) => path,
            Callee::Value(variable) => return Ok(variable),
        };
        let variables: Vec<_> = (0..parameters).map(|_| self.scope.add_hidden("argument".into())).collect();
        let arguments = variables.iter().map(|&variable| ExprKind::Variable(variable).at(path.span())).collect();
        let body = self.path_call(path, arguments)?;
        Ok(self.closure_around(variables, body))
    }

    fn closure_around(&mut self, parameters: Vec<VariableId>, body: Expr) -> Expr {
        let span = body.span;
        let binding = |variable| PatternKind::Binding { variable, by_reference: None, inner: None }.at(span);
        let closure = Closure {
            label: self.new_label(),
            is_move: false,
            parameters: parameters.into_iter().map(binding).collect(),
            output: ReturnType::Default,
            captured: Vec::new(),
            returns_reference: false,
            body,
        };
        ExprKind::Closure(Box::new(closure)).at(span)
    }

    pub(super) fn closure(&mut self, closure: &syn::ExprClosure) -> Result<Expr> {
        if let Some(asyncness) = closure.asyncness {
            return refuse(asyncness.span, "`async` code is not available in a kernel");
        }
        let mark = self.scope.mark();
        let label = self.new_label();
        let outer_function = std::mem::replace(&mut self.function, label);
        let outer_returns_reference = std::mem::take(&mut self.returns_reference);
        let outer_labels = std::mem::take(&mut self.scope.labels);
        let mut parameters = Vec::new();
        for input in &closure.inputs {
            parameters.push(self.bind(input, hints::Source::default())?);
        }
        let body = self.expression(&closure.body)?;
        self.scope.labels = outer_labels;
        self.function = outer_function;
        self.scope.restore(mark);
        let parsed = Closure {
            label,
            is_move: closure.capture.is_some(),
            parameters,
            output: closure.output.clone(),
            captured: self.scope.outer_uses(mark),
            returns_reference: std::mem::replace(&mut self.returns_reference, outer_returns_reference),
            body,
        };
        Ok(ExprKind::Closure(Box::new(parsed)).at(closure.inputs_begin.span))
    }
}
