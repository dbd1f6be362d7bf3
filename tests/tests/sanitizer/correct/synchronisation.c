// Threads that share data in a defined order. Each function returns 0 if right.
#include <omp.h>

int uses_every_form_of_atomic(void) {
  int next = 0, most = 0, slots[200], bins[5] = {0}, sum = 0;
  double total = 0;
#pragma omp target teams distribute parallel for map(next, most, bins, total) map(from : slots)
  for (int i = 0; i < 200; i++) {
    int mine;
#pragma omp atomic capture
    mine = next++;
    slots[mine] = i;
#pragma omp atomic compare
    most = most < i ? i : most;
#pragma omp atomic
    bins[i % 5]++;
#pragma omp atomic
    total += 0.5;
  }
  for (int i = 0; i < 200; i++)
    sum += slots[i];
  return sum != 19900 || most != 199 || bins[4] != 40 || total != 100;
}

// The last team to finish reads what the others wrote.
int hands_over_with_release_and_acquire(void) {
  int parts[4], done = 0, wrong = 1;
#pragma omp target teams num_teams(4) map(alloc : parts) map(done, wrong)
  {
    int before, teams = omp_get_num_teams(), sum = 0;
    parts[omp_get_team_num()] = 3;
#pragma omp atomic capture acq_rel
    before = done++;
    if (before == teams - 1) {
      for (int i = 0; i < teams; i++)
        sum += parts[i];
      wrong = sum != 3 * teams;
    }
  }
  return wrong;
}

int hands_over_with_flush(void) {
  int parts[4], done = 0, wrong = 1;
#pragma omp target parallel num_threads(4) map(alloc : parts) map(done, wrong)
  {
    int before, threads = omp_get_num_threads(), sum = 0;
    parts[omp_get_thread_num()] = 3;
#pragma omp flush
#pragma omp atomic capture
    before = done++;
#pragma omp flush
    if (before == threads - 1) {
      for (int i = 0; i < threads; i++)
        sum += parts[i];
      wrong = sum != 3 * threads;
    }
  }
  return wrong;
}

int takes_locks_and_critical_sections(void) {
  int locked = 0, named = 0;
#pragma omp target map(locked, named)
  {
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 40; i++) {
      omp_set_lock(&lock);
      locked++;
      omp_unset_lock(&lock);
#pragma omp critical(tally)
      named += 2;
    }
    omp_destroy_lock(&lock);
  }
  return locked != 40 || named != 80;
}

int waits_between_rounds(void) {
  int sums[4] = {1, 2, 3, 4};
#pragma omp target parallel num_threads(4) map(sums)
  for (int stride = 2; stride > 0; stride /= 2) {
    for (int i = omp_get_thread_num(); i < stride; i += omp_get_num_threads())
      sums[i] += sums[i + stride];
#pragma omp barrier
  }
  return sums[0] != 10;
}

int takes_turns_in_single_masked_and_sections(void) {
  int a, b, c, wrong = 0;
#pragma omp target parallel num_threads(4) map(from : a, b, c) reduction(| : wrong)
  {
#pragma omp single
    a = 1;
#pragma omp masked
    b = a + 1;
#pragma omp barrier
#pragma omp sections
    {
      c = b + 1;
#pragma omp section
      a = b + 2;
    }
    wrong |= a + b + c != 9;
  }
  return wrong;
}

// Two static loops of one length give each thread the same iterations.
int relies_on_matching_static_schedules(void) {
  int first[100], second[100];
#pragma omp target parallel num_threads(4) map(alloc : first) map(from : second)
  {
#pragma omp for schedule(static) nowait
    for (int i = 0; i < 100; i++)
      first[i] = i;
#pragma omp for schedule(static)
    for (int i = 0; i < 100; i++)
      second[i] = first[i] * 2;
  }
  return second[99] != 198;
}

int orders_tasks(void) {
  int x, y, out[32], sum = 0;
#pragma omp target parallel num_threads(4) map(from : x, y, out) map(sum)
#pragma omp single
  {
#pragma omp task depend(out : x)
    x = 2;
#pragma omp task depend(in : x) depend(out : y)
    y = x + 1;
#pragma omp taskwait
#pragma omp taskgroup
    for (int i = 0; i < 32; i++) {
#pragma omp task untied
      out[i] = y;
    }
    for (int i = 0; i < 32; i++)
      sum += out[i];
  }
  return sum != 96;
}

int reduces_at_both_levels(void) {
  int sum = 0, rows[8] = {0};
#pragma omp target teams distribute reduction(+ : sum) map(rows)
  for (int row = 0; row < 8; row++) {
#pragma omp parallel for reduction(+ : sum, rows[row : 1])
    for (int i = 0; i < 100; i++)
      sum++, rows[row]++;
  }
  return sum != 800 || rows[7] != 100;
}
