/* Calls one model from four threads at varied sizes, beside a second model.
   Prints the calls, and the resident kB after the first fifth and at the end.
 */

#include "libfirst.h"
#include "libsecond.h"

#include <assert.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { threads = 4, calls = 2500, side = 24 };
static float image[2 * 16 * side * side];
static pthread_barrier_t barrier;
static atomic_int done;
static long resident[2];

static void measure(long *kilobytes) {
  if (pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD) {
    FILE *file = fopen("/proc/self/statm", "r");
    assert(fscanf(file, "%*d %ld", kilobytes) == 1);
    *kilobytes *= 4;
    fclose(file);
  }
  pthread_barrier_wait(&barrier);
}

static void *work(void *seed) {
  first_context *context;
  assert(first_create(1 + *(unsigned *)seed % 2, &context) == first_ok);
  for (int i = 0; i < calls; ++i) {
    if (i == calls / 5)
      measure(&resident[0]);
    int64_t shape[] = {1 + rand_r(seed) % 2, i % 50 == 49 ? 3 : 16,
                       i < 2 ? side : 1 + rand_r(seed) % side,
                       i < 2 ? side : 1 + rand_r(seed) % side};
    first_tensor input = {NULL, "float32", 4, shape, image}, output;
    int status = first_run(context, &input, &output);
    assert(status == (shape[1] == 16 ? first_ok : first_run_failed));
    float sum = 0;
    for (int j = 0; status == first_ok && j < 24; ++j)
      sum += ((const float *)output.data)[j];
    assert(status != first_ok || fabsf(sum - 1) < 1e-4F);
    ++done;
  }
  measure(&resident[1]);
  first_destroy(context);
  return NULL;
}

int main(void) {
  second_context *other;
  assert(second_create(0, &other) == second_bad_argument);
  assert(second_create(1, &other) == second_ok);
  float two = 2;
  second_tensor input = *second_input(0), output;
  assert(second_run(other, &input, &output) == second_bad_argument);
  input.data = &two;
  assert(second_run(other, &input, &output) == second_ok);
  assert(*(const float *)output.data == -2 && !second_input(1));
  second_destroy(other);

  for (size_t i = 0; i < sizeof(image) / sizeof(*image); ++i)
    image[i] = (float)(i % 7) - 3;
  pthread_t workers[threads];
  unsigned seeds[threads] = {0, 1, 2, 3};
  pthread_barrier_init(&barrier, NULL, threads);
  for (int i = 0; i < threads; ++i)
    pthread_create(&workers[i], NULL, work, &seeds[i]);
  for (int i = 0; i < threads; ++i)
    pthread_join(workers[i], NULL);
  printf("%d %ld %ld\n", done, resident[0], resident[1]);
}
