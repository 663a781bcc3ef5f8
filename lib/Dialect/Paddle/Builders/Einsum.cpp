// An einsum as transposes, sums and one matrix product for each further
// operand.

#include "paddle-mlir/Dialect/Paddle/Builders.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
/// A letter, or for an axis under the ellipsis its distance from the end,
/// negated.
using Labels = SmallVector<int>;

struct Factor {
  Expr tensor;
  Labels labels;

  int64_t find(int label) const {
    return llvm::find(labels, label) - labels.begin();
  }
  bool has(int label) const { return llvm::is_contained(labels, label); }
  Expr arrange(ArrayRef<int> order) const {
    return tensor.transpose(
        llvm::map_to_vector(order, [&](int label) { return find(label); }));
  }
  void takeDiagonals();
  void sumOut(function_ref<bool(int)> isDropped);
};
} // namespace

/// The ellipsis stands for `hidden` axes. Nothing for a malformed term.
static std::optional<Labels> parseTerm(StringRef term, int64_t hidden) {
  auto [head, tail] = term.split("...");
  if (!llvm::all_of(head, llvm::isAlpha) || !llvm::all_of(tail, llvm::isAlpha))
    return std::nullopt;
  Labels labels(head.begin(), head.end());
  for (int64_t i = term.contains("...") ? hidden : 0; i > 0; --i)
    labels.push_back(static_cast<int>(-i));
  labels.append(tail.begin(), tail.end());
  return labels;
}

void Factor::takeDiagonals() {
  for (auto axis = static_cast<int64_t>(labels.size()) - 1; axis > 0; --axis) {
    int64_t first = find(labels[axis]);
    if (first == axis)
      continue;
    Expr size = tensor.size(first);
    // The reshape checks that the two sizes are equal.
    tensor =
        tensor.moveAxis(axis, first + 1)
            .flatten(first, first + 1)
            .unflatten(first, size * size)
            .gather(Expr::iota(tensor.getBuilder(), size) * (size + 1), first);
    labels.erase(labels.begin() + axis);
  }
}

void Factor::sumOut(function_ref<bool(int)> isDropped) {
  SmallVector<int64_t> axes;
  for (int label : llvm::make_filter_range(labels, isDropped))
    axes.push_back(find(label));
  tensor = tensor.sum(axes);
  llvm::erase_if(labels, isDropped);
}

static Factor contract(Factor a, Factor b, ArrayRef<int> needed) {
  auto isNeeded = [&](int label) { return llvm::is_contained(needed, label); };
  auto prepare = [&](Factor &factor, const Factor &other) {
    factor.sumOut([&](int label) {
      return !isNeeded(label) &&
             (!other.has(label) ||
              other.tensor.size(other.find(label)).getLiteral() == 1);
    });
  };
  prepare(a, b);
  prepare(b, a);
  prepare(a, b);
  Labels batch, rows, inner, columns;
  for (int label : a.labels)
    (!b.has(label) ? rows : isNeeded(label) ? batch : inner).push_back(label);
  llvm::copy_if(b.labels, std::back_inserter(columns),
                [&](int label) { return !a.has(label); });
  auto order = [&](const Labels &second, const Labels &third) {
    return llvm::to_vector(llvm::concat<const int>(batch, second, third));
  };
  auto lead = static_cast<int64_t>(batch.size());
  int64_t xSplit = lead + static_cast<int64_t>(rows.size()),
          ySplit = lead + static_cast<int64_t>(inner.size());
  auto toMatrices = [&](const Expr &x, int64_t split) {
    if (split == lead + 1 && x.rank() == lead + 2)
      return x;
    return x.reshape(
        join({x.sizes(0, lead), {x.count(lead, split), x.count(split)}}));
  };
  Expr x = a.arrange(order(rows, inner)), y = b.arrange(order(inner, columns));
  Expr product = matmul(toMatrices(x, xSplit), toMatrices(y, ySplit));
  if (rows.size() != 1 || columns.size() != 1)
    product = product.reshape(
        join({product.sizes(0, lead), x.sizes(lead, xSplit), y.sizes(ySplit)}));
  return {product, order(rows, columns)};
}

Expr paddle::buildEinsum(StringRef equation, ArrayRef<Expr> operands) {
  auto refuse = [&](const Twine &why) {
    return operands.front().wrap(operands.front().getBuilder().fail(
        "the einsum equation '" + equation + "' " + why));
  };
  std::string text = equation.str();
  llvm::erase(text, ' ');
  auto [left, right] = StringRef(text).split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  if (terms.size() != operands.size())
    return refuse("does not have " + Twine(operands.size()) + " operands");

  SmallVector<Factor> factors;
  std::map<int, int> uses;
  int64_t mostHidden = 0;
  for (auto [term, operand] : llvm::zip_equal(terms, operands)) {
    int64_t hidden = operand.rank() - llvm::count_if(term, llvm::isAlpha);
    std::optional<Labels> labels = parseTerm(term, hidden);
    if (!labels || static_cast<int64_t>(labels->size()) != operand.rank())
      return refuse("has the term '" + term + "' for an operand of rank " +
                    Twine(operand.rank()));
    mostHidden = std::max(mostHidden, hidden);
    for (int label : *labels)
      ++uses[label];
    factors.emplace_back(Factor{operand, *labels}).takeDiagonals();
  }
  std::optional<Labels> output = parseTerm(right, mostHidden);
  if (!output || llvm::any_of(*output, [&](int label) {
        return !uses.contains(label) || llvm::count(*output, label) > 1;
      }))
    return refuse("has a result that its operands cannot give");
  if (!StringRef(text).contains("->"))
    for (auto [label, count] : uses)
      if (label < 0 || count == 1)
        output->push_back(label);

  Factor result = factors.front();
  for (size_t next = 1; next < factors.size(); ++next) {
    Labels needed = *output;
    for (const Factor &later : ArrayRef(factors).drop_front(next + 1))
      needed.append(later.labels);
    result = contract(result, factors[next], needed);
  }
  result.sumOut([&](int label) { return !llvm::is_contained(*output, label); });
  return result.arrange(*output);
}
