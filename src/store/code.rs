//! The files of uploaded versions.

use std::collections::{BTreeMap, HashSet};

use super::sql::{rows, sql, values};
use super::{Bot, BotId, Conn, Result, Transaction, UserId, VersionId};
use crate::code::{Code, File};

/// What a version's list of files counts as for each entry, so that many versions of the same files are not free.
const BYTES_PER_ENTRY: u64 = 256;

impl Conn {
    /// Empty for a version that was not uploaded, or whose bot was deleted.
    pub async fn files_of(&mut self, version_id: VersionId) -> Result<Vec<File>> {
        let query = "SELECT path, content FROM versions v JOIN version_files listed ON listed.version_id = v.id
                     JOIN files f ON f.bot_id = v.bot_id AND f.sha256 = listed.sha256 WHERE v.id = ?";
        let found: Vec<(String, Vec<u8>)> = self.all(sql!(query, version_id)).await?;
        Ok(found.into_iter().map(|(path, content)| File { path, content }).collect())
    }

    /// Of all the versions of all the user's bots.
    pub async fn stored_code_bytes(&mut self, owner_id: UserId) -> Result<u64> {
        let query = "WITH own AS (SELECT id FROM bots WHERE owner_id = ? AND deleted = 0)
                     SELECT (SELECT CAST(coalesce(sum(bytes), 0) AS BIGINT) FROM files WHERE bot_id IN (SELECT id FROM own))
                          + ? * (SELECT count(*) FROM versions v JOIN version_files ON version_id = v.id
                                 WHERE v.bot_id IN (SELECT id FROM own))";
        Ok(self.count(sql!(query, owner_id, BYTES_PER_ENTRY)).await? as u64)
    }
}

impl Transaction {
    /// Gives `code` to the bot's current version, which is new. The bot must be locked.
    pub async fn insert_code(&mut self, bot: &Bot, code: &Code) -> Result<Bot> {
        let stored = self.column(sql!("SELECT sha256 FROM files WHERE bot_id = ?", bot.id)).await?;
        let stored: HashSet<String> = stored.into_iter().collect();
        let listed = || code.files().iter().zip(code.file_hashes());
        let new: BTreeMap<_, _> =
            listed().filter(|(_, hash)| !stored.contains(*hash)).map(|(file, hash)| (hash, file)).collect();
        let files = rows(new.iter().map(|(hash, file)| values![bot.id, hash, file.content.len(), file.content]));
        self.run(sql!("INSERT INTO files (bot_id, sha256, bytes, content) VALUES ?", files)).await?;
        let entries = rows(listed().map(|(file, hash)| values![bot.version.id, file.path, hash]));
        self.run(sql!("INSERT INTO version_files (version_id, path, sha256) VALUES ?", entries)).await?;
        let update = "UPDATE versions SET sha256 = ?, language = ? WHERE id = ?";
        self.run(sql!(update, code.sha256(), code.language(), bot.version.id)).await?;
        self.bot(bot.id).await
    }

    /// Keeps the versions that are entries of contests.
    pub(super) async fn delete_code(&mut self, bot_id: BotId) -> Result<()> {
        let unpinned = "SELECT id FROM versions WHERE bot_id = ? AND id NOT IN (SELECT version_id FROM contest_entries WHERE bot_id = ?)";
        self.run(sql!(format!("UPDATE versions SET language = NULL WHERE id IN ({unpinned})"), bot_id, bot_id)).await?;
        self.run(sql!(format!("DELETE FROM version_files WHERE version_id IN ({unpinned})"), bot_id, bot_id)).await?;
        let unused = "DELETE FROM files WHERE bot_id = ? AND sha256 NOT IN
                      (SELECT listed.sha256 FROM versions v JOIN version_files listed ON version_id = v.id WHERE v.bot_id = ?)";
        self.run(sql!(unused, bot_id, bot_id)).await.map(drop)
    }
}
