/* Runs a model of static shapes on the bytes of its inputs, and writes those of
   its outputs. The arguments are the sizes in bytes of all, in order. */

#include "paddle-mlir/Runtime/CApi.h"

#include <stdio.h>
#include <stdlib.h>

int main(int count, char **sizes) {
  int inputCount = paddle_mlir_input_count();
  paddle_mlir_tensor inputs[count], outputs[count];
  for (int i = 0; i < inputCount; ++i) {
    size_t bytes = strtoul(sizes[1 + i], NULL, 10);
    void *data = malloc(bytes);
    if (fread(data, 1, bytes, stdin) != bytes)
      abort();
    inputs[i] = *paddle_mlir_input(i);
    inputs[i].data = data;
  }
  paddle_mlir_context *context = NULL;
  if (paddle_mlir_create(2, &context) != paddle_mlir_ok ||
      paddle_mlir_run(context, inputs, outputs) != paddle_mlir_ok) {
    fputs(paddle_mlir_error(), stderr);
    abort();
  }
  for (int i = 0; i < paddle_mlir_output_count(); ++i)
    fwrite(outputs[i].data, 1, strtoul(sizes[1 + inputCount + i], NULL, 10),
           stdout);
  exit(0);
}
