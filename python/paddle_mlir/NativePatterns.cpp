// Runs rules that Python has traced to PDL. Their `where` and `replace` are
// natives that call back.

#include "Gil.h"
#include "NativeGraph.h"
#include "paddle-mlir/Driver/Model.h"
#include "paddle-mlir/Driver/Pipelines.h"
#include "paddle-mlir/Rewrite/Check.h"
#include "paddle-mlir/Rewrite/PatternSet.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::python;
namespace nb = nanobind;

/// Each is a path, or with true the text of some PDL.
using Sources = std::vector<std::pair<std::string, bool>>;
/// By name. Each takes a Graph and a list of arguments, and returns why it
/// declines, or "".
using Callbacks = std::map<std::string, nb::callable>;

namespace {
/// An exception cannot pass through MLIR. So the first is kept, every later
/// call declines, and the step fails as a whole.
struct Caller {
  bool call(const nb::callable &function, NativeCall &native);
  LogicalResult addTo(PatternSet &patterns, MLIRContext *context);
  /// Raises what a callback raised, or else `error`.
  void finish(llvm::Error error) const;

  const Sources &sources;
  const Callbacks &callbacks;
  /// The graph to pass, where matches are to outlive their calls.
  nb::handle lasting = {};
  PatternSet *set = nullptr;
  std::exception_ptr thrown = {};
};
} // namespace

bool Caller::call(const nb::callable &function, NativeCall &native) {
  // A user's function may count on all that the pattern says.
  if (thrown || native.isNearMiss)
    return !thrown;
  nb::gil_scoped_acquire gil;
  nb::object graph;
  std::string reason;
  try {
    graph = lasting ? nb::borrow(lasting) : nb::cast(Graph{.call = &native});
    nb::list arguments;
    for (const Binding &argument : native.arguments)
      arguments.append(toPython(argument));
    reason = nb::cast<std::string>(function(graph, arguments));
  } catch (...) {
    thrown = std::current_exception();
    set->cancel();
  }
  if (graph)
    nb::inst_ptr<Graph>(graph)->call = nullptr;
  return !thrown && (reason.empty() || native.miss(reason));
}

LogicalResult Caller::addTo(PatternSet &patterns, MLIRContext *context) {
  set = &patterns;
  for (const auto &[name, function] : callbacks) {
    Native native = {"",
                     [&](NativeCall &native) { return call(function, native); },
                     /*takesAbsent=*/true, /*takesRepeated=*/true};
    if (StringRef(name).starts_with("replace:"))
      patterns.addBuilder(name, native);
    else
      patterns.addConstraint(name, native);
  }
  return success(llvm::all_of(sources, [&](const auto &source) {
    return succeeded(source.second
                         ? patterns.addPdl(context, source.first, false)
                         : patterns.addFile(context, source.first));
  }));
}

void Caller::finish(llvm::Error error) const {
  if (!thrown)
    return check(std::move(error));
  llvm::consumeError(std::move(error));
  std::rethrow_exception(thrown);
}

static void applyPatterns(Model &model, const Sources &sources,
                          const Callbacks &callbacks, int lastForm) {
  Caller caller = {sources, callbacks};
  caller.finish([&] {
    CompilerStep step;
    return model.applyPatterns(
        [&](PatternSet &patterns) {
          return caller.addTo(patterns, model.getModule().getContext());
        },
        static_cast<ModelForm>(lastForm));
  }());
}

static void find(const Model &model, nb::handle graph, const Sources &sources,
                 const Callbacks &callbacks) {
  Caller caller = {sources, callbacks, graph};
  caller.finish(
      model.find(*nb::cast<Graph &>(graph).copy, [&](PatternSet &patterns) {
        return caller.addTo(patterns, model.getModule().getContext());
      }));
}

/// For each pattern: its name, its verdict, the number of instances, the text
/// to print, the warning and the reproducer.
static nb::list checkPatterns(const Sources &sources,
                              const Callbacks &callbacks, bool strict,
                              uint64_t seed) {
  Caller caller = {sources, callbacks};
  std::vector<PatternCheck> checks;
  caller.finish([&] {
    CompilerStep step;
    std::unique_ptr<Model> model = Model::create();
    return model->checkPatterns(
        [&](PatternSet &patterns) {
          return caller.addTo(patterns, model->getModule().getContext());
        },
        {strict, seed},
        [&](const PatternCheck &one) { checks.push_back(one); });
  }());
  constexpr std::array verdicts = {"proved", "tested", "refuted", "unchecked"};
  nb::list results;
  for (const PatternCheck &one : checks)
    results.append(nb::make_tuple(one.name, verdicts[one.kind], one.instances,
                                  one.describe(), one.warning, one.reproducer));
  return results;
}

/// For questions about ops that concern no model.
static MLIRContext *getSharedContext() {
  static MLIRContext *context = [] {
    DialectRegistry registry;
    registerDialects(registry);
    auto *fresh = new MLIRContext(registry, MLIRContext::Threading::DISABLED);
    fresh->loadAllAvailableDialects();
    return fresh;
  }();
  return context;
}

void python::bindPatterns(nb::module_ &m) {
  m.def("apply_patterns", applyPatterns);
  m.def("find", find);
  m.def("check_patterns", checkPatterns);
  m.def("write_reproducer",
        [](const std::string &name, const std::string &text) {
          return writeReproducer(name, text);
        });
  m.def(
      "inspect",
      [](const Model &model, int form) {
        CompilerStep step;
        return Graph{unwrap(model.inspect(static_cast<ModelForm>(form)))};
      },
      nb::keep_alive<0, 1>());
  m.def("check_op", [](const std::string &name,
                       const std::vector<std::string> &attributes) {
    return checkOpName(getSharedContext(), name,
                       llvm::to_vector_of<StringRef>(attributes));
  });
  m.def("is_elementwise", [](const std::string &name) {
    return OperationName(name, getSharedContext())
        .hasInterface<ElementwiseOpInterface>();
  });
}
