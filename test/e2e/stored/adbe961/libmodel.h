/* A model compiled by paddle-mlir. */

#ifndef PADDLE_MLIR_MODEL_model_H
#define PADDLE_MLIR_MODEL_model_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What `create` and `run` return. */
enum {
  model_ok = 0,
  /* A null pointer, or a thread count that is not from 1 to 1024. */
  model_bad_argument = 1,
  /* This processor lacks instructions that the library was compiled for. */
  model_unsupported_cpu = 2,
  /* The model does not take these inputs, or memory is short for them. */
  model_run_failed = 3,
  /* The system refused memory or threads. */
  model_no_resources = 4
};

/* A row-major tensor, or without `data` the description of an input or output,
   in which a size of -1 is dynamic. `dtype` is NumPy's name, as "float32". */
typedef struct model_tensor {
  const char *name;
  const char *dtype;
  int32_t rank;
  const int64_t *shape;
  const void *data;
} model_tensor;

/* The memory and threads of one caller. Any number of contexts may run at once,
   each from one thread at a time. */
typedef struct model_context model_context;

int32_t model_input_count(void);
int32_t model_output_count(void);
/* Null if there is no such position. */
const model_tensor *model_input(int32_t position);
const model_tensor *model_output(int32_t position);

/* `threads` counts the caller's own. */
int32_t model_create(int32_t threads, model_context **context);
void model_destroy(model_context *context);

/* Takes all inputs in the model's order; their names are not read. Fills in all
   outputs, which stay valid until the context runs again or is destroyed. */
int32_t model_run(model_context *context,
                        const model_tensor *inputs,
                        model_tensor *outputs);

/* Why this thread's last call of `create` or `run` failed. */
const char *model_error(void);

#ifdef __cplusplus
}
#endif

#endif /* PADDLE_MLIR_MODEL_model_H */
