#include "paddle-mlir/Rewrite/Settings.h"
#include "Pattern.h"

using namespace mlir;
using namespace mlir::paddle;

MLIR_DEFINE_EXPLICIT_TYPE_ID(mlir::paddle::TermDialect)

TermDialect::TermDialect(MLIRContext *context)
    : Dialect(getDialectNamespace(), context, TypeID::get<TermDialect>()) {}

EngineSettings &EngineSettings::get(MLIRContext *context) {
  return *context->getOrLoadDialect<TermDialect>()->settings;
}

std::string EngineSettings::checkDisabledNames() const {
  for (const std::string &name : disabled)
    if (!loaded.contains(name))
      return describeUnknown("pattern", name, llvm::to_vector(loaded.keys()));
  return "";
}

std::string EngineSettings::summarizeVerification() const {
  return "remark: rewrites verified: " + std::to_string(verified) +
         ", unchecked: " + std::to_string(unchecked);
}
