#include "harness/run/verification.h"

#include <chrono>
#include <vector>

#include "harness/check/exact_fill.h"
#include "harness/check/normal_fill.h"
#include "harness/check/sample_judge.h"
#include "harness/check/sampled_fills.h"

namespace gemmbench {
namespace {

using namespace check;
using Clock = std::chrono::steady_clock;

/// Inputs up to this size are fetched and compared after every launch; larger ones, once.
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

  void launch() {
    rig.upload(Slot::c);
    rig.launch();
    rig.download(Slot::c);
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

  bool passes_exact() {
    const auto start = Clock::now();
    for (int pass = 0; wants_exact_pass(pass, Clock::now() - start); ++pass) {
      const ExactPlan plan = plan_exact(operands, derive(derive(options.seed, exact_stream), pass));
      fill_exact_inputs(operands, plan);
      send_inputs(small_inputs);
      fill_exact_output(operands, plan);
      launch();
      findings = judge_exact(operands, plan);
      findings.earlier_passes = pass;
      inspect_memory(true);
      if (!findings.right()) {
        return false;
      }
    }
    return true;
  }

  /// A failure leaves the operands as they were for that launch.
  bool passes_round(const Round& round, bool is_last, Random& random) {
    Editor editor(seals);
    normal.fill_output(random.bits());
    for (const Sample& sample : round) {
      edit_inputs(operands, sample, editor, random);
      edit_output(operands, sample);
    }
    send_edits();
    std::vector<std::vector<Expected>> expected;
    for (const Sample& sample : round) {
      expected.push_back(compute_reference(operands, sample));
    }
    launch();
    for (size_t i = 0; i < round.size() && findings.right(); ++i) {
      findings = judge_sample(operands, round[i].fill, expected[i]);
      if (findings.effective_bits) {
        effective_bits = findings.effective_bits;
      }
    }
    inspect_memory(small_inputs || is_last);
    if (!findings.right()) {
      return false;
    }
    editor.undo();
    send_edits();
    return true;
  }

  void check_samples() {
    Random random(derive(options.seed, normal_stream));
    if (!small_inputs) {
      // They were not sealed during the exact pass, and its damage must not be sealed in now.
      place_guards();
    }
    normal.fill_inputs(random.bits());
    send_inputs(true);
    const std::vector<Round> rounds =
        has_output() ? plan_rounds(operands, sampled_fills_for(operands), random)
                     : std::vector<Round>(1);
    for (const Round& round : rounds) {
      if (!passes_round(round, &round == &rounds.back(), random)) {
        return;
      }
    }
  }

  /// Changes the start of each sampled row of A, and of a few columns of B unless the kernel was
  /// promised that B is constant.
  void redraw(const Sample& sample) {
    Editor editor(seals);
    const Problem& problem = operands.problem;
    const size_t rows = problem.a.constant && !problem.b.constant ? 0 : sample.rows.size();
    const size_t cols = problem.b.constant ? 0 : std::min<size_t>(sample.cols.size(), 4);
    for (const int64_t batch : sample.batches) {
      for (size_t i = 0; i < rows; ++i) {
        normal.redraw_line(editor, 0, batch, sample.rows[i], timed_random.bits());
      }
      for (size_t j = 0; j < cols; ++j) {
        normal.redraw_line(editor, 1, batch, sample.cols[j], timed_random.bits());
      }
    }
    send_edits();
  }

  Verdict verdict() const {
    if (findings.right()) {
      return {.effective_bits = effective_bits};
    }
    return {.right = false,
            .fill = std::string(letter_of(findings.fill)),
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
  std::vector<Expected> timed_expected;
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
  if (s.operands.has_aliased_input() || s.passes_exact()) {
    s.check_samples();
  }
  return s.verdict();
}

void Verification::arm() {
  State& s = *state_;
  s.normal.fill_output(s.timed_random.bits());
  s.rig.upload(Slot::c);
  if (s.has_output()) {
    const Sample sample = plan_rounds(s.operands, {Fill::normal}, s.timed_random).front().front();
    s.redraw(sample);
    s.timed_expected = compute_reference(s.operands, sample);
  }
}

Verdict Verification::judge_timed() {
  State& s = *state_;
  s.rig.download(Slot::c);
  s.findings = judge_sample(s.operands, Fill::normal, s.timed_expected);
  s.findings.timed = true;
  if (s.findings.right() && s.normal.stays_finite()) {
    find_non_finite(s.operands.c, s.findings);
  }
  s.inspect_memory(s.small_inputs);
  return s.verdict();
}

const Findings& Verification::findings() const {
  return state_->findings;
}

}  // namespace gemmbench
