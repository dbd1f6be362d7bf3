//! `ir` on a package with two files, two kernels and a pass.

use crate::support::{Home, json};
use offload_tests::{Project, run};

const KERNELS: &str = "#pragma omp declare target
float helper(float x);
#pragma omp end declare target

void scale(float *x) {
#pragma omp target map(x[0 : 1])
  *x = helper(*x);
}

void share(int *out) {
#pragma omp target teams map(out[0 : 64])
  {
    int shared = *out;
#pragma omp parallel for
    for (int i = 0; i < 64; i++)
      out[i] = shared;
  }
}
";

const HELPER: &str = "#pragma omp declare target
float helper(float x) { return x * 3; }
#pragma omp end declare target
";

#[test]
fn shows_each_stage_the_changes_and_the_remarks() {
    let (home, project) = (Home::with_cuda(), Project::new("cli-explained"));
    project
        .write("kernels.c", KERNELS)
        .write("helper.c", HELPER)
        .write("src/lib.rs", "");
    project.build_script(r#"Build::new().files(["kernels.c", "helper.c"]).opt_level(2).debug(false).passes("mem2reg").compile("explained");"#);
    let ir = |args: &str| {
        run(home
            .offload(&format!("ir --profile dev {args}"))
            .current_dir(project.dir()))
    };

    let stage = |name: &str| {
        ir(&format!("scale --arch sm_90 --stage {name}"))
            .ok()
            .stdout
    };
    let has =
        |code: &str| ["alloca float", "@helper(", "fmul", "share"].map(|text| code.contains(text));
    assert_eq!(has(&stage("front-end")), [true, true, true, false]);
    assert_eq!(has(&stage("passes")), [false, true, true, false]);
    assert_eq!(has(&stage("optimized")), [false, false, true, false]);
    assert!(stage("assembly").contains("mul.rn.f32"));
    ir("scal --arch sm_90")
        .failed()
        .says(&["no kernel `scal`", "did you mean `scale`?"]);
    ir("--library other --arch sm_90")
        .failed()
        .says(&["no library `other`", "it has explained"]);
    home.write("whole.ll", ir("--arch sm_90").ok().stdout);
    home.llvm("opt", "-passes=verify -disable-output whole.ll");

    home.pin("ir_diff", &ir("scale:6 --arch cpu --diff").ok().stdout);
    ir("scale --arch gfx90a,cpu --stage assembly")
        .ok()
        .says(&["v_mul_f32", "mulss"]);

    home.pin(
        "ir_remarks",
        &ir("--arch sm_90,gfx90a,cpu --remarks").ok().stdout,
    );
    let remarks = json(&ir("--arch sm_90,gfx90a,cpu --remarks --json").ok());
    assert!(
        remarks["remarks"]
            .as_array()
            .unwrap()
            .iter()
            .any(|remark| remark["file"] == "kernels.c" && remark["line"] == 13)
    );
}
