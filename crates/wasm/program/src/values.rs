//! Values on their way to and from JavaScript.

use std::io::{self, ErrorKind};

use js_sys::{Reflect, Uint8Array};
use wasm_bindgen::prelude::*;

pub type Thrown<T> = Result<T, JsValue>;

pub fn field(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

pub fn bytes(value: JsValue) -> Option<Vec<u8>> {
    value.dyn_into::<Uint8Array>().ok().map(|array| array.to_vec())
}

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub fn message(thrown: JsValue) -> String {
    field(&thrown, "message").as_string().unwrap_or_default()
}

pub fn io_error(thrown: JsValue) -> io::Error {
    let kind = match field(&thrown, "code").as_string().as_deref() {
        Some("ENOENT") => ErrorKind::NotFound,
        Some("EACCES" | "EPERM") => ErrorKind::PermissionDenied,
        Some("EEXIST") => ErrorKind::AlreadyExists,
        Some("EROFS") => ErrorKind::ReadOnlyFilesystem,
        Some("ENOSPC") => ErrorKind::StorageFull,
        Some("EDQUOT") => ErrorKind::QuotaExceeded,
        Some("EFBIG") => ErrorKind::FileTooLarge,
        Some("EISDIR") => ErrorKind::IsADirectory,
        Some("ENOTDIR") => ErrorKind::NotADirectory,
        Some("EPIPE") => ErrorKind::BrokenPipe,
        Some("EADDRINUSE") => ErrorKind::AddrInUse,
        _ => ErrorKind::Other,
    };
    io::Error::new(kind, message(thrown))
}
