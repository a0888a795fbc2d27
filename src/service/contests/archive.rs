//! All the code that was entered in a contest, as one zip that is sent an entry at a time.

use std::io::{self, Write};
use std::sync::Arc;

use futures_util::Stream;
use parking_lot::Mutex;
use zip::ZipWriter;
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;

use crate::service::lookup::find_own_contest;
use crate::service::{App, Error, Result};
use crate::store::User;

/// Holds what the zip writer has written, until it is sent.
#[derive(Clone, Default)]
struct Unsent(Arc<Mutex<Vec<u8>>>);

impl Unsent {
    fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.0.lock())
    }
}

impl Write for Unsent {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn failed(error: zip::result::ZipError) -> Error {
    Error::Internal(format!("cannot write a zip: {error}"))
}

impl App {
    /// For the organiser. Each entry has a folder, named after its member.
    pub async fn entered_code(
        self: &Arc<Self>,
        user: User,
        id: &str,
    ) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
        let mut db = self.store.snapshot().await?;
        let contest = find_own_contest(&mut db, &user, id).await?;
        let (entries, unsent) = (db.contest_entries(contest.id).await?, Unsent::default());
        let state = (self.clone(), user, entries.into_iter(), Some(ZipWriter::new_stream(unsent.clone())), unsent);
        Ok(futures_util::stream::try_unfold(state, async |(app, user, mut entries, zip, unsent)| {
            let Some(mut zip) = zip else { return Ok(None) };
            let Some(entry) = entries.next() else {
                zip.finish().map_err(failed)?;
                return Ok(Some((unsent.take(), (app, user, entries, None, unsent))));
            };
            let code = app.stored_code(&user, entry.version_id).await?;
            let add = move |_: &_| -> ZipResult<_> {
                for file in code.iter().flat_map(|code| code.files()) {
                    zip.start_file(format!("{}/{}", entry.owner, file.path), SimpleFileOptions::default())?;
                    zip.write_all(&file.content)?;
                }
                Ok(zip)
            };
            let zip = app.computations.share_of(user.id.into()).run(None, add).await?.map_err(failed)?;
            Ok(Some((unsent.take(), (app, user, entries, Some(zip), unsent))))
        }))
    }
}
