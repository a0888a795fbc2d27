//! Files of openings that are compressed, very long or not files at all.

use std::io::{Cursor, Write};

use serde_json::{Value, json};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

use crate::support::{Botyard, botyard};

const TWO: &str = "1. e4 e5 *\n\n1. d4 d5 *\n";

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn folder_with(name: &str, bytes: impl AsRef<[u8]>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    folder
}

fn play(folder: &TempDir, flags: &str) -> Botyard {
    botyard(&format!("play random random --game chess --record records --openings {flags}")).in_folder(folder)
}

/// The first move of each match's opening.
fn first_moves(folder: &TempDir) -> Vec<String> {
    let records = std::fs::read_to_string(folder.path().join("records")).unwrap();
    let first =
        |record| serde_json::from_str::<Value>(record).unwrap()["start"]["moves"][0].as_str().unwrap().to_owned();
    records.lines().map(first).collect()
}

#[tokio::test]
async fn compressed_files_are_read_by_their_extension() {
    let (first, second) = TWO.split_at(11);
    let skippable_frame = b"\x50\x2a\x4d\x18\x00\x00\x00\x00".to_vec();
    for (name, bytes) in [
        ("a.pgn.gz", [gzip(first), gzip(second)].concat()),
        ("a.pgn.zst", [skippable_frame, zstd(first), zstd(second)].concat()),
        ("A.PGN.ZIP", zip(&[("lines.txt", TWO), ("__MACOSX/._lines.txt", "\0\x05")])),
        ("a.zip", zip(&[("open.pgn", first), ("README", "c4 c5"), ("in/closed.PGN", second)])),
    ] {
        let folder = folder_with(name, bytes);
        let notes = play(&folder, name).run().await.stderr;
        assert_eq!(first_moves(&folder), ["e2e4", "e2e4", "d2d4", "d2d4"], "{name}");
        assert_eq!(
            notes,
            if name == "a.zip" { "Left out: a.zip/README, which is not named as PGN or EPD\n" } else { "" }
        );
        assert_eq!(botyard(&format!("book build {name}")).in_folder(&folder).json().await["games"], 2, "{name}");
    }
    let book = "botyard-book 1\nrnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - ; h2h4 1";
    let folder = folder_with("a.book.gz", gzip(book));
    botyard("play engine:level=1,book=a.book.gz random --game chess --pgn out").in_folder(&folder).succeeds().await;
    assert!(std::fs::read_to_string(folder.path().join("out")).unwrap().contains("\n1. h4 "));
}

#[tokio::test]
async fn a_file_that_cannot_be_unpacked_is_told_why() {
    for (name, bytes, cause) in [
        ("a.gz", TWO.into(), "cannot be unpacked"),
        ("a.zip", TWO.into(), "cannot be unpacked"),
        ("a.zst", zstd(TWO)[..20].to_vec(), "cannot be unpacked"),
        ("a.pgn", gzip(TWO), "whose name ends in .gz, .zst or .zip"),
    ] {
        let folder = folder_with(name, bytes);
        let output = play(&folder, name).run().await;
        assert!(output.code != Some(0) && output.stderr.contains(cause), "{name}: {}", output.stderr);
        botyard(&format!("book build {name}")).in_folder(&folder).fails(1, cause).await;
    }
    let folder = folder_with("a.zst", zstd(&" ".repeat(1 << 20)).repeat(257));
    botyard("play engine:book=a.zst random --game chess")
        .in_folder(&folder)
        .fails(2, "unpacks to more than 256 MiB")
        .await;
}

#[tokio::test]
async fn a_run_reads_no_further_than_it_plays() {
    let folder = tempfile::tempdir().unwrap();
    let endless = play(&folder, "/dev/stdin -n 4").after_shell("mkfifo pipe; yes 'e4 e5' > pipe & exec < pipe");
    endless.in_folder(&folder).succeeds().await;
    assert_eq!(first_moves(&folder), ["e2e4"; 4]);
}

#[tokio::test]
async fn a_long_file_is_played_through_once_or_repeated_as_far_as_asked() {
    let lines = format!("c4\n{}Nf3 Nf3\nd4\n", "e4\n".repeat(120));
    let folder = folder_with("lines", &lines);
    play(&folder, "lines").fails(0, "lines, line 122: move 1... Nf3 is not legal").await;
    let once = first_moves(&folder);
    assert_eq!((once.len(), &once[0][..], &once[243][..]), (244, "c2c4", "d2d4"));

    // A pipe cannot be read a second time.
    let reports = play(&folder, "/dev/stdin -n 491").input(lines).run().await.stderr;
    assert_eq!(first_moves(&folder), once.iter().cycle().take(491).cloned().collect::<Vec<_>>());
    assert_eq!(reports.lines().count(), 1, "{reports}");
}

#[tokio::test]
async fn damage_late_in_a_file_ends_the_run_with_its_results() {
    let folder = folder_with("a.gz", [gzip(&format!("{}d4 d5", "e4\n".repeat(110))), gzip("")[..5].to_vec()].concat());
    let output = play(&folder, "a.gz --json").run().await;
    assert!(output.code == Some(1) && output.stderr.contains("cannot be unpacked"), "{}", output.stderr);
    assert_eq!(serde_json::from_str::<Value>(&output.stdout).unwrap()["matches"], json!(220));
    assert_eq!(first_moves(&folder), ["e2e4"; 220], "the line that was cut off is not played");
}

#[tokio::test]
async fn past_a_hundred_reports_the_rest_are_counted() {
    let folder = folder_with("lines", format!("{}e4", "e5\n".repeat(130)));
    let reports = play(&folder, "lines").run().await.stderr;
    assert_eq!((reports.lines().count(), reports.lines().last()), (101, Some("Left out: 30 more of lines")));
}
