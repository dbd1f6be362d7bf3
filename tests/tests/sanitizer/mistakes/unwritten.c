// Each function copies memory that nothing has written back to the host, at the marked construct.

int stops_one_short_of_the_end(void) {
  double out[25];
#pragma omp target teams distribute parallel for map(from : out) // unwritten
  for (int i = 0; i < 24; i++)
    out[i] = i;
  return 0;
}

int sets_a_flag_only_when_found(void) {
  int values[8] = {1, 2, 3}, found = 0;
#pragma omp target map(to : values) map(from : found) // unwritten
  for (int i = 0; i < 8; i++)
    if (values[i] == 42)
      found = 1;
  return 0;
}

int leaves_the_border_of_a_grid(void) {
  float grid[6][6] = {{0}};
#pragma omp target data map(from : grid) // unwritten
  {
#pragma omp target teams distribute parallel for collapse(2)
    for (int y = 1; y < 5; y++)
      for (int x = 1; x < 5; x++)
        grid[y][x] = x + y;
  }
  return 0;
}

int exits_with_more_than_it_filled(void) {
  char text[16] = "";
#pragma omp target enter data map(alloc : text)
#pragma omp target
  for (int i = 0; i < 5; i++)
    text[i] = 'a' + i;
#pragma omp target exit data map(from : text) // unwritten
  return 0;
}

int updates_the_wrong_part(void) {
  int out[20] = {0};
#pragma omp target data map(alloc : out)
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 10; i++)
      out[i] = i;
#pragma omp target update from(out[0 : 10])
#pragma omp target update from(out[10 : 10]) // unwritten
  }
  return 0;
}

int takes_a_length_for_an_end(void) {
  long host[32] = {0}, *p = host;
#pragma omp target teams distribute parallel for map(from : p[4 : 12]) // unwritten
  for (int i = 4; i < 12; i++)
    p[i] = i;
  return 0;
}
