/* A model compiled by paddle-mlir. */

#ifndef PADDLE_MLIR_RUNTIME_CAPI_H
#define PADDLE_MLIR_RUNTIME_CAPI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN: this is C. */

/* What `create` and `run` return. */
enum {
  paddle_mlir_ok = 0,
  /* A null pointer, or a thread count that is not from 1 to 1024. */
  paddle_mlir_bad_argument = 1,
  /* This processor lacks instructions that the library was compiled for. */
  paddle_mlir_unsupported_cpu = 2,
  /* The model does not take these inputs, or memory is short for them. */
  paddle_mlir_run_failed = 3,
  /* The system refused memory or threads. */
  paddle_mlir_no_resources = 4,
  /* The function given to `set_interrupt` stopped the run. */
  paddle_mlir_interrupted = 5
};

/* A row-major tensor, or without `data` the description of an input or output,
   in which a size of -1 is dynamic. `dtype` is NumPy's name, as "float32". */
typedef struct paddle_mlir_tensor {
  const char *name;
  const char *dtype;
  int32_t rank;
  const int64_t *shape;
  const void *data;
} paddle_mlir_tensor;

/* The memory and threads of one caller. Any number of contexts may run at once,
   each from one thread at a time. The child of a fork may use or destroy
   those that it inherits. */
typedef struct paddle_mlir_context paddle_mlir_context;

int32_t paddle_mlir_input_count(void);
int32_t paddle_mlir_output_count(void);
/* Null if there is no such position. */
const paddle_mlir_tensor *paddle_mlir_input(int32_t position);
const paddle_mlir_tensor *paddle_mlir_output(int32_t position);

/* The processor that the code in use is for: the best of those given to --cpu
   that this machine can run. */
const char *paddle_mlir_cpu(void);

/* `threads` counts the caller's own. */
int32_t paddle_mlir_create(int32_t threads, paddle_mlir_context **context);
void paddle_mlir_destroy(paddle_mlir_context *context);

/* Takes all inputs in the model's order; their names are not read. Fills in all
   outputs, which stay valid until the context runs again or is destroyed. */
int32_t paddle_mlir_run(paddle_mlir_context *context,
                        const paddle_mlir_tensor *inputs,
                        paddle_mlir_tensor *outputs);

/* As `run`, but each output is written to the `data` that it comes with, which
   must have room for the bytes in `capacities`. One that has not gets only its
   shape, and the result is `bad_argument`. */
int32_t paddle_mlir_run_into(paddle_mlir_context *context,
                             const paddle_mlir_tensor *inputs,
                             paddle_mlir_tensor *outputs,
                             const int64_t *capacities);

/* For a model that was compiled with --state: the position of the output that
   feeds this input on the next step, or -1. */
int32_t paddle_mlir_state_source(int32_t position);

/* As `run`, but the context keeps the state in place. A state input without a
   `dtype` carries on, at first from zeros or empty, and any other replaces the
   state. State outputs get no data. A failure leaves the state as it was. */
int32_t paddle_mlir_step(paddle_mlir_context *context,
                         const paddle_mlir_tensor *inputs,
                         paddle_mlir_tensor *outputs);
/* A copy of the state that this input will get, without data before the first
   step. It is valid until the next call of this, or the context's end. */
int32_t paddle_mlir_get_state(paddle_mlir_context *context, int32_t position,
                              paddle_mlir_tensor *state);

/* From now on the context's random ops draw the series that belongs to `seed`.
   Without one, they differ from process to process. */
void paddle_mlir_seed(paddle_mlir_context *context, uint64_t seed);

/* From now on a run calls `should_stop(data)` on the caller's thread about
   every 50 ms, between kernels, and ends if that is not 0. Null undoes this. */
void paddle_mlir_set_interrupt(paddle_mlir_context *context,
                               int32_t (*should_stop)(void *data), void *data);

/* Why this thread's last call that can fail did so. */
const char *paddle_mlir_error(void);

/* NOLINTEND */

#ifdef __cplusplus
}
#endif

#endif /* PADDLE_MLIR_RUNTIME_CAPI_H */
