#include "paddle-mlir/Dialect/Layout.h"

#include "llvm/ADT/Sequence.h"

#include <cmath>

using namespace mlir;
using namespace mlir::paddle;

Layout Layout::dense(ArrayRef<Dim> sizes, ArrayRef<int64_t> order) {
  Layout layout{Shape(sizes), Shape(sizes.size()), 0};
  Dim stride = 1;
  for (int64_t i = layout.getRank() - 1; i >= 0; --i) {
    int64_t axis = order.empty() ? i : order[i];
    layout.strides[axis] = stride;
    stride = stride * sizes[axis];
  }
  return layout;
}

bool Layout::isRowMajor() const {
  Layout expected = dense(sizes);
  return llvm::all_of(llvm::seq(getRank()), [&](int64_t axis) {
    return sizes[axis] == 1 || strides[axis] == expected.strides[axis];
  });
}

SmallVector<int64_t> Layout::getOrder() const {
  auto distance = [&](int64_t axis) {
    bool moves = sizes[axis] != 1 && strides[axis] != 0;
    if (!moves)
      return HUGE_VAL;
    return strides[axis] == 1 ? 0 : std::abs(strides[axis].estimate());
  };
  SmallVector<int64_t> order = llvm::to_vector(llvm::seq(getRank()));
  llvm::sort(order, [&](int64_t a, int64_t b) {
    return std::pair(-distance(a), a) < std::pair(-distance(b), b);
  });
  return order;
}

Layout Layout::pick(ArrayRef<int64_t> axes) const {
  Layout result{{}, {}, offset};
  for (int64_t axis : axes) {
    result.sizes.push_back(sizes[axis]);
    result.strides.push_back(strides[axis]);
  }
  return result;
}

Layout Layout::slice(int64_t axis, Dim start, Dim size, int64_t step) const {
  Layout result = *this;
  result.offset = offset + start * strides[axis];
  result.sizes[axis] = size;
  result.strides[axis] = strides[axis] * step;
  return result;
}

Layout Layout::insertAxis(int64_t axis, Dim size) const {
  Layout result = *this;
  result.sizes.insert(result.sizes.begin() + axis, size);
  result.strides.insert(result.strides.begin() + axis, 0);
  return result;
}

Layout Layout::split(int64_t axis, int64_t outer) const {
  Layout result = insertAxis(axis, outer);
  result.sizes[axis + 1] = Dim::floorDiv(sizes[axis], outer);
  result.strides[axis] = strides[axis] * result.sizes[axis + 1];
  return result;
}

Layout Layout::broadcastTo(ArrayRef<Dim> shape) const {
  Layout result{Shape(shape), Shape(shape.size()), offset};
  size_t added = shape.size() - sizes.size();
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    result.strides[added + axis] =
        size == shape[added + axis] && size != 1
            ? strides[axis]
            : Dim::ifZero(size - 1, 0, strides[axis]);
  }
  return result;
}

std::optional<Layout> Layout::reshape(ArrayRef<Dim> shape) const {
  Layout runs = *this;
  collapseAxes(runs);

  // Each evenly spaced run must become a whole number of the new axes. The
  // outermost takes all that are left, since the element counts agree.
  Layout result{Shape(shape), Shape(shape.size()), offset};
  int64_t run = runs.getRank() - 1;
  Dim taken = 1;
  for (int64_t axis = result.getRank() - 1; axis >= 0; --axis) {
    result.strides[axis] = runs.strides[run] * taken;
    taken = taken * shape[axis];
    if (run > 0 && taken == runs.sizes[run]) {
      --run;
      taken = 1;
    }
  }
  return run == 0 ? std::optional(result) : std::nullopt;
}

void Layout::forEachOffset(function_ref<void(int64_t)> visit) const {
  SmallVector<int64_t> index(sizes.size());
  int64_t position = offset.getOffset();
  if (sizes.empty())
    return visit(position);
  int64_t length = sizes.back().getOffset(), step = strides.back().getOffset();
  for (int64_t left = getCount().getOffset(); left > 0; left -= length) {
    for (int64_t i = 0; i < length; ++i)
      visit(position + i * step);
    for (int64_t axis = getRank() - 2; axis >= 0; --axis) {
      position += strides[axis].getOffset();
      if (++index[axis] < sizes[axis].getOffset())
        break;
      position -= index[axis] * strides[axis].getOffset();
      index[axis] = 0;
    }
  }
}

void paddle::collapseAxes(MutableArrayRef<Layout> layouts, int64_t keep) {
  Shape sizes = layouts.front().sizes;
  int64_t free = layouts.front().getRank() - keep;
  SmallVector<int64_t> innermost; // Of each merged group.
  Shape merged;
  for (int64_t axis = 0; axis < free; ++axis) {
    if (sizes[axis] == 1)
      continue;
    bool continues =
        !innermost.empty() && llvm::all_of(layouts, [&](const Layout &layout) {
          return layout.strides[innermost.back()] ==
                 layout.strides[axis] * sizes[axis];
        });
    if (continues) {
      innermost.back() = axis;
      merged.back() = merged.back() * sizes[axis];
    } else {
      innermost.push_back(axis);
      merged.push_back(sizes[axis]);
    }
  }
  for (Layout &layout : layouts) {
    Layout result = merged.empty() ? Layout{{1}, {1}, layout.offset}
                                   : layout.pick(innermost);
    llvm::copy(merged, result.sizes.begin());
    llvm::append_range(result.sizes, ArrayRef(layout.sizes).drop_front(free));
    llvm::append_range(result.strides,
                       ArrayRef(layout.strides).drop_front(free));
    layout = result;
  }
}
