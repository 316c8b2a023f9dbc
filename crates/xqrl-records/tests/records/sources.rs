use std::fs::File;

use xqrl_games::xiangqi::Xiangqi;
use xqrl_records::{RecordsError, Source, limits};

use crate::fixtures::{CBF, PGN, scan, source, write};

fn names(source: &Source) -> Vec<String> {
    let mut names = Vec::new();
    scan(source, |found| names.push(found.file.file_name().unwrap().display().to_string()));
    names
}

#[test]
fn a_folder_is_searched_and_everything_in_it_is_accounted_for() {
    let root = tempfile::tempdir().unwrap();
    let files = [
        ("a {1}.CBF", CBF),
        ("sub/b.txt", PGN),
        ("bad.pgn", "1. h2e3"),
        ("readme.txt", "hello"),
        ("x.png", ""),
        ("._a.cbf", ""),
    ];
    files.iter().for_each(|(name, text)| write(&root.path().join(name), text));
    File::create(root.path().join("huge.pgn")).unwrap().set_len(limits::FILE_BYTES + 1).unwrap();
    let mut source = source(root.path());
    let summary = scan(&source, |_| ());
    assert_eq!(
        summary.to_string(),
        "4 record files with 2 games (1 distinct, 12 plies), other files (1 .cbf, 1 .png, 1 .txt), 2 skipped"
    );
    let [bad, huge] = &summary.skipped[..] else { panic!("{summary}") };
    assert_eq!((bad.ply, bad.text.as_deref()), (Some(1), Some("h2e3")));
    assert!(huge.reason.contains("limit of 512 MB"));
    assert!(summary.accept(false).is_ok() && summary.accept(true).is_err());
    source.shallow = true;
    assert_eq!(names(&source), ["a {1}.CBF"]);
}

#[test]
fn a_manifest_names_files_and_folders_beside_it() {
    let root = tempfile::tempdir().unwrap();
    for name in ["no #1.cbf", "b.cbf", "sub/c.cbf", "more/d.cbf", "unlisted.cbf"] {
        write(&root.path().join(name), CBF);
    }
    let list = root.path().join("list.txt");
    let text = "\u{feff}# mine\r\n\r\nno #1.cbf\r\n \"b.cbf\" # quoted\r\nsub\\c.cbf\r\nmore\r\nb.cbf\r\ngone.cbf\r\n";
    write(&list, text);
    let manifest = Source { manifest: Some(list.clone()), ..Source::default() };
    assert_eq!(names(&manifest), ["no #1.cbf", "b.cbf", "c.cbf", "d.cbf"]);
    assert_eq!(names(&source(&list)), names(&manifest));
    assert!(scan(&manifest, |_| ()).skipped[0].file.ends_with("gone.cbf"));
    let missing = source(&root.path().join("nowhere")).list::<Xiangqi>();
    assert!(matches!(missing, Err(RecordsError::Source { .. })));
    assert!(matches!(Source::default().list::<Xiangqi>(), Err(RecordsError::Unnamed)));
}

#[cfg(unix)]
#[test]
fn links_are_followed_once_and_loops_end() {
    let root = tempfile::tempdir().unwrap();
    write(&root.path().join("games/sub/a.cbf"), CBF);
    write(&root.path().join("elsewhere/b.cbf"), CBF);
    for (target, link) in [
        ("..", "sub/up"),
        ("sub", "twin"),
        ("../elsewhere", "out"),
        ("sub/a.cbf", "z.cbf"),
        ("self", "self"),
    ] {
        std::os::unix::fs::symlink(target, root.path().join("games").join(link)).unwrap();
    }
    assert_eq!(names(&source(&root.path().join("games"))), ["b.cbf", "a.cbf"]);
}
