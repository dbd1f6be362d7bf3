//! A `/tmp` that cannot take the `cpu` device's images.

use crate::{BUILDS, command};
use offload_tests::run;

/// Runs `script`, then the program, with mounts of their own. The program must leave `/tmp` as it was.
fn works_after(script: &str) {
    // The program is opened first, since the checkout may be in `/tmp`.
    let script = format!(
        r#"set -e; exec 9<"$1"; shift; {script}
        before=$(ls -A /tmp); /proc/self/fd/9 "$@"; test "$(ls -A /tmp)" = "$before""#
    );
    let unshare = ["unshare", "--map-root-user", "--mount"];
    let launcher = [&unshare[..], &["sh", "-c", &script, "sh"]].concat();
    for build in &*BUILDS {
        run(&mut command(build, &launcher, "every-device"))
            .ok()
            .says(&["computed"]);
    }
}

#[test]
fn a_read_only_tmp_works() {
    works_after("mount -t tmpfs -o ro none /tmp");
}

#[test]
fn a_noexec_tmp_works() {
    works_after("mount -t tmpfs -o noexec none /tmp");
}

#[test]
fn a_full_tmp_works() {
    works_after("mount -t tmpfs -o size=4k none /tmp; echo > /tmp/filler");
}

#[test]
fn a_tmp_with_room_for_part_of_an_image_works() {
    works_after("mount -t tmpfs -o size=4k none /tmp");
}
