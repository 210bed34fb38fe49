//! Writing a pack file.

use agent_board_host::Object;
use agent_board_host::object::hash;

/// A pack for `git unpack-objects`. It is not compressed: git would only undo that.
pub fn pack(objects: &[Object]) -> Vec<u8> {
    let mut pack = [b"PACK\0\0\0\x02".as_slice(), &(objects.len() as u32).to_be_bytes()].concat();
    for Object { kind, content, .. } in objects {
        let (mut byte, mut size) = (((*kind as u8) << 4) | (content.len() as u8 & 15), content.len() >> 4);
        while size > 0 {
            pack.push(byte | 0x80);
            (byte, size) = (size as u8 & 0x7f, size >> 7);
        }
        pack.extend([byte, 0x78, 0x01]);
        for block in content.chunks(usize::from(u16::MAX)) {
            let len = block.len() as u16;
            pack.push(0);
            pack.extend([len.to_le_bytes(), (!len).to_le_bytes()].as_flattened());
            pack.extend(block);
        }
        let empty_last_block = [1, 0, 0, 0xff, 0xff];
        pack.extend(empty_last_block.into_iter().chain(adler2::adler32_slice(content).to_be_bytes()));
    }
    let checksum = hash(&[&pack], objects.iter().any(|object| object.oid.is_sha256()));
    pack.extend(checksum.as_bytes());
    pack
}
