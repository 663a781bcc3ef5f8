/* Runs a model of one f32 input on ones, and prints its first output.
   Build with: paddle-mlir compile MODEL -o libmodel.so
               cc main.c -I. -L. -lmodel -Wl,-rpath,. */

#include "libmodel.h"

#include <stdio.h>
#include <stdlib.h>

int main(void) {
  if (model_input_count() != 1) {
    fprintf(stderr, "this example takes a model of one input\n");
    return 1;
  }
  model_context *context;
  if (model_create(2, &context) != model_ok) {
    fprintf(stderr, "%s\n", model_error());
    return 1;
  }

  model_tensor input = *model_input(0), outputs[model_output_count()];
  int64_t shape[input.rank + 1], count = 1;
  for (int axis = 0; axis < input.rank; ++axis) {
    shape[axis] = input.shape[axis] < 0 ? 2 : input.shape[axis];
    count *= shape[axis];
  }
  float *data = malloc(count * sizeof(float));
  for (int64_t i = 0; i < count; ++i)
    data[i] = 1;
  input.shape = shape;
  input.data = data;

  int status = model_run(context, &input, outputs);
  if (status == model_ok)
    printf("%s[0] = %.4f\n", outputs[0].name, *(const float *)outputs[0].data);
  else
    fprintf(stderr, "%s\n", model_error());
  free(data);
  model_destroy(context);
  return status;
}
