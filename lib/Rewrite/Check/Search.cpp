// Looks for graphs that a pattern rewrites, and tests each rewrite.
//
// A recipe, which is a list of choices, gives one graph. There are four stages:
//
//  1. Explore. Until a graph matches, the search climbs: it changes a few
//     choices, and keeps them unless the graph gets less far. From then on it
//     also varies earlier matches, which finds the edges of what the
//     constraints allow.
//  2. Pursue. Each value that few matches have, such as a rank of 5, is held
//     fixed while the search climbs back to a match.
//  3. Disguise. Graphs whose rewrite the engine refused get other sizes.
//  4. For a large pattern, the rarer matches are varied and crossed.

#include "../Sample.h"
#include "Attempt.h"
#include "Shrink.h"
#include "paddle-mlir/Rewrite/Check.h"
#include "paddle-mlir/Rewrite/PatternSet.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::paddle;

// The search counts steps and not seconds, so that a verdict is the same on
// every machine.
/// The most instances of each stage. Exploring stops early if they are large.
constexpr int64_t wantedInstances = 400, leastInstances = 250,
                  pursuedInstances = 250, disguisedInstances = 150,
                  extraInstances = 250;
constexpr unsigned maxAttempts = 4000, maxAttemptsWithoutMatch = 15000,
                   pursuitStepsPerChoice = 160, maxDisguises = 1500;
/// A pattern is large if its graphs take this many choices.
constexpr size_t choicesOfLargePattern = 40;
/// A choice's value is rare until this many matches have it.
constexpr size_t ownersOfCommonValue = 4;
/// A climb that gains nothing for this long is given up.
constexpr unsigned patience = 1200, pursuitPatience = 48;
constexpr double maxWork = 3e6;

namespace {
class Search {
public:
  Search(const LoadedPattern &pattern, const CheckOptions &options,
         TypedGraph &graph, Converters &converters)
      : options(options), converters(converters), random(options.seed),
        attempter(pattern, graph, random),
        check{PatternCheck::Tested, pattern.name} {}
  PatternCheck run();

private:
  Attempt attempt(const Recipe &recipe, double boldness);
  Recipe mutate(Recipe recipe);
  Recipe cross(Recipe recipe, const Recipe &other);
  Recipe varyMatch();
  void explore();
  void varyRareMatches();
  const Recipe &drawRareMatch();
  void pursue(Recipe recipe, Choices::Choice goal, unsigned &budget);
  void pursueRareChoices();
  void disguiseRefusals();
  void examine(Attempt &found);

  const CheckOptions &options;
  Converters &converters;
  /// Its own, so that a verdict does not depend on the patterns before it.
  Prover prover;
  Random random;
  Attempter attempter;
  PatternCheck check;
  SmallVector<Recipe, 0> matches;
  /// For each choice and value, the matches that have it.
  llvm::MapVector<std::pair<uint64_t, unsigned>, SmallVector<size_t>> owners;
  /// The recipes whose rewrite was refused, by the reason without its numbers.
  llvm::MapVector<uint64_t, SmallVector<Recipe, 0>> refusals;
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

Attempt Search::attempt(const Recipe &recipe, double boldness) {
  Attempt result = attempter.attempt(recipe, boldness);
  if (result.isRefused) {
    std::string reason = result.obstacle;
    std::erase_if(reason, [](char c) { return !llvm::isAlpha(c) || c == 'x'; });
    refusals[llvm::xxh3_64bits(reason)].push_back(result.recipe);
  }
  return result;
}

Recipe Search::mutate(Recipe recipe) {
  // Neighbouring choices are of one op, and often must change together.
  size_t near = random.below(recipe.size());
  bool staysNear = random.below(3) == 0;
  auto majors = llvm::filter_to_vector(llvm::seq(recipe.size()), [&](size_t i) {
    return recipe[i].role == Choices::Major;
  });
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

static llvm::hash_code hashGraph(const RewriteSample &sample) {
  llvm::hash_code hash = 0;
  for (const InputShapes &shapes : ArrayRef(sample.shapes).take_front())
    for (ArrayRef<int64_t> shape : shapes)
      hash = llvm::hash_combine(hash, shape);
  sample.before.get().walk([&](Operation *op) {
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
  if (!known.insert(hashGraph(*found.sample)).second)
    return;
  bool isCommon =
      llvm::all_of(found.recipe, [&](const Choices::Choice &choice) {
        const auto *owned = owners.find({choice.key, choice.value});
        return owned != owners.end() &&
               owned->second.size() >= ownersOfCommonValue;
      });
  TestResult result = testRefinement(
      *found.sample, converters,
      {.draws = styleCount * (known.size() <= 8 ? 4 : 1),
       .shapeSets = 4,
       .work = maxWork / 20,
       .seed = options.seed + known.size(),
       .skipsStyles = isCommon,
       .inspect = [&](Program &before, Program &after) {
         work += before.work + after.work;
         if (found.hasNonFiniteWeights || hasHalves(before))
           return;
         isProved = isProved.value_or(true) && prover.proves(before, after);
       }});
  bool isFinite = result.finite && !found.hasNonFiniteWeights,
       differs = result.finite || result.nonFinite;
  if (!result.hasCompared && !differs) {
    untestable = result.obstacle;
    return;
  }
  ++check.instances;
  for (const Choices::Choice &choice : found.recipe)
    owners[{choice.key, choice.value}].push_back(matches.size());
  matches.push_back(found.recipe);
  if (!isFinite && !(differs && (options.strict || check.warning.empty())))
    return;
  std::string text =
      shrink(found, attempter, [&](const Attempt &other, bool simplifies) {
        if (isFinite && other.hasNonFiniteWeights)
          return std::optional<Counterexample>();
        TestResult again = testRefinement(*other.sample, converters,
                                          {.draws = 4 * styleCount,
                                           .shapeSets = 8,
                                           .work = maxWork,
                                           .seed = options.seed + known.size(),
                                           .simplifies = simplifies});
        return isFinite || again.finite ? again.finite : again.nonFinite;
      });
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

/// Matches breed their like, so the easiest alternative crowds out the rest.
/// Here each value that a choice has had is as likely to be drawn as any other.
const Recipe &Search::drawRareMatch() {
  ArrayRef<size_t> all = owners.begin()[random.below(owners.size())].second;
  return matches[all[random.below(all.size())]];
}

/// Climbs from `recipe` to a match that has the choice `goal`.
void Search::pursue(Recipe recipe, Choices::Choice goal, unsigned &budget) {
  Attempt best = {recipe, -1};
  for (unsigned steps = pursuitPatience; steps > 0 && budget > 0;
       --steps, --budget) {
    recipe.push_back(goal);
    Attempt next = attempt(recipe, 0.2);
    bool hasGoal = llvm::any_of(next.recipe, [&](const Choices::Choice &made) {
      return made.key == goal.key && made.value == goal.value;
    });
    if (hasGoal && next.sample) {
      --budget;
      return examine(next);
    }
    if (hasGoal && next.score > best.score && best.score >= 0)
      steps = pursuitPatience;
    if (hasGoal && next.score >= best.score)
      best = std::move(next);
    recipe = mutate(best.recipe);
  }
}

/// Some choices match only if others change with them, as a slice's step does
/// with its length. So the rarest are held fixed while the rest are varied.
void Search::pursueRareChoices() {
  DenseMap<std::pair<uint64_t, unsigned>, size_t> pursuits;
  unsigned budget = pursuitStepsPerChoice * matches.front().size();
  int64_t last = check.instances + pursuedInstances;
  while (budget > 0 && check.instances < last &&
         check.kind != PatternCheck::Refuted) {
    Recipe recipe = drawRareMatch();
    Choices::Choice goal = recipe.front();
    double least = HUGE_VAL;
    for (Choices::Choice choice : recipe) {
      for (choice.value = 0; choice.value < choice.count; ++choice.value) {
        std::pair id(choice.key, choice.value);
        const auto *owned = owners.find(id);
        double uses = static_cast<double>(
                          pursuits.lookup(id) +
                          (owned == owners.end() ? 0 : owned->second.size())) +
                      random.uniform();
        // One value among many says less than one of a few.
        uses *= choice.count;
        if (uses < least)
          std::tie(goal, least) = std::pair(choice, uses);
      }
    }
    ++pursuits[{goal.key, goal.value}];
    pursue(recipe, goal, budget);
  }
}

/// The engine refuses a replacement of another shape, which saves many a wrong
/// pattern on most graphs. It does not where the sizes happen to be equal, or
/// are dynamic. So refused graphs are tried again with only their sizes
/// changed.
void Search::disguiseRefusals() {
  int64_t last = check.instances + disguisedInstances;
  for (unsigned count = 0;
       count < maxDisguises && !refusals.empty() && check.instances < last &&
       check.kind != PatternCheck::Refuted;
       ++count) {
    ArrayRef<Recipe> alike =
        refusals.begin()[random.below(refusals.size())].second;
    Recipe recipe = alike[random.below(alike.size())];
    bool hides = random.below(3) == 0;
    auto open = llvm::filter_to_vector(llvm::seq(recipe.size()), [&](size_t i) {
      return recipe[i].role == (hides ? Choices::Dynamic : Choices::Size);
    });
    for (int changes = random.oneOf({1, 2, 3}); changes > 0 && !open.empty();
         --changes) {
      Choices::Choice &choice = recipe[open[random.below(open.size())]];
      choice.value = random.below(choice.count);
    }
    if (Attempt next = attempt(recipe, 0.3); next.sample)
      examine(next);
  }
}

/// Varies and crosses the rarer matches of a large pattern.
void Search::varyRareMatches() {
  int64_t last = check.instances + extraInstances;
  for (unsigned count = 0; count < maxAttempts / 2 && check.instances < last &&
                           check.kind != PatternCheck::Refuted;
       ++count) {
    Recipe recipe = drawRareMatch();
    if (random.below(2) == 0)
      recipe = cross(recipe, drawRareMatch());
    if (Attempt next = attempt(mutate(recipe), 0.2); next.sample)
      examine(next);
  }
}

PatternCheck Search::run() {
  explore();
  if (!matches.empty()) {
    pursueRareChoices();
    disguiseRefusals();
    if (matches.front().size() >= choicesOfLargePattern)
      varyRareMatches();
  }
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
  Converters converters;
  converters.layers = options.buildLayer;
  for (const OwningOpRef<ModuleOp> &source : sources)
    for (auto op : source.get().getOps<pdl::PatternOp>())
      for (const auto &pattern : patterns)
        if (pattern->op == op && !isCancelled)
          report(Search(*pattern, options, graph, converters).run());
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
