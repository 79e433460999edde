#include <re2/re2.h>

#include <cstring>
#include <fstream>

#include "harness/kernels/problem_variables.h"
#include "harness/kernels/recipe_spec.h"
#include "harness/toml/parse_toml.h"
#include "harness/toml/toml_field.h"

namespace gemmbench {
namespace {

constexpr size_t max_configurations = 10'000;
constexpr uintmax_t max_recipe_bytes = 1 << 20;

std::vector<std::string> texts(const TomlField& list) {
  std::vector<std::string> all;
  for (const TomlField& item : list.items()) {
    all.push_back(item.text());
  }
  return all;
}

/// "f16|bf16,*,f32". A missing B is like A, and a missing C is any.
TypePattern type_pattern(const TomlField& field) {
  std::vector<std::string> parts = split(field.text(), ',');
  if (parts.size() > 3) {
    field.fail("types are A, A,B or A,B,C");
  }
  if (parts.size() == 1) {
    parts.push_back(parts[0]);
  }
  TypePattern pattern;
  for (size_t role = 0; role < parts.size(); ++role) {
    for (const std::string& name : split(parts[role], '|')) {
      if (name != "*") {
        pattern[role].push_back(field.located([&] { return parse_type(name); }));
      }
    }
  }
  return pattern;
}

/// In TOML a key below a table's heading belongs to the table. These tables take any name, so there
/// a misplaced `requires` would go unnoticed.
void refuse_strays(const TomlField& root) {
  for (const char* table : {"tune", "define", "settings"}) {
    for (const char* key :
         {"backend", "targets", "types", "layouts", "directions", "general", "requires"}) {
      if (const TomlField stray = root[table][key]) {
        stray.fail(
            fmt::format("{} is inside [{}] here; move it above the first table", key, table));
      }
    }
  }
}

class Reader {
 public:
  explicit Reader(Scope& scope) : scope_(scope) {}

  RecipeSpec read(const TomlField& root) {
    root.allow_only({"backend", "targets", "types", "layouts", "directions", "general", "requires",
                     "tile", "prepacked_bytes", "tune", "define", "contract", "workspace",
                     "compile", "launch", "run", "settings"});
    refuse_strays(root);
    read_directions(root["directions"]);
    read_tuning(root["tune"]);
    for (const TomlField& field : root["define"].members()) {
      spec_.definitions.emplace_back(field.key(), expression(field));
      declare(field);
    }
    spec_.constraints = expressions(root["tune"]["where"]);
    spec_.score = optional_expression(root["tune"]["score"]);
    read_applicability(root);
    read_resources(root);
    read_compile(root["compile"]);
    for (const TomlField& launch : root["launch"].items()) {
      read_launch(launch);
    }
    read_run(root["run"]);
    read_settings(root["settings"], "");
    if (!root["launch"] && !root["run"] && !root["settings"]) {
      root.fail("a recipe needs a [[launch]] or a [run]");
    }
    if (root["launch"] && !root["compile"]) {
      root["launch"].items().at(0).fail("a launch needs a [compile] with a command or a binary");
    }
    return std::move(spec_);
  }

 private:
  Expression expression(const TomlField& field) { return {field.text(), scope_, field.where()}; }

  std::optional<Expression> optional_expression(const TomlField& field) {
    return field ? std::optional(expression(field)) : std::nullopt;
  }

  std::vector<Expression> expressions(const TomlField& list, size_t most = SIZE_MAX) {
    std::vector<Expression> all;
    for (const TomlField& item : list.items()) {
      all.push_back(expression(item));
    }
    if (all.size() > most) {
      list.fail(fmt::format("{} has at most {} values", list.key(), most));
    }
    return all;
  }

  Template text_template(const TomlField& field) {
    static const RE2 placeholder(R"(\{backend\.(\w+))");
    const std::string text = field.text();
    re2::StringPiece rest(text);
    for (std::string name; RE2::FindAndConsume(&rest, placeholder, &name);) {
      spec_.places.emplace(name, field.where());
    }
    return field ? Template(text, scope_, field.where()) : Template();
  }

  std::vector<Template> command(const TomlField& list) {
    if (list && (!list.is_list() || list.items().empty())) {
      list.fail(
          fmt::format("{} is a list of arguments; it does not pass through a shell", list.key()));
    }
    std::vector<Template> words;
    for (const TomlField& item : list.items()) {
      words.push_back(text_template(item));
    }
    return words;
  }

  void declare(const TomlField& field) {
    if (scope_.has(field.key())) {
      field.fail(fmt::format("the name '{}' is taken", field.key()));
    }
    scope_.set(field.key(), 0);
  }

  double parameter_value(const TomlField& field) {
    const std::string text = field.text();
    if (text.find_first_of(",[]") != std::string::npos) {
      field.fail("a tuning value becomes part of the kernel's name, and cannot hold , [ or ]");
    }
    return field.is_text() ? scope_.number_for(text) : parse_number(text, field.where());
  }

  /// A key lists the values of one parameter, or tables of parameters that vary together.
  std::vector<Configuration> read_axis(const TomlField& axis) {
    std::vector<Configuration> points;
    std::set<std::map<std::string, double>> seen;
    for (const TomlField& item : axis.items()) {
      Configuration& point = points.emplace_back();
      for (const TomlField& parameter : item.is_table() ? item.members() : std::vector{item}) {
        point.emplace_back(parameter.key(), parameter_value(parameter));
        if (points.size() == 1) {
          declare(parameter);
        }
      }
      const auto name = &Configuration::value_type::first;
      if (!std::ranges::is_permutation(point, points[0], {}, name, name)) {
        item.fail(fmt::format("every entry of {} must set the same parameters", axis.key()));
      }
      if (!seen.insert({point.begin(), point.end()}).second) {
        item.fail(fmt::format("{} has this value already", axis.key()));
      }
    }
    if (points.empty()) {
      axis.fail(fmt::format("{} has no values", axis.key()));
    }
    return points;
  }

  void read_tuning(const TomlField& tune) {
    spec_.configurations = {{}};
    spec_.open = tune["open"].flag();
    for (const TomlField& axis : tune.members()) {
      if (axis.key() == "where" || axis.key() == "score" || axis.key() == "open") {
        continue;
      }
      const std::vector<Configuration> points = read_axis(axis);
      if (spec_.configurations.size() * points.size() > max_configurations) {
        axis.fail(
            fmt::format("the tuning space has more than {} configurations", max_configurations));
      }
      std::vector<Configuration> product;
      for (const Configuration& before : spec_.configurations) {
        for (const Configuration& point : points) {
          std::ranges::copy(point, std::back_inserter(product.emplace_back(before)));
        }
      }
      spec_.configurations = std::move(product);
    }
  }

  /// Only a recipe for convolutions has their variables, so others may use those names freely.
  void read_directions(const TomlField& list) {
    for (const TomlField& item : list.items()) {
      const std::string name = item.text();
      spec_.directions.push_back(item.located([&] { return parse_direction(name); }));
      set_convolution_variables({}, scope_);
    }
  }

  void read_layout(const TomlField& item) {
    const std::string& layout = spec_.layouts.emplace_back(to_lower(item.text()));
    if (!spec_.directions.empty()) {
      item.located([&] { parse_tensor_layouts(layout); });
    } else if (layout.size() != 2 || layout.find_first_not_of("ntjh") != std::string::npos) {
      item.fail(fmt::format("a layout is two of the letters n, t, j and h, not '{}'", layout));
    }
  }

  void read_applicability(const TomlField& root) {
    for (const TomlField& item : root.required("backend").items()) {
      if (spec_.backends.emplace_back(to_lower(trim(item.text()))).empty()) {
        item.fail("backend is the name of one, such as cpu");
      }
    }
    spec_.backend_place = root["backend"].where();
    spec_.targets = texts(root["targets"]);
    spec_.general = root["general"].flag();
    std::ranges::transform(root["types"].items(), std::back_inserter(spec_.types), type_pattern);
    for (const TomlField& item : root["layouts"].items()) {
      read_layout(item);
    }
    for (const TomlField& item : root["requires"].items()) {
      if (item.is_table()) {
        item.allow_only({"test", "reason"});
        spec_.requirements.push_back(
            {expression(item.required("test")), text_template(item.required("reason"))});
      } else {
        spec_.requirements.push_back({expression(item)});
      }
    }
  }

  void read_resources(const TomlField& root) {
    spec_.tile = expressions(root["tile"], 3);
    spec_.prepacked_bytes = optional_expression(root["prepacked_bytes"]);
    root["contract"].allow_only({"accumulator_bits", "truncation_block", "promotion_interval",
                                 "partial_sum_bits", "flushes_subnormals", "keeps_infinities"});
    for (const TomlField& field : root["contract"].members()) {
      spec_.contract.emplace(field.key(), expression(field));
    }
    for (const TomlField& field : root["workspace"].members()) {
      field.allow_only({"bytes", "zeroed"});
      if (spec_.workspaces.size() == max_workspaces) {
        field.fail(fmt::format("there can be at most {} workspaces", max_workspaces));
      }
      spec_.workspaces.push_back(
          {field.key(), expression(field.required("bytes")), field["zeroed"].flag()});
    }
  }

  void read_compile(const TomlField& table) {
    if (!table) {
      return;
    }
    table.allow_only({"command", "ir", "ir_command", "version", "files", "binary", "outputs"});
    if (!table["command"] && !table["binary"]) {
      table.fail("compile needs a command or a prebuilt binary");
    }
    spec_.compile = {.command = command(table["command"]),
                     .ir_command = command(table["ir_command"]),
                     .version_command = command(table["version"]),
                     .ir_pattern = table["ir"].text(),
                     .binary = text_template(table["binary"])};
    spec_.compile->outputs = texts(table["outputs"]);
    for (const TomlField& file : table["files"].members()) {
      if (file.key().find('/') != std::string::npos) {
        file.fail("a file is written to the compiler's own folder, so its name has no /");
      }
      spec_.compile->files[file.key()] = text_template(file);
    }
  }

  /// The name may be an expression in braces, which chooses among the buffers.
  std::function<Slot()> buffer_slot(const TomlField& field, std::string_view source) const {
    std::vector<std::string> names = {"a", "b", "c", "a_scales", "b_scales", "prepacked"};
    std::ranges::transform(spec_.workspaces, std::back_inserter(names), &WorkspaceSpec::name);
    auto slot = [names, name = Template(trim(source), scope_, field.where()),
                 where = field.where()] {
      const auto found = std::ranges::find(names, name.text());
      if (found == names.end()) {
        throw InputError(fmt::format("{}: {} (a number is written like i32:m)", where,
                                     unknown_name("buffer", name.text(), names)));
      }
      return static_cast<Slot>(found - names.begin());
    };
    slot();  // A misspelt name is reported before any case runs.
    return slot;
  }

  /// The values are: element bytes, swizzle bytes, rank, then sizes, box and all but the first
  /// stride.
  ArgumentSpec tensor_map(const TomlField& table) {
    table.allow_only({"tensor_map", "element_bytes", "swizzle", "sizes", "box", "strides"});
    constexpr size_t max_rank = 5;
    const size_t rank = expressions(table.required("sizes"), max_rank).size();
    if (table.required("box").items().size() != rank ||
        table["strides"].items().size() + 1 != rank) {
      table.fail("a tensor map has a box side for each size, and a stride for each but the first");
    }
    const TomlField buffer = table.required("tensor_map");
    ArgumentSpec argument{Argument::Kind::tensor_map, buffer_slot(buffer, buffer.text())};
    argument.values = {expression(table.required("element_bytes")),
                       optional_expression(table["swizzle"]).value_or(Expression("0", scope_, "")),
                       Expression(std::to_string(rank), scope_, "")};
    for (const char* key : {"sizes", "box", "strides"}) {
      std::ranges::copy(expressions(table[key]), std::back_inserter(argument.values));
    }
    return argument;
  }

  /// "c", "c + 4 * n", "{n > 1 ? 'a' : 'b'}", "i32:m" or "null".
  ArgumentSpec read_argument(const TomlField& field) {
    if (field.is_table()) {
      return tensor_map(field);
    }
    const std::string text = field.text() == "null" ? "i64:0" : field.text();
    const size_t name_end = text.starts_with('{') ? text.find('}') : 0;
    const size_t end = std::min(text.find_first_of(":+", name_end), text.size());
    const std::string head(trim(text.substr(0, end)));
    const Expression value(end == text.size() ? "0" : text.substr(end + 1), scope_, field.where());
    if (end == text.size() || text[end] == '+') {
      return {Argument::Kind::buffer, buffer_slot(field, head), "", {value}};
    }
    const std::vector<std::string> types = {"i32", "u32", "i64", "u64", "f16", "f32", "f64"};
    if (std::ranges::count(types, head) == 0) {
      field.fail(unknown_name("scalar type", head, types));
    }
    return {Argument::Kind::scalar, {}, head, {value}};
  }

  void read_launch(const TomlField& table) {
    table.allow_only(
        {"entry", "when", "grid", "block", "cluster", "shared_bytes", "args", "prepares"});
    LaunchSpec launch{.entry = text_template(table.required("entry")),
                      .when = optional_expression(table["when"]),
                      .grid = expressions(table["grid"], 3),
                      .block = expressions(table["block"], 3),
                      .cluster = expressions(table["cluster"], 3),
                      .shared_bytes = optional_expression(table["shared_bytes"]),
                      .prepares = table["prepares"].flag()};
    for (const TomlField& item : table.required("args").items()) {
      launch.arguments.push_back(read_argument(item));
    }
    spec_.launches.push_back(std::move(launch));
  }

  void read_run(const TomlField& table) {
    if (!table) {
      return;
    }
    table.allow_only({"command", "environment"});
    command(table.required("command"));
    if (table["environment"].is_table()) {
      table["environment"].fail("environment is a list of NAME=VALUE");
    }
    for (const TomlField& word : table["command"].items()) {
      if (!spec_.compile && word.text().find("{binary}") != std::string::npos) {
        word.fail("{binary} needs a [compile] with a command or a binary");
      }
      if (word.text().find("{work_dir}") != std::string::npos) {
        word.fail("{work_dir} is the compiler's folder; of that, [run] gets only {binary}");
      }
    }
    for (const TomlField& entry : table["environment"].items()) {
      if (entry.text().find('=') == std::string::npos) {
        entry.fail(fmt::format("environment lists NAME=VALUE, not '{}'", entry.text()));
      }
    }
    read_settings(table, "run.");
  }

  /// The backend gets a list as KEY.0, KEY.1 and so on.
  void read_settings(const TomlField& table, const std::string& prefix) {
    for (const TomlField& field : table.members()) {
      spec_.places[prefix + field.key()] = field.where();
      size_t index = 0;
      for (const TomlField& item : field.items()) {
        const std::string suffix = field.is_list() ? fmt::format(".{}", index++) : "";
        spec_.settings[fmt::format("{}{}{}", prefix, field.key(), suffix)] = text_template(item);
      }
    }
  }

  Scope& scope_;
  RecipeSpec spec_;
};

}  // namespace

RecipeSpec read_recipe(const std::filesystem::path& file, Scope& scope) {
  std::error_code error;
  if (std::filesystem::file_size(file, error) > max_recipe_bytes) {
    throw InputError(fmt::format("{}: {}", file.string(),
                                 error ? error.message() : "a recipe is at most 1 MiB"));
  }
  std::ifstream in(file, std::ios::binary);
  if (!in) {
    throw InputError(fmt::format("{}: {}", file.string(), std::strerror(errno)));
  }
  const toml::table root = parse_toml({std::istreambuf_iterator<char>(in), {}}, file);
  return Reader(scope).read({&root, "a recipe"});
}

}  // namespace gemmbench
