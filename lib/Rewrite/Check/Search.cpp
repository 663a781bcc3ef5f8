// Looks for graphs that a pattern rewrites, and tests each rewrite.
//
// A list of choices gives one graph. Until one matches, the search climbs: it
// changes a few choices, and keeps them unless the graph gets less far, through
// the ops, the constraints and the rewrite in turn. From then on it also
// changes the choices of earlier matches, which finds the edges of what the
// constraints allow.

#include "../Matcher.h"
#include "../Placement.h"
#include "../Sample.h"
#include "Generator.h"
#include "Refinement.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Rewrite/Check.h"
#include "paddle-mlir/Rewrite/PatternSet.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

// The search counts steps and not seconds, so that a verdict is the same on
// every machine.
constexpr int64_t wantedInstances = 600, leastInstances = 300;
constexpr unsigned maxAttempts = 4000, maxAttemptsWithoutMatch = 15000,
                   maxShrinkingAttempts = 400;
/// A pattern whose graphs take this many choices gets more instances.
constexpr size_t choicesOfLargePattern = 36;
constexpr int64_t extraInstances = 300;
/// A climb that gains nothing for this long starts anew.
constexpr unsigned patience = 1200;
constexpr double maxWork = 3e6;

using Recipe = std::vector<Choices::Choice>;

namespace {
struct Attempt {
  Recipe recipe;
  /// How far the graph got, and what stopped it.
  double score = 0;
  std::string obstacle = {};
  /// Set if the pattern rewrote it.
  std::optional<RewriteSample> sample = {};
  bool hasNonFiniteWeights = false;
};

/// What the searches of all patterns share.
struct Tools {
  Converters converters;
  Prover prover;
};

class Search {
public:
  Search(const LoadedPattern &original, const CheckOptions &options,
         TypedGraph &graph, Tools &tools);
  PatternCheck run();

private:
  Attempt attempt(const Recipe &recipe, double boldness);
  void rewrite(const Bindings &bindings, Operation *root, Attempt &result);
  Recipe mutate(Recipe recipe);
  Recipe cross(Recipe recipe, const Recipe &other);
  Recipe varyMatch();
  void explore();
  void varyRareMatches();
  std::optional<Counterexample> test(const Attempt &found, bool isFinite,
                                     bool simplifies);
  void examine(Attempt &found);
  std::string shrink(Attempt &found, bool isFinite);

  LoadedPattern pattern;
  const CheckOptions &options;
  TypedGraph &graph;
  Tools &tools;
  Hints hints;
  Random random;
  PatternCheck check = {PatternCheck::Tested, pattern.name};
  /// Of the current attempt: how many constraints held, and why the next fails.
  double reached = 0;
  std::string failure;
  SmallVector<Recipe, 0> matches;
  /// How often each choice was changed to each value.
  DenseMap<std::pair<uint64_t, size_t>, unsigned> tries;
  DenseSet<llvm::hash_code> known;
  /// What stopped the nearest graph, and why the last match could not be run.
  std::string obstacle, untestable;
  double work = 0;
  /// Unset until an instance was put to the prover.
  std::optional<bool> isProved;
};
} // namespace

/// Between 0 and 1: how nearly the two lists of a comparison are equal.
static double rateArguments(const NativeCall &call) {
  SmallVector<ArrayAttr> lists;
  for (const Binding &argument : call.arguments)
    if (const auto *attribute = std::get_if<Attribute>(&argument))
      if (auto list = dyn_cast_if_present<ArrayAttr>(*attribute))
        lists.push_back(list);
  if (lists.size() != 2 || lists[0].size() != lists[1].size())
    return 0;
  double equal = 1;
  for (auto [a, b] : llvm::zip_equal(lists[0], lists[1]))
    equal += isSameAttribute(a, b);
  return equal / static_cast<double>(lists[0].size() + 2);
}

Search::Search(const LoadedPattern &original, const CheckOptions &options,
               TypedGraph &graph, Tools &tools)
    : pattern(original), options(options), graph(graph), tools(tools),
      hints(original), random(options.seed) {
  // These say when a rewrite pays. It must be right even where it does not.
  for (auto &[call, native] : pattern.natives)
    if (llvm::is_contained(
            {"AfterOthers", "OnlyIfCheaper", "FeedsTranspose",
             "FollowsIntegerProduct"},
            call->getAttrOfType<StringAttr>("name").getValue())) {
      auto constraint = dyn_cast<pdl::ApplyNativeConstraintOp>(call);
      native.call = [holds = !constraint || !constraint.getIsNegated()](
                        NativeCall &) { return holds; };
    }
  for (auto [position, constraint] : llvm::enumerate(pattern.constraints)) {
    Native &native = pattern.natives[constraint];
    native.call = [this, inner = native.call, position = position,
                   op = constraint](NativeCall &call) mutable {
      Fault fault = {};
      call.fault = &fault;
      bool holds = inner(call), passes = holds != op.getIsNegated();
      call.fault = nullptr;
      double score = static_cast<double>(position + 1) +
                     (passes ? 1 : rateArguments(call));
      if (!passes && score >= reached)
        failure = op.getName().split(':').first.str() +
                  (holds ? " holds" : " fails: " + fault.text);
      reached = std::max(reached, score);
      return holds;
    };
  }
}

void Search::rewrite(const Bindings &bindings, Operation *root,
                     Attempt &result) {
  OpBuilder insertion(root);
  insertion.setInsertionPointAfter(findLastMatched(pattern, bindings, root));
  GraphBuilder b(insertion, graph.getShapes(), root->getLoc());
  Replacement replacement;
  if (pattern.isInPlace) {
    // The edited root is the replacement for a copy of itself. A layer shows
    // what it does only in its call.
    Operation *copy = insertion.clone(*root), *edited = root;
    (void)b.adopt(copy);
    if (isa<dygraph::ConstructorOpInterface>(root)) {
      edited = *root->user_begin();
      IRMapping mapping;
      mapping.map(root->getResults(), copy->getResults());
      copy = insertion.clone(*edited, mapping);
      (void)b.adopt(copy);
    }
    buildValues(pattern, bindings, root, graph, b);
    replacement = {copy->getResults(), edited->getResults()};
  } else {
    replacement = buildReplacement(pattern, bindings, root, graph, b);
  }
  reached =
      std::max(reached, static_cast<double>(pattern.constraints.size() + 2) +
                            (b.hasFailed() ? 0 : 1) -
                            1 / static_cast<double>(b.getCreated().size() + 2));
  failure = b.getError();
  if (!b.hasFailed())
    result.sample = cutSample(pattern, bindings, root, replacement,
                              b.getCreated(), graph.getShapes());
  b.rollBack();
}

Attempt Search::attempt(const Recipe &recipe, double boldness) {
  std::destroy_at(&graph.getShapes());
  std::construct_at(&graph.getShapes());
  Choices choices(recipe, boldness, random);
  Generator generator(pattern, hints, choices, graph);
  Operation *root = generator.run();
  Attempt result = {std::move(choices.made), 1 - 1 / (generator.progress + 1.0),
                    "no valid graph with its ops was found"};
  if (!root)
    return result;
  result.hasNonFiniteWeights = generator.hasNonFiniteWeights;
  reached = 0;
  failure = "the graphs that were made do not match";
  PassState pass;
  Matcher(pattern, graph, pass).match(root, [&](const Bindings &bindings) {
    rewrite(bindings, root, result);
    return result.sample.has_value();
  });
  result.score = 1 + reached;
  result.obstacle = failure;
  return result;
}

Recipe Search::mutate(Recipe recipe) {
  // Neighbouring choices are of one op, and often must change together.
  size_t near = random.below(recipe.size());
  bool staysNear = random.below(3) == 0;
  auto majors = llvm::filter_to_vector(
      llvm::seq(recipe.size()), [&](size_t i) { return recipe[i].isMajor; });
  auto draw = [&] {
    size_t position = random.below(5) == 0 ? majors[random.below(majors.size())]
                                           : random.below(recipe.size());
    if (staysNear)
      position = (near + random.below(6)) % recipe.size();
    return std::pair(position, random.below(recipe[position].count));
  };
  auto countTries = [&](std::pair<size_t, size_t> change) -> unsigned & {
    return tries[{recipe[change.first].key, change.second}];
  };
  for (int count = random.oneOf({1, 1, 2, 2, 3, 5}); count > 0; --count) {
    // Of two changes the rarer wins, so that a choice among many gets its
    // share.
    auto change = draw(), other = draw();
    if (unsigned tried = countTries(change); countTries(other) < tried)
      change = other;
    ++countTries(change);
    recipe[change.first].value = change.second;
  }
  // Without this, the recipes would drift to where few are valid.
  if (Choices::Choice &choice = recipe[random.below(recipe.size())];
      random.below(2) == 0)
    choice.value = 0;
  return recipe;
}

/// Many faults need two oddities at once, such as a dilation and a stride. So
/// `recipe` takes over most of what is odd in `other`.
Recipe Search::cross(Recipe recipe, const Recipe &other) {
  // Of two entries with one key, the later counts.
  for (const Choices::Choice &choice : other)
    if (choice.value != 0 && random.below(4) > 0)
      recipe.push_back(choice);
  return recipe;
}

Recipe Search::varyMatch() {
  Recipe recipe = matches[random.below(matches.size())];
  if (random.below(2) != 0)
    recipe = cross(recipe, matches[random.below(matches.size())]);
  return mutate(recipe);
}

std::optional<Counterexample> Search::test(const Attempt &found, bool isFinite,
                                           bool simplifies) {
  if (!found.sample || (isFinite && found.hasNonFiniteWeights))
    return std::nullopt;
  TestResult result = testRefinement(*found.sample, tools.converters,
                                     {.draws = 4 * styleCount,
                                      .shapeSets = 8,
                                      .work = maxWork,
                                      .seed = options.seed + known.size(),
                                      .simplifies = simplifies});
  return isFinite || result.finite ? result.finite : result.nonFinite;
}

/// Counts elements and ops, and prefers static shapes and f32.
static int64_t measure(const Attempt &found) {
  int64_t size = 0;
  auto add = [&](Value value) {
    if (auto type = dyn_cast<RankedTensorType>(value.getType()))
      size += 2 + type.getRank() + (type.getElementType().isF32() ? 0 : 2) +
              (type.hasStaticShape() ? type.getNumElements() : 1000);
  };
  func::FuncOp function = *getModelFunction(*found.sample->before);
  llvm::for_each(function.getArguments(), add);
  function.walk([&](Operation *op) { llvm::for_each(op->getResults(), add); });
  return size;
}

/// The ops of a side, one to a line.
static std::string describeSide(ModuleOp side) {
  std::string text, lines;
  llvm::raw_string_ostream stream(text);
  side.print(stream, OpPrintingFlags().elideLargeElementsAttrs(16));
  for (StringRef line : llvm::split(text, '\n'))
    if (line = line.trim(); line.starts_with("%") || line.starts_with("return"))
      lines += "\n  " + line.str();
  return lines;
}

/// Replaces `found` with a smaller graph that fails too, and describes that.
std::string Search::shrink(Attempt &found, bool isFinite) {
  unsigned budget = maxShrinkingAttempts;
  for (bool hasShrunk = true; std::exchange(hasShrunk, false);) {
    for (size_t i = 0; i < found.recipe.size(); ++i) {
      for (unsigned value = 0; i < found.recipe.size() && budget > 0 &&
                               value < std::min(found.recipe[i].count, 4U);
           ++value) {
        Recipe recipe = found.recipe;
        unsigned old = std::exchange(recipe[i].value, value);
        if (old == value)
          continue;
        Attempt other = attempt(recipe, 0);
        if (!other.sample || measure(other) + (value > old) > measure(found))
          continue;
        --budget;
        if (test(other, isFinite, /*simplifies=*/false)) {
          found = std::move(other);
          hasShrunk = true;
        }
      }
    }
  }
  std::optional<Counterexample> example =
      test(found, isFinite, /*simplifies=*/true);
  if (!example)
    return "";
  std::string text = example->difference;
  for (auto [position, input] : llvm::enumerate(example->inputs))
    text += llvm::formatv("\n%arg{0} = {1} : {2}", position,
                          describeElements(input), input.getType());
  auto describeResult = [&](size_t side) {
    return example->results.empty()
               ? ""
               : " gives " + describeElements(example->results[side]);
  };
  return text + "\nthe source" + describeResult(0) + ":" +
         describeSide(*found.sample->before) + "\nthe replacement" +
         describeResult(1) + ":" + describeSide(*found.sample->after);
}

static llvm::hash_code hashGraph(ModuleOp module) {
  llvm::hash_code hash = 0;
  module.walk([&](Operation *op) {
    hash = llvm::hash_combine(hash, op->getName(), op->getAttrDictionary(),
                              op->getResultTypes());
  });
  return hash;
}

/// A literal of 16 bits is too far from the number that it stands for.
static bool hasHalves(Program &program) {
  return llvm::any_of(
      llvm::make_first_range(program.constants),
      [](Value constant) { return getElementTypeOrSelf(constant).isF16(); });
}

void Search::examine(Attempt &found) {
  if (!known.insert(hashGraph(*found.sample->before)).second)
    return;
  TestResult result =
      testRefinement(*found.sample, tools.converters,
                     {.draws = styleCount * (known.size() <= 8 ? 4 : 1),
                      .shapeSets = 4,
                      .work = maxWork / 20,
                      .seed = options.seed + known.size(),
                      .inspect = [&](Program &before, Program &after) {
                        work += before.work + after.work;
                        if (found.hasNonFiniteWeights || hasHalves(before))
                          return;
                        isProved = isProved.value_or(true) &&
                                   tools.prover.proves(before, after);
                      }});
  bool isFinite = result.finite && !found.hasNonFiniteWeights,
       differs = result.finite || result.nonFinite;
  if (!result.hasCompared && !differs) {
    untestable = result.obstacle;
    return;
  }
  ++check.instances;
  matches.push_back(found.recipe);
  if (!isFinite && !(differs && (options.strict || check.warning.empty())))
    return;
  std::string text = shrink(found, isFinite);
  if (text.empty())
    text = (result.finite ? result.finite : result.nonFinite)->difference;
  if (!isFinite && !options.strict) {
    check.warning = text;
    return;
  }
  check.kind = PatternCheck::Refuted;
  check.detail = text;
  check.warning.clear();
  for (StringRef line : llvm::split(text, '\n'))
    check.reproducer += "// " + line.str() + "\n";
  check.reproducer += printReproducer(*found.sample);
}

void Search::explore() {
  Attempt best = attempt({}, 0), climber = {best.recipe, best.score};
  if (best.sample)
    examine(best);
  unsigned stalled = 0, sinceMatch = 0;
  for (unsigned count = 0;
       check.kind != PatternCheck::Refuted &&
       (work < maxWork / 10 || check.instances < leastInstances) &&
       check.instances < wantedInstances && sinceMatch < maxAttempts &&
       count < maxAttemptsWithoutMatch &&
       (check.instances > 0 || known.size() < wantedInstances);
       ++count) {
    sinceMatch += !matches.empty();
    bool climbs = matches.empty() || random.below(4) == 0,
         restarts = climbs && (stalled > (matches.empty() ? patience : 100) ||
                               (count < 200 && count % 2 == 0));
    Attempt next =
        restarts ? attempt({}, random.oneOf({0.1, 0.2, 0.4, 0.7}))
                 : attempt(climbs ? mutate(climber.recipe) : varyMatch(), 0.2);
    if (climbs) {
      bool isStuck = stalled > (matches.empty() ? patience : 100);
      stalled = next.score > climber.score || isStuck ? 0 : stalled + 1;
      if (next.score >= climber.score || isStuck)
        climber = {next.recipe, next.score};
      // The next climb is to find another kind of match.
      if (next.sample)
        stalled = UINT_MAX;
    }
    if (next.score > best.score)
      best = {{}, next.score, next.obstacle};
    if (next.sample)
      examine(next);
  }
  obstacle = best.obstacle;
}

/// Matches breed their like, so in a large pattern the easiest alternative
/// crowds out the rest. Here each value that a choice has had is as likely to
/// be in the parent as any other.
void Search::varyRareMatches() {
  llvm::MapVector<std::pair<uint64_t, unsigned>, SmallVector<size_t>> owners;
  size_t listed = 0;
  int64_t last = check.instances + extraInstances;
  for (unsigned count = 0; count < maxAttempts / 2 && check.instances < last &&
                           check.kind != PatternCheck::Refuted;
       ++count) {
    for (; listed < matches.size(); ++listed)
      for (const Choices::Choice &choice : matches[listed])
        owners[{choice.key, choice.value}].push_back(listed);
    auto drawMatch = [&]() -> const Recipe & {
      ArrayRef<size_t> all = owners.begin()[random.below(owners.size())].second;
      return matches[all[random.below(all.size())]];
    };
    Recipe recipe = drawMatch();
    // An alternative that never matched may need other choices of its own.
    SmallVector<std::pair<size_t, unsigned>> unseen;
    for (auto [position, choice] : llvm::enumerate(recipe))
      for (unsigned value = 0; choice.isMajor && value < choice.count; ++value)
        if (choice.count <= 4 && !owners.contains({choice.key, value}))
          unseen.emplace_back(position, value);
    bool ventures = !unseen.empty() && random.below(3) == 0;
    if (ventures) {
      auto [position, value] = unseen[random.below(unseen.size())];
      recipe[position].value = value;
    } else {
      recipe =
          mutate(random.below(2) == 0 ? cross(recipe, drawMatch()) : recipe);
    }
    if (Attempt next = attempt(recipe, ventures ? 0.6 : 0.2); next.sample)
      examine(next);
  }
}

PatternCheck Search::run() {
  explore();
  if (!matches.empty() && matches.front().size() >= choicesOfLargePattern)
    varyRareMatches();
  if (check.kind == PatternCheck::Refuted)
    return check;
  if (check.instances == 0) {
    check.kind = PatternCheck::Unchecked;
    check.detail =
        untestable.empty()
            ? "no graph that it rewrites was found; at the nearest, " + obstacle
            : untestable;
  } else if (isProved.value_or(false)) {
    check.kind = PatternCheck::Proved;
  }
  return check;
}

void PatternSet::check(const CheckOptions &options,
                       function_ref<void(const PatternCheck &)> report) const {
  if (patterns.empty())
    return;
  MLIRContext *context = patterns.front()->op->getContext();
  // Most of the graphs that are tried are invalid.
  ScopedDiagnosticHandler ignore(context, [](Diagnostic &) {});
  ShapeAnalysis shapes;
  TypedGraph graph(context, shapes);
  Tools tools;
  tools.converters.layers = options.buildLayer;
  for (const OwningOpRef<ModuleOp> &source : sources)
    for (auto op : source.get().getOps<pdl::PatternOp>())
      for (const auto &pattern : patterns)
        if (pattern->op == op && !isCancelled)
          report(Search(*pattern, options, graph, tools).run());
}

static std::string indent(StringRef text) {
  return "\n  " + llvm::join(llvm::split(text, '\n'), "\n  ");
}

std::string PatternCheck::describe() const {
  std::string count =
      std::to_string(instances) + (instances == 1 ? " instance" : " instances");
  std::string text = name + ": ";
  if (kind == Refuted)
    return text + "refuted" + indent(detail);
  if (kind == Unchecked)
    return text + "unchecked" + indent("warning: " + detail);
  text += (kind == Proved ? "proved, and tested on " : "tested on ") + count;
  return warning.empty()
             ? text
             : text + indent("warning: with a NaN or an infinity as input, " +
                             StringRef(warning).split('\n').first.str() +
                             "; --strict shows more");
}
