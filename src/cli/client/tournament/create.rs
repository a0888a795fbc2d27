//! `botyard tournament create`

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::cli::client::ServerArgs;
use crate::cli::client::files::{read_openings, read_text};
use crate::cli::client::render::{duration, one_line, print_notice};
use crate::cli::client::times;
use crate::cli::series::RuleArgs;
use crate::cli::{Outcome, Usage, games, output};
use crate::game::GameId;
use crate::pairing::{Format, Scoring};
use crate::protocol::Timestamp;
use crate::service::limits::LimitsPatch;
use crate::service::tournaments::{CreatedTournament, Forecast, TournamentForm};

#[derive(clap::Args)]
pub struct Args {
    /// Registered bots and built-in players, in seeding order
    #[arg(value_name = "BOT", required_unless_present = "closes_at")]
    bots: Vec<String>,
    /// Its title
    #[arg(long)]
    name: Option<String>,
    /// A Markdown file to show on its page
    #[arg(long, value_name = "FILE")]
    description: Option<PathBuf>,
    /// Who meets whom
    #[arg(long, default_value = "round_robin", ignore_case = true)]
    format: Format,
    /// Matches in each meeting of two bots; seats alternate
    #[arg(short = 'n', long, default_value_t = 10, value_name = "N")]
    matches_per_pair: u32,
    /// Rounds of a Swiss [default: as many as a knockout would have]
    #[arg(long, value_name = "N")]
    rounds: Option<u32>,
    /// What the standings count [default: points]
    #[arg(long, ignore_case = true)]
    scoring: Option<Scoring>,
    /// One of the server's games
    #[arg(long, default_value_t, value_parser = games::on_server)]
    game: GameId,
    #[command(flatten)]
    rules: RuleArgs,
    /// Start matches from the openings in this PGN or EPD file, each from both sides
    #[arg(long, value_name = "FILE")]
    openings: Option<PathBuf>,
    /// Take entries until then, such as 2027-01-31T18:00+03:00, or 30m, 2h or 7d from now [default: start at once]
    #[arg(long, value_name = "TIME", value_parser = times::future)]
    closes_at: Option<Timestamp>,
    /// Start no match after then
    #[arg(long, value_name = "TIME", value_parser = times::future)]
    deadline: Option<Timestamp>,
    /// Bots that one user may enter [default: 1]
    #[arg(long, value_name = "N")]
    entries_per_owner: Option<u32>,
    /// Only these users may enter; with no names, only those whom you invite later
    #[arg(long, num_args = 0..=1, action = clap::ArgAction::Append, value_delimiter = ',', value_name = "USERS")]
    invite: Option<Vec<String>>,
    /// Show it only to you, the invited and the entrants' owners
    #[arg(long)]
    hidden: bool,
    /// The calls per second that a bot must allow to enter
    #[arg(long, value_name = "N", value_parser = crate::player::remote::parse_rate)]
    min_rate: Option<f64>,
    /// The calls at once that a bot must allow to enter
    #[arg(long, value_name = "N")]
    min_concurrency: Option<u32>,
    /// The calls a day that a bot must allow to enter
    #[arg(long, value_name = "N")]
    min_daily_calls: Option<u32>,
    /// How many bots you expect in all, for the forecast
    #[arg(long, requires = "closes_at", value_name = "N")]
    entrants: Option<u16>,
    /// Show the forecast, and create nothing
    #[arg(long)]
    dry_run: bool,
    /// Then follow it until it ends
    #[arg(long, conflicts_with = "dry_run")]
    watch: bool,
}

impl Args {
    fn form(&self) -> Result<TournamentForm> {
        // Commas also separate names, except in a built-in player's settings, such as `heuristic:head=2,block=3`.
        let bots = self.bots.iter().flat_map(|word| word.split(move |letter| letter == ',' && !word.contains('=')));
        // The server would refuse the same values, but as a failed request.
        self.rules.settings().over(self.game).map_err(Usage)?;
        Ok(TournamentForm {
            name: self.name.clone(),
            description: self.description.as_deref().map(read_text).transpose()?,
            invitation_only: None,
            game: self.game,
            format: self.format,
            bots: bots.map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect(),
            matches_per_pair: self.matches_per_pair,
            rounds: self.rounds,
            scoring: self.scoring,
            options: Some(self.rules.options()),
            settings: Some(self.rules.settings()),
            openings: self.openings.as_deref().map(read_openings).transpose()?,
            closes_at: self.closes_at,
            deadline: self.deadline,
            entries_per_owner: self.entries_per_owner,
            invited: self.invite.clone(),
            hidden: Some(self.hidden),
            min_limits: Some(LimitsPatch {
                rate: Some(self.min_rate),
                concurrency: Some(self.min_concurrency),
                daily_calls: Some(self.min_daily_calls),
            }),
        })
    }
}

pub async fn run(args: Args, server: &ServerArgs) -> Outcome {
    let (form, client) = (args.form()?, server.logged_in()?);
    let forecast = client.post(&["forecasts"], &form).with("entrants", args.entrants).send().await?;
    if args.dry_run {
        return server.print_reply(&forecast, describe_forecast).map(|()| true);
    }
    print_notice(&format!("{}\n", describe_forecast(forecast.read()?)));
    let reply = client.post(&["tournaments"], &form).send().await?;
    let CreatedTournament { tournament, skipped_openings, .. } = reply.read().context("the tournament was created")?;
    for skipped in skipped_openings {
        print_notice(&format!("Skipped an opening: {}", one_line(skipped)));
    }
    let (id, name) = (tournament.summary.id.to_string(), one_line(tournament.summary.name));
    let announcement = format!("Created {name}: {}/tournaments/{id}", client.server());
    if args.watch {
        print_notice(&format!("{announcement}\n"));
        return super::watch_and_show(server, &client, &id).await;
    }
    let message = format!("{announcement}\nFollow it with `botyard tournament watch {id}`.");
    server.print_message(reply.with("forecast", forecast), &message)?;
    Ok(true)
}

fn describe_forecast(forecast: Forecast) -> String {
    let Forecast { entrants, matches, calls_per_bot, seconds, cpu_seconds, bots, .. } = forecast;
    let mut lines = Vec::new();
    if !bots.is_empty() {
        let rows = bots.iter().map(|bot| {
            vec![
                one_line(&bot.bot),
                bot.matches.to_string(),
                bot.cpu_seconds.map_or(format!("{} calls", bot.calls), |seconds| format!("{seconds:.1} s of CPU")),
                duration(bot.seconds),
            ]
        });
        lines.push(output::table(&["Bot", "Matches", "Needs", "Takes"], rows) + "\n");
    }
    let (calls, limits) = match calls_per_bot {
        0 => (String::new(), ""),
        calls => (format!(", with up to {calls} calls each,"), " at their limits"),
    };
    lines.push(format!("{entrants} bots play {matches} matches{calls} in about {}{limits}.", duration(seconds)));
    lines.extend(
        cpu_seconds.map(|seconds| format!("Uploaded bots take about {} of their owners' CPU time.", duration(seconds))),
    );
    lines.extend(forecast.warnings.iter().map(one_line));
    lines.push(match forecast.resolvable_elo {
        Some(gap) => format!("That is enough to tell a gap of {gap:.0} Elo from luck."),
        None => "That is too few matches to tell any two bots apart.".to_owned(),
    });
    lines.push(match forecast.unrated_reason {
        Some(reason) => format!("It is not rated: {}.", one_line(reason)),
        None => "It is rated.".to_owned(),
    });
    lines.join("\n")
}
