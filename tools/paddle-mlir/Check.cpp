// `convert --check`: the outputs of a written model against its source's.

#include "../Progress.h"
#include "Commands.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Driver/Verify.h"
#include "paddle-mlir/Format/Dtype.h"

using namespace mlir;
using namespace mlir::paddle;
using Tensors = std::vector<HostTensor>;

double paddle::measureError(const HostTensor &reference,
                            const HostTensor &other) {
  if (reference.getType() != other.getType())
    return HUGE_VAL;
  bool isReal = isa<FloatType>(reference.getType().getElementType());
  double scale = getOrdinaryScale(reference), error = 0;
  for (int64_t i = 0; i < reference.size(); ++i) {
    if (!isReal && reference[i].integer != other[i].integer)
      return HUGE_VAL;
    double a = reference.getReal(i), b = other.getReal(i);
    if (std::isfinite(a) && std::isfinite(b)) {
      if (a != b)
        error = std::max(error, std::abs(a - b) / std::max(scale, std::abs(a)));
    } else if (a != b && (!std::isnan(a) || !std::isnan(b))) {
      return HUGE_VAL;
    }
  }
  return error;
}

std::string paddle::describeMismatch(const HostTensor &reference,
                                     const HostTensor &other, double error) {
  if (reference.getType() != other.getType())
    return llvm::formatv("was {0} and is now {1}", reference.getType(),
                         other.getType());
  if (std::isinf(error))
    return "differs in an integer, a zero, a NaN or an infinity";
  return llvm::formatv("differs by {0:e1} of its largest value, where {1:e0} "
                       "is allowed",
                       error,
                       getTolerance(reference.getType().getElementType()));
}

llvm::Expected<Tensors> paddle::runModel(MLIRContext *context,
                                         const runtime::Executable &executable,
                                         const Inputs &inputs,
                                         StringRef whose) {
  auto outputs = withProgress("Running the " + whose.str() + " model", nullptr,
                              [&] { return inputs.run(executable); });
  if (!outputs)
    return outputs.takeError();
  Tensors tensors;
  for (auto [port, output] :
       llvm::zip_equal(executable.getDescription().outputs, *outputs))
    tensors.push_back(toHostTensor(output, getDtype(context, port.dtype)));
  return tensors;
}

static bool haveSameNames(ArrayRef<runtime::Port> a,
                          ArrayRef<runtime::Port> b) {
  return std::ranges::equal(a, b, {}, &runtime::Port::name,
                            &runtime::Port::name);
}

namespace {
struct Checker {
  MLIRContext *context;
  const ConvertOptions &options;
  const runtime::Executable &source, &written;

  llvm::Error run() const;
};
} // namespace

static llvm::Error cannotCheck(const ConvertOptions &options, const Twine &why,
                               llvm::Error cause = llvm::Error::success()) {
  std::string details = llvm::toString(std::move(cause));
  return refuse("'" + options.path + "' was written, but is unchecked: " + why +
                (details.empty() ? "" : "\n" + details));
}

static llvm::Error mismatch(const ConvertOptions &options, const Twine &how) {
  return refuse("'" + options.path +
                "' was written, but does not match its source: " + how);
}

llvm::Error Checker::run() const {
  const runtime::Description &ports = source.getDescription();
  // A second draw shows whether the outputs depend on the random inputs at all.
  unsigned draws = options.inputs.size() < ports.inputs.size() ? 2 : 1;
  std::vector<Tensors> references(draws);
  std::vector<double> worst(ports.outputs.size());
  for (auto [draw, want] : llvm::enumerate(references)) {
    llvm::Expected<Inputs> inputs = Inputs::gather(
        context, ports.inputs, options.inputs, /*fillRandomly=*/true, draw);
    if (!inputs)
      return cannotCheck(options, "an input is wrong", inputs.takeError());
    if (llvm::Error error =
            runModel(context, source, *inputs, "source").moveInto(want))
      return cannotCheck(
          options, "the source fails on these inputs; --input gives others",
          std::move(error));
    llvm::Expected<Tensors> got =
        runModel(context, written, *inputs, "written");
    if (!got)
      return mismatch(options, "it fails where the source runs\n" +
                                   llvm::toString(got.takeError()));
    for (auto [port, a, b, largest] :
         llvm::zip_equal(ports.outputs, want, *got, worst)) {
      double error = measureError(a, b);
      if (error > getTolerance(a.getType().getElementType()))
        return mismatch(
            options,
            "output '" + port.name + "' " + describeMismatch(a, b, error) +
                (draws == 1
                     ? ""
                     : "\nnote: inputs were random; --input gives real ones"));
      largest = std::max(largest, error);
    }
  }

  bool provesAnything = false;
  for (auto [port, first, last, error] : llvm::zip_equal(
           ports.outputs, references.front(), references.back(), worst)) {
    bool isTelling = draws == 1
                         ? first.size() > 0
                         : measureError(first, last) >
                               getTolerance(first.getType().getElementType());
    provesAnything |= isTelling;
    llvm::outs() << llvm::formatv(
        "output '{0}' matches, with an error of {1:e1}{2}\n", port.name, error,
        isTelling ? "" : ", but is empty or does not vary with the inputs");
  }
  return provesAnything
             ? llvm::Error::success()
             : cannotCheck(options, "no output varies with these inputs; "
                                    "--input gives others");
}

llvm::Error paddle::checkConversion(Model &model, ModuleOp source,
                                    Model &written,
                                    const ConvertOptions &options) {
  // Unfused on both sides, so that only the conversion can make a difference.
  CompileOptions plain = {
      .shapes = {}, .threads = options.threads, .cpu = "", .optimize = false};
  for (StringRef input : options.inputs)
    plain.overridden.push_back(input.split('=').first.str());
  auto before = withProgress("Compiling the source model", source.getContext(),
                             [&] { return model.compile(plain, source); });
  if (!before)
    return cannotCheck(options, "the source does not compile",
                       before.takeError());
  auto after = withProgress("Compiling the written model",
                            written.getModule().getContext(),
                            [&] { return written.compile(plain); });
  if (!after)
    return cannotCheck(options, "it does not compile", after.takeError());

  // Random ops then draw the same numbers on both sides.
  (*before)->setSeed(0);
  (*after)->setSeed(0);
  const runtime::Description &was = (*before)->getDescription(),
                             &now = (*after)->getDescription();
  if (!haveSameNames(was.inputs, now.inputs) ||
      !haveSameNames(was.outputs, now.outputs))
    return mismatch(options, "its inputs or outputs are others");
  return Checker{source.getContext(), options, **before, **after}.run();
}
