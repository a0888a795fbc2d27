//! Lets a JavaScript bot import its own files: modules, and data as Cloudflare Workers import it.

use std::path::Path;

use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::{ArrayBuffer, Ctx, Exception, IntoJs, Module, Result};

use crate::code::Language;
use crate::protocol::text;

pub struct BotFiles;

impl Resolver for BotFiles {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        importer: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<String> {
        find(importer, name).or_else(|cause| {
            let error = Exception::from_message(ctx.clone(), &format!("cannot import {name:?}: {cause}"))?;
            // QuickJS does not say where an import stands.
            let source = std::fs::read_to_string(importer).unwrap_or_default();
            if let Some(index) = source.lines().position(|line| line.split(['"', '\'']).any(|quoted| quoted == name)) {
                error.set("stack", format!("    at {importer}:{}:1", index + 1))?;
            }
            Err(error.throw())
        })
    }
}

/// The path from the bot's folder.
fn find(importer: &str, name: &str) -> std::result::Result<String, &'static str> {
    if !name.starts_with("./") && !name.starts_with("../") {
        return Err("a bot can import only its own files, by a path such as \"./rules.js\"");
    }
    let mut parts: Vec<_> = importer.split('/').collect();
    parts.pop();
    for part in name.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop().ok_or("the path leaves the bot's folder")?,
            part => parts.push(part),
        }
    }
    let path = parts.join("/");
    [format!("{path}.js"), path].into_iter().rfind(|path| Path::new(path).is_file()).ok_or("the bot has no such file")
}

impl Loader for BotFiles {
    /// A `.json` file gives its value, a `.txt` or `.csv` file its text, and any other an `ArrayBuffer`.
    fn load<'js>(&mut self, ctx: &Ctx<'js>, path: &str, _: Option<ImportAttributes<'js>>) -> Result<Module<'js>> {
        let bytes = std::fs::read(path)?;
        let data = match path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
            _ if Language::of_file(path) == Some(Language::JavaScript) => {
                return Module::declare(ctx.clone(), path, bytes);
            }
            "json" => ctx.json_parse(text::decode(&bytes).as_bytes()).map_err(|_| {
                let cause = ctx.catch().as_exception().and_then(Exception::message).unwrap_or_default();
                Exception::throw_syntax(ctx, &format!("{path} is not JSON: {cause}"))
            })?,
            "txt" | "csv" => text::decode(&bytes).as_ref().into_js(ctx)?,
            _ => ArrayBuffer::new_copy(ctx.clone(), bytes)?.into_value(),
        };
        let module = Module::declare(ctx.clone(), path, "export default import.meta.data;")?;
        module.meta()?.set("data", data)?;
        Ok(module)
    }
}
