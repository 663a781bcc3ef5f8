/* Steps a model that appends x to its state and sums that. Then runs it into
   buffers of our own, which the second time are too small. */

#include "libmodel.h"

#include <stdio.h>

int main(void) {
  model_context *context = NULL;
  float x = 0, y = 0, next[4];
  model_tensor inputs[2] = {*model_input(0), {0}}, outputs[2];
  inputs[0].data = &x;
  model_create(1, &context);
  for (int step = 1; step <= 3; ++step) {
    x = (float)step;
    if (model_step(context, inputs, outputs) != model_ok)
      return 1;
    printf("%g ", *(const float *)outputs[0].data);
  }
  model_get_state(context, 1, &inputs[1]);
  printf("| %d | ", (int)inputs[1].shape[0]);

  x = 7;
  outputs[0].data = &y;
  outputs[1].data = next;
  int64_t capacities[2] = {sizeof y, sizeof next};
  if (model_run_into(context, inputs, outputs, capacities) != model_ok)
    return 1;
  printf("%g %d | ", y, (int)outputs[1].shape[0]);
  capacities[1] = 12;
  if (model_run_into(context, inputs, outputs, capacities) ==
      model_bad_argument)
    puts(model_error());
  model_destroy(context);
  return 0;
}
