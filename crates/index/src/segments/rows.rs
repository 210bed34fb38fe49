//! Sets of a segment's rows, and the lists in which a segment stores them.

/// One bit per row.
#[derive(Clone)]
pub struct Rows(Vec<u64>);

impl Rows {
    pub fn none(rows: usize) -> Rows {
        Rows(vec![0; rows.div_ceil(64)])
    }

    pub fn all(rows: usize) -> Rows {
        let mut words = vec![u64::MAX; rows / 64];
        words.extend((!rows.is_multiple_of(64)).then(|| (1 << (rows % 64)) - 1));
        Rows(words)
    }

    pub fn insert(&mut self, row: usize) {
        if let Some(word) = self.0.get_mut(row / 64) {
            *word |= 1 << (row % 64);
        }
    }

    pub fn remove(&mut self, row: usize) {
        self.0[row / 64] &= !(1 << (row % 64));
    }

    /// The block starts at a multiple of 64, and ends at one or with the last row.
    pub(crate) fn remove_block(&mut self, block: std::ops::Range<usize>) {
        self.0[block.start / 64..block.end.div_ceil(64)].fill(0);
    }

    pub fn keep_only(&mut self, other: &Rows) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= other);
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn descending(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().rev().flat_map(|(place, &word)| {
            let mut left = word;
            std::iter::from_fn(move || {
                let bit = left.checked_ilog2()?;
                left ^= 1 << bit;
                Some(place * 64 + bit as usize)
            })
        })
    }

    /// Adds the rows of a list that [`encode`] wrote.
    pub(crate) fn insert_list(&mut self, list: &[u8]) {
        let mut row = 0;
        let mut shift = 0;
        for byte in list {
            row += usize::from(byte & 0x7f) << shift;
            shift += 7;
            if byte & 0x80 == 0 {
                self.insert(row);
                shift = 0;
            }
        }
    }
}

/// Rising rows as the gaps between them, seven bits to a byte.
pub(crate) fn encode(rows: &[u32], list: &mut Vec<u8>) {
    let mut previous = 0;
    for &row in rows {
        let mut gap = row - std::mem::replace(&mut previous, row);
        while gap >= 0x80 {
            list.push(gap as u8 | 0x80);
            gap >>= 7;
        }
        list.push(gap as u8);
    }
}
