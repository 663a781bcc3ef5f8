// Runs a model of one f32 input on a row of eight ones, and prints the first
// value of its first output.

#include "paddle-mlir/Driver/Model.h"

#include "llvm/Support/Format.h"

using namespace mlir::paddle;

int main(int argc, char **argv) {
  llvm::ExitOnError check;
  if (argc != 2)
    check(llvm::createStringError("usage: example MODEL"));
  std::unique_ptr<Model> model = check(Model::load(argv[1]));
  auto executable = check(model->compile({}));

  std::vector<float> ones(8, 1);
  runtime::Input inputs[] = {{ones.data(), "float32", {1, 8}}};
  std::vector<runtime::Output> outputs;
  if (std::string error = executable->run(inputs, outputs); !error.empty())
    check(llvm::createStringError(error));
  llvm::outs() << llvm::format(
      "%.4f\n", *static_cast<const float *>(outputs.front().data.get()));
  return 0;
}
