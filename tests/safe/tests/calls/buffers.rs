//! Device memory without kernels.

use crate::{device, refused};
use offload_runtime::ErrorKind::{Argument, OutOfMemory};
use offload_runtime::{DeviceSlice, DeviceSliceMut, Result};

#[test]
fn too_much_memory_is_an_error() {
    refused(
        device().zeroed::<u8>(1 << 60),
        OutOfMemory,
        "1152921504606846976 bytes",
    );
    refused(
        device().zeroed::<u64>(usize::MAX),
        OutOfMemory,
        "147573952589676412920 bytes",
    );
}

#[test]
fn buffers_without_bytes_work() -> Result<()> {
    assert!(device().zeroed::<f32>(0)?.to_vec()?.is_empty());
    assert_eq!(device().upload(&[(); 3])?.to_vec()?, [(); 3]);
    Ok(())
}

#[test]
fn zeroed_clears_memory_that_was_used() -> Result<()> {
    for len in [100, (3 << 20) + 1] {
        drop(device().upload(&vec![0xff_u8; len])?);
        assert!(device().zeroed::<u8>(len)?.to_vec()? == vec![0; len]);
    }
    Ok(())
}

#[test]
fn fill_sets_every_element_and_no_other() -> Result<()> {
    // Three bytes divide none of the steps in which a fill doubles.
    for len in [0, 1, 100, 800_001] {
        let mut buffer = device().zeroed::<[u8; 3]>(len + 2)?;
        buffer.slice_mut(1..=len).fill([1, 2, 3])?;
        let expected = [&[0; 3][..], &[1, 2, 3].repeat(len), &[0; 3]].concat();
        assert!(buffer.to_vec()?.as_flattened() == expected);
    }
    device().upload(&[(); 3])?.fill(())
}

#[test]
fn a_clone_and_the_parts_of_a_split_are_independent() -> Result<()> {
    let mut buffer = device().upload(&[1, 2, 3, 4])?;
    let clone = buffer.try_clone()?;
    let (mut left, mut right) = buffer.split_at_mut(1);
    let (mut middle, mut last) = right.split_at_mut(2);
    middle.fill(7)?;
    offload_safe_tests::copying::add(&device(), &last, &last, &mut left)?;
    last.fill(9)?;
    assert_eq!(buffer.to_vec()?, [8, 7, 7, 9]);
    assert_eq!(
        (clone.to_vec()?, clone.device()),
        (vec![1, 2, 3, 4], &device())
    );
    assert!(buffer.split_at_mut(4).1.is_empty());
    assert!(device().zeroed::<u8>(0)?.try_clone()?.is_empty());
    Ok(())
}

#[test]
#[should_panic = "the range 0..3 is not inside device memory of 2 elements"]
fn a_split_stays_inside_its_buffer() {
    device().upload(&[1, 2]).unwrap().split_at_mut(3);
}

#[test]
fn copies_check_their_lengths() -> Result<()> {
    let (mut buffer, longer) = (device().upload(&[1, 2])?, device().zeroed(3)?);
    refused(
        buffer.copy_from_slice(&[0; 3]),
        Argument,
        "3 elements to a place for 2",
    );
    refused(
        buffer.copy_to_slice(&mut [0]),
        Argument,
        "2 elements to a place for 1",
    );
    refused(buffer.copy_from_device(&longer), Argument, "3 elements");
    let (left, mut right) = buffer.slice_mut(..).split_at(1);
    right.copy_from_device(&left)?;
    assert_eq!(buffer.to_vec()?, [1, 1]);
    Ok(())
}

#[test]
#[should_panic = "the range 1..3 is not inside device memory of 2 elements"]
fn a_view_stays_inside_its_buffer() {
    device().upload(&[1, 2]).unwrap().slice(1..=2);
}

#[test]
fn a_view_of_a_view_lives_as_long_as_the_buffer() -> Result<()> {
    fn tail<'a>(view: DeviceSlice<'a, i32>) -> DeviceSlice<'a, i32> {
        view.into_slice(1..)
    }
    fn tail_mut<'a>(view: DeviceSliceMut<'a, i32>) -> DeviceSliceMut<'a, i32> {
        view.into_slice_mut(1..)
    }
    let mut buffer = device().upload(&[1, 2, 3, 4])?;
    tail_mut(buffer.slice_mut(1..)).copy_from_slice(&[8, 9])?;
    assert_eq!(tail(buffer.slice(..3)).to_vec()?, [2, 8]);
    Ok(())
}

#[test]
fn a_scope_can_fail_with_the_caller_s_own_error() {
    #[derive(Debug, PartialEq)]
    enum Own {
        Diverged,
        Offload(offload_runtime::ErrorKind),
    }
    impl From<offload_runtime::Error> for Own {
        fn from(error: offload_runtime::Error) -> Self {
            Self::Offload(error.kind())
        }
    }
    let attempt = |new: &[i32], end: std::result::Result<(), Own>| {
        let mut data = [1];
        let result = device().try_target_data(|scope| {
            let mut mapped = scope.map_tofrom(&mut data)?;
            mapped.on_device().copy_from_slice(new)?;
            end
        });
        (result, data)
    };
    assert_eq!(attempt(&[2], Ok(())), (Ok(()), [2]));
    assert_eq!(attempt(&[2], Err(Own::Diverged)), (Err(Own::Diverged), [1]));
    assert_eq!(attempt(&[], Ok(())), (Err(Own::Offload(Argument)), [1]));
}
