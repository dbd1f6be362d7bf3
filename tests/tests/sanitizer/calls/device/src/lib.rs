#![no_std]

#[repr(C)]
pub struct Record {
    pub tag: u8,
    pub weight: f64,
    pub rank: u16,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn total(values: *const u32, count: usize) -> u32 {
    let mut sum = 0_u32;
    for index in 0..count {
        sum ^= unsafe { *values.add(index) };
    }
    sum
}

#[unsafe(no_mangle)]
pub extern "C" fn describe(record: &mut Record, number: u8) {
    (record.tag, record.weight, record.rank) = (number, 0.5, 2);
}
