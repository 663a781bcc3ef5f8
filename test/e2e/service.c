/* Forks, interrupts and exits while other threads run a model. */

#include "libloop.h"
#include "libmodel.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { children = 20 };

static float run(model_context *context) {
  static const float zeros[96 * 128];
  model_tensor input = *model_input(0), output;
  input.data = zeros;
  if (model_run(context, &input, &output) != model_ok)
    abort();
  return *(const float *)output.data;
}

static void *serve(void *context) {
  for (;;)
    run(context);
  return NULL;
}

static int32_t stop_at_third_call(void *calls) { return ++*(int *)calls == 3; }

static const char *interrupt_a_loop(void) {
  static const float x = 1;
  static const int64_t iterations = INT64_MAX;
  loop_tensor inputs[] = {*loop_input(0), *loop_input(1)}, output;
  loop_context *context;
  int calls = 0;
  inputs[0].data = &x;
  inputs[1].data = &iterations;
  if (loop_create(1, &context) != loop_ok)
    abort();
  loop_set_interrupt(context, stop_at_third_call, &calls);
  if (loop_run(context, inputs, &output) != loop_interrupted || calls != 3)
    abort();
  loop_destroy(context);
  return loop_error();
}

int main(void) {
  model_context *idle, *busy;
  pthread_t server;
  int good = 0;
  if (model_create(2, &idle) != model_ok || model_create(2, &busy) != model_ok)
    return 1;
  float first = run(idle);
  pthread_create(&server, NULL, serve, busy);
  for (int i = 0; i < children; ++i) {
    int status;
    if (fork() == 0) {
      alarm(120);
      int same = run(busy) == first && (i % 2 == 0 || run(idle) == first);
      model_destroy(idle);
      model_destroy(busy);
      exit(!same);
    }
    good += wait(&status) > 0 && status == 0;
  }
  const char *error = interrupt_a_loop();
  printf("%.4f in %d children; %s\n", first, good, error);
  return 0;
}
