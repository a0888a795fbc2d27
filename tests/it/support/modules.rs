//! Reads the source with a real parser, and finds which module uses which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};

/// A path from the crate's root, such as `["service", "bots"]`.
pub type Name = Vec<String>;

/// One file's code, without its tests.
#[derive(Default)]
pub struct Module {
    /// Every path that it imports or writes out, as written.
    pub paths: Vec<Name>,
    /// The names under which its types appear in the OpenAPI document.
    pub schemas: Vec<String>,
    /// What it passes on with `pub use`, by the name that others know it under.
    exports: BTreeMap<String, Name>,
}

pub struct Source(pub BTreeMap<Name, Module>);

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    let is_cfg_test = |list: &syn::MetaList| list.path.is_ident("cfg") && list.tokens.to_string() == "test";
    attributes.iter().any(|attribute| attribute.meta.require_list().is_ok_and(is_cfg_test))
}

fn flatten(tree: &syn::UseTree, prefix: &[String]) -> Vec<Name> {
    let with = |last: &syn::Ident| [prefix, &[last.to_string()]].concat();
    match tree {
        syn::UseTree::Path(path) => flatten(&path.tree, &with(&path.ident)),
        syn::UseTree::Name(name) => vec![with(&name.ident)],
        syn::UseTree::Rename(rename) => vec![with(&rename.ident)],
        syn::UseTree::Glob(_) => vec![prefix.to_vec()],
        syn::UseTree::Group(group) => group.items.iter().flat_map(|item| flatten(item, prefix)).collect(),
    }
}

/// The name that a type has in the OpenAPI document, if it derives a schema.
fn schema_name(attributes: &[syn::Attribute], own_name: &syn::Ident) -> Option<String> {
    let words_of = |attribute: &str| -> Vec<String> {
        let lists = attributes.iter().filter_map(|each| each.meta.require_list().ok());
        let lists = lists.filter(|list| list.path.is_ident(attribute));
        lists.flat_map(|list| list.tokens.clone()).map(|token| token.to_string()).collect()
    };
    let settings = words_of("schema");
    let given_name = settings.iter().position(|word| word == "as").map(|at| settings[at + 2].clone());
    words_of("derive").contains(&"ToSchema".to_owned()).then(|| given_name.unwrap_or(own_name.to_string()))
}

impl Visit<'_> for Module {
    fn visit_item_struct(&mut self, item: &syn::ItemStruct) {
        self.schemas.extend(schema_name(&item.attrs, &item.ident));
        visit::visit_item_struct(self, item);
    }

    fn visit_item_enum(&mut self, item: &syn::ItemEnum) {
        self.schemas.extend(schema_name(&item.attrs, &item.ident));
        visit::visit_item_enum(self, item);
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if is_for_tests(&item.attrs) {
            return;
        }
        // A module written inside the file counts as part of it, so its `super` is the file itself.
        let mut inner = Self::default();
        visit::visit_item_mod(&mut inner, item);
        for mut path in inner.paths {
            if path[0] == "super" {
                path[0] = "self".to_owned();
            }
            self.paths.push(path);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        for path in flatten(&item.tree, &[]).into_iter().filter(|_| !is_for_tests(&item.attrs)) {
            self.exports.insert(path[path.len() - 1].clone(), path.clone());
            self.paths.push(path);
        }
    }

    /// `pub(super)` names a module without using it.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    /// The parser leaves a macro's arguments as text, so paths are picked out of that.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let text = call.tokens.to_string().replace(" :: ", "::");
        let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != ':');
        self.paths
            .extend(words.filter(|word| word.contains("::")).map(|word| word.split("::").map(String::from).collect()));
        visit::visit_macro(self, call);
    }
}

impl Source {
    /// The crate whose root is `main.rs`. `read` gives the text of a file in its folder.
    pub fn parse(read: impl Fn(&Path) -> Option<String>) -> Self {
        let (mut modules, mut unread) = (BTreeMap::new(), vec![Name::new()]);
        while let Some(name) = unread.pop() {
            let stem = if name.is_empty() { "main".to_owned() } else { name.join("/") };
            let text = [format!("{stem}.rs"), format!("{stem}/mod.rs")].iter().find_map(|file| read(file.as_ref()));
            let file = syn::parse_file(&text.unwrap_or_else(|| panic!("no file holds {stem}"))).unwrap();
            for item in &file.items {
                if let syn::Item::Mod(child @ syn::ItemMod { content: None, .. }) = item
                    && !is_for_tests(&child.attrs)
                {
                    unread.push([&name[..], &[child.ident.to_string()]].concat());
                }
            }
            let mut module = Module::default();
            module.visit_file(&file);
            modules.insert(name, module);
        }
        Self(modules)
    }

    /// The module that defines what `path` names in the module `from`; `None` if that is in another crate.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Name> {
        let mut at = from.to_vec();
        for (index, segment) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(segment)].concat();
            match segment.as_str() {
                "crate" => at.clear(),
                "super" => drop(at.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => at = child,
                // It was imported, and the import is counted by itself.
                _ if index == 0 => return None,
                _ => {
                    return self.0[&at]
                        .exports
                        .get(segment)
                        .map_or(Some(at.clone()), |origin| self.resolve(&at, origin));
                }
            }
        }
        Some(at)
    }

    /// Each module with another whose definitions it uses.
    pub fn uses(&self) -> BTreeSet<(Name, Name)> {
        let paths = self.0.iter().flat_map(|(name, module)| module.paths.iter().map(move |path| (name, path)));
        let uses = paths.filter_map(|(name, path)| Some((name.clone(), self.resolve(name, path)?)));
        uses.filter(|(user, used)| user != used).collect()
    }

    /// The files and folders directly in `folder` that use each other in a circle. Its own `mod.rs` counts as one.
    pub fn circles_in(&self, folder: &[String]) -> BTreeSet<(String, String)> {
        let part = |name: &Name| Some(name.strip_prefix(folder)?.first().map_or("mod".to_owned(), String::clone));
        let uses = self.uses();
        let mut edges: BTreeSet<_> = uses.iter().filter_map(|(user, used)| part(user).zip(part(used))).collect();
        edges.retain(|(user, used)| user != used);
        // What remains once every dead end has been taken away lies on a circle.
        loop {
            let before = edges.clone();
            edges.retain(|(user, used)| {
                before.iter().any(|edge| edge.0 == *used) && before.iter().any(|edge| edge.1 == *user)
            });
            if edges == before {
                return edges;
            }
        }
    }
}
