//! The evaluation's terms, and the file that gives each its weights.

use std::fmt::Write;
use std::ops::RangeInclusive;
use std::path::Path;

use xqrl_configs::EVALUATION;

use crate::SearchError;

/// The version of a weights file, in its key `format`.
const FORMAT: i64 = 1;
const PHASES: [&str; 2] = ["opening", "endgame"];

/// A named list of weights.
struct Group {
    name: &'static str,
    help: &'static str,
    len: usize,
    /// What `fit` and a file may make each.
    bounds: RangeInclusive<i32>,
}

macro_rules! terms {
    ($($(#[doc = $help:literal])+ $term:ident = $name:literal [$len:literal] in $bounds:expr,)+) => {
        /// What the evaluation counts. Each term has a list of weights.
        #[derive(Clone, Copy)]
        pub enum Term { $($(#[doc = $help])+ $term,)+ }

        const GROUPS: &[Group] =
            &[$(Group { name: $name, help: concat!($($help),+), len: $len, bounds: $bounds },)+];
    };
}

terms! {
    /// Each advisor, elephant, cannon, king, horse, soldier and chariot.
    Material = "material" [7] in 0..=2000,
    /// Having the move.
    Tempo = "tempo" [1] in 0..=60,
    /// A soldier on its own side of the river, on its first rank, by files from the centre (0, 2, 4).
    SoldierAtHome = "soldier_at_home" [3] in -100..=100,
    /// The same, on the river bank.
    SoldierOnBank = "soldier_on_bank" [3] in -100..=100,
    /// A soldier across the river, by rank: from the far bank to the last rank.
    SoldierRank = "soldier_rank" [5] in -100..=300,
    /// A soldier across the river, by files from the centre.
    SoldierFile = "soldier_file" [5] in -100..=200,
    /// Two soldiers side by side across the river, covering each other.
    SoldierCover = "soldier_cover" [1] in 0..=100,
    /// A horse, by rank from its own side.
    HorseRank = "horse_rank" [10] in -150..=150,
    /// A horse, by files from the centre.
    HorseFile = "horse_file" [5] in -150..=150,
    /// A horse, by the squares that it can leap to and no enemy soldier or guard covers.
    HorseMobility = "horse_mobility" [9] in -200..=200,
    /// A horse on the centre of its own palace.
    HorseInPalace = "horse_in_palace" [1] in -200..=50,
    /// A chariot, by rank.
    ChariotRank = "chariot_rank" [10] in -150..=150,
    /// A chariot, by files from the centre.
    ChariotFile = "chariot_file" [5] in -150..=150,
    /// A chariot, by the open squares along its file.
    ChariotOpenFile = "chariot_open_file" [10] in -150..=150,
    /// A chariot, by the open squares along its rank.
    ChariotOpenRank = "chariot_open_rank" [9] in -150..=150,
    /// A chariot in line with the enemy king, behind one piece or two.
    ChariotOnKing = "chariot_on_king" [2] in -50..=150,
    /// A cannon, by rank.
    CannonRank = "cannon_rank" [10] in -150..=150,
    /// A cannon, by files from the centre.
    CannonFile = "cannon_file" [5] in -150..=150,
    /// A cannon, for each open square along its file, and along its rank.
    CannonOpenLines = "cannon_open_lines" [2] in -20..=30,
    /// A cannon on the enemy king's file, by the pieces between them: 0, 1, 2, or more.
    CannonOnKingFile = "cannon_on_king_file" [4] in -50..=400,
    /// The same on its rank.
    CannonOnKingRank = "cannon_on_king_rank" [4] in -50..=300,
    /// A cannon, for each advisor and each elephant of its own side, which screen for it.
    CannonScreens = "cannon_screens" [2] in -60..=80,
    /// An advisor on the centre of the palace, an advisor on its top rank, an elephant on the
    /// centre file, an elephant on an edge, and an elephant on the river bank.
    GuardPlace = "guard_place" [5] in -100..=100,
    /// Two advisors that cover each other, and two elephants that do.
    GuardCover = "guard_cover" [2] in -50..=150,
    /// Each enemy advisor that is gone, for each chariot, horse, cannon and soldier across the river.
    AdvisorsGone = "advisors_gone" [4] in -60..=120,
    /// The same for each enemy elephant.
    ElephantsGone = "elephants_gone" [4] in -60..=120,
    /// The king, by rank.
    KingRank = "king_rank" [3] in -250..=100,
    /// The king beside the centre file.
    KingAside = "king_aside" [1] in -150..=50,
    /// The king with no piece of its own side before it on its file.
    KingOpenFile = "king_open_file" [1] in -100..=150,
    /// Each square of the enemy palace that a chariot, a horse or a soldier bears on.
    PalacePressure = "palace_pressure" [3] in -20..=100,
    /// The force across the river, from 0 to 7 or more: 2 for a chariot or a horse, 1 for others.
    Attack = "attack" [8] in -100..=500,
    /// The same count on the wing where it most exceeds the defenders' there, from 0 to 4 or more.
    WingAttack = "wing_attack" [5] in -100..=300,
    /// An enemy horse or cannon that is attacked and unprotected, and a chariot that a lesser
    /// piece attacks; first by the mover, then by the other side.
    Threats = "threats" [4] in -20..=300,
    /// A horse or a cannon that nothing protects.
    Loose = "loose" [2] in -100..=20,
    /// Having a chariot when the enemy has none, and having all three kinds of attacking piece.
    Balance = "balance" [2] in -100..=250,
}

/// Where each group starts among all weights, and last their number.
const STARTS: [usize; GROUPS.len() + 1] = {
    let mut starts = [0; GROUPS.len() + 1];
    let mut group = 0;
    while group < GROUPS.len() {
        starts[group + 1] = starts[group] + GROUPS[group].len;
        group += 1;
    }
    starts
};

/// The number of weights in each phase.
pub const WEIGHT_COUNT: usize = STARTS[GROUPS.len()];

impl Term {
    /// The place among all weights of this term's weight number `index`, or else of its last.
    #[inline(always)]
    pub fn at(self, index: usize) -> usize {
        (STARTS[self as usize] + index).min(STARTS[self as usize + 1] - 1)
    }
}

/// Every weight of the evaluation, for the opening and for the endgame, in points.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Weights(pub [[i32; 2]; WEIGHT_COUNT]);

impl Weights {
    /// The built-in weights, with those of a file over them.
    pub fn load(path: Option<&Path>) -> Result<Weights, SearchError> {
        let mut weights = Weights::built_in(EVALUATION);
        if let Some(path) = path {
            let text = xqrl_games::text::read(path).map_err(|error| error.to_string());
            let refuse = |reason| SearchError::Weights { path: path.display().to_string(), reason };
            text.and_then(|text| weights.read(&text)).map_err(refuse)?;
        }
        Ok(weights)
    }

    /// The weights of the ladder's rungs, which no later fit changes.
    pub fn frozen() -> Weights {
        Weights::built_in(xqrl_configs::LADDER)
    }

    fn built_in(text: &str) -> Weights {
        let mut weights = Weights([[0; 2]; WEIGHT_COUNT]);
        weights.read(text).expect("the built-in weights are valid");
        weights
    }

    /// The values that each weight may have.
    pub fn bounds() -> Vec<&'static RangeInclusive<i32>> {
        GROUPS.iter().flat_map(|group| std::iter::repeat_n(&group.bounds, group.len)).collect()
    }

    fn read(&mut self, text: &str) -> Result<(), String> {
        let mut table: toml::Table =
            text.parse().map_err(|error: toml::de::Error| error.to_string())?;
        match table.remove("format") {
            Some(toml::Value::Integer(FORMAT)) => {}
            Some(format) => return Err(xqrl_games::text::unknown_format(format, FORMAT)),
            None => return Err(format!("it has no `format = {FORMAT}`")),
        }
        for (name, phases) in &table {
            let number = GROUPS.iter().position(|group| group.name == name);
            let number = number.ok_or(format!("unknown term `{name}`"))?;
            let Group { len, bounds, .. } = &GROUPS[number];
            let numbers =
                format!("{len} whole numbers from {} to {}", bounds.start(), bounds.end());
            let expected = || format!("{name} needs `opening` and `endgame`, each {numbers}");
            for (phase, key) in PHASES.into_iter().enumerate() {
                let values =
                    phases.get(key).and_then(|values| values.clone().try_into::<Vec<i32>>().ok());
                let values = values.filter(|values| {
                    values.len() == *len && values.iter().all(|value| bounds.contains(value))
                });
                let values = values.ok_or_else(expected)?;
                for (weight, value) in self.0[STARTS[number]..].iter_mut().zip(values) {
                    weight[phase] = value;
                }
            }
        }
        Ok(())
    }

    /// The weights as a file, with what each means.
    pub fn to_toml(&self) -> String {
        let mut text = format!("format = {FORMAT}\n");
        for (group, range) in GROUPS.iter().zip(STARTS.windows(2)) {
            write!(text, "\n#{}\n[{}]\n", group.help, group.name).expect("a string takes anything");
            for (phase, key) in PHASES.into_iter().enumerate() {
                let values: Vec<_> =
                    self.0[range[0]..range[1]].iter().map(|weight| weight[phase]).collect();
                writeln!(text, "{key} = {values:?}").expect("a string takes anything");
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_file_is_complete() {
        assert!(EVALUATION.ends_with(&Weights::load(None).unwrap().to_toml()));
    }

    #[test]
    fn a_file_of_format_1_changes_what_it_names_and_is_checked() {
        let mut weights = Weights::load(None).unwrap();
        weights.read("format = 1\n[tempo]\nopening = [3]\nendgame = [4]").unwrap();
        assert_eq!(weights.0[Term::Tempo.at(0)], [3, 4]);
        for (text, cause) in [
            ("format = 2", "has format 2"),
            ("format = 1\n[tempi]", "unknown term `tempi`"),
            ("format = 1\n[tempo]\nopening = [99]\nendgame = [4]", "from 0 to 60"),
            ("format = 1\n[tempo]\nopening = [3]", "needs `opening` and `endgame`"),
        ] {
            assert!(weights.read(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
