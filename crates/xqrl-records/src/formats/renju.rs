//! Renju records: one move a line. A comment such as `# Result: black` is a tag, and one that
//! gives the format starts a game.

use xqrl_games::Game;
use xqrl_games::renju::{Point, Renju, Rules, WHITE};
use xqrl_games::xiangqi::half_width;

use super::jsonl;
use crate::{Fault, GameResult, Record, Recorded, Writer, encoding};

/// The version of a record, in its tag `Format`.
const FORMAT: u64 = 1;

impl Recorded for Renju {
    const EXTENSIONS: &[&str] = &["renju"];
    const WRITERS: &[(&str, Writer<Renju>)] = &[("renju", write)];

    fn read_records(bytes: &[u8]) -> Vec<Result<Record<Renju>, Fault>> {
        Renju::read_records_under(bytes, Rules::default())
    }

    fn read_records_under(bytes: &[u8], rules: Rules) -> Vec<Result<Record<Renju>, Fault>> {
        let text = encoding::decode(bytes);
        let text = super::trim_start(&text);
        let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        if jsonl::is_jsonl(text) {
            return lines.into_iter().map(|line| read_json(line, rules)).collect();
        }
        let first_move = lines.iter().flat_map(|line| words(line)).next();
        let opens_with_move = first_move.is_some_and(|word| word.parse::<Point>().is_ok());
        if !opens_with_move && !lines.iter().any(|line| starts_game(line)) {
            return vec![Err(Fault::NotARecord)];
        }
        // Comments above the first `Format` belong to its game.
        let first =
            lines.iter().position(|line| starts_game(line) || !line.starts_with('#')).unwrap_or(0);
        let starts: Vec<_> =
            (first + 1..lines.len()).filter(|&at| starts_game(lines[at])).collect();
        let bounds = [&[0], &starts[..], &[lines.len()]].concat();
        bounds.windows(2).map(|game| read_lines(&lines[game[0]..game[1]], rules)).collect()
    }
}

fn starts_game(line: &str) -> bool {
    tag(line).is_some_and(|(name, _)| name.eq_ignore_ascii_case("format"))
}

fn tag(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.strip_prefix('#')?.split_once(':')?;
    Some((name.trim(), value.trim())).filter(|(name, _)| !name.contains(' '))
}

/// A line's moves, which may be numbered, or run together as in `h8i9j10`. A number that no move
/// follows is a slip, and is kept to be refused.
fn words(line: &str) -> Vec<String> {
    let line: String = line.chars().take_while(|&glyph| glyph != '#').map(half_width).collect();
    let words = line.split(|glyph: char| glyph.is_whitespace() || ",;.)、，；".contains(glyph));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let numbers_a_move =
        |at: usize| is_number(words[at]) && words.get(at + 1).is_some_and(|next| !is_number(next));
    let kept = (0..words.len()).filter(|&at| !numbers_a_move(at)).map(|at| words[at].as_bytes());
    let moves = kept
        .flat_map(|word| word.chunk_by(|a, b| !(a.is_ascii_digit() && b.is_ascii_alphabetic())));
    moves.map(|bytes| String::from_utf8_lossy(bytes).into_owned()).collect()
}

fn read_lines(lines: &[&str], rules: Rules) -> Result<Record<Renju>, Fault> {
    let mut fen = None;
    let mut result = None;
    let mut tags = Vec::new();
    for (name, value) in lines.iter().filter_map(|line| tag(line)) {
        match &*name.to_lowercase() {
            "format" if value.parse() == Ok(FORMAT) => {}
            "format" => {
                return Err(Fault::Unsupported(format!("format {value}, of a newer xqrl,")));
            }
            "fen" if fen.is_none() => fen = Some(value),
            "result" if result.is_none() => result = Some(value),
            "fen" | "result" => {
                let remedy = format!("start each game with `# Format: {FORMAT}`");
                return Err(Fault::Malformed(format!("a second `{name}` in one game; {remedy}")));
            }
            _ => tags.push((name.to_owned(), value.to_owned())),
        }
    }
    let moves: Vec<_> = lines.iter().flat_map(|line| words(line)).collect();
    replay(fen, moves.iter().map(String::as_str), result, tags, rules)
}

fn read_json(text: &str, rules: Rules) -> Result<Record<Renju>, Fault> {
    let line = jsonl::Line::read(text)?;
    let tags = line.tags().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let moves = line.moves.iter().map(String::as_str);
    replay(line.fen.as_deref(), moves, line.result.as_deref(), tags, rules)
}

fn replay<'a>(
    fen: Option<&str>,
    moves: impl Iterator<Item = &'a str>,
    result: Option<&str>,
    mut tags: Vec<(String, String)>,
    rules: Rules,
) -> Result<Record<Renju>, Fault> {
    let rule = tags.iter().find(|(name, _)| name.eq_ignore_ascii_case("rule"));
    let rules = match rule.map(|(_, rule)| rule.to_lowercase()).as_deref() {
        None => rules,
        Some("renju") => Rules { freestyle: false },
        Some("freestyle" | "gomoku") => Rules { freestyle: true },
        Some(other) => return Err(Fault::Unsupported(format!("the rule `{other}`"))),
    };
    let start = fen.map_or_else(|| Ok(Renju::new(rules)), |fen| Renju::from_fen(fen, rules));
    let mut game = start.map_err(|error| Fault::Start(error.to_string()))?;
    let unknown = |word| Fault::Malformed(format!("`{word}` is not a result"));
    let result =
        result.map(|word| GameResult::named(word, Renju::SPEC).ok_or_else(|| unknown(word)));
    let mut result = result.transpose()?;
    let mut moves = moves.zip(1..).peekable();
    while let Some((text, ply)) = moves.next() {
        let text: String = text.chars().take(20).collect();
        let Ok(point) = text.parse() else { return Err(Fault::NotAMove { ply, text }) };
        if game.slot_of(point).is_some() {
            game.play(point);
        } else if moves.peek().is_none()
            && result.is_none_or(|result| result == GameResult::Win(WHITE))
            && game.outcome().is_none()
            && game.board().stone_at(point).is_none()
        {
            // Over the board a foul is played, and loses.
            result = Some(GameResult::Win(WHITE));
            tags.push(("Foul".to_owned(), point.to_string()));
        } else {
            return Err(Fault::Illegal { ply, text, fen: game.fen() });
        }
    }
    let record = Record::of(&game);
    let result = result.filter(|_| game.outcome().is_none()).unwrap_or(record.result);
    Ok(Record { result, tags, ..record })
}

fn write(record: &Record<Renju>) -> String {
    let mut text = format!("# Format: {FORMAT}\n");
    let fen =
        Some(("FEN", record.fen())).filter(|&(_, fen)| fen != Renju::new(Rules::default()).fen());
    let result =
        (record.result != GameResult::Unknown).then(|| ("Result", record.result.name(Renju::SPEC)));
    let tags = record.tags.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    for (name, value) in tags.chain(fen).chain(result) {
        text += &format!("# {name}: {}\n", value.replace(['\r', '\n'], " "));
    }
    record.moves().iter().fold(text, |text, point| text + &point.to_string() + "\n")
}
