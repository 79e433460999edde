#include "harness/run/verification.h"

#include <fmt/format.h>

#include <chrono>
#include <functional>
#include <vector>

#include "harness/check/convolution/exact_convolution.h"
#include "harness/check/convolution/geometry_faults.h"
#include "harness/check/diagnosis.h"
#include "harness/check/dump.h"
#include "harness/check/exact_fill.h"
#include "harness/check/lost_products.h"
#include "harness/check/normal_fill.h"
#include "harness/check/sample_judge.h"
#include "harness/check/sampled_fills.h"
#include "harness/check/wrong_factors.h"

namespace gemmbench {
namespace {

using namespace check;
using Clock = std::chrono::steady_clock;

/// Inputs up to this size are fetched and compared after every launch; larger ones before timing
/// and after it.
constexpr int64_t small_input_bytes = 4 << 20;
/// Unless the user names a number, the exact pass is repeated while that is this cheap.
constexpr int max_default_passes = 4;
constexpr auto repeat_budget = std::chrono::milliseconds(10);

/// Independent streams under the user's seed.
enum Stream { exact_stream, normal_stream, timed_stream };

}  // namespace

struct Verification::State {
  State(const Problem& problem, const Contract& contract, const CheckOptions& check_options,
        Rig& its_rig)
      : operands(problem, contract, its_rig.host()),
        normal(operands),
        options(check_options),
        rig(its_rig),
        output(buffer_of(Slot::c, data_bytes(problem, Role::c))),
        timed_random(derive(options.seed, timed_stream)) {}

  Buffer buffer_of(Slot slot, int64_t bytes) const {
    return {slot, static_cast<std::byte*>(rig.host()[slot]), bytes, guard_bytes};
  }

  bool has_output() const { return output.bytes > 0; }

  void place_guards() {
    inputs.clear();
    for (const Role role : {Role::a, Role::b}) {
      const MatrixView& view = role == Role::a ? operands.a : operands.b;
      inputs.push_back(buffer_of(static_cast<Slot>(role), data_bytes(operands.problem, role)));
      guard_input(inputs.back(), view);
      if (view.type.is_scaled()) {
        const Slot slot = role == Role::a ? Slot::a_scales : Slot::b_scales;
        inputs.push_back(buffer_of(slot, scale_bytes(operands.problem, role)));
        guard_input(inputs.back(), scales_of(view));
      }
    }
    guard_output(output, operands.c);
    int64_t bytes = 0;
    for (const Buffer& input : inputs) {
      bytes += input.bytes;
    }
    small_inputs = bytes <= small_input_bytes;
  }

  void send_inputs(bool sealed) {
    seals.clear();
    for (const Buffer& input : inputs) {
      if (sealed) {
        seals.emplace_back(input);
      }
      rig.upload(input.slot);
    }
  }

  void send_edits() {
    for (Seal& seal : seals) {
      for (const ByteRange& range : seal.close()) {
        rig.upload(seal.buffer().slot, range.offset, range.bytes);
      }
    }
  }

  /// Launches on what `reset_output` has put in C.
  Findings launch_and_judge() {
    rig.upload(Slot::c);
    rig.launch();
    rig.download(Slot::c);
    return judge();
  }

  /// Adds any stray write to `findings`. Inputs are looked at if asked, or if something is wrong.
  void inspect_memory(bool with_inputs) {
    if (const auto damage = find_output_damage(output, operands.c)) {
      findings.damage.push_back(*damage);
    }
    if (!with_inputs && findings.right()) {
      return;
    }
    for (const Seal& seal : seals) {
      rig.download(seal.buffer().slot);
      if (const auto damage = seal.find_damage()) {
        findings.damage.push_back(*damage);
      }
    }
  }

  bool wants_exact_pass(int done, Clock::duration spent) const {
    if (options.repeat > 0) {
      return done < options.repeat;
    }
    // A wrong 8-bit result equals the right one about one time in twenty.
    const int least = operands.c.cell_bytes == 1 ? 2 : 1;
    return done < least || (done < max_default_passes && spent / done * (done + 1) < repeat_budget);
  }

  void fill_exact(const Operands& held_to, uint64_t seed) {
    if (held_to.problem.convolution) {
      const auto exact = std::make_shared<const ExactConvolution>(held_to, seed);
      reset_output = [held_to] { poison_output(held_to.c); };
      judge = [exact] { return exact->judge(); };
      exact->fill_inputs();
      return;
    }
    const auto plan = std::make_shared<const ExactPlan>(plan_exact(held_to, seed));
    reset_output = [held_to, plan] { fill_exact_output(held_to, *plan); };
    judge = [held_to, plan] { return judge_exact(held_to, *plan); };
    fill_exact_inputs(held_to, *plan);
  }

  Findings exact_pass(const Operands& held_to, int pass) {
    fill_exact(held_to, derive(derive(options.seed, exact_stream), pass));
    send_inputs(small_inputs);
    reset_output();
    return launch_and_judge();
  }

  bool passes_exact() {
    const auto start = Clock::now();
    for (int pass = 0; wants_exact_pass(pass, Clock::now() - start); ++pass) {
      findings = exact_pass(operands, pass);
      findings.earlier_passes = pass;
      inspect_memory(true);
      if (!findings.right()) {
        return false;
      }
    }
    return true;
  }

  /// Makes `judge` go through the samples of a round. C must be as it is before the launch.
  void expect(const Round& round) {
    std::vector<std::pair<Fill, std::vector<Expected>>> samples;
    for (const Sample& sample : round) {
      samples.emplace_back(sample.fill, compute_reference(operands, sample));
    }
    judge = [this, samples = std::move(samples)] {
      Findings found;
      for (size_t i = 0; i < samples.size() && found.right(); ++i) {
        found = judge_sample(operands, samples[i].first, samples[i].second);
        effective_bits = found.effective_bits ? found.effective_bits : effective_bits;
      }
      return found;
    };
  }

  /// Tangled inputs get no exact pass, so the normal fill is judged everywhere in its stead.
  void expect_everywhere() {
    const int64_t kept = operands.problem.beta == 0.0 ? 0 : output.bytes;
    judge = [this, sampled = judge, old = std::vector(output.data, output.data + kept)]() mutable {
      Operands before = operands;
      before.c.data = old.data();
      const Findings found = judge_everywhere(operands, before);
      return found.right() ? sampled() : found;
    };
  }

  /// A failure leaves the operands as they were for that launch.
  bool passes_round(const Round& round, bool is_last, Random& random) {
    Editor editor(seals);
    reset_output = [this, round, seed = random.bits()] {
      normal.fill_output(seed);
      std::ranges::for_each(round, [&](const Sample& sample) { edit_output(operands, sample); });
    };
    reset_output();
    for (const Sample& sample : round) {
      edit_inputs(operands, sample, editor, random);
    }
    send_edits();
    expect(round);
    if (operands.has_tangled_input()) {
      expect_everywhere();
    }
    findings = launch_and_judge();
    inspect_memory(small_inputs || is_last);
    if (!findings.right()) {
      return false;
    }
    editor.undo();
    send_edits();
    return true;
  }

  bool passes_samples(const std::vector<Fill>& fills) {
    Random random(derive(options.seed, normal_stream));
    if (!small_inputs) {
      // They were not sealed during the exact pass, and its damage must not be sealed in now.
      place_guards();
    }
    normal.fill_inputs(random.bits());
    send_inputs(true);
    const std::vector<Round> rounds =
        has_output() ? plan_rounds(operands, fills, random) : std::vector<Round>(1);
    return std::ranges::all_of(rounds, [&](const Round& round) {
      return passes_round(round, &round == &rounds.back(), random);
    });
  }

  /// A line of a convolution starts with its first plane.
  void redraw_line(Editor& editor, int side, int64_t batch, int64_t line, uint64_t seed) const {
    const Strip start = operands.problem.convolution
                            ? plane_strip(PlaneOperands(operands).input(side), batch, line, 0)
                            : Strip{batch, line};
    normal.redraw_line(editor, side, start.batch, start.line, seed);
  }

  /// Changes the start of each sampled row of A, and of a few columns of B unless the kernel was
  /// promised that B is constant. Doing so again with the same seed changes nothing.
  void redraw(const Sample& sample, uint64_t seed) {
    Random random(seed);
    Editor editor(seals);
    const Problem& problem = operands.problem;
    const size_t rows = problem.a.constant && !problem.b.constant ? 0 : sample.rows.size();
    const size_t cols = problem.b.constant ? 0 : std::min<size_t>(sample.cols.size(), 4);
    for (const int64_t batch : sample.batches) {
      for (size_t i = 0; i < rows; ++i) {
        redraw_line(editor, 0, batch, sample.rows[i], random.bits());
      }
      for (size_t j = 0; j < cols; ++j) {
        redraw_line(editor, 1, batch, sample.cols[j], random.bits());
      }
    }
    send_edits();
  }

  bool is_intermittent() {
    constexpr int repeats = 3;
    for (int i = 0; i < repeats; ++i) {
      reset_output();
      const Findings again = launch_and_judge();
      if (again.right() || again.wrong != findings.wrong || again.rows != findings.rows) {
        return true;
      }
    }
    return false;
  }

  bool is_right_with_unit_scales() {
    for (const MatrixView* view : {&operands.a, &operands.b}) {
      if (view->type.is_scaled()) {
        fill_operand<float>(scales_of(*view), [](const Strip& strip, float* values) {
          std::fill_n(values, strip.count, 1.0F);
        });
      }
    }
    send_inputs(false);
    reset_output();
    expect({wrong_sample(findings, 16)});
    return launch_and_judge().right();
  }

  /// Tries the wrong launch again, with changes. That spoils the operands.
  std::optional<Pattern> find_cause() {
    if (findings.timed || !findings.damage.empty()) {
      return std::nullopt;
    }
    reset_output();
    std::optional<Pattern> fitted = operands.problem.convolution
                                        ? find_geometry_fault(operands, findings)
                                        : find_lost_products(operands, findings);
    fitted = fitted ? fitted : find_wrong_factors(operands, findings);
    if (is_intermittent()) {
      return Pattern{"intermittent", "launches on the same data differ; soak it with --repeat"};
    }
    if (fitted || findings.has_unwritten() || findings.fill != Fill::exact ||
        operands.is_integer()) {
      return fitted;
    }
    if ((operands.a.type.is_scaled() || operands.b.type.is_scaled()) &&
        is_right_with_unit_scales()) {
      return Pattern{"scales", "the result is right if every scale is 1"};
    }
    // The smaller numbers are sparse, and may well miss a fault that spoils only a few values.
    constexpr int64_t several = 4;
    // At 8 bits most of a convolution's data would be zero, and hide a lost product too.
    const int bits = operands.problem.convolution ? 11 : 8;
    if (findings.wrong >= several && scales_exactly(operands.problem.alpha) &&
        scales_exactly(operands.problem.beta) &&
        exact_pass({operands.problem, {.accumulator_bits = bits}, rig.host()}, 0).right()) {
      return Pattern{
          "lost precision",
          fmt::format("sums that fit in {} bits are right: an accumulator is narrower than "
                      "declared, or some codes are misread",
                      bits)};
    }
    return std::nullopt;
  }

  Verdict verdict() const {
    if (findings.right()) {
      return {.effective_bits = effective_bits};
    }
    return {.right = false,
            .fill = std::string(findings.timed ? timed_letter : letter_of(findings.fill)),
            .message = summarise(findings),
            .effective_bits = effective_bits};
  }

  Operands operands;
  NormalFill normal;
  CheckOptions options;
  Rig& rig;
  Buffer output;
  Random timed_random;
  std::vector<Buffer> inputs;
  bool small_inputs = false;
  std::vector<Seal> seals;
  /// For the latest launch: puts C as it was before, and judges C as it is.
  std::function<void()> reset_output;
  std::function<Findings()> judge;
  Round timed_round;
  uint64_t timed_seed = 0;
  Findings findings;
  std::optional<double> effective_bits;
};

Verification::Verification(const Problem& problem, const Contract& contract,
                           const CheckOptions& options, Rig& rig)
    : state_(std::make_unique<State>(problem, contract, options, rig)) {}

Verification::~Verification() = default;

Verdict Verification::check() {
  State& s = *state_;
  s.findings = {};
  s.place_guards();
  if (s.operands.has_tangled_input() || s.passes_exact()) {
    s.passes_samples(sampled_fills_for(s.operands));
  }
  return s.verdict();
}

void Verification::arm() {
  State& s = *state_;
  if (s.has_output()) {
    s.timed_round = plan_rounds(s.operands, {Fill::normal}, s.timed_random).front();
  }
  s.reset_output = [&s, seed = s.timed_random.bits()] { s.normal.fill_output(seed); };
  s.reset_output();
  s.rig.upload(Slot::c);
  rewrite_inputs(true);
  s.expect(s.timed_round);
}

void Verification::rewrite_inputs(bool with_new_values) {
  State& s = *state_;
  s.timed_seed = with_new_values ? s.timed_random.bits() : s.timed_seed;
  for (const Sample& sample : s.timed_round) {
    s.redraw(sample, s.timed_seed);
  }
}

Verdict Verification::judge_timed() {
  State& s = *state_;
  s.rig.download(Slot::c);
  s.findings = s.judge();
  s.findings.timed = true;
  if (s.findings.right() && s.normal.stays_finite()) {
    find_non_finite(s.operands.c, s.findings);
  }
  s.inspect_memory(true);
  return s.verdict();
}

void Verification::dump(const std::string& folder) {
  State& s = *state_;
  dump_output(s.operands, folder);
  s.reset_output();
  dump_inputs_and_reference(s.operands, s.findings, folder);
}

std::string Verification::diagnose() {
  return describe(state_->operands, state_->findings, state_->find_cause());
}

std::string Verification::survey() {
  State& s = *state_;
  s.place_guards();
  std::string letters(s.operands.has_tangled_input() || s.passes_exact() ? ""
                                                                         : letter_of(Fill::exact));
  for (const Fill fill : sampled_fills_for(s.operands)) {
    s.place_guards();
    letters += s.passes_samples({fill}) ? "" : letter_of(fill);
  }
  return letters;
}

const Findings& Verification::findings() const {
  return state_->findings;
}

}  // namespace gemmbench
