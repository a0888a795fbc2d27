//! Calls a script's functions, and reports what goes wrong with the function, its line and its arguments.

use rquickjs::{Ctx, Function, Object, Value as Js};
use serde_json::Value;

use super::error::{Result, ScriptError, shortened};
use super::interpreter::{Interpreter, Meter};
use super::limits;

#[derive(Clone, Copy, PartialEq)]
pub enum Export {
    Start,
    Status,
    Moves,
    Play,
    View,
    Heuristic,
    Draw,
}

impl Export {
    pub const ALL: [Self; 7] =
        [Self::Start, Self::Status, Self::Moves, Self::Play, Self::View, Self::Heuristic, Self::Draw];

    pub fn name(self) -> &'static str {
        ["start", "status", "moves", "play", "view", "heuristic", "draw"][self as usize]
    }

    pub fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Start => &["options"],
            Self::Status | Self::Moves => &["state"],
            Self::Play => &["state", "move"],
            Self::View => &["state", "seat"],
            Self::Heuristic | Self::Draw => &["board", "steps"],
        }
    }

    fn most_bytes(self) -> usize {
        if matches!(self, Self::Status | Self::Moves) { limits::LIST_BYTES } else { limits::STATE_BYTES }
    }
}

/// What a function returned.
pub struct Returned {
    pub text: String,
    pub value: Value,
}

pub struct Calls<'js> {
    pub ctx: Ctx<'js>,
    exports: Object<'js>,
    helpers: Object<'js>,
    functions: [Option<Function<'js>>; Export::ALL.len()],
    meter: std::rc::Rc<Meter>,
    /// Whether each call is also tested for being pure, which takes about three times as long.
    is_careful: bool,
}

impl<'js> Calls<'js> {
    pub fn new(ctx: Ctx<'js>, interpreter: &Interpreter, is_careful: bool) -> Self {
        let restore = |object: &rquickjs::Persistent<Object<'static>>| {
            object.clone().restore(&ctx).expect("an interpreter's objects are its own")
        };
        let (exports, helpers) = (restore(&interpreter.exports), restore(&interpreter.helpers));
        let functions = Export::ALL.map(|export| exports.get(export.name()).ok());
        Self { ctx, exports, helpers, functions, meter: interpreter.meter.clone(), is_careful }
    }

    pub fn has(&self, export: Export) -> bool {
        self.functions[export as usize].is_some()
    }

    /// `None` if the script does not export `name`.
    pub fn exported(&self, name: &str) -> Option<Js<'js>> {
        self.exports.get(name).ok().filter(|value: &Js| !value.is_undefined())
    }

    pub fn parse(&self, json: &str) -> Result<Js<'js>> {
        self.ctx.json_parse(json).map_err(|error| self.meter.explain(&self.ctx, &error))
    }

    /// `None` for what JSON has no text for, such as `undefined`.
    pub fn stringify(&self, value: &Js<'js>) -> Result<Option<String>> {
        let text = self.ctx.json_stringify(value).and_then(|text| text.map(|text| text.to_string()).transpose());
        text.map_err(|error| self.meter.explain(&self.ctx, &error))
    }

    /// The bare call, whose result stays in JavaScript.
    pub fn call(&self, export: Export, arguments: &[&Js<'js>]) -> Result<Js<'js>> {
        let Some(function) = &self.functions[export as usize] else {
            return Err(ScriptError::of_script(format!("the script exports no function {}", export.name())));
        };
        self.meter.begin_call();
        let returned = match *arguments {
            [first, second] => function.call((first, second)),
            _ => function.call((arguments[0],)),
        };
        returned.map_err(|error| self.locate(self.meter.explain(&self.ctx, &error), export, arguments))
    }

    /// Calls a function and has `read` turn its result into what botyard needs, or say what is wrong with it.
    pub fn ask<T>(
        &self,
        export: Export,
        arguments: &[&Js<'js>],
        read: impl FnOnce(Returned) -> std::result::Result<T, String>,
    ) -> Result<T> {
        let result =
            if self.is_careful { self.call_carefully(export, arguments) } else { self.call(export, arguments) };
        self.read(export, arguments, &result?, read)
    }

    pub fn read<T>(
        &self,
        export: Export,
        arguments: &[&Js<'js>],
        result: &Js<'js>,
        read: impl FnOnce(Returned) -> std::result::Result<T, String>,
    ) -> Result<T> {
        let outcome = match self.stringify(result) {
            Ok(text) => as_json(text, export.most_bytes()).and_then(read),
            Err(error) => Err(format!("its result cannot be written as JSON ({})", error.message)),
        };
        outcome.map_err(|message| self.wrong(export, arguments, message))
    }

    pub fn wrong(&self, export: Export, arguments: &[&Js<'js>], message: String) -> Box<ScriptError> {
        let error = ScriptError { message, printed: self.meter.printed(), ..ScriptError::default() };
        self.locate(Box::new(error), export, arguments)
    }

    fn locate(&self, mut error: Box<ScriptError>, export: Export, arguments: &[&Js<'js>]) -> Box<ScriptError> {
        error.function = Some(export.name().to_owned());
        error.line = error.line.or_else(|| self.functions[export as usize].as_ref()?.get("lineNumber").ok());
        let as_value = |argument| serde_json::from_str(&self.stringify(argument).ok()??).ok();
        let given = export.parameters().iter().zip(arguments);
        error.given = given.filter_map(|(name, argument)| Some(((*name).to_owned(), as_value(argument)?))).collect();
        error
    }

    fn help<T: rquickjs::FromJs<'js>>(&self, helper: &str, value: &Js<'js>) -> Result<T> {
        let helped = self.helpers.get::<_, Function>(helper).and_then(|helper| helper.call((value,)));
        helped.map_err(|error| self.meter.explain(&self.ctx, &error))
    }

    fn call_carefully(&self, export: Export, arguments: &[&Js<'js>]) -> Result<Js<'js>> {
        let texts = || arguments.iter().map(|argument| Ok(self.stringify(argument)?.unwrap_or_default()));
        let before = texts().collect::<Result<Vec<_>>>()?;
        let copies = before.iter().map(|text| self.parse(text)).collect::<Result<Vec<_>>>()?;
        let copies: Vec<_> = copies.iter().collect();
        let result = self.call(export, arguments)?;
        if let Some(changed) = texts().zip(&before).position(|(now, before)| now.ok().as_ref() != Some(before)) {
            let message = format!("it changes its argument {}; change a copy instead", export.parameters()[changed]);
            // On a frozen argument the same call throws at the line that writes to it.
            self.help::<Js>("freeze", copies[changed])?;
            let mut error =
                self.call(export, &copies).err().unwrap_or_else(|| self.wrong(export, &copies, String::new()));
            error.message = message;
            return Err(error);
        }
        // `read` reports a result that has no JSON at all.
        let Ok(Some(first)) = self.stringify(&result) else { return Ok(result) };
        if let Ok(Some(found)) = self.help::<Option<String>>("findNonJson", &result) {
            return Err(self.wrong(export, arguments, format!("its result{found}, which JSON cannot hold")));
        }
        let second = self.stringify(&self.call(export, &copies)?)?.unwrap_or_default();
        if first != second {
            let [first, second] = [first, second].map(|text| shortened(&text, 300));
            let message = format!("it is not repeatable: the same call returned {first} and then {second}");
            return Err(self.wrong(export, arguments, message));
        }
        Ok(result)
    }
}

pub fn as_json(text: Option<String>, most_bytes: usize) -> std::result::Result<Returned, String> {
    let text = text.ok_or("it returns nothing that JSON can hold; is a `return` missing?")?;
    if text.len() > most_bytes {
        return Err(format!("its result takes {} bytes as JSON, and the limit is {most_bytes}", text.len()));
    }
    match serde_json::from_str(&text) {
        Ok(value) if nesting(&value) <= limits::NESTING => Ok(Returned { text, value }),
        _ => Err(format!("its result is nested more than {} deep, or has broken Unicode", limits::NESTING)),
    }
}

fn nesting(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(nesting).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}
