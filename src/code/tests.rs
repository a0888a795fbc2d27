use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;

const LIMITS: CodeLimits = CodeLimits { upload_bytes: 1 << 20, unpacked_bytes: 2 << 20, files: 4 };

fn file(path: &str, content: impl AsRef<[u8]>) -> File {
    File { path: path.to_owned(), content: content.as_ref().to_vec() }
}

fn zipped(files: &[File]) -> Result<Code, String> {
    Code::from_upload(vec![file("Bot.ZIP", archive::pack(files))], LIMITS)
}

fn paths(code: &Code) -> Vec<&str> {
    code.files().iter().map(|file| file.path.as_str()).collect()
}

#[test]
fn a_zip_from_any_system_is_the_same_bot() {
    let plain = Code::new(vec![file("lib/a.py", "a"), file("bot.py", "b")]).unwrap();
    let from_a_mac = [
        file("my bot/bot.py", "b"),
        file("my bot/lib/a.py", "a"),
        file("my bot/.DS_Store", "?"),
        file("__MACOSX/my bot/._bot.py", "?"),
        file("my bot/__pycache__/bot.pyc", "?"),
    ];
    let from_windows = [file("x\\y\\bot.py", "b"), file("x\\y\\lib\\a.py", "a"), file("x\\y\\Thumbs.db", "?")];
    for code in [zipped(&from_a_mac), zipped(&from_windows), zipped(plain.files())].map(Result::unwrap) {
        assert_eq!((paths(&code), code.entry(), code.sha256()), (vec!["bot.py", "lib/a.py"], "bot.py", plain.sha256()));
    }
}

#[test]
fn the_hash_is_the_one_that_sha256sum_gives() {
    let single = Code::new(vec![file("worker.js", "abc")]).unwrap();
    assert_eq!(single.sha256(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    let several = Code::new(vec![file("bot.js", "abc"), file("a.txt", "")]).unwrap();
    assert_eq!(several.sha256(), "d013e7ab5166faab4bd83424bb3c70adece8a7cf6cc0b1a2730164e59961c8dd");
}

#[test]
fn what_is_no_bot_is_refused_with_the_cause() {
    let many: Vec<_> = (0..5).map(|number| file(&format!("{number}.txt"), "")).collect();
    let cases = [
        (vec![file("bot.py", ""), file("../up.py", "")], "../up.py leaves the bot's folder"),
        (vec![file("a\\..\\..\\bot.py", "")], "leaves the bot's folder"),
        (vec![file("/bot.py", "")], "leaves the bot's folder"),
        (vec![file("C:\\bot.py", "")], "leaves the bot's folder"),
        (vec![file("bot.py", ""), file("a\nb", "")], "no control characters"),
        (vec![file("bot.py", ""), file("a", ""), file("a/b", "")], "two things have the path a"),
        (vec![file("bot.py", ""), file("./bot.py", "")], "two things have the path bot.py"),
        (vec![file("bot.py", ""), file("bot.js", "")], "both bot.js and bot.py could be the bot"),
        (vec![file("a.txt", ""), file("src/bot.py", "")], "there is no bot.js, bot.py or bot.wasm at the top"),
        (vec![file("bot.py.txt", "")], "An editor added .txt"),
        (vec![file("bot.c", ""), file("README.md", "")], "Compile it to WebAssembly"),
        (vec![file("bot.wasm", "(module)")], "bot.wasm does not hold WebAssembly"),
        (vec![file("bot.py", "PK\u{3}\u{4}\0")], "bot.py does not hold Python"),
        (vec![file("bot.py", vec![b' '; 3 << 20])], "over 2 MiB unpacked"),
        (many, "more than 4 files"),
        (Vec::new(), "there are no files"),
    ];
    for (files, cause) in cases {
        let error = zipped(&files).unwrap_err();
        assert!(error.contains(cause), "wanted {cause:?}: {error}");
    }
    let upload = |path, content: &[u8]| Code::from_upload(vec![file(path, content)], LIMITS).unwrap_err();
    assert!(upload("bot.zip", b"def f(): pass").contains("cannot be read as a zip"));
    assert!(upload("bot.py", &vec![b' '; 2 << 20]).contains("the upload is over 1 MiB"));

    let mut with_link = ZipWriter::new(Cursor::new(Vec::new()));
    with_link.start_file("bot.py", SimpleFileOptions::default()).unwrap();
    with_link.write_all(b"pass").unwrap();
    with_link.add_symlink("data", "../data", SimpleFileOptions::default()).unwrap();
    assert!(upload("bot.zip", with_link.finish().unwrap().get_ref()).contains("data is a link"));
}

#[test]
fn a_folder_is_read_whole_and_an_entry_point_with_its_imports() {
    let folder = tempfile::tempdir().unwrap();
    let sources = [
        ("bot.py", "import json, rules as r\r\nif True:\r\n    from search.deep import best"),
        ("rules.py", "import tables"),
        ("tables.py", ""),
        ("search/deep.py", ""),
        ("notes.py", "import rules"),
        (".env", "SECRET=1"),
        ("venv/pyvenv.cfg", ""),
    ];
    for (path, source) in sources {
        std::fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(path), source).unwrap();
    }
    let read = |path| Code::read(&folder.path().join(path), CodeLimits::of_upload(1));
    assert_eq!(paths(&read("").unwrap()), ["bot.py", "notes.py", "rules.py", "search/deep.py", "tables.py"]);
    assert_eq!(paths(&read("bot.py").unwrap()), ["bot.py", "rules.py", "search/deep.py", "tables.py"]);
    assert_eq!(paths(&read("notes.py").unwrap()), ["notes.py"]);
    std::os::unix::fs::symlink("rules.py", folder.path().join("search/link")).unwrap();
    assert!(read("").unwrap_err().contains("search/link is a link"));
}
