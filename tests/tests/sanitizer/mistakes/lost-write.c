// Each function writes data that is thrown away unread, on the marked line.

int maps_its_output_to(void) {
  int out[24] = {0};
#pragma omp target teams distribute parallel for map(to : out)
  for (int i = 0; i < 24; i++)
    out[i] = i + 1; // lost write
  return 0;
}

int scales_in_place_under_to(void) {
  float host[12] = {1, 2, 3, 4, 5, 6, 7, 8}, *p = host;
#pragma omp target data map(to : p[2 : 6])
#pragma omp target teams distribute parallel for
  for (int i = 2; i < 8; i++)
    p[i] *= 2; // lost write
  return host[1] != 2 || host[8] != 0;
}

int deletes_a_result_on_exit(void) {
  double out[10];
#pragma omp target enter data map(alloc : out)
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 10; i++)
    out[i] = i + 0.5; // lost write
#pragma omp target exit data map(delete : out)
  return 0;
}

int fetches_half_of_a_result(void) {
  char out[16] = "";
#pragma omp target data map(to : out)
  {
#pragma omp target
    for (int i = 0; i < 16; i++)
      out[i] = 'a' + i; // lost write
#pragma omp target update from(out[0 : 8])
  }
  return 0;
}

// The variable is already present, so the inner map copies nothing back.
int expects_an_inner_map_to_copy_back(void) {
  int answer = 0;
#pragma omp target data map(to : answer)
#pragma omp target map(tofrom : answer)
  answer = 42; // lost write
  return 0;
}

int overwrites_a_result_with_an_update(void) {
  int state[4] = {0};
#pragma omp target data map(tofrom : state)
  {
#pragma omp target
    state[2] = 7; // lost write
#pragma omp target update to(state)
  }
  return 0;
}
