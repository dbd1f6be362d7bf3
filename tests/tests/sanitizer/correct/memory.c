// Layouts, allocators and library calls. Each function returns 0 if right.
#include <complex.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

struct padded {
  char tag;
  double value;
  short count;
};

int leaves_padding_unwritten(void) {
  struct padded first[10], second[10];
#pragma omp target teams distribute parallel for map(from : first, second)
  for (int i = 0; i < 10; i++) {
    first[i].tag = 'p';
    first[i].value = i;
    first[i].count = 2;
    second[i] = first[i];
  }
  return first[9].value != 9 || second[9].tag != 'p' || second[0].count != 2;
}

int copies_padding_into_scratch(void) {
  struct padded in = {'p', 2, 3}, scratch;
  double got = 0;
#pragma omp target map(to : in) map(alloc : scratch) map(from : got)
  {
    scratch = in;
    got = scratch.tag + scratch.value + scratch.count;
  }
  return got != 'p' + 5;
}

// Setting a bit-field loads the bits around it.
int sets_bit_fields_under_from(void) {
  struct {
    unsigned kind : 3, size : 9, live : 1;
  } out[8];
#pragma omp target teams distribute parallel for map(from : out)
  for (int i = 0; i < 8; i++) {
    out[i].kind = i;
    out[i].size = 300;
    out[i].live = 1;
  }
  return out[7].kind != 7 || out[0].size != 300 || !out[3].live;
}

int sets_the_small_member_of_a_union(void) {
  union {
    char small;
    double large;
  } out[2];
#pragma omp target map(from : out)
  {
    out[0].small = 'u';
    out[1].large = 2;
  }
  return out[0].small != 'u' || out[1].large != 2;
}

int writes_neighbouring_bytes(void) {
  char bytes[259], pixels[33][3];
#pragma omp target parallel for num_threads(4) schedule(static, 1) map(from : bytes[1 : 257], pixels)
  for (int i = 0; i < 257; i++) {
    bytes[i + 1] = i % 100;
    if (i < 33)
      memset(pixels[i], i, 3);
  }
  return bytes[257] != 56 || pixels[32][2] != 32;
}

// A block that one thread frees may go to another.
int allocates_on_the_device(void) {
  int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 200; i++) {
    int *a = malloc(2 * sizeof *a), *b = omp_alloc(2 * sizeof *b, omp_default_mem_alloc);
    a[0] = i;
    a[1] = 1;
    memcpy(b, a, 2 * sizeof *a);
    free(a);
    sum += b[0] + b[1];
    omp_free(b, omp_default_mem_alloc);
  }
  return sum != 20100;
}

void sincos(double, double *, double *);

int lets_the_math_library_write_results(void) {
  double sine[4], cosine[4], whole[4], rest[4];
  int exponent[4];
#pragma omp target teams distribute parallel for map(from : sine, cosine, whole, rest, exponent)
  for (int i = 0; i < 4; i++) {
    sincos(i, &sine[i], &cosine[i]);
    rest[i] = modf(i + 0.25, &whole[i]) + frexp(1 << i, &exponent[i]);
  }
  return sine[0] != 0 || cosine[0] != 1 || whole[3] != 3 || rest[3] != 0.75 || exponent[3] != 4;
}

int multiplies_complex_numbers(void) {
  double complex out[6], unit = I;
#pragma omp target teams distribute parallel for map(from : out)
  for (int i = 0; i < 6; i++)
    out[i] = (i + unit) * unit;
  return creal(out[5]) != -1 || cimag(out[5]) != 5;
}

int lets_the_c_library_read_what_it_wrote(void) {
  char text[16] = "abc";
  int length = 0;
#pragma omp target map(to : text) map(length)
  {
    text[3] = 'd';
    length = strlen(text);
  }
  return length != 4;
}
