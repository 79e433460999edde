#include "harness/cli/selection_options.h"

#include <fmt/format.h>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {

void add_selection_options(CommandLine& line, Selection& selection) {
  line.group("Problems");
  line.option("--catalog", "NAME|FILE",
              "Built in, or a catalogue, model, MLIR or log; - is standard input",
              selection.catalogs);
  line.option("--shape", "[Bx]MxNxK", "One shape; D is a dynamic size", selection.shapes);
  line.option("--case", "KEY=VALUE,...", "One problem, by the CSV's column names", selection.cases);
  line.option(
      "--types", "A[,B[,C]]", "Element types (f32); replaces a catalogue's",
      [&](const std::string& types) {
        // Since --shape repeats, a second --types is meant to add cases and not to replace the
        // first.
        if (!selection.types.empty() && selection.types != types) {
          throw InputError(
              "--types is given twice; for several types, repeat --case shape=MxNxK,types=TYPES");
        }
        selection.types = types;
      });
  line.option("--layout", "XY",
              "For A and B: n, t, j (conjugate) or h (both); nt by default. Or nchw, nhwc",
              selection.layout);
  line.option("--alpha", "X", "Factor of A * B (1)", selection.alpha);
  line.option("--beta", "X", "Factor of C (0)", selection.beta);
  line.option("--tokens", "N,...", "Values of D (1,16,128)", [&](const std::string& list) {
    for (const std::string& value : split(list, ',')) {
      selection.tokens.push_back(parse_integer(value, "--tokens"));
    }
  });
  line.option("--filter", "REGEX", "Keep only the problems that match", selection.filter);
  line.integer("--top", "Keep the N problems with the most work", selection.top, 1, INT32_MAX);
  line.integer("--context", "Tokens that a model's attention covers (1024)", selection.context, 1,
               INT32_MAX);
}

std::vector<PackedRow> selected_rows(const Selection& selection) {
  Selected selected = select_rows(selection);
  for (const std::string& note : selected.notes) {
    fmt::print(stderr, "{}\n", note);
  }
  return std::move(selected.rows);
}

}  // namespace gemmbench
