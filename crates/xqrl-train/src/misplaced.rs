//! What to tell someone who gives one algorithm a setting of another.

use crate::ALGORITHMS;
use crate::settings::{Field, Schema};

/// Whose flag or key `given` is, and what the algorithm of `schema` uses in its place. `None` if
/// it is no other algorithm's.
pub fn misplaced_setting(schema: &Schema, given: &str) -> Option<String> {
    let key = given.trim_start_matches('-').replace('-', "_");
    let keys = |schema: &Schema| schema.fields().map(|field| field.key);
    let own = ALGORITHMS.iter().find(|own| keys(&own.schema).eq(keys(schema)))?;
    let owner = ALGORITHMS.iter().filter(|other| other.name != own.name).find(|other| {
        let mut names = keys(&other.schema).chain(other.schema.aliases.iter().map(|alias| alias.0));
        names.any(|name| name == key || key.strip_prefix("no_") == Some(name))
    })?;

    let roles = [(owner.rounds, own.rounds), (owner.batch, own.batch)];
    let same_role = roles.into_iter().filter(|role| role.0.key == key).map(|role| role.1);
    let same_name = schema.fields().filter(|field| {
        field.key == format!("{}_{key}", own.name) || key == format!("{}_{}", owner.name, field.key)
    });
    let spell = |field: &Field| match given.starts_with('-') {
        true => format!("--{}", field.flag()),
        false => format!("`{}`", field.key),
    };
    let instead = match same_role.chain(same_name).map(spell).collect::<Vec<_>>().join(" and ") {
        none if none.is_empty() => "lists its own with --help".to_owned(),
        some => format!("uses {some}"),
    };
    Some(format!("it belongs to `train {}`; `train {}` {instead}", owner.name, own.name))
}
