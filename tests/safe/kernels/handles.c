// Objects that C keeps on a device between calls.
#include <offload.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct heat_sim heat_sim;

/// A rod whose cells warm up.
struct heat_sim {
  size_t n;
  double *cells;
  int device;
  char title[16];
};

static atomic_int alive, strays;

OFFLOAD_SAFE int sims_alive(void) { return alive; }

/// How many were freed on another device than their own.
OFFLOAD_SAFE int sims_astray(void) { return strays; }

OFFLOAD_SAFE OFFLOAD_NEW(heat_sim_free) heat_sim *heat_sim_new(size_t n, const char *title OFFLOAD_STR) {
  double *cells = n ? calloc(n, sizeof *cells) : NULL;
  if (!cells) return NULL;
  heat_sim *sim = calloc(1, sizeof *sim);
  sim->n = n, sim->cells = cells, sim->device = omp_get_default_device();
  strncpy(sim->title, title, sizeof sim->title - 1);
#pragma omp target enter data map(to : cells[0 : n])
  alive++;
  return sim;
}

// Its mark must not make it a method.
OFFLOAD_SAFE void heat_sim_free(heat_sim *sim) {
  double *cells = sim->cells;
  strays += sim->device != omp_get_default_device();
#pragma omp target exit data map(delete : cells[0 : sim->n])
  free(cells);
  free(sim);
  alive--;
}

OFFLOAD_SAFE void heat_sim_step(heat_sim *sim, double dt) {
  double *cells = sim->cells;
  size_t n = sim->n;
#pragma omp target teams distribute parallel for map(present, alloc : cells[0 : n])
  for (size_t i = 0; i < n; i++) cells[i] += omp_is_initial_device() ? -1 : dt;
}

OFFLOAD_SAFE double heat_sim_total(const heat_sim *sim) {
  const double *cells = sim->cells;
  size_t n = sim->n;
  double total = 0;
#pragma omp target teams distribute parallel for map(present, alloc : cells[0 : n]) reduction(+ : total)
  for (size_t i = 0; i < n; i++) total += cells[i];
  return total;
}

OFFLOAD_SAFE size_t heat_sim_title_length(const heat_sim *sim) { return strlen(sim->title); }

/// Its extent is in the object.
OFFLOAD_SAFE void heat_sim_read(const heat_sim *sim, double *out) {
  const double *cells = sim->cells;
#pragma omp target map(from : out[0 : sim->n]) map(to : sim[0 : 1]) map(present, alloc : cells[0 : sim->n])
  for (size_t i = 0; i < sim->n; i++) out[i] = cells[i];
}

/// It is named after no handle, so the first is `self`.
OFFLOAD_SAFE void mix(double share, heat_sim *sim, const heat_sim *other) {
  double *to = sim->cells, *from = other->cells;
  size_t n = sim->n < other->n ? sim->n : other->n;
#pragma omp target map(present, alloc : to[0 : n], from[0 : n])
  for (size_t i = 0; i < n; i++) to[i] += share * from[i];
}

OFFLOAD_SAFE OFFLOAD_NEW(heat_sim_free) heat_sim *heat_sim_copy(const heat_sim *sim) {
  heat_sim *copy = heat_sim_new(sim->n, sim->title);
  if (copy) mix(1, copy, sim);
  return copy;
}

/// It makes the object, and then maps more than `cells` has.
OFFLOAD_SAFE OFFLOAD_NEW(heat_sim_free) heat_sim *heat_sim_from(size_t n, const double *cells OFFLOAD_LEN(2)) {
  heat_sim *sim = heat_sim_new(n, "");
  if (!sim) return NULL;
  double *own = sim->cells;
#pragma omp target map(to : cells[0 : n]) map(present, alloc : own[0 : n])
  for (size_t i = 0; i < n; i++) own[i] = cells[i];
  return sim;
}

/// A region can read a string too.
OFFLOAD_SAFE int count_letter(const char *text OFFLOAD_STR, char letter) {
  int count = 0;
#pragma omp target map(count)
  for (int i = 0; text[i]; i++) count += text[i] == letter;
  return count;
}
