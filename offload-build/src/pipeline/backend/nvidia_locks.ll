; OpenMP's locks. LLVM's own exclude nobody: `omp_set_lock` goes on when its swap has failed, and
; `omp_test_lock` only reads.
declare void @llvm.nvvm.membar.gl()

define hidden i32 @omp_test_lock(ptr %lock) convergent nounwind {
  %old = atomicrmw xchg ptr %lock, i32 1 monotonic
  call void @llvm.nvvm.membar.gl()
  %is_ours = icmp eq i32 %old, 0
  %result = zext i1 %is_ours to i32
  ret i32 %result
}

define hidden void @omp_set_lock(ptr %lock) convergent nounwind {
  br label %again
again:
  %result = call i32 @omp_test_lock(ptr %lock)
  %is_taken = icmp eq i32 %result, 0
  br i1 %is_taken, label %again, label %done
done:
  ret void
}

define hidden void @omp_unset_lock(ptr %lock) convergent nounwind {
  call void @llvm.nvvm.membar.gl()
  %old = atomicrmw xchg ptr %lock, i32 0 monotonic
  ret void
}
