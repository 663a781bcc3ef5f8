#include "paddle-mlir/Dialect/Dim.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace mlir;
using namespace mlir::paddle;

/// A batch on a CPU is mostly 1, but a stride times it must count as larger.
constexpr double usualBatch = 1.01;

constexpr size_t maxFactorTerms = 16;

// Files may hold any integers, so coefficients wrap as compiled code does.
static int64_t wrappingAdd(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) +
                              static_cast<uint64_t>(b));
}
static int64_t wrappingMul(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) *
                              static_cast<uint64_t>(b));
}

static bool isOlder(const DimAtom *a, const DimAtom *b) {
  return a->id < b->id;
}

Dim DimContext::adopt(DimAtom atom) {
  atom.id = atoms.size();
  atom.context = this;
  atom.readsData |=
      llvm::any_of(atom.operands, [](Dim d) { return d.readsData(); });
  atoms.push_back(std::make_unique<DimAtom>(std::move(atom)));
  return getPolynomial({{1, {atoms.back().get()}}}, 0);
}

Dim DimContext::createSymbol(DimAtom::Kind kind, Value source, int64_t index,
                             bool readsData) {
  bool isSize = kind == DimAtom::Size;
  return adopt({.kind = kind,
                .source = source,
                .index = index,
                .nonNegative = isSize,
                .readsData = readsData || !isSize,
                .estimate = isSize && index == 0 ? usualBatch : 256.0});
}

Dim DimContext::getAtom(DimAtom atom) {
  std::vector<int64_t> key = {atom.kind, std::bit_cast<int32_t>(atom.factor)};
  for (Dim operand : atom.operands)
    key.insert(key.end(), {reinterpret_cast<intptr_t>(operand.polynomial),
                           operand.offset});
  auto [entry, isNew] = atomsByKey.try_emplace(std::move(key));
  if (isNew)
    entry->second = adopt(std::move(atom));
  return entry->second;
}

Dim DimContext::getPolynomial(SmallVector<Dim::Term> terms, int64_t offset) {
  for (Dim::Term &term : terms)
    llvm::sort(term.factors, isOlder);
  llvm::sort(terms, [](const Dim::Term &a, const Dim::Term &b) {
    return std::ranges::lexicographical_compare(a.factors, b.factors, isOlder);
  });
  DimPolynomial polynomial;
  for (Dim::Term &term : terms) {
    if (term.factors.empty())
      offset = wrappingAdd(offset, term.coefficient);
    else if (!polynomial.terms.empty() &&
             polynomial.terms.back().factors == term.factors)
      polynomial.terms.back().coefficient =
          wrappingAdd(polynomial.terms.back().coefficient, term.coefficient);
    else
      polynomial.terms.push_back(std::move(term));
  }
  llvm::erase_if(polynomial.terms,
                 [](const Dim::Term &term) { return term.coefficient == 0; });
  Dim result(offset);
  if (polynomial.terms.empty())
    return result;

  std::vector<int64_t> key;
  bool nonNegative = true;
  for (const Dim::Term &term : polynomial.terms) {
    key.insert(key.end(),
               {term.coefficient, static_cast<int64_t>(term.factors.size())});
    nonNegative &= term.coefficient > 0;
    for (const DimAtom *factor : term.factors) {
      key.push_back(factor->id);
      nonNegative &= factor->nonNegative;
    }
  }
  if (nonNegative)
    polynomial.lowerBound = 0;
  result.polynomial =
      &polynomials.try_emplace(std::move(key), std::move(polynomial))
           .first->second;
  return result;
}

ArrayRef<Dim::Term> Dim::getTerms() const {
  return polynomial ? ArrayRef(polynomial->terms) : ArrayRef<Term>();
}

int64_t Dim::getStatic() const {
  return isConstant() ? offset : ShapedType::kDynamic;
}

DimContext *Dim::getContext() const {
  return polynomial ? polynomial->terms.front().factors.front()->context
                    : nullptr;
}

/// The atom, if the polynomial part is nothing else.
const DimAtom *Dim::getAtom() const {
  ArrayRef<Term> terms = getTerms();
  bool isAtom = terms.size() == 1 && terms[0].coefficient == 1 &&
                terms[0].factors.size() == 1;
  return isAtom ? terms[0].factors[0] : nullptr;
}

bool Dim::isNonNegative() const {
  std::optional<int64_t> bound = polynomial ? polynomial->lowerBound : 0;
  return bound && offset >= -*bound;
}

bool Dim::readsData() const {
  return llvm::any_of(getTerms(), [](const Term &term) {
    return llvm::any_of(term.factors,
                        [](const DimAtom *atom) { return atom->readsData; });
  });
}

double Dim::estimate() const {
  auto sum = static_cast<double>(offset);
  for (const Term &term : getTerms()) {
    auto product = static_cast<double>(term.coefficient);
    for (const DimAtom *factor : term.factors)
      product *= factor->estimate;
    sum += product;
  }
  return sum;
}

int64_t Dim::evaluate(function_ref<int64_t(const DimAtom &)> symbol) const {
  DenseMap<const DimAtom *, Dim> known;
  auto substitute = [&](auto &self, Dim dim) -> Dim {
    auto evaluateAtom = [&](const DimAtom &atom) -> Dim {
      auto x = llvm::map_to_vector(
          atom.operands, [&](Dim operand) { return self(self, operand); });
      switch (atom.kind) {
      case DimAtom::FloorDiv:
        return floorDiv(x[0], x[1]);
      case DimAtom::Min:
        return min(x[0], x[1]);
      case DimAtom::IfZero:
        return ifZero(x[0], x[1], x[2]);
      case DimAtom::Broadcast:
        return broadcast(x[0], x[1]);
      case DimAtom::Scale:
        return scale(x[0], atom.factor);
      default:
        return symbol(atom);
      }
    };
    Dim sum = dim.offset;
    for (const Term &term : dim.getTerms()) {
      Dim product = term.coefficient;
      for (const DimAtom *factor : term.factors) {
        Dim value =
            known.contains(factor) ? known[factor] : evaluateAtom(*factor);
        product = product * (known[factor] = value);
      }
      sum = sum + product;
    }
    return sum;
  };
  return substitute(substitute, *this).offset;
}

void Dim::markAsSize() const {
  // Checks on sizes run before any kernel, so the fact holds for earlier ops
  // too. Checks on data run later, and prove nothing about what precedes them.
  if (polynomial && !readsData() && !isNonNegative())
    polynomial->lowerBound = wrappingMul(offset, -1);
}

namespace mlir::paddle {

Dim operator+(Dim a, Dim b) {
  int64_t offset = wrappingAdd(a.offset, b.offset);
  if (a.isConstant() || b.isConstant()) {
    Dim sum = a.isConstant() ? b : a;
    sum.offset = offset;
    return sum;
  }
  SmallVector<Dim::Term> terms(a.getTerms());
  llvm::append_range(terms, b.getTerms());
  return a.getContext()->getPolynomial(std::move(terms), offset);
}

Dim operator*(Dim a, Dim b) {
  if (a.isConstant())
    std::swap(a, b);
  if (a.isConstant())
    return wrappingMul(a.offset, b.offset);
  if (b == 1)
    return a;
  // Multiplied out, a product of sums has exponentially many terms. So a long
  // factor becomes an atom, as its own quotient by 1.
  if (a.getTerms().size() < b.getTerms().size())
    std::swap(a, b);
  if (!b.isConstant() && a.getTerms().size() > maxFactorTerms)
    a = a.getContext()->getAtom({.kind = DimAtom::FloorDiv,
                                 .operands = {a, 1},
                                 .nonNegative = a.isNonNegative(),
                                 .estimate = a.estimate()});
  SmallVector<Dim::Term> left(a.getTerms()), right(b.getTerms()), terms;
  left.push_back({a.offset, {}});
  right.push_back({b.offset, {}});
  for (const Dim::Term &x : left) {
    for (const Dim::Term &y : right) {
      terms.push_back({wrappingMul(x.coefficient, y.coefficient), x.factors});
      llvm::append_range(terms.back().factors, y.factors);
    }
  }
  return a.getContext()->getPolynomial(std::move(terms), 0);
}

} // namespace mlir::paddle

/// `term / divisor`, if that is exact whatever the atoms are.
static std::optional<Dim::Term> divideTerm(Dim::Term term,
                                           const Dim::Term &divisor) {
  if (divisor.coefficient <= 0 || term.coefficient % divisor.coefficient != 0)
    return std::nullopt;
  term.coefficient /= divisor.coefficient;
  for (const DimAtom *factor : divisor.factors) {
    auto *found = llvm::find(term.factors, factor);
    if (found == term.factors.end())
      return std::nullopt;
    term.factors.erase(found);
  }
  return term;
}

Dim Dim::floorDiv(Dim a, Dim b) {
  if (a == 0 || b == 0)
    return 0;
  if (b == 1 || b == -1)
    return a * b;
  if (a.isConstant() && b.isConstant())
    return llvm::divideFloorSigned(a.offset, b.offset);

  DimContext *context = (a.isConstant() ? b : a).getContext();
  Dim whole = 0;
  if (b.isConstant() && b.offset > 0) {
    SmallVector<Term> quotient, rest;
    for (const Term &term : a.getTerms()) {
      std::optional<Term> divided = divideTerm(term, {b.offset, {}});
      (divided ? quotient : rest).push_back(divided.value_or(term));
    }
    whole = context->getPolynomial(quotient,
                                   llvm::divideFloorSigned(a.offset, b.offset));
    a = context->getPolynomial(rest, llvm::mod(a.offset, b.offset));
    if (a.isConstant())
      return whole;
    // floor((floor(x / c) + k) / b) = floor((x + k c) / (b c))
    const DimAtom *inner = a.getAtom();
    if (inner && inner->kind == DimAtom::FloorDiv &&
        inner->operands[1].isConstant() &&
        llvm::isUInt<31>(inner->operands[1].offset) &&
        llvm::isUInt<31>(b.offset))
      return whole +
             floorDiv(inner->operands[0] + inner->operands[1] * a.offset,
                      inner->operands[1] * b);
  }
  return whole + context->getAtom(
                     {.kind = DimAtom::FloorDiv,
                      .operands = {a, b},
                      .nonNegative = a.isNonNegative() && b.isNonNegative(),
                      .estimate = a.estimate() / std::max(1.0, b.estimate())});
}

Dim Dim::min(Dim a, Dim b) {
  if (a.isConstant() && b.isConstant())
    return std::min(a.offset, b.offset);
  if ((b - a).isNonNegative())
    return a;
  if ((a - b).isNonNegative())
    return b;
  if (a.isConstant())
    std::swap(a, b);
  return a.getContext()->getAtom(
      {.kind = DimAtom::Min,
       .operands = {a, b},
       .nonNegative = a.isNonNegative() && b.isNonNegative(),
       .estimate = std::min(a.estimate(), b.estimate())});
}

Dim Dim::ifZero(Dim condition, Dim then, Dim otherwise) {
  if (condition == 0 || then == otherwise)
    return then;
  if (condition.isConstant() || (condition - 1).isNonNegative())
    return otherwise;
  return condition.getContext()->getAtom(
      {.kind = DimAtom::IfZero,
       .operands = {condition, then, otherwise},
       .nonNegative = then.isNonNegative() && otherwise.isNonNegative(),
       .estimate = otherwise.estimate()});
}

Dim Dim::broadcast(Dim a, Dim b) {
  if (a == b || b == 1)
    return a;
  if (a == 1 || b.isConstant())
    return b;
  if (a.isConstant())
    return a;
  for (auto [outer, inner] : {std::pair(a, b), std::pair(b, a)}) {
    const DimAtom *atom = outer.offset == 0 ? outer.getAtom() : nullptr;
    if (atom && atom->kind == DimAtom::Broadcast &&
        llvm::is_contained(atom->operands, inner))
      return outer;
    // min(n, limit) is 1 only if n is, as where a table of positions is cut.
    if (atom && atom->kind == DimAtom::Min && atom->operands[0] == inner &&
        (atom->operands[1] - 2).isNonNegative())
      return inner;
  }
  if (isOlder(b.getTerms()[0].factors[0], a.getTerms()[0].factors[0]))
    std::swap(a, b);
  return a.getContext()->getAtom(
      {.kind = DimAtom::Broadcast,
       .operands = {a, b},
       .nonNegative = true,
       .estimate = std::max(a.estimate(), b.estimate())});
}

Dim Dim::scale(Dim a, float factor) {
  if (factor >= 1 && factor <= 1024 && factor == std::floor(factor))
    return a * static_cast<int64_t>(factor);
  if (a.isConstant())
    return static_cast<int64_t>(
        std::min(static_cast<float>(a.offset) * factor, 0x1p62F));
  return a.getContext()->getAtom({.kind = DimAtom::Scale,
                                  .operands = {a},
                                  .factor = factor,
                                  .nonNegative = true,
                                  .estimate = a.estimate() * factor});
}

Dim Dim::product(ArrayRef<Dim> factors) {
  Dim result = 1;
  for (Dim factor : factors)
    result = result * factor;
  return result;
}
