//! The top-level `--help`, which lists the commands by who uses them.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

const GROUPS: [(&str, &[&str]); 5] = [
    (
        "Bot Author",
        &[
            "demo",
            "init",
            "check",
            "play",
            "compare",
            "analyze",
            "test",
            "login",
            "logout",
            "bot",
            "connect",
            "leaderboard",
        ],
    ),
    ("Game Maker", &["game"]),
    ("Organiser", &["contest", "tournament", "export", "verify", "replay", "webhook"]),
    ("Operator", &["serve", "worker", "database", "user"]),
    ("Engine Builder", &["host", "moves", "positions", "book", "train", "tune", "calibrate", "bench"]),
];

/// clap has one heading for all subcommands, so each group is rendered as the subcommands of a command of its own.
pub fn with_groups(command: Command) -> Command {
    let heading = *command.get_styles().get_header();
    let mut template = StyledStr::from("{about}\n\n{usage-heading} {usage}\n");
    for (audience, names) in GROUPS {
        let members = names.iter().filter_map(|name| command.find_subcommand(name)).enumerate();
        let mut group = Command::new("group")
            .disable_help_subcommand(true)
            .help_template("{subcommands}")
            .subcommands(members.map(|(place, member)| member.clone().display_order(place)));
        let _ = write!(template, "\n{heading}{audience} Commands:{heading:#}\n{}", group.render_help().ansi());
    }
    let _ = write!(template, "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    command.help_template(template).after_help("`botyard help COMMAND` gives a command's flags.")
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn every_command_is_in_one_group() {
        let command = Cli::command();
        let mut shown: Vec<_> =
            command.get_subcommands().filter(|each| !each.is_hide_set()).map(Command::get_name).collect();
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        shown.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, shown);
    }

    #[test]
    fn every_command_and_argument_is_explained() {
        let mut unread = vec![Cli::command()];
        while let Some(command) = unread.pop() {
            assert!(command.get_about().is_some(), "{command}");
            for argument in command.get_arguments() {
                let help = argument.get_help().map(ToString::to_string).unwrap_or_default();
                assert!(help.starts_with(char::is_alphabetic), "{command}: {}", argument.get_id());
            }
            unread.extend(command.get_subcommands().cloned());
        }
    }
}
