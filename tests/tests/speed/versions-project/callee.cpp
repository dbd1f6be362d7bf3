// Functions that another file can inline, one only if it is optimised first.
#pragma omp begin declare target
struct Vector {
  float parts[3];
  Vector step(Vector by, float length) const {
    Vector next;
    for (int i = 0; i < 3; i++)
      next.parts[i] = parts[i] + by.parts[i] * length;
    return next;
  }
};

extern "C" float far_steps(float x) {
  Vector place{x, 1, 2}, speed{1, x, 3};
#define STEP place = place.step(speed, x), speed = speed.step(place, 0.5f);
  STEP STEP STEP STEP
  return place.parts[0] + speed.parts[1];
}

extern "C" float far_series(float x) {
  float sum = x;
  for (int term = 0; term < 6; term++) {
#define TWICE sum = (sum * x + 1.5f) * x + 2.5f;
    TWICE TWICE TWICE TWICE TWICE
  }
  return sum;
}
#pragma omp end declare target
