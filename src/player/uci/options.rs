//! Holds the user's options against those that an engine lists. Engines ignore a wrong name or value in silence, and
//! the matches would then measure something else.

const MAX_OPTIONS: usize = 1000;
const CHESS960: &str = "UCI_Chess960";
const LIMIT_STRENGTH: &str = "UCI_LimitStrength";
const ON: [&str; 7] = ["true", "on", "yes", "y", "1", "enable", "enabled"];
const OFF: [&str; 7] = ["false", "off", "no", "n", "0", "disable", "disabled"];

#[derive(Default)]
pub struct Offered(Vec<EngineOption>);

struct EngineOption {
    name: String,
    kind: Kind,
}

enum Kind {
    Check { default: bool },
    Spin { min: Option<i64>, max: Option<i64> },
    Combo(Vec<String>),
    Button,
    Text,
}

/// The commands that set an engine up, and what its user should know first.
#[derive(Debug, Default, PartialEq)]
pub struct Configuration {
    pub commands: Vec<String>,
    pub warnings: Vec<String>,
}

impl Offered {
    /// Takes note of a line such as `option name Hash type spin default 16 min 1 max 1024`, and ignores any other.
    pub fn read(&mut self, line: &str) {
        let Some(rest) = line.strip_prefix("option name ").filter(|_| self.0.len() < MAX_OPTIONS) else { return };
        // A name may have the word "type" in it too.
        let mut splits = rest.match_indices(" type").map(|(at, word)| (&rest[..at], rest[at + word.len()..].trim()));
        let known = splits.clone().find_map(|(name, words)| Some((name, Kind::parse(words)?)));
        let option = known.or_else(|| splits.next().map(|(name, _)| (name, Kind::Text)));
        self.0.extend(option.map(|(name, kind)| EngineOption { name: name.to_owned(), kind }));
    }

    pub fn has_chess960(&self) -> bool {
        self.has(CHESS960)
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    fn find(&self, name: &str) -> Option<&EngineOption> {
        self.0.iter().find(|option| option.name.eq_ignore_ascii_case(name))
    }

    pub fn configure(&self, given: &[(String, String)], chess960: bool) -> Result<Configuration, String> {
        let Configuration { mut commands, mut warnings } = Configuration::default();
        if chess960 {
            commands.push(format!("setoption name {CHESS960} value true"));
            if !self.has_chess960() {
                warnings.push(format!("has no option {CHESS960}, so it may fault or castle wrongly in chess960"));
            }
        }
        let mut limits_strength =
            self.find(LIMIT_STRENGTH).map(|switch| matches!(switch.kind, Kind::Check { default: true }));
        for (name, value) in given {
            let option = self.find(name).ok_or_else(|| self.unknown(name))?;
            let (name, wrong) =
                (&option.name, |allowed| format!("its option {name} cannot be {value:?}; give {allowed}"));
            let value = option.kind.spell(value).map_err(wrong)?;
            if name.eq_ignore_ascii_case(LIMIT_STRENGTH) {
                limits_strength = Some(value != "false");
            }
            match option.kind {
                // The option changes how castling is spelled, so only the game may decide it.
                _ if name.eq_ignore_ascii_case(CHESS960) => warnings.extend(
                    (value != chess960.to_string())
                        .then(|| format!("is not given {CHESS960}={value}: the game sets that option")),
                ),
                Kind::Button => commands.extend((value == "true").then(|| format!("setoption name {name}"))),
                _ => commands.push(format!("setoption name {name} value {value}")),
            }
        }
        if limits_strength == Some(false) && given.iter().any(|(name, _)| name.eq_ignore_ascii_case("UCI_Elo")) {
            warnings.push(format!("ignores UCI_Elo and plays at full strength, unless you add {LIMIT_STRENGTH}=true"));
        }
        Ok(Configuration { commands, warnings })
    }

    fn unknown(&self, name: &str) -> String {
        let names: Vec<_> = self.0.iter().map(|option| option.name.as_str()).collect();
        let offer = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        format!("it has no option {name:?}; it has {offer}")
    }
}

impl Kind {
    /// Reads the words after `type`.
    fn parse(words: &str) -> Option<Self> {
        let after = |keyword: &str| words.split(' ').skip_while(|&word| word != keyword).nth(1);
        let bound = |keyword| after(keyword)?.parse().ok();
        Some(match words.split(' ').next()?.to_ascii_lowercase().as_str() {
            "check" => Self::Check { default: after("default").and_then(on_or_off).unwrap_or(false) },
            "spin" => Self::Spin { min: bound("min"), max: bound("max") },
            "combo" => {
                // The default may come after the choices.
                let choices = words.split(" var ").skip(1).filter_map(|choice| choice.split(" default ").next());
                let choices: Vec<_> = choices.map(str::to_owned).collect();
                if choices.is_empty() { Self::Text } else { Self::Combo(choices) }
            }
            "button" => Self::Button,
            "string" => Self::Text,
            _ => return None,
        })
    }

    /// `value` as the engine wants it. The error says what is allowed.
    fn spell(&self, value: &str) -> Result<String, String> {
        match self {
            Self::Button if value.is_empty() => Ok(true.to_string()),
            Self::Check { .. } | Self::Button => {
                on_or_off(value).map(|is_on| is_on.to_string()).ok_or_else(|| "true or false".to_owned())
            }
            Self::Spin { min, max } => {
                let range = min.unwrap_or(i64::MIN)..=max.unwrap_or(i64::MAX);
                let number = value.parse::<i64>().ok().filter(|number| range.contains(number));
                let bound =
                    |word: &str, bound: &Option<i64>| bound.map(|bound| format!(" {word} {bound}")).unwrap_or_default();
                number
                    .map(|number| number.to_string())
                    .ok_or_else(|| format!("a whole number{}{}", bound("from", min), bound("to", max)))
            }
            Self::Combo(choices) => {
                let exact = choices.iter().find(|choice| *choice == value);
                let choice = exact.or_else(|| choices.iter().find(|choice| choice.eq_ignore_ascii_case(value)));
                choice.cloned().ok_or_else(|| format!("one of {}", choices.join(", ")))
            }
            Self::Text => Ok(value.to_owned()),
        }
    }
}

fn on_or_off(value: &str) -> Option<bool> {
    let value = value.to_ascii_lowercase();
    [(ON, true), (OFF, false)].into_iter().find(|(words, _)| words.contains(&value.as_str())).map(|(_, is_on)| is_on)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn configure(settings: &str, chess960: bool) -> Result<Configuration, String> {
        let mut offered = Offered::default();
        for option in [
            "UCI_LimitStrength type check default false",
            "UCI_Elo type spin default 1350 min 1350 max 2850",
            "UCI_Chess960 type check default false",
            "Contempt type spin default 0",
            "Book type type combo default Very Solid var Very Solid var Risky",
            "Clear Hash type button",
            "Path type string default min 1 max 2",
        ] {
            offered.read(&format!("option name {option}"));
        }
        let pairs = settings.split(',').filter_map(|setting| setting.split_once('='));
        offered.configure(&pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect::<Vec<_>>(), chess960)
    }

    #[test]
    fn a_value_is_sent_in_the_engines_own_spelling() {
        for (setting, sent) in [
            ("uci_limitstrength=True", "UCI_LimitStrength value true"),
            ("UCI_LimitStrength=1", "UCI_LimitStrength value true"),
            ("UCI_LimitStrength=OFF", "UCI_LimitStrength value false"),
            ("Contempt=+07", "Contempt value 7"),
            ("book type=very solid", "Book type value Very Solid"),
            ("Clear Hash=yes", "Clear Hash"),
            ("Path=/a b", "Path value /a b"),
        ] {
            let expected = Configuration { commands: vec![format!("setoption name {sent}")], warnings: Vec::new() };
            assert_eq!(configure(setting, false), Ok(expected));
        }
    }

    #[test]
    fn a_wrong_value_is_told_what_is_allowed() {
        for (setting, allowed) in [
            ("UCI_LimitStrength=maybe", "true or false"),
            ("UCI_LimitStrength=", "true or false"),
            ("UCI_Elo=1000", "a whole number from 1350 to 2850"),
            ("Contempt=1.5", "a whole number"),
            ("Book type=Solid", "one of Very Solid, Risky"),
        ] {
            let error = configure(setting, false).unwrap_err();
            assert!(error.ends_with(&format!("; give {allowed}")), "{error}");
        }
    }

    #[test]
    fn an_option_that_would_not_count_is_warned_of() {
        let warnings = |settings, chess960| configure(settings, chess960).unwrap().warnings.join("\n");
        assert!(warnings("UCI_Elo=1400", false).contains("add UCI_LimitStrength=true"));
        assert!(warnings("UCI_LimitStrength=on,UCI_Elo=1400,UCI_LimitStrength=no", false).contains("full strength"));
        assert_eq!(warnings("UCI_Elo=1400,UCI_LimitStrength=on,UCI_Chess960=1", true), "");
        let overruled = configure("UCI_Chess960=true", false).unwrap();
        assert!(overruled.commands.is_empty() && overruled.warnings[0].contains("the game sets that option"));
    }
}
