//! `botyard contest roster`, `grades` and `code`

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::cli::client::files::read_bytes;
use crate::cli::client::render::{one_line, or_dash, print_notice};
use crate::cli::client::{ServerArgs, bot, export};
use crate::cli::{Usage, output};
use crate::service::contests::{ImportedRoster, MemberView};

/// A spreadsheet would refuse CSV under another name, such as .xlsx.
fn ensure_extension(output: Option<&Path>, wanted: &str) -> Result<(), Usage> {
    match output.and_then(Path::extension) {
        Some(given) if !given.eq_ignore_ascii_case(wanted) => {
            Err(Usage(format!("this writes {}: give a file that ends in .{wanted}", wanted.to_uppercase())))
        }
        _ => Ok(()),
    }
}

pub async fn roster(server: &ServerArgs, id: &str, file: Option<&Path>, links_file: Option<&Path>) -> Result<()> {
    let (client, path) = (server.logged_in()?, ["contests", id, "roster"]);
    ensure_extension(links_file, "csv")?;
    output::ensure_apart("--output", links_file.map(PathBuf::from).as_ref(), &file.map(PathBuf::from))?;
    if let Some(file) = file {
        let reply = client.upload(&path, read_bytes(file)?).send().await?;
        server.print_reply(&reply, |ImportedRoster { items, members, corrected_rows, ignored_columns }| {
            if !ignored_columns.is_empty() {
                print_notice(&format!(
                    "These headings are not known or not needed, so their columns were left out: {}.",
                    one_line(ignored_columns.join(", "))
                ));
            }
            if !corrected_rows.is_empty() {
                let rows: Vec<_> = corrected_rows.iter().map(usize::to_string).collect();
                print_notice(&format!("These rows changed the name, id or address of a member: {}.", rows.join(", ")));
            }
            let (listed, members) = (
                output::count(items.len() as u64, "person", "people"),
                output::count(members as u64, "member", "members"),
            );
            let count = format!("The file lists {listed}, and the contest now has {members}.");
            let rows = items.into_iter().map(|row| {
                vec![
                    one_line(row.user),
                    one_line(row.full_name),
                    or_dash(row.student_id),
                    or_dash(row.email),
                    row.link.map_or("used".to_owned(), one_line),
                ]
            });
            if links_file.is_some() {
                count
            } else {
                format!("{}\n\n{count}", output::table(&["User", "Name", "Student id", "Email", "Link"], rows))
            }
        })?;
    } else if server.json {
        return Err(Usage("the links are CSV; `botyard contest members --json` has them too".to_owned()).into());
    }
    if file.is_none() || links_file.is_some() {
        export::save(client.get(&path), links_file).await?;
    }
    // Whoever has a link can take that person's place.
    if let Some(path) = links_file.filter(|path| path.is_file()) {
        std::fs::set_permissions(path, Permissions::from_mode(0o600))?;
    }
    Ok(())
}

pub async fn grades(server: &ServerArgs, id: &str, file: Option<&Path>) -> Result<()> {
    let (client, format) = (server.logged_in()?, if server.json { "json" } else { "csv" });
    ensure_extension(file, format)?;
    let status = client.get(&["contests", id]).send().await?.get("status").clone();
    export::save(client.get(&["contests", id, "grades"]).with("format", Some(format)), file).await?;
    if status == "open" || status == "final" {
        print_notice("The contest has not finished, so these grades can still change.");
    }
    Ok(())
}

pub async fn code(server: &ServerArgs, id: &str, dir: &Path) -> Result<()> {
    let client = server.logged_in()?;
    let members: Vec<MemberView> = client.get(&["contests", id, "members"]).read_items().await?;
    let mut folders = Vec::new();
    for MemberView { user, entry, .. } in members {
        let Some(entry) = entry.filter(|entry| entry.sha256.is_some()) else { continue };
        // The name comes from another machine, and becomes part of a path.
        ensure!(
            user.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter)),
            "{user:?} is not a user's name"
        );
        let request = client.get(&["bots", &entry.bot, "code"]).with("contest", Some(id));
        let (code, folder) = (bot::code::fetch(request).await?, dir.join(user));
        output::create_files(&folder, code.files().iter().map(|file| (&*file.path, &*file.content)))?;
        folders.push(folder);
    }
    let text =
        format!("Wrote the code of {} to {}.", output::count(folders.len() as u64, "entry", "entries"), dir.display());
    server.print_message(json!({"folders": folders}), &text)
}
