// The natives that every pattern can call.

#include "Natives.h"

#include <mutex>

using namespace mlir;
using namespace mlir::paddle;

static Natives join(ArrayRef<Natives> families) {
  Natives all;
  for (const Natives &family : families)
    for (const auto &[name, native] : family)
      all.try_emplace(name, native);
  return all;
}

namespace {
struct Registry {
  static Registry &get() {
    static Registry registry;
    return registry;
  }
  bool add(Natives &natives, StringRef name, Native native) {
    std::scoped_lock lock(mutex);
    return !constraints.contains(name) && !builders.contains(name) &&
           natives.try_emplace(name, std::move(native)).second;
  }

  std::mutex mutex;
  Natives constraints = join({listConstraints(), listComputations(),
                              listPartConstraints(), listLayerConstraints(),
                              listQuantizationConstraints()}),
          builders = join({listBuilders(), listPartBuilders(),
                           listLayerBuilders(), listQuantizationBuilders()});
};
} // namespace

bool paddle::registerConstraint(StringRef name, Native native) {
  return Registry::get().add(Registry::get().constraints, name,
                             std::move(native));
}

bool paddle::registerBuilder(StringRef name, Native native) {
  return Registry::get().add(Registry::get().builders, name, std::move(native));
}

Natives paddle::getConstraints() {
  std::scoped_lock lock(Registry::get().mutex);
  return Registry::get().constraints;
}

Natives paddle::getBuilders() {
  std::scoped_lock lock(Registry::get().mutex);
  return Registry::get().builders;
}
