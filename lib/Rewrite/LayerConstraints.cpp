// The native constraints that dygraph.pdll declares.

#include "LayerArguments.h"
#include "Natives.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"
#include "paddle-mlir/Dialect/ModelFunction.h"

using namespace mlir;
using namespace mlir::paddle;

static bool isLayer(NativeCall &call) {
  auto layer = dyn_cast<dygraph::ConstructorOpInterface>(call.op(0));
  return (layer && llvm::is_contained(spread(call.attribute(1), 1),
                                      StringAttr::get(layer.getContext(),
                                                      layer.getClassName()))) ||
         call.miss("the op constructs no such layer", NativeCall::unrelated);
}

static bool argument(NativeCall &call) {
  Value found = findArgument(call.op(0), getInteger(call, 1));
  call.result = found;
  return found || call.miss("the argument is not passed");
}

static bool uniformLists(NativeCall &call) {
  NamedAttrList collapsed;
  for (NamedAttribute listed : call.op(0)->getAttrDictionary())
    if (Attribute value = dygraph::collapseArgument(call.op(0), listed);
        value != listed.getValue())
      collapsed.append(listed.getName(), value);
  call.result = collapsed.getDictionary(call.op(0)->getContext());
  return !collapsed.empty() ||
         call.miss("no list holds one value", NativeCall::unrelated);
}

template <bool OnlyOne>
static bool staticSizes(NativeCall &call) {
  auto type = dyn_cast<RankedTensorType>(call.value(0).getType());
  int64_t axis = getInteger(call, 1);
  if (!type || axis < -type.getRank() || axis >= type.getRank())
    return call.miss("the value has no such axis");
  ArrayRef<int64_t> sizes =
      type.getShape().drop_front(resolveAxis(call.value(0), axis));
  sizes = OnlyOne ? sizes.take_front() : sizes;
  ArrayAttr list = Builder(type.getContext()).getI64ArrayAttr(sizes);
  call.result = OnlyOne ? list[0] : list;
  return ShapedType::isStaticShape(sizes) || call.miss("a size is dynamic");
}

Natives paddle::listLayerConstraints() {
  return {
      {"IsLayer", {"oa:", isLayer}},
      {"Argument", {"oa:v", argument}},
      {"IsSame",
       {"aa:",
        [](NativeCall &call) {
          return call.attribute(0) == call.attribute(1) ||
                 call.miss("the attributes differ");
        }}},
      {"IsNotEmpty",
       {"v:",
        [](NativeCall &call) {
          auto type = dyn_cast<RankedTensorType>(call.value(0).getType());
          return (type && !llvm::is_contained(type.getShape(), 0)) ||
                 call.miss("it has no elements");
        }}},
      {"IsFloat32",
       {"v:",
        [](NativeCall &call) {
          return getElementTypeOrSelf(call.value(0)).isF32() ||
                 call.miss("the elements are of another type");
        }}},
      {"UniformLists", {"o:a", uniformLists}},
      {"SizeOf", {"va:a", staticSizes<true>}},
      {"SizesFrom", {"va:a", staticSizes<false>}},
  };
}
