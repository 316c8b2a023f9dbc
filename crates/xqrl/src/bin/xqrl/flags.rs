//! A flag for each setting, made from its declaration.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use xqrl_train::ppo;
use xqrl_train::settings::{Choices, EvaluationSettings, Field, RuleSettings, RunSettings, Schema};

/// Adds `--preset`, `--config`, and a flag for each of `fields`. `-h` shows only the essential ones.
pub fn add_settings(
    command: Command,
    schema: &Schema,
    fields: impl Iterator<Item = &'static Field>,
) -> Command {
    let names: Vec<_> = schema.presets.named.iter().map(|&(name, _)| name).collect();
    let presets: Vec<_> =
        names.iter().filter_map(|&name| Some((name, schema.preset(name).ok()?))).collect();
    let flags = |field: &'static Field| {
        let defaults: Vec<_> =
            presets.iter().map(|(name, preset)| (*name, &preset[field.key])).collect();
        let aliases = schema.aliases.iter().filter(|(_, aliased)| aliased.key == field.key);
        let flag = flag(field, &defaults)
            .visible_aliases(aliases.map(|(alias, _)| alias.replace('_', "-")));
        let is_essential = schema.essential.iter().any(|essential| essential.key == field.key);
        let flags = [flag].into_iter().chain(negation(field));
        flags.map(move |flag| flag.help_heading(field.heading).hide_short_help(!is_essential))
    };
    let preset = Arg::new("preset")
        .long("preset")
        .value_name("NAME")
        .value_parser(names.clone())
        .help("Settings to start from [default: a100 on CUDA, else cpu]");
    let config = Arg::new("config")
        .long("config")
        .value_name("FILE")
        .value_parser(value_parser!(PathBuf))
        .help("A TOML file of settings; it overrides the preset, and flags override it");
    let gpu = Arg::new("gpu")
        .long("gpu")
        .value_name("N")
        .value_parser(value_parser!(i32).range(-1..))
        .allow_negative_numbers(true)
        .conflicts_with("device")
        .help_heading("Machine")
        .hide_short_help(true)
        .help("The same as --device cuda:N; -1 is the CPU");
    command.args_override_self(true).args([preset, config]).args(fields.flat_map(flags)).arg(gpu)
}

/// What was given to the flags of [`add_settings`]. The driver checks the values.
pub fn choices(matches: &ArgMatches, fields: impl Iterator<Item = &'static Field>) -> Choices {
    let mut flags: Vec<_> =
        fields.filter_map(|field| Some((field.key.to_owned(), given(matches, field)?))).collect();
    if let Some(&gpu) = matches.get_one::<i32>("gpu") {
        let device = if gpu < 0 { "cpu".to_owned() } else { format!("cuda:{gpu}") };
        flags.push(("device".to_owned(), device));
    }
    let preset = matches.get_one("preset").cloned();
    Choices { preset, config: matches.get_one("config").cloned(), flags }
}

/// `defaults` are by preset.
fn flag(field: &Field, defaults: &[(&str, &toml::Value)]) -> Arg {
    let shown =
        |value: &toml::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let defaults = match shown(defaults[0].1) {
        first if defaults.iter().any(|(_, value)| shown(value) != first) => {
            let each = defaults.iter().map(|(name, value)| format!("{name}: {}", shown(value)));
            format!(" [{}]", each.collect::<Vec<_>>().join(", "))
        }
        first if first.is_empty() => String::new(),
        first => format!(" [default: {first}]"),
    };
    let help = format!("{}{defaults}", field.help.trim().trim_end_matches('.'));
    let flag = Arg::new(field.key).long(field.flag()).help(help);
    let value_name = if field.is_path() { "PATH" } else { "VALUE" };
    match field.is_switch() {
        true => flag.action(ArgAction::SetTrue),
        false => flag.value_name(value_name).allow_negative_numbers(true),
    }
}

/// A switch's `--no-` flag.
fn negation(field: &Field) -> Option<Arg> {
    let flag = Arg::new(negated(field)).long(negated(field)).action(ArgAction::SetTrue);
    let help = format!("Turn --{} off", field.flag());
    field.is_switch().then(|| flag.overrides_with(field.key).help(help))
}

fn negated(field: &Field) -> String {
    format!("no-{}", field.flag())
}

fn given(matches: &ArgMatches, field: &Field) -> Option<String> {
    match field.is_switch() {
        true if matches.get_flag(&negated(field)) => Some("false".to_owned()),
        true => matches.get_flag(field.key).then(|| "true".to_owned()),
        false => matches.get_one::<String>(field.key).cloned(),
    }
}

/// The rules' settings, for the commands that do not train.
pub struct RuleFlags(pub RuleSettings);

impl RuleFlags {
    fn defaults() -> toml::Table {
        toml::Table::try_from(RuleSettings::default()).expect("rules are plain data")
    }
}

impl Args for RuleFlags {
    fn augment_args(command: Command) -> Command {
        let defaults = RuleFlags::defaults();
        command.args(RuleSettings::FIELDS.iter().flat_map(|&field| {
            let mut flag = flag(field, &[("", &defaults[field.key])]);
            if !field.is_switch() {
                flag = flag.value_parser(|text: &str| field.parse(text).map(|_| text.to_owned()));
            }
            [flag].into_iter().chain(negation(field))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for RuleFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let value = |field: &Field| field.parse(&given(matches, field)?).ok();
        let mut rules = RuleFlags::defaults();
        let fields = RuleSettings::FIELDS.iter();
        rules.extend(fields.filter_map(|field| Some((field.key.to_owned(), value(field)?))));
        Ok(RuleFlags(rules.try_into().expect("each value was checked")))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

/// PPO's settings, less those of a run folder.
pub struct BenchFlags {
    pub choices: Choices,
}

impl BenchFlags {
    fn fields() -> impl Iterator<Item = &'static Field> {
        let headings =
            [RunSettings::seed, EvaluationSettings::eval_every].map(|field| field.heading);
        ppo::SPEC.schema.fields().filter(move |field| {
            !headings.contains(&field.heading) || field.key == RunSettings::seed.key
        })
    }
}

impl Args for BenchFlags {
    fn augment_args(command: Command) -> Command {
        add_settings(command, &ppo::SPEC.schema, BenchFlags::fields())
            .mut_arg("advantage_keep", |flag| flag.hide_short_help(false))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for BenchFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(BenchFlags { choices: choices(matches, BenchFlags::fields()) })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
