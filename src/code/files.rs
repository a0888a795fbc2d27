//! The files of a bot, and how large they may be.

#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// From the bot's folder.
    pub path: String,
    pub content: Vec<u8>,
}

#[derive(Clone, Copy)]
pub struct CodeLimits {
    pub upload_bytes: u64,
    pub unpacked_bytes: u64,
    pub files: usize,
}

impl CodeLimits {
    pub const USUAL_UPLOAD_MIB: u32 = 10;
    pub const LARGEST_UPLOAD_MIB: u32 = 100;

    /// The other limits follow from that on the upload.
    pub fn of_upload(mib: u32) -> Self {
        let upload_bytes = u64::from(mib) << 20;
        Self { upload_bytes, unpacked_bytes: 5 * upload_bytes, files: 50 * mib as usize }
    }

    pub(super) fn check_upload(self, bytes: u64) -> Result<(), String> {
        if bytes > self.upload_bytes {
            let (most, unpacked) = (self.upload_bytes >> 20, self.unpacked_bytes >> 20);
            return Err(format!("the upload is over {most} MiB. As a zip, it may hold {unpacked} MiB"));
        }
        Ok(())
    }

    pub(super) fn check_unpacked(self, files: usize, bytes: u64) -> Result<(), String> {
        if files > self.files {
            return Err(format!("the bot has more than {} files", self.files));
        }
        if bytes > self.unpacked_bytes {
            return Err(format!("the bot's files are over {} MiB unpacked", self.unpacked_bytes >> 20));
        }
        Ok(())
    }
}
