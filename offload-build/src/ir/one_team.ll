; What `one_team.rs` adds to a module. A team never has more threads than there are processors.
define internal i1 @offload.is_one_team() nounwind uwtable noinline {
  %teams = call i32 @omp_get_max_teams()
  %limit = call i32 @omp_get_teams_thread_limit()
  %nested = call i32 @omp_in_parallel()
  %threads = call i32 @omp_get_max_threads()
  %processors = call i32 @omp_get_num_procs()
  %unusual = or i32 %limit, %nested
  %is_usual = icmp eq i32 %unusual, 0
  %is_one = icmp sle i32 %teams, 1
  %fits = icmp sle i32 %threads, %processors
  %is_plain = and i1 %is_usual, %is_one
  %answer = and i1 %is_plain, %fits
  ret i1 %answer
}

define internal void @offload.start_whole_loop.i32(ptr %place, i32 %thread, i32 %schedule, ptr %is_last, ptr %lower, ptr %upper, ptr %stride, i32 %step, i32 %chunk) nounwind {
  ; Clang counts each loop's iterations from 0.
  %last = load i32, ptr %upper
  %count = add i32 %last, 1
  store i32 %count, ptr %stride
  store i32 1, ptr %is_last
  ret void
}

define internal void @offload.start_whole_loop.i64(ptr %place, i32 %thread, i32 %schedule, ptr %is_last, ptr %lower, ptr %upper, ptr %stride, i64 %step, i64 %chunk) nounwind {
  ; Clang counts each loop's iterations from 0.
  %last = load i64, ptr %upper
  %count = add i64 %last, 1
  store i64 %count, ptr %stride
  store i32 1, ptr %is_last
  ret void
}

define internal void @offload.end_whole_loop(ptr %place, i32 %thread) nounwind {
  ret void
}
